//! Another version of a tentacle's checklist, as a commit or git's index has it.

use std::collections::HashSet;

use octodeck_api::Item;
use octodeck_todo::Checklist;

use crate::checklist::{ChecklistFile, Reopening};
use crate::error::Result;
use crate::wire;

#[derive(Debug, Clone)]
pub struct ListCopy {
    checklist: Checklist,
    items: Vec<Item>,
}

impl ListCopy {
    pub(crate) fn read(original: &ChecklistFile, bytes: &[u8]) -> Result<Self> {
        let checklist = original.parse(bytes)?;
        let ids = original.identities.ids_in_copy(&checklist.items);
        Ok(Self { items: wire::items(checklist.items.clone(), ids.into_iter()), checklist })
    }

    /// Each has the id that it has in the working list, or a fresh one where there is no sure match.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The whole file after that, changed or not.
    pub fn reopened(&self, reopening: &Reopening) -> Option<Vec<u8>> {
        let ids: Vec<_> = self.items.iter().map(|item| item.id.clone()).collect();
        Some(reopening.apply(&self.checklist, &ids).ok()?.bytes)
    }

    /// The whole file with those items ticked, or `None` if none of them is open here.
    pub fn ticked(&self, item_ids: &[String]) -> Option<Vec<u8>> {
        let wanted: HashSet<_> = item_ids.iter().collect();
        let open =
            self.items.iter().filter(|item| !item.done && !item.for_person && wanted.contains(&item.id));
        let indices: Vec<_> = open.map(|item| item.index).collect();
        if indices.is_empty() {
            return None;
        }
        Some(self.checklist.set_done(&self.checklist.with_finished_groups(&indices), true).ok()?.bytes)
    }
}
