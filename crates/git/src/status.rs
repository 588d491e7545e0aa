//! What differs between a checkout's files and its HEAD, and how that is staged.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::command::{Git, fields, path_of};
use crate::include::INCLUDED;
use crate::leavings::Leavings;
use crate::{Repo, Result};

/// A file over this size is an artefact, not something that a person reads.
pub(crate) const LARGE_FILE: u64 = 10_000_000;

/// Which files' contents are stored along with a tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    All,
    /// Large files stay in the tree as the index has them.
    Small,
    /// The tree is exact, but good only for comparing.
    Ids,
}

#[derive(Debug, Default)]
pub(crate) struct Status {
    /// The index differs from HEAD.
    staged: bool,
    pub(crate) untracked: Vec<PathBuf>,
    /// Changed files that are not staged.
    pub(crate) written: Vec<PathBuf>,
    deleted: Vec<PathBuf>,
    pub(crate) unmerged: Vec<PathBuf>,
    /// Submodules that hold changes, and repositories that are not tracked.
    pub(crate) nested: Vec<PathBuf>,
    /// What is in the folder but is not work. The lists above leave it out.
    pub(crate) leavings: Leavings,
}

impl Status {
    pub(crate) fn has_changes(&self) -> bool {
        let lists = [&self.untracked, &self.written, &self.deleted, &self.unmerged];
        self.staged || lists.iter().any(|list| !list.is_empty())
    }

    /// Reads `git status --porcelain=v2 -z --no-renames`.
    fn parse(output: &[u8]) -> Self {
        let mut status = Self::default();
        for record in fields(output) {
            let columns = |count| record.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
            match record {
                [b'?', b' ', path @ .., b'/'] => status.nested.push(path_of(path)),
                [b'?', b' ', path @ ..] => status.untracked.push(path_of(path)),
                [b'u', ..] => status.unmerged.extend(columns(11).get(10).map(|path| path_of(path))),
                [b'1', ..] => {
                    if let [_, &[index, files], submodule, .., path] = columns(9)[..] {
                        status.add_tracked(index, files, submodule, path_of(path));
                    }
                }
                _ => {}
            }
        }
        status
    }

    fn add_tracked(&mut self, index: u8, files: u8, submodule: &[u8], path: PathBuf) {
        self.staged |= index != b'.';
        match (files, submodule) {
            (b'D', _) => self.deleted.push(path),
            (_, [b'S', _, b'M', _] | [b'S', _, _, b'U']) => self.nested.push(path),
            (b'.', _) => {}
            _ => self.written.push(path),
        }
    }
}

impl Checkout {
    pub(crate) fn status(&self) -> Result<Status> {
        self.status_without(self.leavings()?)
    }

    pub(crate) fn status_without(&self, leavings: Leavings) -> Result<Status> {
        let git = self.git("status --porcelain=v2 -z --no-renames -uall --ignore-submodules=none");
        let mut status = Status::parse(&git.run()?);
        // Copied secrets stay out of git, even if the worktree's .gitignore does not name them.
        let included: HashSet<_> = self.recall(INCLUDED).into_iter().collect();
        status.untracked.retain(|path| !included.contains(path));
        for list in [&mut status.untracked, &mut status.written, &mut status.deleted, &mut status.nested] {
            list.retain(|path| !leavings.is_untouched(path));
        }
        Ok(Status { leavings, ..status })
    }

    /// Like `git add --all`, but for exactly what `status` lists. `None` is the real index.
    pub(crate) fn stage(&self, status: &Status, index: Option<&Path>, keep: Keep) -> Result<()> {
        let git = |words| -> Git { self.git(words).index(index) };
        if !status.deleted.is_empty() {
            git("update-index --force-remove -z --stdin").input_paths(&status.deleted).run()?;
        }
        let is_large = |path| fs::symlink_metadata(self.top.join(path)).is_ok_and(|it| it.len() > LARGE_FILE);
        let files = status.untracked.iter().chain(&status.written);
        let files = files.filter(|&path| keep != Keep::Small || !is_large(path));
        let files: Vec<_> = files.chain(&status.unmerged).collect();
        if !files.is_empty() {
            let add = git("update-index --add --remove --replace -z");
            add.args((keep == Keep::Ids).then_some("--info-only")).arg("--stdin").input_paths(files).run()?;
        }
        Ok(())
    }

    /// Stores the working files, less leavings, as a tree, by way of a copy of the index.
    pub(crate) fn write_tree(&self, status: &Status, keep: Keep) -> Result<String> {
        let index = self.copy_of_index()?;
        self.stage(status, Some(&index.file), keep)?;
        index.edit(&status.leavings.undoing(self, index.folder.path())?)?;
        index.git("write-tree --missing-ok").line()
    }
}

impl Repo {
    /// Like [`Checkout::write_tree`], but with no work for git if the files are those of `head`.
    pub(crate) fn tree_in(
        &self,
        checkout: &Checkout,
        head: &str,
        status: &Status,
        keep: Keep,
    ) -> Result<String> {
        match status.has_changes() || !status.leavings.is_empty() {
            true => checkout.write_tree(status, keep),
            false => self.tree_of(head),
        }
    }

    /// Stores the files of the checkout or worktree that `dir` is in as a tree, untracked ones
    /// included and very large ones skipped. The index is not touched.
    pub fn snapshot(&self, dir: &Path) -> Result<String> {
        let checkout = self.looking_at(&self.checkout_around(dir)?);
        let status = checkout.status()?;
        match self.objects.id("HEAD")?.filter(|_| checkout.top == self.home.top) {
            Some(head) => self.tree_in(&checkout, &head, &status, Keep::Small),
            None => checkout.write_tree(&status, Keep::Small),
        }
    }
}
