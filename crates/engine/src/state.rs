//! Everything the engine knows, behind one lock. Unlocking saves and announces what changed.

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, DerefMut};

use octodeck_api::Event;
use parking_lot::MutexGuard;

use crate::Engine;
use crate::error::{Error, Kind, Result};
use crate::jobs::JobRecord;
use crate::messages::MessageRecord;
use crate::runs::record::RunRecord;
use crate::store::{Store, StoreError, Table};
use crate::table::Records;
use crate::tentacles::Overlay;
use crate::terminals::record::TerminalRecord;

pub(crate) struct State {
    /// By run id.
    pub(crate) runs: Records<RunRecord>,
    /// By the name of the terminal's folder, since ids are reused.
    pub(crate) terminals: Records<TerminalRecord>,
    /// The latest of each tentacle, by its id.
    pub(crate) jobs: Records<JobRecord>,
    pub(crate) messages: Records<MessageRecord>,
    /// Events that no changed record implies.
    pub(crate) pending: Vec<Event>,
    /// Runs that have a thread doing what they owe.
    pub(crate) driven: HashSet<String>,
    /// What was last announced of each tentacle's runs.
    pub(crate) overlays: HashMap<String, Overlay>,
    /// Why the last save failed. Changes stay in memory until one succeeds.
    pub(crate) save_error: Option<String>,
    /// Everything is being stopped, so no program may start.
    pub(crate) is_stopping: bool,
}

impl State {
    pub(crate) fn load(store: &Store) -> Result<Self, StoreError> {
        Ok(Self {
            runs: Records::new(Table::Runs, store.load(Table::Runs)?),
            terminals: Records::new(Table::Terminals, store.load(Table::Terminals)?),
            jobs: Records::new(Table::Jobs, store.load(Table::Jobs)?),
            messages: Records::new(Table::Messages, store.load(Table::Messages)?),
            pending: Vec::new(),
            driven: HashSet::new(),
            overlays: HashMap::new(),
            save_error: None,
            is_stopping: false,
        })
    }

    /// By a run's id or its terminal's. Of the runs that had one terminal id, the one that matters now.
    pub(crate) fn find_run(&self, id: &str) -> Result<&RunRecord> {
        let by_terminal = || {
            let named = self.runs.iter().filter(|record| record.run.terminal_id == id);
            named.max_by_key(|record| (record.is_unfinished(), record.is_open()))
        };
        self.runs.get(id).or_else(by_terminal).ok_or_else(|| {
            Error::new(Kind::NotFound, "run_not_found", format!("There is no run {id:?}"))
                .hint("`octodeck runs` lists them")
        })
    }

    pub(crate) fn open_runs<'a>(&'a self, tentacle_id: &'a str) -> impl Iterator<Item = &'a RunRecord> {
        self.runs.iter().filter(move |record| record.is_open() && record.run.tentacle_id == tentacle_id)
    }

    pub(crate) fn terminal_named(&self, id: &str) -> Option<&TerminalRecord> {
        self.terminals.iter().find(|terminal| terminal.snapshot.terminal_id == id)
    }

    pub(crate) fn find_terminal(&self, id: &str) -> Result<&TerminalRecord> {
        self.terminal_named(id).ok_or_else(|| no_terminal(id))
    }

    pub(crate) fn terminal_of(&self, record: &RunRecord) -> Option<&TerminalRecord> {
        self.terminals.get(record.terminal.as_ref()?)
    }

    pub(crate) fn run_of(&self, terminal: &TerminalRecord) -> Option<&RunRecord> {
        self.runs.get(terminal.snapshot.run_id.as_ref()?)
    }

    fn save(&mut self, store: &Store) {
        let writes: Vec<_> = (self.runs.unsaved())
            .chain(self.terminals.unsaved())
            .chain(self.jobs.unsaved())
            .chain(self.messages.unsaved())
            .collect();
        if writes.is_empty() {
            return;
        }
        match store.write(&writes) {
            Ok(()) => {
                self.save_error = None;
                self.runs.mark_saved();
                self.terminals.mark_saved();
                self.jobs.mark_saved();
                self.messages.mark_saved();
            }
            Err(error) => {
                if self.save_error.is_none() {
                    tracing::error!(%error, "cannot save to the database");
                }
                self.save_error = Some(format!("Cannot save to the database: {error}."));
            }
        }
    }

    /// New work is refused while it could not be remembered.
    pub(crate) fn ensure_saved(&self) -> Result<()> {
        let Some(error) = &self.save_error else { return Ok(()) };
        Err(Error::new(Kind::Unavailable, "cannot_save", error)
            .hint("Free some disk space; nothing has been lost"))
    }
}

pub(crate) fn no_terminal(id: &str) -> Error {
    Error::new(Kind::NotFound, "terminal_not_found", format!("There is no terminal {id:?}"))
        .hint("`octodeck terminal list` lists them")
}

/// Never held across git, a holder or a checklist's lock.
pub(crate) struct Locked<'a> {
    engine: &'a Engine,
    state: MutexGuard<'a, State>,
}

impl Engine {
    pub(crate) fn lock(&self) -> Locked<'_> {
        Locked { engine: self, state: self.state.lock() }
    }

    /// Blocks until `outcome` gives something.
    pub(crate) fn wait_for<T>(&self, mut outcome: impl FnMut(&State) -> Option<T>) -> T {
        let mut state = self.state.lock();
        loop {
            if let Some(value) = outcome(&state) {
                return value;
            }
            self.state_changed.wait(&mut state);
        }
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.state.save(&self.engine.store);
        self.engine.announce(&mut self.state);
    }
}
