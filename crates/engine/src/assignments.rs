//! What each terminal's hooks and tools are told: its role, and its part of the live list.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use octodeck_agents::{Assignment, ListedItem, Mark, TerminalFolder};
use octodeck_api::{Item, RunState, TerminalTodos};
use octodeck_tentacles::schedule;

use crate::Engine;
use crate::error::Result;
use crate::runs::record::RunRecord;
use crate::state::State;
use crate::terminals::record::TerminalRecord;

/// More than the block's 9,000 characters can ever show.
const MAX_ITEMS: usize = 2000;

impl Engine {
    pub fn terminal_todos(&self, id: &str) -> Result<TerminalTodos> {
        let key = self.key_of(id)?;
        self.write_assignment(&key)?;
        let folder = TerminalFolder::new(self.terminal_dir(&key));
        Ok(TerminalTodos { plan: folder.plan()?.text().to_owned(), block: folder.block()? })
    }

    pub(crate) fn refresh_assignments(&self) -> Option<Duration> {
        let keys: Vec<String> = self
            .lock()
            .terminals
            .iter()
            .filter(|terminal| terminal.is_running())
            .map(|terminal| terminal.key.clone())
            .collect();
        for key in keys {
            if let Err(error) = self.write_assignment(&key) {
                tracing::warn!(%error, "cannot update a terminal's list");
            }
        }
        None
    }

    pub(crate) fn write_assignment(&self, key: &str) -> Result<()> {
        let Some(written) = self.lock().terminals.get(key).map(|terminal| terminal.assignment.clone()) else {
            return Ok(());
        };
        let mut written = written.lock();
        let settings = self.settings();
        let assignment = {
            let state = self.lock();
            let Some(terminal) = state.terminals.get(key).filter(|terminal| !terminal.is_being_removed)
            else {
                return Ok(());
            };
            let card = self.tentacles.get(&terminal.snapshot.tentacle_id);
            Assignment {
                terminal_id: terminal.id().to_owned(),
                role: terminal.snapshot.role,
                items: state.listed_items(terminal, card.as_ref().map_or(&[], |card| &card.todo_items)),
                plan_limit: settings.todo_max_chars,
                inject: settings.inject_current_todos,
            }
        };
        if written.as_ref() != Some(&assignment) {
            TerminalFolder::new(self.terminal_dir(key)).write_assignment(&assignment)?;
            *written = Some(assignment);
        }
        Ok(())
    }
}

impl State {
    fn listed_items(&self, terminal: &TerminalRecord, items: &[Item]) -> Vec<ListedItem> {
        if let Some(record) = self.run_of(terminal) {
            let live = items.iter().find(|item| item.id == record.run.item_id);
            let mut listed =
                match live {
                    Some(item) => outline(std::iter::once(item).chain(
                        schedule::descendants(items, item.index).into_iter().map(|index| &items[index]),
                    )),
                    None => outline(std::iter::once(&record.task.item).chain(&record.task.sub_items)),
                };
            listed[0].own = true;
            if listed[0].mark == Mark::Open {
                listed[0].mark = Mark::InProgress;
            }
            return listed;
        }
        if let Some(swarm_id) = &terminal.swarm_id {
            let line = |record: &RunRecord| {
                let live = items.iter().find(|item| item.id == record.run.item_id);
                let mut listed = outline(std::iter::once(live.unwrap_or(&record.task.item))).remove(0);
                show_run(&mut listed, record);
                listed
            };
            return self.swarm_runs(swarm_id).map(line).collect();
        }
        let runs: HashMap<&str, &RunRecord> = self
            .open_runs(&terminal.snapshot.tentacle_id)
            .map(|record| (record.run.item_id.as_str(), record))
            .collect();
        // In a very long list, done items make room for open ones.
        let shown: HashSet<usize> =
            (items.iter().filter(|item| !item.done).chain(items.iter().filter(|item| item.done)))
                .take(MAX_ITEMS)
                .map(|item| item.index)
                .collect();
        let shown: Vec<&Item> = items.iter().filter(|item| shown.contains(&item.index)).collect();
        let mut listed = outline(shown.iter().copied());
        for (listed, item) in listed.iter_mut().zip(shown) {
            if let Some(record) = runs.get(item.id.as_str()) {
                show_run(listed, record);
            }
        }
        listed
    }
}

fn show_run(listed: &mut ListedItem, record: &RunRecord) {
    listed.worker = Some(format!("{}: {}", record.run.terminal_id, record.run.state));
    match record.run.state {
        RunState::Accepted => listed.mark = Mark::Done,
        RunState::Queued | RunState::Failed | RunState::Discarded => {}
        _ if listed.mark == Mark::Open => listed.mark = Mark::InProgress,
        _ => {}
    }
}

/// Items in file order, each one deeper than its parent where that is among them.
fn outline<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<ListedItem> {
    let mut depths: HashMap<usize, usize> = HashMap::new();
    let line = |item: &Item| {
        let depth = item.parent.and_then(|parent| depths.get(&parent)).map_or(0, |depth| depth + 1);
        depths.insert(item.index, depth);
        let mark = match (item.done, item.in_progress) {
            (true, _) => Mark::Done,
            (_, true) => Mark::InProgress,
            _ => Mark::Open,
        };
        ListedItem { mark, text: item.text.clone(), depth, own: false, worker: None }
    };
    items.take(MAX_ITEMS).map(line).collect()
}
