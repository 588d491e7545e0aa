//! What a person or a coordinator decides: accept, reject, resume or check again.

use std::sync::Arc;

use super::{admission, attempts, holds, places, programs, reports};
use crate::input::{Authority, Awaited, Reply};
use crate::records::ids::RunId;
use crate::records::landing::{Acceptance, Landing, Step};
use crate::records::list::Task;
use crate::records::reasons::{Action, Blocker, Feedback, Hold, Refusal, Unfit};
use crate::records::run::{Failure, Phase, Review, Run};
use crate::records::terminal::EndReason;
use crate::records::terms::Terms;
use crate::records::work::Concern;
use crate::state::State;

/// The shortest abbreviation of a commit that is taken.
const MIN_COMMIT_CHARS: usize = 7;

pub(crate) fn ensure_may_direct(by: &Authority, run: &Run) -> Result<(), Refusal> {
    match by {
        Authority::Coordinator(swarm) if run.swarm.as_ref().is_none_or(|own| own.id != *swarm) => {
            Err(Refusal::NotOfSwarm(run.terminal_id.clone()))
        }
        _ => Ok(()),
    }
}

pub(crate) fn accept(
    state: &mut State,
    id: &RunId,
    by: &Authority,
    commit: Option<&str>,
) -> Result<Reply, Refusal> {
    let run = state.run(id)?;
    ensure_may_direct(by, run)?;
    let Phase::Review(review) = &run.phase else { return Err(run.wrong_state(Action::Accept)) };
    let is_in_review = |named: &str| {
        named.len() >= MIN_COMMIT_CHARS && run.change().is_some_and(|change| change.commit.starts_with(named))
    };
    if !commit.is_none_or(is_in_review) {
        return Err(Refusal::CommitChanged(run.terminal_id.clone()));
    }
    let by_person = *by == Authority::Person;
    if let Some(hold) = review.hold.clone().filter(|_| !by_person) {
        return Err(Refusal::Held(hold));
    }
    state.ensure_can_take_work()?;
    // Of two accepts at once, each waits for the same outcome.
    let earlier = review.acceptance;
    let serial = earlier.map_or_else(|| state.serial(), |earlier| earlier.serial);
    let by_person = by_person || earlier.is_some_and(|earlier| earlier.by_person);
    edit_review(state, id, |review| review.acceptance = Some(Acceptance { serial, by_person }));
    Ok(Reply::after([Awaited::Accepted(id.clone(), serial)]))
}

fn edit_review(state: &mut State, id: &RunId, edit: impl FnOnce(&mut Review)) {
    if let Ok(Phase::Review(review)) = state.run_mut(id).map(|run| &mut run.phase) {
        edit(review);
    }
}

/// `concerns` are about the files, as judged by the run's terms now.
pub(crate) fn verified(state: &mut State, id: &RunId, changed: Vec<String>, concerns: Vec<Concern>) {
    if let Some(work) = state.run_mut(id).ok().and_then(|run| run.work.as_mut()) {
        work.concerns.retain(|concern| concern.kind.is_about_conduct());
        work.concerns.extend(concerns.into_iter().filter(|concern| !concern.kind.is_about_conduct()));
    }
    if state.run(id).is_ok_and(|run| run.landing().is_some()) {
        return confirm(state, id, changed);
    }
    let Ok(run @ Run { phase: Phase::Review(Review { acceptance: Some(acceptance), .. }), .. }) =
        state.run(id)
    else {
        return;
    };
    let (acceptance, now) = (*acceptance, state.now);
    if !changed.is_empty() {
        return set_back(state, id, Some(Hold::WorktreeChanged(changed)));
    }
    if !acceptance.by_person && holds::hold_on(state, run, None).is_some() {
        return set_back(state, id, None);
    }
    let step = if run.is_shared() { Step::Ticking { merged: None } } else { Step::Queued };
    let landing = Landing::new(acceptance, state.serial(), step);
    state.stored.runs.update(id, |run| run.enter(Phase::Landing(landing), now));
}

