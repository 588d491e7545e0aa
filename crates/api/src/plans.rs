//! Plans: a goal on its way to becoming items.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ItemSelector, Turn};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartPlanRequest {
    /// It may be blank with `source` or `split`.
    pub goal: String,
    /// The text of a document that the goal refers to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The tentacle that gets the items, which is made on approval if it is missing. Default: a new one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tentacle_id: Option<String>,
    /// In place of `tentacleId`: a markdown file, absolute or from the project's root, to link on approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// An item of that list, which gets the draft's items as its sub-items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub split: Option<ItemSelector>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_provider: Option<String>,
    /// Nobody will answer a question.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub unattended: bool,
    /// Settings for this plan alone, as `OCTODECK_*` variables by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The id of its planner's terminal. Deleting that discards the plan.
    pub plan_id: String,
    pub tentacle_id: String,
    /// The checklist that gets the items, as a person would name it.
    pub target: String,
    pub progress: PlanProgress,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub draft: Option<Draft>,
    /// The draft's items, in the order in which they could start.
    pub order: Vec<Turn>,
    /// What keeps the draft from being approved, as its list reads now.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanProgress {
    pub goal: String,
    pub state: PlanState,
    /// Rises with each draft; 0 before the first.
    pub version: u32,
    /// Why it is abandoned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanState {
    Drafting,
    /// The planner has ended its turn with no draft. Its terminal shows what it asks.
    Asking,
    Proposed,
    /// The planner is gone. An earlier draft can still be approved, and a revision starts a new planner.
    Abandoned,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    /// Markdown for the end of `CONTEXT.md`.
    #[serde(default)]
    #[schema(required)]
    pub context: String,
    /// Markdown for the end of the checklist.
    pub todo: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftRequest {
    #[serde(flatten)]
    pub draft: Draft,
    /// The version that this is an edit of. If there is a later one by now, the answer is 409.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisePlanRequest {
    /// What to change, or the answer to the planner's question.
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovePlanRequest {
    /// The version that was read. If there is a later one by now, the answer is 409.
    pub version: u32,
}
