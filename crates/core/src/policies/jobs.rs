//! Working through a whole list: what starts next, and when nothing more can.

use std::time::Duration;

use super::planning::{has_room, progress_of, start_ready};
use super::{admission, lists, review};
use crate::input::{JobOrder, Reply};
use crate::records::ids::{JobId, TentacleId, Timestamp};
use crate::records::job::{Job, JobEnd, JobProgress, Pause};
use crate::records::list::Reading;
use crate::records::reasons::{Fault, Refusal};
use crate::records::run::{CleanUp, Phase, Run};
use crate::records::schedule::Progress;
use crate::records::terminal::Removal;
use crate::records::terms::Terms;
use crate::state::{LastLook, State};

const LAST_LOOK_AFTER: Duration = Duration::from_millis(150);
/// The end of a visit to another branch may change no file that we watch.
const LOOK_AT_VISIT_EVERY: Duration = Duration::from_secs(2);

pub(crate) fn start(state: &mut State, order: JobOrder) -> Result<Reply, Refusal> {
    let JobOrder { tentacle, terms, home, parallel, accepts, warnings } = order;
    state.ensure_can_take_work()?;
    admission::readable_list(state, &tentacle)?;
    if state.running_job(&tentacle).is_some() {
        return Err(Refusal::JobRunning(tentacle));
    }
    if parallel.is_some_and(|parallel| !(1..=terms.limits.children).contains(&parallel)) {
        return Err(Refusal::BadParallel { limit: terms.limits.children });
    }
    let id = JobId::new(state.fresh_id());
    // What was left on this base goes on under this job. A swarm keeps its own runs.
    let left_over = state.stored.runs.pick(|run| {
        run.is_open()
            && run.tentacle == tentacle
            && run.swarm.is_none()
            && run.terms.base_branch() == terms.base_branch()
    });
    for run in &left_over {
        state.stored.runs.update(&run.id, |run| take_over(run, &id, &terms));
        if matches!(&run.phase, Phase::Blocked(blocker) if blocker.is_interruption() && run.report.is_none())
        {
            review::go_on(state, &run.id);
        }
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
        progress: JobProgress::default(),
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
    if matches!(run.phase, Phase::Checking(_) | Phase::Landing(_)) {
        return;
    }
    if (&run.terms.check, &run.terms.setup) != (&terms.check, &terms.setup) {
        run.workspace.passed = None;
    }
    let agent = if run.terms.agent.name == terms.agent.name { &terms.agent } else { &run.terms.agent };
    run.terms = Terms { agent: agent.clone(), runner: run.terms.runner.clone(), ..terms.clone() }.into();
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
    Ok(Reply::default())
}

pub(crate) fn end(state: &mut State, tentacle: &TentacleId, was_stopped: bool) {
    if state.running_job(tentacle).is_some() {
        let end = JobEnd { at: state.now, was_stopped };
        state.stored.jobs.update(tentacle, |job| {
            (job.end, job.progress.pause) = (Some(end), None);
            job.closed_items.clear();
        });
        lists::survey_again(state, tentacle, LastLook::NotYet);
    }
}

pub(crate) fn survey_failed(state: &mut State, tentacle: &TentacleId, fault: Fault) {
    match state.running_job(tentacle) {
        Some(_) => state.stored.jobs.update(tentacle, |job| job.progress.pause = Some(Pause::Fault(fault))),
        None => lists::forget_side_branch(state, tentacle),
    }
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.lists.values().filter_map(|list| match list.last_look {
        LastLook::At(due) => Some(due),
        LastLook::NotYet | LastLook::Taken => None,
    })
}

/// Planning reads the whole list, so it is done only when something that it depends on has changed.
pub(crate) fn settle(state: &mut State, before: &State) {
    for job in state.stored.jobs.pick(Job::is_running) {
        let Some(list) = state.lists.get(&job.tentacle) else { continue };
        if matches!(list.last_look, LastLook::At(due) if due <= state.now) {
            lists::survey_again(state, &job.tentacle, LastLook::Taken);
        } else if list.awaited_survey.is_none() && has_news(state, before, &job) {
            advance(state, &job);
        }
    }
}

fn has_news(state: &State, before: &State, job: &Job) -> bool {
    let outline = |state: &State| {
        let runs = state.stored.runs.values().filter(|run| run.tentacle == job.tentacle);
        let runs: Vec<_> = runs.map(|run| (run.status(), run.is_busy(), progress_of(run, job))).collect();
        (runs, is_cleaning_up(state, job), has_room(state, job))
    };
    state.lists.changed_since(&before.lists).any(|(tentacle, _)| *tentacle == job.tentacle)
        || outline(state) != outline(before)
}

fn is_cleaning_up(state: &State, job: &Job) -> bool {
    let is_due = |run: &Run| matches!(run.phase, Phase::Closed { clean_up: CleanUp::Due(None), .. });
    state.stored.runs.values().any(|run| run.tentacle == job.tentacle && is_due(run))
        || state.terminals().any(|it| it.tentacle == job.tentacle && it.removal == Some(Removal::Due))
}

fn advance(state: &mut State, job: &Job) {
    let Some(followed) = state.lists.get(&job.tentacle).cloned() else { return };
    let Some((_, survey)) = &followed.survey else { return };
    let paused = |pause| (JobProgress { pause: Some(pause), ..job.progress.clone() }, true);
    let has_work_left = job.progress.remaining > 0 || state.open_runs(&job.tentacle).next().is_some();
    let (mut progress, mut is_alive) = match &followed.reading {
        _ if survey.visit.as_ref().is_some_and(|visit| visit.hides_items) => paused(Pause::UserIsVisiting),
        Reading::Items(list) => start_ready(state, job, list, survey),
        Reading::Unreadable => paused(Pause::ListUnreadable),
        Reading::Gone if has_work_left => paused(Pause::ListGone),
        Reading::Gone => (JobProgress::default(), false),
    };
    let runs = state.open_runs(&job.tentacle);
    is_alive |= is_cleaning_up(state, job) || runs.clone().any(|run| progress_of(run, job) == Progress::Busy);
    progress.stuck = runs.filter(|run| progress_of(run, job) == Progress::Stuck).count();

    let last_look = match followed.last_look {
        _ if progress.pause == Some(Pause::UserIsVisiting) => LastLook::At(state.now + LOOK_AT_VISIT_EVERY),
        _ if is_alive => LastLook::NotYet,
        LastLook::NotYet => LastLook::At(state.now + LAST_LOOK_AFTER),
        unchanged => unchanged,
    };
    if last_look != followed.last_look {
        state.lists.update(&job.tentacle, |list| list.last_look = last_look);
    }
    if progress != job.progress {
        state.stored.jobs.update(&job.tentacle, |job| job.progress = progress);
    }
    if last_look == LastLook::Taken {
        end(state, &job.tentacle, false);
    }
}
