//! Doing what a run owes. One thread a run, and only while there is something to do.

use std::time::Duration;

use octodeck_api::{LifecycleReason, RunState};

use super::machine::Transition;
use super::record::{Owed, RunRecord};
use crate::Engine;
use crate::state::State;

/// A clean-up that fails, as on a full disk, is tried again this often.
const RETRY_AFTER: Duration = Duration::from_secs(10);

fn has_step(record: &RunRecord) -> bool {
    record.owed.is_some() || record.run.state == RunState::Checking
}

impl Engine {
    pub(crate) fn drive(&self, state: &mut State, run_id: &str) {
        if !state.runs.get(run_id).is_some_and(has_step) || !state.driven.insert(run_id.to_owned()) {
            return;
        }
        let run_id = run_id.to_owned();
        self.in_background("run", move |engine| {
            while let Some(record) = engine.next_step(&run_id) {
                engine.step(&record);
            }
        });
    }

    fn next_step(&self, run_id: &str) -> Option<RunRecord> {
        let mut state = self.lock();
        let record = state.runs.get(run_id).filter(|record| has_step(record)).cloned();
        if record.is_none() {
            state.driven.remove(run_id);
        }
        record
    }

    fn step(&self, record: &RunRecord) {
        let run_id = &record.run.run_id;
        match &record.owed {
            None => self.check_report(record),
            Some(Owed::Work(follow_up)) => {
                if let Err(error) = self.put_to_work(record, follow_up.as_ref()) {
                    let mut state = self.lock();
                    if state.still_owes(record) {
                        state.transition_if_due(run_id, Transition::CannotGoOn(error.in_full()));
                    }
                }
            }
            Some(Owed::Halt) => {
                if let Some(Err(error)) =
                    record.terminal.as_ref().map(|key| self.end_terminal(key, LifecycleReason::SessionClose))
                {
                    tracing::warn!(%error, run = run_id, "cannot stop a worker");
                }
                self.lock().settle_owed(record);
            }
            Some(Owed::CleanUp) => {
                if let Err(error) = self.clean_up(record) {
                    tracing::warn!(%error, run = run_id, "cannot clean up");
                    self.edit_run(run_id, |record| record.clean_up_error = Some(error.in_full()));
                    std::thread::sleep(RETRY_AFTER);
                }
            }
        }
    }
}

impl State {
    /// Whether the run still owes what it did when this copy was taken.
    pub(crate) fn still_owes(&self, copy: &RunRecord) -> bool {
        self.runs.get(&copy.run.run_id).is_some_and(|record| record.owed == copy.owed)
    }

    /// Marks the debt as paid, and gives the run to record the outcome in.
    pub(crate) fn settle_owed(&mut self, copy: &RunRecord) -> Option<&mut RunRecord> {
        let record = if self.still_owes(copy) { self.runs.edit(&copy.run.run_id)? } else { return None };
        record.owed = None;
        Some(record)
    }
}
