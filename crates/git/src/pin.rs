//! Turns a worker's report into one commit on the run's branch, which the repository's hooks have passed.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::command::names;
use crate::hooks::{Hooks, PRE_COMMIT};
use crate::leavings::OF_HOOKS;
use crate::message::Draft;
use crate::repo::branch_ref;
use crate::status::{Keep, Status};
use crate::trees::Edit;
use crate::work::{STARTS, Work};
use crate::{Change, Enclosure, Error, Message, Repo, Result, Site, remove_folder};

/// The remembered list of files that were handed to the worker with conflicts.
pub(crate) const CONFLICTED: &str = "octodeck-conflicted";
pub(crate) const LAST_PIN: &str = "octodeck-pinned";
/// While hooks run the branch is at the start. This holds that commit, and the one to go back to.
const IN_HOOKS: &str = "octodeck-in-hooks";

/// What git keeps about an unfinished operation, which the pinned commit concludes.
const OPERATION_FILES: &[&str] =
    &["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pinned {
    /// Its two commits are the same if the worker changed nothing.
    pub change: Change,
    pub message: String,
    /// The worker may have applied someone else's stash entry.
    pub may_hold_stash: bool,
    /// The base has a commit that was made in the worktree, and that no check has seen.
    pub has_moved_base: bool,
}

#[derive(Serialize, Deserialize)]
struct LastPin {
    /// The message that it would have had without the worker's.
    default: String,
    head: String,
    change: Change,
    message: String,
}

/// Why a branch moves, as its reflog will say. [`Repo::trace_history`] reads it there.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    ToOwnCommit,
    ToOthersCommit,
}

impl Repo {
    /// Makes the run's branch one commit of the worker's whole change, and checks that branch out.
    /// The worker's own commits stay in the reflog.
    ///
    /// What the worker must fix first is an error for which [`Error::is_refusal`] holds.
    pub fn pin(&self, site: &Site, start: &str, message: &Message, hook_limit: Duration) -> Result<Pinned> {
        let checkout = self.existing_worktree(site.worktree)?;
        let _writing = checkout.lock()?;
        let may_hold_stash = checkout.enclosure.is_none() && self.mend_stash(&checkout, site.branch)?;
        self.pick_up(&checkout, site)?;
        let status = checkout.status()?;
        checkout.refuse_unfinished(&status)?;
        let work = self.work_in(&checkout, site, start, &status, Keep::All)?;

        let has_moved_base = match (work.commits.first(), self.find_tip(site.base)?) {
            (Some(own), Some(base)) => self.is_ancestor(own, &base)?,
            _ => false,
        };
        self.keep_submodule_commits(&checkout, &work)?;

        let default = Draft::new(&[], message).text();
        if let Some(last) = checkout.note::<LastPin>(LAST_PIN)
            && (&last.default, &last.head, &last.change.start) == (&default, &work.head, &work.start)
            && self.tree_of(&last.change.commit)? == work.tree
            && checkout.branch()?.as_deref() == Some(site.branch)
        {
            return Ok(Pinned { change: last.change, message: last.message, may_hold_stash, has_moved_base });
        }

        self.return_to_branch(&checkout, site, &work)?;
        let draft = Draft::new(&self.messages_of(&work)?, message);
        let (tree, message) = match self.hooks(&checkout, hook_limit)? {
            Some(hooks) => self.pass_hooks(&hooks, &checkout, site, &work, &draft)?,
            None => (work.tree.clone(), draft.text()),
        };
        let (mut commit, mut head) = (work.start.clone(), work.head);
        if tree != self.tree_of(&work.start)? {
            commit = checkout.commit_tree(&tree, &[&work.start], &message)?;
            checkout.git("read-tree --reset").arg(&tree).run()?;
            checkout.move_branch(site.branch, &commit, Move::ToOwnCommit)?;
            head.clone_from(&commit);
        }
        let last = LastPin { default, head, change: Change { start: work.start, commit }, message };
        checkout.write_note(LAST_PIN, &last)?;
        Ok(Pinned { change: last.change, message: last.message, may_hold_stash, has_moved_base })
    }

    /// Finishes or undoes whatever a crash cut off in a worktree, and takes in what its sandbox has committed.
    pub(crate) fn pick_up(&self, checkout: &Checkout, site: &Site) -> Result<()> {
        self.leave_hooks(checkout, site)?;
        self.finish_catching_up(checkout, site)?;
        self.take_in_clone(checkout, site)
    }

    /// Puts the worktree on the run's branch with its files as they are. No other branch moves.
    pub(crate) fn return_to_branch(&self, checkout: &Checkout, site: &Site, work: &Work) -> Result<()> {
        if checkout.branch()?.as_deref() != Some(site.branch) {
            if let Some(tip) = self.find_tip(site.branch)?
                && !work.starts.contains(&tip)
                && !self.is_ancestor(&tip, &work.head)?
            {
                return Err(Error::LeftBranch(site.branch.to_owned()));
            }
            checkout.move_branch(site.branch, &work.head, Move::ToOthersCommit)?;
        }
        if work.starts.len() > 1 {
            checkout.write_note(STARTS, &work.starts)?;
        }
        checkout.end_operations()
    }

