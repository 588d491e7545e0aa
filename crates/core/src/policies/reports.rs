//! From a worker's word that it is done, through a pinned commit and its check, to review.

use std::collections::HashSet;
use std::sync::Arc;

use super::{attempts, holds};
use crate::effect::{Departure, RunnerFailure};
use crate::input::Report;
use crate::records::ids::RunId;
use crate::records::landing::{Acceptance, Landing, Step, Trial};
use crate::records::list::Item;
use crate::records::message::Content;
use crate::records::reasons::{Blocker, Fault, Feedback, Hold, Remark, Standing, Status};
use crate::records::run::{Diagnosis, Phase, Review, Run};
use crate::records::work::{Candidate, Verdict, Work};
use crate::state::State;

const MAX_SUMMARY_CHARS: usize = 16_000;

/// One that comes while the worker is being given its item again is of the attempt before, and is dropped.
pub(crate) fn take(state: &mut State, id: &RunId, report: &Report) {
    let summary = report.summary.trim().chars().take(MAX_SUMMARY_CHARS).collect::<String>();
    let summary = Some(summary).filter(|summary| !summary.is_empty());
    match state.run(id).map(|run| &run.phase) {
        Ok(
            Phase::Working { .. }
            | Phase::Blocked(_)
            | Phase::Checking(_)
            | Phase::Diagnosing(_)
            | Phase::Review(_)
            | Phase::Submitted
            | Phase::Landing(Landing { is_provisional: true, .. }),
        ) if report.is_done => {
            state.stored.runs.update(id, |run| run.summary = summary.or(run.summary.take()));
            note_undone(state, id, &report.undone);
            ask_for_pin(state, id);
        }
        Ok(
            Phase::Working { .. }
            | Phase::Blocked(_)
            | Phase::Checking(_)
            | Phase::Landing(Landing { is_provisional: true, .. }),
        ) => attempts::block(state, id, Blocker::Reported(summary)),
        _ => {}
    }
}

/// A report that names none leaves those of the last one open, since it may only answer a failed check.
fn note_undone(state: &mut State, id: &RunId, texts: &[String]) {
    let Some(run) = state.run(id).ok().filter(|_| !texts.is_empty()) else { return };
    let (texts, list) = (HashSet::<&String>::from_iter(texts), state.list(&run.tentacle));
    // The worker sees its sub-items as they read now.
    let is_named = |item: &&Item| {
        let current = list.and_then(|list| list.get(&item.id));
        texts.contains(&item.text) || current.is_some_and(|item| texts.contains(&item.text))
    };
    let undone = run.task.sub_items.iter().filter(is_named).map(|item| item.id.clone()).collect();
    state.stored.runs.update(id, |run| {
        Arc::make_mut(&mut run.task).undone = undone;
        // Its candidate has other ticks.
        if let Phase::Landing(landing) = &mut run.phase {
            (landing.step, landing.onto) = (Step::Queued, None);
        }
    });
}

/// A report can cross a follow-up that is on its way to the worker, and then does not answer it.
fn note_what_was_heard(state: &mut State, id: &RunId) {
    let Some(key) = state.run(id).ok().and_then(|run| run.terminal.clone()) else { return };
    for message in state.stored.messages.pick(|message| message.to == key) {
        let Content::FollowUp { remarks: sent, .. } = &message.content else { continue };
        let is_sent =
            |remark: &Remark| sent.iter().any(|it| (it.at, &it.feedback) == (remark.at, &remark.feedback));
        let standing = if message.is_delivered { Standing::Told } else { Standing::Untold };
        state.stored.runs.update(id, |run| {
            let open = run.attempts.remarks.iter_mut().filter(|remark| remark.standing != Standing::Answered);
            open.filter(|remark| is_sent(remark)).for_each(|remark| remark.standing = standing);
        });
    }
}

pub(crate) fn ask_for_pin(state: &mut State, id: &RunId) {
    note_what_was_heard(state, id);
    let serial = state.serial();
    state.stored.runs.update(id, |run| run.report = Some(serial));
}

/// What the end of a worker's program means for its run. After a report it means nothing.
pub(crate) fn judge_exit(state: &mut State, id: &RunId, departure: Departure) {
    let Ok(run) = state.run(id) else { return };
    let is_undecided = match &run.phase {
        Phase::Working { .. } => true,
        Phase::Blocked(blocker) => blocker.is_lull(),
        _ => false,
    };
    if !is_undecided || run.report.is_some() {
        return;
    }
    let blocker = match (departure.runner_failure, departure.exit) {
        (Some(RunnerFailure::Lost(why)), _) => {
            return attempts::fail(state, id, Feedback::RunnerLost(why), None);
        }
        (Some(RunnerFailure::CannotGoOn(fault)), _) => return attempts::cannot_go_on(state, id, fault),
        (None, None) => Blocker::TerminalLost,
        _ if departure.was_asked_to_stop => Blocker::Stopped,
        _ if departure.is_worktree_gone => Blocker::WorktreeDeleted,
        _ if let Some(limit) = departure.usage_limit => Blocker::UsageLimit(limit),
        (None, Some((exit, _))) if run.terms.converses() => Blocker::EndedUnreported(exit),
        (None, Some((exit, _))) if exit.code == Some(0) => return ask_for_pin(state, id),
        (None, Some((exit, _))) => {
            return attempts::fail(state, id, Feedback::BadExit(exit), departure.output);
        }
    };
    attempts::block(state, id, blocker);
}

