//! Accepted runs land one at a time on each base, in order: stage, check, move the base, tick.
//!
//! The base moves only to a candidate whose tree has passed the check in a clean checkout.

use std::time::Duration;

use super::{attempts, closing, holds, reports};
use crate::records::ids::{Branch, ObjectId, RunId, Timestamp};
use crate::records::reasons::{Fault, Feedback, Hold, Obstacle};
use crate::records::run::{Ending, Landing, Phase, Run, Step};
use crate::records::work::Candidate;
use crate::state::State;

/// Nothing tells us when the user's edits are out of the way, so a waiting run is tried this often.
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// Each try may put a passphrase dialog on the user's screen.
const SIGN_AGAIN_AFTER: Duration = Duration::from_secs(10);

fn landing(run: &Run) -> Option<&Landing> {
    match &run.phase {
        Phase::Landing(landing) => Some(landing),
        _ => None,
    }
}

fn edit(state: &mut State, id: &RunId, change: impl FnOnce(&mut Landing)) {
    if let Ok(Phase::Landing(landing)) = state.run_mut(id).map(|run| &mut run.phase) {
        change(landing);
    }
}

fn is_occupied(state: &State, base: Option<&Branch>) -> bool {
    let on_base = state.stored.runs.values().filter(|run| run.terms.base_branch() == base);
    (on_base.filter_map(landing))
        .any(|landing| matches!(landing.step, Step::Staging(_) | Step::Checking(_) | Step::Moving(..)))
}

/// Gives each free base to the earliest run that is due. One that has to wait is passed by the others.
pub(crate) fn settle(state: &mut State) {
    let mut queue = state.stored.runs.pick(|run| landing(run).is_some());
    queue.sort_by_key(|run| landing(run).map(|landing| landing.acceptance.serial));
    for run in queue {
        let Some(Landing { step: Step::Waiting { until, ready }, .. }) = landing(&run) else { continue };
        if *until <= state.now && !is_occupied(state, run.terms.base_branch()) {
            match ready {
                Some(candidate) => move_base(state, &run.id, candidate.clone()),
                None => stage(state, &run.id),
            }
        }
    }
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.stored.runs.values().filter_map(landing).filter_map(|landing| match landing.step {
        Step::Waiting { until, .. } => Some(until),
        _ => None,
    })
}

pub(crate) fn stage(state: &mut State, id: &RunId) {
    let serial = state.serial();
    edit(state, id, |landing| landing.step = Step::Staging(serial));
}

/// The base is now known to lack the run's work. Returns false if a discard was waiting for that.
fn has_not_landed(state: &mut State, id: &RunId) -> bool {
    let Ok(run) = state.run_mut(id) else { return false };
    run.workspace.may_have_landed = false;
    !is_dismissed(state, id)
}

fn is_dismissed(state: &mut State, id: &RunId) -> bool {
    let dismissal = state.run(id).ok().and_then(landing).and_then(|landing| landing.dismissal);
    dismissal.inspect(|dismissal| closing::close(state, id, Ending::Discarded(*dismissal))).is_some()
}

pub(crate) fn staged(state: &mut State, id: &RunId, candidate: Option<Candidate>, has_work: bool) {
    if !has_not_landed(state, id) {
        return;
    }
    let Ok(run) = state.run(id) else { return };
    if !has_work && !landing(run).is_some_and(|landing| landing.acceptance.by_person) {
        return holds::enter_review(state, id, Some(Hold::AlreadyInBase));
    }
    let Some(candidate) = candidate else { return landed(state, id, None) };
    let passed = run.workspace.passed.as_ref();
    let has_passed = passed.is_some_and(|it| (&it.parent, &it.tree) == (&candidate.parent, &candidate.tree));
    if has_passed || run.terms.check.is_none() {
        return move_base(state, id, candidate);
    }
    let trial = reports::new_trial(state, Some(candidate));
    edit(state, id, |landing| (landing.step, landing.obstacle) = (Step::Checking(trial), None));
}

pub(crate) fn conflicted(state: &mut State, id: &RunId, files: Vec<String>) {
    if has_not_landed(state, id) {
        attempts::fail(state, id, Feedback::Conflict(files), None);
    }
}

pub(crate) fn move_base(state: &mut State, id: &RunId, candidate: Candidate) {
    let Ok(run) = state.run(id) else { return };
    // The list may have changed while the run stood in the queue.
    let by_person = landing(run).is_some_and(|landing| landing.acceptance.by_person);
    if !by_person && holds::doubt_about_item(state, run).is_some() {
        return holds::enter_review(state, id, None);
    }
    let serial = state.serial();
    state.stored.runs.update(id, |run| run.workspace.may_have_landed = true);
    edit(state, id, |landing| landing.step = Step::Moving(serial, candidate));
}

pub(crate) fn obstructed(state: &mut State, id: &RunId, obstacle: Obstacle) {
    let Some(step) = state.run(id).ok().and_then(landing).map(|landing| landing.step.clone()) else { return };
    let until =
        state.now + if matches!(obstacle, Obstacle::CannotSign(_)) { SIGN_AGAIN_AFTER } else { RETRY_AFTER };
    let ready = match step {
        Step::Moving(_, candidate) => Some(candidate),
        _ => None,
    };
    if !is_dismissed(state, id) {
        edit(state, id, |landing| {
            (landing.step, landing.obstacle) = (Step::Waiting { until, ready }, Some(obstacle))
        });
    }
}

pub(crate) fn landed(state: &mut State, id: &RunId, merged: Option<ObjectId>) {
    edit(state, id, |landing| {
        (landing.step, landing.obstacle, landing.dismissal) = (Step::Ticking { merged }, None, None)
    });
}

/// The work is on the base, so the tick is tried for as long as it takes.
pub(crate) fn tick_failed(state: &mut State, id: &RunId, fault: Fault) {
    edit(state, id, |landing| landing.obstacle = Some(Obstacle::InTheWay(fault)));
}

/// An error that has not cleared by itself goes to a person. A discard that waited fails with it, since the
/// base may have moved.
pub(crate) fn give_up(state: &mut State, id: &RunId, fault: Fault) {
    holds::enter_review(state, id, Some(Hold::CannotLand(fault)));
}
