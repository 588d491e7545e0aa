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

/// Written before any file changes, so that a half-changed worktree is never taken for work.
#[derive(Serialize, Deserialize)]
struct Plan {
    files_before: String,
    commit: String,
    starts: Vec<String>,
}

impl Repo {
    /// Makes the run's branch one commit of the worker's change on top of `tip`, with markers in the
    /// files that conflict. Returns the new start.
    pub fn catch_up(&self, site: &Site, start: &str, tip: &str, checklists: &[PathBuf]) -> Result<String> {
        let (checkout, tip) = (self.existing_worktree(site.worktree)?, self.commit_id(tip)?);
        let _writing = checkout.lock()?;
        self.pick_up(&checkout, site)?;
        if checkout.is_rebasing() {
            return Err(Error::UnfinishedRebase);
        }
        let status = checkout.status()?;
        let work = self.work_in(&checkout, site, start, &status, Keep::All)?;
        self.return_to_branch(&checkout, site, &work)?;
        if work.start == tip {
            return Ok(tip);
        }
        let change = Change { start: work.start.clone(), commit: work.tree.clone() };
        let merged = self.apply_but_for(checklists, &change, &tip)?;
        let ours = Message { subject: PLACEHOLDER, body: None, trailers: &[] };
        let message = Draft::new(&self.messages_of(&work)?, &ours).text();
        let commit = checkout.commit_tree(&merged.tree, &[&tip], &message)?;
        let conflicted = [checkout.recall(CONFLICTED), status.unmerged, merged.conflicted].concat();
        checkout.remember(CONFLICTED, &conflicted)?;
        let starts = [work.starts, vec![tip.clone()]].concat();
        checkout.write_note(CATCHING_UP, &Plan { files_before: work.tree, commit, starts })?;
        self.finish_catching_up(&checkout, site)?;
        Ok(tip)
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