    pub(crate) fn messages_of(&self, work: &Work) -> Result<Vec<String>> {
        let mut messages = Vec::new();
        for commit in &work.commits {
            if self.objects.parents(commit)?.len() < 2 {
                messages.extend(self.objects.message(commit)?);
            }
        }
        Ok(messages)
    }

    /// Shows the hooks the whole change as staged. Gives the tree and the message as they leave them.
    fn pass_hooks(
        &self,
        hooks: &Hooks,
        checkout: &Checkout,
        site: &Site,
        work: &Work,
        draft: &Draft,
    ) -> Result<(String, String)> {
        if work.tree == self.tree_of(&work.start)? {
            return Ok((work.tree.clone(), hooks.accepted_message(&draft.choices(false))?));
        }
        checkout.write_note(IN_HOOKS, &[&work.start, &work.head])?;
        let attempt = || {
            checkout.git("read-tree --reset").arg(&work.tree).run()?;
            checkout.move_branch(site.branch, &work.start, Move::ToOthersCommit)?;
            checkout.git("update-index -q --refresh").ask()?;
            let verdict =
                hooks.run(PRE_COMMIT, None).and_then(|()| hooks.accepted_message(&draft.choices(true)));
            checkout.note_leavings(OF_HOOKS, self.litter_of_hooks(checkout, work)?)?;
            let message = verdict?;
            // A hook may have formatted files.
            Ok((self.work_in(checkout, site, &work.start, &checkout.status()?, Keep::All)?.tree, message))
        };
        let outcome = attempt();
        self.leave_hooks(checkout, site)?;
        outcome
    }

    /// What the hooks have written, and not staged, outside the files of the work.
    fn litter_of_hooks(&self, checkout: &Checkout, work: &Work) -> Result<Vec<Edit>> {
        let status = checkout.status()?;
        let mut litter: Vec<Edit> = status.untracked.into_iter().map(|path| (path, None)).collect();
        for path in status.written {
            let original = self.entry(&work.start, &path)?;
            if original == self.entry(&work.tree, &path)? {
                litter.push((path, original));
            }
        }
        Ok(litter)
    }

    fn leave_hooks(&self, checkout: &Checkout, site: &Site) -> Result<()> {
        let Some([start, head]) = checkout.note::<[String; 2]>(IN_HOOKS) else { return Ok(()) };
        if start != head && self.find_tip(site.branch)? == Some(start) {
            checkout.move_branch(site.branch, &head, Move::ToOthersCommit)?;
        }
        checkout.drop_note(IN_HOOKS);
        Ok(())
    }
}

impl Checkout {
    /// Points `branch` at `commit`, and HEAD at `branch`. The index and the files stay.
    pub(crate) fn move_branch(&self, branch: &str, commit: &str, why: Move) -> Result<()> {
        self.move_real_branch(branch, commit, why)?;
        self.lead_clone()
    }

    pub(crate) fn move_real_branch(&self, branch: &str, commit: &str, why: Move) -> Result<()> {
        let reason = match why {
            Move::ToOwnCommit => "commit: by octodeck",
            Move::ToOthersCommit => "octodeck",
        };
        let reference = branch_ref(branch)?;
        self.git("update-ref --no-deref --create-reflog -m").args([reason, &reference, commit]).run()?;
        if self.branch()?.as_deref() != Some(branch) {
            self.git("symbolic-ref -m").args([reason, "HEAD", &reference]).run()?;
        }
        Ok(())
    }

    pub(crate) fn end_operations(&self) -> Result<()> {
        OPERATION_FILES.iter().for_each(|file| self.drop_note(file));
        ["rebase-merge", "rebase-apply", "sequencer"]
            .iter()
            .try_for_each(|it| remove_folder(&self.git_dir.join(it)))
    }

    pub(crate) fn is_rebasing(&self) -> bool {
        let git_dirs = self.enclosure.iter().map(Enclosure::clone_dir).chain([self.git_dir.clone()]);
        git_dirs
            .flat_map(|dir| ["rebase-merge", "rebase-apply"].map(|name| dir.join(name)))
            .any(|it| it.exists())
    }

    /// Refuses files that cannot be committed as they are.
    pub(crate) fn refuse_unfinished(&self, status: &Status) -> Result<()> {
        if self.is_rebasing() {
            return Err(Error::UnfinishedRebase);
        }
        // Only files that git left in conflict are searched: others may hold markers on purpose.
        let mut marked: Vec<PathBuf> = [self.recall(CONFLICTED), status.unmerged.clone()].concat();
        marked.sort();
        marked.dedup();
        marked.retain(|path| fs::read(self.top.join(path)).is_ok_and(|text| has_markers(&text)));
        if !marked.is_empty() {
            return Err(Error::UnresolvedConflicts(names(marked)));
        }
        let nested = self.nested_work(status)?;
        if nested.is_empty() { Ok(()) } else { Err(Error::NestedWork(names(nested))) }
    }
}

/// An attribute can make markers longer than their usual seven signs.
fn has_markers(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n').any(|line| {
        let length = line.iter().take_while(|&byte| Some(byte) == line.first()).count();
        length >= 7 && b"<>".contains(&line[0]) && line.get(length) == Some(&b' ')
    })
}
