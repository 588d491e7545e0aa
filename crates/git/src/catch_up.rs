//! Moves a worker's change onto a newer base, in its worktree.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::message::{Draft, PLACEHOLDER};
use crate::pin::{CONFLICTED, Move};
use crate::status::Keep;
use crate::work::STARTS;
use crate::{Change, Error, Message, Repo, Result, Site};

pub(crate) const CATCHING_UP: &str = "octodeck-catching-up";
/// The last [`Joining`], so that it is not made twice.
const JOINED: &str = "octodeck-joined";

/// Written before any file changes, so that a half-changed worktree is never taken for work.
#[derive(Serialize, Deserialize)]
struct Plan {
    files_before: String,
    commit: String,
    starts: Vec<String>,
    joined: Option<[String; 2]>,
}

/// A pull request's head, and a commit of which both that and the worker's files have everything.
#[derive(Debug, Clone, Copy)]
pub struct Joining<'a> {
    pub known: &'a str,
    pub head: &'a str,
}

#[derive(Debug)]
pub struct Joined {
    pub start: String,
    pub conflicts: Vec<String>,
}

impl Repo {
    /// Makes the run's branch one commit of the worker's change on top of `tip`, with markers in the
    /// files that conflict. Returns the new start.
    pub fn catch_up(&self, site: &Site, start: &str, tip: &str, checklists: &[PathBuf]) -> Result<String> {
        self.rejoin(site, start, None, Some(tip), checklists).map(|joined| joined.start)
    }

    /// Like [`Repo::catch_up`], but first takes in what others have pushed. Without a `tip`, the work moves only
    /// as far as they have moved the pull request.
    pub fn rejoin(
        &self,
        site: &Site,
        start: &str,
        joining: Option<Joining>,
        tip: Option<&str>,
        checklists: &[PathBuf],
    ) -> Result<Joined> {
        let checkout = self.existing_worktree(site.worktree)?;
        let _writing = checkout.lock()?;
        self.pick_up(&checkout, site)?;
        if checkout.is_rebasing() {
            return Err(Error::UnfinishedRebase);
        }
        let status = checkout.status()?;
        let work = self.work_in(&checkout, site, start, &status, Keep::All)?;
        self.return_to_branch(&checkout, site, &work)?;
        let mut change = Change { start: work.start.clone(), commit: work.tree.clone() };
        let (mut conflicts, mut conflicted) = (Vec::new(), Vec::new());
        if let Some(Joining { known, head }) = joining {
            let earlier = checkout.note::<[String; 2]>(JOINED).filter(|[from, _]| from == known);
            let known = earlier.map_or(known.to_owned(), |[_, joined]| joined);
            let merged = self.apply(&self.home, &Change { start: known, commit: work.tree.clone() }, head)?;
            (change.commit, conflicts, conflicted) = (merged.tree, merged.conflicts, merged.conflicted);
            let their_start = self.merge_base(head, &self.tip(site.base)?)?;
            if self.is_ancestor(&work.start, &their_start)? {
                change.start = their_start;
            }
        }
        let tip = self.commit_id(tip.unwrap_or(&change.start))?;
        if work.start == tip && change.commit == work.tree {
            return Ok(Joined { start: tip, conflicts });
        }
        let merged = self.apply_but_for(checklists, &change, &tip)?;
        let ours = Message { subject: PLACEHOLDER, body: None, trailers: &[] };
        let message = Draft::new(&self.messages_of(&work)?, &ours).text();
        let commit = checkout.commit_tree(&merged.tree, &[&tip], &message)?;
        let conflicted =
            [checkout.recall(CONFLICTED), status.unmerged, conflicted, merged.conflicted].concat();
        checkout.remember(CONFLICTED, &conflicted)?;
        let starts = [work.starts, vec![tip.clone()]].concat();
        let joined = joining.map(|it| [it.known, it.head].map(str::to_owned));
        checkout.write_note(CATCHING_UP, &Plan { files_before: work.tree, commit, starts, joined })?;
        self.finish_catching_up(&checkout, site)?;
        Ok(Joined { start: tip, conflicts: [conflicts, merged.conflicts].concat() })
    }

    pub(crate) fn finish_catching_up(&self, checkout: &Checkout, site: &Site) -> Result<()> {
        let Some(plan) = checkout.note::<Plan>(CATCHING_UP) else { return Ok(()) };
        let (before, after) = (&plan.files_before, &plan.commit);
        let guard = checkout.wait_for_earlier_git()?;
        checkout.git("read-tree --reset").arg(before).run()?;
        // With two trees, only the files that differ are written, so what `setup` left stays.
        checkout.git("read-tree --reset -u").args([before, after]).holding(&guard)?.run()?;
        checkout.move_branch(site.branch, after, Move::ToOwnCommit)?;
        let written: HashSet<_> =
            checkout.differences(before, after)?.into_iter().map(|it| it.path).collect();
        checkout.forget_leavings(|path| written.contains(path))?;
        checkout.write_note(STARTS, &plan.starts)?;
        plan.joined.map(|joined| checkout.write_note(JOINED, &joined)).transpose()?;
        checkout.drop_note(CATCHING_UP);
        self.follow_submodules(checkout)
    }

    /// Checks out the submodule commits that the index names, unless work in one would be lost.
    pub(crate) fn follow_submodules(&self, checkout: &Checkout) -> Result<()> {
        if checkout.top.join(".gitmodules").exists() && checkout.nested_work(&checkout.status()?)?.is_empty()
        {
            // The user's copy may lack a commit. A folder that stays behind is known to be stale.
            let _ = checkout.fill_submodules(&self.submodule_sources());
        }
        Ok(())
    }
}
