//! A model of a forge: branches, their pull requests, and a CI that is stricter than the lax check.

use std::collections::{BTreeMap, BTreeSet};

use octodeck_core::*;

use super::git::Files;

#[derive(Default)]
pub(crate) struct Forge {
    pub(crate) branches: BTreeMap<Branch, Pushed>,
    /// A pull request's number is its place here.
    pub(crate) pulls: Vec<PullRequest>,
    pub(crate) is_down: bool,
    /// The boxes that are ticked in its copy of a tracked list.
    pub(crate) ticked: BTreeSet<ItemId>,
}

#[derive(Clone)]
pub(crate) struct Pushed {
    pub(crate) sponsor: Sponsor,
    pub(crate) change: Change,
    /// What teammates have added.
    pub(crate) theirs: Files,
    /// The items whose work it has, or for a list's ticks, the boxes that it ticks.
    pub(crate) items: Vec<ItemId>,
    pub(crate) has_ci_ended: bool,
}

pub(crate) struct PullRequest {
    pub(crate) branch: Branch,
    pub(crate) fate: Fate,
    pub(crate) reviews: Vec<(u64, String)>,
}

impl Forge {
    pub(crate) fn find(&self, branch: &Branch) -> Option<usize> {
        self.pulls.iter().position(|pull| pull.branch == *branch)
    }

    pub(crate) fn open_pulls(&self) -> Vec<usize> {
        (0..self.pulls.len()).filter(|&number| self.pulls[number].fate == Fate::Open).collect()
    }

    pub(crate) fn pushed(&mut self, number: usize) -> &mut Pushed {
        self.branches.get_mut(&self.pulls[number].branch).unwrap()
    }

    /// The branch of one that is over stays as it is.
    pub(crate) fn push(&mut self, branch: &Branch, pushed: Pushed) -> Opened {
        let (number, head) = (self.find(branch).unwrap_or(self.pulls.len()), pushed.change.commit.clone());
        if number == self.pulls.len() {
            self.pulls.push(PullRequest { branch: branch.clone(), fate: Fate::Open, reviews: Vec::new() });
        }
        let is_new = self.branches.get(branch).is_none_or(|old| old.change.commit != head);
        if is_new && self.pulls[number].fate == Fate::Open {
            self.branches.insert(branch.clone(), pushed);
        }
        Opened { number: number as u64, url: String::new(), head }
    }

    pub(crate) fn close(&mut self, branch: &Branch) {
        if let Some(number) = self.find(branch).filter(|&number| self.pulls[number].fate == Fate::Open) {
            self.pulls[number].fate = Fate::Closed;
        }
    }
}
