//! A run's pull request, from its first push to the forge's last word.

use super::{attempts, closing, merge_queue};
use crate::records::ids::{ObjectId, RunId};
use crate::records::landing::{Acceptance, Landing, Step};
use crate::records::pull::{Ci, Fate, News, Opened, Pull, Topic};
use crate::records::reasons::{Dismissal, Feedback};
use crate::records::run::{Ending, Phase, Run};
use crate::state::State;

pub(crate) fn pushed(state: &mut State, id: &RunId, opened: Opened) {
    let now = state.now;
    state.stored.runs.update(id, |run| {
        let submission = run.submission.get_or_insert_default();
        submission.known = submission.push.as_ref().map(|push| push.change.commit.clone());
        if submission.pull.as_ref().is_none_or(|pull| pull.condition.head != opened.head) {
            submission.pull = Some(Pull::new(opened, now));
        }
    });
    if merge_queue::has_not_landed(state, id) {
        state.stored.runs.update(id, |run| run.enter(Phase::Submitted, now));
    }
}

/// The worker's files have been given `head`, which has left markers in `conflicts`.
pub(crate) fn rejoined(state: &mut State, id: &RunId, head: Option<ObjectId>, conflicts: Vec<String>) {
    let now = state.now;
    state.stored.runs.update(id, |run| {
        if let Some((submission, head)) = run.submission.as_mut().zip(head) {
            submission.known = Some(head);
            submission.push.iter_mut().for_each(|push| push.is_outdated = true);
        }
        let (is_clean, conflict) = (conflicts.is_empty(), Feedback::Conflict(conflicts));
        if !is_clean && !run.standing_remarks().any(|remark| remark.feedback == conflict) {
            run.remark(conflict, None, now);
        }
    });
}

pub(crate) fn take_news(state: &mut State, id: &RunId, news: News) {
    match news.condition.fate.clone() {
        Fate::Merged(commit) => merged(state, id, commit),
        Fate::Closed => closing::close(state, id, Ending::Discarded(Dismissal::PullClosed)),
        Fate::Open => send_back(state, id, news),
    }
}

/// Whatever the run was at. What its worker has made since the last push is saved with its worktree.
fn merged(state: &mut State, id: &RunId, commit: ObjectId) {
    let (serial, now) = (state.serial(), state.now);
    let landing = Landing::new(Acceptance { serial, by_person: true }, serial, Step::Queued);
    state.stored.runs.update(id, |run| {
        run.report = None;
        run.enter(Phase::Landing(landing), now);
    });
    merge_queue::landed(state, id, Some(commit));
    // It may have failed, and its item have gone to another worker.
    let Ok(run) = state.run(id) else { return };
    let done = run.task.to_tick();
    let is_rival = |other: &&Run| {
        let is_done = other.item_id() == run.item_id() || done.contains(other.item_id());
        other.id != *id && is_done && other.terms.base == run.terms.base
    };
    for rival in state.open_runs(&run.tentacle).filter(is_rival).map(|it| it.id.clone()).collect::<Vec<_>>() {
        _ = closing::discard(state, &rival, Dismissal::Superseded);
    }
}

/// All that is new goes back together, for one attempt. A run that is not at rest hears of it once it is.
fn send_back(state: &mut State, id: &RunId, News { condition, failures, reviews, .. }: News) {
    let now = state.now;
    let is_at_rest = state.run(id).is_ok_and(|run| run.phase == Phase::Submitted && run.report.is_none());
    let Some(submission) = state.run(id).ok().and_then(|run| run.submission.as_ref()).filter(|_| is_at_rest)
    else {
        return;
    };
    let (mut heard, head) = (submission.heard.clone(), condition.head);
    let reviews = reviews.into_iter().filter(|(review, _)| heard.insert(Topic::Review(*review)));
    let comments: Vec<_> = reviews.flat_map(|(_, comments)| comments).collect();
    let fails = condition.ci == Ci::Failed && !failures.is_empty() && heard.insert(Topic::Ci(head.clone()));
    let conflicts = !condition.conflicts.is_empty() && heard.insert(Topic::Conflict(head));
    if heard == submission.heard {
        return;
    }
    let mut feedback = Vec::from_iter(conflicts.then_some(Feedback::Conflict(condition.conflicts)));
    feedback.extend((!comments.is_empty()).then_some(Feedback::Commented(comments)));
    feedback.extend(fails.then_some(Feedback::CiFailed(failures)));
    let last = feedback.pop();
    state.stored.runs.update(id, |run| {
        run.submission.get_or_insert_default().heard = heard;
        for earlier in feedback {
            attempts::plan_renewal(run, &earlier);
            run.remark(earlier, None, now);
        }
    });
    match last {
        Some(Feedback::Conflict(files)) => attempts::lose_race(state, id, files),
        Some(last) => attempts::fail(state, id, last, None),
        None => {}
    }
}
