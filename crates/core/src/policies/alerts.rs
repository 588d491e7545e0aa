//! What the person is told of, and that they are told once.
//!
//! An alert that has been told is kept for as long as its cause lasts, so that it is not raised again.

use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use indexmap::IndexSet;

use crate::effect::Effect;
use crate::records::alert::{Alert, Cause};
use crate::records::ids::{JobId, Serial, Timestamp};
use crate::records::job::{Job, Pause};
use crate::records::planning::Course;
use crate::records::reasons::{Blocker, Status};
use crate::records::run::{Phase, Run};
use crate::records::terminal::{Activity, Dialog, Program, Terminal};
use crate::state::State;

/// What passes sooner, such as a list that an editor is saving, is nothing to tell of.
const PATIENCE: Duration = Duration::from_secs(1);

impl State {
    pub fn job_with_id(&self, id: &JobId) -> Option<&Job> {
        self.stored.jobs.values().find(|job| job.id == *id)
    }
}

pub(crate) fn settle(state: &mut State) {
    let causes = causes(state);
    let is_over = |alert: &Alert| match causes.contains(&alert.cause) {
        true => kind(&alert.pause) != kind(&pause_of(state, &alert.cause)),
        false => alert.due.is_some() || !lingers(state, alert),
    };
    let over: IndexSet<Serial> =
        state.stored.alerts.values().filter(|it| is_over(it)).map(|it| it.serial).collect();
    state.stored.alerts.remove_where(|_, alert| over.contains(&alert.serial));
    for cause in causes {
        if state.stored.alerts.get(&cause).is_none() {
            let due =
                Some(if matches!(cause, Cause::Finished(_)) { state.now } else { state.now + PATIENCE });
            let alert =
                Alert { serial: state.serial(), pause: pause_of(state, &cause), cause: cause.clone(), due };
            state.stored.alerts.insert(cause, alert);
        }
    }
}

fn causes(state: &State) -> IndexSet<Cause> {
    let runs = state
        .stored
        .runs
        .values()
        .filter(|run| state.needs_person(run) && !shares_its_jobs_cause(state, run));
    let mut causes: IndexSet<Cause> = runs.map(cause_of).collect();
    causes.extend(state.terminals().flat_map(|terminal| asks(state, terminal)));
    causes.extend(state.terminals().filter_map(cause_of_plan));
    for job in state.stored.jobs.values() {
        let finished = Cause::Finished(job.id.clone());
        match job.end {
            // A job that an earlier release ended is no news.
            Some(end) if end.at == state.now || state.stored.alerts.get(&finished).is_some() => {
                causes.insert(finished);
            }
            Some(_) => {}
            None => {
                causes.extend(is_paused(job).then(|| Cause::Paused(job.id.clone())));
                causes.extend(
                    job.progress.for_person.iter().map(|it| Cause::Item(job.id.clone(), it.item.clone())),
                );
            }
        }
    }
    causes
}

/// The job's own alert stands for all such runs, unless a review keeps the job from pausing or ending.
fn shares_its_jobs_cause(state: &State, run: &Run) -> bool {
    use Blocker::{FailsAlike, OutOfBounds, RedBase};
    let job = run.job.as_ref().and_then(|id| state.job_with_id(id));
    let will_tell =
        |job: &Job| !job.is_running() || is_paused(job) || state.open_runs(&job.tentacle).any(Run::is_busy);
    job.is_some_and(will_tell)
        && matches!(run.phase, Phase::Blocked(RedBase | FailsAlike { .. } | OutOfBounds(_)))
}

/// Whether it waits, and no alert of a run or an item says why.
fn is_paused(job: &Job) -> bool {
    job.is_waiting()
        && match job.progress.pause {
            Some(Pause::MergeWaits | Pause::Bound(_)) => false,
            Some(Pause::PullRequests(_)) => job.waits_for_team(),
            Some(_) => true,
            None => job.progress.stuck == 0 && job.progress.for_person.is_empty(),
        }
}