pub(crate) fn pinned(state: &mut State, id: &RunId, work: Work, candidate: Option<Candidate>) {
    let now = state.now;
    let Ok(run) = state.run_mut(id) else { return };
    run.report = None;
    let has_check = run.terms.check.is_some();
    // A snapshot of the user's checkout leaves out files that a check there may read.
    let is_same_work = run.change() == work.change.as_ref() && !(run.is_shared() && has_check);
    if is_same_work
        && matches!(run.status(), Status::Checking | Status::Review | Status::Merging | Status::Submitted)
    {
        if let Phase::Review(review) = &mut run.phase {
            review.setback = None;
            run.answer_remarks(|remark| !remark.is_unheard_comment());
        }
        return;
    }
    if let Some(change) = &work.change {
        run.workspace.start = Some(change.start.clone());
    }
    (run.work, run.verdict, run.workspace.renewal) = (Some(work), None, None);
    if !has_check {
        return holds::enter_review(state, id, None);
    }
    let serial = state.serial();
    let phase = match candidate.is_some() && state.run(id).is_ok_and(|run| will_be_accepted(state, run)) {
        true => {
            let landing = Landing::new(Acceptance { serial, by_person: false }, serial, Step::Queued);
            Phase::Landing(Landing { is_provisional: true, ..landing })
        }
        false => Phase::Checking(Trial::new(serial, candidate)),
    };
    state.stored.runs.update(id, |run| run.enter(phase, now));
}

/// Whether only its check stands between the run and the base.
pub(crate) fn will_be_accepted(state: &State, run: &Run) -> bool {
    state.job_of(run).is_some_and(|job| job.accepts) && holds::hold_on(state, run, None).is_none()
}

/// `None` means that the worktree is gone. Work that is in review stays there, with the reason.
pub(crate) fn pin_failed(state: &mut State, id: &RunId, fault: Option<Fault>) {
    let Ok(run) = state.run_mut(id) else { return };
    run.report = None;
    match (&mut run.phase, fault) {
        (Phase::Review(review), Some(fault)) => {
            *review = Review { setback: Some(Hold::CannotLand(fault)), ..Review::default() };
        }
        (
            Phase::Review(_)
            | Phase::Checking(_)
            | Phase::Diagnosing(_)
            | Phase::Landing(_)
            | Phase::Submitted,
            None,
        ) => {}
        (_, None) => attempts::block(state, id, Blocker::WorktreeDeleted),
        (_, Some(fault)) if fault.is_refusal => {
            attempts::fail(state, id, Feedback::Uncommittable(fault), None)
        }
        // The fault is git's or the disk's, so it costs the worker no attempt.
        (_, Some(fault)) => attempts::block(state, id, Blocker::CannotCommit(fault)),
    }
}

/// Records the verdict, and sends failed work back. Returns whether it passed.
pub(crate) fn take_verdict(state: &mut State, id: &RunId, verdict: Verdict, ignored: Vec<String>) -> bool {
    let now = state.now;
    let Ok(run) = state.run_mut(id) else { return false };
    run.verdict = Some(verdict.clone());
    if verdict.has_passed() {
        run.workspace.passed = run.trial().and_then(|trial| trial.candidate.clone());
    } else if run.report.is_some() {
        // The worker has reported again meanwhile, and that report gets a check of its own.
        run.enter(Phase::Working { quiet_since: now, was_nudged: false, runner_wait: None }, now);
    } else {
        let Verdict { command, exit, output, is_on_latest_base, .. } = verdict.clone();
        let feedback = Feedback::CheckFailed { command, exit, is_on_latest_base, ignored };
        blame(state, id, feedback, output);
    }
    verdict.has_passed()
}

/// A job first finds out whether the base under the work fails the check too.
fn blame(state: &mut State, id: &RunId, feedback: Feedback, output: String) {
    let Ok(run) = state.run(id) else { return };
    let checked_on =
        run.trial().and_then(|trial| trial.candidate.as_ref()).map(|candidate| &candidate.parent);
    let base = checked_on.or(run.change().map(|change| &change.start)).cloned();
    match base.filter(|base| {
        state.job_of(run).is_some_and(|job| job.checks_like(run) && job.passes_at(base) != Some(true))
    }) {
        Some(base) => {
            let (phase, now) = (
                Phase::Diagnosing(Diagnosis { base, failure: Some((feedback, output)), trial: None }),
                state.now,
            );
            state.stored.runs.update(id, |run| run.enter(phase, now));
        }
        None => attempts::fail(state, id, feedback, Some(output)),
    }
}