/// A provisional run has passed its check. Its job may have been stopped since, or its item changed.
fn confirm(state: &mut State, id: &RunId, changed: Vec<String>) {
    let Some((run, landing)) = state.run(id).ok().and_then(|run| Some((run, run.landing()?))) else { return };
    if !changed.is_empty() || !reports::will_be_accepted(state, run) {
        return holds::enter_review(
            state,
            id,
            (!changed.is_empty()).then_some(Hold::WorktreeChanged(changed)),
        );
    }
    let (landing, now) = (Landing { is_provisional: false, ..landing.clone() }, state.now);
    state.stored.runs.update(id, |run| {
        run.answer_remarks(|_| true);
        run.enter(Phase::Landing(landing), now);
    });
}

pub(crate) fn set_back(state: &mut State, id: &RunId, setback: Option<Hold>) {
    edit_review(state, id, |review| (review.setback, review.acceptance) = (setback, None));
}

/// It spends no attempt.
pub(crate) fn reject(
    state: &mut State,
    id: &RunId,
    by: &Authority,
    comments: String,
) -> Result<Reply, Refusal> {
    let run = state.run(id)?;
    ensure_may_direct(by, run)?;
    if matches!(run.phase, Phase::Review(_)) && run.cannot_rerun() {
        return Err(Refusal::CannotRerunInPlace);
    }
    run.ensure_allows(Action::Reject)?;
    if *by == Authority::Person {
        take_item_as_it_reads(state, id)?;
    }
    // The reviewer may have asked for them, so the next report says afresh what is undone.
    Arc::make_mut(&mut state.run_mut(id)?.task).undone.clear();
    let feedback = Feedback::Rejected(comments);
    tell(state, id, feedback.clone());
    attempts::begin(state, id, Some(feedback));
    Ok(Reply::default())
}

pub(crate) fn resume(
    state: &mut State,
    id: &RunId,
    advice: Option<String>,
    current: Option<&Terms>,
) -> Result<Reply, Refusal> {
    let run = state.run(id)?;
    run.ensure_allows(Action::Resume)?;
    state.ensure_can_take_work()?;
    let mut terms = Terms::clone(&run.terms);
    if let Some(current) = current {
        // The gate stays as it was. Only what kept the worker from starting can be mended.
        terms.agent = current.agent.clone();
        terms.sandbox = terms.sandbox.map(|old| current.sandbox.clone().unwrap_or(old));
        terms.limits.terminals = terms.limits.terminals.max(current.limits.terminals);
        if !run.workspace.is_set_up || run.terms.runner.is_some() && run.work.is_none() {
            terms.setup.clone_from(&current.setup);
        }
    }
    if !state.terminal_of(run).is_some_and(|terminal| terminal.is_running()) {
        places::ensure_room(state, &terms.limits)?;
    }
    let handover = (terms.agent.name != run.terms.agent.name).then(|| Feedback::HandedOver {
        from: run.terms.agent.name.clone(),
        reason: run.reason().map(Box::new),
        summary: run.summary.clone(),
    });
    state.run_mut(id)?.terms = Arc::new(terms);
    take_item_as_it_reads(state, id)?;
    ensure_item_is_free(state, state.run(id)?)?;
    if let Some(handover) = handover {
        let Run { task, terms, .. } = state.run(id)?;
        admission::ensure_fits(&task.item, &terms.agent)
            .map_err(|why| Refusal::Unfit { index: task.item.index, why })?;
        tell(state, id, handover);
    }
    if let Some(advice) = advice {
        tell(state, id, Feedback::Advice(advice));
    }
    go_on(state, id);
    Ok(Reply::default())
}

/// Gives a blocked or failed run to its worker again.
pub(crate) fn go_on(state: &mut State, id: &RunId) {
    // At its limit an agent may show a dialog, which no message gets past. It starts again on its conversation.
    let limited =
        state.run(id).ok().filter(|run| matches!(run.phase, Phase::Blocked(Blocker::UsageLimit(_))));
    if let Some(key) = limited.and_then(|run| run.terminal.clone()) {
        programs::stop(state, &key, EndReason::Closed);
    }
    state.stored.runs.update(id, |run| match run.phase {
        Phase::Failed(Failure::OutOfAttempts(_)) => run.attempts.spent += 1,
        // A resume grants the allowance again.
        Phase::Blocked(Blocker::Overspent { .. }) => run.attempts.tokens_forgiven = run.tokens(),
        _ => {}
    });
    attempts::begin(state, id, None);
}