/// A merge that is tried again and again is one cause.
fn cause_of(run: &Run) -> Cause {
    let tries = run.timeline.iter().rev().take_while(|entry| entry.status == Status::Merging);
    Cause::Run(run.id.clone(), tries.last().or(run.timeline.last()).map(|entry| entry.at).unwrap_or_default())
}

fn cause_of_plan(terminal: &Terminal) -> Option<Cause> {
    let planning = terminal.planning().filter(|it| !it.is_unattended)?;
    let waits =
        matches!(planning.course, Course::Proposed | Course::Abandoned(_)) || terminal.has_question_on_plan();
    waits.then(|| Cause::Plan(terminal.key.clone(), planning.version as usize + planning.requests.len()))
}

fn asks(state: &State, terminal: &Terminal) -> Vec<Cause> {
    let key = &terminal.key;
    let Some(program) = terminal.program().filter(|it| it.waits_for_person() && terminal.stop.is_none())
    else {
        return Vec::new();
    };
    if !program.requests.is_empty() {
        return program
            .requests
            .iter()
            .map(|request| Cause::Request(key.clone(), request.id.clone()))
            .collect();
    }
    // An agent's activity lags behind the answer to its request.
    let was_request =
        || state.stored.alerts.iter().any(|(cause, _)| matches!(cause, Cause::Request(of, _) if of == key));
    let words = match (&program.dialog, &program.activity) {
        (Some(Dialog::Known(line)), _) => Some(line.clone()),
        (_, Some(Activity::AsksQuestion(question))) => question.clone(),
        (_, Some(Activity::AsksPermission { .. })) if was_request() => return Vec::new(),
        (_, Some(Activity::AsksPermission { tool, subject })) => subject.clone().or(tool.clone()),
        _ => None,
    };
    vec![Cause::Question(key.clone(), words)]
}

fn pause_of(state: &State, cause: &Cause) -> Option<(Option<Pause>, usize)> {
    let Cause::Paused(id) = cause else { return None };
    let job = state.job_with_id(id)?;
    Some((job.progress.pause.clone(), job.closed_items.len()))
}

/// A usage limit that cannot be waited out is news, and a later time for its end is not.
fn kind(pause: &Option<(Option<Pause>, usize)>) -> Option<(Discriminant<Pause>, bool)> {
    let pause = pause.as_ref()?.0.as_ref()?;
    Some((discriminant(pause), matches!(pause, Pause::UsageLimit(lockout) if lockout.until.is_none())))
}

/// Whether it would be the same cause, were it to come back.
fn lingers(state: &State, alert: &Alert) -> bool {
    let running = |id| state.job_with_id(id).filter(|job| job.is_running());
    match &alert.cause {
        Cause::Run(id, _) => state.run(id).is_ok_and(|run| run.is_open() && cause_of(run) == alert.cause),
        Cause::Request(key, _) => {
            state.terminal(key).ok().and_then(Terminal::program).is_some_and(Program::waits_for_person)
        }
        Cause::Item(job, _) => running(job).is_some(),
        // A job that tries again and meets the same limit has not got going in between.
        Cause::Paused(job) => running(job)
            .zip(alert.pause.as_ref())
            .is_some_and(|(job, (_, closed))| job.closed_items.len() == *closed),
        Cause::Question(..) | Cause::Plan(..) | Cause::Finished(_) => false,
    }
}

pub(crate) fn wanted(state: &State) -> impl Iterator<Item = Effect> {
    let due = state.stored.alerts.values().filter(|alert| alert.due.is_some_and(|due| due <= state.now));
    due.map(|alert| Effect::Notify(alert.serial))
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.stored.alerts.values().filter_map(|alert| alert.due)
}

pub(crate) fn told(state: &mut State, serial: Serial) {
    for alert in state.stored.alerts.pick(|alert| alert.serial == serial) {
        state.stored.alerts.update(&alert.cause, |alert| alert.due = None);
    }
}
