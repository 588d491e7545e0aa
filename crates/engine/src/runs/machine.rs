//! The one place where a run changes state. It does no I/O: effects are left in `owed`.

use octodeck_api::{RunState, TimelineEntry};
use octodeck_prompts::FollowUp;

use super::record::{Acceptance, Blocker, Owed, RunRecord};

/// A run that flaps between working and blocked all night keeps its first entry and the latest ones.
const MAX_TIMELINE: usize = 200;

#[derive(Debug, Clone)]
pub(crate) enum Transition {
    Start,
    /// Its workspace, program or check could not be started; another attempt would fare no better.
    CannotGoOn(String),
    Done {
        summary: Option<String>,
        commit: Option<String>,
        has_check: bool,
    },
    Block(Blocker, String),
    Activity,
    CheckPassed,
    AttemptFailed {
        feedback: FollowUp,
        max_attempts: u32,
    },
    Accept(Acceptance),
    /// The merge turned out to need a person's decision.
    BackToReview(String),
    Merged(Option<String>),
    Reject(String),
    Resume,
    Discard(Option<String>),
}

/// The transition does not apply in the run's state, and nothing was changed.
#[derive(Debug, PartialEq)]
pub(crate) struct NotNow;

pub(crate) fn apply(record: &mut RunRecord, transition: Transition, now: &str) -> Result<(), NotNow> {
    use RunState::*;
    let (state, reason) = match (record.run.state, transition) {
        (Queued, Transition::Start) => {
            record.run.started_at = Some(now.to_owned());
            give_work(record, None);
            (Working, None)
        }
        (Working | Blocked | Checking, Transition::CannotGoOn(reason)) => {
            record.owed = Some(Owed::Halt);
            (Failed, Some(reason))
        }
        (Working | Blocked | Checking | Review, Transition::Done { summary, commit, has_check }) => {
            // In shared mode there is no commit to tell by, so a new report is checked again.
            let is_same_work = commit == record.run.commit && (commit.is_some() || !has_check);
            let is_repeat = matches!(record.run.state, Checking | Review) && is_same_work;
            record.run.summary = summary.or(record.run.summary.take());
            if is_repeat {
                return Ok(());
            }
            record.run.commit = commit;
            record.run.check = None;
            record.has_reported = true;
            record.owed = None;
            (if has_check { Checking } else { Review }, None)
        }
        (Working | Blocked, Transition::Block(blocker, reason)) => {
            // Stopping an overspent worker ends its terminal, which is not the reason to show.
            let is_consequence = blocker == Blocker::Ended && record.run.state == Blocked;
            if is_consequence && !matches!(record.blocker, Some(Blocker::Silent | Blocker::Idle)) {
                return Err(NotNow);
            }
            record.has_reported |= matches!(blocker, Blocker::Reported | Blocker::UsageLimit);
            record.owed = (blocker == Blocker::Overspent).then_some(Owed::Halt);
            record.blocker = Some(blocker);
            (Blocked, Some(reason))
        }
        (Blocked, Transition::Activity) if record.owed.is_none() => {
            record.has_reported = false;
            (Working, None)
        }
        (Checking, Transition::CheckPassed) => (Review, None),
        (Working | Blocked | Checking | Merging, Transition::AttemptFailed { feedback, max_attempts }) => {
            let reason = reason_for(&feedback);
            if record.run.attempt >= max_attempts {
                record.owed = Some(Owed::Halt);
                record.last_failure = Some(feedback);
                (Failed, Some(reason))
            } else {
                record.run.attempt += 1;
                give_work(record, Some(feedback));
                (Working, Some(reason))
            }
        }
        (Review, Transition::Accept(acceptance)) => {
            record.acceptance = Some(acceptance);
            (Merging, None)
        }
        (Merging, Transition::BackToReview(reason)) => (Review, Some(reason)),
        (Merging, Transition::Merged(commit)) => {
            record.run.merged_commit = commit;
            record.is_landing = false;
            record.owed = Some(Owed::CleanUp);
            (Accepted, None)
        }
        (Review, Transition::Reject(feedback)) => {
            let feedback = FollowUp::Rejected { feedback };
            let reason = reason_for(&feedback);
            give_work(record, Some(feedback));
            (Working, Some(reason))
        }
        (Blocked | Failed, Transition::Resume) => {
            let feedback = record.last_failure.take().unwrap_or(FollowUp::Resumed);
            if record.run.state == Failed && feedback != FollowUp::Resumed {
                record.run.attempt += 1;
            }
            give_work(record, Some(feedback));
            (Working, None)
        }
        (Queued | Working | Blocked | Checking | Review | Merging | Failed, Transition::Discard(reason))
            if !record.is_landing =>
        {
            record.owed = Some(Owed::CleanUp);
            (Discarded, reason)
        }
        _ => return Err(NotNow),
    };
    enter(record, state, reason, now);
    Ok(())
}

fn give_work(record: &mut RunRecord, feedback: Option<FollowUp>) {
    record.owed = Some(Owed::Work(feedback));
    record.was_nudged = false;
}

