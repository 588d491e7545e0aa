//! A tentacle's change as the few items that differ, since a long list is megabytes.

use std::sync::Arc;

use octodeck_api::{Event, Item, Tentacle};
use octodeck_core::{State, TentacleId};

use super::Overlay;

/// A tentacle as a client was last shown it.
pub(crate) struct Shown {
    card: Arc<Tentacle>,
    overlay: Overlay,
}

impl Shown {
    pub(crate) fn of(state: &State, card: Arc<Tentacle>) -> Self {
        Self { overlay: Overlay::of(state, &TentacleId::new(&card.tentacle_id)), card }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.card, &other.card) && self.overlay == other.overlay
    }

    /// `None` if more has changed than that event can tell.
    pub(crate) fn changes_since(&self, before: &Self) -> Option<Event> {
        let (card, is_same_card) = (&*self.card, Arc::ptr_eq(&self.card, &before.card));
        if !is_same_card && !has_same_frame(card, &before.card)
            || self.overlay.owed_ticks != before.overlay.owed_ticks
        {
            return None;
        }
        let remarked = self.overlay.differences(&before.overlay);
        let differs = |(item, old): &(&Item, &Item)| {
            remarked.contains(&item.id.as_str()) || !is_same_card && item != old
        };
        let pairs = card.todo_items.iter().zip(&before.card.todo_items);
        let mut items: Vec<_> = pairs.filter(differs).map(|(item, _)| item.clone()).collect();
        self.overlay.mark(&mut items);
        Some(Event::ItemsChanged {
            tentacle_id: card.tentacle_id.clone(),
            status: self.overlay.status,
            files_version: card.files_version.clone(),
            todo_done: card.todo_done,
            items,
        })
    }
}

/// Every field is named, so that a new one cannot be forgotten.
fn has_same_frame(one: &Tentacle, other: &Tentacle) -> bool {
    fn frame(card: &Tentacle) -> impl PartialEq {
        let Tentacle {
            tentacle_id: _,
            status: _,
            owed_ticks: _,
            files_version: _,
            todo_done: _,
            todo_items: _,
            display_name,
            description,
            color,
            octopus,
            scope,
            vault_files,
            todo_total,
            headings,
            linked_path,
            suggested_skills,
            warnings,
            error,
            context_error,
        } = card;
        let about = (display_name, description, color, octopus, scope, vault_files, suggested_skills);
        (about, todo_total, headings, linked_path, warnings, error, context_error)
    }
    frame(one) == frame(other)
}
