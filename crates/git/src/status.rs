//! What differs between a checkout's files and its HEAD, and how that is staged.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::Result;
use crate::checkout::Checkout;
use crate::command::{fields, path_of};
use crate::error::At;
use crate::include::INCLUDED;

#[derive(Debug, Default)]
pub(crate) struct Status {
    /// The index differs from HEAD.
    pub(crate) staged: bool,
    /// New and changed files that are not staged.
    written: Vec<PathBuf>,
    deleted: Vec<PathBuf>,
    pub(crate) unmerged: Vec<PathBuf>,
    /// Submodules that hold changes, and repositories that are not tracked.
    pub(crate) nested: Vec<PathBuf>,
}

impl Status {
    pub(crate) fn has_changes(&self) -> bool {
        self.staged || [&self.written, &self.deleted, &self.unmerged].iter().any(|v| !v.is_empty())
    }

    /// Reads `git status --porcelain=v2 -z --no-renames`.
    fn parse(output: &[u8]) -> Self {
        let mut status = Self::default();
        for record in fields(output) {
            let columns = |count| record.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
            match record {
                [b'?', b' ', path @ .., b'/'] => status.nested.push(path_of(path)),
                [b'?', b' ', path @ ..] => status.written.push(path_of(path)),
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
        let git = self.git("status --porcelain=v2 -z --no-renames -uall --ignore-submodules=none");
        let mut status = Status::parse(&git.run()?);
        // Copied secrets stay out of git, even if the worktree's .gitignore does not name them.
        let included: HashSet<_> = self.recall(INCLUDED).into_iter().collect();
        status.written.retain(|path| !included.contains(path));
        Ok(status)
    }

    /// Like `git add --all`, but for exactly what `status` lists. `None` is the real index.
    pub(crate) fn stage(&self, status: &Status, index: Option<&Path>) -> Result<()> {
        if !status.deleted.is_empty() {
            let git = self.git("update-index --force-remove -z --stdin");
            git.index(index).input_paths(&status.deleted).run()?;
        }
        if !status.written.is_empty() || !status.unmerged.is_empty() {
            let git = self.git("update-index --add --remove --replace -z --stdin");
            git.index(index).input_paths(status.written.iter().chain(&status.unmerged)).run()?;
        }
        Ok(())
    }

    /// Stores the working files as a tree, by way of a copy of the index.
    pub(crate) fn write_tree(&self, status: &Status) -> Result<String> {
        let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
        let (real, copy) = (self.git_dir.join("index"), scratch.path().join("index"));
        if let Ok(written_at) = fs::metadata(&real).and_then(|metadata| metadata.modified()) {
            fs::copy(&real, &copy).at(&real)?;
            // Git trusts the timestamps of only those files that are older than the index.
            File::open(&copy).and_then(|file| file.set_modified(written_at)).at(&copy)?;
        }
        self.stage(status, Some(&copy))?;
        self.git("write-tree").index(Some(&copy)).line()
    }
}
