//! One run's steps through the merge queue: stage, check, move the base, tick. `line_up` says when it takes each.
//!
//! The base moves only to a candidate whose tree has passed the check in a clean checkout.

use std::time::Duration;

use super::{attempts, checks, closing, holds, reports};
use crate::records::ids::{ObjectId, RunId, Timestamp};
use crate::records::landing::{Clash, Landing, Step, Trial};
use crate::records::pull::Push;
use crate::records::reasons::{Fault, Feedback, Hold, Obstacle};
use crate::records::run::{Ending, Phase, Run};
use crate::records::work::{Candidate, Change, Verdict};
use crate::state::State;

/// Nothing tells us when the user's edits are out of the way, so a parked run is tried this often.
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// Each try may put a passphrase dialog on the user's screen, or burden a forge that is in trouble.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(10);

fn landing<'a>(state: &'a State, id: &RunId) -> Option<&'a Landing> {
    state.run(id).ok()?.landing()
}

pub(super) fn edit(state: &mut State, id: &RunId, change: impl FnOnce(&mut Landing)) {
    if let Ok(Phase::Landing(landing)) = state.run_mut(id).map(|run| &mut run.phase) {
        change(landing);
    }
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.stored.runs.values().filter_map(Run::landing).filter_map(|landing| match landing.step {
        Step::Parked { until, .. } => Some(until),
        _ => None,
    })
}

pub(super) fn go_to_end(state: &mut State, id: &RunId) {
    let position = state.serial();
    edit(state, id, |landing| {
        (landing.position, landing.onto, landing.step) = (position, None, Step::Queued)
    });
}

/// The base is now known to lack the run's work. Returns false if a discard was waiting for that.
pub(super) fn has_not_landed(state: &mut State, id: &RunId) -> bool {
    let Ok(run) = state.run_mut(id) else { return false };
    run.workspace.may_have_landed = false;
    !is_dismissed(state, id)
}

fn is_dismissed(state: &mut State, id: &RunId) -> bool {
    let dismissal = landing(state, id).and_then(|landing| landing.dismissal);
    dismissal.inspect(|dismissal| closing::close(state, id, Ending::Discarded(*dismissal))).is_some()
}

/// Only a person or a reviewer can say that an item needed no change.
fn may_bring_nothing(run: &Run) -> bool {
    let is_meant = run.landing().is_some_and(|landing| landing.acceptance.by_person)
        || run.approver().is_some() && run.work.as_ref().is_some_and(|work| work.is_empty);
    // Of work that has a pull request, only the forge says that it has landed.
    is_meant && run.pull().is_none()
}

pub(crate) fn staged(state: &mut State, id: &RunId, candidate: Option<Candidate>, has_work: bool) {
    if !has_not_landed(state, id) {
        return;
    }
    let serial = state.serial();
    let Ok(run) = state.run(id) else { return };
    let has_passed = |candidate: &Candidate| {
        let passed = run.workspace.passed.as_ref();
        passed.is_some_and(|it| (&it.parent, &it.tree) == (&candidate.parent, &candidate.tree))
    };
    let step = match candidate.filter(|_| has_work || may_bring_nothing(run)) {
        None => Step::Clashed(Clash::Redundant),
        Some(candidate) if has_passed(&candidate) || run.terms.check.is_none() => Step::Passed(candidate),
        Some(candidate) => Step::Checking(Trial::new(serial, Some(candidate))),
    };
    edit(state, id, |landing| (landing.step, landing.obstacle) = (step, None));
}

pub(crate) fn conflicted(state: &mut State, id: &RunId, files: Vec<String>) {
    if has_not_landed(state, id) {
        edit(state, id, |landing| {
            (landing.step, landing.obstacle) = (Step::Clashed(Clash::Conflict(files)), None)
        });
    }
}

/// What the run clashes with is on the base.
pub(super) fn clashed(state: &mut State, id: &RunId, clash: Clash) {
    match clash {
        Clash::Conflict(files) => attempts::lose_race(state, id, files),
        Clash::Redundant if !state.run(id).is_ok_and(may_bring_nothing) => {
            holds::enter_review(state, id, Some(Hold::AlreadyInBase))
        }
        Clash::Redundant if has_come_into_doubt(state, id) => holds::enter_review(state, id, None),
        Clash::Redundant => landed(state, id, None),
    }
}

