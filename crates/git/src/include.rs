//! Copies untracked files into a worktree: those that `.worktreeinclude` lists, and the hooks.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::command::{Git, fields, path_of};
use crate::error::At;
use crate::{Repo, Result};

/// The remembered list of copied files.
pub(crate) const INCLUDED: &str = "octodeck-included";

impl Repo {
    pub(crate) fn copy_included(&self, worktree: &Checkout) -> Result<()> {
        let files = self.included()?;
        if files.is_empty() { Ok(()) } else { self.copy_into(worktree, files.into_iter()) }
    }

    pub(crate) fn included(&self) -> Result<Vec<PathBuf>> {
        let mut files = self.included_under(Path::new(""))?;
        if !self.prefix.as_os_str().is_empty() {
            files.extend(self.included_under(&self.prefix)?);
        }
        if files.is_empty() {
            return Ok(files);
        }
        // The worktree may be of another branch, which tracks a file that is ignored here.
        let (_, ignored) = self.git("check-ignore -z --stdin").input_paths(&files).ask()?;
        Ok(fields(&ignored).map(path_of).collect())
    }

    /// Copies those of the user's `files` that the worktree lacks. They never count as work.
    pub(crate) fn copy_into(&self, worktree: &Checkout, files: impl Iterator<Item = PathBuf>) -> Result<()> {
        let new: Vec<_> = files.filter(|file| is_free(&worktree.top, file)).collect();
        let mut copies = [worktree.recall(INCLUDED), new.clone()].concat();
        copies.sort();
        copies.dedup();
        worktree.remember(INCLUDED, &copies)?;
        new.iter().try_for_each(|file| copy(&self.top().join(file), &worktree.top.join(file)))
    }

    /// The untracked files that match the list in `folder`, which is relative to the top.
    fn included_under(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let dir = self.top().join(folder);
        if !dir.join(".worktreeinclude").is_file() {
            return Ok(Vec::new());
        }
        let listed = Git::new(&dir, "ls-files -z --others --ignored --full-name")
            .arg("--exclude-per-directory=.worktreeinclude")
            .run()?;
        Ok(fields(&listed).filter(|name| !name.ends_with(b"/")).map(path_of).collect())
    }
}

/// Whether `file` can be made under `top` without replacing anything or following a link out.
fn is_free(top: &Path, file: &Path) -> bool {
    let kind = |path: &Path| fs::symlink_metadata(top.join(path)).ok();
    kind(file).is_none()
        && file.ancestors().skip(1).all(|folder| kind(folder).is_none_or(|found| found.is_dir()))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if fs::symlink_metadata(to).is_ok() {
        return Ok(());
    }
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder).at(folder)?;
    }
    match fs::read_link(from) {
        // A relative link that leaves the checkout would dangle in a worktree.
        Ok(target) => {
            let dangles = to.parent().is_some_and(|folder| !folder.join(&target).exists());
            let real = from.canonicalize().ok().filter(|_| dangles);
            symlink(real.unwrap_or(target), to).at(to)
        }
        Err(_) => fs::copy(from, to).map(drop).at(from),
    }
}
