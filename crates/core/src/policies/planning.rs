//! Which of a job's items start now, and what holds the others back.

use std::collections::HashMap;
use std::sync::Arc;

use super::{admission, attempts, holds, job_gate, usage_limits};
use crate::records::ids::{ItemId, TentacleId};
use crate::records::job::{HeldBack, Job, JobProgress, Pause, Turn};
use crate::records::list::{Item, List, Survey};
use crate::records::reasons::{Blocker, Unfit};
use crate::records::run::{CleanUp, Ending, Phase, Preparation, Run};
use crate::records::schedule::{self, Progress, Schedule};
use crate::records::terms::Terms;
use crate::state::State;

pub(super) fn progress_of(run: &Run, job: &Job) -> Progress {
    match &run.phase {
        Phase::Closed { .. } => Progress::NotStarted,
        _ if run.report.is_some() => Progress::Busy,
        Phase::Blocked(Blocker::UsageLimit(_)) if run.job.as_ref() == Some(&job.id) => Progress::Busy,
        Phase::Blocked(_) | Phase::Failed(_) => Progress::Stuck,
        _ if run.is_stuck_at_forge() => Progress::Stuck,
        Phase::Review(_) if run.is_under_review() => Progress::Busy,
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
    let mut progress = progress_by_item(state, job);
    let (mut held_back, mut pause, mut is_waiting) = (lost_ticks(job, list, survey), None, false);
    for (id, undone) in &job.left_undone {
        if let Some(item) = list.get(id).filter(|item| !items[item.index].done && !progress.contains_key(id))
        {
            progress.insert(id.clone(), Progress::Aside);
            held_back.push((item.index, Unfit::LeftUndone(undone.clone())));
        }
    }
    // Refusing an item changes what may follow it, so the list is planned again.
    let plan = loop {
        let progress_of = |item: &Item| progress.get(&item.id).copied().unwrap_or(Progress::NotStarted);
        let plan = Schedule::new(&items, job.parallel.is_some(), progress_of).plan();
        let refused_before = held_back.len();
        let ready = plan.ready.iter().map(|index| &list.items()[*index]);
        // A person needs no free place.
        for item in ready.clone().filter(|item| item.for_person) {
            progress.insert(item.id.clone(), Progress::Stuck);
            held_back.push((item.index, Unfit::ForPerson));
        }
        for item in ready.filter(|item| !item.for_person) {
            if is_full(state, job) {
                is_waiting = true;
                break;
            }
            if let Err(why) = admit(state, job, item) {
                progress.insert(item.id.clone(), Progress::Stuck);
                held_back.push((item.index, why));
                continue;
            }
            let own = job.terms.agent_for(item).filter(|_| item.agent.is_some());
            if let Some(lockout) = own.and_then(|agent| usage_limits::lockout(state, job, &agent.name)) {
                (pause, is_waiting) = (Some(Pause::UsageLimit(lockout.clone())), true);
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
    let (for_person, held_back) =
        held_back.into_iter().map(hold).partition(|held| held.why == Unfit::ForPerson);
    (JobProgress { remaining, held_back, for_person, pause, ..JobProgress::default() }, is_waiting)
}

/// A team may merge a discarded run's pull request before the clean-up has closed it.
pub(super) fn may_be_merged(run: &Run) -> bool {
    run.submission.is_some()
        && matches!(run.phase, Phase::Closed { ending: Ending::Discarded(_), clean_up: CleanUp::Due(None) })
}

fn progress_by_item(state: &State, job: &Job) -> HashMap<ItemId, Progress> {
    let mut progress = HashMap::new();
    for run in state.open_runs(&job.tentacle) {
        let own = if holds::is_aside(run) { Progress::Aside } else { progress_of(run, job) };
        let entry = progress.entry(run.item_id().clone()).or_insert(own);
        *entry = own.max(*entry);
    }
    for run in state.stored.runs.values().filter(|run| run.tentacle == job.tentacle && may_be_merged(run)) {
        progress.insert(run.item_id().clone(), Progress::Busy);
    }
    progress
}

impl State {
    /// The open items of a job that has just been started: those that it will start, by round, then the others.
    pub fn order_of(&self, tentacle: &TentacleId, survey: &Survey) -> Vec<Turn> {
        let Some((job, list)) = self.running_job(tentacle).zip(self.list(tentacle)) else {
            return Vec::new();
        };
        let (items, mut progress) = (admission::as_on_base(list, survey), progress_by_item(self, job));
        let mut others = lost_ticks(job, list, survey);
        for run in self.open_runs(tentacle) {
            let taken = Unfit::Taken { by: run.terminal_id.clone(), is_same_item: true };
            others.extend(list.get(run.item_id()).map(|item| (item.index, taken)));
        }
        for item in schedule::outermost_open(&items).into_iter().map(|index| &items[index]) {
            let is_due = !item.for_person && !progress.contains_key(&item.id);
            if let Some(why) = admission::ensure_agent_can_take(item, &job.terms).err().filter(|_| is_due) {
                progress.insert(item.id.clone(), Progress::Stuck);
                others.push((item.index, why));
            }
        }
        let progress_of = |item: &Item| progress.get(&item.id).copied().unwrap_or(Progress::NotStarted);
        let schedule = Schedule::new(&items, job.parallel.is_some(), progress_of);
        let plan = schedule.plan();
        let rounds = schedule.rounds(&plan);
        let waits =
            plan.waiting.into_iter().chain(plan.held_back).map(|(index, wait)| (index, Unfit::Waits(wait)));
        let ready = plan.ready.into_iter().map(|index| (index, None));
        let all = ready.chain(waits.chain(others).map(|(index, why)| (index, Some(why))));
        let mut turns: Vec<_> = all.map(|(index, why)| Turn { index, round: rounds[index], why }).collect();
        turns.sort_by_key(|turn| (turn.round.unwrap_or(usize::MAX), turn.index));
        turns
    }
}

/// Items that are open here although this very branch has their work. They hold nothing else up.
fn lost_ticks(job: &Job, list: &List, survey: &Survey) -> Vec<(usize, Unfit)> {
    let Some(base) = job.terms.base_branch() else { return Vec::new() };
    let is_outermost =
        |item: &&Item| item.parent.is_none_or(|parent| !survey.merged.contains(&list.items()[parent].id));
    let merged = survey.unticked.iter().filter_map(|id| list.get(id)).filter(is_outermost);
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

fn start_item(state: &mut State, job: &Job, (list, item): (&List, &Item), terms: &Arc<Terms>) {
    let join = |run: &mut Run| run.job = Some(job.id.clone());
    let id = admission::queue(state, &job.tentacle, list.task(item), "todo", terms, join);
    state.stored.jobs.update(&job.tentacle, |job| {
        job.runs.push(id.clone());
        job.items_started += 1;
    });
    attempts::begin(state, &id, None);
}
