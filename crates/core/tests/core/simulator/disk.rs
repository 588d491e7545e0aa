//! The database: a row of JSON for each record, written when the record changes.

use std::fmt::Debug;
use std::hash::Hash;

use indexmap::IndexMap;
use octodeck_core::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ledger::Ledger;
use super::promise;

#[derive(Default)]
pub(crate) struct Disk {
    runs: IndexMap<RunId, String>,
    terminals: IndexMap<TerminalKey, String>,
    jobs: IndexMap<TentacleId, String>,
    messages: IndexMap<MessageId, String>,
    side_branches: IndexMap<TentacleId, String>,
    alerts: IndexMap<Cause, String>,
    ticks: IndexMap<TentacleId, String>,
    pub(crate) history: IndexMap<RunId, Run>,
    /// A crash takes the ledger back as far as the state.
    pub(super) ledger: Ledger,
    pub(crate) is_full: bool,
}

impl Disk {
    pub(super) fn save(&mut self, stored: &Stored, saved: &Stored) {
        write(&mut self.runs, &stored.runs, &saved.runs);
        write(&mut self.terminals, &stored.terminals, &saved.terminals);
        write(&mut self.jobs, &stored.jobs, &saved.jobs);
        write(&mut self.messages, &stored.messages, &saved.messages);
        write(&mut self.side_branches, &stored.side_branches, &saved.side_branches);
        write(&mut self.alerts, &stored.alerts, &saved.alerts);
        write(&mut self.ticks, &stored.ticks, &saved.ticks);
        for (id, run) in stored.runs.changed_since(&saved.runs) {
            if matches!(run.phase, Phase::Closed { clean_up: CleanUp::Done { .. }, .. }) {
                self.runs.shift_remove(id);
                self.history.insert(id.clone(), run.clone());
            }
        }
        for terminal in stored.terminals.values().filter(|terminal| terminal.is_removed()) {
            self.terminals.shift_remove(&terminal.key);
            self.messages.retain(|id, _| stored.messages.get(id).is_some_and(|it| it.to != terminal.key));
        }
    }

    pub(super) fn load(&self) -> Stored {
        Stored {
            runs: read(&self.runs),
            terminals: read(&self.terminals),
            jobs: read(&self.jobs),
            messages: read(&self.messages),
            side_branches: read(&self.side_branches),
            alerts: read(&self.alerts),
            ticks: read(&self.ticks),
        }
    }
}

fn write<K, V>(rows: &mut IndexMap<K, String>, table: &Table<K, V>, saved: &Table<K, V>)
where
    K: Hash + Eq + Clone,
    V: Clone + Serialize,
{
    for (key, value) in table.changed_since(saved) {
        rows.insert(key.clone(), serde_json::to_string(value).unwrap());
    }
    for (key, _) in table.removed_since(saved) {
        rows.shift_remove(key);
    }
}

fn read<K: Hash + Eq + Clone, V: DeserializeOwned>(rows: &IndexMap<K, String>) -> Table<K, V> {
    rows.iter().map(|(key, row)| (key.clone(), serde_json::from_str(row).unwrap())).collect()
}

/// What has been loaded is what was saved.
pub(super) fn compare<K: Hash + Eq + Clone, V: Clone + PartialEq + Debug>(
    loaded: &Table<K, V>,
    saved: &Table<K, V>,
) {
    for (key, value) in loaded.iter() {
        promise!("records are stored whole", saved.get(key) == Some(value), "{value:?}");
    }
}
