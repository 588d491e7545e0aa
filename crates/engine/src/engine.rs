//! The handle: opening an engine, starting its loop, asking it, and closing it.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;

use bytes::Bytes;
use octodeck_api::Tentacle;
use octodeck_core::{Input, Request, State, Stored, TentacleId};
use octodeck_project::{Project, Settings};
use octodeck_tentacles::{Change, Tentacles};
use parking_lot::Mutex;

use crate::board::Board;
use crate::effects::{Edge, Surroundings};
use crate::error::{Error, Kind, Result};
use crate::host::Host;
use crate::mailbox::{Mail, Mailbox, Response};
use crate::main_loop::MainLoop;
use crate::store::{self, Store, Upgrade};
use crate::{clock, lists, settings};

pub struct Engine {
    pub(crate) host: Arc<Host>,
    pub(crate) board: Arc<Board>,
    pub(crate) mailbox: Mailbox,
    pub(crate) start_up_warnings: Vec<String>,
    /// The list of all tentacles as JSON, which is asked for far more often than it changes.
    pub(crate) cached_tentacles: Mutex<Option<CachedTentacles>>,
    pub(crate) edge: OnceLock<Weak<dyn Edge>>,
    stage: Mutex<Stage>,
}

pub(crate) struct CachedTentacles {
    pub(crate) version: u64,
    pub(crate) cards: Vec<Arc<Tentacle>>,
    pub(crate) json: Bytes,
}

enum Stage {
    Opened { saved: Stored, inbox: Receiver<Mail> },
    Running(JoinHandle<()>),
    Closed,
}

impl Engine {
    /// Reads the store and the tentacles. The caller holds the project's daemon lock.
    /// `exe` is the `octodeck` binary, and `port` the one that the API will be on.
    pub fn open(project: Project, exe: PathBuf, port: u16) -> Result<Arc<Self>> {
        let settings = Settings::load(&project)?;
        let upgrade = Upgrade::new(&project, &settings);
        let opened = Store::open(&project.state_dir().join("octodeck.db"), &upgrade)?;
        let (store, saved) = (Arc::new(opened.store), opened.stored);
        let mut stored = saved.clone();
        store::adopt_unknown_terminals(&mut stored, &store, &project.state_dir().join("terminals"), &upgrade);

        let (board, (mailbox, inbox)) = (Arc::new(Board::new(project.worktrees_dir())), Mailbox::new());
        let (watchers_board, watchers_mailbox) = (board.clone(), mailbox.clone());
        let on_change = move |(Change::Updated(id) | Change::Deleted(id))| {
            // Straight to the subscribers, so that a save reaches the deck however busy the loop is.
            watchers_board.announce_tentacle(&id);
            watchers_mailbox.send(Mail::ListChanged);
        };
        let tentacles =
            Tentacles::open(settings::tentacle_options(&project, &settings), store.clone(), on_change)?;
        let read = |id: &TentacleId| lists::reading(tentacles.get(id).as_deref());
        board
            .publish(State::restore(stored, read, uuid::Uuid::new_v4().as_u64_pair().0, clock::now()).into());

        drop(upgrade);
        let host = Arc::new(Host::new(project, settings, (exe, port), tentacles, store));
        host.link_binary()?;
        Ok(Arc::new(Self {
            host,
            board,
            mailbox,
            start_up_warnings: opened.warnings,
            cached_tentacles: Mutex::default(),
            edge: OnceLock::new(),
            stage: Mutex::new(Stage::Opened { saved, inbox }),
        }))
    }

    /// Starts the loop, which picks up whatever an earlier daemon left under way. Call it once.
    pub fn start(&self, edge: Arc<dyn Edge>) -> Result<()> {
        let mut stage = self.stage.lock();
        let Stage::Opened { saved, inbox } = std::mem::replace(&mut *stage, Stage::Closed) else {
            return Err(Error::new(Kind::Conflict, "engine_started", "The engine has been started before"));
        };
        self.edge.get_or_init(|| Arc::downgrade(&edge));
        let (host, mailbox) = (self.host.clone(), self.mailbox.clone());
        let surroundings = Arc::new(Surroundings { host, mailbox, edge, trial_merges: Mutex::default() });
        let main_loop =
            MainLoop::new(State::clone(&self.board.state()), saved, surroundings, self.board.clone());
        let thread =
            std::thread::Builder::new().name("engine".to_owned()).spawn(move || main_loop.run(&inbox));
        *stage = Stage::Running(thread.map_err(|error| Error::new(Kind::Unavailable, "no_thread", error))?);
        Ok(())
    }

    /// Saves, and lets go of the holders, whose programs run on. Later requests are refused.
    pub fn close(&self) {
        if let Stage::Running(thread) = std::mem::replace(&mut *self.stage.lock(), Stage::Closed) {
            self.mailbox.send(Mail::Close);
            // A panic there has been logged already.
            let _ = thread.join();
        }
        self.host.tentacles.flush();
    }

    /// Blocks until it is saved, and what it set going has settled.
    pub(crate) fn request(&self, request: Request) -> Result<Response> {
        self.mailbox.ask(Input::Request(request))
    }

    /// What would come of a request, on a copy of the state.
    pub(crate) fn rehearse(&self, request: Request) -> Result<Response> {
        let mut state = State::clone(&self.board.state());
        if let Some(id) = request.tentacle() {
            state.apply(
                Input::List(id.clone(), lists::reading(self.host.tentacles.get(id).as_deref())),
                clock::now(),
            )?;
        }
        let answer = state.apply(Input::Request(request), clock::now())?.answer;
        Ok(Response { answer, awaited: Vec::new(), states: vec![state.into()] })
    }
}
