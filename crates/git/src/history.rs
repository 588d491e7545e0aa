//! Finds where a worker's change starts, after the worker has merged, rebased, reset or switched.

use std::collections::HashSet;

use crate::checkout::Checkout;
use crate::command::{Git, first_line};
use crate::repo::base_ref;
use crate::{Repo, Result, Site};

/// How far back the base's former tips are remembered.
const BASE_TIPS: &str = "-n200";

/// What a worktree's reflog says of the commits that its HEAD has been at.
#[derive(Default)]
struct Trail {
    made: HashSet<String>,
    /// Commits that existed before the worker went to them.
    visited: Vec<String>,
    has_reset: bool,
}

impl Repo {
    /// The commit that `tree` is a change to, and the worker's own commits, oldest first.
    pub(crate) fn trace_history(
        &self,
        checkout: &Checkout,
        site: &Site,
        start: &str,
        head: &str,
        tree: &str,
    ) -> Result<(String, Vec<String>)> {
        let merging = checkout.merge_heads();
        let heads: Vec<&str> = [head].into_iter().chain(merging.iter().map(String::as_str)).collect();
        if heads == [start] {
            return Ok((start.to_owned(), Vec::new()));
        }
        let since = |others: &[String]| {
            let list = self.view.git("rev-list --reverse --topo-order --ignore-missing").args(&heads);
            lines(list.args(["--not", start]).args(others).arg("--"))
        };
        let (mut own, trail) = (since(&[])?, trail_of(checkout)?);
        let mut taken_in = Vec::new();
        if own.iter().any(|commit| !trail.made.contains(commit)) {
            let unshared: HashSet<_> = since(&self.tips_of_others(site, &trail)?)?.into_iter().collect();
            (own, taken_in) =
                own.into_iter().partition(|it| unshared.contains(it) || trail.made.contains(it));
        }
        let mut is_from_start = false;
        for head in &heads {
            is_from_start = is_from_start || self.is_ancestor(start, head)?;
        }
        let weighs_lines = trail.has_reset || taken_in.is_empty();
        let by_history = match (taken_in.is_empty(), is_from_start) {
            (true, true) => None,
            (true, false) => {
                let (has_one, fork) = self.view.git("merge-base").args([start, head]).ask()?;
                has_one.then(|| first_line(&fork))
            }
            (false, _) => {
                taken_in.extend(is_from_start.then(|| start.to_owned()));
                Some(self.union_of(checkout, &taken_in)?)
            }
        };
        // History can move without the files, as by `git reset --soft`, so they have the last word.
        // Lines decide only then, since they cannot tell that from a resolved conflict.
        let distance = |commit: &str| self.distance(commit, tree, weighs_lines);
        match by_history {
            Some(moved) if distance(&moved)? <= distance(start)? => Ok((moved, own)),
            _ => Ok((start.to_owned(), own)),
        }
    }

    /// The base as it is, was and is upstream, and other branches that the worker went to. A branch that
    /// it merged into its own is not among them: that is work.
    fn tips_of_others(&self, site: &Site, trail: &Trail) -> Result<Vec<String>> {
        let mut tips = Vec::new();
        if let Ok(base) = base_ref(site.base)
            && let Some(tip) = self.objects.id(&base)?
        {
            tips.push(tip);
            tips.extend(lines(self.git("rev-list --walk-reflogs").args([BASE_TIPS, &base, "--"]))?);
            let upstreams = format!("refs/remotes/*/{}", site.base);
            tips.extend(lines(self.git("for-each-ref --format=%(objectname)").arg(upstreams))?);
        }
        for commit in &trail.visited {
            let holders = self.git("for-each-ref --format=%(refname) refs/heads refs/remotes refs/tags");
            let holders = lines(holders.args(["--contains", commit]))?;
            if holders.iter().any(|name| !name.ends_with(&format!("/{}", site.branch))) {
                tips.push(commit.clone());
            }
        }
        Ok(tips)
    }

    /// One commit that has all of `commits`: the newest if there is one, and else a merge.
    fn union_of(&self, checkout: &Checkout, commits: &[String]) -> Result<String> {
        let mut covered = HashSet::new();
        for commit in commits {
            covered.extend(self.objects.parents(commit)?);
        }
        let newest = commits.iter().filter(|commit| !covered.contains(*commit));
        let mut newest = lines(self.view.git("merge-base --independent").args(newest))?.into_iter();
        let first = newest.next().unwrap_or_default();
        newest.try_fold(first, |union, next| {
            checkout.stand_in(&checkout.merge_tree(&union, &next)?.tree, &[&union, &next])
        })
    }

    /// How many files differ, and then how many lines. Submodules never follow by themselves.
    fn distance(&self, commit: &str, tree: &str, weighs_lines: bool) -> Result<(usize, u64)> {
        let diff = |format| {
            lines(
                self.view
                    .git("diff-tree -r --no-renames --ignore-submodules=all")
                    .args([format, commit, tree]),
            )
        };
        let files = diff("--name-only")?.len();
        let counts = if weighs_lines { diff("--numstat")? } else { Vec::new() };
        let numbers = counts.iter().flat_map(|line| line.split('\t').take(2));
        Ok((files, numbers.map(|number| number.parse().unwrap_or(1)).sum()))
    }
}

fn trail_of(checkout: &Checkout) -> Result<Trail> {
    let log = lines(checkout.git("log --walk-reflogs --no-show-signature --format=%H%x09%gs HEAD --"))?;
    let (mut trail, mut seen) = (Trail::default(), HashSet::new());
    for (commit, what) in log.iter().rev().filter_map(|line| line.split_once('\t')) {
        trail.has_reset |= what.starts_with("reset:") && !what.ends_with(" HEAD");
        if !seen.insert(commit) {
            continue;
        }
        let action = what.split(':').next().unwrap_or_default();
        let is_plain_move = what.to_lowercase().ends_with(": fast-forward");
        let is_rebase = action.starts_with("rebase") || action.starts_with("pull");
        if matches!(action, "checkout" | "reset" | "branch") || is_rebase && action.ends_with("(start)") {
            trail.visited.push(commit.to_owned());
        } else if !is_plain_move && !matches!(action, "" | "octodeck") {
            trail.made.insert(commit.to_owned());
        }
    }
    Ok(trail)
}

fn lines(git: Git) -> Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&git.run()?).lines().map(str::to_owned).collect())
}
