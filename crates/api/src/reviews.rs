//! What helps to judge a run's work, and to take it back: a reviewer's verdict, a preview and a revert.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A reviewing agent's reading of the work as it is now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub reviewer: String,
    pub state: ReviewState,
    /// What the reviewer said with its verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub text: Option<String>,
    /// The reviewer's terminal, while it reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub terminal_id: Option<String>,
    /// How often a reviewer has sent the run back.
    pub rounds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    Reading,
    Approved,
    Changes,
    NoVerdict,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// From 1, and never used again in its run.
    pub number: u32,
    pub file: String,
    /// In the file as `commit` has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub line: Option<u32>,
    pub commit: String,
    pub severity: Severity,
    pub text: String,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub dismissed: bool,
}

impl Finding {
    /// Such as `src/main.rs:12`.
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It must be mended before the work lands.
    Major,
    Minor,
}

/// The project's `dev` command in a run's worktree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub terminal_id: String,
    /// The first of the run's own ports, which the command has as `PORT`.
    pub port: u16,
    /// Left out while nothing answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blob {
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevertRequest {
    /// Kept as a note under the item, and in the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

/// What a run with no worker takes back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reversal {
    pub run_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub why: Option<String>,
    /// The items that need the reverted one, directly or through others. They are left as they are.
    pub dependents: Vec<Dependent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dependent {
    pub item_id: String,
    pub text: String,
    pub done: bool,
}
