//! What `setup` and hooks leave in a worktree, which is not the worker's work.
//!
//! A file is known by a fingerprint, so nothing of it is stored in git. Once the worker changes it, it
//! is work; of a tracked file, only the worker's own lines are.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::checkout::Checkout;
use crate::command::{fields, path_of};
use crate::error::At;
use crate::ignored::IGNORED_AT_START;
use crate::status::LARGE_FILE;
use crate::trees::{Edit, Entry, hex};
use crate::{Repo, Result, locks};

/// Holds the worktree's tree from before `setup`, until what that did has been noted.
pub(crate) const BEFORE_SETUP: &str = "octodeck-before-setup";
/// The last commit that `setup` made, if it made any.
pub(crate) const SETUP_COMMIT: &str = "octodeck-setup-commit";
pub(crate) const OF_SETUP: &str = "octodeck-left-by-setup";
pub(crate) const OF_HOOKS: &str = "octodeck-left-by-hooks";

/// A file this new could be written again without its timestamp changing.
const TOO_FRESH: Duration = Duration::from_millis(50);
/// The same, on a file system that keeps no fractions of a second.
const TOO_FRESH_IF_COARSE: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize, Deserialize)]
struct Leaving {
    /// What git had there before.
    original: Option<Entry>,
    fingerprint: String,
    /// While this is the same, the file need not be read again.
    stamp: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Leavings {
    untouched: HashMap<PathBuf, Leaving>,
    /// Tracked files that the worker has changed further.
    edited: Vec<(PathBuf, Leaving)>,
}

impl Leavings {
    pub(crate) fn is_empty(&self) -> bool {
        self.untouched.is_empty() && self.edited.is_empty()
    }

    pub(crate) fn is_untouched(&self, path: &Path) -> bool {
        self.untouched.contains_key(path)
    }

    /// The edits that take the leavings out of a tree, even if the worker has committed them.
    pub(crate) fn undoing(&self, checkout: &Checkout, scratch: &Path) -> Result<Vec<Edit>> {
        let mut edits: Vec<Edit> =
            self.untouched.iter().map(|(path, it)| (path.clone(), it.original.clone())).collect();
        for (path, leaving) in &self.edited {
            let (Some(original), as_set_up) = (&leaving.original, checkout.copy_for(leaving)) else {
                continue;
            };
            let (file, before) = (checkout.top.join(path), scratch.join("original"));
            let Some(metadata) = fs::symlink_metadata(&file).ok().filter(Metadata::is_file) else { continue };
            fs::write(&before, checkout.checked_out(&original.id, path)?).at(&before)?;
            let merged = checkout.git("merge-file --stdout").args([&file, &as_set_up, &before]).output()?;
            // Where both changed the same lines, the worker's file stands.
            if merged.status.success() {
                let mode = if is_program(&metadata) { "100755" } else { "100644" };
                edits.push((path.clone(), Entry::new(mode, &checkout.check_in(merged.stdout, path)?)));
            }
        }
        Ok(edits)
    }
}

impl Repo {
    /// Takes note of what `setup` has written or changed. Only the first call for a new worktree
    /// counts, so that a repeated one cannot mistake work for leavings.
    pub fn note_set_up(&self, worktree: &Path) -> Result<()> {
        self.note_set_up_in(&self.worktree(worktree)?)
    }

    pub(crate) fn note_set_up_in(&self, checkout: &Checkout) -> Result<()> {
        let _writing = checkout.lock()?;
        let Some(before) = checkout.note::<String>(BEFORE_SETUP) else { return Ok(()) };
        let looking = self.looking_at(checkout);
        let head_tree = self.head_of(&checkout.git_dir)?.map(|head| self.tree_of(&head)).transpose()?;
        if head_tree.as_ref() == Some(&before)
            && looking
                .git("status --porcelain -z -unormal --ignored --ignore-submodules=none")
                .run()?
                .is_empty()
        {
            checkout.drop_note(IGNORED_AT_START);
            checkout.drop_note(BEFORE_SETUP);
            return Ok(());
        }
        // Compared with the tree and not with HEAD, since `setup` may stage or commit.
        let index = looking.copy_of_index()?;
        index.git("read-tree --reset").arg(&before).run()?;
        let others = index.git("ls-files -z --others --exclude-standard").run()?;
        let mut found: Vec<Edit> =
            fields(&others).map(|name| (path_of(name).components().collect(), None)).collect();
        let changed = index.git("diff --name-only -z --no-ext-diff --no-relative --ignore-submodules=none");
        for path in fields(&changed.env("GIT_OPTIONAL_LOCKS", "1").run()?).map(path_of) {
            found.push((path.clone(), self.entry(&before, &path)?));
        }
        checkout.note_leavings(OF_SETUP, found)?;
        checkout.note_ignored()?;
        if let Some(head) = self.head_of(&checkout.git_dir)?
            && self.tree_of(&head)? != before
        {
            checkout.write_note(SETUP_COMMIT, &head)?;
        }
        checkout.drop_note(BEFORE_SETUP);
        Ok(())
    }
}

impl Checkout {
    pub(crate) fn leavings(&self) -> Result<Leavings> {
        self.leavings_of(&[OF_SETUP, OF_HOOKS])
    }

