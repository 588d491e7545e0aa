//! A terminal's folder, where the daemon and the agent meet.
//!
//! The daemon writes the files at the top. The agent's side writes only under `agent/`, so that is
//! all a sandbox has to allow, and all a remote runner has to bring back.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::At;
use crate::{Assignment, Event, Plan, PlanError, Result, block, spool};

const ASSIGNMENT: &str = "assignment.json";
const PLAN: &str = "agent/plan.md";
const SPOOL: &str = "agent/spool.jsonl";

#[derive(Debug, Clone)]
pub struct TerminalFolder {
    dir: PathBuf,
}

impl TerminalFolder {
    /// The variable that names the folder inside a terminal.
    pub const VARIABLE: &str = "OCTODECK_TERMINAL_DIR";
    /// The plan's limit where no assignment gives one.
    pub const DEFAULT_PLAN_LIMIT: usize = 50_000;
    /// The files that the daemon writes for the agent's side to read.
    pub const FROM_DAEMON: [&str; 3] = [ASSIGNMENT, crate::mail::INBOX, crate::requests::ANSWERS];

    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// The folder of the terminal that this process runs in.
    pub fn from_environment() -> Option<Self> {
        std::env::var_os(Self::VARIABLE).filter(|dir| !dir.is_empty()).map(Self::new)
    }

    /// Holds copies of the documents beside a worker's list, if there are any.
    pub fn documents_dir(&self) -> PathBuf {
        self.dir().join("documents")
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Makes the folder if need be. Writing the same assignment again costs only a read.
    pub fn write_assignment(&self, assignment: &Assignment) -> Result<()> {
        if self.assignment().as_ref() == Some(assignment) {
            return Ok(());
        }
        self.create()?;
        self.write_json(ASSIGNMENT, assignment).map(drop)
    }

    pub fn assignment(&self) -> Option<Assignment> {
        self.read_json(ASSIGNMENT)
    }

    pub fn plan(&self) -> Result<Plan> {
        let path = self.dir.join(PLAN);
        match agents_file().read(true).open(&path).and_then(io::read_to_string) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Plan::default()),
            read => read.map(Plan::new).at(&path),
        }
    }

    /// Reads, changes, measures and writes the plan under one lock. On an error nothing changes.
    pub fn change_plan(&self, change: impl FnOnce(&Plan) -> Result<Plan, PlanError>) -> Result<Plan> {
        let _lock = self.lock("plan")?;
        let limit = self.assignment().map_or(Self::DEFAULT_PLAN_LIMIT, |assignment| assignment.plan_limit);
        let old = self.plan()?;
        let new = change(&old)?.within(limit)?;
        if new != old {
            self.write(PLAN, new.text().as_bytes())?;
            self.append(&Event::PlanChanged)?;
        }
        Ok(new)
    }

    pub fn clear_plan(&self) -> Result<()> {
        self.change_plan(|_| Ok(Plan::default())).map(drop)
    }

    /// The `<current_todos>` block; empty when it has no lines or injection is off.
    pub fn block(&self) -> Result<String> {
        Ok(match self.assignment() {
            Some(Assignment { inject: false, .. }) => String::new(),
            Some(Assignment { items, .. }) => block::render(&items, &self.plan()?),
            None => block::render(&[], &self.plan()?),
        })
    }

    /// Spools an event, and tells the daemon if there is one.
    pub fn append(&self, event: &Event) -> Result<()> {
        self.append_all(std::slice::from_ref(event))
    }

    pub(crate) fn append_all(&self, events: &[Event]) -> Result<()> {
        self.ensure_agent_dir()?;
        let path = self.dir.join(SPOOL);
        spool::append(&path, events).at(&path)?;
        octodeck_terminal::poke(&self.dir);
        Ok(())
    }

    /// The events from a byte offset on, each with the offset that follows it.
    pub fn read_from(&self, offset: u64) -> Result<Vec<(Event, u64)>> {
        let path = self.dir.join(SPOOL);
        spool::read_from(&path, offset).at(&path)
    }

    pub fn agent_dir(&self) -> PathBuf {
        self.dir.join("agent")
    }

    pub(crate) fn create(&self) -> Result<()> {
        let dir = self.agent_dir();
        DirBuilder::new().recursive(true).mode(0o700).create(&dir).at(&dir)
    }

    /// Unlike `create`, this lets no late hook bring back the folder of a removed terminal.
    fn ensure_agent_dir(&self) -> Result<()> {
        let dir = self.agent_dir();
        match DirBuilder::new().mode(0o700).create(&dir) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            created => created.at(&dir),
        }
    }

    /// Holds the named lock until the file is dropped.
    pub(crate) fn lock(&self, name: &str) -> Result<File> {
        self.ensure_agent_dir()?;
        let path = self.lock_path(name);
        let file = agents_file().append(true).create(true).open(&path).at(&path)?;
        file.lock().at(&path)?;
        Ok(file)
    }

    pub(crate) fn lock_path(&self, name: &str) -> PathBuf {
        self.agent_dir().join(format!("{name}.lock"))
    }

    /// Replaces a file, so that a reader sees all of the old or all of the new.
    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.dir.join(name);
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&self.dir)).at(&path)?;
        file.write_all(bytes).at(&path)?;
        file.persist(&path).map_err(|failure| failure.error).at(&path)?;
        Ok(path)
    }

    pub(crate) fn write_json(&self, name: &str, value: &impl Serialize) -> Result<PathBuf> {
        let bytes = serde_json::to_vec(value).map_err(io::Error::from).at(&self.dir.join(name))?;
        self.write(name, &bytes)
    }

    pub(crate) fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let mut bytes = Vec::new();
        agents_file().read(true).open(self.dir.join(name)).ok()?.read_to_end(&mut bytes).ok()?;
        serde_json::from_slice(&bytes).ok()
    }
}

/// A sandboxed agent could put a link or a pipe in such a file's place, to have the daemon use another or hang.
pub(crate) fn agents_file() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}
