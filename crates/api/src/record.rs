//! What is kept of each attempt of a run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{RunState, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// From 1.
    pub number: u32,
    pub started_at: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub usage: Option<Usage>,
    /// Oldest first. Empty once the record has expired.
    pub entries: Vec<RecordEntry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordEntry {
    pub at: String,
    pub kind: RecordKind,
    /// Such as a tool's name, a message's sender, or a check's command and how it ended.
    pub title: String,
    /// Plain text.
    pub text: String,
}

/// `user`, `agent`, `tool_call` and `tool_result` make up the agent's conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecordKind {
    Prompt,
    User,
    Agent,
    ToolCall,
    ToolResult,
    Message,
    Report,
    Scrollback,
    Check,
}

/// A run's latest entry that has all of the words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchHit {
    pub run_id: String,
    pub tentacle_id: String,
    pub item_text: String,
    pub state: RunState,
    pub attempt: u32,
    pub at: String,
    pub kind: RecordKind,
    /// Part of one line.
    pub excerpt: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GcRequest {
    /// Only say what would be freed.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Garbage {
    pub kind: GarbageKind,
    /// A run's id for a record, and otherwise a path.
    pub name: String,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum GarbageKind {
    Record,
    /// The diff of a run in shared mode.
    Diff,
    /// A folder that no terminal has, or a damaged database that was set aside.
    Leftover,
}
