//! The three ways to start work: solve one item, swarm on several, or run a whole list.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ItemSelector, WorkspaceMode};

/// Who does the work, and where.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkOptions {
    /// Any agent's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_provider: Option<String>,
    /// The branch to start from and merge into, made if missing. Default: the checked-out one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    /// In place of the `reviewer` setting. Empty means none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    /// In place of the `check` setting. Empty means none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// In place of the `permissions` setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permissions: Option<Permissions>,
    /// In place of the `sandbox` setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<bool>,
    /// In place of the `land` setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub land: Option<Land>,
    /// Have the forge merge each pull request, once it allows that.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub merge: bool,
    /// Settings for this work alone, as `OCTODECK_*` variables by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
}

/// What agents may do without asking.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permissions {
    #[default]
    Ask,
    Edits,
    All,
}

/// What accepting does with work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Land {
    /// Merges it into a branch here.
    #[default]
    Local,
    /// Pushes it, and opens a pull request.
    Pr,
}

/// The settings that a job or a run keeps from its start.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub check: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub setup: Option<String>,
    pub permissions: Permissions,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub sandbox: bool,
    #[serde(default)]
    #[schema(required)]
    pub land: Land,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub merge: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reviewer: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SolveRequest {
    #[serde(flatten)]
    pub item: ItemSelector,
    #[serde(flatten)]
    pub options: WorkOptions,
    /// Default: `shared`, or `worktree` with a `base`, a reviewer or a remote runner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace_mode: Option<WorkspaceMode>,
    /// Start nothing, and only answer with the warnings or the refusal. The `runId` names no run.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SolveResult {
    pub terminal_id: String,
    pub tentacle_id: String,
    pub item_index: usize,
    pub workspace_mode: WorkspaceMode,
    pub run_id: String,
    /// What the person should know, such as that the base branch is new.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coordinator {
    Agent,
    Builtin,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SwarmRequest {
    #[serde(flatten)]
    pub options: WorkOptions,
    /// Default: `worktree`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace_mode: Option<WorkspaceMode>,
    /// Default: every outermost open item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub todo_item_indices: Option<Vec<usize>>,
    /// The same choice by item id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub todo_item_ids: Vec<String>,
    /// Default: `agent`, or `builtin` for `shell` and custom agents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coordinator: Option<Coordinator>,
    /// Only say what would start and what would be deferred.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SwarmResult {
    pub tentacle_id: String,
    /// Null when there is one item, whose worker starts directly.
    #[schema(required)]
    pub parent_terminal_id: Option<String>,
    pub workers: Vec<SwarmWorker>,
    pub deferred: Vec<Deferred>,
    /// What the person should know, such as that the base branch is new.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SwarmWorker {
    pub terminal_id: String,
    pub todo_index: usize,
    pub todo_text: String,
    /// Left out in a dry run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub run_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deferred {
    pub todo_index: usize,
    pub reason: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartJobRequest {
    #[serde(flatten)]
    pub options: WorkOptions,
    /// How many workers to keep busy. Left out, items go one after another in file order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parallel: Option<usize>,
    /// Accept each item that passes its check, without a person's review.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub accept: bool,
    /// Give the failed runs that it takes over their attempts again.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub retry_failed: bool,
    #[serde(flatten)]
    pub bounds: Bounds,
    /// Only answer with the job that would start: its order, terms and warnings, and the runs that it takes over.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub dry_run: bool,
}

/// A job that reaches one of these is stopped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bounds {
    /// How many items it may start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub max_items: Option<usize>,
    /// What its agents may cost in dollars, by their own reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub max_cost: Option<f64>,
    /// When its workers are stopped, in ISO 8601.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub until: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub item_id: String,
    pub text: String,
}

/// Working through one tentacle's whole list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub job_id: String,
    pub tentacle_id: String,
    pub state: JobState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub parallel: Option<usize>,
    pub accept: bool,
    pub agent: String,
    pub base_branch: String,
    /// The runs that it has started or taken over, oldest first.
    pub run_ids: Vec<String>,
    /// How many items are still to start, those held back included.
    pub remaining: usize,
    /// Items that cannot start until a person acts.
    pub held_back: Vec<HeldBack>,
    /// Items that only a person may do, whose turn has come. They count as remaining.
    #[serde(default)]
    pub for_person: Vec<HeldBack>,
    /// In a dry run: the open items, in the order in which they would start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<Turn>,
    pub warnings: Vec<String>,
    pub terms: Terms,
    /// Why it waits, or ended with items undone, and how to go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
    /// It waits, and only a person can help.
    pub needs_person: bool,
    /// When a usage limit that it waits for is taken to be over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub resumes_at: Option<String>,
    pub bounds: Bounds,
    /// What its agents have said that they cost, if any has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub cost_usd: Option<f64>,
    /// Items that its workers added. They wait for the list's next run.
    pub proposals: Vec<Proposal>,
    pub started_at: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub ended_at: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Running,
    /// It cannot go on for now, and will when the cause in `reason` has cleared.
    Waiting,
    /// Nothing is left to do.
    Finished,
    /// By a person, or at one of its bounds.
    Stopped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct HeldBack {
    pub item_id: String,
    pub text: String,
    pub line: usize,
    pub reason: String,
}

impl JobState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished | Self::Stopped)
    }
}

/// One item's place in the order of its list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub item_id: String,
    pub text: String,
    pub line: usize,
    /// From 1. Items of one round may run together. Left out for an item that the job would not start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub round: Option<usize>,
    /// Only a person may do it.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub for_person: bool,
    /// Why it does not start at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
}
