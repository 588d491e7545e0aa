//! How a job stands: under way, waiting, or at its end.

use std::collections::HashSet;
use std::time::Duration;

use super::planning::{progress_of, start_ready};
use super::{job_gate, jobs, lists, usage_limits};
use crate::records::ids::{ItemId, Timestamp};
use crate::records::job::{HeldBack, Job, JobProgress, Pause, Waiting};
use crate::records::list::{Item, List, Reading, Stray, Survey, ancestors};
use crate::records::reasons::{Fault, Obstacle, Unfit};
use crate::records::run::{CleanUp, Phase, Run};
use crate::records::schedule::Progress;
use crate::records::terminal::Removal;
use crate::state::{LastLook, State};

const LAST_LOOK_AFTER: Duration = Duration::from_millis(150);
/// Neither a commit to the base nor the end of a visit need change a file that we watch.
const LOOK_AT_GIT_EVERY: Duration = Duration::from_secs(2);
/// What the user's ordinary work puts in the way is mostly gone within this time. After it, they are needed.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    let looks = state.lists.values().filter_map(|list| match list.last_look {
        LastLook::At(due) => Some(due),
        LastLook::NotYet | LastLook::Taken => None,
    });
    looks.chain(state.stored.jobs.values().filter_map(|job| needs_person_from(job, job.waiting?.since)))
}

fn needs_person_from(job: &Job, since: Timestamp) -> Option<Timestamp> {
    match &job.progress.pause {
        None | Some(Pause::RedBase | Pause::FailingAlike(_)) => Some(since),
        Some(Pause::UsageLimit(lockout)) => lockout.until.is_none().then_some(since),
        Some(Pause::PullRequests(_)) => None,
        Some(_) => Some(since + PATIENCE),
    }
}

/// Planning reads the whole list, so it is done only when something that it depends on has changed.
/// Returns whether a job has ended.
pub(crate) fn settle(state: &mut State, before: &State) -> bool {
    let mut has_ended = false;
    for job in state.stored.jobs.pick(Job::is_running) {
        let Some(list) = state.lists.get(&job.tentacle) else { continue };
        if matches!(list.last_look, LastLook::At(due) if due <= state.now) {
            lists::survey_again(state, &job.tentacle, LastLook::Taken);
        } else if list.awaited_survey.is_none() && has_news(state, before, &job) {
            advance(state, &job);
            has_ended |= state.running_job(&job.tentacle).is_none();
        }
    }
    has_ended
}

/// Call it once the runs and terminals have settled.
pub(crate) fn note_waits(state: &mut State) {
    for job in state.stored.jobs.pick(|job| job.is_running() && state.lists.get(&job.tentacle).is_some()) {
        note_waiting(state, &job);
    }
}

fn has_news(state: &State, before: &State, job: &Job) -> bool {
    let outline = |state: &State| {
        let runs = state.stored.runs.values().filter(|run| run.tentacle == job.tentacle);
        let runs: Vec<_> =
            runs.map(|run| (run.status(), run.is_busy(), is_parked(run), progress_of(run, job))).collect();
        let proposals = state.stored.jobs.get(&job.tentacle).map(|job| job.proposals.len());
        let locked_out = job.lockouts.keys().filter(|name| usage_limits::lockout(state, job, name).is_some());
        (
            runs,
            is_under_way(state, job),
            job_gate::terms_for_next(state, job).err(),
            proposals,
            locked_out.count(),
        )
    };
    state.lists.changed_since(&before.lists).any(|(tentacle, _)| *tentacle == job.tentacle)
        || outline(state) != outline(before)
}

/// A forge that is down comes back with no help from the user.
fn is_parked(run: &Run) -> bool {
    let obstacle = run.landing().and_then(|landing| landing.obstacle.as_ref());
    obstacle.is_some_and(|obstacle| !matches!(obstacle, Obstacle::ForgeDown(Fault { is_refusal: false, .. })))
}

/// Whether anything of the list goes on by itself, or is in a review that its person has asked for.
fn is_under_way(state: &State, job: &Job) -> bool {
    let goes_on = |run: &Run| match &run.phase {
        Phase::Closed { clean_up, .. } => *clean_up == CleanUp::Due(None),
        Phase::Blocked(_) | Phase::Submitted => run.report.is_some(),
        _ => progress_of(run, job) == Progress::Busy && !is_parked(run),
    };
    state.stored.runs.values().any(|run| run.tentacle == job.tentacle && goes_on(run))
        || state.terminals().any(|it| it.tentacle == job.tentacle && it.removal == Some(Removal::Due))
}

