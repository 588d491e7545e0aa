//! Work that goes to a forge as a pull request, and what the forge says of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::{Branch, ItemId, ObjectId, RunId, Serial, TentacleId, Timestamp};
use super::reasons::Fault;
use super::terms::Terms;
use super::work::Change;

/// A run's dealings with the forge. It has one from its first try to push.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    /// The latest push, which may not have arrived.
    pub push: Option<Push>,
    /// The worker's files have all of this commit. Whatever else the pull request has is other people's.
    pub known: Option<ObjectId>,
    pub pull: Option<Pull>,
    /// What has gone back to the worker. Each goes once.
    pub heard: BTreeSet<Topic>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Push {
    pub commit: ObjectId,
    pub change: Change,
    /// The worker's files have been given the pull request's head since.
    pub is_outdated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    /// With the head that it is about.
    Ci(ObjectId),
    Conflict(ObjectId),
    Review(u64),
}

/// The ticks that a tracked list is owed on the forge. They go in a pull request of their own, since those of
/// neighbouring items would conflict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ticks {
    pub terms: Arc<Terms>,
    pub branch: Branch,
    pub owed: Vec<ItemId>,
    /// Set while the branch lacks some of them.
    pub push: Option<Serial>,
    pub pull: Option<Pull>,
    /// What the last push met.
    pub fault: Option<Fault>,
}

/// Whose pull request it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Sponsor {
    Run(RunId),
    Ticks(TentacleId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub url: String,
    pub condition: Condition,
    /// When its head was first seen.
    pub since: Timestamp,
    /// Set by each look that finds nothing against a merge, and cleared by the try.
    pub may_merge: bool,
    /// Why the forge would not merge it.
    pub objection: Option<String>,
    /// What the last look met.
    pub fault: Option<Fault>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub fate: Fate,
    pub head: ObjectId,
    pub ci: Ci,
    pub approval: Approval,
    /// The files in which it conflicts with the base.
    pub conflicts: Vec<String>,
    /// It is a draft, or the forge's rules want more.
    pub is_barred: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    Open,
    Merged(ObjectId),
    Closed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ci {
    None,
    Pending,
    Passed,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approval {
    None,
    Approved,
    ChangesRequested,
}

/// What one look found of a pull request. What its worker has heard may be left out.
#[derive(Debug, Clone)]
pub struct News {
    pub number: u64,
    pub condition: Condition,
    pub failures: Vec<CiFailure>,
    /// By review, and only those of people with write access.
    pub reviews: Vec<(u64, Vec<Comment>)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CiFailure {
    pub name: String,
    /// The end of it.
    pub log: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub author: String,
    /// Such as `src/main.rs:12`.
    pub place: Option<String>,
    pub text: String,
}

/// A pull request that a push has opened or added to.
#[derive(Debug, Clone)]
pub struct Opened {
    pub number: u64,
    pub url: String,
    pub head: ObjectId,
}

/// What a submitted run waits for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum PullWait {
    Fault(Fault),
    Conflicts,
    CiFails,
    Ci,
    Reviewer,
    Objection(String),
    Merge,
}

impl Pull {
    pub(crate) fn new(Opened { number, url, head }: Opened, since: Timestamp) -> Self {
        let condition = Condition {
            fate: Fate::Open,
            head,
            ci: Ci::None,
            approval: Approval::None,
            conflicts: Vec::new(),
            is_barred: false,
        };
        Self { number, url, condition, since, may_merge: false, objection: None, fault: None }
    }

    pub fn is_open(&self) -> bool {
        self.condition.fate == Fate::Open
    }

    pub fn wait(&self) -> PullWait {
        let Condition { ci, approval, conflicts, .. } = &self.condition;
        match (&self.fault, &self.objection) {
            (Some(fault), _) => PullWait::Fault(fault.clone()),
            _ if !conflicts.is_empty() => PullWait::Conflicts,
            _ if *ci == Ci::Failed => PullWait::CiFails,
            _ if *ci == Ci::Pending => PullWait::Ci,
            _ if *approval == Approval::ChangesRequested => PullWait::Reviewer,
            (_, Some(objection)) => PullWait::Objection(objection.clone()),
            _ => PullWait::Merge,
        }
    }
}

impl PullWait {
    /// The worker has had its turn at it, or can do nothing about it.
    pub(crate) fn needs_person(&self) -> bool {
        matches!(self, Self::Conflicts | Self::CiFails | Self::Fault(Fault { is_refusal: true, .. }))
    }
}
