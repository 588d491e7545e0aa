//! Tentacles as the API shows them: what is on disk, with their runs laid over it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use octodeck_api::{CreateTentacleRequest, Item, RunState, Tentacle, TentacleStatus, Todos};
use octodeck_project::{Project, Settings, TodoSyntax};
use octodeck_tentacles::{Change, Edit, Memory, Options, Syntax, Tentacles};
use parking_lot::Mutex;

use crate::Engine;
use crate::error::{Error, Kind, Result};
use crate::state::State;
use crate::store::Store;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Overlay {
    status: TentacleStatus,
    /// Run ids by item id.
    runs: BTreeMap<String, String>,
}

impl Overlay {
    fn mark(&self, items: &mut [Item]) {
        items.iter_mut().for_each(|item| item.run_id = self.runs.get(&item.id).cloned());
    }
}

/// The list of all tentacles as JSON, which is asked for far more often than it changes.
#[derive(Default)]
pub(crate) struct ListCache {
    version: AtomicU64,
    cached: Mutex<Option<CachedList>>,
}

struct CachedList {
    version: u64,
    cards: Vec<Arc<Tentacle>>,
    json: Bytes,
}

impl ListCache {
    pub(crate) fn invalidate(&self) {
        self.version.fetch_add(1, Ordering::SeqCst);
    }
}

impl Memory for Store {
    fn load(&self, tentacle_id: &str) -> Option<Vec<u8>> {
        self.recall(tentacle_id).inspect_err(|error| tracing::warn!(%error, "cannot read item ids")).ok()?
    }

    fn save(&self, tentacle_id: &str, value: &[u8]) -> bool {
        self.remember(tentacle_id, value)
            .inspect_err(|error| tracing::warn!(%error, "cannot save item ids"))
            .is_ok()
    }
}

/// How a project's tentacles are read, by the daemon or by a command without it.
pub fn tentacle_options(project: &Project, settings: &Settings) -> Options {
    Options {
        root: project.root().to_owned(),
        dir: project.tentacles_dir(settings),
        syntax: if settings.todo_syntax == TodoSyntax::Strict { Syntax::Strict } else { Syntax::Lenient },
        trash_dir: project.trash_dir(),
        octogent_deck: project.octogent_dir().map(|dir| dir.join("state/deck.json")),
    }
}

impl State {
    /// Whether the tentacle now looks different.
    pub(crate) fn refresh_overlay(&mut self, tentacle_id: &str) -> bool {
        let has = |states: &[RunState]| {
            self.open_runs(tentacle_id).any(|record| states.contains(&record.run.state))
        };
        let status = if has(&[RunState::Blocked]) {
            TentacleStatus::Blocked
        } else if has(&[RunState::Review]) {
            TentacleStatus::NeedsReview
        } else if self.open_runs(tentacle_id).any(|record| record.is_unfinished()) {
            TentacleStatus::Active
        } else {
            TentacleStatus::Idle
        };
        // An unfinished run hides a failed one of the same item.
        let (unfinished, failed): (Vec<_>, Vec<_>) =
            self.open_runs(tentacle_id).partition(|record| record.is_unfinished());
        let runs = failed
            .iter()
            .chain(&unfinished)
            .map(|record| (record.run.item_id.clone(), record.run.run_id.clone()));
        let overlay = Overlay { status, runs: runs.collect() };
        self.overlays.insert(tentacle_id.to_owned(), overlay.clone()) != Some(overlay)
    }
}

impl Engine {
    /// The folders on disk, for what no run has a say in: files, skills and checklists to link.
    pub fn folders(&self) -> &Tentacles {
        &self.tentacles
    }

    /// Where and how lists are read is settled at start-up.
    pub(crate) fn restart_warning(&self, settings: &Settings) -> Option<String> {
        let is_outdated = !self.tentacles.is_opened_with(tentacle_options(&self.project, settings));
        is_outdated.then(|| {
            "The tentacles' folder or todo_syntax has changed. Restart the daemon; agents keep running."
                .to_owned()
        })
    }

    pub(crate) fn tentacle_view(&self, id: &str) -> Option<Tentacle> {
        Some(self.with_runs(&*self.tentacles.get(id)?))
    }

