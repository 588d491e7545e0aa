//! Turns a worker's files into a commit or a tree.

use std::fs;
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::command::names;
use crate::status::Status;
use crate::{Error, Repo, Result};

/// The remembered list of files that were handed to the worker with conflicts.
pub(crate) const CONFLICTED: &str = "octodeck-conflicted";

impl Repo {
    /// Commits whatever the worker left uncommitted, and returns the worktree's commit.
    ///
    /// Refuses what the worker must fix first: [`Error::UnresolvedConflicts`],
    /// [`Error::UnfinishedRebase`] and [`Error::NestedWork`].
    pub fn pin(&self, worktree: &Path, message: &str) -> Result<String> {
        let checkout = self.find_worktree(worktree)?.ok_or(Error::NotAWorktree(worktree.to_owned()))?;
        let _writing = checkout.lock()?;
        self.commit_leftovers(&checkout, message)
    }

    pub(crate) fn commit_leftovers(&self, checkout: &Checkout, message: &str) -> Result<String> {
        if checkout.has("rebase-merge") || checkout.has("rebase-apply") {
            return Err(Error::UnfinishedRebase);
        }
        let status = checkout.status()?;
        refuse_markers(checkout, &status)?;
        let nested = checkout.nested_work(&status)?;
        if !nested.is_empty() {
            return Err(Error::NestedWork(names(nested)));
        }
        if status.has_changes() || checkout.has("MERGE_HEAD") {
            checkout.stage(&status, None)?;
            checkout
                .git("commit --quiet --no-gpg-sign --allow-empty --allow-empty-message")
                .args(["--cleanup=whitespace", "--file=-"])
                .input(commit_message(message))
                .commit()?;
        }
        self.head(&checkout.top)
    }

    /// Stores the files of the checkout or worktree that `dir` is in as a tree, untracked ones
    /// included. The index is not touched.
    pub fn snapshot(&self, dir: &Path) -> Result<String> {
        let checkout = self.checkout_around(dir)?;
        checkout.write_tree(&checkout.status()?)
    }

    /// Like [`Repo::snapshot`], as a commit on top of the worktree's HEAD that no branch points to.
    /// With it, work that has not been reported can go into [`Repo::conflicts`].
    pub fn snapshot_commit(&self, worktree: &Path) -> Result<String> {
        let checkout = self.worktree(worktree)?;
        let (status, head) = (checkout.status()?, self.head(worktree)?);
        if !status.has_changes() {
            return Ok(head);
        }
        checkout.commit_tree(&checkout.write_tree(&status)?, &[&head], "Work in progress")
    }
}

impl Checkout {
    pub(crate) fn commit_tree(&self, tree: &str, parents: &[&str], text: &str) -> Result<String> {
        self.git("commit-tree --no-gpg-sign")
            .args(parents.iter().flat_map(|parent| ["-p", parent]))
            .arg(tree)
            .input(commit_message(text))
            .commit()
    }
}

/// Git refuses a NUL, and other control characters would act on the terminal of `git log`.
fn commit_message(text: &str) -> String {
    let printable = |letter: &char| !letter.is_control() || matches!(letter, '\n' | '\t');
    text.trim_end().chars().filter(printable).chain(['\n']).collect()
}

/// Only files that git left in conflict are searched: others may hold markers on purpose.
fn refuse_markers(checkout: &Checkout, status: &Status) -> Result<()> {
    let mut suspects: Vec<PathBuf> = checkout.recall(CONFLICTED);
    suspects.extend(status.unmerged.iter().cloned());
    suspects.sort();
    suspects.dedup();
    suspects.retain(|path| fs::read(checkout.top.join(path)).is_ok_and(|text| has_markers(&text)));
    if suspects.is_empty() { Ok(()) } else { Err(Error::UnresolvedConflicts(names(suspects))) }
}

fn has_markers(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n')
        .any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> "))
}
