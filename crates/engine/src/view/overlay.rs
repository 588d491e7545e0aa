//! What runs and the base add to a tentacle as it is on disk.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use octodeck_api::{Item, OwedTicks, Tentacle, TentacleStatus};
use octodeck_core::{Branch, ItemId, RunId, State, Status, Survey, TentacleId};

#[derive(PartialEq)]
pub(crate) struct Overlay {
    pub(super) status: TentacleStatus,
    pub(super) owed_ticks: Option<OwedTicks>,
    runs: HashMap<ItemId, RunId>,
    merged: Option<(Branch, Arc<Survey>)>,
}

impl Overlay {
    pub(crate) fn of(state: &State, tentacle: &TentacleId) -> Self {
        let open = state.open_runs(tentacle);
        let has = |status| open.clone().any(|run| run.status() == status);
        let (unfinished, failed): (Vec<_>, Vec<_>) = open.clone().partition(|run| run.is_unfinished());
        let status = match () {
            () if has(Status::Blocked) => TentacleStatus::Blocked,
            () if has(Status::Review) => TentacleStatus::NeedsReview,
            () if unfinished.is_empty() => TentacleStatus::Idle,
            () => TentacleStatus::Active,
        };
        // An unfinished run hides a failed one of the same item.
        let runs =
            failed.iter().chain(&unfinished).map(|run| (run.item_id().clone(), run.id.clone())).collect();
        let merged = state.survey(tentacle).filter(|(_, survey)| !survey.merged.is_empty()).cloned();
        Self { status, owed_ticks: state.stored.ticks.get(tentacle).map(super::pulls::ticks), runs, merged }
    }

    pub(crate) fn mark(&self, items: &mut [Item]) {
        if self.runs.is_empty() && self.merged.is_none() {
            return;
        }
        for item in items {
            item.run_id = self.runs.get(item.id.as_str()).map(ToString::to_string);
            let merged =
                self.merged.as_ref().filter(|(_, on)| !item.done && on.merged.contains(item.id.as_str()));
            item.merged_on = merged.map(|(branch, _)| super::branch_name(branch).to_owned());
        }
    }

    /// The ids of the items that the two mark differently.
    pub(super) fn differences<'a>(&'a self, other: &'a Self) -> HashSet<&'a str> {
        let marks = |overlay: &'a Self, id| {
            let merged = overlay.merged.as_ref().filter(|(_, on)| on.merged.contains(id));
            (overlay.runs.get(id), merged.map(|(branch, _)| branch))
        };
        let marked = |overlay: &'a Self| {
            overlay.runs.keys().chain(overlay.merged.iter().flat_map(|(_, on)| &on.merged))
        };
        let all = marked(self).chain(marked(other)).map(|id| &**id);
        all.filter(|id| marks(self, *id) != marks(other, *id)).collect()
    }

    pub(crate) fn over(state: &State, card: &Tentacle) -> Tentacle {
        let overlay = Self::of(state, &TentacleId::new(&card.tentacle_id));
        let mut tentacle =
            Tentacle { status: overlay.status, owed_ticks: overlay.owed_ticks.clone(), ..card.clone() };
        overlay.mark(&mut tentacle.todo_items);
        tentacle
    }
}
