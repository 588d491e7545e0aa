//! Removes worktrees, after saving whatever in them has not been merged.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::error::At;
use crate::merge::Merged;
use crate::repo::{branch_ref, ref_in};
use crate::status::Status;
use crate::{Repo, Result};

const SAVED: &str = "refs/octodeck/saved";
const SAVED_MESSAGE: &str = "Save uncommitted work";

impl Repo {
    /// Removes a worktree and its branch after [`Repo::save`], and returns the saved ref, if any.
    /// A repeated call returns the same ref.
    pub fn remove_worktree(
        &self,
        path: &Path,
        branch: &str,
        merged: Option<&str>,
        save_name: &str,
    ) -> Result<Option<String>> {
        let tip = self.find_tip(branch)?;
        let saved = match self.save(path, branch, merged, save_name)? {
            None => self.saved_refs(save_name)?.0.pop().map(|(reference, _)| reference),
            saved => saved,
        };
        let git_dir = self.worktree(path).map(|found| found.git_dir).ok();
        let git_dir = git_dir.or_else(|| self.git_dir_for(path));
        // Renamed first, since after a crash a half-deleted worktree would look like new work.
        let doomed = path.with_added_extension("removing");
        remove_folder(&doomed)?;
        if path.exists() {
            fs::rename(path, &doomed).at(path)?;
        }
        if let Some(git_dir) = git_dir {
            self.forget(&git_dir)?;
        }
        // The user may have checked the branch out after deleting the worktree.
        if let Some(tip) = tip
            && self.current_branch()?.as_deref() != Some(branch)
        {
            self.git("update-ref -d").args([branch_ref(branch)?, tip]).run()?;
        }
        remove_folder(&doomed)?;
        Ok(saved)
    }

    /// Saves the commits, edits and untracked files of a worktree as `refs/octodeck/saved/<name>`,
    /// unless they add nothing to `merged`: the commit that the work became on the base branch.
    /// Without `merged`, only a worktree with no work of its own goes unsaved.
    ///
    /// An earlier save is never replaced: the name gets a number. Work in a submodule or nested
    /// repository is saved beside it, as `<name>-nested-<n>`.
    pub fn save(
        &self,
        path: &Path,
        branch: &str,
        merged: Option<&str>,
        name: &str,
    ) -> Result<Option<String>> {
        ref_in(SAVED, name)?;
        let worktree = self.find_worktree(path)?;
        let git_dir = worktree.as_ref().map(|found| found.git_dir.clone());
        let head = match git_dir.or_else(|| self.git_dir_for(path)) {
            Some(git_dir) => self.head_of(&git_dir)?,
            None => None,
        };
        // The worker may have left its branch.
        let mut tips: Vec<String> = head.into_iter().chain(self.find_tip(branch)?).collect();
        tips.dedup();
        let (mut tree, mut nested) = (None, Vec::new());
        // A worktree with no index was never filled; its files are not deleted, only missing.
        if let Some(worktree) = worktree.filter(|found| found.has("index")) {
            let status = worktree.status()?;
            self.save_nested(&worktree, &status, name, &mut nested)?;
            tree = status.has_changes().then(|| worktree.write_tree(&status)).transpose()?;
        }
        let parents: Vec<&str> = tips.iter().map(String::as_str).collect();
        let work = match (tree, &parents[..]) {
            (Some(tree), _) => self.home.commit_tree(&tree, &parents, SAVED_MESSAGE)?,
            (None, []) => return Ok(nested.pop()),
            (None, [only]) => (*only).to_owned(),
            (None, [head, ..]) => self.home.commit_tree(&self.tree_of(head)?, &parents, SAVED_MESSAGE)?,
        };
        if parents.len() == 1 && self.adds_nothing(&work, merged)? {
            return Ok(nested.pop());
        }
        self.keep(&work, name).map(Some)
    }

    fn adds_nothing(&self, work: &str, merged: Option<&str>) -> Result<bool> {
        let Some(merged) = merged else {
            let own = self.git("rev-list -1").arg(work);
            let own = own.args(["--not", "--exclude=octodeck/*", "--branches", "--"]).run()?;
            return Ok(own.is_empty());
        };
        let merged_tree = self.tree_of(merged)?;
        // Whatever cannot be shown to be merged, such as unrelated history, is saved.
        Ok(self.tree_of(work)? == merged_tree
            || matches!(self.merge(&self.commit_id(merged)?, work),
                Ok(Merged::Tree(tree)) if tree == merged_tree))
    }

    fn save_nested(
        &self,
        checkout: &Checkout,
        status: &Status,
        name: &str,
        saved: &mut Vec<String>,
    ) -> Result<()> {
        for path in checkout.nested_work(status)? {
            let Some(inner) = Checkout::at(&checkout.top.join(&path)) else { continue };
            let status = inner.status()?;
            self.save_nested(&inner, &status, name, saved)?;
            let head = inner.git("rev-list -1 --ignore-missing HEAD --").line()?;
            let parents = if head.is_empty() { Vec::new() } else { vec![head.as_str()] };
            let message = format!("{SAVED_MESSAGE} in {}", path.display());
            let work = inner.commit_tree(&inner.write_tree(&status)?, &parents, &message)?;
            let fetch = self.git("fetch --quiet --no-tags --no-write-fetch-head --update-shallow");
            fetch.args(["--no-recurse-submodules", "--"]).arg(&inner.top).arg(&work).run()?;
            saved.push(self.keep(&work, &format!("{name}-nested-{}", saved.len() + 1))?);
        }
        Ok(())
    }

    fn keep(&self, work: &str, name: &str) -> Result<String> {
        let (mut taken, free) = self.saved_refs(name)?;
        if let Some((reference, commit)) = taken.pop() {
            // The same files on the same history, as when a removal is repeated.
            let history = self.objects.parents(&commit)?;
            let same_history =
                history.iter().any(|parent| parent == work) || history == self.objects.parents(work)?;
            if same_history && self.tree_of(&commit)? == self.tree_of(work)? {
                return Ok(reference);
            }
        }
        self.git("update-ref").args([&free, work, ""]).run()?;
        Ok(free)
    }

    /// The refs saved under `name` with their commits, oldest first, and the next free one.
    fn saved_refs(&self, name: &str) -> Result<(Vec<(String, String)>, String)> {
        let mut taken = Vec::new();
        let mut reference = ref_in(SAVED, name)?;
        while let Some(commit) = self.objects.id(&reference)? {
            taken.push((reference, commit));
            reference = format!("{SAVED}/{name}-{}", taken.len() + 1);
        }
        Ok((taken, reference))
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
