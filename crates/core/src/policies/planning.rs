//! Which of a job's items start now, and what holds the others back.

use std::collections::HashMap;
use std::sync::Arc;

use super::{admission, attempts, job_gate};
use crate::records::ids::ItemId;
use crate::records::job::{HeldBack, Job, JobProgress};
use crate::records::list::{Item, List, Survey};
use crate::records::reasons::{Blocker, Unfit};
use crate::records::run::{Phase, Preparation, Run};
use crate::records::schedule::{self, Progress};
use crate::records::terms::Terms;
use crate::state::State;

pub(super) fn progress_of(run: &Run, job: &Job) -> Progress {
    match &run.phase {
        Phase::Closed { .. } => Progress::NotStarted,
        _ if run.report.is_some() => Progress::Busy,
        Phase::Blocked(Blocker::UsageLimit(_)) if run.job.as_ref() == Some(&job.id) => Progress::Busy,
        Phase::Blocked(_) | Phase::Failed(_) => Progress::Stuck,
        Phase::Review(review) if job.accepts && review.hold.is_some() && review.acceptance.is_none() => {
            Progress::Stuck
        }
        _ => Progress::Busy,
    }
}

/// Starts what may start. Also says whether an item is ready and only waits for a place.
pub(super) fn start_ready(state: &mut State, job: &Job, list: &List, survey: &Survey) -> (JobProgress, bool) {
    let mut items = admission::as_on_base(list, survey);
    for proposed in job.proposals.iter().filter_map(|proposal| list.get(&proposal.item)) {
        items.to_mut()[proposed.index].optional = true;
    }
    let mut progress: HashMap<ItemId, Progress> = HashMap::new();
    for run in state.open_runs(&job.tentacle) {
        let entry = progress.entry(run.item_id().clone()).or_insert(Progress::NotStarted);
        *entry = progress_of(run, job).max(*entry);
    }
    let (mut held_back, mut pause, mut is_waiting) = (lost_ticks(job, list, survey), None, false);
    // Refusing an item changes what may follow it, so the list is planned again.
    let plan = loop {
        let progress_of = |item: &Item| progress.get(&item.id).copied().unwrap_or(Progress::NotStarted);
        let plan = schedule::plan(&items, job.parallel.is_some(), progress_of);
        let refused_before = held_back.len();
        for item in plan.ready.iter().map(|index| &list.items()[*index]) {
            if is_full(state, job) {
                is_waiting = true;
                break;
            }
            if let Err(why) = admit(state, job, item) {
                progress.insert(item.id.clone(), Progress::Stuck);
                held_back.push((item.index, why));
                continue;
            }
            match job_gate::terms_for_next(state, job) {
                Ok(terms) => start_item(state, job, (list, item), &terms),
                Err(cause) => {
                    (pause, is_waiting) = (Some(cause), true);
                    break;
                }
            }
            progress.insert(item.id.clone(), Progress::Busy);
        }
        if held_back.len() == refused_before {
            break plan;
        }
    };
    held_back.extend(plan.held_back.into_iter().map(|(index, wait)| (index, Unfit::Waits(wait))));
    held_back.sort_by_key(|(index, _)| *index);
    let not_started = plan.ready.iter().filter(|index| !progress.contains_key(&items[**index].id)).count();
    let remaining = not_started + plan.waiting.len() + held_back.len();
    let hold = |(index, why): (usize, Unfit)| {
        let Item { id, text, line, .. } = &items[index];
        HeldBack { item: id.clone(), text: text.clone(), line: *line, why }
    };
    let held_back = held_back.into_iter().map(hold).collect();
    (JobProgress { remaining, held_back, pause, ..JobProgress::default() }, is_waiting)
}

/// Items that are open here although this very branch has their work. They hold nothing else up.
fn lost_ticks(job: &Job, list: &List, survey: &Survey) -> Vec<(usize, Unfit)> {
    let Some(base) = job.terms.base_branch().filter(|_| !survey.is_aside) else { return Vec::new() };
    let is_outermost =
        |item: &&Item| item.parent.is_none_or(|parent| !survey.merged.contains(&list.items()[parent].id));
    let merged = survey.merged.iter().filter_map(|id| list.get(id)).filter(is_outermost);
    merged.map(|item| (item.index, Unfit::AlreadyMerged(base.clone()))).collect()
}

fn is_full(state: &State, job: &Job) -> bool {
    let takes_place = |run: &&Run| run.is_busy() || run.phase == Phase::Preparing(Preparation::Turn);
    own_runs(state, job).filter(takes_place).count() >= job.parallel.unwrap_or(1)
}

fn own_runs<'a>(state: &'a State, job: &'a Job) -> impl Iterator<Item = &'a Run> {
    state.open_runs(&job.tentacle).filter(|run| run.job.as_ref() == Some(&job.id))
}

fn admit(state: &State, job: &Job, item: &Item) -> Result<(), Unfit> {
    admission::admit(state, &job.tentacle, item, &job.terms)?;
    match job.closed_items.get(&item.id) {
        Some(true) => Err(Unfit::Reopened),
        Some(false) => Err(Unfit::Discarded),
        None => Ok(()),
    }
}

fn start_item(state: &mut State, job: &Job, item: (&List, &Item), terms: &Arc<Terms>) {
    let join = |run: &mut Run| run.job = Some(job.id.clone());
    let id = admission::queue(state, &job.tentacle, item, "todo", terms, join);
    state.stored.jobs.update(&job.tentacle, |job| {
        job.runs.push(id.clone());
        job.items_started += 1;
    });
    attempts::begin(state, &id, None);
}
