//! Moves the base branch forward, and the user's files with it, but never over their edits.
//!
//! `git merge` would move whichever branch is checked out by the time it ends, so the steps are our own:
//! lock the index, write the files by way of a copy of it, swap the one ref, and put the copy in place.
//! A [`Journal`] lets a step that fails or is cut off be completed or undone.

mod journal;
mod list;
mod obstacles;
mod other_gits;

use std::fs;

use self::journal::Journal;
pub(crate) use self::journal::OUR_LOCK;
use self::list::InIndex;
use crate::checkout::Checkout;
use crate::command::{fields, first_line, path_of};
use crate::locks::{Guard, PATIENCE};
use crate::repo::branch_ref;
use crate::trees::{Difference, Edit};
use crate::{Error, Repo, Result, Tick};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Advance {
    Moved,
    /// The branch is no longer at `from`: stage again.
    BaseMoved,
    /// Nothing was changed, for the reason given. Try again later.
    InTheWay(String),
}

/// What git says when it will not write over the user's work.
const REFUSALS: &[&str] =
    &["would be overwritten", "would be removed", "not uptodate", "would lose", "resolve your current index"];

#[derive(Clone, Copy)]
struct Step<'a> {
    branch: &'a str,
    from: &'a str,
    to: &'a str,
}

impl Repo {
    /// Moves `branch` from `from` to its descendant `to`. If it has `to` already, that is `Moved`.
    ///
    /// `tick` is the one that `to` was staged with. The user's own versions of that list get it too.
    pub fn advance(&self, branch: &str, from: &str, to: &str, tick: Option<&Tick>) -> Result<Advance> {
        let (from, to) = (self.commit_id(from)?, self.commit_id(to)?);
        let step = Step { branch, from: &from, to: &to };
        let Some(guard) = self.settle_earlier_advance()? else {
            return Ok(Advance::InTheWay("an earlier git is still updating the checkout".to_owned()));
        };
        if let Some(outcome) = self.moved_away(step)? {
            return Ok(outcome);
        }
        if !self.is_ancestor(&from, &to)? {
            let message = format!("{to} does not come from {from}");
            return Err(Error::Failed { command: "update-ref".to_owned(), message });
        }
        let attempt = match self.checkout_of(branch)? {
            // Moving only the ref would make the user's next commit undo the merge.
            Some(checkout) => self.move_with_files(&checkout, step, tick, &guard),
            None => self.move_alone(step, &guard),
        };
        // The branch has the last word: someone may have committed while git was at work.
        match (self.moved_away(step)?, attempt) {
            (Some(outcome), _) => Ok(outcome),
            (None, Ok(Advance::Moved)) => Ok(Advance::BaseMoved),
            (None, attempt) => attempt,
        }
    }

    /// What would keep a change like that from `from` to `to` off the branch, wherever that is by now. It only looks.
    pub fn in_the_way(
        &self,
        branch: &str,
        from: &str,
        to: &str,
        tick: Option<&Tick>,
    ) -> Result<Option<String>> {
        let step = Step { branch, from, to };
        // An earlier try may have landed it, and left its files to be settled.
        let checkout = self.checkout_of(branch)?.filter(|_| Journal::read(self).is_none());
        match checkout {
            _ if self.is_ancestor(to, &self.tip(branch)?)? => Ok(None),
            Some(checkout) => {
                // A file that the work adds may be tracked by now, which is a conflict and no obstacle.
                let (mut changes, _) = self.changes_but_for_list(step, tick)?;
                for change in changes.iter_mut().filter(|change| change.old.is_none()) {
                    change.old = self.entry(&self.tip(branch)?, &change.path)?;
                }
                self.obstacle(&checkout, step, &changes)
            }
            None => Ok(self.is_being_rebased(branch).then(|| format!("{branch} is being rebased"))),
        }
    }

