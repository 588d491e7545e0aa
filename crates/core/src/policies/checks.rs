//! How many checks run at once, and which must run alone.

use crate::records::ids::{RunId, Slot};
use crate::records::landing::{Company, Trial};
use crate::records::run::Run;
use crate::records::terms::Terms;
use crate::records::work::Verdict;
use crate::state::{Pace, State};

const PASSES_TO_UNDO_A_HALVING: u32 = 10;

fn pace(state: &State, terms: &Terms) -> Pace {
    state.paces.get(&terms.check).copied().unwrap_or_default()
}

fn edit_pace(state: &mut State, id: &RunId, change: impl FnOnce(&mut Pace)) {
    let Ok(terms) = state.run(id).map(|run| run.terms.clone()) else { return };
    let mut pace = pace(state, &terms);
    change(&mut pace);
    state.paces.insert(terms.check.clone(), pace);
}

impl State {
    /// How many checks may run at once: as many as the settings allow, unless they have disturbed each other.
    pub fn check_capacity(&self, terms: &Terms) -> usize {
        let Pace { halvings, has_fixed_port, .. } = pace(self, terms);
        if has_fixed_port { 1 } else { terms.limits.checks.checked_shr(halvings).unwrap_or(0).max(1) }
    }
}

/// How many runs the merge queue stages ahead.
pub(crate) fn window(state: &State, terms: &Terms) -> usize {
    state.check_capacity(terms).saturating_sub(pace(state, terms).narrowing).max(1)
}

/// By a quarter.
pub(crate) fn narrow_window(state: &mut State, id: &RunId) {
    let Ok(window) = state.run(id).map(|run| window(state, &run.terms)) else { return };
    edit_pace(state, id, |pace| pace.narrowing += window.div_ceil(4).min(window - 1));
}

/// Gives out the slots, first come first served. A check that must be alone holds back those after it.
pub(crate) fn settle(state: &mut State) {
    let mut waiting = state.stored.runs.pick(Run::awaits_slot);
    waiting.sort_by_key(|run| run.trial().map(|trial| trial.serial));
    for run in waiting {
        let others = state.stored.runs.pick(|other| other.trial().is_some_and(|trial| trial.slot.is_some()));
        let trials = || others.iter().filter_map(|other| other.trial());
        let is_barred = |trial: &Trial| trial.company == Company::Barred;
        let must_be_alone = !others.is_empty() && trials().chain(run.trial()).any(is_barred);
        let slot = (0..=others.len()).map(Slot).find(|slot| trials().all(|trial| trial.slot != Some(*slot)));
        if must_be_alone || others.len() >= state.check_capacity(&run.terms) {
            return;
        }
        edit(state, &run.id, |trial| trial.slot = slot);
        for id in others.iter().chain([&run]).filter(|_| !others.is_empty()).map(|run| &run.id) {
            edit(state, id, |trial| trial.company = Company::Had);
        }
    }
}

/// Whether the verdict stands. A failure beside other checks does not, nor does a pass that another's server may
/// have earned. Those are tried again alone.
pub(crate) fn stands(state: &mut State, id: &RunId, verdict: &Verdict) -> bool {
    let company = state.run(id).ok().and_then(Run::trial).map(|trial| trial.company);
    edit_pace(state, id, |pace| pace.has_fixed_port |= verdict.saw_fixed_port);
    if company == Some(Company::Had) && (!verdict.has_passed() || verdict.saw_fixed_port) {
        let serial = state.serial();
        edit(state, id, |trial| (trial.serial, trial.slot, trial.company) = (serial, None, Company::Barred));
        return false;
    }
    edit_pace(state, id, |pace| match company {
        _ if !verdict.has_passed() => {}
        Some(Company::Barred) => (pace.halvings, pace.passes) = (pace.halvings + 1, 0),
        _ => {
            (pace.narrowing, pace.passes) =
                (pace.narrowing.saturating_sub(1), (pace.passes + 1) % PASSES_TO_UNDO_A_HALVING);
            pace.halvings -= u32::from(pace.passes == 0).min(pace.halvings);
        }
    });
    true
}

fn edit(state: &mut State, id: &RunId, change: impl FnOnce(&mut Trial)) {
    state.run_mut(id).ok().and_then(Run::trial_mut).map(change);
}
