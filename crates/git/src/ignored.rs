//! Finds the files that a worker wrote and git ignores: they are in no commit, which a worker easily misses.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::command::{fields, names, path_of};
use crate::concerns::INSTALL_FOLDERS;
use crate::include::INCLUDED;
use crate::{Repo, Result};

pub(crate) const IGNORED_AT_START: &str = "octodeck-ignored";
/// By this file a tool marks a folder as its own cache.
pub(crate) const CACHE_TAG: &str = "CACHEDIR.TAG";

const MAX_VISITED: usize = 20_000;
const MAX_NAMED: usize = 20;
const OUTPUT_FOLDERS: &[&str] = &["build", "dist", "out", "target", "coverage", "tmp", "obj", "__pycache__"];
const OUTPUT_ENDINGS: &[&str] = &["log", "out", "o", "a", "so", "d", "pyc", "class", "map", "tmp", "swp"];

impl Repo {
    /// Some of the ignored files that appeared after `setup`, likely sources first.
    /// Installed dependencies are named by their folder, with a final slash.
    pub fn ignored_additions(&self, worktree: &Path) -> Result<Vec<String>> {
        let checkout = self.worktree(worktree)?;
        let known: HashSet<_> =
            [IGNORED_AT_START, INCLUDED].iter().flat_map(|it| checkout.recall(it)).collect();
        let mut files = checkout.ignored_files()?;
        files.retain(|file| !known.contains(file));
        files.sort_by_cached_key(|file| (looks_generated(file), file.iter().count(), file.clone()));
        Ok(names(files.iter().take(MAX_NAMED)))
    }
}

impl Checkout {
    pub(crate) fn note_ignored(&self) -> Result<()> {
        self.remember(IGNORED_AT_START, &self.ignored_files()?)
    }

    /// Breadth first, so that one huge folder hides no other.
    fn ignored_files(&self) -> Result<Vec<PathBuf>> {
        let listed = self.git("ls-files -z --others --ignored --exclude-standard --directory").run()?;
        let mut pending: VecDeque<PathBuf> = fields(&listed).map(path_of).collect();
        let mut files = HashSet::new();
        for _ in 0..MAX_VISITED {
            let Some(path) = pending.pop_front() else { break };
            let full = self.top.join(&path);
            if INSTALL_FOLDERS.iter().any(|name| path.ends_with(name)) {
                files.insert(path.join(""));
            } else if full.join(CACHE_TAG).exists() {
                continue;
            } else if fs::symlink_metadata(&full).is_ok_and(|it| it.is_dir()) {
                let inside = fs::read_dir(&full).into_iter().flatten().flatten().take(MAX_VISITED);
                pending.extend(inside.map(|entry| path.join(entry.file_name())));
            } else {
                files.insert(path);
            }
        }
        Ok(files.into_iter().collect())
    }
}

fn looks_generated(file: &Path) -> bool {
    let mut folders = file.iter().rev().skip(1).map(|name| name.to_string_lossy());
    folders.any(|name| name.starts_with('.') || OUTPUT_FOLDERS.contains(&&*name))
        || file.extension().is_some_and(|ending| OUTPUT_ENDINGS.iter().any(|it| ending == *it))
}
