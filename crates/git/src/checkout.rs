//! A folder of working files together with its own part of `.git`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::command::{Git, first_line, path_of};
use crate::error::At;
use crate::locks::Guard;
use crate::{Enclosure, Error, Repo, Result};

/// Only worktrees of our own have this file in their record.
pub(crate) const LOCK: &str = "octodeck-writing";

#[derive(Debug, Clone)]
pub(crate) struct Checkout {
    pub(crate) top: PathBuf,
    pub(crate) git_dir: PathBuf,
    /// Where scratch folders are made.
    pub(crate) scratch: PathBuf,
    /// Where new objects go, if not into the repository.
    pub(crate) store: Option<PathBuf>,
    /// Set for a confined worktree, and for the repositories inside one.
    pub(crate) enclosure: Option<Enclosure>,
    pub(crate) is_nested: bool,
}

impl Checkout {
    /// The checkout whose top is exactly `top`. Git itself would go on to the folders above.
    pub(crate) fn at(top: &Path) -> Option<Self> {
        let top = top.canonicalize().ok()?;
        let dot_git = top.join(".git");
        let git_dir = match fs::read(&dot_git) {
            Ok(link) => top.join(path_of(link.strip_prefix(b"gitdir: ")?.trim_ascii_end())),
            Err(_) => dot_git,
        };
        let git_dir = git_dir.canonicalize().ok()?;
        git_dir.join("HEAD").exists().then(|| Self::new(top, git_dir))
    }

    pub(crate) fn new(top: PathBuf, git_dir: PathBuf) -> Self {
        Self { top, scratch: git_dir.clone(), git_dir, store: None, enclosure: None, is_nested: false }
    }

    /// The submodule or other repository at `path`, unless a link leads out of this checkout.
    pub(crate) fn nested(&self, path: &Path) -> Option<Self> {
        let found = Self::at(&self.top.join(path)).filter(|found| found.top.starts_with(&self.top))?;
        Some(Self { enclosure: self.enclosure.clone(), is_nested: true, ..found })
    }

    pub(crate) fn git(&self, words: &'static str) -> Git {
        let git = match &self.enclosure {
            Some(enclosure) if self.is_nested => {
                Git::through(&enclosure.git(), &self.top, words).in_own_dir()
            }
            Some(enclosure) => enclosure.shield(Git::new(&self.top, words), self),
            None => Git::new(&self.top, words),
        };
        let git = git.only_here();
        let Some(store) = &self.store else { return git };
        // Git LFS keeps a copy of each file that it is shown.
        git.env("GIT_OBJECT_DIRECTORY", store).setting("lfs.storage", &format!("{}/lfs", store.display()))
    }

    /// Whether git's folder for this checkout holds `name`.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.git_dir.join(name).exists()
    }

    /// Keeps a remote worker's relay and the daemon from seeing each other's half-written files.
    pub(crate) fn lock(&self) -> Result<Guard> {
        Guard::wait_for(&self.git_dir.join(LOCK))
    }

    /// The commits that an unfinished merge brings in.
    pub(crate) fn merge_heads(&self) -> Vec<String> {
        let text = fs::read_to_string(self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    pub(crate) fn branch(&self) -> Result<Option<String>> {
        let head = fs::read(self.git_dir.join("HEAD")).unwrap_or_default();
        let name = match first_line(&head).strip_prefix("ref: ") {
            // With reftable storage the file is only a placeholder.
            Some(name) if name != "refs/heads/.invalid" => name.to_owned(),
            _ => first_line(&self.git("symbolic-ref --quiet HEAD").ask()?.1),
        };
        Ok(name.strip_prefix("refs/heads/").map(str::to_owned))
    }
}

impl Repo {
    /// The linked worktree at `path`, which is never the user's own checkout.
    pub(crate) fn worktree(&self, path: &Path) -> Result<Checkout> {
        let records = self.common_dir.join("worktrees");
        let enclosure = Enclosure::of(path);
        let found = match enclosure.as_ref().and_then(Enclosure::record) {
            Some(record) => (path.canonicalize().ok())
                .filter(|top| record.join("HEAD").exists() && top.join(".git").symlink_metadata().is_ok())
                .map(|top| Checkout { enclosure, ..Checkout::new(top, record) }),
            None => Checkout::at(path),
        };
        found
            .filter(|found| found.git_dir.parent() == Some(&records))
            .filter(|found| found.git_dir != self.home.git_dir)
            .map(|found| Checkout { scratch: self.home.scratch.clone(), ..found })
            .ok_or_else(|| Error::NotAWorktree(path.to_owned()))
    }

    /// The user's checkout or the worktree that `dir` is in.
    pub(crate) fn checkout_around(&self, dir: &Path) -> Result<Checkout> {
        match dir.canonicalize().at(dir)?.ancestors().find_map(Checkout::at) {
            Some(found) if found.top == self.home.top => Ok(found),
            Some(found) => self.worktree(&found.top),
            None => Err(Error::NotAWorktree(dir.to_owned())),
        }
    }

    /// Git's folders for all linked worktrees, also those whose files are gone.
    pub(crate) fn worktree_git_dirs(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten();
        entries.flatten().map(|entry| entry.path())
    }

    /// Git's folder for the worktree that is or was at `path`.
    pub(crate) fn git_dir_for(&self, path: &Path) -> Option<PathBuf> {
        let dot_git = resolve(path).join(".git");
        self.worktree_git_dirs().filter(|git_dir| *git_dir != self.home.git_dir).find(|git_dir| {
            fs::read(git_dir.join("gitdir"))
                .is_ok_and(|link| resolve(&git_dir.join(path_of(link.trim_ascii_end()))) == dot_git)
        })
    }

    /// The commit checked out in the worktree that `git_dir` belongs to.
    pub(crate) fn head_of(&self, git_dir: &Path) -> Result<Option<String>> {
        let name = git_dir.file_name().unwrap_or_default().as_encoded_bytes();
        self.objects.id([b"worktrees/", name, b"/HEAD"].concat())
    }

    /// The commit checked out in a worktree.
    pub fn head(&self, worktree: &Path) -> Result<String> {
        self.head_of(&self.worktree(worktree)?.git_dir)?.ok_or(Error::NoCommits)
    }
}

/// Resolves the links in as much of `path` as exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}
