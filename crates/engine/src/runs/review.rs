//! What a reviewer decides: accept, reject, discard or resume.

use octodeck_api::{Run, RunState};

use super::machine::Transition;
use super::record::{Acceptance, Blocker, RunRecord};
use super::wrong_state;
use crate::caller::Caller;
use crate::error::{Error, Kind, Result};
use crate::messages::checked_text;
use crate::{Engine, clock};

/// The shortest abbreviation of a commit that is taken.
const MIN_COMMIT_CHARS: usize = 7;

impl Engine {
    pub fn accept(&self, caller: &Caller, id: &str, commit: Option<&str>) -> Result<Run> {
        let record = self.record(id)?;
        caller.may_direct(&record)?;
        self.accept_as(&record, commit, caller.has_owners_rights())
    }

    pub(crate) fn accept_as(&self, record: &RunRecord, commit: Option<&str>, by_person: bool) -> Result<Run> {
        let run = &record.run;
        if run.state != RunState::Review {
            return Err(wrong_state(run, "accept"));
        }
        let is_in_review = |named: &str| {
            named.len() >= MIN_COMMIT_CHARS
                && run.commit.as_ref().is_some_and(|commit| commit.starts_with(named))
        };
        let outdated = || {
            Error::new(
                Kind::Conflict,
                "commit_changed",
                format!("That is not the commit that {} has in review", run.terminal_id),
            )
            .hint("Look at the diff again")
        };
        if !commit.is_none_or(is_in_review) {
            return Err(outdated());
        }
        if !by_person && let Some(doubt) = self.doubt_about(record)? {
            return Err(
                Error::new(Kind::Forbidden, "needs_person", doubt).hint("Only a person accepts such a run")
            );
        }
        let mut state = self.lock();
        state.ensure_saved()?;
        if state.find_run(&run.run_id)?.run.commit != run.commit {
            return Err(outdated());
        }
        state.transition(
            &run.run_id,
            Transition::Accept(Acceptance { at_ms: clock::now_ms(), by_person }),
            "accept",
        )
    }

    /// Why the work may no longer be what the list asks for.
    pub(crate) fn doubt_about_item(&self, run: &Run) -> Option<&'static str> {
        let card = self.tentacles.refresh(&run.tentacle_id).ok();
        match card.iter().flat_map(|card| &card.todo_items).find(|item| item.id == run.item_id) {
            None => Some("Its item is gone from the list."),
            Some(item) if item.done => Some("Its item is already ticked."),
            Some(item) if item.text != run.item_text => Some("Its item was reworded after it began."),
            Some(_) => None,
        }
    }

    fn doubt_about(&self, record: &RunRecord) -> Result<Option<&'static str>> {
        match self.doubt_about_item(&record.run) {
            None if self.changes_nothing(record)? => Ok(Some("Its diff is empty.")),
            doubt => Ok(doubt),
        }
    }

    pub fn reject(&self, caller: &Caller, id: &str, feedback: &str) -> Result<Run> {
        let record = self.record(id)?;
        caller.may_direct(&record)?;
        let feedback = checked_text(feedback, "feedback")?;
        self.lock().transition(&record.run.run_id, Transition::Reject(feedback.to_owned()), "reject")
    }

    /// Returns once the worker has stopped and its work is saved, so that the answer can name the ref.
    pub fn discard(&self, id: &str) -> Result<Run> {
        let run_id = self.record(id)?.run.run_id;
        self.lock().transition(&run_id, Transition::Discard(None), "discard")?;
        self.finish_discarding(&run_id)
    }

    pub(crate) fn finish_discarding(&self, run_id: &str) -> Result<Run> {
        self.interrupt_commands(run_id);
        self.wait_for(|state| {
            let record = state.runs.get(run_id)?;
            match &record.clean_up_error {
                _ if record.owed.is_none() => Some(Ok(record.run.clone())),
                Some(error) => Some(Err(Error::new(Kind::Unavailable, "cannot_clean_up", error)
                    .hint("The run is discarded, and its worktree stays until its work can be saved"))),
                None => None,
            }
        })
    }

    pub fn resume(&self, id: &str) -> Result<Run> {
        let record = self.record(id)?;
        let run = &record.run;
        if !matches!(run.state, RunState::Blocked | RunState::Failed) {
            return Err(wrong_state(run, "resume"));
        }
        let settings = self.load_settings()?;
        self.agent_on(run.runner.as_deref(), Some(&run.agent))?;
        self.make_room();
        let card = self.tentacles.get(&run.tentacle_id);
        let mut state = self.lock();
        if run.state == RunState::Failed
            && let Some(card) = &card
            && let Some(item) = card.todo_items.iter().find(|item| item.id == run.item_id)
        {
            state.ensure_unclaimed(card, item)?;
        }
        if !state.terminal_of(&record).is_some_and(|terminal| terminal.is_running()) {
            state.ensure_room(&settings)?;
        }
        if record.blocker == Some(Blocker::Overspent) {
            // A resume grants the allowance again.
            state.runs.update(&run.run_id, |record| record.tokens_forgiven = record.tokens());
        }
        state.transition(&run.run_id, Transition::Resume, "resume")
    }

    /// A stop while the worker is being prepared means that it should not start.
    pub(crate) fn call_off_start(&self, terminal_key: &str) {
        let mut state = self.lock();
        let starting = state
            .terminals
            .get(terminal_key)
            .and_then(|terminal| state.run_of(terminal))
            .filter(|record| record.owes_work());
        let Some(run_id) = starting.map(|record| record.run.run_id.clone()) else { return };
        state.transition_if_due(
            &run_id,
            Transition::Block(Blocker::Ended, "Its terminal was stopped.".to_owned()),
        );
        drop(state);
        self.interrupt_commands(&run_id);
    }
}
