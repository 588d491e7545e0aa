//! An object store of our own, so that looking at work adds nothing to the user's `.git`.
//!
//! The store reads the repository's objects, but never the other way round: git would skip writing
//! an object that it can already read, and leave the repository depending on the store.

use std::fs;
use std::path::Path;

use crate::checkout::Checkout;
use crate::error::At;
use crate::objects::Objects;
use crate::{Repo, Result, notes, remove_folder};

impl Repo {
    /// Sends snapshots, trial merges and scratch files to `dir`, which is made if it is missing.
    pub fn with_store(mut self, dir: &Path) -> Result<Self> {
        fs::create_dir_all(dir).at(dir)?;
        let dir = dir.canonicalize().at(dir)?;
        let (objects, scratch) = (dir.join("objects"), dir.join("scratch"));
        for folder in [&objects.join("info"), &scratch] {
            fs::create_dir_all(folder).at(folder)?;
        }
        let users = self.common_dir.join("objects");
        notes::replace(&objects.join("info/alternates"), users.as_os_str().as_encoded_bytes())?;
        self.home.scratch = scratch;
        self.view = Checkout { store: Some(objects), ..self.home.clone() };
        self.objects = Objects::new(self.view.clone());
        self.state_dir = Some(dir);
        self.install_stash_shim()?;
        Ok(self)
    }

    /// Deletes every snapshot and trial merge.
    pub fn clear_store(&self) -> Result<()> {
        let Some(store) = &self.view.store else { return Ok(()) };
        for entry in fs::read_dir(store).at(store)?.flatten() {
            if entry.file_name() != "info" && entry.path().is_dir() {
                remove_folder(&entry.path())?;
            }
        }
        self.objects.restart();
        Ok(())
    }

    /// `checkout`, with new objects going to the store.
    pub(crate) fn looking_at(&self, checkout: &Checkout) -> Checkout {
        Checkout { store: self.view.store.clone(), ..checkout.clone() }
    }
}
