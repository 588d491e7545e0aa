//! `max_workers`: the seats that all of a user's projects share. The daemon says which it holds and which it waits
//! for, and is told which it has got.

use std::time::Duration;

use crate::effect::Effect;
use crate::records::ids::{RunId, Timestamp};
use crate::records::run::{Phase, Preparation, Run};
use crate::state::{Claim, State};

/// Nothing tells us when another project's worker has finished.
const ASK_EVERY: Duration = Duration::from_millis(500);

impl State {
    /// What [`Effect::Claim`] is to say.
    pub fn claim(&self) -> Option<&Claim> {
        self.seats.claim.as_ref()
    }
}

fn holds_seat(run: &Run) -> bool {
    let is_at_work = match run.phase {
        Phase::Preparing(step) => step != Preparation::Turn,
        Phase::Working { .. } => true,
        _ => false,
    };
    is_at_work && run.terms.limits.workers.is_some()
}

pub(crate) fn may_start(state: &State, run: &Run) -> bool {
    run.terms.limits.workers.is_none() || state.seats.granted.contains(&run.id)
}

/// `waiting` lack nothing but a seat. One that was granted and not taken goes back.
pub(crate) fn settle(state: &mut State, waiting: Vec<RunId>) {
    let held = state.stored.runs.values().filter(|run| holds_seat(run)).map(|run| run.id.clone()).collect();
    let (claim, was_granted) =
        (Some(Claim { held, waiting }), !std::mem::take(&mut state.seats.granted).is_empty());
    if was_granted || claim != state.seats.claim || deadline(state).is_some_and(|due| due <= state.now) {
        (state.seats.claim, state.seats.asking) = (claim, Some(state.serial()));
    }
}

pub(crate) fn wanted(state: &State) -> Option<Effect> {
    state.seats.asking.map(Effect::Claim)
}

pub(crate) fn deadline(state: &State) -> Option<Timestamp> {
    let waits = state.claim().is_some_and(|claim| !claim.waiting.is_empty());
    (waits && state.seats.asking.is_none()).then_some(state.seats.answered_at + ASK_EVERY)
}

pub(crate) fn granted(state: &mut State, runs: Vec<RunId>) {
    (state.seats.granted, state.seats.asking, state.seats.answered_at) = (runs, None, state.now);
}
