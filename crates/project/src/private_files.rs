//! Files and folders that only their owner can read.

use std::fs::{self, DirBuilder, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Makes the folder and its parents. One that exists already is closed to other users.
pub(crate) fn create_dir(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o700)))
        .map_err(Error::io("create", path))
}

/// Replaces the file in one step, so that a reader never sees part of it.
pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == content) {
        return Ok(());
    }
    let draft = draft_beside(path, content)?;
    draft.persist(path).map(drop).map_err(|failure| Error::io("write", path)(failure.error))
}

/// Writes the file unless it exists. Of several callers at once, exactly one writes.
pub(crate) fn create_once(path: &Path, content: &[u8]) -> Result<()> {
    match draft_beside(path, content)?.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(Error::io("write", path)(failure.error))
        }
        _ => Ok(()),
    }
}

fn draft_beside(path: &Path, content: &[u8]) -> Result<NamedTempFile> {
    NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))
        .and_then(|mut draft| draft.write_all(content).map(|()| draft))
        .map_err(Error::io("write", path))
}
