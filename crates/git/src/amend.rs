//! The next commit of a pull request. It always goes on top of the head, so that nobody's commits are replaced.

use std::path::PathBuf;

use crate::{Candidate, Change, Repo, Result, Staged, Tick};

#[derive(Clone, Copy)]
pub struct Amendment<'a> {
    pub head: &'a str,
    /// A commit of which the worker's files have everything, and the head too.
    pub known: &'a str,
    pub change: &'a Change,
    /// The base's.
    pub tip: &'a str,
    pub checklists: &'a [PathBuf],
    pub message: &'a str,
}

impl Repo {
    /// The candidate is the head itself if the worker has nothing to add.
    pub fn amend(&self, amendment: &Amendment) -> Result<Staged> {
        let Amendment { head, known, change, tip, checklists, message } = *amendment;
        let since_known = Change { start: known.to_owned(), commit: change.commit.clone() };
        let merged = self.apply_but_for(checklists, &since_known, head)?;
        if !merged.conflicts.is_empty() {
            return Ok(Staged::Conflict(merged.conflicts));
        }
        // A start that the base has dropped since is not brought back.
        let newer_base = self.is_ancestor(&change.start, tip)? && !self.is_ancestor(&change.start, head)?;
        let (tree, parents) = match newer_base {
            true => (
                self.with_lists_of_both(&merged.tree, head, &change.start, checklists)?,
                vec![head, &change.start],
            ),
            false => (merged.tree, vec![head]),
        };
        let commit = match newer_base || tree != self.tree_of(head)? {
            true => self.commit_as_user_would(&tree, &parents, message)?,
            false => head.to_owned(),
        };
        Ok(Staged::Commit(Candidate { parent: change.start.clone(), commit, tree, has_work: true }))
    }

    /// Where they conflict, the base's list stands.
    fn with_lists_of_both(
        &self,
        tree: &str,
        head: &str,
        base: &str,
        checklists: &[PathBuf],
    ) -> Result<String> {
        let both = self.home.merge_tree(head, base)?;
        let (conflicted, clean): (Vec<_>, Vec<_>) =
            self.tracked_names(checklists).into_iter().partition(|name| both.conflicted.contains(name));
        let edits =
            [self.edits_to_match(tree, &both.tree, &clean)?, self.edits_to_match(tree, base, &conflicted)?];
        self.home.edit_tree(tree, &edits.concat())
    }

    /// A commit with ticks for the list that `tip` has, on top of `head` if there is one. `None` if the list needs none.
    pub fn ticks_commit(
        &self,
        tip: &str,
        head: Option<&str>,
        tick: &Tick,
        message: &str,
    ) -> Result<Option<String>> {
        let Some((name, list)) = self.file_behind(&self.tree_of(tip)?, tick.list)? else { return Ok(None) };
        if self.ticked(&name, &list, tick.apply)?.is_none() {
            return Ok(None);
        }
        let head = head.unwrap_or(tip);
        let (mut tree, mut parents) = (self.tree_of(head)?, vec![head]);
        if !self.is_ancestor(tip, head)? {
            let both = self.home.merge_tree(head, tip)?;
            tree =
                self.home.edit_tree(&both.tree, &self.edits_to_match(&both.tree, tip, &both.conflicted)?)?;
            parents.push(tip);
        }
        let list = self.entry(&tree, &name)?.unwrap_or(list);
        let tree =
            self.with_contents(&tree, &name, &self.ticked(&name, &list, tick.apply)?.unwrap_or(list).id)?;
        match parents.len() == 1 && tree == self.tree_of(head)? {
            true => Ok(Some(head.to_owned())),
            false => self.commit_as_user_would(&tree, &parents, message).map(Some),
        }
    }

    /// What a forge would find in merging the two.
    pub fn conflicts_between(&self, head: &str, tip: &str) -> Result<Vec<String>> {
        Ok(self.view.merge_tree(&self.commit_id(tip)?, &self.commit_id(head)?)?.conflicts)
    }
}
