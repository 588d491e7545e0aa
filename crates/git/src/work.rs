//! Tells a worker's own change from everything else that its worktree holds.

use std::path::Path;

use crate::checkout::Checkout;
use crate::command::names;
use crate::leavings::SETUP_COMMIT;
use crate::status::{Keep, Status};
use crate::trees::Difference;
use crate::{Error, Repo, Result};

/// Every commit that the work has started from, the present one last. It has moved if there are two.
pub(crate) const STARTS: &str = "octodeck-starts";

/// Where a run works.
#[derive(Debug, Clone, Copy)]
pub struct Site<'a> {
    pub worktree: &'a Path,
    pub branch: &'a str,
    /// The branch that the work is for.
    pub base: &'a str,
}

/// The difference between these two commits is exactly a worker's change.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Change {
    pub start: String,
    pub commit: String,
}

pub(crate) struct Work {
    pub(crate) head: String,
    pub(crate) start: String,
    pub(crate) tree: String,
    /// The worker's own commits, oldest first.
    pub(crate) commits: Vec<String>,
    /// The earlier starts, followed by `start`.
    pub(crate) starts: Vec<String>,
}

impl Repo {
    /// The work so far, as a commit in our store that no branch points to.
    pub fn unreported(&self, site: &Site, start: &str) -> Result<Change> {
        let checkout = self.looking_at(&self.worktree(site.worktree)?);
        let work = self.work_in(&checkout, site, start, &checkout.status()?, Keep::Small)?;
        Ok(Change { commit: checkout.stand_in(&work.tree, &[&work.start])?, start: work.start })
    }

    /// The files in which the worktree no longer matches the pinned `commit`.
    pub fn changed_since(&self, site: &Site, commit: &str) -> Result<Vec<String>> {
        let pinned = self.tree_of(commit)?;
        let Some(checkout) = self.find_worktree(site.worktree)?.filter(|it| it.has("index")) else {
            return Ok(Vec::new());
        };
        let (checkout, _writing) = (self.looking_at(&checkout), checkout.lock()?);
        let (status, head) = (checkout.status()?, self.head(site.worktree)?);
        let tree = self.tree_in(&checkout, &head, &status, Keep::Ids)?;
        let starts: Vec<String> = checkout.note(STARTS).unwrap_or_default();
        let tree = self.without_stale(&checkout, tree, &pinned, &starts)?;
        let changed = checkout.differences(&pinned, &tree)?.into_iter().map(|it| it.path);
        Ok(names(changed.chain(status.nested)))
    }

    /// `start` is where the caller last knew the work to start.
    pub(crate) fn work_in(
        &self,
        checkout: &Checkout,
        site: &Site,
        start: &str,
        status: &Status,
        keep: Keep,
    ) -> Result<Work> {
        let head =
            self.head_of(&checkout.git_dir)?.ok_or_else(|| Error::LeftBranch(site.branch.to_owned()))?;
        let tree = self.tree_in(checkout, &head, status, keep)?;
        let mut starts: Vec<String> = checkout.note(STARTS).unwrap_or_default();
        let given = self.commit_id(start)?;
        if !starts.contains(&given) {
            starts.push(given.clone());
        }
        let known = starts.last().cloned().unwrap_or(given);
        let (start, mut commits) = self.trace_history(checkout, site, &known, &head, &tree)?;
        let of_setup = checkout.note::<String>(SETUP_COMMIT);
        if let Some(last) = commits.iter().position(|commit| Some(commit) == of_setup.as_ref()) {
            commits.drain(..=last);
        }
        if start != known {
            starts.push(start.clone());
        }
        let tree = self.without_stale(checkout, tree, &start, &starts)?;
        Ok(Work { head, start, tree, commits, starts })
    }

    /// When the start moves, a submodule's folder and what `setup` touched stay behind, and would
    /// pass for changes that undo the base's. They are made as `model` has them.
    fn without_stale(
        &self,
        checkout: &Checkout,
        tree: String,
        model: &str,
        starts: &[String],
    ) -> Result<String> {
        let [earlier @ .., _] = starts else { return Ok(tree) };
        if earlier.is_empty() {
            return Ok(tree);
        }
        let is_leaving = checkout.is_noted_leaving();
        let mut edits = Vec::new();
        for Difference { path, old, new } in checkout.differences(model, &tree)? {
            if is_leaving(&path) || new.as_ref().is_some_and(|it| it.is_submodule()) {
                let were =
                    earlier.iter().map(|start| self.entry(start, &path)).collect::<Result<Vec<_>>>()?;
                edits.extend(were.contains(&new).then_some((path, old)));
            }
        }
        checkout.edit_tree(&tree, &edits)
    }
}
