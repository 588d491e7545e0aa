//! Records in memory, in order of creation, that remember which of them have changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use crate::store::{Table, Write};

pub(crate) struct Records<T> {
    table: Table,
    rows: BTreeMap<u64, (String, T)>,
    positions: HashMap<String, u64>,
    next_position: u64,
    /// Changed since the last announcement.
    changed: BTreeSet<u64>,
    /// Not yet in the store, by position so that new rows keep their order.
    unsaved: BTreeMap<u64, String>,
}

impl<T: Serialize> Records<T> {
    pub(crate) fn new(table: Table, stored: Vec<(String, T)>) -> Self {
        let positions = stored.iter().zip(0..).map(|((key, _), position)| (key.clone(), position)).collect();
        let next_position = stored.len() as u64;
        let rows = (0..).zip(stored).collect();
        Self { table, rows, positions, next_position, changed: BTreeSet::new(), unsaved: BTreeMap::new() }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&T> {
        self.rows.get(self.positions.get(key)?).map(|(_, record)| record)
    }

    /// The record is saved and announced when the state is next unlocked.
    pub(crate) fn edit(&mut self, key: &str) -> Option<&mut T> {
        let position = *self.positions.get(key)?;
        self.changed.insert(position);
        self.unsaved.insert(position, key.to_owned());
        self.rows.get_mut(&position).map(|(_, record)| record)
    }

    /// Does nothing if the record has gone.
    pub(crate) fn update(&mut self, key: &str, change: impl FnOnce(&mut T)) {
        if let Some(record) = self.edit(key) {
            change(record);
        }
    }

    /// For fields that are neither stored nor shown.
    pub(crate) fn edit_quietly(&mut self, key: &str) -> Option<&mut T> {
        self.rows.get_mut(self.positions.get(key)?).map(|(_, record)| record)
    }

    pub(crate) fn insert(&mut self, key: String, record: T) -> &mut T {
        self.remove(&key);
        let position = self.next_position;
        self.next_position += 1;
        self.positions.insert(key.clone(), position);
        self.changed.insert(position);
        self.unsaved.insert(position, key.clone());
        &mut self.rows.entry(position).or_insert((key, record)).1
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<T> {
        let position = self.positions.remove(key)?;
        self.unsaved.insert(position, key.to_owned());
        self.rows.remove(&position).map(|(_, record)| record)
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.rows.values().map(|(_, record)| record)
    }

    pub(crate) fn take_changed(&mut self) -> Vec<String> {
        let changed = std::mem::take(&mut self.changed);
        changed.iter().filter_map(|position| Some(self.rows.get(position)?.0.clone())).collect()
    }

    pub(crate) fn unsaved(&self) -> impl Iterator<Item = Write> {
        self.unsaved.iter().map(|(position, key)| Write {
            table: self.table,
            key: key.clone(),
            record: self.rows.get(position).map(|(_, record)| {
                serde_json::to_string(record).expect("records hold only text, numbers and UTF-8 paths")
            }),
        })
    }

    pub(crate) fn mark_saved(&mut self) {
        self.unsaved.clear();
    }
}