fn advance(state: &mut State, job: &Job) {
    let Some(followed) = state.lists.get(&job.tentacle).cloned() else { return };
    let Some((_, survey)) = &followed.survey else { return };
    let paused = |pause| JobProgress { pause: Some(pause), ..job.progress.clone() };
    let mut progress = match &followed.reading {
        _ if survey.visit.as_ref().is_some_and(|visit| visit.hides_items) => paused(Pause::UserIsVisiting),
        Reading::Items(list) => {
            with_marked_items(start_ready(state, job, list, survey).0, state, job, (list, survey))
        }
        Reading::Unreadable => paused(Pause::ListUnreadable),
        Reading::Gone if job.progress.remaining > 0 => paused(Pause::ListGone),
        Reading::Gone => JobProgress::default(),
    };
    let runs = state.stored.runs.pick(|run| run.is_open() && run.tentacle == job.tentacle);
    let has_parked = runs.iter().any(|run| is_parked(run));
    let pulls = runs.iter().filter(|run| run.phase == Phase::Submitted && !run.is_stuck_at_forge()).count();
    let is_gone = matches!(followed.reading, Reading::Gone);
    let has_work_left = progress.remaining > 0 || progress.pause.is_some() || !runs.is_empty();
    progress.stuck = runs.iter().filter(|run| progress_of(run, job) == Progress::Stuck).count();
    progress.pause = (progress.pause.take())
        .or_else(|| (is_gone && has_work_left).then_some(Pause::ListGone))
        .or_else(|| job_gate::cause_to_wait(state, job).filter(|_| has_work_left))
        .or_else(|| has_parked.then_some(Pause::MergeWaits))
        .or_else(|| (pulls > 0).then_some(Pause::PullRequests(pulls)));
    let bound = match progress.pause {
        Some(Pause::Bound(bound)) if !has_parked => Some(bound),
        _ => job.bound_reached,
    };

    let (is_under_way, has_looked) = (is_under_way(state, job), followed.last_look == LastLook::Taken);
    let polls = matches!(progress.pause, Some(Pause::UserIsVisiting | Pause::RedBase));
    let last_look = match followed.last_look {
        _ if is_under_way => LastLook::NotYet,
        LastLook::NotYet => LastLook::At(state.now + LAST_LOOK_AFTER),
        LastLook::Taken if polls => LastLook::At(state.now + LOOK_AT_GIT_EVERY),
        unchanged => unchanged,
    };
    if last_look != followed.last_look {
        state.lists.update(&job.tentacle, |list| list.last_look = last_look);
    }
    if progress != job.progress {
        state.stored.jobs.update(&job.tentacle, |job| job.progress = progress);
    }
    match (is_under_way || !has_looked, has_work_left, bound) {
        (true, ..) => {}
        (false, false, _) => jobs::end(state, &job.tentacle, false),
        (false, true, Some(bound)) => {
            state.stored.jobs.update(&job.tentacle, |job| job.bound_reached = Some(bound));
            jobs::end(state, &job.tentacle, true);
        }
        (false, true, None) => begin_waiting(state, job),
    }
}

/// A job starts neither items marked as in progress nor stray lines, but a list is not done while it has any.
fn with_marked_items(
    mut progress: JobProgress,
    state: &State,
    job: &Job,
    (list, survey): (&List, &Survey),
) -> JobProgress {
    let is_open_part = |item: &&Item| !item.done && !item.optional && !survey.merged.contains(&item.id);
    let has_open_parts: HashSet<_> =
        list.items().iter().filter(is_open_part).filter_map(|item| item.parent).collect();
    let is_left = |item: &&Item| {
        let mut family = std::iter::once(item.index)
            .chain(ancestors(list.items(), item.index))
            .map(|at| &list.items()[at]);
        let is_part_of_more =
            |outer: &Item| outer.optional || outer.index != item.index && !outer.done && !outer.is_group;
        item.in_progress
            && !has_open_parts.contains(&item.index)
            && !survey.merged.contains(&item.id)
            && !family.any(is_part_of_more)
            && !state.open_runs(&job.tentacle).any(|run| run.task.covers(&item.id))
    };
    for Item { id, text, line, .. } in list.items().iter().filter(is_left) {
        progress.remaining += 1;
        progress.held_back.push(HeldBack {
            item: id.clone(),
            text: text.clone(),
            line: *line,
            why: Unfit::InProgress,
        });
    }
    for Stray { line, text, flaw } in list.strays.iter().cloned() {
        progress.remaining += 1;
        let (item, why) = (ItemId::new(format!("line-{line}")), Unfit::NoItem(flaw));
        progress.held_back.push(HeldBack { item, text, line, why });
    }
    progress.held_back.sort_by_key(|held| held.line);
    progress
}

fn begin_waiting(state: &mut State, job: &Job) {
    if !job.is_waiting() {
        let waiting = Waiting { since: state.now, needs_person: false };
        state.stored.jobs.update(&job.tentacle, |job| job.waiting = Some(waiting));
    }
}

fn note_waiting(state: &mut State, job: &Job) {
    // A survey that keeps failing is the one cause that planning never gets to see.
    let is_blind = matches!(job.progress.pause, Some(Pause::Fault(_)));
    let since = job.waiting.map(|waiting| waiting.since).or(is_blind.then_some(state.now));
    let waiting = since.filter(|_| !is_under_way(state, job)).map(|since| Waiting {
        since,
        needs_person: needs_person_from(job, since).is_some_and(|from| from <= state.now),
    });
    if waiting != job.waiting {
        state.stored.jobs.update(&job.tentacle, |job| job.waiting = waiting);
    }
}
