//! What the daemon tells a relay, and hears back, through files in the terminal's folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use octodeck_agents::{AgentConfig, Permissions};
use octodeck_api::Role;
use octodeck_terminal::Exit;
use serde::{Deserialize, Serialize};

use crate::files::{make_dir, read_json, replace, write_json};
use crate::{Result, Workspace};

const ORDER: &str = "relay.json";
const OUTCOME: &str = "relay-outcome.json";
const WAITING: &str = "relay-waiting";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Order {
    pub workspace: Workspace,
    /// Runs first in a far workspace that is new.
    pub setup: Option<Script>,
    pub setup_limit: Duration,
    pub task: Task,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Task {
    Agent(Box<AgentTask>),
    Script(Script),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Script {
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AgentTask {
    pub name: String,
    pub config: AgentConfig,
    pub permissions: Permissions,
    pub role: Role,
    pub terminal_id: String,
    pub item_text: Option<String>,
    /// For an agent that knows nothing yet.
    pub prompt: Option<String>,
    /// Used instead, if the conversation is still on the far side.
    pub resume: Option<Resume>,
    /// Its files are copied over, and the prompt names the copies.
    pub tentacle_dir: Option<PathBuf>,
    /// Likewise, for the documents beside its list.
    pub documents_dir: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Resume {
    pub session: String,
    pub prompt: Option<String>,
}

/// Why a relay ended without its program's own exit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    /// Such as an evicted pod: another attempt may do better.
    Lost(String),
    /// Such as a wrong version: a person must act first.
    CannotGoOn(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Placed {
    pub(crate) token: String,
    pub(crate) order: Order,
}

/// Written once the far program is known to be over.
#[derive(Serialize, Deserialize)]
struct Outcome {
    token: String,
    failure: Option<Failure>,
    /// What ended the far program, which the relay's exit code cannot tell.
    signal: Option<String>,
}

impl Order {
    /// Leaves the order in a terminal's folder, for `octodeck relay <dir>` to carry out.
    pub fn place(self, dir: &Path) -> Result<()> {
        make_dir(dir)?;
        note_waiting(dir, None);
        write_json(&dir.join(ORDER), &Placed { token: uuid::Uuid::new_v4().to_string(), order: self })
    }
}

impl Placed {
    pub(crate) fn read(dir: &Path) -> Option<Self> {
        read_json(&dir.join(ORDER))
    }

    pub(crate) fn conclude(
        &self,
        dir: &Path,
        failure: Option<Failure>,
        signal: Option<String>,
    ) -> Result<()> {
        note_waiting(dir, None);
        write_json(&dir.join(OUTCOME), &Outcome { token: self.token.clone(), failure, signal })
    }

    fn outcome(&self, dir: &Path) -> Option<Outcome> {
        read_json(&dir.join(OUTCOME)).filter(|outcome: &Outcome| outcome.token == self.token)
    }
}

/// Why the relay in `dir` gave up, if it did.
pub fn failure(dir: &Path) -> Option<Failure> {
    Placed::read(dir)?.outcome(dir)?.failure
}

/// Corrects the exit of the terminal in `dir`, if it relayed a program that a signal ended.
pub fn as_on_runner(dir: &Path, exit: Exit) -> Exit {
    match Placed::read(dir).and_then(|placed| placed.outcome(dir)?.signal) {
        Some(signal) => Exit { code: None, signal: Some(signal), ..exit },
        None => exit,
    }
}

/// What the relay in `dir` waits for, as a sentence. It pokes the daemon when this changes.
pub fn waiting_for(dir: &Path) -> Option<String> {
    fs::read_to_string(dir.join(WAITING)).ok()
}

pub(crate) fn note_waiting(dir: &Path, reason: Option<&str>) {
    // The note is only for show.
    let path = dir.join(WAITING);
    match reason {
        Some(reason) => drop(replace(&path, reason.as_bytes())),
        None => drop(fs::remove_file(path)),
    }
    octodeck_terminal::poke(dir);
}

/// Call this once the terminal in `dir` has ended. If its relay was stopped, this stops the far
/// program too, and brings its files home. It does nothing for a local terminal, or a second time.
pub fn halt(dir: &Path) -> Result<()> {
    let Some(placed) = Placed::read(dir).filter(|placed| placed.outcome(dir).is_none()) else {
        return Ok(());
    };
    if matches!(octodeck_terminal::status(dir), octodeck_terminal::Status::Live { .. }) {
        return Ok(());
    }
    placed.order.workspace.stop(Some(&placed.token))?;
    // A newer order may have come meanwhile, whose outcome this must not replace.
    match Placed::read(dir).is_some_and(|now| now.token == placed.token) {
        true => placed.conclude(dir, None, None),
        false => Ok(()),
    }
}
