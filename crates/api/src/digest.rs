//! What has happened over a span of time, and what is left.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Job, RunState, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Digest {
    pub since: String,
    /// Each list's latest job, unless it had ended by `since`.
    pub jobs: Vec<Job>,
    /// The runs that were open at some time since, and every item of those jobs. In the order of `outcome`.
    pub items: Vec<DigestItem>,
    /// Oldest first.
    pub timeline: Vec<Moment>,
    /// The sum of the items' own.
    pub worked_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub usage: Option<Usage>,
    /// How many runs used tokens and reported no cost.
    pub runs_without_cost: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DigestItem {
    pub tentacle_id: String,
    pub item_id: String,
    pub text: String,
    pub outcome: ItemOutcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub run_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub merged_commit: Option<String>,
    /// 0 if it has not started.
    pub attempts: u32,
    /// The time that its run spent working, being checked and being merged.
    pub worked_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemOutcome {
    NeedsYou,
    HeldBack,
    UnderWay,
    Accepted,
    DoneByPerson,
    Discarded,
    NotStarted,
}

/// A run came to a state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub at: String,
    pub run_id: String,
    pub item_text: String,
    pub state: RunState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
}

impl ItemOutcome {
    pub fn heading(self) -> &'static str {
        match self {
            Self::NeedsYou => "Needs you",
            Self::HeldBack => "Held back",
            Self::UnderWay => "Under way",
            Self::Accepted => "Accepted",
            Self::DoneByPerson => "Done by a person",
            Self::Discarded => "Discarded",
            Self::NotStarted => "Not started",
        }
    }
}