    fn changes_but_for_list(
        &self,
        step: Step,
        tick: Option<&Tick>,
    ) -> Result<(Vec<Difference>, Option<Difference>)> {
        let mut changes = self.home.differences(step.from, step.to)?;
        let list = tick.map(|tick| self.file_behind(step.to, tick.list)).transpose()?.flatten();
        let at = changes
            .iter()
            .position(|it| it.old.is_some() && list.as_ref().is_some_and(|list| list.0 == it.path));
        let list = at.map(|at| changes.remove(at));
        Ok((changes, list))
    }

    /// Completes or undoes an advance that was cut off. `None` if its git still runs.
    pub(crate) fn settle_earlier_advance(&self) -> Result<Option<Guard>> {
        let lock = self.state_dir.as_ref().unwrap_or(&self.common_dir).join("octodeck-advancing");
        let Some(guard) = Guard::within(PATIENCE, &lock)? else { return Ok(None) };
        let is_settled =
            Journal::read(self).map_or(Ok(true), |journal| journal.settle(self, &guard, None))?;
        Ok(is_settled.then_some(guard))
    }

    fn move_alone(&self, step: Step, guard: &Guard) -> Result<Advance> {
        if self.is_being_rebased(step.branch) {
            return Ok(Advance::InTheWay(format!("{} is being rebased", step.branch)));
        }
        if let Some(reason) = self.lock_in_the_way(None, step.branch)? {
            return Ok(Advance::InTheWay(reason));
        }
        let journal = Journal::begin(self, step, &self.home)?;
        let attempt = || {
            // A switch to the branch that is under way would end with the files of its old tip.
            if !self.home.has_idle_index_lock()
                && let Some(reason) = journal.lock_settled_index(self, &self.home)?
            {
                return Ok(Advance::InTheWay(reason));
            }
            if self.current_branch()?.as_deref() == Some(step.branch) || self.is_being_rebased(step.branch) {
                return Ok(switching());
            }
            journal.swap_ref(self, &self.home, guard)
        };
        let outcome = attempt();
        journal.settle(self, guard, None)?;
        outcome
    }

    fn move_with_files(
        &self,
        checkout: &Checkout,
        step: Step,
        tick: Option<&Tick>,
        guard: &Guard,
    ) -> Result<Advance> {
        let (changes, list) = self.changes_but_for_list(step, tick)?;
        let list = list.zip(tick);
        // Looked for before the lock is taken, since this is repeated while a person works here.
        if let Some(reason) = self.obstacle(checkout, step, &changes)? {
            return Ok(Advance::InTheWay(reason));
        }
        let mut journal = Journal::begin(self, step, checkout)?;
        let mut attempt = || {
            // The user's git fails on our lock, so the copy is made first, and again only if it is outdated.
            let real_index = || fs::read(checkout.git_dir.join("index")).ok();
            let copied = real_index();
            let mut staged_list = self.copy_index(checkout, list.as_ref(), guard)?;
            if let Some(reason) = journal.lock_settled_index(self, checkout)? {
                return Ok(Advance::InTheWay(reason));
            }
            if real_index() != copied {
                staged_list = self.copy_index(checkout, list.as_ref(), guard)?;
            }
            let is_in_place = || -> Result<bool> {
                Ok(checkout.branch()?.as_deref() == Some(step.branch)
                    && checkout.operation().is_none()
                    && self.tip(step.branch)? == step.from)
            };
            if !is_in_place()? {
                return Ok(switching());
            }
            // Read under the lock, since until then the user's git may have the list half written or in conflict.
            journal.list = list.as_ref().map(|(list, tick)| list::Plan::new(checkout, list, tick));
            if let Some(reason) =
                self.write_files(checkout, step, &changes, staged_list, &mut journal, guard)?
            {
                return Ok(Advance::InTheWay(reason));
            }
            if is_in_place()? { journal.swap_ref(self, checkout, guard) } else { Ok(switching()) }
        };
        let outcome = attempt();
        journal.settle(self, guard, tick)?;
        outcome
    }

