//! Saves whatever in a worktree has not been merged, under a ref.

use crate::checkout::Checkout;
use crate::leavings::OF_SETUP;
use crate::repo::{BRANCH_PREFIXES, ref_in};
use crate::status::{Keep, Status};
use crate::{Change, Repo, Result, Site};

const SAVED: &str = "refs/octodeck/saved";
const SAVED_MESSAGE: &str = "Save uncommitted work";

impl Repo {
    /// Saves the commits, edits and untracked files of a worktree as `refs/octodeck/saved/<name>`,
    /// unless they are just `landed`, or else just `start`.
    ///
    /// An earlier save is never replaced: the name gets a number. Work in a submodule or nested
    /// repository is saved beside it, as `<name>-nested-<n>`, stashed work as `<name>-stash-<n>`, and what
    /// else a sandbox's clone holds as `<name>-aside-<n>`.
    pub(crate) fn save(
        &self,
        site: &Site,
        start: Option<&str>,
        landed: Option<&Change>,
        name: &str,
    ) -> Result<Option<String>> {
        ref_in(SAVED, name)?;
        // A worktree with no index was never filled; its files are not deleted, only missing.
        let worktree = self.find_worktree(site.worktree)?.filter(|found| found.has("index"));
        let (mut beside, mut files) = (Vec::new(), None);
        let mut known = landed.map(|it| it.commit.as_str()).or(start).and_then(|it| self.commit_id(it).ok());
        if let Some(worktree) = &worktree {
            self.mend_stash(worktree, site.branch)?;
            self.pick_up(worktree, site)?;
            // What appeared while a hook ran is kept, since the worker may have written it.
            let status = worktree.status_without(worktree.leavings_of(&[OF_SETUP])?)?;
            self.save_nested(worktree, &status, name, &mut beside)?;
            for (index, entry) in self.own_stash_entries(worktree)?.iter().enumerate() {
                beside.push(self.keep(entry, &format!("{name}-stash-{}", index + 1))?);
            }
            for (index, commit) in self.strays_of_clone(worktree)?.iter().enumerate() {
                beside.push(self.keep(commit, &format!("{name}-aside-{}", index + 1))?);
            }
            // Without a readable history, the files are saved as they are.
            let from = landed.map(|it| it.start.as_str()).or(start);
            let is_as_landed = landed.is_some()
                && !status.has_changes()
                && status.leavings.is_empty()
                && self.head_of(&worktree.git_dir)? == known;
            let work = (from.filter(|_| !is_as_landed))
                .and_then(|from| self.work_in(worktree, site, from, &status, Keep::All).ok());
            if landed.is_none() {
                known = work.as_ref().map(|work| work.start.clone());
            }
            files = match work {
                Some(work) => Some(work.tree),
                None if is_as_landed => None,
                None => Some(worktree.write_tree(&status, Keep::All)?),
            };
        }
        let git_dir = worktree.map(|found| found.git_dir).or_else(|| self.git_dir_for(site.worktree));
        let head = git_dir.map(|git_dir| self.head_of(&git_dir)).transpose()?.flatten();
        // The worker may have left its branch.
        let mut tips: Vec<String> = head.into_iter().chain(self.find_tip(site.branch)?).collect();
        tips.dedup();
        let Some((head, left_behind)) = tips.split_first() else { return Ok(beside.pop()) };
        let head_tree = self.tree_of(head)?;
        let files = files.unwrap_or_else(|| head_tree.clone());
        let known = known.map(|commit| self.tree_of(&commit)).transpose()?;
        let mut adds_nothing = known.as_ref() == Some(&files) || files == head_tree && self.is_held(head)?;
        for tip in left_behind {
            adds_nothing &= known == Some(self.tree_of(tip)?) || self.is_held(tip)?;
        }
        if adds_nothing {
            return Ok(beside.pop());
        }
        if files == head_tree && left_behind.is_empty() {
            return self.keep(head, name).map(Some);
        }
        let parents: Vec<&str> = tips.iter().map(String::as_str).collect();
        self.keep(&self.home.commit_tree(&files, &parents, SAVED_MESSAGE)?, name).map(Some)
    }

    /// Whether one of the user's branches has `commit`.
    fn is_held(&self, commit: &str) -> Result<bool> {
        let runs = BRANCH_PREFIXES.map(|prefix| format!("--exclude={prefix}*"));
        let own = self.git("rev-list -1").args([commit, "--not"]).args(runs).args(["--branches", "--"]);
        Ok(own.run()?.is_empty())
    }

    fn save_nested(
        &self,
        checkout: &Checkout,
        status: &Status,
        name: &str,
        saved: &mut Vec<String>,
    ) -> Result<()> {
        for path in checkout.nested_work(status)? {
            let Some(inner) = checkout.nested(&path) else { continue };
            let status = inner.status()?;
            self.save_nested(&inner, &status, name, saved)?;
            let head = inner.git("rev-list -1 --ignore-missing HEAD --").line()?;
            let parents = if head.is_empty() { Vec::new() } else { vec![head.as_str()] };
            let message = format!("{SAVED_MESSAGE} in {}", path.display());
            let work = inner.commit_tree(&inner.write_tree(&status, Keep::All)?, &parents, &message)?;
            let fetch = self.git("fetch --quiet --no-tags --no-write-fetch-head --update-shallow");
            fetch.args(["--no-recurse-submodules", "--"]).arg(&inner.top).arg(&work).run()?;
            saved.push(self.keep(&work, &format!("{name}-nested-{}", saved.len() + 1))?);
        }
        Ok(())
    }

    fn keep(&self, work: &str, name: &str) -> Result<String> {
        let (mut taken, free) = self.saved_refs(name)?;
        if let Some((reference, commit)) = taken.pop() {
            // The same files on the same history, as when a removal is repeated.
            let history = self.objects.parents(&commit)?;
            let same_history =
                history.iter().any(|parent| parent == work) || history == self.objects.parents(work)?;
            if same_history && self.tree_of(&commit)? == self.tree_of(work)? {
                return Ok(reference);
            }
        }
        self.git("update-ref").args([&free, work, ""]).run()?;
        Ok(free)
    }

    /// The refs saved under `name` with their commits, oldest first, and the next free one.
    pub(crate) fn saved_refs(&self, name: &str) -> Result<(Vec<(String, String)>, String)> {
        let mut taken = Vec::new();
        let mut reference = ref_in(SAVED, name)?;
        while let Some(commit) = self.objects.id(&reference)? {
            taken.push((reference, commit));
            reference = format!("{SAVED}/{name}-{}", taken.len() + 1);
        }
        Ok((taken, reference))
    }
}
