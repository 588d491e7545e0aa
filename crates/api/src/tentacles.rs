//! Tentacles and their checklists.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tentacle {
    pub tentacle_id: String,
    pub display_name: String,
    pub description: String,
    pub status: TentacleStatus,
    #[schema(required)]
    pub color: Option<String>,
    pub octopus: Octopus,
    pub scope: Scope,
    /// The folder's markdown files but for `CONTEXT.md`, with `todo.md` first.
    pub vault_files: Vec<String>,
    /// Opaque. It changes when a markdown file in the tentacle's folder does.
    pub files_version: String,
    pub todo_total: usize,
    pub todo_done: usize,
    pub todo_items: Vec<Item>,
    /// The headings that an item or a stray line is under, in file order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<Heading>,
    /// The file that `todo.md` links to, relative to the project's root if it is inside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub linked_path: Option<String>,
    pub suggested_skills: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub owed_ticks: Option<crate::OwedTicks>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// Why the checklist cannot be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub error: Option<String>,
    /// Why `CONTEXT.md` cannot be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub context_error: Option<String>,
}

/// The most pressing state among a tentacle's unfinished runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TentacleStatus {
    Idle,
    Active,
    Blocked,
    #[serde(rename = "needs-review")]
    NeedsReview,
}

/// Octogent's avatar of a tentacle, kept for its scripts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Octopus {
    pub animation: Option<String>,
    pub expression: Option<String>,
    pub accessory: Option<String>,
    pub hair_color: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub paths: Vec<String>,
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    /// Opaque; stays with the item while it exists.
    pub id: String,
    /// From 0 in file order, done and nested items included.
    pub index: usize,
    /// On one line, also where the file wraps it.
    pub text: String,
    pub done: bool,
    /// From 1.
    pub line: usize,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub in_progress: bool,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub optional: bool,
    /// The index of the item that this one is a sub-item of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub parent: Option<usize>,
    /// The nearest heading above the item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub section: Option<String>,
    /// The lines indented under the item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub notes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub label: Option<String>,
    /// Labels of the items that must be done first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// Left out in the plan's first step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub step: Option<PlanStep>,
    /// Each of its sub-items goes to a worker of its own, and it is ticked with the last.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub group: bool,
    /// Only a person may do it.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub for_person: bool,
    /// The agent that it names, or a parent does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub agent: Option<String>,
    /// The run that has this item: an unfinished or failed one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub run_id: Option<String>,
    /// The branch that has this open item's work, such as a side branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub merged_on: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Warning {
    pub line: usize,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub stray: Option<StrayLine>,
}

/// A line that was probably meant as an item.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StrayLine {
    /// From its list marker on.
    pub text: String,
    /// The last line that is under it.
    pub end_line: usize,
    /// The index of the item that it is under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub parent: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Heading {
    pub line: usize,
    /// From 1 to 6.
    pub level: usize,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Todos {
    pub total: usize,
    pub done: usize,
    pub items: Vec<Item>,
    /// The headings that an item or a stray line is under, in file order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<Heading>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub error: Option<String>,
    /// After a delete: send this to `todo/restore` to put the item back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub undo_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub source: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateTentacleRequest {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub octopus: Option<Octopus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suggested_skills: Vec<String>,
    /// An existing checklist to link as `todo.md`, relative to the project's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub todo: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetSkillsRequest {
    pub suggested_skills: Vec<String>,
}

/// Names one item, by `itemId` or else by `itemIndex`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemSelector {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item_index: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddItemRequest {
    /// Lines after the first become the item's notes. Text that starts with a bullet is added as a list.
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToggleItemRequest {
    #[serde(flatten)]
    pub item: ItemSelector,
    pub done: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditItemRequest {
    #[serde(flatten)]
    pub item: ItemSelector,
    pub text: String,
    /// The text that the edit was made from. If the item now has another, the answer is 412.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveItemRequest {
    #[serde(flatten)]
    pub item: ItemSelector,
    /// Left out, the item moves to the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_item_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoreItemRequest {
    pub undo_id: String,
}

/// A part of a plan, whose items wait for those of every part with a lower number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PlanStep {
    pub number: usize,
    pub after: Divider,
}

/// What sets a step off from the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Divider {
    Heading,
    Checkpoint,
    Wave,
}
