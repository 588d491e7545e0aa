//! Whether a job may start another item just now, and on which terms.

use std::sync::Arc;

use super::{bounds, places, red_base, usage_limits};
use crate::records::job::{Job, Pause};
use crate::records::reasons::Blocker;
use crate::records::run::Phase;
use crate::records::terms::Terms;
use crate::state::State;

/// What holds up all of the job's work, whether or not an item is ready.
pub(crate) fn cause_to_wait(state: &State, job: &Job) -> Option<Pause> {
    let own = || state.open_runs(&job.tentacle).filter(|run| run.job.as_ref() == Some(&job.id));
    let alike = || {
        let cause = own().find_map(|run| match &run.phase {
            Phase::Blocked(Blocker::FailsAlike { cause, .. }) => Some((**cause).clone()),
            Phase::Blocked(
                Blocker::ProviderError(_) | Blocker::EndedUnreported(_) | Blocker::AgentBrokeDown(_),
            ) => run.reason(),
            _ => None,
        });
        job.common_fault.as_ref().map(|_| Pause::FailingAlike(cause))
    };
    let is_red =
        red_base::is_red(state, job) || own().any(|run| run.phase == Phase::Blocked(Blocker::RedBase));
    (job.bound_reached.map(Pause::Bound))
        .or_else(|| is_red.then_some(Pause::RedBase))
        .or_else(alike)
        .or_else(|| usage_limits::awaited(state, job).cloned().map(Pause::UsageLimit))
}

pub(crate) fn terms_for_next(state: &State, job: &Job) -> Result<Arc<Terms>, Pause> {
    // The job's record changes with each item that starts.
    let job = state.stored.jobs.get(&job.tentacle).unwrap_or(job);
    let pause = cause_to_wait(state, job)
        .or_else(|| bounds::has_started_enough(job).map(Pause::Bound))
        .or_else(|| state.storage_fault.clone().map(Pause::Fault))
        .or_else(|| places::ensure_room(state, &job.terms.limits).err().map(|_| Pause::TerminalLimit));
    match (pause, usage_limits::free_agent(state, job)) {
        (Some(pause), _) => Err(pause),
        (None, Some(agent)) if *agent != job.terms.agent => {
            Ok(Arc::new(Terms { agent: agent.clone(), ..Terms::clone(&job.terms) }))
        }
        (None, _) => Ok(job.terms.clone()),
    }
}
