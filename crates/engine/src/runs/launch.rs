//! Making runs: what is checked before one exists.

use std::sync::Arc;

use octodeck_api::{
    AgentRuntimeState, Item, ItemSelector, LifecycleReason, Run, RunState, SolveRequest, SolveResult,
    Tentacle, TerminalSnapshot, WorkOptions, WorkspaceMode,
};
use octodeck_project::Settings;
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::caller::Caller;
use crate::error::{Error, Kind, Result};
use crate::project::ensure_can_take;
use crate::terminals::record::TerminalRecord;

/// The choices of a request, with defaults filled in and checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) agent: String,
    /// `None` in shared mode.
    pub(crate) base_branch: Option<String>,
    pub(crate) runner: Option<String>,
}

impl Engine {
    /// Checks a request's choices. It makes no branch: `make_base` does, once nothing else can refuse.
    pub(crate) fn terms(
        &self,
        options: &WorkOptions,
        mode: Option<WorkspaceMode>,
        usual: WorkspaceMode,
    ) -> Result<Terms> {
        let settings = self.load_settings()?;
        let runner = chosen_runner(&settings, options.runner.as_deref(), mode)?;
        let needs_worktree = options.base.is_some() || runner.is_some();
        let mode = mode.unwrap_or(if needs_worktree { WorkspaceMode::Worktree } else { usual });
        if needs_worktree && mode == WorkspaceMode::Shared {
            let error = Error::new(
                Kind::BadInput,
                "needs_worktree",
                "A base branch or a remote runner needs worktree mode",
            );
            return Err(error.hint("Leave the workspace mode out"));
        }
        let agent = self.agent_on(runner.as_deref(), options.agent_provider.as_deref())?.name().to_owned();
        let base_branch = match (mode, &options.base) {
            (WorkspaceMode::Shared, _) => None,
            (WorkspaceMode::Worktree, Some(base)) => self.repo().map(|_| Some(base.clone()))?,
            (WorkspaceMode::Worktree, None) => Some(self.repo()?.resolve_base(None)?),
        };
        Ok(Terms { agent, base_branch, runner })
    }

    pub(crate) fn make_base(&self, options: &WorkOptions) -> Result<()> {
        if let Some(base) = &options.base {
            self.repo()?.resolve_base(Some(base))?;
        }
        Ok(())
    }

    /// The list as it is on disk now, with its items' ids safely stored.
    pub(crate) fn readable_list(&self, tentacle_id: &str) -> Result<Arc<Tentacle>> {
        let card = self.tentacles.refresh(tentacle_id)?;
        if let Some(error) = &card.error {
            return Err(Error::new(Kind::Conflict, "list_unreadable", error).hint("Repair the file first"));
        }
        self.tentacles.flush();
        Ok(card)
    }

    pub fn solve(&self, tentacle_id: &str, request: SolveRequest) -> Result<SolveResult> {
        let card = self.readable_list(tentacle_id)?;
        let item = select(&card.todo_items, &request.item)?;
        if item.done {
            let error = Error::new(Kind::BadInput, "item_done", format!("Item {} is done", item.index));
            return Err(error.hint("Untick it to work on it again"));
        }
        self.lock().ensure_unclaimed(&card, item)?;
        let terms = self.terms(&request.options, request.workspace_mode, WorkspaceMode::Shared)?;
        ensure_can_take(&self.agent_on(terms.runner.as_deref(), Some(&terms.agent))?, item)?;
        self.make_base(&request.options)?;
        self.make_room();
        let run_id = {
            let mut state = self.lock();
            state.ensure_saved()?;
            state.ensure_unclaimed(&card, item)?;
            state.ensure_room(&self.settings())?;
            let run_id = state.queue_run(&card, item, "todo", &terms).run.run_id.clone();
            state.start_run(&run_id)?;
            run_id
        };
        let run = self.until_started(&run_id)?;
        let Run { terminal_id, tentacle_id, workspace_mode, run_id, .. } = run;
        Ok(SolveResult {
            terminal_id,
            tentacle_id,
            item_index: item.index,
            workspace_mode,
            run_id,
            warnings: Vec::new(),
        })
    }