    /// Makes the journal's copy of the index. Gives the list's entry if the user has staged an edit of it.
    fn copy_index(
        &self,
        checkout: &Checkout,
        list: Option<&(Difference, &Tick)>,
        guard: &Guard,
    ) -> Result<Option<Edit>> {
        let index = Journal::index(self);
        checkout.copy_index_to(&index)?;
        let mut staged_list = None;
        // A conflict stays in the copy, where it makes git refuse to write any file.
        if let Some((list, tick)) = list
            && let InIndex::Version(staged) = list::staged_version(self, checkout, list, tick)?
        {
            staged_list = (staged != list.new).then(|| (list.path.clone(), staged));
            // Git leaves a file alone whose entry is already the new one.
            checkout.edit_index(&index, &[(list.path.clone(), list.new.clone())])?;
        }
        checkout.git("update-index -q --unmerged --refresh").index(Some(&index)).holding(guard)?.ask()?;
        Ok(staged_list)
    }

    /// Brings the files and the journal's copy of the index to `to`. The list's file is left for later.
    fn write_files(
        &self,
        checkout: &Checkout,
        step: Step,
        changes: &[Difference],
        staged_list: Option<Edit>,
        journal: &mut Journal,
        guard: &Guard,
    ) -> Result<Option<String>> {
        let occupied = obstacles::occupied(checkout, changes);
        if !occupied.is_empty() {
            return Ok(Some(obstacles::in_words(checkout, occupied)));
        }
        let index = Journal::index(self);
        journal.note_writing(self, true)?;
        match checkout
            .git("read-tree -m -u")
            .index(Some(&index))
            .args([step.from, step.to])
            .holding(guard)?
            .run()
        {
            Err(Error::Failed { message, .. }) if REFUSALS.iter().any(|it| message.contains(it)) => {
                journal.note_writing(self, false)?;
                let why = first_line(message.trim_start_matches("error: ").as_bytes());
                return Ok(Some(format!("git cannot update {}: {why}", checkout.top.display())));
            }
            written => written?,
        };
        checkout.edit_index(&index, staged_list.as_slice())?;
        Ok(None)
    }

    fn moved_away(&self, step: Step) -> Result<Option<Advance>> {
        let tip = self.tip(step.branch)?;
        if tip == step.from && tip != step.to {
            return Ok(None);
        }
        Ok(Some(if self.is_ancestor(step.to, &tip)? { Advance::Moved } else { Advance::BaseMoved }))
    }

    fn checkout_of(&self, branch: &str) -> Result<Option<Checkout>> {
        if self.current_branch()?.as_deref() == Some(branch) {
            return Ok(Some(self.home.clone()));
        }
        let listed = {
            let _records = self.worktree_records.lock();
            self.git("worktree list --porcelain -z").run()?
        };
        let wanted = format!("branch {}", branch_ref(branch)?);
        let before = fields(&listed).take_while(|field| *field != wanted.as_bytes());
        let top = before.filter_map(|field| field.strip_prefix(b"worktree ")).last();
        let found = fields(&listed).any(|field| field == wanted.as_bytes());
        Ok(top.filter(|_| found).and_then(|top| Checkout::at(&path_of(top))))
    }

    /// A rebase detaches HEAD, and fails at its end if the branch has moved meanwhile.
    fn is_being_rebased(&self, branch: &str) -> bool {
        self.worktree_git_dirs().chain([self.common_dir.clone()]).any(|git_dir| {
            ["rebase-merge/head-name", "rebase-apply/head-name"].iter().any(|file| {
                let name = first_line(&fs::read(git_dir.join(file)).unwrap_or_default());
                name.strip_prefix("refs/heads/") == Some(branch)
            })
        })
    }
}

fn switching() -> Advance {
    Advance::InTheWay("the checkout is changing branches".to_owned())
}
