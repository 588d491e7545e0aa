//! A job: working through one tentacle's whole list.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::*;
use super::reasons::{Fault, Unfit};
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
    pub progress: JobProgress,
    pub started_at: Timestamp,
    pub end: Option<JobEnd>,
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
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct JobEnd {
    pub at: Timestamp,
    pub was_stopped: bool,
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.end.is_none()
    }
}