    /// Starts a swarm's run. Safe to repeat.
    pub(crate) fn start_queued(&self, caller: &Caller, id: &str) -> Result<TerminalSnapshot> {
        let record = self.record(id)?;
        caller.may_direct(&record)?;
        if record.run.state == RunState::Queued {
            self.make_room();
            let (settings, mut state) = (self.settings(), self.lock());
            if state.find_run(&record.run.run_id)?.run.state == RunState::Queued {
                state.ensure_room(&settings)?;
                if let Some(parent) = &record.run.parent_terminal_id {
                    state.ensure_room_for_child(parent, &settings)?;
                }
                state.start_run(&record.run.run_id)?;
            }
            drop(state);
            self.until_started(&record.run.run_id)?;
        }
        let state = self.lock();
        let record = state.find_run(&record.run.run_id)?;
        let terminal = state.terminal_of(record).ok_or_else(|| super::wrong_state(&record.run, "start"))?;
        Ok(terminal.snapshot.clone())
    }

    /// Waits for the worker's program, so that a failure to start it is the request's error.
    /// `setup` may take minutes, so it is not waited for.
    pub(crate) fn until_started(&self, run_id: &str) -> Result<Run> {
        let has_setup = self.settings().setup.is_some();
        let record = self.wait_for(|state| {
            let record = state.runs.get(run_id)?;
            let is_slow =
                (has_setup && !record.is_shared() && !record.is_set_up) || record.run.runner.is_some();
            (is_slow || !record.owes_work() || record.run.attempt > 1).then(|| record.clone())
        });
        match &record.run.reason {
            Some(reason) if record.run.state == RunState::Failed && record.last_failure.is_none() => {
                let hint = format!("Once that is put right, `octodeck resume {run_id}` tries again");
                Err(Error::new(Kind::BadInput, "cannot_start", reason).hint(hint))
            }
            _ => Ok(record.run),
        }
    }

    /// At `max_terminals`, closes an agent that only waits for its review. A rejection resumes it.
    pub(crate) fn make_room(&self) {
        let spare = {
            let state = self.lock();
            if state.ensure_room(&self.settings()).is_ok() {
                return;
            }
            let is_mid_turn = |terminal: &TerminalRecord| {
                terminal.snapshot.agent_runtime_state == Some(AgentRuntimeState::Processing)
                    && !self.reports_by_exit(&terminal.snapshot.agent_provider)
            };
            let reviewed = state.runs.iter().filter(|record| record.run.state == RunState::Review);
            let mut terminals = reviewed.filter_map(|record| state.terminal_of(record));
            terminals
                .find(|terminal| terminal.is_running() && !is_mid_turn(terminal))
                .map(|terminal| terminal.key.clone())
        };
        if let Some(Err(error)) = spare.map(|key| self.end_terminal(&key, LifecycleReason::SessionClose)) {
            tracing::warn!(%error, "cannot close an idle agent");
        }
    }
}

fn chosen_runner(
    settings: &Settings,
    asked: Option<&str>,
    mode: Option<WorkspaceMode>,
) -> Result<Option<String>> {
    let usual = settings.runner.as_deref().filter(|_| mode != Some(WorkspaceMode::Shared));
    match asked.or(usual) {
        None | Some("local") => Ok(None),
        Some(name) if settings.runners.contains_key(name) => Ok(Some(name.to_owned())),
        Some(name) => Err(crate::remote::unknown_runner(name)),
    }
}

pub(crate) fn select<'a>(items: &'a [Item], selector: &ItemSelector) -> Result<&'a Item> {
    use octodeck_tentacles::Error::{ItemGone, NoItemAt, NoSelector};
    let item = match (&selector.item_id, selector.item_index) {
        (Some(id), _) => items.iter().find(|item| item.id == *id).ok_or(ItemGone),
        (None, Some(index)) => items.get(index).ok_or(NoItemAt { index, total: items.len() }),
        (None, None) => Err(NoSelector),
    };
    Ok(item?)
}
