//! Riding out an account's usage limit: a job waits for the reset, or hands its work to a fallback agent.

use std::sync::Arc;
use std::time::Duration;

use super::review;
use crate::records::ids::Timestamp;
use crate::records::job::{Job, Lockout};
use crate::records::reasons::{Blocker, UsageLimit};
use crate::records::run::{Phase, Run};
use crate::records::terms::{Agent, Terms};
use crate::state::State;

/// The provider's clock may be behind ours.
const AFTER_RESET: Duration = Duration::from_secs(3);
const FIRST_BACKOFF: Duration = Duration::from_secs(30);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30 * 60);
/// About half a day of tries. A limit that outlasts them is taken for something else, and goes to a person.
const MAX_STRIKES: u32 = 30;

fn limit_of(run: &Run) -> Option<&UsageLimit> {
    match &run.phase {
        Phase::Blocked(Blocker::UsageLimit(limit)) if run.report.is_none() => Some(limit),
        _ => None,
    }
}

fn is_free(job: &Job, agent: &Agent, now: Timestamp) -> bool {
    job.lockouts.get(&agent.name).is_none_or(|lockout| lockout.until.is_some_and(|until| until <= now))
}

pub(crate) fn lockout<'a>(state: &State, job: &'a Job, agent: &str) -> Option<&'a Lockout> {
    job.lockouts.get(agent).filter(|lockout| lockout.until.is_none_or(|until| until > state.now))
}

/// The job's agent, or else its fallback, unless both are locked out.
pub(crate) fn free_agent<'a>(state: &State, job: &'a Job) -> Option<&'a Agent> {
    std::iter::once(&job.terms.agent).chain(&job.terms.fallback).find(|agent| is_free(job, agent, state.now))
}

/// The lockout that the job's work waits for: the one to end first.
pub(crate) fn awaited<'a>(state: &'a State, job: &'a Job) -> Option<&'a Lockout> {
    let is_held_up = free_agent(state, job).is_none();
    let own = state.open_runs(&job.tentacle).filter(|run| run.job.as_ref() == Some(&job.id));
    let is_named = |name: &str| {
        own.clone().any(|run| {
            limit_of(run).is_some() && run.task.item.agent.is_some() && run.terms.agent.name == name
        })
    };
    let awaited =
        job.lockouts.iter().filter(|(name, _)| is_held_up || is_named(name)).map(|(_, lockout)| lockout);
    awaited
        .filter(|it| it.until.is_none_or(|until| until > state.now))
        .min_by_key(|lockout| lockout.until.unwrap_or(Timestamp(u64::MAX)))
}

/// Whether the run is blocked only until its job lets it go on.
pub(crate) fn will_go_on(state: &State, run: &Run) -> bool {
    let will_end = |job: &Job| awaited(state, job).is_none_or(|lockout| lockout.until.is_some());
    limit_of(run).is_some() && state.job_of(run).is_some_and(will_end)
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    let running = state.stored.jobs.values().filter(|job| job.is_running());
    running.flat_map(|job| job.lockouts.values().filter_map(|lockout| lockout.until))
}

pub(crate) fn settle(state: &mut State, before: &State) {
    for run in state.stored.runs.pick(|run| run.job.is_some()) {
        let (Some(job), old) = (state.job_of(&run), before.run(&run.id).ok()) else { continue };
        let (name, now) = (&run.terms.agent.name, state.now);
        if let Some(limit) =
            limit_of(&run).filter(|limit| old.is_some_and(|old| limit_of(old) != Some(limit)))
        {
            let lockout = lock_out(job.lockouts.get(name), limit, now);
            state.stored.jobs.update(&run.tentacle, |job| _ = job.lockouts.insert(name.clone(), lockout));
        } else if run.report.is_some()
            && job.lockouts.contains_key(name)
            && is_free(job, &run.terms.agent, now)
        {
            // The agent has got something done, so its next limit is a first one again.
            state.stored.jobs.update(&run.tentacle, |job| _ = job.lockouts.remove(name));
        }
    }
    for run in state.stored.runs.pick(|run| limit_of(run).is_some()) {
        let Some(job) = state.job_of(&run).filter(|job| job.bound_reached.is_none()) else { continue };
        let own = Some(&run.terms.agent).filter(|agent| is_free(job, agent, state.now));
        // An item that names its agent waits for that one.
        if let Some(agent) =
            own.or_else(|| free_agent(state, job).filter(|_| run.task.item.agent.is_none())).cloned()
        {
            hand_to(state, &run, agent);
            review::go_on(state, &run.id);
        }
    }
}

/// Workers that meet one limit together count as one strike.
fn lock_out(earlier: Option<&Lockout>, limit: &UsageLimit, now: Timestamp) -> Lockout {
    let is_same_limit = earlier.is_some_and(|earlier| earlier.until.is_none_or(|until| until > now));
    let strikes = earlier.map_or(0, |earlier| earlier.strikes) + u32::from(!is_same_limit);
    let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(strikes - 1)).min(LONGEST_BACKOFF);
    let until = match limit.resets_at.filter(|reset| *reset > now) {
        Some(reset) => Some(reset + AFTER_RESET),
        None if is_same_limit => earlier.and_then(|earlier| earlier.until),
        None => Some(now + backoff),
    };
    Lockout { until: until.filter(|_| strikes <= MAX_STRIKES), strikes, message: limit.message.clone() }
}

fn hand_to(state: &mut State, run: &Run, agent: Agent) {
    if agent != run.terms.agent {
        let terms = Arc::new(Terms { agent, ..Terms::clone(&run.terms) });
        state.stored.runs.update(&run.id, |run| run.terms = terms);
    }
}
