//! The daemon and the project that it serves.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub ok: bool,
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectInfo {
    pub name: String,
    pub root: String,
    pub version: String,
    pub tentacles_dir: String,
    /// False outside a git repository, where only shared mode works.
    pub is_git_repository: bool,
    /// The checked-out branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub branch: Option<String>,
    /// The local branches, but for those of runs.
    pub branches: Vec<String>,
    pub agents: Vec<AgentInfo>,
    /// The agent used when a request names none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub default_agent: Option<String>,
    /// The names of the configured remote runners.
    pub runners: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub check: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub setup: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reviewer: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub dev: Option<String>,
    /// The settings of each tentacle that has a table of its own, with the project's filled in.
    pub areas: Vec<AreaSettings>,
    pub max_children: usize,
    /// `ask`, `edits` or `all`.
    pub permissions: String,
    #[serde(default)]
    #[schema(required)]
    pub land: crate::Land,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub sandbox: bool,
    /// Faults that concern the whole project, such as unreadable settings.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentInfo {
    pub name: String,
    /// Whether its program was found.
    pub available: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AreaSettings {
    pub tentacle_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reviewer: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub setup: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub check: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub dev: Option<String>,
}

/// A checklist in the project that a tentacle could link.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FoundChecklist {
    /// Relative to the project's root.
    pub path: String,
    pub total: usize,
    pub done: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShutdownResult {
    /// How many terminals were left running.
    pub running: usize,
    /// How many terminals were stopped.
    pub stopped: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShutdownRequest {
    /// Stop every terminal too.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub all: bool,
}

/// One of the user's projects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ProjectListing {
    pub id: String,
    pub name: String,
    pub path: String,
    /// Whether its daemon is.
    pub running: bool,
    /// It is the project of the daemon that answers.
    pub current: bool,
}
