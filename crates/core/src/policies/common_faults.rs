//! When several of a job's items fail alike, the cause is rarely in the items: the job pauses, and fails nobody.

use std::collections::HashMap;

use super::{attempts, review};
use crate::records::job::Job;
use crate::records::reasons::{Blocker, Feedback, Reason, Status};
use crate::records::run::{Failure, Phase, Preparation, Run};
use crate::state::State;

const ALIKE_RUNS: usize = 3;

/// How the run last failed in this job, less what differs from one item to the next.
fn likeness(run: &Run, job: &Job) -> Option<String> {
    let last_words = |text: &str| {
        let line = text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        line.split_whitespace()
            .filter(|word| !word.contains(|it: char| it.is_numeric() || it == '/'))
            .collect::<String>()
    };
    let is_of_job = |at| at >= job.started_at && !run.attempts.is_own_fault;
    let reason = match &run.phase {
        Phase::Blocked(Blocker::FailsAlike { likeness, .. }) => return Some(likeness.clone()),
        Phase::Blocked(Blocker::ProviderError(error) | Blocker::AgentBrokeDown(error)) => last_words(error),
        Phase::Blocked(Blocker::EndedUnreported(exit)) => format!("{exit:?}"),
        Phase::Failed(Failure::CannotGoOn(fault)) => format!("{} {}", fault.code, last_words(&fault.message)),
        _ => {
            let remark = run
                .standing_remarks()
                .rfind(|remark| remark.feedback.is_failure() && is_of_job(remark.at))?;
            return match &remark.feedback {
                Feedback::BadExit(exit) => {
                    Some(format!("{exit:?} {}", last_words(remark.output.as_deref().unwrap_or_default())))
                }
                Feedback::Uncommittable(fault) => Some(last_words(&fault.message)),
                Feedback::RunnerLost(why) => Some(last_words(why)),
                // Whether those are the work's own fault is found out by checking the base.
                _ => None,
            };
        }
    };
    run.timeline.last().is_some_and(|entry| is_of_job(entry.at)).then_some(reason)
}

pub(crate) fn settle(state: &mut State, before: &State) {
    for job in state.stored.jobs.pick(Job::is_running) {
        let own = state.stored.runs.pick(|run| run.is_open() && run.job.as_ref() == Some(&job.id));
        let common = job
            .common_fault
            .clone()
            .or_else(|| most_common(own.iter().filter_map(|run| likeness(run, &job))));
        let Some(common) = common else { continue };
        let alike: Vec<_> = own.iter().filter(|run| likeness(run, &job).as_ref() == Some(&common)).collect();
        let has_got_through = |run: &Run| {
            let is_through = |run: &Run| matches!(run.status(), Status::Review | Status::Merging);
            is_through(run) && before.run(&run.id).is_ok_and(|old| !is_through(old))
        };
        let is_over = own.iter().any(|run| has_got_through(run))
            || !alike.iter().any(|run| run.is_unfinished() || job.common_fault.is_none());
        for run in alike {
            if is_over { release(state, run) } else { hold(state, run, &common) }
        }
        let common = Some(common).filter(|_| !is_over);
        if common != job.common_fault {
            state.stored.jobs.update(&job.tentacle, |job| job.common_fault = common);
        }
    }
}

fn most_common(likenesses: impl Iterator<Item = String>) -> Option<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    likenesses.into_iter().find(|likeness| {
        let count = counts.entry(likeness.clone()).or_default();
        *count += 1;
        *count >= ALIKE_RUNS
    })
}

/// Stops a run that has just failed from trying again, and gives it its attempts back.
fn hold(state: &mut State, run: &Run, likeness: &str) {
    let reason = run.timeline.last().and_then(|entry| entry.reason.clone());
    let cause = match (&run.phase, reason) {
        (Phase::Preparing(Preparation::Turn), Some(Reason::Feedback(failure))) if failure.is_failure() => {
            Reason::Feedback(failure)
        }
        (Phase::Failed(_), Some(cause)) if review::ensure_item_is_free(state, run).is_ok() => cause,
        _ => return,
    };
    state.stored.runs.update(&run.id, |run| {
        run.attempts.spent += u32::from(matches!(run.phase, Phase::Failed(Failure::OutOfAttempts(_))));
        run.attempts.forgiven = run.attempts.spent;
    });
    attempts::block(
        state,
        &run.id,
        Blocker::FailsAlike { likeness: likeness.to_owned(), cause: Box::new(cause) },
    );
}

/// Some worker has got through, so from here on the run answers for itself.
fn release(state: &mut State, run: &Run) {
    state.stored.runs.update(&run.id, |run| run.attempts.is_own_fault = true);
    if matches!(run.phase, Phase::Blocked(_)) && run.report.is_none() {
        review::go_on(state, &run.id);
    }
}
