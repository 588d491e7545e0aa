//! A job: working through one tentacle's whole list.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::*;
use super::reasons::{Bound, Fault, Reason, Unfit};
use super::run::Run;
use super::terms::Terms;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub tentacle: TentacleId,
    pub terms: Arc<Terms>,
    /// The branch that the user had checked out, whose version of the list is the job's.
    pub home: Option<Branch>,
    pub parallel: Option<usize>,
    pub accepts: bool,
    /// What the person was told at its start.
    pub warnings: Vec<String>,
    /// Those that it has started or taken over, oldest first.
    pub runs: Vec<RunId>,
    /// The items whose runs have closed, and whether those were accepted. It starts none of them again.
    pub closed_items: BTreeMap<ItemId, bool>,
    /// Those of them that stay open, with the sub-items that their workers left undone.
    pub left_undone: BTreeMap<ItemId, Vec<String>>,
    pub bounds: Bounds,
    pub items_started: usize,
    /// What its closed runs have cost, less what those that it took over had cost before.
    pub settled_cost: f64,
    /// One of its runs was accepted with no cost reported.
    pub is_cost_unknown: bool,
    /// Once its cost or its time is up.
    pub bound_reached: Option<Bound>,
    /// By agent: the usage limit that it last met.
    pub lockouts: BTreeMap<String, Lockout>,
    /// Commits of the base, and whether they pass the check.
    pub base_verdicts: Vec<(ObjectId, bool)>,
    /// The likeness of the failures that it has paused for.
    pub common_fault: Option<String>,
    /// Items that its workers have added. They do not join it.
    pub proposals: Vec<Proposal>,
    pub progress: JobProgress,
    pub waiting: Option<Waiting>,
    pub started_at: Timestamp,
    pub end: Option<JobEnd>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub max_items: Option<usize>,
    /// In dollars.
    pub max_cost: Option<f64>,
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lockout {
    /// `None` once it has lasted too long to be waited out.
    pub until: Option<Timestamp>,
    /// How many limits the agent has met in a row.
    pub strikes: u32,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub item: ItemId,
    pub text: String,
}

/// Nothing of the job is under way, and it has work left.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub since: Timestamp,
    pub needs_person: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JobProgress {
    /// Items still to start, those held back included.
    pub remaining: usize,
    pub held_back: Vec<HeldBack>,
    /// Items that only a person may do, whose turn has come. They count as remaining.
    pub for_person: Vec<HeldBack>,
    /// Runs that go no further without a person.
    pub stuck: usize,
    pub pause: Option<Pause>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeldBack {
    pub item: ItemId,
    pub text: String,
    pub line: usize,
    pub why: Unfit,
}

/// Why a job starts nothing for now. It goes on by itself when that is over.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Pause {
    ListUnreadable,
    ListGone,
    UserIsVisiting,
    TerminalLimit,
    Fault(Fault),
    UsageLimit(Lockout),
    RedBase,
    /// With how one of the runs failed.
    FailingAlike(Option<Reason>),
    /// Something of the user's is in the way of an accepted run.
    MergeWaits,
    /// So many pull requests are open.
    PullRequests(usize),
    Bound(Bound),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct JobEnd {
    pub at: Timestamp,
    pub was_stopped: bool,
}

impl Job {
    /// It has not ended. It may be waiting.
    pub fn is_running(&self) -> bool {
        self.end.is_none()
    }

    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    pub fn needs_person(&self) -> bool {
        self.waiting.is_some_and(|waiting| waiting.needs_person)
    }

    /// Others are to merge its pull requests, which may take days.
    pub(crate) fn waits_for_team(&self) -> bool {
        self.is_waiting()
            && matches!(self.progress.pause, Some(Pause::PullRequests(_)))
            && self.terms.forge.as_ref().is_some_and(|forge| !forge.merges)
    }

    pub(crate) fn passes_at(&self, commit: &ObjectId) -> Option<bool> {
        self.base_verdicts.iter().find(|(known, _)| known == commit).map(|(_, passes)| *passes)
    }

    /// False for a run that was taken over in the middle of another check.
    pub(crate) fn checks_like(&self, run: &Run) -> bool {
        self.terms.check.is_some()
            && (&self.terms.check, &self.terms.setup) == (&run.terms.check, &run.terms.setup)
    }
}

/// One item's place in the order of a job that has yet to start it.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub index: usize,
    /// From 1. `None` if the job would not start it.
    pub round: Option<usize>,
    /// Why it does not start at once.
    pub why: Option<Unfit>,
}
