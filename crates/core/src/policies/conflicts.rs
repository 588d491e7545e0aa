//! Early warning: when to find out which unfinished runs would conflict with each other.

use std::time::Duration;

use crate::records::ids::{RunId, Timestamp};
use crate::records::reasons::Status;
use crate::records::run::Run;
use crate::state::{Comparison, State};

/// Reports come in bursts, and much work is merged within this time of its report.
const SETTLE: Duration = Duration::from_millis(300);
/// How often work that has not been reported is looked at, while there is other work to compare it with.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(30);
/// In a large repository a look is slow, so the pause after it is this many times as long, up to a limit.
const REST_PER_LOOK: u32 = 400;
const LOOK_AT_LEAST_EVERY: Duration = Duration::from_secs(30 * 60);

impl State {
    /// The runs that [`Effect::Compare`](crate::Effect::Compare) is about.
    pub fn comparable_runs(&self) -> impl Iterator<Item = &Run> {
        self.stored
            .runs
            .values()
            .filter(|run| run.is_unfinished() && !run.is_shared() && run.workspace.is_set_up)
    }
}

pub(crate) fn settle(state: &mut State, before: &State) {
    fn outline(state: &State) -> impl Iterator<Item = impl PartialEq> {
        state.comparable_runs().map(|run| (&run.id, run.status(), run.change()))
    }
    if state.comparable_runs().nth(1).is_none() {
        return compared(state, &[]);
    }
    let (has_changed, soon) = (!outline(state).eq(outline(before)), state.now + SETTLE);
    state.comparison = match state.comparison {
        Comparison::DueAt(due) if due <= state.now => Comparison::Wanted(state.serial(), state.now),
        Comparison::DueAt(due) if has_changed => Comparison::DueAt(due.min(soon)),
        _ if has_changed => Comparison::DueAt(soon),
        unchanged => unchanged,
    };
}

pub(crate) fn compared(state: &mut State, pairs: &[(RunId, RunId)]) {
    for run in state.stored.runs.pick(Run::is_unfinished) {
        let both_ways = pairs.iter().flat_map(|(one, other)| [(one, other), (other, one)]);
        let rivals: Vec<RunId> =
            both_ways.filter(|(one, _)| **one == run.id).map(|(_, other)| other.clone()).collect();
        if rivals != run.conflicts_with {
            state.stored.runs.update(&run.id, |run| run.conflicts_with = rivals);
        }
    }
    let has_unreported = state.comparable_runs().any(|run| run.status() == Status::Working);
    let took = match state.comparison {
        Comparison::Wanted(_, began) => Duration::from_millis(state.now.0.saturating_sub(began.0)),
        _ => Duration::ZERO,
    };
    state.comparison = match has_unreported && state.comparable_runs().nth(1).is_some() {
        true => {
            Comparison::DueAt(state.now + (took * REST_PER_LOOK).clamp(LOOK_AGAIN_AFTER, LOOK_AT_LEAST_EVERY))
        }
        false => Comparison::Current,
    };
}

pub(crate) fn deadline(state: &State) -> Option<Timestamp> {
    match state.comparison {
        Comparison::DueAt(due) => Some(due),
        Comparison::Current | Comparison::Wanted(..) => None,
    }
}
