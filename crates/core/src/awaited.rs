//! When a request that set something going is over, and how it went.

use crate::input::Awaited;
use crate::records::landing::Landing;
use crate::records::reasons::{Action, Hold, Refusal};
use crate::records::run::{CleanUp, Failure, Phase, Preparation, Review, Run};
use crate::records::terminal::{Life, Removal, Terminal};
use crate::state::State;

impl State {
    /// `None` while it is under way. Ask after each input, before [`State::forget_finished`].
    pub fn settled(&self, awaited: &Awaited) -> Option<Result<(), Refusal>> {
        let about_run = |id, judge: &dyn Fn(&Run) -> _| self.run(id).map_or(Some(Ok(())), judge);
        let about_terminal =
            |key, judge: &dyn Fn(&Terminal) -> _| self.terminal(key).map_or(Some(Ok(())), judge);
        // These wait for a save, and a request should not last for as long as the disk is full.
        let unsaved = || self.storage_fault.clone().map(|fault| Err(Refusal::CannotSave(fault)));
        match awaited {
            Awaited::RunStarted(id) => about_run(id, &started).or_else(unsaved),
            Awaited::Pinned(id) => about_run(id, &pinned),
            Awaited::Accepted(id, serial) => about_run(id, &|run| match &run.phase {
                Phase::Review(review) if review.acceptance.is_some_and(|it| it.serial == *serial) => None,
                _ => Some(accepted(run)),
            }),
            Awaited::CleanedUp(id) => about_run(id, &cleaned_up),
            Awaited::TerminalReady(key) => about_terminal(key, &ready).or_else(unsaved),
            Awaited::Ended(key, launch) => about_terminal(key, &|terminal| {
                let is_over =
                    !terminal.is_live() || terminal.stop.is_none() || terminal.session.launches > *launch;
                if is_over { Some(Ok(())) } else { terminal.trouble.clone().map(Err) }
            }),
            Awaited::Removed(key) => about_terminal(key, &|terminal| match terminal.removal {
                Some(Removal::Done) => Some(Ok(())),
                Some(Removal::Due) if !terminal.is_live() => unsaved(),
                // A worker's terminal goes after its run, so it stays if the discard has failed.
                None if terminal.trouble.is_none() => {
                    cleaned_up(self.run_of(terminal)?).filter(Result::is_err)
                }
                _ => terminal.trouble.clone().map(Err),
            }),
        }
    }
}

fn cleaned_up(run: &Run) -> Option<Result<(), Refusal>> {
    match &run.phase {
        Phase::Closed { clean_up: CleanUp::Done { .. }, .. } => Some(Ok(())),
        Phase::Closed { clean_up: CleanUp::Due(Some(fault)), .. } => {
            Some(Err(Refusal::CannotCleanUp(fault.clone())))
        }
        Phase::Closed { .. } | Phase::Landing(Landing { dismissal: Some(_), .. }) => None,
        Phase::Review(Review { hold: Some(Hold::CannotLand(fault)), .. }) => {
            Some(Err(Refusal::Fault(fault.clone())))
        }
        // The base had moved already.
        _ => Some(Err(run.wrong_state(Action::Discard))),
    }
}

/// A failure to start the worker is the request's error. What may take minutes is not waited for.
fn started(run: &Run) -> Option<Result<(), Refusal>> {
    let awaits_setup = run.terms.setup.is_some() && !run.is_shared() && !run.workspace.is_set_up;
    let is_slow = awaits_setup || run.terms.runner.is_some() || run.attempts.spent > 0;
    match &run.phase {
        Phase::Preparing(Preparation::Workspace(_) | Preparation::Program) if !is_slow => None,
        Phase::Failed(Failure::CannotGoOn(fault)) => {
            Some(Err(Refusal::CannotStartRun(run.id.clone(), fault.clone())))
        }
        _ => Some(Ok(())),
    }
}

fn pinned(run: &Run) -> Option<Result<(), Refusal>> {
    run.report.is_none().then_some(Ok(()))
}

fn accepted(run: &Run) -> Result<(), Refusal> {
    match &run.phase {
        Phase::Landing(Landing { is_provisional: false, .. }) => Ok(()),
        Phase::Review(Review { hold: Some(Hold::CannotLand(fault)), .. }) => {
            Err(Refusal::Fault(fault.clone()))
        }
        Phase::Review(Review { hold: Some(hold), .. }) => Err(Refusal::Held(hold.clone())),
        Phase::Review(_) | Phase::Checking(_) | Phase::Landing(_) => {
            Err(Refusal::CommitChanged(run.terminal_id.clone()))
        }
        _ => Err(run.wrong_state(Action::Accept)),
    }
}

fn ready(terminal: &Terminal) -> Option<Result<(), Refusal>> {
    let is_under_way =
        terminal.launch.is_some() || terminal.awaits_set_up() && terminal.life == Life::Registered;
    match &terminal.trouble {
        Some(trouble) => (terminal.removal != Some(Removal::Due)).then(|| Err(trouble.clone())),
        None => (!is_under_way).then_some(Ok(())),
    }
}
