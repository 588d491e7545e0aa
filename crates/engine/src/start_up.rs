//! Opening the engine, and picking up whatever an earlier daemon left under way.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use octodeck_api::{LifecycleState, RunState};
use octodeck_project::{Project, Settings};
use octodeck_tentacles::Tentacles;
use octodeck_terminal::Status;
use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::error::{Error, Result};
use crate::signal::{Signal, Signals};
use crate::state::State;
use crate::store::Store;
use crate::terminals::program::LaunchNote;
use crate::{Caller, Engine, events, tentacle_options};

/// One pass of a background loop. It says how soon it wants another even if nothing changes.
type Pass = fn(&Engine) -> Option<Duration>;
type Waker = fn(&Signals) -> &Signal;

const RETRY_AFTER: Duration = Duration::from_secs(2);

impl Engine {
    /// Reads the store and the tentacles. The caller holds the project's daemon lock.
    /// `exe` is the `octodeck` binary, and `port` the one that the API will be on.
    pub fn open(project: Project, exe: PathBuf, port: u16) -> Result<Arc<Self>> {
        let settings = Settings::load(&project)?;
        let opened = Store::open(&project.state_dir().join("octodeck.db"), State::load)?;
        let start_up_warnings = opened.set_aside.iter().map(|aside| {
            format!("The database was damaged and is now {}. Terminals were adopted again; past runs and messages were not.", aside.display())
        });
        let store = Arc::new(opened.store);
        let watcher_link = Arc::new(OnceLock::<Weak<Self>>::new());
        let link = watcher_link.clone();
        let tentacles =
            Tentacles::open(tentacle_options(&project, &settings), store.clone(), move |change| {
                if let Some(engine) = link.get().and_then(Weak::upgrade) {
                    engine.take_change(change);
                }
            })?;
        let engine = Arc::new_cyclic(|me| Self {
            me: me.clone(),
            project,
            exe,
            port,
            settings: Mutex::new(Arc::new(settings)),
            repo: OnceLock::new(),
            tentacles,
            store,
            state: Mutex::new(opened.loaded),
            state_changed: Default::default(),
            notices: broadcast::channel(events::BACKLOG).0,
            list_cache: Default::default(),
            signals: Signals::default(),
            trials: Default::default(),
            request_handler: OnceLock::new(),
            start_up_warnings: start_up_warnings.collect(),
        });
        watcher_link.get_or_init(|| Arc::downgrade(&engine));
        engine.link_binary()?;
        Ok(engine)
    }

    /// Adopts the holders and starts the work. `answer` serves the requests that come from inside terminals.
    pub fn start(&self, answer: impl Fn(Caller, &[u8]) -> Vec<u8> + Send + Sync + 'static) {
        self.request_handler.get_or_init(|| Box::new(answer));
        self.forget_stray_commands();
        self.pick_up();
        let loops: [(&str, Waker, Pass); 7] = [
            ("assignments", |signals| &signals.assignments, Self::refresh_assignments),
            ("conflicts", |signals| &signals.conflicts, Self::find_conflicts),
            ("delivery", |signals| &signals.delivery, Self::deliver),
            ("merges", |signals| &signals.merges, Self::work_merge_queue),
            ("scheduler", |signals| &signals.scheduler, Self::schedule),
            ("starts", |signals| &signals.starts, Self::watch_starts),
            ("supervisor", |signals| &signals.supervisor, Self::supervise),
        ];
        for (name, signal, pass) in loops {
            self.in_background(name, move |engine| {
                loop {
                    // A bug in one pass should not end, say, all merging until the next restart.
                    let again = std::panic::catch_unwind(AssertUnwindSafe(|| pass(engine)))
                        .unwrap_or(Some(RETRY_AFTER));
                    signal(&engine.signals).wait(again);
                }
            });
        }
    }

    fn pick_up(&self) {
        let mut state = self.lock();
        self.adopt_unknown_folders(&mut state);
        let terminals: Vec<_> = state.terminals.iter().cloned().collect();
        let open: Vec<_> = state
            .runs
            .iter()
            .filter(|record| record.is_open() || record.owed.is_some())
            .map(|record| record.run.clone())
            .collect();
        for terminal in &terminals {
            if let Some(record) = state.terminals.edit_quietly(&terminal.key) {
                record.announced = Some(terminal.snapshot.clone());
            }
        }
        for run in &open {
            state.refresh_overlay(&run.tentacle_id);
            self.drive(&mut state, &run.run_id);
        }
        drop(state);
        open.iter().for_each(|run| self.sync_detached(&run.tentacle_id));
        for terminal in terminals {
            let was_starting = terminal.snapshot.lifecycle_state == LifecycleState::Registered
                && terminal.snapshot.run_id.is_none();
            if terminal.is_running() {
                self.follow(terminal.key, terminal.launches);
            } else if was_starting && terminal.swarm_id.is_some() {
                self.in_background("start", move |engine| drop(engine.start_coordinator(&terminal.key)));
            } else if was_starting
                && (terminal.first_prompt.is_some() || terminal.spawning_since_ms.is_some())
            {
                self.in_background("start", move |engine| drop(engine.start_registered(&terminal.key, None)));
            }
        }
    }

    /// Takes in terminals that the database does not know, as after it was damaged, from their own notes.
    fn adopt_unknown_folders(&self, state: &mut State) {
        let folders = std::fs::read_dir(self.terminals_dir()).into_iter().flatten().flatten();
        let unknown =
            folders.filter(|folder| state.terminals.get(&folder.file_name().to_string_lossy()).is_none());
        let mut notes: Vec<LaunchNote> =
            unknown.filter_map(|folder| LaunchNote::read(&folder.path())).collect();
        notes.sort_by(|one, other| one.terminal.snapshot.created_at.cmp(&other.terminal.snapshot.created_at));
        for LaunchNote { mut terminal, run } in notes {
            tracing::info!(terminal = terminal.id(), "adopting a terminal that the database does not know");
            terminal.set_id(&state.free_terminal_id(terminal.id()));
            if let Status::Live { pid } = octodeck_terminal::status(&self.terminal_dir(&terminal.key)) {
                terminal.snapshot.process_id = Some(pid);
            }
            if let Some(mut record) = run.filter(|record| state.runs.get(&record.run.run_id).is_none()) {
                // What it has reported since its launch is still in its spool.
                (record.run.state, record.owed, record.has_reported) = (RunState::Working, None, false);
                record.run.terminal_id = terminal.id().to_owned();
                state.runs.insert(record.run.run_id.clone(), record);
            }
            state.terminals.insert(terminal.key.clone(), terminal);
        }
    }

    /// Terminals reach `octodeck` through a link, which each daemon points at its own binary.
    fn link_binary(&self) -> Result<()> {
        let link = self.linked_binary();
        if std::fs::read_link(&link).is_ok_and(|target| target == self.exe) {
            return Ok(());
        }
        let replace = |link: &Path| {
            let fresh = link.with_extension("new");
            std::fs::create_dir_all(self.bin_dir())?;
            let _ = std::fs::remove_file(&fresh);
            std::os::unix::fs::symlink(&self.exe, &fresh)?;
            std::fs::rename(fresh, link)
        };
        replace(&link).map_err(|error| Error::io("write", &link, &error))
    }

    pub(crate) fn bin_dir(&self) -> PathBuf {
        self.project.state_dir().join("bin")
    }

    pub(crate) fn linked_binary(&self) -> PathBuf {
        self.bin_dir().join("octodeck")
    }
}
