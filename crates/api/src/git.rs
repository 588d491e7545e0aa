//! A branch on its way to a pull request.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::WorkspaceMode;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitStatus {
    pub tentacle_id: String,
    pub workspace_mode: WorkspaceMode,
    #[serde(flatten)]
    pub branch: BranchStatus,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BranchStatus {
    pub branch_name: String,
    /// Null until the branch has been pushed.
    #[schema(required)]
    pub upstream_branch_name: Option<String>,
    pub is_dirty: bool,
    /// Commits that the upstream branch lacks; 0 while there is none.
    pub ahead_count: u64,
    pub behind_count: u64,
    /// Of uncommitted changes, new files included.
    pub inserted_line_count: u64,
    pub deleted_line_count: u64,
    pub has_conflicts: bool,
    pub changed_files: Vec<String>,
    /// What sync and a pull request use when they are given no `baseRef`.
    #[schema(required)]
    pub default_base_branch_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitPullRequest {
    pub tentacle_id: String,
    pub workspace_mode: WorkspaceMode,
    #[serde(flatten)]
    pub pull_request: PullRequest,
}

/// All but `status` is null when that is `none`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub status: PullRequestStatus,
    pub number: Option<u64>,
    pub url: Option<String>,
    pub title: Option<String>,
    pub base_ref: Option<String>,
    pub head_ref: Option<String>,
    pub is_draft: Option<bool>,
    /// `MERGEABLE`, `CONFLICTING` or `UNKNOWN`.
    pub mergeable: Option<String>,
    /// As GitHub gives it, such as `CLEAN` or `BLOCKED`.
    pub merge_state_status: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestStatus {
    #[default]
    None,
    Open,
    Merged,
    Closed,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct CommitRequest {
    pub message: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncRequest {
    /// The branch of `origin` to rebase onto.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_ref: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenPullRequest {
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// The branch to merge into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_ref: Option<String>,
}

/// A pull request that the daemon follows, as the forge last described it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PullState {
    pub number: u64,
    pub url: String,
    pub status: PullRequestStatus,
    pub ci: CiState,
    pub review: PullReview,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub conflicts: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CiState {
    None,
    Pending,
    Passed,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullReview {
    None,
    Approved,
    ChangesRequested,
}

/// Items that are merged on the forge, where their list does not show it yet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwedTicks {
    /// How they get there.
    pub note: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub pull_request: Option<PullState>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OpenBranchPullRequest {
    pub branch: String,
    /// `BRANCH` or `REMOTE/BRANCH`. Default: the checked-out one, or else the forge's default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BranchPullRequest {
    pub number: u64,
    pub url: String,
    /// False if it was open already, and has only been pushed to.
    pub is_new: bool,
}
