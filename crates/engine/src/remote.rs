//! Runs whose worker is on another machine. Their terminal and worktree are local all the same: the
//! terminal's program is a relay, which keeps the worktree in step with the far side.

use std::path::{Path, PathBuf};
use std::time::Duration;

use octodeck_agents::Agent;
use octodeck_api::{Run, RunState};
use octodeck_remote::{AgentTask, Order, Resume, Task, Workspace};
use octodeck_terminal::Spec;

use crate::Engine;
use crate::command::shell_script;
use crate::error::{Error, Kind, Result};
use crate::project::agent_catalog;
use crate::terminals::program::{NOT_INHERITED, Start};
use crate::terminals::record::TerminalRecord;

const HALT_AGAIN_AFTER: Duration = Duration::from_secs(10);

impl From<octodeck_remote::Error> for Error {
    fn from(error: octodeck_remote::Error) -> Self {
        Self::new(Kind::Unavailable, "runner_failed", &error).maybe_hint(error.hint())
    }
}

pub(crate) fn unknown_runner(name: &str) -> Error {
    Error::new(Kind::BadInput, "unknown_runner", format!("There is no runner {name:?}"))
        .hint("Define it as [runners.NAME] in the settings")
}

impl Engine {
    /// A worker's agent. On a runner, its program need not be installed here.
    pub(crate) fn agent_on(&self, runner: Option<&str>, name: Option<&str>) -> Result<Agent> {
        let catalog = agent_catalog(&self.project, &self.settings());
        Ok(match runner.and(name.or(catalog.default.as_deref())) {
            Some(name) => catalog.lookup(name)?,
            None => catalog.resolve(name)?,
        })
    }

    pub(crate) fn remote_worker(&self, run: &Run, terminal: &TerminalRecord, start: &Start) -> Result<Spec> {
        self.write_assignment(&terminal.key)?;
        let mut configs = agent_catalog(&self.project, &self.settings()).configs;
        let prompt = start.prompt.map(str::to_owned);
        let task = AgentTask {
            name: run.agent.clone(),
            config: configs.remove(&run.agent).unwrap_or_default(),
            permissions: self.permissions(),
            role: terminal.snapshot.role,
            terminal_id: terminal.id().to_owned(),
            item_text: start.item_text.map(str::to_owned),
            prompt: start.whole_prompt.map(str::to_owned),
            resume: start.resume.map(|session| Resume { session: session.to_owned(), prompt }),
            tentacle_dir: self.tentacles.get(&run.tentacle_id).map(|_| self.tentacles.dir(&run.tentacle_id)),
        };
        self.relay(run, &self.terminal_dir(&terminal.key), Task::Agent(Box::new(task)))
    }

    /// What to run in the terminal folder `dir`, for `task` to be done on the run's runner.
    pub(crate) fn relay(&self, run: &Run, dir: &Path, task: Task) -> Result<Spec> {
        let (settings, name) = (self.settings(), run.runner.as_deref().unwrap_or_default());
        let workspace = Workspace {
            id: run.run_id.clone(),
            project_key: self.project.key().to_owned(),
            runner: settings.runners.get(name).ok_or_else(|| unknown_runner(name))?.clone(),
            branch: run.branch.clone().unwrap_or_default(),
            worktree: self.worktree_of(run).unwrap_or_default(),
            subfolder: self.repo()?.workdir_in(Path::new("")),
            state_dir: self.workspace_dir(run),
        };
        let setup = settings.setup.as_deref().map(shell_script);
        Order { workspace: workspace.remember()?, setup, setup_limit: settings.check_timeout, task }
            .place(dir)?;
        let argv = [&self.linked_binary(), Path::new("relay"), dir];
        Ok(Spec {
            argv: argv.map(|word| word.to_string_lossy().into_owned()).into(),
            cwd: self.project.root().to_owned(),
            env_remove: NOT_INHERITED.map(str::to_owned).into(),
            ..Spec::default()
        })
    }

    /// Shows what a worker's relay waits for as the run's reason, for as long as it does.
    pub(crate) fn show_waiting(&self, key: &str) {
        let remote_run = {
            let state = self.lock();
            let record = state.terminals.get(key).and_then(|terminal| state.run_of(terminal));
            record.map(|record| &record.run).filter(|run| run.runner.is_some()).cloned()
        };
        let Some(run) = remote_run else { return };
        let usual = |run: &Run| run.timeline.last().and_then(|entry| entry.reason.clone());
        let waiting_for = octodeck_remote::waiting_for(&self.terminal_dir(key));
        if waiting_for.clone().or_else(|| usual(&run)) != run.reason {
            self.edit_run(&run.run_id, |record| {
                if record.run.state == RunState::Working {
                    record.run.reason = waiting_for.or_else(|| usual(&record.run));
                }
            });
        }
    }

    /// A relay that was stopped leaves its far program running. This ends it, now or when it can.
    pub(crate) fn halt_far_program(&self, dir: PathBuf) {
        let Err(error) = octodeck_remote::halt(&dir) else { return };
        tracing::warn!(%error, "cannot stop a remote worker yet");
        self.in_background("halt", move |_| {
            std::thread::sleep(HALT_AGAIN_AFTER);
            while octodeck_remote::halt(&dir).is_err() {
                std::thread::sleep(HALT_AGAIN_AFTER);
            }
        });
    }

    /// Brings the last of a run's work into its worktree, and removes what it has on its runner.
    pub(crate) fn close_workspace(&self, run: &Run) -> Result<()> {
        let (Some(name), Some(workspace)) = (&run.runner, Workspace::recall(&self.workspace_dir(run))) else {
            return Ok(());
        };
        if !workspace.worktree.exists() {
            let start = self.repo()?.commit_id(run.commit.as_deref().unwrap_or("HEAD"))?;
            self.repo()?.add_worktree(&workspace.worktree, &workspace.branch, &start)?;
        }
        // Removing a runner from the settings is how to give up on a machine that is gone for good.
        if !self.latest_settings().runners.contains_key(name) {
            tracing::warn!(run = run.run_id, runner = name, "leaving a workspace on a removed runner");
            return Ok(workspace.abandon()?);
        }
        workspace.close().map_err(|error| {
            let hint =
                format!("It is tried again until it works, or [runners.{name}] is removed from the settings");
            Error::new(Kind::Unavailable, "runner_failed", format!("Cannot clean up on {name}: {error}"))
                .hint(hint)
        })
    }

    fn workspace_dir(&self, run: &Run) -> PathBuf {
        self.project.state_dir().join("remote").join(&run.run_id)
    }
}
