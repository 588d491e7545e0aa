//! Removes worktrees, after saving whatever in them has not been merged.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::At;
use crate::repo::branch_ref;
use crate::{Change, Enclosure, Error, Repo, Result, Site};

/// Ends the name of a worktree, or begins that of its record, while it is being deleted.
pub(crate) const DOOMED_FILES: &str = "removing";
pub(crate) const DOOMED_RECORD: &str = "octodeck-removing-";

impl Repo {
    /// Removes a worktree and its branch. Work that is not in `landed`, the change that was merged, is
    /// saved first, and its ref is returned. A repeated call returns the same ref.
    pub fn remove_worktree(
        &self,
        site: &Site,
        start: Option<&str>,
        landed: Option<&Change>,
        save_name: &str,
    ) -> Result<Option<String>> {
        let writing = self.find_worktree(site.worktree)?.map(|found| found.lock()).transpose()?;
        let saved = match self.save(site, start, landed, save_name)? {
            None => self.saved_refs(save_name)?.0.pop().map(|(reference, _)| reference),
            saved => saved,
        };
        drop(writing);
        if landed.is_some() {
            self.remove_and_keep_files(site.worktree)?;
        }
        self.throw_away(site).map(|()| saved)
    }

    /// Removes a worktree and its branch, and saves nothing.
    pub fn throw_away(&self, site: &Site) -> Result<()> {
        let tip = self.find_tip(site.branch)?;
        self.remove_checkout(site.worktree)?;
        // The user may have checked the branch out after deleting the worktree.
        if let Some(tip) = &tip
            && self.current_branch()?.as_deref() != Some(site.branch)
        {
            self.delete_branch(&branch_ref(site.branch)?, tip)?;
        }
        // A git that was killed just after it deleted the branch leaves this.
        if tip.is_none() {
            let _ = fs::remove_file(self.common_dir.join(format!("{}.lock", branch_ref(site.branch)?)));
        }
        Ok(())
    }

    /// Removes a worktree and saves nothing.
    pub fn remove_checkout(&self, path: &Path) -> Result<()> {
        self.remove_files(path)?;
        Enclosure::beside(path).remove()
    }

    /// Whatever is made at `path` next is confined, if this was.
    pub(crate) fn remove_files(&self, path: &Path) -> Result<()> {
        let worktree = self.worktree(path).ok();
        let _no_git = worktree.as_ref().map(|found| found.wait_for_earlier_git()).transpose()?;
        let git_dir = worktree.map(|found| found.git_dir).or_else(|| self.git_dir_for(path));
        let records = self.common_dir.join("worktrees");
        let was_linked =
            fs::read_to_string(path.join(".git")).is_ok_and(|it| it.contains(&*records.to_string_lossy()));
        if path.canonicalize().is_ok_and(|path| path == self.top()) {
            return Err(Error::NotAWorktree(path.to_owned()));
        }
        if git_dir.is_none() && !was_linked {
            // Refuses a folder that holds anything else.
            self.find_worktree(path)?;
        }
        // Renamed first, since after a crash a half-deleted worktree would look like new work.
        let doomed = path.with_added_extension(DOOMED_FILES);
        remove_folder(&doomed)?;
        if path.exists() {
            fs::rename(path, &doomed).at(path)?;
        }
        git_dir.map(|git_dir| self.forget(&git_dir)).transpose()?;
        remove_folder(&doomed)
    }

    /// Drops git's record of one worktree. `git worktree prune` would also drop the user's own
    /// worktrees that are on a disk which is not mounted.
    pub(crate) fn forget(&self, git_dir: &Path) -> Result<()> {
        let _records = self.worktree_records.lock();
        self.drop_record(git_dir)
    }

    /// Moved out of git's sight first, since git dies on a half-deleted record.
    pub(crate) fn drop_record(&self, git_dir: &Path) -> Result<()> {
        let name = git_dir.file_name().unwrap_or_default().display();
        let doomed = self.common_dir.join(format!("{DOOMED_RECORD}{name}"));
        remove_folder(&doomed)?;
        fs::rename(git_dir, &doomed).at(git_dir)?;
        remove_folder(&doomed)
    }

    pub(crate) fn delete_branch(&self, reference: &str, tip: &str) -> Result<()> {
        self.run_deleting_refs(self.git("update-ref -d").args([reference, tip]))
    }
}

/// Removes a folder if it exists, also one with read-only folders in it, such as Go's module cache.
pub fn remove_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            let mut pending: Vec<PathBuf> = vec![folder.to_owned()];
            while let Some(dir) = pending.pop() {
                fs::set_permissions(&dir, Permissions::from_mode(0o700)).at(&dir)?;
                let entries = fs::read_dir(&dir).at(&dir)?.flatten();
                let dirs = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
                pending.extend(dirs.map(|entry| entry.path()));
            }
            fs::remove_dir_all(folder).at(folder)
        }
        removed => removed.at(folder),
    }
}
