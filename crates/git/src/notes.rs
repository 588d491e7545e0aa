//! What we remember about a worktree, kept in git's record of it so that it goes when that does.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::checkout::Checkout;
use crate::command::{fields, join_paths, path_of};
use crate::error::At;

impl Checkout {
    pub(crate) fn remember(&self, list: &str, paths: &[PathBuf]) -> Result<()> {
        replace(&self.git_dir.join(list), &join_paths(paths))
    }

    pub(crate) fn recall(&self, list: &str) -> Vec<PathBuf> {
        fields(&fs::read(self.git_dir.join(list)).unwrap_or_default()).map(path_of).collect()
    }

    pub(crate) fn write_note(&self, name: &str, note: &impl Serialize) -> Result<()> {
        write(&self.git_dir.join(name), note)
    }

    pub(crate) fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        read(&self.git_dir.join(name))
    }

    pub(crate) fn drop_note(&self, name: &str) {
        let _ = fs::remove_file(self.git_dir.join(name));
    }
}

pub(crate) fn write(file: &Path, note: &impl Serialize) -> Result<()> {
    replace(file, &serde_json::to_vec(note).map_err(Into::into).at(file)?)
}

pub(crate) fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// Writes a file whole or not at all.
pub(crate) fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    let draft = file.with_added_extension("draft");
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, file)).at(file)
}
