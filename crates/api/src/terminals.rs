//! Terminals: one program in one PTY.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{PlanProgress, Usage, WorkspaceMode};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TerminalSnapshot {
    pub terminal_id: String,
    /// The same as `terminalId`.
    pub label: String,
    pub state: TerminalState,
    pub tentacle_id: String,
    /// The terminal's display name.
    pub tentacle_name: String,
    pub workspace_mode: WorkspaceMode,
    pub created_at: String,
    pub has_user_prompt: bool,
    /// The agent's name; `builtin` for the built-in coordinator.
    pub agent_provider: String,
    pub role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub run_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub parent_terminal_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub agent_runtime_state: Option<AgentRuntimeState>,
    /// The tool that waits for permission.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub tool_name: Option<String>,
    /// What the agent waits on: a command to permit, a question, or a start-up dialog.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub waiting_on: Option<String>,
    /// Every request for permission that is open, oldest first.
    #[serde(default)]
    #[schema(required)]
    pub requests: Vec<PermissionRequest>,
    /// How many messages wait for the agent.
    #[serde(default)]
    #[schema(required)]
    pub undelivered: usize,
    /// Why it has not started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<String>,
    /// The step that the agent's plan is on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub plan_step: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub usage: Option<Usage>,
    pub lifecycle_state: LifecycleState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub lifecycle_reason: Option<LifecycleReason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub lifecycle_updated_at: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub process_id: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub started_at: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub ended_at: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub exit_code: Option<i32>,
    /// A name such as `SIGKILL`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub exit_signal: Option<String>,
    /// For a planner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub planning: Option<PlanProgress>,
    /// For a reviewer or a `dev` command: the run that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub about_run_id: Option<String>,
    /// Only in the answer to a creation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub initial_prompt: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PermissionRequest {
    pub request_id: String,
    pub tool_name: String,
    /// What would be done, such as the command or the file.
    pub text: String,
    /// The agent takes an answer to this one only in its terminal.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub terminal_only: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PermissionAnswer {
    /// Allows it this once.
    pub allow: bool,
    /// Tells the agent why it is denied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// What a terminal may ask of the daemon.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Reports, sends messages, keeps its plan and adds items.
    Worker,
    /// Also starts, rejects and accepts the runs of its own swarm.
    Coordinator,
    /// Reads, and gives its verdict.
    Reviewer,
    /// Reads, and hands in its draft.
    Planner,
    /// The `dev` command in a run's worktree. It only reads.
    Dev,
    /// Has the owner's rights.
    Free,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TerminalState {
    Live,
    Stopped,
    Exited,
    Stale,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LifecycleState {
    /// Created without a prompt; it starts when something attaches.
    Registered,
    Running,
    Stopped,
    Exited,
    /// Its holder is gone, as after a reboot.
    Stale,
}

impl LifecycleState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Registered | Self::Running)
    }
}

impl From<LifecycleState> for TerminalState {
    fn from(state: LifecycleState) -> Self {
        match state {
            LifecycleState::Registered | LifecycleState::Running => Self::Live,
            LifecycleState::Stopped => Self::Stopped,
            LifecycleState::Exited => Self::Exited,
            LifecycleState::Stale => Self::Stale,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LifecycleReason {
    OperatorStop,
    OperatorKill,
    PtyExit,
    /// The daemon closed an agent that had nothing left to do.
    SessionClose,
    MissingProcess,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentRuntimeState {
    Idle,
    Processing,
    WaitingForPermission,
    /// A question, or a dialog at start-up.
    WaitingForUser,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum NameOrigin {
    Generated,
    User,
    Prompt,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateTerminalRequest {
    /// Start this queued run, named by its id or its terminal's. The other fields are then ignored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace_mode: Option<WorkspaceMode>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_provider: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name_origin: Option<NameOrigin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terminal_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tentacle_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent_terminal_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auto_rename_prompt_context: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initial_prompt: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_template: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_variables: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RenameTerminalRequest {
    pub name: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InputRequest {
    pub data: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PrunedTerminals {
    pub pruned_terminal_ids: Vec<String>,
    /// Ended, but kept: an open run needs their conversation or their undelivered messages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_terminal_ids: Vec<String>,
    /// Where unmerged work of their worktrees was saved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub saved_refs: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screen {
    pub text: String,
    pub cols: u16,
    pub rows: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TerminalTodos {
    /// The agent's own plan, as it wrote it.
    pub plan: String,
    /// The `<current_todos>` block that the agent is shown.
    pub block: String,
}

/// What the daemon sends on a terminal's socket. With `?format=binary`, history and output come as
/// binary frames instead. History may come again later: it redraws the terminal from nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum TerminalServerMessage {
    History {
        data: String,
    },
    Output {
        data: String,
    },
    #[serde(rename_all = "camelCase")]
    State {
        state: AgentRuntimeState,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tool_name: Option<String>,
    },
    /// The agent was given a prompt.
    Activity,
    #[serde(rename_all = "camelCase")]
    Rename {
        tentacle_name: String,
    },
    /// The terminal's size: before history, and whenever it changes.
    Size {
        cols: u16,
        rows: u16,
    },
    /// The program has ended, and the socket closes next.
    Exit,
}

/// What a client sends on a terminal's socket. Anything else is typed as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum TerminalClientMessage {
    Input { data: String },
    Resize { cols: u16, rows: u16 },
}

/// The answer to a hook.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Acknowledged {
    pub ok: bool,
}
