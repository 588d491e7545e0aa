//! Editing a plan's draft in the person's own editor.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Context as _;
use octodeck_api::{Draft, DraftRequest, Plan};

use crate::client::Client;
use crate::failure::{self, has_code};
use crate::output::{ask, inert};

const DIVIDER: &str = "<!-- The items are above this line. What is below it goes into CONTEXT.md. -->";

/// An edit that cannot be taken stays in its file.
pub(super) fn edit(client: &Client, path: &str, plan: &Plan) -> anyhow::Result<()> {
    let Some(Draft { context, todo }) = &plan.draft else { return Ok(()) };
    let (_, file) = tempfile::Builder::new().prefix("octodeck-plan-").suffix(".md").tempfile()?.keep()?;
    fs::write(&file, format!("{}\n\n{DIVIDER}\n\n{}\n", todo.trim_end(), context.trim()))?;
    loop {
        let hand_in =
            |draft| client.post::<Plan>(path, &DraftRequest { draft, replaces: Some(plan.progress.version) });
        let Err(error) = edited(&file).and_then(hand_in) else { return Ok(fs::remove_file(&file)?) };
        failure::print(&error);
        if !has_code(&error, "bad_draft")
            || ask("Edit it again? [Y/n]")?.is_none_or(|answer| answer.starts_with(['n', 'N']))
        {
            eprintln!("The draft is as it was. Your version is in {}", inert(&file.to_string_lossy()));
            return Ok(());
        }
    }
}

fn edited(file: &Path) -> anyhow::Result<Draft> {
    // As for git, the variable is a command line.
    let status = Command::new("sh")
        .args(["-c", r#"eval "${VISUAL:-${EDITOR:-vi}}" '"$1"'"#, "sh"])
        .arg(file)
        .status()?;
    anyhow::ensure!(status.success(), "The editor ended with {status}. VISUAL or EDITOR names it.");
    let (text, _) = octodeck_text::decode(&fs::read(file)?).context("Cannot read the edited draft")?;
    let (todo, context) = text.split_once(DIVIDER).unwrap_or((&text, ""));
    Ok(Draft { context: context.trim().to_owned(), todo: todo.to_owned() })
}
