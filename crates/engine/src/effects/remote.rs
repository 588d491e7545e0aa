//! Runs whose worker is on another machine. Their terminal and worktree are local all the same: the
//! terminal's program is a relay, which keeps the worktree in step with the far side.

use std::path::{Path, PathBuf};

use octodeck_core::{Outcome, Run, Terminal};
use octodeck_remote::{Order, Task, Workspace};
use octodeck_terminal::Spec;

use super::command::{shell_script, spec_in};
use super::context::Context;
use crate::error::{Error, Kind, Result};
use crate::host::Host;
use crate::settings;

/// What to run in the terminal folder `dir`, for `task` to be done on the run's runner.
pub(super) fn relay(host: &Host, run: &Run, dir: &Path, task: Task) -> Result<Spec> {
    let (name, branch) = (run.terms.runner.as_deref().unwrap_or_default(), run.workspace.branch.as_ref());
    let remembered = || Some(Workspace::recall(&state_dir(host, run))?.runner);
    let runner = host.settings().runners.get(name).cloned().or_else(remembered);
    let workspace = Workspace {
        id: run.id.to_string(),
        project_key: host.project.key().to_owned(),
        runner: runner.ok_or_else(|| settings::unknown_runner(name))?,
        branch: branch.map(ToString::to_string).unwrap_or_default(),
        worktree: branch.map(|branch| host.worktree(branch)).unwrap_or_default(),
        subfolder: host.repo()?.workdir_in(Path::new("")),
        state_dir: state_dir(host, run),
    };
    let (setup, setup_limit) = (run.terms.setup.as_deref().map(shell_script), run.terms.limits.check_timeout);
    Order { workspace: workspace.remember()?, setup, setup_limit, task }.place(dir)?;
    let argv =
        [&host.linked_binary(), Path::new("relay"), dir].map(|word| word.to_string_lossy().into_owned());
    Ok(Spec { argv: argv.into(), ..spec_in(host, None)? })
}

pub(super) fn stop_far_program(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    octodeck_remote::halt(&context.host.terminal_dir(&terminal.key))?;
    Ok(Outcome::Done)
}

/// Brings the last of a run's work into its worktree, and removes what it has on its runner.
pub(super) fn close_workspace(host: &Host, run: &Run) -> Result<()> {
    let (Some(name), Some(workspace)) = (&run.terms.runner, Workspace::recall(&state_dir(host, run))) else {
        return Ok(());
    };
    if !workspace.worktree.exists() {
        let start = host.repo()?.commit_id(run.change().map_or("HEAD", |change| &change.commit))?;
        host.repo()?.add_worktree(&workspace.worktree, &workspace.branch, &start)?;
    }
    // Removing a runner from the settings is how to give up on a machine that is gone for good.
    if !host.settings().runners.contains_key(name) {
        tracing::warn!(run = &*run.id, runner = name, "leaving a workspace on a removed runner");
        return Ok(workspace.abandon()?);
    }
    workspace.close().map_err(|error| {
        Error::new(Kind::Unavailable, "runner_failed", format!("Cannot clean up on {name}: {error}")).hint(
            format!("It is tried again until it works, or [runners.{name}] is removed from the settings"),
        )
    })
}

fn state_dir(host: &Host, run: &Run) -> PathBuf {
    host.state_path("remote").join(&*run.id)
}
