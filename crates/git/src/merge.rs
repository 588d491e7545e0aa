//! Merges in the object store, where no checkout is involved, and in a worker's worktree.

use std::path::{Path, PathBuf};

use crate::command::{fields, first_line, names, path_of};
use crate::error::At;
use crate::pin::CONFLICTED;
use crate::{Error, Repo, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Squash {
    /// A new commit on top of the base. No branch points to it yet.
    Commit(String),
    /// The base already has everything.
    Empty,
    Conflict(Vec<String>),
}

pub(crate) enum Merged {
    Tree(String),
    Conflict(Vec<PathBuf>),
}

impl Repo {
    /// Makes one commit on top of `base_tip` out of the work in `commit`, leaving `checklists` as
    /// the base has them.
    pub fn squash(
        &self,
        base_tip: &str,
        commit: &str,
        checklists: &[PathBuf],
        message: &str,
    ) -> Result<Squash> {
        let base = self.commit_id(base_tip)?;
        let work = self.with_files_of(&base, &self.commit_id(commit)?, checklists)?;
        Ok(match self.merge(&base, &work)? {
            Merged::Conflict(files) => Squash::Conflict(names(files)),
            Merged::Tree(tree) if tree == self.tree_of(&base)? => Squash::Empty,
            Merged::Tree(tree) => Squash::Commit(self.home.commit_tree(&tree, &[&base], message)?),
        })
    }

    /// The files in which two commits conflict, by a trial merge.
    pub fn conflicts(&self, one: &str, other: &str, checklists: &[PathBuf]) -> Result<Vec<String>> {
        let ignored = self.tracked_names(checklists);
        Ok(match self.merge(&self.commit_id(one)?, &self.commit_id(other)?)? {
            Merged::Tree(_) => Vec::new(),
            Merged::Conflict(files) => names(files.iter().filter(|file| !ignored.contains(&file.as_path()))),
        })
    }

    /// Merges the commit `base` into a worker's worktree, and returns the files left with conflicts
    /// for the worker to resolve. The next [`Repo::pin`] concludes the merge.
    pub fn merge_base_into(
        &self,
        worktree: &Path,
        base: &str,
        checklists: &[PathBuf],
    ) -> Result<Vec<String>> {
        let (checkout, base) = (self.worktree(worktree)?, self.commit_id(base)?);
        let _writing = checkout.lock()?;
        match self.commit_leftovers(&checkout, "Work before merging the base branch") {
            Err(Error::UnresolvedConflicts(files)) => return Ok(files),
            pinned => pinned?,
        };
        let mut merge = checkout
            .git("merge --quiet --no-commit --no-ff --no-squash --no-autostash --strategy=ort")
            .args(["--no-verify-signatures", &base])
            .anonymous();
        let output = merge.output()?;
        if !output.status.success() && !checkout.has("MERGE_HEAD") {
            return Err(merge.failure(&output));
        }
        let ignored = self.tracked_names(checklists);
        let (lists, files): (Vec<_>, Vec<_>) =
            checkout.status()?.unmerged.into_iter().partition(|file| ignored.contains(&&**file));
        for list in lists {
            // The worker's version stays, to be saved later. It has none if it deleted the file.
            checkout.git("--literal-pathspecs checkout --quiet --ours --").arg(list).output()?;
        }
        checkout.remember(CONFLICTED, &files)?;
        if files.is_empty() {
            self.commit_leftovers(&checkout, "Merge the base branch")?;
        }
        Ok(names(files))
    }

    pub(crate) fn merge(&self, base: &str, work: &str) -> Result<Merged> {
        if self.is_near_ancestor(base, work)? {
            return self.tree_of(work).map(Merged::Tree);
        }
        let (tree, conflicts) = self.merge_tree(base, work)?;
        Ok(conflicts.map_or(Merged::Tree(tree), Merged::Conflict))
    }

    /// The merged tree, and the files in it that hold conflicts unless the merge was clean.
    pub(crate) fn merge_tree(&self, one: &str, other: &str) -> Result<(String, Option<Vec<PathBuf>>)> {
        let merge = self.git("merge-tree --write-tree -z --name-only --no-messages");
        let (clean, output) = merge.args([one, other]).ask()?;
        let mut fields = fields(&output);
        let tree = first_line(fields.next().unwrap_or_default());
        Ok((tree, (!clean).then(|| fields.map(path_of).collect())))
    }

    /// A child of `work` in which `files` are as in `base`, so that they merge to just that.
    fn with_files_of(&self, base: &str, work: &str, files: &[PathBuf]) -> Result<String> {
        let mut differing = Vec::new();
        for file in self.tracked_names(files) {
            let name = file.as_os_str().as_encoded_bytes();
            let blob_in = |commit: &str| self.objects.id([commit.as_bytes(), b":", name].concat());
            if blob_in(base)? != blob_in(work)? {
                differing.push(file);
            }
        }
        if differing.is_empty() {
            return Ok(work.to_owned());
        }
        let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
        let index = scratch.path().join("index");
        let git = |words| self.git(words).index(Some(&index));
        git("read-tree").arg(work).run()?;
        git("update-index --force-remove -z --stdin").input_paths(&differing).run()?;
        let kept = git("--literal-pathspecs ls-tree -z").args([base, "--"]).args(differing).run()?;
        git("update-index -z --index-info").input(kept).run()?;
        self.home.commit_tree(&git("write-tree").line()?, &[work], "Leave out checklists")
    }
}
