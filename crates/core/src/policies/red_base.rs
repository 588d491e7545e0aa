//! When a job's check fails: whether the base fails it too, in which case no worker is to blame.

use super::{attempts, lists, review};
use crate::effect::Effect;
use crate::records::ids::{ObjectId, RunId};
use crate::records::job::{Job, Pause};
use crate::records::landing::Trial;
use crate::records::reasons::{Blocker, Feedback};
use crate::records::run::{Diagnosis, Phase, Renewal, Run};
use crate::records::work::{Candidate, Verdict};
use crate::state::{LastLook, State};

/// Runs rarely fail on a commit that is older than these.
const MAX_REMEMBERED: usize = 32;

fn diagnosis(run: &Run) -> Option<&Diagnosis> {
    match &run.phase {
        Phase::Diagnosing(diagnosis) => Some(diagnosis),
        _ => None,
    }
}

/// The base's tip, unless it may have moved since it was last looked at.
fn tip<'a>(state: &'a State, job: &Job) -> Option<&'a ObjectId> {
    let list = state.lists.get(&job.tentacle).filter(|list| list.awaited_survey.is_none())?;
    list.survey.as_ref()?.1.tip.as_ref()
}

/// Whether looking at the base keeps failing. A full disk pauses a job too, but that is no cause to blame a run.
fn is_blind(state: &State, job: &Job) -> bool {
    let is_survey =
        |effect: &Effect| matches!(effect, Effect::Survey(tentacle, ..) if *tentacle == job.tentacle);
    matches!(job.progress.pause, Some(Pause::Fault(_))) && state.retries.iter().any(|(it, _)| is_survey(it))
}

/// Whether the base was last seen at a commit that fails the check.
pub(crate) fn is_red(state: &State, job: &Job) -> bool {
    let tip = state.survey(&job.tentacle).and_then(|(_, survey)| survey.tip.as_ref());
    tip.is_some_and(|tip| job.passes_at(tip) == Some(false))
}

pub(crate) fn note(state: &mut State, id: &RunId, commit: ObjectId, passes: bool) {
    let Some(job) = state.run(id).ok().and_then(|run| state.job_of(run).filter(|job| job.checks_like(run)))
    else {
        return;
    };
    state.stored.jobs.update(&job.tentacle.clone(), |job| {
        job.base_verdicts.retain(|(known, _)| *known != commit);
        job.base_verdicts.push((commit, passes));
        job.base_verdicts.drain(..job.base_verdicts.len().saturating_sub(MAX_REMEMBERED));
    });
}

pub(crate) fn checked(state: &mut State, id: &RunId, verdict: &Verdict) {
    if let Some(Diagnosis { base, .. }) = state.run(id).ok().and_then(diagnosis).cloned() {
        note(state, id, base, verdict.has_passed());
    }
    if let Ok(Phase::Diagnosing(diagnosis)) = state.run_mut(id).map(|run| &mut run.phase) {
        diagnosis.trial = None;
    }
}

/// The base could not be checked, so the failure stands as the run's own.
pub(crate) fn give_up(state: &mut State, id: &RunId) {
    if let Some(Diagnosis { failure, .. }) = state.run(id).ok().and_then(diagnosis).cloned() {
        match failure {
            Some((feedback, output)) => attempts::fail(state, id, feedback, Some(output)),
            None => catch_up(state, id),
        }
    }
}

pub(crate) fn settle(state: &mut State) {
    for run in
        state.stored.runs.pick(|run| run.phase == Phase::Blocked(Blocker::RedBase) && run.report.is_none())
    {
        let job = state.job_of(&run).filter(|job| job.checks_like(&run));
        if let Some(base) =
            job.and_then(|job| tip(state, job).filter(|tip| job.passes_at(tip) != Some(false))).cloned()
        {
            let (phase, now) = (Phase::Diagnosing(Diagnosis { base, failure: None, trial: None }), state.now);
            state.stored.runs.update(&run.id, |run| run.enter(phase, now));
        }
    }
    for run in state.stored.runs.pick(|run| diagnosis(run).is_some() && run.report.is_none()) {
        let Some(Diagnosis { base, trial, .. }) = diagnosis(&run) else { continue };
        let job = state.job_of(&run).filter(|job| job.checks_like(&run) && !is_blind(state, job));
        let is_being_checked =
            |other: &Run| diagnosis(other).is_some_and(|it| it.base == *base && it.trial.is_some());
        match job.map(|job| (job.passes_at(base), tip(state, job))) {
            None | Some((Some(true), _)) => give_up(state, &run.id),
            Some((Some(false), Some(tip))) => spare(state, &run, tip == base),
            Some((None, _)) if trial.is_none() && !state.stored.runs.values().any(is_being_checked) => {
                check_base(state, &run, base.clone());
            }
            Some(_) => {}
        }
    }
}

fn check_base(state: &mut State, run: &Run, base: ObjectId) {
    let candidate = Candidate { parent: base.clone(), commit: base.clone(), tree: base };
    let trial = Trial::new(state.serial(), Some(candidate));
    if let Ok(Phase::Diagnosing(diagnosis)) = state.run_mut(&run.id).map(|run| &mut run.phase) {
        diagnosis.trial = Some(trial);
    }
    lists::survey_again(state, &run.tentacle, LastLook::NotYet);
}

/// Spends no attempt. The worker gets one more try, since its item may be the fix.
fn spare(state: &mut State, run: &Run, is_still_red: bool) {
    let failure = diagnosis(run).and_then(|diagnosis| diagnosis.failure.clone());
    let (has_had_its_try, now) = (failure.is_none() || run.attempts.has_met_red_base, state.now);
    state.stored.runs.update(&run.id, |run| {
        if let Some((feedback, output)) = failure {
            attempts::plan_renewal(run, &feedback);
            run.remark(feedback, Some(output), now);
        }
        if is_still_red && !has_had_its_try {
            run.remark(Feedback::BaseFailsToo, None, now);
            run.attempts.has_met_red_base = true;
        }
    });
    match (is_still_red, has_had_its_try) {
        (false, _) => catch_up(state, &run.id),
        (true, false) => attempts::begin(state, &run.id, Some(Feedback::BaseFailsToo)),
        (true, true) => attempts::block(state, &run.id, Blocker::RedBase),
    }
}

/// The base has moved on from the commit that failed.
fn catch_up(state: &mut State, id: &RunId) {
    state.stored.runs.update(id, |run| {
        run.answer_remarks(|remark| remark.feedback == Feedback::BaseFailsToo);
        run.workspace.renewal = Some(Renewal::for_agent(run.terms.agent.kind));
    });
    review::go_on(state, id);
    if let Ok(tentacle) = state.run(id).map(|run| run.tentacle.clone()) {
        lists::survey_again(state, &tentacle, LastLook::NotYet);
    }
}
