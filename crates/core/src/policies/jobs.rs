//! A job's start and end.

use super::{admission, lists, programs, review, ticks};
use crate::input::{JobOrder, Reply};
use crate::records::appraisal::Stage;
use crate::records::ids::{JobId, TentacleId};
use crate::records::job::{Job, JobEnd, JobProgress, Pause, Proposal};
use crate::records::list::Item;
use crate::records::reasons::{Blocker, Fault, Refusal, Status};
use crate::records::run::{Phase, Run};
use crate::records::terminal::EndReason;
use crate::records::terms::Terms;
use crate::state::{LastLook, State};

/// It replaces a job that waits for a person.
pub(crate) fn start(state: &mut State, order: JobOrder) -> Result<Reply, Refusal> {
    let JobOrder { tentacle, terms, home, parallel, accepts, retries_failed, bounds, warnings } = order;
    state.ensure_can_take_work()?;
    if admission::readable_list(state, &tentacle)?.items().is_empty() {
        return Err(Refusal::NoItems(tentacle));
    }
    if state.running_job(&tentacle).is_some_and(|job| !job.needs_person()) {
        return Err(Refusal::JobRunning(tentacle));
    }
    if parallel.is_some_and(|parallel| !(1..=terms.limits.children).contains(&parallel)) {
        return Err(Refusal::BadParallel { limit: terms.limits.children });
    }
    state.paces.remove_where(|check, _| *check == terms.check);
    let id = JobId::new(state.fresh_id());
    // What was left on this base goes on under this job. A swarm keeps its own runs.
    let left_over = state.stored.runs.pick(|run| {
        run.is_open()
            && run.tentacle == tentacle
            && run.swarm.is_none()
            && run.reverts.is_none()
            && run.terms.base_branch() == terms.base_branch()
            && (run.terms.runner.is_none() || terms.sandbox.is_none())
    });
    for run in &left_over {
        state.stored.runs.update(&run.id, |run| take_over(run, &id, &terms));
        let is_cut_off = matches!(&run.phase, Phase::Blocked(blocker) if blocker.is_interruption());
        // Only a new start puts a program in a sandbox.
        let is_loose = run.terms.sandbox.is_none() && state.run(&run.id)?.terms.sandbox.is_some();
        run.terminal
            .iter()
            .filter(|_| is_loose)
            .for_each(|key| programs::stop(state, key, EndReason::Closed));
        if run.report.is_none() && (is_cut_off || is_loose && run.status() == Status::Working) {
            review::go_on(state, &run.id);
        } else if retries_failed && run.status() == Status::Failed {
            review::retry(state, &run.id);
        }
    }
    if state.stored.ticks.get(&tentacle).is_some_and(|ticks| ticks.terms.base == terms.base) {
        state.stored.ticks.update(&tentacle, |ticks| ticks.terms = terms.clone());
        ticks::push_again(state, &tentacle);
    }
    let job = Job {
        id,
        tentacle: tentacle.clone(),
        terms,
        home,
        parallel,
        accepts,
        warnings,
        runs: left_over.iter().map(|run| run.id.clone()).collect(),
        closed_items: Default::default(),
        left_undone: Default::default(),
        bounds,
        items_started: 0,
        settled_cost: -left_over.iter().map(|run| run.cost()).sum::<f64>(),
        is_cost_unknown: false,
        bound_reached: None,
        lockouts: Default::default(),
        base_verdicts: Vec::new(),
        common_fault: None,
        proposals: Vec::new(),
        progress: JobProgress::default(),
        waiting: None,
        started_at: state.now,
        end: None,
    };
    state.stored.jobs.insert(tentacle.clone(), job);
    lists::survey_again(state, &tentacle, LastLook::NotYet);
    Ok(Reply::default())
}

/// The run takes the job's terms but keeps its worker. One that is being merged is left to finish.
fn take_over(run: &mut Run, job: &JobId, terms: &Terms) {
    run.job = Some(job.clone());
    (run.attempts.has_met_red_base, run.attempts.is_own_fault) = (false, false);
    if matches!(run.status(), Status::Checking | Status::Merging) {
        return;
    }
    if (&run.terms.check, &run.terms.setup) != (&terms.check, &terms.setup) {
        run.workspace.passed = None;
    }
    run.appraisals.latest.take_if(|appraisal| matches!(appraisal.stage, Stage::NoVerdict(_)));
    let same_agent = std::iter::once(&terms.agent)
        .chain(&terms.fallback)
        .chain(&terms.roster)
        .find(|it| it.name == run.terms.agent.name);
    // Another agent is how a person gets on when the first is at its limit.
    let is_limited = matches!(run.phase, Phase::Blocked(Blocker::UsageLimit(_))) && run.report.is_none();
    let agent =
        if is_limited { terms.agent_for(&run.task.item) } else { same_agent }.unwrap_or(&run.terms.agent);
    // What a confined worker has left in its folder is never run outside a sandbox.
    let (runner, sandbox) = (run.terms.runner.clone(), terms.sandbox.clone().or(run.terms.sandbox.clone()));
    run.terms = Terms { agent: agent.clone(), runner, sandbox, ..terms.clone() }.into();
}

pub(crate) fn stop(state: &mut State, tentacle: &TentacleId) -> Result<Reply, Refusal> {
    state.stored.jobs.get(tentacle).ok_or_else(|| Refusal::NoJob(tentacle.clone()))?;
    end(state, tentacle, true);
    Ok(Reply::default())
}

/// Lets go of a tentacle that is about to be deleted.
pub(crate) fn release(state: &mut State, tentacle: TentacleId) -> Result<Reply, Refusal> {
    if state.open_runs(&tentacle).any(Run::is_unfinished) {
        return Err(Refusal::TentacleBusy(tentacle));
    }
    end(state, &tentacle, true);
    lists::forget_side_branch(state, &tentacle);
    state.stored.ticks.remove_where(|of, _| *of == tentacle);
    Ok(Reply::default())
}

pub(crate) fn end(state: &mut State, tentacle: &TentacleId, was_stopped: bool) {
    let Some(job) = state.running_job(tentacle) else { return };
    let (end, cost) = (JobEnd { at: state.now, was_stopped }, state.cost_of(job));
    state.stored.jobs.update(tentacle, |job| {
        (job.end, job.settled_cost, job.waiting, job.progress.pause) = (Some(end), cost, None, None);
        job.closed_items.clear();
        job.base_verdicts.clear();
    });
    lists::survey_again(state, tentacle, LastLook::NotYet);
}

/// An added item goes at the end of its list, so it is the last that has its text.
pub(crate) fn propose(state: &mut State, tentacle: &TentacleId, texts: &[String]) -> Reply {
    let (Some(_), Some(list)) = (state.running_job(tentacle), state.list(tentacle).cloned()) else {
        return Reply::default();
    };
    state.stored.jobs.update(tentacle, |job| {
        for text in texts {
            let is_known = |item: &Item| job.proposals.iter().any(|known| known.item == item.id);
            let item = list.items().iter().rfind(|item| item.text == *text && !is_known(item));
            job.proposals.extend(item.map(|item| Proposal { item: item.id.clone(), text: text.clone() }));
        }
    });
    Reply::default()
}

pub(crate) fn survey_failed(state: &mut State, tentacle: &TentacleId, fault: Fault) {
    match state.running_job(tentacle) {
        Some(_) => state.stored.jobs.update(tentacle, |job| job.progress.pause = Some(Pause::Fault(fault))),
        None => lists::forget_side_branch(state, tentacle),
    }
}
