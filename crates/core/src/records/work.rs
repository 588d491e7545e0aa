//! What a worker has made, and what has been found out about it.

use serde::{Deserialize, Serialize};

use super::ids::ObjectId;

/// The difference between the two is the worker's change. In shared mode they are trees.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    pub start: ObjectId,
    pub commit: ObjectId,
}

/// A report, pinned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// `None` outside a repository.
    pub change: Option<Change>,
    /// That of the change's commit, in a worktree.
    pub tree: Option<ObjectId>,
    /// The commit message, as the repository's hooks passed it.
    pub message: String,
    pub is_empty: bool,
    pub concerns: Vec<Concern>,
}

/// A change and its tick, as one commit on top of `parent`. No branch points to it yet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub parent: ObjectId,
    pub commit: ObjectId,
    pub tree: ObjectId,
}

/// Something in a change that only a person may accept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Concern {
    pub kind: ConcernKind,
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConcernKind {
    Gate,
    Secret,
    Installed,
    Large,
    ReviewPath,
    LeftOut,
    Stash,
    MovedBase,
}

impl ConcernKind {
    /// It is about what the worker did with git, which its files do not show.
    pub fn is_about_conduct(self) -> bool {
        matches!(self, Self::Stash | Self::MovedBase)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub code: Option<i32>,
    /// A name such as `SIGKILL`.
    pub signal: Option<String>,
}

/// A check that ran to its end, or out of time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The check, or the `setup` that failed before it.
    pub command: String,
    /// `None` if it timed out.
    pub exit: Option<Exit>,
    pub output: String,
    pub is_on_latest_base: bool,
    /// While it ran, it or another check listened on a port that was not its own.
    pub saw_fixed_port: bool,
}

impl Verdict {
    pub fn has_passed(&self) -> bool {
        self.exit.as_ref().is_some_and(|exit| exit.code == Some(0))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: u64,
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub fn plus(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
            cost_usd: self.cost_usd.into_iter().chain(other.cost_usd).reduce(|one, other| one + other),
        }
    }

    /// What a running total has grown by.
    pub fn since(self, earlier: &Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_sub(earlier.input_tokens),
            output_tokens: self.output_tokens.saturating_sub(earlier.output_tokens),
            cached_tokens: self.cached_tokens.saturating_sub(earlier.cached_tokens),
            cost_usd: self.cost_usd.map(|cost| (cost - earlier.cost_usd.unwrap_or_default()).max(0.0)),
        }
    }
}
