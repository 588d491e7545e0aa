//! The bounds that a person gave a job: so many items, so much money, until some time.

use super::{attempts, programs};
use crate::records::ids::Timestamp;
use crate::records::job::Job;
use crate::records::reasons::{Blocker, Bound};
use crate::records::run::{Phase, Run};
use crate::records::terminal::EndReason;
use crate::state::State;

impl State {
    /// What the job's agents have said that they cost, in dollars.
    pub fn cost_of(&self, job: &Job) -> f64 {
        let own =
            self.open_runs(&job.tentacle).filter(|run| job.is_running() && run.job.as_ref() == Some(&job.id));
        (job.settled_cost + own.map(Run::cost).sum::<f64>()).max(0.0)
    }
}

/// Whether the job has started as many items as it may. Their runs go on.
pub(crate) fn has_started_enough(job: &Job) -> Option<Bound> {
    job.bounds.max_items.filter(|max| job.items_started >= *max).map(Bound::Items)
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.stored.jobs.values().filter(|job| job.is_running()).filter_map(|job| job.bounds.until)
}

/// Past its cost or its time, a job stops its workers. What they have reported is still checked and merged.
pub(crate) fn settle(state: &mut State) {
    for job in state.stored.jobs.pick(Job::is_running) {
        let over_cost = job.bounds.max_cost.filter(|max| state.cost_of(&job) >= *max).map(Bound::Cost);
        let Some(bound) = job.bounds.until.filter(|until| *until <= state.now).map(Bound::Time).or(over_cost)
        else {
            continue;
        };
        if job.bound_reached.is_none() {
            state.stored.jobs.update(&job.tentacle, |job| job.bound_reached = Some(bound));
        }
        let is_spending = |run: &Run| {
            matches!(run.phase, Phase::Preparing(_) | Phase::Working { .. }) && run.report.is_none()
        };
        for run in state.stored.runs.pick(|run| run.job.as_ref() == Some(&job.id) && is_spending(run)) {
            attempts::block(state, &run.id, Blocker::OutOfBounds(bound));
            run.terminal.iter().for_each(|key| programs::stop(state, key, EndReason::Closed));
        }
    }
}
