//! `path`, `shell` and `try`: getting at a run's work before accepting it.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Context as _;
use octodeck_api::{Preview, Run};

use super::review::RunArgs;
use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::explained;
use crate::output::{inert, write_line};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run's id, or its terminal's
    id: String,
}

fn worktree(context: &Context, id: &str) -> anyhow::Result<PathBuf> {
    let run: Run = Client::new(context)?.get(&format!("/api/runs/{}", segment(id)))?;
    let worktree = run.worktree.map(PathBuf::from).filter(|worktree| worktree.exists());
    Ok(worktree.ok_or_else(|| explained(octodeck_engine::no_worktree(&run.terminal_id)))?)
}

pub(crate) fn path(context: &Context, args: Args) -> anyhow::Result<()> {
    write_line(&worktree(context, &args.id)?.to_string_lossy());
    Ok(())
}

pub(crate) fn shell(context: &Context, args: Args) -> anyhow::Result<()> {
    let worktree = worktree(context, &args.id)?;
    let ports = octodeck_project::port_variables(context.project()?.homes().state_dir(), &worktree)
        .map_err(explained)?;
    let shell = std::env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or("/bin/sh".into());
    eprintln!(
        "{}",
        inert(&format!(
            "In the worktree of {0}. `octodeck recheck {0}` takes in what you change; `exit` leaves.",
            args.id
        ))
    );
    let error = Command::new(&shell).current_dir(&worktree).env("PWD", &worktree).envs(ports).exec();
    Err(error).with_context(|| format!("Cannot start {}", shell.display()))
}

pub(crate) fn serve(context: &Context, args: RunArgs) -> anyhow::Result<()> {
    let client = Client::new(context)?;
    let mut preview: Preview = client.post(&args.path("try"), &())?;
    if preview.url.is_none() {
        let Preview { terminal_id, port, .. } = &preview;
        eprintln!(
            "{}",
            inert(&format!(
                "Waiting for an answer on port {port}. `octodeck attach {terminal_id}` shows its output."
            ))
        );
    }
    while preview.url.is_none() {
        preview = client.post(&args.path("try"), &())?;
    }
    args.format.print(&preview, |preview| preview.url.iter().for_each(|url| say!("{url}")))
}
