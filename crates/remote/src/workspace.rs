//! A run's place on a runner, as home sees it: finding it, exchanging files with it, removing it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use octodeck_git::Mirror;
use octodeck_project::Runner;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::error::At;
use crate::host::{self, Host, Presence};
use crate::link::Link;
use crate::protocol::{Address, Call, Opened, Parcel, WORKTREE};
use crate::{Error, Result, files};

const RECORD: &str = "workspace.json";
/// Exists once the far side may have been given a place, and once it may hold files.
const CLAIMED: &str = "claimed";
const REACHED: &str = "reached";

/// An exchange fails if the worker changes a file at the wrong moment, and then works when repeated.
const EXCHANGE_TRIES: u32 = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Workspace {
    /// Lower-case letters, digits and `-`. It names the far folder and the Job.
    pub id: String,
    /// Tells this project from others on the same machine.
    pub project_key: String,
    pub runner: Runner,
    pub branch: String,
    /// The run's local worktree, and the project's folder below its top.
    pub worktree: PathBuf,
    pub subfolder: PathBuf,
    /// A folder of its own for what home must remember.
    pub state_dir: PathBuf,
}

impl Workspace {
    /// The workspace remembered in `state_dir`, whatever the settings say by now.
    pub fn recall(state_dir: &Path) -> Option<Self> {
        files::read_json(&state_dir.join(RECORD))
    }

    /// Records this workspace, unless an earlier one holds work: that one stands until it is closed.
    pub fn remember(self) -> Result<Self> {
        match Self::recall(&self.state_dir) {
            Some(earlier) if earlier.runner == self.runner || earlier.has(REACHED) => return Ok(earlier),
            // Its settings were wrong, and have been corrected.
            Some(earlier) if earlier.has(CLAIMED) => drop(earlier.host().remove(&earlier.id)),
            _ => {}
        }
        files::make_dir(&self.state_dir)?;
        files::write_json(&self.state_dir.join(RECORD), &self)?;
        Ok(self)
    }

    /// Stops everything there, brings its files into the worktree, and only then removes it.
    /// Safe to repeat.
    pub fn close(&self) -> Result<()> {
        if let Some(link) = self.stop(None)? {
            link.call::<()>(Call::Remove)?;
        }
        if self.has(CLAIMED) {
            self.host().remove(&self.id)?;
        }
        self.abandon()
    }

    /// Forgets the workspace, and leaves the far side as it is.
    pub fn abandon(&self) -> Result<()> {
        self.mirror()?.forget()?;
        octodeck_git::remove_folder(&self.state_dir).map_err(Error::from)
    }

    /// Stops one program, or all, and fetches the files. `None` if there is no far workspace.
    pub(crate) fn stop(&self, token: Option<&str>) -> Result<Option<Link>> {
        if !self.has(REACHED) {
            return Ok(None);
        }
        let Presence::Ready(command) = self.host().find(&self.id)? else { return Ok(None) };
        let (link, mirror) = (Link::open(self.host(), command, None)?, self.mirror()?);
        let opened = self.open(&link, &mirror)?;
        link.call::<()>(Call::Stop { token: token.map(str::to_owned) })?;
        if opened.is_filled {
            let _only = self.lock()?;
            self.fetch(&link, &mirror)?;
        }
        Ok(Some(link))
    }

    pub(crate) fn host(&self) -> &dyn Host {
        host::of(&self.runner)
    }

    pub(crate) fn mirror(&self) -> Result<Mirror> {
        Ok(Mirror::open(&self.worktree, &self.id)?)
    }

    /// Gives the workspace a place on its host, in place of one that has ended.
    pub(crate) fn claim(&self) -> Result<()> {
        let (_only, host) = (self.lock()?, self.host());
        match host.find(&self.id)? {
            Presence::Ready(_) | Presence::Pending(_) => return Ok(()),
            Presence::Ended(_) => host.remove(&self.id)?,
            Presence::Missing => {}
        }
        // Whatever an earlier place held is gone with it.
        let _ = fs::remove_file(self.state_dir.join(REACHED));
        self.mark(CLAIMED)?;
        host.create(&self.id)
    }

    /// Opens the far workspace, and fills it with the worktree's history and files if it is new.
    pub(crate) fn enter(&self, link: &Link, mirror: &Mirror) -> Result<Opened> {
        let _only = self.lock()?;
        self.mark(REACHED)?;
        let opened = self.open(link, mirror)?;
        if !opened.is_filled
            && let Some(parcel) = mirror.pack(None)?.parcel
        {
            // Before the parcel, which marks the far side as filled.
            for name in mirror.included().iter().filter(|_| self.runner.carries_included() == Some(true)) {
                if let Ok(bytes) = fs::read(self.worktree.join(name)) {
                    link.call_with::<()>(Call::Put { path: Path::new(WORKTREE).join(name) }, &bytes)?;
                }
            }
            // First, so that a far side that is filled always has the agreed parcel.
            mirror.agree(&parcel)?;
            send(link, mirror, parcel, None)?;
        }
        Ok(opened)
    }

    /// Makes both sides the same. Gives the nested repositories whose work could not be fetched.
    pub(crate) fn exchange(&self, link: &Link, mirror: &Mirror) -> Result<Vec<String>> {
        let _only = self.lock()?;
        let once = || {
            let left_out = self.fetch(link, mirror)?;
            let since = mirror.agreed()?;
            if let Some(parcel) = mirror.pack(since.as_deref())?.parcel {
                send(link, mirror, parcel.clone(), since)?;
                mirror.agree(&parcel)?;
            }
            Ok(left_out)
        };
        (1..EXCHANGE_TRIES).fold(once(), |outcome, _| match outcome {
            Err(Error::Far(_) | Error::Git(_)) => once(),
            outcome => outcome,
        })
    }

    fn fetch(&self, link: &Link, mirror: &Mirror) -> Result<Vec<String>> {
        let (parcel, bundle) = link.call_with::<Parcel>(Call::Pack { since: mirror.agreed()? }, &[])?;
        if let Some(commit) = &parcel.commit {
            mirror.read_bundle(bundle.ok_or(io::ErrorKind::NotFound).at("the far bundle")?.path())?;
            mirror.take_in(commit)?;
        }
        Ok(parcel.left_out)
    }

    fn open(&self, link: &Link, mirror: &Mirror) -> Result<Opened> {
        link.call(Call::Open(Address {
            project: self.host().project_folder(&self.project_key).to_owned(),
            id: self.id.clone(),
            branch: self.branch.clone(),
            shape: mirror.shape()?,
        }))
    }

    /// A worker's relay, a check's relay and the daemon may all come at once.
    fn lock(&self) -> Result<File> {
        files::lock(&self.state_dir.join("lock"))
    }

    fn has(&self, mark: &str) -> bool {
        self.state_dir.join(mark).exists()
    }

    fn mark(&self, mark: &str) -> Result<()> {
        files::replace(&self.state_dir.join(mark), &[])
    }
}

fn send(link: &Link, mirror: &Mirror, parcel: String, since: Option<String>) -> Result<()> {
    let bundle = NamedTempFile::new().at(std::env::temp_dir())?;
    mirror.write_bundle(&parcel, since.as_deref(), bundle.path())?;
    link.sender.send_file(bundle.path())?;
    link.call(Call::Unpack { parcel, since })
}
