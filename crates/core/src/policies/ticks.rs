//! The one small pull request that brings a tracked list up to date.

use crate::effect::Effect;
use crate::records::ids::ItemId;
use crate::records::ids::{Branch, TentacleId};
use crate::records::list::List;
use crate::records::pull::{Opened, Pull, Ticks};
use crate::records::reasons::Fault;
use crate::records::run::Run;
use crate::records::terms::Terms;
use crate::state::State;

fn fresh_branch(state: &mut State, terms: &Terms) -> Branch {
    let prefix = terms.base.as_ref().map_or("", |base| &base.prefix);
    Branch::new(format!("{prefix}ticks-{}", state.fresh_id()))
}

/// The run's work is merged, and the base's list lacks its ticks.
pub(crate) fn owe(state: &mut State, run: &Run) {
    let known = state.stored.ticks.get(&run.tentacle).cloned();
    let mut ticks = known.filter(|it| it.terms.base == run.terms.base).unwrap_or_else(|| Ticks {
        terms: run.terms.clone(),
        branch: fresh_branch(state, &run.terms),
        owed: Vec::new(),
        push: None,
        pull: None,
        fault: None,
    });
    ticks.owed.extend(run.task.to_tick());
    (ticks.terms, ticks.push) = (run.terms.clone(), Some(state.serial()));
    state.stored.ticks.insert(run.tentacle.clone(), ticks);
}

/// Each push starts the forge's CI, so none is made while more work is on its way there.
pub(crate) fn wanted(state: &State) -> impl Iterator<Item = Effect> {
    state.stored.ticks.iter().filter_map(|(tentacle, ticks)| {
        let serial = ticks.push.filter(|_| !state.open_runs(tentacle).any(Run::is_busy))?;
        Some(Effect::PushTicks(tentacle.clone(), serial))
    })
}

/// Whether no more ticks are about to join these.
pub(crate) fn are_complete(state: &State, tentacle: &TentacleId) -> bool {
    state.stored.ticks.get(tentacle).is_some_and(|ticks| ticks.push.is_none())
        && state.running_job(tentacle).is_none_or(|job| job.needs_person())
        && state.open_runs(tentacle).all(|run| state.needs_person(run))
}

/// `done` are those that the base has ticked already.
pub(crate) fn pushed(state: &mut State, tentacle: &TentacleId, opened: Option<Opened>, done: &[ItemId]) {
    let now = state.now;
    if opened.is_none() {
        start_afresh(state, tentacle, false);
    }
    state.stored.ticks.update(tentacle, |ticks| {
        ticks.owed.retain(|item| !done.contains(item));
        (ticks.pull, ticks.push, ticks.fault) = (opened.map(|opened| Pull::new(opened, now)), None, None);
    });
    drop_settled(state);
}

/// A refusal stands until more ticks are owed.
pub(crate) fn push_failed(state: &mut State, tentacle: &TentacleId, fault: Fault) {
    state.stored.ticks.update(tentacle, |ticks| {
        ticks.push.take_if(|_| fault.is_refusal);
        ticks.fault = Some(fault);
    });
}

pub(crate) fn push_again(state: &mut State, tentacle: &TentacleId) {
    let serial = state.serial();
    state.stored.ticks.update(tentacle, |ticks| _ = ticks.push.get_or_insert(serial));
}

/// Its pull request is over. After a merge, another push finds out what that lacked.
pub(crate) fn start_afresh(state: &mut State, tentacle: &TentacleId, pushes: bool) {
    let Some(terms) = state.stored.ticks.get(tentacle).map(|ticks| ticks.terms.clone()) else { return };
    let (branch, push) = (fresh_branch(state, &terms), pushes.then(|| state.serial()));
    state
        .stored
        .ticks
        .update(tentacle, |ticks| (ticks.branch, ticks.pull, ticks.push) = (branch, None, push));
}

/// What the user has ticked by hand is no longer owed.
pub(crate) fn note_list(state: &mut State, tentacle: &TentacleId, list: &List) {
    let is_done = |item: &ItemId| list.get(item).is_some_and(|item| item.done);
    if state.stored.ticks.get(tentacle).is_some_and(|it| it.push.is_none() && it.owed.iter().any(is_done)) {
        state.stored.ticks.update(tentacle, |ticks| ticks.owed.retain(|item| !is_done(item)));
        drop_settled(state);
    }
}

fn drop_settled(state: &mut State) {
    state.stored.ticks.remove_where(|_, ticks| ticks.owed.is_empty() && ticks.pull.is_none());
}
