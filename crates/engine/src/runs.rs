//! Runs: one item given to one worker, from launch to accepted or discarded.

mod check;
mod clean_up;
pub(crate) mod conflicts;
mod diff;
mod drive;
pub(crate) mod launch;
pub(crate) mod machine;
mod merge_queue;
pub(crate) mod places;
pub(crate) mod record;
pub(crate) mod reports;
mod review;
mod supervise;
mod work;

use octodeck_api::{Run, RunState};

use crate::error::{Error, Kind, Result};
use crate::state::State;
use crate::{Engine, clock};
use machine::Transition;
use record::RunRecord;

impl Engine {
    pub fn runs(&self, tentacle_id: Option<&str>) -> Vec<Run> {
        let state = self.lock();
        let runs = state.runs.iter().map(|record| &record.run);
        runs.filter(|run| tentacle_id.is_none_or(|id| run.tentacle_id == id)).cloned().collect()
    }

    pub fn run(&self, id: &str) -> Result<Run> {
        Ok(self.lock().find_run(id)?.run.clone())
    }

    /// A copy, to work from without the lock.
    pub(crate) fn record(&self, id: &str) -> Result<RunRecord> {
        self.lock().find_run(id).cloned()
    }

    pub(crate) fn edit_run(&self, run_id: &str, edit: impl FnOnce(&mut RunRecord)) {
        self.lock().runs.update(run_id, edit);
    }
}

impl State {
    /// For news that may have been overtaken. Returns whether it still applied.
    pub(crate) fn transition_if_due(&mut self, run_id: &str, transition: Transition) -> bool {
        let Some(record) = self.runs.edit_quietly(run_id) else { return false };
        let before = (record.run.state, record.run.commit.clone());
        if machine::apply(record, transition, &clock::now()).is_err() {
            return false;
        }
        let run = record.run.clone();
        self.runs.edit(run_id);
        if before != (run.state, run.commit.clone()) {
            tracing::info!(run = run_id, terminal = run.terminal_id, state = %run.state, reason = run.reason, "run changed");
            self.tell_coordinator(&run);
        }
        true
    }

    /// For a request. `verb` says what could not be done.
    pub(crate) fn transition(&mut self, run_id: &str, transition: Transition, verb: &str) -> Result<Run> {
        let was_due = self.transition_if_due(run_id, transition);
        let run = &self.find_run(run_id)?.run;
        if was_due { Ok(run.clone()) } else { Err(wrong_state(run, verb)) }
    }

    /// Shows why a run waits, without a change of state.
    pub(crate) fn set_reason(&mut self, run_id: &str, state: RunState, reason: Option<String>) {
        if self
            .runs
            .get(run_id)
            .is_some_and(|record| record.run.state == state && record.run.reason != reason)
        {
            self.runs.update(run_id, |record| record.run.reason.clone_from(&reason));
        }
    }
}

pub(crate) fn wrong_state(run: &Run, verb: &str) -> Error {
    let hint = match run.state {
        RunState::Queued => "Start it with `octodeck terminal create --run`",
        RunState::Working | RunState::Checking => "Wait until it is in review, or discard it",
        RunState::Blocked | RunState::Failed => "Resume it, or discard it",
        RunState::Review => "Accept, reject or discard it",
        RunState::Merging => "Wait for the merge",
        RunState::Accepted | RunState::Discarded => "Nothing is left to do for it",
    };
    let message = format!("Cannot {verb} {}: its state is {}", run.terminal_id, run.state);
    Error::new(Kind::Conflict, "wrong_run_state", message).hint(hint)
}
