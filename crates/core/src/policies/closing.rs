//! A run's end: accepted or discarded, and then cleaned up with its unmerged work saved.

use std::time::Duration;

use super::{lists, planning, programs, ticks};
use crate::effect::Ticked;
use crate::input::Awaited;
use crate::records::ids::{ObjectId, RunId, Timestamp};
use crate::records::landing::{Landing, Step};
use crate::records::reasons::{Action, Dismissal, Fault, Refusal, Status};
use crate::records::run::{CleanUp, Ending, Phase};
use crate::records::terminal::{Activity, EndReason, Program, Terminal};
use crate::state::{LastLook, State};

/// How long an accepted run's agent has to end its turn, which is when it sums up and its usage is counted.
const LAST_WORDS: Duration = Duration::from_secs(30);

/// While the base may be moving, the discard waits to see whether it did.
pub(crate) fn discard(state: &mut State, id: &RunId, dismissal: Dismissal) -> Result<Vec<Awaited>, Refusal> {
    let run = state.run_mut(id)?;
    run.ensure_allows(Action::Discard)?;
    let terminal = run.terminal.clone().map(Awaited::Removed);
    match &mut run.phase {
        Phase::Landing(
            landing @ Landing { step: Step::Queued | Step::Staging(_) | Step::Moving(..), .. },
        ) if run.workspace.may_have_landed => {
            landing.dismissal = Some(dismissal);
        }
        _ => close(state, id, Ending::Discarded(dismissal)),
    }
    Ok(std::iter::once(Awaited::CleanedUp(id.clone())).chain(terminal).collect())
}

pub(crate) fn accept(state: &mut State, id: &RunId, merged: Option<ObjectId>, ticked: Ticked) {
    let Ok(run) = state.run_mut(id) else { return };
    run.is_detached = ticked == Ticked::ItemGone;
    let is_revert = run.reverts.is_some();
    let (tentacle, item, base) =
        (run.tentacle.clone(), run.item_id().clone(), run.terms.base_branch().cloned());
    if let Some(base) = base.filter(|_| ticked == Ticked::OnBase) {
        state.stored.side_branches.insert(tentacle.clone(), base);
    }
    if let Some(run) = state.run(id).ok().filter(|run| run.terms.forge.is_some() && ticked == Ticked::OnBase)
    {
        ticks::owe(state, &run.clone());
    }
    // What a person has just taken back is not done again until they run the list again.
    if is_revert && state.running_job(&tentacle).is_some() {
        state.stored.jobs.update(&tentacle, |job| _ = job.closed_items.insert(item.clone(), true));
    }
    let superseded = state.stored.runs.pick(|other| {
        other.tentacle == tentacle && *other.item_id() == item && matches!(other.phase, Phase::Failed(_))
    });
    superseded.iter().for_each(|other| close(state, &other.id, Ending::Discarded(Dismissal::Superseded)));
    close(state, id, Ending::Accepted(merged));
    lists::survey_again(state, &tentacle, LastLook::NotYet);
}

pub(crate) fn close(state: &mut State, id: &RunId, ending: Ending) {
    let Ok(run) = state.run(id) else { return };
    if state.job_of(run).is_some() {
        let (item, was_accepted) = (run.item_id().clone(), matches!(ending, Ending::Accepted(_)));
        let undone = (was_accepted && run.task.stays_open()).then(|| run.task.undone_texts());
        let cost = run.usage().and_then(|usage| usage.cost_usd);
        state.stored.jobs.update(&run.tentacle.clone(), |job| {
            job.left_undone.extend(undone.map(|undone| (item.clone(), undone)));
            job.closed_items.insert(item, was_accepted);
            job.settled_cost += cost.unwrap_or_default();
            job.is_cost_unknown |= was_accepted && cost.is_none();
        });
    }
    let now = state.now;
    let Ok(run) = state.run_mut(id) else { return };
    run.report = None;
    run.enter(Phase::Closed { ending, clean_up: CleanUp::Due(None) }, now);
    if let Some(key) = run.terminal.clone()
        && state.terminal(&key).is_ok_and(|terminal| !is_ending_turn(state, terminal))
    {
        programs::stop(state, &key, EndReason::Closed);
    }
}

/// When the program of an accepted run is stopped at the latest, if it has yet to be.
fn closing_time(state: &State, terminal: &Terminal) -> Option<Timestamp> {
    let run = state.run_of(terminal).filter(|_| terminal.is_running() && terminal.stop.is_none())?;
    run.timeline.last().filter(|_| run.status() == Status::Accepted).map(|entry| entry.at + LAST_WORDS)
}

fn is_ending_turn(state: &State, terminal: &Terminal) -> bool {
    let is_busy = |it: &Program| it.activity == Some(Activity::Processing) && !it.waits_for_person();
    terminal.terms.converses()
        && terminal.program().is_some_and(is_busy)
        && closing_time(state, terminal).is_some_and(|time| state.now < time)
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.terminals().filter_map(|terminal| closing_time(state, terminal))
}

pub(crate) fn settle(state: &mut State) {
    let is_done = |it: &Terminal| closing_time(state, it).is_some() && !is_ending_turn(state, it);
    for terminal in state.stored.terminals.pick(is_done) {
        programs::stop(state, &terminal.key, EndReason::Closed);
    }
}

pub(crate) fn cleaned_up(state: &mut State, id: &RunId, saved_ref: Option<String>) {
    set_clean_up(state, id, CleanUp::Done { saved_ref });
    if let Some(key) = state.run(id).ok().and_then(|run| run.terminal.clone()) {
        programs::remove(state, &key);
    }
    state.needs_tidying = true;
}

pub(crate) fn clean_up_failed(state: &mut State, id: &RunId, fault: Fault) {
    set_clean_up(state, id, CleanUp::Due(Some(fault)));
}

fn set_clean_up(state: &mut State, id: &RunId, progress: CleanUp) {
    if let Some(run) = state.run(id).ok().filter(|run| planning::may_be_merged(run)) {
        lists::survey_again(state, &run.tentacle.clone(), LastLook::NotYet);
    }
    if let Ok(Phase::Closed { clean_up, .. }) = state.run_mut(id).map(|run| &mut run.phase) {
        *clean_up = progress;
    }
}