    pub(crate) fn tentacle_views(&self) -> Vec<Tentacle> {
        self.tentacles.list().iter().map(|card| self.with_runs(card)).collect()
    }

    fn with_runs(&self, card: &Tentacle) -> Tentacle {
        let mut tentacle = card.clone();
        if let Some(overlay) = self.overlay(&card.tentacle_id) {
            tentacle.status = overlay.status;
            overlay.mark(&mut tentacle.todo_items);
        }
        tentacle
    }

    fn overlay(&self, tentacle_id: &str) -> Option<Overlay> {
        self.state.lock().overlays.get(tentacle_id).cloned()
    }

    /// Quick enough for an async thread.
    pub fn cached_tentacles_json(&self) -> Option<Bytes> {
        let cards = self.tentacles.list();
        let cached = self.list_cache.cached.lock();
        let cached = cached.as_ref()?;
        let is_current = cached.version == self.list_cache.version.load(Ordering::SeqCst)
            && cached.cards.iter().map(Arc::as_ptr).eq(cards.iter().map(Arc::as_ptr));
        is_current.then(|| cached.json.clone())
    }

    pub fn tentacles_json(&self) -> Bytes {
        let version = self.list_cache.version.load(Ordering::SeqCst);
        let cards = self.tentacles.list();
        let mut json = vec![b'['];
        for (position, card) in cards.iter().enumerate() {
            json.extend((position > 0).then_some(b','));
            serde_json::to_writer(&mut json, &self.with_runs(card)).expect("tentacles always serialize");
        }
        json.push(b']');
        let json = Bytes::from(json);
        *self.list_cache.cached.lock() = Some(CachedList { version, cards, json: json.clone() });
        json
    }

    pub fn tentacle(&self, id: &str) -> Result<Tentacle> {
        Ok(self.with_runs(&*self.tentacles.refresh(id)?))
    }

    pub fn create_tentacle(&self, request: &CreateTentacleRequest) -> Result<Tentacle> {
        Ok(self.with_runs(&*self.tentacles.create(request)?))
    }

    pub fn set_skills(&self, id: &str, skills: &[String]) -> Result<Tentacle> {
        Ok(self.with_runs(&*self.tentacles.set_skills(id, skills)?))
    }

    pub fn delete_tentacle(&self, id: &str) -> Result<()> {
        if self.lock().open_runs(id).any(|record| record.is_unfinished()) {
            let error = Error::new(Kind::Conflict, "tentacle_busy", format!("{id} has unfinished runs"));
            return Err(error.hint("Accept or discard them first"));
        }
        let trashed = self.tentacles.delete(id)?;
        tracing::info!(tentacle = id, to = %trashed.display(), "moved to the trash");
        Ok(())
    }

    pub fn edit_todos(&self, id: &str, edit: Edit) -> Result<Todos> {
        let mut todos = self.tentacles.edit(id, edit)?;
        if let Some(overlay) = self.overlay(id) {
            overlay.mark(&mut todos.items);
        }
        Ok(todos)
    }

    pub(crate) fn take_change(&self, change: Change) {
        let (Change::Updated(id) | Change::Deleted(id)) = change;
        self.announce_tentacle(&id);
        self.sync_detached(&id);
        self.signals.raise_all();
    }

    pub(crate) fn sync_detached(&self, tentacle_id: &str) {
        let mut state = self.lock();
        if state.open_runs(tentacle_id).next().is_none() {
            return;
        }
        let card = self.tentacles.get(tentacle_id);
        // A list that cannot be read says nothing about its items.
        if card.as_ref().is_some_and(|card| card.error.is_some()) {
            return;
        }
        let present: HashSet<&str> =
            card.iter().flat_map(|card| &card.todo_items).map(|item| item.id.as_str()).collect();
        let is_outdated = |run: &&octodeck_api::Run| run.detached == present.contains(run.item_id.as_str());
        let outdated: Vec<_> = state
            .open_runs(tentacle_id)
            .map(|record| &record.run)
            .filter(is_outdated)
            .map(|run| run.run_id.clone())
            .collect();
        for run_id in outdated {
            state.runs.update(&run_id, |record| record.run.detached ^= true);
        }
    }
}
