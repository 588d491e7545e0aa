//! Keeping up with the lists, and with what the base has of them.

use std::sync::Arc;

use super::ticks;
use crate::effect::Effect;
use crate::records::ids::{Branch, TentacleId};
use crate::records::list::{Reading, Survey};
use crate::state::{Followed, LastLook, State};

pub(crate) fn take(state: &mut State, tentacle: TentacleId, reading: Reading) {
    let is_detached = |item| match &reading {
        Reading::Items(list) => Some(list.get(item).is_none()),
        Reading::Gone => Some(true),
        Reading::Unreadable => None,
    };
    let runs = state.stored.runs.pick(|run| run.is_open() && run.tentacle == tentacle);
    for run in runs.iter().filter(|run| is_detached(run.item_id()) == Some(!run.is_detached)) {
        state.stored.runs.update(&run.id, |run| run.is_detached ^= true);
    }
    if let Reading::Items(list) = &reading {
        ticks::note_list(state, &tentacle, list);
    }
    let (survey, awaited_survey) = (state.survey(&tentacle).cloned(), Some(state.serial()));
    state.lists.insert(tentacle, Followed { reading, survey, awaited_survey, last_look: LastLook::NotYet });
}

/// Call it when the base or the list may have changed. No item starts until the new survey is in.
pub(crate) fn survey_again(state: &mut State, tentacle: &TentacleId, last_look: LastLook) {
    let serial = state.serial();
    state.lists.update(tentacle, |list| (list.awaited_survey, list.last_look) = (Some(serial), last_look));
}

pub(crate) fn surveyed(state: &mut State, tentacle: &TentacleId, base: Branch, survey: Arc<Survey>) {
    // A visit or a missing list hides items, and so says nothing about their ticks.
    if survey.merged.is_empty() && survey.visit.is_none() && state.list(tentacle).is_some() {
        state.stored.side_branches.remove_where(|of, branch| of == tentacle && *branch == base);
    }
    state.lists.update(tentacle, |list| (list.survey, list.awaited_survey) = (Some((base, survey)), None));
}

pub(crate) fn forget_side_branch(state: &mut State, tentacle: &TentacleId) {
    state.stored.side_branches.remove_where(|of, _| of == tentacle);
}

pub(crate) fn wanted(state: &State) -> impl Iterator<Item = Effect> {
    state.lists.iter().filter_map(|(tentacle, list)| {
        let base = state.surveyed_branch(tentacle)?;
        Some(Effect::Survey(tentacle.clone(), base.clone(), list.awaited_survey?))
    })
}