pub(crate) fn checked(state: &mut State, id: &RunId, verdict: Verdict, ignored: Vec<String>) {
    let Some(Step::Checking(trial)) = landing(state, id).map(|landing| landing.step.clone()) else { return };
    match trial.candidate.clone().filter(|_| verdict.has_passed()) {
        Some(_) if !checks::stands(state, id, &verdict) => {}
        Some(candidate) => {
            reports::take_verdict(state, id, verdict, ignored);
            edit(state, id, |landing| landing.step = Step::Passed(candidate));
        }
        None => edit(state, id, |landing| landing.step = Step::Failed { trial, verdict, ignored }),
    }
}

/// All that was ahead of the run has landed.
pub(super) fn answer_for_failure(state: &mut State, id: &RunId) {
    let Some(Step::Failed { trial, verdict, ignored }) = landing(state, id).map(|it| it.step.clone()) else {
        return;
    };
    edit(state, id, |landing| landing.step = Step::Checking(trial));
    if checks::stands(state, id, &verdict) {
        checks::narrow_window(state, id);
        reports::take_verdict(state, id, verdict, ignored);
    }
}

/// Its job will not accept it after all, so it is checked for review, on its own start.
pub(super) fn leave_for_review(state: &mut State, id: &RunId) {
    let (serial, now) = (state.serial(), state.now);
    state.stored.runs.update(id, |run| {
        // No tree has a commit's id, so this pass will not serve for a landing.
        let as_it_is =
            |Change { start, commit }: Change| Candidate { parent: start, tree: commit.clone(), commit };
        let candidate = run.change().cloned().map(as_it_is);
        run.enter(Phase::Checking(Trial::new(serial, candidate)), now);
    });
}

/// The list may have changed while the run stood in the queue.
fn has_come_into_doubt(state: &State, id: &RunId) -> bool {
    let by_person = landing(state, id).is_some_and(|landing| landing.acceptance.by_person);
    !by_person && state.run(id).is_ok_and(|run| holds::doubt_about_item(state, run).is_some())
}

pub(super) fn move_base(state: &mut State, id: &RunId, candidate: Candidate) {
    if has_come_into_doubt(state, id) {
        return holds::enter_review(state, id, None);
    }
    let serial = state.serial();
    state.stored.runs.update(id, |run| {
        run.workspace.may_have_landed = true;
        if let Some(change) = run.change().cloned().filter(|_| run.terms.forge.is_some()) {
            let push = Push { commit: candidate.commit.clone(), change, is_outdated: false };
            run.submission.get_or_insert_default().push = Some(push);
        }
    });
    edit(state, id, |landing| landing.step = Step::Moving(serial, candidate));
}

/// The first run keeps its place. A parked one has nothing in its way any more, and joins the line again.
pub(crate) fn base_moved(state: &mut State, id: &RunId) {
    if landing(state, id).is_some_and(|landing| landing.obstacle.is_some()) {
        go_to_end(state, id);
        return edit(state, id, |landing| landing.obstacle = None);
    }
    edit(state, id, |landing| {
        (landing.step, landing.times_overtaken) = (Step::Queued, landing.times_overtaken + 1)
    });
}

pub(crate) fn obstructed(state: &mut State, id: &RunId, obstacle: Obstacle) {
    let Some(ready) = landing(state, id).map(|landing| landing.candidate().cloned()) else { return };
    let until =
        state.now + if matches!(obstacle, Obstacle::InTheWay(_)) { RETRY_AFTER } else { ASK_AGAIN_AFTER };
    if !is_dismissed(state, id) {
        edit(state, id, |landing| {
            (landing.step, landing.obstacle, landing.onto) =
                (Step::Parked { until, ready }, Some(obstacle), None)
        });
    }
}

pub(crate) fn unpushable(state: &mut State, id: &RunId, fault: Fault) {
    if has_not_landed(state, id) {
        attempts::fail(state, id, Feedback::Uncommittable(fault), None);
    }
}

pub(crate) fn landed(state: &mut State, id: &RunId, merged: Option<ObjectId>) {
    let base = state.run(id).ok().and_then(|run| run.terms.base_branch().cloned());
    let is_rival = |run: &Run| run.id != *id && run.is_open() && run.terms.base_branch() == base.as_ref();
    for other in state.stored.runs.pick(|run| merged.is_some() && is_rival(run)) {
        if !other.attempts.was_passed {
            state.stored.runs.update(&other.id, |run| run.attempts.was_passed = true);
        }
        if other.landing().is_some_and(|landing| landing.onto == merged) {
            edit(state, &other.id, |landing| landing.onto = None);
        }
    }
    edit(state, id, |landing| {
        (landing.step, landing.obstacle, landing.dismissal) = (Step::Ticking { merged }, None, None);
        (landing.is_provisional, landing.onto) = (false, None);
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
