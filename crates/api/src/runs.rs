//! Runs: one item given to one worker, from launch to accepted or discarded.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Finding, PullState, Reversal, Review, Terms};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub run_id: String,
    pub tentacle_id: String,
    pub item_id: String,
    /// The item's text as the worker was given it.
    pub item_text: String,
    pub terminal_id: String,
    pub agent: String,
    pub workspace_mode: WorkspaceMode,
    pub state: RunState,
    /// From 1.
    pub attempt: u32,
    /// The item is gone from the list; accepting ticks nothing.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub detached: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub base_branch: Option<String>,
    /// Why the run is blocked, failed, waiting or working again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
    /// What the worker reported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub summary: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub check: Option<Check>,
    /// The commit in review: what the diff, the check and the merge all use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub commit: Option<String>,
    /// Ids of unfinished runs whose work would conflict with this one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts_with: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub usage: Option<Usage>,
    /// Shared by the runs of one swarm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub swarm_id: Option<String>,
    /// The terminal of the swarm's coordinator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub parent_terminal_id: Option<String>,
    /// The remote runner that the worker is on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub runner: Option<String>,
    /// The commit that the work became on the base branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub merged_commit: Option<String>,
    /// Where unmerged work was saved when the worktree was removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub saved_ref: Option<String>,
    pub created_at: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub started_at: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub ended_at: Option<String>,
    /// The states that the run went through, oldest first.
    pub timeline: Vec<TimelineEntry>,
    /// Neither accepted nor discarded.
    pub open: bool,
    /// Nothing more happens to it until a person acts.
    pub needs_person: bool,
    /// What a person can do with it now.
    pub actions: Vec<RunAction>,
    pub terms: Terms,
    pub task: Task,
    /// Each time that it failed or was sent back, oldest first; the latest 20.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub feedback: Vec<Feedback>,
    /// The folder of its files, while it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub worktree: Option<String>,
    /// Its place in its base's merge queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub queue: Option<QueuePlace>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub review: Option<Review>,
    /// Those of the latest verdict, after the earlier ones that a person has dismissed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reverts: Option<Reversal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub pull_request: Option<PullState>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueuePlace {
    /// Opaque. A lower one is further ahead.
    pub order: u64,
    pub step: QueueStep,
    /// The run whose work, with all that is under it, this one's is checked on top of. Left out for the base itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub on_top_of: Option<String>,
    /// What happens to it, or why it waits.
    pub note: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum QueueStep {
    Waiting,
    Checking,
    Failed,
    Passed,
    Landing,
    Parked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunAction {
    Start,
    Accept,
    Reject,
    Recheck,
    Resume,
    Discard,
    Revert,
}

/// What the worker was given besides the item's text, whatever the list says now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub section: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub notes: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sub_items: Vec<SubItem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubItem {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub notes: Option<String>,
    /// From 0, for a child of the run's item.
    pub depth: usize,
    pub done: bool,
    /// Accepting the run ticks it.
    pub ticked_on_accept: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Feedback {
    pub at: String,
    pub kind: FeedbackKind,
    /// A person's own words for `rejected` and `advice`; otherwise what went wrong.
    pub text: String,
    /// The end of what the worker, check or hook printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub output: Option<String>,
    /// The commit that it was about. The diff's `since` takes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub commit: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackKind {
    Rejected,
    Advice,
    BadExit,
    CheckFailed,
    Conflict,
    Uncommittable,
    RunnerLost,
    Reviewed,
    HandedOver,
    CiFailed,
    /// In a review of its pull request.
    Commented,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkspaceMode {
    Shared,
    Worktree,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Queued,
    Working,
    Blocked,
    Checking,
    Review,
    Merging,
    /// Its work is in an open pull request.
    Submitted,
    Accepted,
    Failed,
    Discarded,
}

impl RunState {
    /// A failed run counts as finished, although it can be resumed.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Accepted | Self::Failed | Self::Discarded)
    }
}

impl std::fmt::Display for RunState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineEntry {
    pub at: String,
    pub state: RunState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
}

/// The latest run of the project's `check` command on this work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub command: String,
    pub status: CheckStatus,
    /// Whether it ran on the work merged into the latest base, and not on the work alone.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub merged: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub exit_code: Option<i32>,
    /// The end of what it printed, as plain text.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Running,
    Passed,
    Failed,
    TimedOut,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Input read from the provider's cache; not part of `inputTokens`.
    pub cached_tokens: u64,
    /// Only where the agent reports a cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    /// The commit shown. Left out for work that has not been reported, and in shared mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub commit: Option<String>,
    pub files: Vec<FileDiff>,
    /// Patches were left out because the diff is too large.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub truncated: bool,
    /// Something to bear in mind, such as that a shared workspace may hold others' work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub old_path: Option<String>,
    pub status: FileStatus,
    pub additions: u64,
    pub deletions: u64,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub binary: bool,
    /// A checklist: its changes are shown and saved, but not merged.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub not_merged: bool,
    /// In git's unified format, from its `diff --git` line on.
    pub patch: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AcceptRequest {
    /// The commit that was reviewed. If another is in review by now, the answer is 409.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RejectRequest {
    pub feedback: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResumeRequest {
    /// Passed on to the worker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// Hands the run to this agent, with its files and a brief of what has happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_provider: Option<String>,
}
