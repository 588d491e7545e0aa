//! Makes the commit that would land: a change on the base, with its item's tick.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::command::{first_line, knows_user};
use crate::message::printable;
use crate::trees::Entry;
use crate::{Change, Error, Repo, Result};

/// Long enough for a person to touch a key or answer a dialog.
const SIGNING_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Tick<'a> {
    /// An absolute path.
    pub list: &'a Path,
    /// Ticks the item in any version of the list's text. `None` if that changes nothing.
    pub apply: &'a dyn Fn(&[u8]) -> Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub struct Staging<'a> {
    pub onto: &'a str,
    pub change: &'a Change,
    pub checklists: &'a [PathBuf],
    pub tick: Option<&'a Tick<'a>>,
    pub message: &'a str,
    /// Whether to follow `commit.gpgsign`.
    pub signs: bool,
}

/// A commit that no branch points to yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Candidate {
    pub parent: String,
    pub commit: String,
    pub tree: String,
    /// False if it holds only the tick.
    pub has_work: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Staged {
    Commit(Candidate),
    /// The base already has everything.
    Empty,
    /// Each is a file's name, or a sentence that says what conflicts.
    Conflict(Vec<String>),
}

#[derive(Debug)]
pub(crate) struct LastTick {
    /// A tree, a list in it, and that list's new text.
    question: (String, PathBuf, Vec<u8>),
    tree: String,
}

impl Repo {
    pub fn stage(&self, staging: &Staging) -> Result<Staged> {
        let parent = self.commit_id(staging.onto)?;
        let mut lists = staging.checklists.to_vec();
        lists.extend(staging.tick.map(|tick| tick.list.to_owned()));
        let merged = self.apply_but_for(&lists, staging.change, &parent)?;
        if !merged.conflicts.is_empty() {
            return Ok(Staged::Conflict(merged.conflicts));
        }
        let (before, mut tree) = (self.tree_of(&parent)?, merged.tree);
        let has_work = tree != before;
        if let Some(tick) = staging.tick
            && let Some((name, entry)) = self.file_behind(&tree, tick.list)?
        {
            tree = self.with_tick(tree, name, &entry, tick)?;
        }
        if tree == before {
            return Ok(Staged::Empty);
        }
        let commit = match staging.signs {
            true => self.commit_as_user_would(&tree, &[&parent], staging.message)?,
            false => self.home.commit_tree(&tree, &[&parent], staging.message)?,
        };
        Ok(Staged::Commit(Candidate { parent, commit, tree, has_work }))
    }

    /// Work is staged once for its check and once to land, mostly on the same base, so the last result is kept.
    fn with_tick(&self, tree: String, name: PathBuf, list: &Entry, tick: &Tick) -> Result<String> {
        let text = (tick.apply)(&self.objects.contents(&list.id)?.unwrap_or_default());
        let question = text.map(|text| (tree.clone(), name.clone(), text));
        let last = self.last_tick.lock().take();
        if let Some(last) = last.filter(|last| Some(&last.question) == question.as_ref()) {
            return Ok(last.tree);
        }
        let Some(ticked) = self.ticked(&name, list, tick.apply)? else { return Ok(tree) };
        let tree = self.with_contents(&tree, &name, &ticked.id)?;
        *self.last_tick.lock() = question.map(|question| LastTick { question, tree: tree.clone() });
        Ok(tree)
    }

    /// A stored list with the tick in it, unless that changes nothing.
    pub(crate) fn ticked(
        &self,
        name: &Path,
        list: &Entry,
        apply: &dyn Fn(&[u8]) -> Option<Vec<u8>>,
    ) -> Result<Option<Entry>> {
        // The stored bytes come first, since a round trip through a checkout can change every line's end.
        let id = match apply(&self.objects.contents(&list.id)?.unwrap_or_default()) {
            Some(text) => self.git("hash-object -w --stdin --no-filters").input(text).line()?,
            None => match apply(&self.home.checked_out(&list.id, name)?) {
                Some(text) => self.home.check_in(text, name)?,
                None => return Ok(None),
            },
        };
        Ok(Entry::new(&list.mode, &id))
    }

    /// Signs if `commit.gpgsign` says so.
    pub(crate) fn commit_as_user_would(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        if self.setting("bool", "commit.gpgsign")?.as_deref() != Some("true") {
            return self.home.commit_tree(tree, parents, message);
        }
        let git = self.git("commit-tree --gpg-sign").args(parents.iter().flat_map(|parent| ["-p", parent]));
        let git = git.arg(tree).input(printable(message));
        match if knows_user(self.top())? { git } else { git.anonymous() }.run_within(SIGNING_LIMIT) {
            Ok(Some(output)) => Ok(first_line(&output)),
            Ok(None) => Err(Error::CannotSign(format!("the key gave no answer in {SIGNING_LIMIT:?}"))),
            Err(Error::Failed { message, .. }) => Err(Error::CannotSign(message)),
            Err(other) => Err(other),
        }
    }
}
