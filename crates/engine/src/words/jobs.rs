//! Why a job waits, or has ended with work left, and how to go on.

use octodeck_core::{Job, JobProgress, Lockout, Pause};

use super::reasons;
use crate::clock;

pub(crate) fn reason(job: &Job) -> Option<String> {
    let left = left_over(&job.progress);
    match (job.end, &job.progress.pause, job.bound_reached) {
        (None, Some(pause), _) => Some(paused(job, pause)),
        (None, None, _) if job.is_waiting() => {
            Some(format!("{}. It goes on once you have seen to that.", left?))
        }
        (None, None, _) => None,
        (Some(_), _, Some(bound)) => {
            Some(format!("It reached {}. {}. Run the list again to go on.", reasons::bound(bound), left?))
        }
        (Some(_), _, None) => Some(format!("{}. Run the list again to go on.", left?)),
    }
}

fn left_over(progress: &JobProgress) -> Option<String> {
    let count = |number: usize, one: &str, many: &str| match number {
        0 => None,
        1 => Some(format!("1 {one}")),
        _ => Some(format!("{number} {many}")),
    };
    let (yours, held) = (progress.for_person.len(), progress.held_back.len());
    let parts = [
        count(progress.stuck, "run needs you", "runs need you"),
        count(yours, "item is yours to do", "items are yours to do"),
        count(held, "item is held back", "items are held back"),
        count(
            progress.remaining.saturating_sub(yours + held),
            "item has not started",
            "items have not started",
        ),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).filter(|left| !left.is_empty())
}

fn paused(job: &Job, pause: &Pause) -> String {
    let base = job.terms.base_branch().map_or("", crate::view::branch_name);
    match pause {
        Pause::ListUnreadable => "Its list cannot be read. It goes on once the file is repaired.".into(),
        Pause::ListGone => "Its list is gone. It goes on once the file is back; or stop it.".into(),
        Pause::UserIsVisiting => {
            let home = job.home.as_deref().unwrap_or_default();
            format!("The checked-out branch lacks items of its list. It goes on once you are back on {home}.")
        }
        Pause::TerminalLimit => {
            let limit = job.terms.limits.terminals;
            format!("The limit of {limit} running terminals is reached. It goes on once one has ended.")
        }
        Pause::Fault(cause) => reasons::fault(cause),
        Pause::UsageLimit(Lockout { until: Some(until), message, .. }) => {
            format!("The usage limit is reached, so it goes on at {}: {message}", clock::local_text(*until))
        }
        Pause::UsageLimit(Lockout { until: None, message, .. }) => {
            format!("The usage limit has not lifted in half a day. Run the list again once it has: {message}")
        }
        Pause::RedBase => format!("The check fails on {base} itself. It goes on once a commit there passes."),
        Pause::FailingAlike(cause) => {
            let cause =
                cause.as_ref().map(|cause| format!(" {}", reasons::reason(cause))).unwrap_or_default();
            format!(
                "Several items have failed alike.{cause} Put that right, then resume one or run the list again."
            )
        }
        Pause::MergeWaits => {
            "An accepted run cannot be merged yet. Its reason says what is in the way.".into()
        }
        Pause::PullRequests(1) => "A pull request is open. It goes on once that is merged or closed.".into(),
        Pause::PullRequests(count) => {
            format!("{count} pull requests are open. It goes on as they are merged or closed.")
        }
        Pause::Bound(bound) => format!("It has reached {}, and starts no more.", reasons::bound(*bound)),
    }
}

/// Those of its start, and what has turned up since.
pub(crate) fn warnings(job: &Job) -> Vec<String> {
    let mut agents = std::iter::once(&job.terms.agent).chain(&job.terms.fallback).chain(&job.terms.reviewer);
    let is_blind = job.is_cost_unknown || agents.any(|agent| !octodeck_agents::reports_cost(agent.origin()));
    let cost = "An agent of this list reports no cost, so its work does not count toward the bound on cost.";
    job.warnings
        .iter()
        .cloned()
        .chain(job.bounds.max_cost.filter(|_| is_blind).map(|_| cost.to_owned()))
        .collect()
}
