//! `init`: sets a project up. It only adds what is missing, and changes no file that exists.

pub(super) mod proposal;

use std::fs::{self, File};
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anyhow::Context as _;

use crate::context::Context;
use crate::failure::explained;
use crate::output::ask;
use proposal::Proposal;

const SETTINGS: &str = include_str!("init/config.toml");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the deck calls the project. Default: its folder's name
    name: Option<String>,
    /// Use the commands that it finds for `setup`, `check` and `dev`, without asking
    #[arg(long, short)]
    yes: bool,
    /// Also link Octodeck's extension into Gemini CLI, which needs it once per user
    #[arg(long)]
    gemini: bool,
}

pub(crate) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let project = context.project()?;
    let tentacles_dir = project.tentacles_dir(&context.settings()?);
    let named = args.name.map_or_else(|| project.prepare(), |name| project.keep_name(&name));
    named.map_err(explained)?;
    fs::create_dir_all(&tentacles_dir).with_context(|| format!("Cannot make {}", tentacles_dir.display()))?;
    let file = project.config_file();
    let proposal = Proposal::for_project(project.root());
    let is_proposed =
        (!file.exists() || context.settings()?.check.is_none()) && propose(&proposal, file.exists());
    let is_chosen = is_proposed && !file.exists() && (args.yes || agrees()?);
    let is_new = write_if_missing(&file, &settings_with(&proposal, is_chosen))
        .with_context(|| format!("Cannot write {}", file.display()))?;

    let shown = |path: &Path| path.strip_prefix(project.root()).unwrap_or(path).display().to_string();
    say!("Octodeck is set up in {}", project.root().display());
    say!("  tentacles  {}", shown(&tentacles_dir));
    say!("  settings   {}{}", shown(&file), if is_new { "" } else { " (kept as it was)" });
    if args.gemini {
        let dir = project.data_dir().with_file_name("gemini-extension");
        let catalog = octodeck_engine::agent_catalog(project, &context.settings()?);
        octodeck_agents::link_gemini(&catalog, &std::env::current_exe()?, &dir).map_err(explained)?;
        say!("  extension  {} (`gemini extensions uninstall octodeck` unlinks it)", dir.display());
    }
    let has_check = context.settings()?.check.is_some();
    let first = if has_check {
        "`octodeck doctor --try` tries the check. Next"
    } else {
        "Next, set `check` in the settings, and then"
    };
    say!(
        "\n{first}:\n  \
         octodeck tentacle create NAME -d \"what this area covers\"\n  \
         octodeck todo add NAME \"a first item\"\n  \
         octodeck"
    );
    Ok(())
}

/// Returns whether there is anything to propose.
fn propose(proposal: &Proposal, has_settings: bool) -> bool {
    let lines: Vec<_> = proposal
        .by_key()
        .into_iter()
        .filter_map(|(key, command)| Some(format!("  {key} = {:?}", command?)))
        .collect();
    if !lines.is_empty() {
        let purpose = if has_settings { ", to put at the top of your settings" } else { "" };
        say!("From this project's files{purpose}:\n{}\n", lines.join("\n"));
    }
    !lines.is_empty()
}

/// No command runs until a person has chosen it.
fn agrees() -> std::io::Result<bool> {
    let can_ask = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    Ok(can_ask && ask("Use these? [Y/n]")?.is_some_and(|answer| !answer.starts_with(['n', 'N'])))
}

fn settings_with(proposal: &Proposal, is_chosen: bool) -> String {
    proposal.by_key().into_iter().fold(SETTINGS.to_owned(), |settings, (key, command)| {
        let line = match command {
            Some(command) => format!("{}{key} = {command:?}", if is_chosen { "" } else { "# " }),
            None => format!("# {key} = \"make {key}\""),
        };
        settings.replace(&format!("{{{key}}}"), &line)
    })
}

fn write_if_missing(path: &Path, content: &str) -> std::io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created?.write_all(content.as_bytes()).map(|()| true),
    }
}
