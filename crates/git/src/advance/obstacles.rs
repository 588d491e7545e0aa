//! What in a checkout keeps its branch from moving. Looking writes nothing and takes no lock.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::Step;
use crate::checkout::Checkout;
use crate::command::{fields, names, path_of};
use crate::locks::{self, PATIENCE};
use crate::repo::branch_ref;
use crate::trees::Difference;
use crate::{Repo, Result};

/// What git keeps while an operation waits for the user.
const OPERATIONS: &[(&str, &str)] = &[
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase or am"),
];
const MAX_NAMED: usize = 10;
/// How long git may take to move HEAD once it has written the index.
const HEAD_FOLLOWS_WITHIN: Duration = Duration::from_millis(300);
/// An index lock this old is an open editor's or a dead git's, not that of a switch.
const LONGEST_SWITCH: Duration = Duration::from_secs(120);

impl Repo {
    pub(super) fn obstacle(
        &self,
        checkout: &Checkout,
        step: Step,
        changes: &[Difference],
    ) -> Result<Option<String>> {
        let place = checkout.top.display();
        if let Some(operation) = checkout.operation() {
            return Ok(Some(format!("a {operation} is unfinished in {place}")));
        }
        if let Some(reason) = self.lock_in_the_way(Some(checkout), step.branch)? {
            return Ok(Some(reason));
        }
        let status =
            self.looking_at(checkout).git("status --porcelain -z --no-renames -uno --ignore-submodules=all");
        let listed = status.run()?;
        let changed: HashSet<&Path> = changes.iter().map(|it| it.path.as_path()).collect();
        let mut files = occupied(checkout, changes);
        for (letters, path) in fields(&listed).filter_map(|record| record.split_at_checked(3)) {
            let path = path_of(path);
            if letters.contains(&b'U') || letters == b"AA " || letters == b"DD " {
                return Ok(Some(format!("a conflict in {} is unresolved in {place}", path.display())));
            }
            files.extend(changed.contains(path.as_path()).then_some(path));
        }
        Ok((!files.is_empty()).then(|| in_words(checkout, files)))
    }

    /// Waits a little for the locks that moving `branch` needs. `checkout` is where it is checked out.
    pub(super) fn lock_in_the_way(
        &self,
        checkout: Option<&Checkout>,
        branch: &str,
    ) -> Result<Option<String>> {
        let index = checkout.unwrap_or(&self.home).git_dir.join("index.lock");
        let mut needed = vec![self.common_dir.join(format!("{}.lock", branch_ref(branch)?))];
        needed.extend(checkout.map(|checkout| checkout.git_dir.join("HEAD.lock")));
        needed.extend((checkout.is_some() || !self.home.has_idle_index_lock()).then_some(index));
        let is_held = |lock: &&PathBuf| {
            let patience = PATIENCE.saturating_sub(locks::age(lock).unwrap_or_default());
            !locks::wait_until(patience, || !lock.exists()) && !locks::break_if_ours(lock)
        };
        let held = needed.iter().find(is_held);
        Ok(held
            .map(|lock| format!("git has locked {}; if no git is running, delete that file", lock.display())))
    }
}

impl Checkout {
    pub(super) fn operation(&self) -> Option<&'static str> {
        OPERATIONS.iter().find(|(file, _)| self.has(file)).map(|(_, name)| *name)
    }

    pub(super) fn has_idle_index_lock(&self) -> bool {
        locks::age(&self.git_dir.join("index.lock")) > Some(LONGEST_SWITCH)
    }

    /// A switch, reset or pull unlocks the index before it moves HEAD. In that gap no lock shows it, but
    /// the index is fresh and differs from HEAD.
    pub(super) fn wait_for_head_to_follow(&self) -> Result<()> {
        let left = || HEAD_FOLLOWS_WITHIN.checked_sub(locks::age(&self.git_dir.join("index"))?);
        if left().is_some() && !self.git("diff-index --cached --quiet HEAD --").output()?.status.success() {
            thread::sleep(left().unwrap_or_default());
        }
        Ok(())
    }
}

/// The untracked files where new ones would go. Git itself writes over those that are ignored.
pub(super) fn occupied(checkout: &Checkout, changes: &[Difference]) -> Vec<PathBuf> {
    // In lower case, since some file systems take a name that differs only so for the same.
    let key = |path: &Path| path.to_string_lossy().to_lowercase();
    let going: HashSet<_> = changes.iter().filter(|it| it.new.is_none()).map(|it| key(&it.path)).collect();
    let is_folder = |path: &Path| fs::symlink_metadata(checkout.top.join(path)).map(|it| it.is_dir()).ok();
    let added =
        changes.iter().filter(|it| it.old.is_none() && !it.new.as_ref().is_some_and(|it| it.is_submodule()));
    let mut pending: Vec<PathBuf> = Vec::new();
    for Difference { path, .. } in added {
        let blocker = path.ancestors().skip(1).filter(|above| is_folder(above) == Some(false)).last();
        pending.push(blocker.unwrap_or(path).to_owned());
    }
    let mut found = Vec::new();
    while let Some(path) = pending.pop().filter(|_| found.len() <= MAX_NAMED) {
        match is_folder(&path).filter(|_| !going.contains(&key(&path))) {
            Some(true) => {
                let inside = fs::read_dir(checkout.top.join(&path)).into_iter().flatten().flatten();
                pending.extend(inside.map(|entry| path.join(entry.file_name())));
            }
            Some(false) => found.push(path),
            None => {}
        }
    }
    found
}

pub(super) fn in_words(checkout: &Checkout, mut files: Vec<PathBuf>) -> String {
    files.sort();
    files.dedup();
    let more = if files.len() > MAX_NAMED { " and more" } else { "" };
    let (files, place) = (names(files.iter().take(MAX_NAMED)).join(", "), checkout.top.display());
    format!("uncommitted changes to {files}{more} in {place} are in the way; commit, stash or move them")
}