    pub(crate) fn leavings_of(&self, notes: &[&str]) -> Result<Leavings> {
        let mut leavings = Leavings::default();
        for (path, leaving) in notes.iter().flat_map(|note| self.read_leavings(note)) {
            let file = self.top.join(&path);
            let is_as_stamped = leaving.stamp.is_some() && leaving.stamp == stamp(&file);
            if is_as_stamped || leaving.fingerprint == self.fingerprint(&file)? {
                leavings.untouched.insert(path, leaving);
            } else if leaving.original.is_some() && self.copy_for(&leaving).exists() {
                leavings.edited.push((path, leaving));
            }
        }
        Ok(leavings)
    }

    /// Adds to a note. Each file comes with what git had at its path before.
    pub(crate) fn note_leavings(&self, note: &str, files: Vec<Edit>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let mut all: HashMap<_, _> = self.read_leavings(note).into_iter().collect();
        for (path, original) in files {
            let file = self.top.join(&path);
            let stamp = stamp(&file).filter(|_| is_settled(&file));
            let leaving = Leaving { original, fingerprint: self.fingerprint(&file)?, stamp };
            let is_mergeable =
                fs::symlink_metadata(&file).is_ok_and(|it| it.is_file() && it.len() <= LARGE_FILE);
            if is_mergeable && leaving.original.as_ref().is_some_and(Entry::is_file) {
                fs::copy(&file, self.copy_for(&leaving)).at(&file)?;
            }
            all.insert(path, leaving);
        }
        self.write_leavings(note, all)
    }

    /// For files that the base has changed since, so that what git had before is out of date.
    pub(crate) fn forget_leavings(&self, is_outdated: impl Fn(&Path) -> bool) -> Result<()> {
        for note in [OF_SETUP, OF_HOOKS].into_iter().filter(|note| self.has(note)) {
            let kept = self.read_leavings(note).into_iter().filter(|(path, _)| !is_outdated(path));
            self.write_leavings(note, kept)?;
        }
        Ok(())
    }

    pub(crate) fn is_noted_leaving(&self) -> impl Fn(&Path) -> bool + use<> {
        let noted: HashMap<_, _> =
            [OF_SETUP, OF_HOOKS].iter().flat_map(|note| self.read_leavings(note)).collect();
        move |path| noted.contains_key(path)
    }

    /// Paths and their JSON alternate, since a path need not be text.
    fn write_leavings(&self, note: &str, all: impl IntoIterator<Item = (PathBuf, Leaving)>) -> Result<()> {
        let pair = |(path, leaving)| [path, serde_json::json!(leaving).to_string().into()];
        self.remember(note, &all.into_iter().flat_map(pair).collect::<Vec<_>>())
    }

    fn read_leavings(&self, note: &str) -> Vec<(PathBuf, Leaving)> {
        let read = |pair: &[PathBuf]| Some((pair[0].clone(), serde_json::from_str(pair[1].to_str()?).ok()?));
        self.recall(note).chunks_exact(2).filter_map(read).collect()
    }

    fn fingerprint(&self, file: &Path) -> Result<String> {
        let Ok(metadata) = fs::symlink_metadata(file) else { return Ok("missing".to_owned()) };
        let (kind, content) = if metadata.is_symlink() {
            ("link", fs::read_link(file).at(file)?.into_os_string().into_encoded_bytes())
        } else if let Some(nested) = self.nested(file) {
            ("repository", nested.git("status --porcelain=v2 --branch --no-ahead-behind -uall").run()?)
        } else if !metadata.is_file() || metadata.len() > LARGE_FILE {
            ("unread", stamp(file).unwrap_or_default().into_bytes())
        } else {
            (if is_program(&metadata) { "program" } else { "file" }, fs::read(file).unwrap_or_default())
        };
        Ok(format!("{kind}-{}", hex(&Sha1::digest(content))))
    }

    /// Where a tracked file is kept as `setup` left it.
    fn copy_for(&self, leaving: &Leaving) -> PathBuf {
        self.git_dir.join(format!("octodeck-as-set-up-{}", leaving.fingerprint))
    }
}

fn is_program(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

fn is_settled(file: &Path) -> bool {
    let is_coarse = fs::symlink_metadata(file).is_ok_and(|it| it.mtime_nsec() == 0);
    locks::age(file) > Some(if is_coarse { TOO_FRESH_IF_COARSE } else { TOO_FRESH })
}

fn stamp(file: &Path) -> Option<String> {
    let found = fs::symlink_metadata(file).ok().filter(Metadata::is_file)?;
    Some(format!("{}-{}-{}-{}", found.len(), found.mode(), found.mtime(), found.mtime_nsec()))
}