/// Gives a failed run its attempts again, unless another run has its item.
pub(crate) fn retry(state: &mut State, id: &RunId) {
    let mut next = state.clone();
    if take_item_as_it_reads(&mut next, id).is_ok()
        && next.run(id).and_then(|run| ensure_item_is_free(&next, run)).is_ok()
    {
        go_on(&mut next, id);
        next.stored.runs.update(id, |run| run.attempts.forgiven = run.attempts.spent);
        *state = next;
    }
}

/// Takes in the files as they are now, with whatever a person has fixed in them.
pub(crate) fn recheck(state: &mut State, id: &RunId) -> Result<Reply, Refusal> {
    let run = state.run(id)?;
    run.ensure_allows(Action::Recheck)?;
    ensure_item_is_free(state, run)?;
    if matches!(run.phase, Phase::Review(_)) {
        set_back(state, id, None);
        state.run_mut(id)?.forget_disapproval();
    } else if run.phase != Phase::Submitted {
        let now = state.now;
        state
            .run_mut(id)?
            .enter(Phase::Working { quiet_since: now, was_nudged: false, runner_wait: None }, now);
    }
    reports::ask_for_pin(state, id);
    Ok(Reply::after([Awaited::Pinned(id.clone())]))
}

/// A failed run has given up its claim, so another may have its item by now.
pub(crate) fn ensure_item_is_free(state: &State, run: &Run) -> Result<(), Refusal> {
    let item = state.list(&run.tentacle).and_then(|list| list.get(run.item_id()));
    let rival =
        state.open_runs(&run.tentacle).find(|other| other.is_unfinished() && other.task.overlaps(&run.task));
    let claim = match (item, rival) {
        _ if run.is_unfinished() => Ok(()),
        (_, Some(rival)) => Err(Unfit::Taken {
            by: rival.terminal_id.clone(),
            is_same_item: rival.item_id() == run.item_id(),
        }),
        (Some(item), None) => admission::ensure_unclaimed(state, &run.tentacle, item),
        (None, None) => Ok(()),
    };
    claim.map_err(|why| Refusal::Unfit { index: item.unwrap_or(&run.task.item).index, why })
}

fn take_item_as_it_reads(state: &mut State, id: &RunId) -> Result<(), Refusal> {
    let run = state.run(id)?;
    let Some(list) = state.list(&run.tentacle) else { return Ok(()) };
    let task = list.get(run.item_id()).map(|item| list.task(item));
    let Some(task) = task.filter(|task| !task.reads_like(&run.task)) else { return Ok(()) };
    let unfit = |why| Refusal::Unfit { index: task.item.index, why };
    admission::ensure_fits(&task.item, &run.terms.agent).map_err(unfit)?;
    let is_rival = |other: &&Run| other.id != *id && other.is_unfinished() && task.overlaps(&other.task);
    if let Some(rival) = state.open_runs(&run.tentacle).find(is_rival) {
        return Err(unfit(Unfit::Taken { by: rival.terminal_id.clone(), is_same_item: false }));
    }
    let undone = run.task.undone.clone();
    let run = state.run_mut(id)?;
    (run.task, run.appraisals.latest) = (Arc::new(Task { undone, ..task }), None);
    tell(state, id, Feedback::ItemChanged);
    Ok(())
}

fn tell(state: &mut State, id: &RunId, feedback: Feedback) {
    let now = state.now;
    state.stored.runs.update(id, |run| {
        attempts::plan_renewal(run, &feedback);
        run.remark(feedback, None, now);
    });
}

/// A job that accepts takes whatever of its own has no hold.
pub(crate) fn settle(state: &mut State) {
    let is_ready =
        |run: &Run| matches!(run.phase, Phase::Review(Review { hold: None, acceptance: None, .. }));
    for run in state.stored.runs.pick(is_ready) {
        if state.job_of(&run).is_some_and(|job| job.accepts) && state.ensure_can_take_work().is_ok() {
            let acceptance = Acceptance { serial: state.serial(), by_person: false };
            edit_review(state, &run.id, |review| review.acceptance = Some(acceptance));
        }
    }
}
