//! All that is outside the daemon, and so outlives it.

pub(crate) mod forge;
pub(crate) mod git;
pub(crate) mod holders;
pub(crate) mod lists;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use octodeck_core::*;

use git::{Files, MAIN, Repository};
use holders::Holder;
use lists::ListFile;

#[derive(Default)]
pub(crate) struct World {
    /// What the `notify` command was started for, or would have been but for a fault.
    pub(crate) notified: Vec<Cause>,
    /// Likewise, the programs whose last screen was recorded.
    pub(crate) recorded: Vec<(TerminalKey, u32)>,
    pub(crate) git: Repository,
    pub(crate) forge: forge::Forge,
    /// The items of runs that were accepted for their merge on the forge.
    pub(crate) offered: BTreeSet<ItemId>,
    /// The seats that the user's other projects hold, and those that this one does.
    pub(crate) other_workers: usize,
    pub(crate) seated: BTreeSet<RunId>,
    pub(crate) lists: BTreeMap<TentacleId, ListFile>,
    pub(crate) tracks_lists: bool,
    /// The owner has a branch other than `main` checked out.
    pub(crate) is_visiting: bool,
    /// The owner's uncommitted files.
    pub(crate) dirty: Files,
    pub(crate) cannot_sign: bool,
    /// The names of the effects that fail each time, and "Agent" if every worker does.
    pub(crate) broken: BTreeSet<String>,
    /// A shared run has one too, which stands for what its worker did to the checkout.
    pub(crate) worktrees: BTreeMap<RunId, Worktree>,
    /// The free terminals whose `setup` has ended.
    pub(crate) set_up: BTreeSet<TerminalKey>,
    pub(crate) has_spare_checkouts: bool,
    pub(crate) holders: BTreeMap<TerminalKey, Holder>,
    /// Each program that was ever started.
    pub(crate) started: BTreeSet<(TerminalKey, u32)>,
    /// Each comment and message that has reached an agent.
    pub(crate) heard: BTreeSet<String>,
    /// The run, check and tree of each pass in a clean checkout.
    pub(crate) passes: BTreeSet<(RunId, String, ObjectId)>,
    /// Each commit that a run's reviewer has approved.
    pub(crate) approvals: BTreeSet<(RunId, ObjectId)>,
    /// Checks that run at once disturb each other.
    pub(crate) has_fixed_port: bool,
    pub(crate) shows_ports: bool,
    /// For each check: whether it failed for that, and the commit of another run that it was on top of.
    pub(crate) checked: BTreeMap<Serial, (bool, Option<ObjectId>)>,
    /// The commits that a run has moved a base to.
    pub(crate) reached: BTreeSet<ObjectId>,
    /// The runs that have moved a base, whatever the owner did to it later.
    pub(crate) landed: BTreeSet<RunId>,
    /// The items whose work the owner has put back, by undoing a revert. A run may have one by then.
    pub(crate) restored: BTreeSet<ItemId>,
    /// Moves whose git process has outlived its daemon.
    pub(crate) orphans: Vec<(Run, Candidate)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Worktree {
    pub(crate) start: ObjectId,
    pub(crate) edits: Files,
}

impl World {
    pub(crate) fn list(&mut self, tentacle: &TentacleId) -> &mut ListFile {
        self.lists.get_mut(tentacle).unwrap()
    }

    pub(crate) fn is_checked_out(&self, branch: &Branch) -> bool {
        !self.is_visiting && **branch == *MAIN
    }

    pub(crate) fn survey(&self, tentacle: &TentacleId, reading: &Reading, base: &Branch) -> Arc<Survey> {
        let items = match reading {
            Reading::Items(list) => list.items(),
            Reading::Unreadable | Reading::Gone => &[],
        };
        let on_base = self.git.merged_items(base);
        let merged = items.iter().filter(|item| !item.done && on_base.contains(&item.id));
        let merged: std::collections::HashSet<_> = merged.map(|item| item.id.clone()).collect();
        let is_aside = self.tracks_lists && !self.is_checked_out(base);
        Arc::new(Survey {
            unticked: merged.iter().filter(|_| !is_aside).cloned().collect(),
            merged,
            tip: Some(self.git.tip(base)),
            visit: self.lists[tentacle].visit(items),
        })
    }

    pub(crate) fn has_program(&self, run: &RunId) -> bool {
        self.holders.values().any(|holder| holder.is_alive() && holder.run.as_ref() == Some(run))
    }
}