fn enter(record: &mut RunRecord, state: RunState, reason: Option<String>, now: &str) {
    if state != RunState::Blocked {
        record.blocker = None;
    }
    let run = &mut record.run;
    run.state = state;
    run.reason.clone_from(&reason);
    run.ended_at = state.is_finished().then(|| now.to_owned());
    if state.is_finished() {
        run.conflicts_with.clear();
    }
    if run.timeline.len() >= MAX_TIMELINE {
        run.timeline.remove(1);
    }
    run.timeline.push(TimelineEntry { at: now.to_owned(), state, reason });
}

fn reason_for(feedback: &FollowUp) -> String {
    match feedback {
        FollowUp::BadExit { status, .. } => format!("The worker ended with {status}."),
        FollowUp::CheckFailed { merged: false, .. } => "The check failed.".to_owned(),
        FollowUp::CheckFailed { merged: true, .. } => "The check failed on the merged tree.".to_owned(),
        FollowUp::Conflict { files } => format!("It conflicts with the base in {}.", files.join(", ")),
        FollowUp::Uncommittable { error } => format!("The work could not be committed: {error}"),
        FollowUp::Rejected { feedback } => format!("Rejected: {feedback}"),
        FollowUp::RunnerLost { why } => format!("The worker was lost: {why}."),
        FollowUp::Resumed => "Resumed.".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use RunState::*;
    use serde_json::json;

    use super::*;

    fn after(transitions: impl IntoIterator<Item = Transition>) -> RunRecord {
        let run = json!({
            "runId": "r", "tentacleId": "t", "itemId": "i", "itemText": "text", "terminalId": "t-todo-0",
            "agent": "shell", "workspaceMode": "worktree", "state": "queued", "attempt": 1,
            "createdAt": "then", "timeline": [],
        });
        let item = json!({"id": "i", "index": 0, "text": "text", "done": false, "line": 1});
        let task = json!({"terminal_name": "t-todo-0", "item": item, "sub_items": []});
        let mut record =
            RunRecord::new(serde_json::from_value(run).unwrap(), serde_json::from_value(task).unwrap());
        for transition in std::iter::once(Transition::Start).chain(transitions) {
            apply(&mut record, transition, "now").unwrap();
        }
        record
    }

    fn done(commit: &str, has_check: bool) -> Transition {
        Transition::Done { summary: None, commit: Some(commit.to_owned()), has_check }
    }

    fn conflict() -> FollowUp {
        FollowUp::Conflict { files: vec!["a.txt".to_owned()] }
    }

    fn failed() -> Transition {
        Transition::AttemptFailed { feedback: conflict(), max_attempts: 2 }
    }

    fn accept() -> Transition {
        Transition::Accept(Acceptance { at_ms: 0, by_person: true })
    }

    #[test]
    fn checked_work_goes_through_review_to_accepted() {
        let record = after([done("a", true), Transition::CheckPassed, accept(), Transition::Merged(None)]);
        let states: Vec<_> = record.run.timeline.iter().map(|entry| entry.state).collect();
        assert_eq!(states, [Working, Checking, Review, Merging, Accepted]);
        assert_eq!(record.owed, Some(Owed::CleanUp));
    }

    #[test]
    fn a_rejection_spends_no_attempt() {
        let record = after([done("a", false), Transition::Reject("no".to_owned())]);
        assert_eq!((record.run.state, record.run.attempt), (Working, 1));
    }

    #[test]
    fn the_last_attempt_fails_the_run_and_a_resume_hears_why() {
        let record = after([failed(), failed()]);
        assert_eq!((record.run.state, record.run.attempt), (Failed, 2));
        let record = after([failed(), failed(), Transition::Resume]);
        assert_eq!((record.run.state, record.run.attempt), (Working, 3));
        assert_eq!(record.owed, Some(Owed::Work(Some(conflict()))));
        assert_eq!(record.run.ended_at, None);
    }

    #[test]
    fn a_new_commit_is_checked_again_and_a_repeated_one_is_not() {
        assert_eq!(after([done("a", true), Transition::CheckPassed, done("a", true)]).run.state, Review);
        assert_eq!(after([done("a", true), Transition::CheckPassed, done("b", true)]).run.state, Checking);
    }

    #[test]
    fn a_report_cannot_replace_what_was_accepted() {
        let mut record = after([done("a", false), accept()]);
        assert_eq!(apply(&mut record, done("b", false), "now"), Err(NotNow));
        assert_eq!(record.run.commit.as_deref(), Some("a"));
    }

    #[test]
    fn a_landing_merge_cannot_be_discarded() {
        let mut record = after([done("a", false), accept()]);
        record.is_landing = true;
        assert_eq!(apply(&mut record, Transition::Discard(None), "now"), Err(NotNow));
    }

    #[test]
    fn a_workers_own_reason_outlasts_its_terminal() {
        let mut record = after([Transition::Block(Blocker::Reported, "need a key".to_owned())]);
        assert_eq!(
            apply(&mut record, Transition::Block(Blocker::Ended, "ended".to_owned()), "now"),
            Err(NotNow)
        );
        assert_eq!(record.run.reason.as_deref(), Some("need a key"));
    }
}
