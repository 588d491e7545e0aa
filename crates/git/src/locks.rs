//! Git's lock files, which outlive a killed git, and our own locks, which do not.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::thread;
use std::time::{Duration, Instant};

use crate::Result;
use crate::checkout::LOCK;
use crate::error::At;
use crate::repo::BRANCH_PREFIXES;

/// Editors and shell prompts hold git's locks for moments; longer means a person is at work.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(10);

/// A lock on a file or folder. A child that shares it keeps it held if we are killed.
#[derive(Debug)]
pub(crate) struct Guard(File);

impl Guard {
    pub(crate) fn wait_for(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    /// `None` if someone else held it for all of `patience`.
    pub(crate) fn within(patience: Duration, path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        // Some network file systems have no locks, so nobody holds one there.
        let is_taken = wait_until(patience, || !matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
        Ok(is_taken.then(|| Self(file)))
    }

    pub(crate) fn share(&self) -> io::Result<File> {
        self.0.try_clone()
    }
}

impl Drop for Guard {
    /// Closing would not do while a child still has a copy of the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> Result<File> {
    File::open(path).or_else(|_| File::options().read(true).append(true).create(true).open(path)).at(path)
}

pub(crate) fn wait_until(patience: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() {
        if began.elapsed() >= patience {
            return false;
        }
        thread::sleep(PAUSE);
    }
    true
}

/// How long ago a file was last written.
pub(crate) fn age(path: &Path) -> Option<Duration> {
    Some(fs::symlink_metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// The lock file that made git fail, if one did.
pub(crate) fn that_stopped(output: &Output) -> Option<PathBuf> {
    let said = String::from_utf8_lossy(&output.stderr);
    let (before, _) = said.split_once(".lock': File exists").filter(|_| !output.status.success())?;
    Some(format!("{}.lock", before.rsplit_once("create '")?.1).into())
}

/// Deletes a lock that a killed git left on a worktree or ref of our own. The user's are never touched.
pub(crate) fn break_if_ours(lock: &Path) -> bool {
    let name = lock.to_string_lossy();
    let ref_name = name.rsplit_once("/refs/").map_or("", |(_, name)| name);
    let branch = ref_name.strip_prefix("heads/").unwrap_or_default();
    let is_ours = lock.with_file_name(LOCK).exists()
        || ref_name.starts_with("octodeck/")
        || BRANCH_PREFIXES.iter().any(|prefix| branch.starts_with(prefix));
    is_ours && age(lock).is_some_and(|age| age >= PATIENCE) && fs::remove_file(lock).is_ok()
}

/// Deletes a lock that a git of ours, started when `mark` was written, left on something shared.
/// A lock that is in use goes away by itself, and one from another time is someone else's.
pub(crate) fn break_if_left_since(mark: &Path, lock: &Path) {
    let written = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
    let (Some(began), Some(made)) = (written(mark), written(lock)) else { return };
    let is_from_then = made.duration_since(began).is_ok_and(|later| later < 2 * PATIENCE);
    let patience = PATIENCE.saturating_sub(age(lock).unwrap_or_default());
    if is_from_then && !wait_until(patience, || written(lock) != Some(made)) {
        let _ = fs::remove_file(lock);
    }
}
