//! Makes the worktrees of workers and of the merge queue.

use std::fs;
use std::path::Path;

use crate::checkout::Checkout;
use crate::error::At;
use crate::remove::remove_folder;
use crate::repo::branch_ref;
use crate::{Error, Repo, Result};

/// Present in git's folder for a worktree once that is complete.
const READY: &str = "octodeck-ready";

impl Repo {
    /// Makes a worktree on `branch`, which is made at the commit `start` if it is missing.
    ///
    /// Returns whether the files are new, so that `setup` has yet to run. An existing worktree is
    /// left as it is, and one that was deleted by hand comes back from its branch.
    pub fn add_worktree(&self, path: &Path, branch: &str, start: &str) -> Result<bool> {
        let reference = branch_ref(branch)?;
        if self.find_worktree(path)?.is_some_and(|worktree| worktree.has(READY)) {
            return Ok(false);
        }
        let new_at = match self.find_tip(branch)? {
            Some(_) => None,
            None => Some(self.commit_id(start)?),
        };
        let made = match &new_at {
            Some(start) => self.create(path, &["--no-track", "-b", branch], start),
            None => self.create(path, &[], branch),
        };
        if let (Err(_), Some(start)) = (&made, &new_at) {
            // The first error is the one to tell.
            let _ = self.git("update-ref -d").args([&reference, start]).run();
        }
        made.map(|()| true)
    }

    /// Puts exactly `commit` into the merge queue's worktree, keeping ignored files such as build
    /// caches. Returns whether the worktree is new, so that `setup` has yet to run.
    pub fn checkout_integration(&self, path: &Path, commit: &str) -> Result<bool> {
        let commit = self.commit_id(commit)?;
        let fresh = !self.find_worktree(path)?.is_some_and(|worktree| worktree.has(READY));
        if fresh {
            self.create(path, &["--detach"], &commit)?;
        }
        let worktree = self.worktree(path)?;
        worktree.git("checkout --quiet --force --detach").arg(&commit).run()?;
        self.tidy(&worktree)?;
        // A later commit may need a file that the user has listed since.
        self.copy_included(&worktree)?;
        Ok(fresh)
    }

    /// Puts a worktree and its branch at `commit`, dropping all other work but ignored files.
    /// Call [`Repo::save`] first if that work matters.
    pub fn reset(&self, worktree: &Path, commit: &str) -> Result<()> {
        let worktree = self.worktree(worktree)?;
        let _writing = worktree.lock()?;
        worktree.git("reset --quiet --hard").arg(self.commit_id(commit)?).run()?;
        self.tidy(&worktree)?;
        self.copy_included(&worktree)
    }

    fn tidy(&self, worktree: &Checkout) -> Result<()> {
        worktree.git("clean --quiet -ffd").run()?;
        worktree.fill_submodules(self.top())
    }

    /// The worktree at `path`, with its link to git mended if that was deleted. `None` if there is
    /// nothing, and an error if there is something else.
    pub(crate) fn find_worktree(&self, path: &Path) -> Result<Option<Checkout>> {
        if let Ok(worktree) = self.worktree(path) {
            return Ok(Some(worktree));
        }
        if !path.exists() || fs::read_dir(path).at(path)?.next().is_none() {
            return Ok(None);
        }
        let link = path.join(".git");
        match self.git_dir_for(path) {
            Some(git_dir) if !link.exists() => {
                let text = [b"gitdir: ", git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat();
                fs::write(&link, text).at(&link)?;
                self.worktree(path).map(Some)
            }
            _ => Err(Error::NotAWorktree(path.to_owned())),
        }
    }

    /// Makes a worktree, or completes one that a crash left half made.
    fn create(&self, path: &Path, options: &[&str], revision: &str) -> Result<()> {
        let path = std::path::absolute(path).at(path)?;
        let registered = self.register(&path, options, revision)?;
        let worktree = self.worktree(&path)?;
        let filled = self.fill(&worktree);
        if filled.is_err() && registered {
            let _ = remove_folder(&worktree.top).and(self.forget(&worktree.git_dir));
        }
        filled
    }

    /// The quick step that cannot run in parallel. Returns whether it was needed.
    fn register(&self, path: &Path, options: &[&str], revision: &str) -> Result<bool> {
        let _records = self.worktree_records.lock();
        if self.worktree(path).is_ok() {
            return Ok(false);
        }
        if let Some(stale) = self.git_dir_for(path) {
            remove_folder(&stale)?;
        }
        let add = self.git("worktree add --quiet --no-checkout").args(options);
        add.arg("--").arg(path).arg(revision).run().map(|_| true)
    }

    fn fill(&self, worktree: &Checkout) -> Result<()> {
        if !worktree.has("index") {
            worktree.git("reset --quiet --hard").run()?;
        }
        worktree.fill_submodules(self.top())?;
        self.copy_included(worktree)?;
        // A project folder with no tracked file is not in the commit.
        let workdir = self.workdir_in(&worktree.top);
        fs::create_dir_all(&workdir).at(&workdir)?;
        worktree.remember(READY, &[])
    }

    /// Drops git's record of one worktree. `git worktree prune` would also drop the user's own
    /// worktrees that are on a disk which is not mounted.
    pub(crate) fn forget(&self, git_dir: &Path) -> Result<()> {
        let _records = self.worktree_records.lock();
        remove_folder(git_dir)
    }
}
