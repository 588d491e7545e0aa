//! How many checks run at once, and which must run alone.

use crate::records::ids::{RunId, Slot};
use crate::records::landing::{Company, Trial};
use crate::records::run::Run;
use crate::records::terms::Limits;
use crate::records::work::Verdict;
use crate::state::State;

/// How many may run at once: as many as the settings allow, unless they have been seen to disturb each other.
pub(crate) fn capacity(state: &State, limits: &Limits) -> usize {
    (limits.checks >> state.pace.halvings.min(usize::BITS - 1)).max(1)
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
        if must_be_alone || others.len() >= capacity(state, &run.terms.limits) {
            return;
        }
        edit(state, &run.id, |trial| trial.slot = slot);
        for id in others.iter().chain([&run]).filter(|_| !others.is_empty()).map(|run| &run.id) {
            edit(state, id, |trial| trial.company = Company::Had);
        }
    }
}

/// Whether the verdict stands. A failure beside other checks does not, and is tried again alone.
pub(crate) fn stands(state: &mut State, id: &RunId, verdict: &Verdict) -> bool {
    let company = state.run(id).ok().and_then(Run::trial).map(|trial| trial.company);
    match (company, verdict.has_passed()) {
        (Some(Company::Had), false) => {
            let serial = state.serial();
            edit(state, id, |trial| {
                (trial.serial, trial.slot, trial.company) = (serial, None, Company::Barred)
            });
            return false;
        }
        (Some(Company::Barred), true) => state.pace.halvings += 1,
        _ => {}
    }
    true
}

fn edit(state: &mut State, id: &RunId, change: impl FnOnce(&mut Trial)) {
    state.run_mut(id).ok().and_then(Run::trial_mut).map(change);
}
