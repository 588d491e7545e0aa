//! Tentacles, terminals, runs, swarms and jobs: everything that the daemon does, with no HTTP in it.
//!
//! All state sits behind one lock and is written through to SQLite. A request changes the state and
//! records what is then owed; threads do the owed effects, each of which is safe to repeat. So a start-up
//! only has to pick up what the records say.

mod agent_events;
mod agent_start;
mod assignments;
mod caller;
mod clock;
mod command;
mod delivery;
mod error;
mod events;
mod jobs;
mod messages;
mod project;
mod publish;
mod remote;
mod runs;
mod signal;
mod start_up;
mod state;
mod store;
mod swarm;
mod table;
mod tentacles;
mod terminals;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};

use octodeck_git::Repo;
use octodeck_project::{Project, Settings};
use octodeck_tentacles::Tentacles;
use parking_lot::{Condvar, Mutex};
use tokio::sync::broadcast;

pub use caller::Caller;
pub use error::{Error, Kind, Result};
pub use events::{Scope, Subscription};
pub use project::agent_catalog;
pub use tentacles::tentacle_options;

/// Answers a request that a command inside a terminal sent through its holder.
type RequestHandler = Box<dyn Fn(Caller, &[u8]) -> Vec<u8> + Send + Sync>;

pub struct Engine {
    me: Weak<Self>,
    project: Project,
    /// The `octodeck` binary, as it was found at start-up.
    exe: PathBuf,
    port: u16,
    /// The last settings that could be read.
    settings: Mutex<Arc<Settings>>,
    repo: OnceLock<Repo>,
    tentacles: Tentacles,
    store: Arc<store::Store>,
    state: Mutex<state::State>,
    state_changed: Condvar,
    notices: broadcast::Sender<events::Notice>,
    list_cache: tentacles::ListCache,
    signals: signal::Signals,
    trials: Mutex<runs::conflicts::Trials>,
    request_handler: OnceLock<RequestHandler>,
    start_up_warnings: Vec<String>,
}

impl Engine {
    fn shared(&self) -> Arc<Self> {
        self.me.upgrade().expect("an engine exists only inside its Arc")
    }

    fn in_background(&self, name: &str, work: impl FnOnce(&Self) + Send + 'static) {
        let engine = self.shared();
        if let Err(error) = std::thread::Builder::new().name(name.to_owned()).spawn(move || work(&engine)) {
            tracing::error!(%error, name, "cannot start a thread");
        }
    }
}
