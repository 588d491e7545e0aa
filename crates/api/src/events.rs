//! What the event sockets send.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AgentRuntimeState, Item, Job, Message, Run, Tentacle, TentacleStatus, TerminalSnapshot};

/// `/api/events/ws` sends all of these; `/api/terminal-events/ws` only the `terminal-` ones.
/// An update may repeat what a snapshot already showed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Event {
    /// First, and again whenever the client has fallen behind. Of the accepted and discarded runs it
    /// holds the latest 200.
    Snapshot {
        tentacles: Vec<Tentacle>,
        terminals: Vec<TerminalSnapshot>,
        runs: Vec<Run>,
        jobs: Vec<Job>,
    },
    TentacleUpdated {
        tentacle: Box<Tentacle>,
    },
    /// Only with `?changes=1`. Each of `items` replaces the one at its `index`, and all else is as it was.
    #[serde(rename_all = "camelCase")]
    ItemsChanged {
        tentacle_id: String,
        status: TentacleStatus,
        files_version: String,
        todo_done: usize,
        items: Vec<Item>,
    },
    #[serde(rename_all = "camelCase")]
    TentacleDeleted {
        tentacle_id: String,
    },
    RunUpdated {
        run: Box<Run>,
    },
    JobUpdated {
        job: Box<Job>,
    },
    /// A message was sent, or has been delivered.
    Message {
        message: Message,
    },
    TerminalCreated {
        snapshot: Box<TerminalSnapshot>,
    },
    TerminalUpdated {
        snapshot: Box<TerminalSnapshot>,
    },
    #[serde(rename_all = "camelCase")]
    TerminalDeleted {
        terminal_id: String,
    },
    #[serde(rename_all = "camelCase")]
    TerminalStateChanged {
        terminal_id: String,
        agent_runtime_state: AgentRuntimeState,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tool_name: Option<String>,
    },
    /// The agent's plan changed: read it again from `/api/terminals/{id}/todos`.
    #[serde(rename_all = "camelCase")]
    PlanUpdated {
        terminal_id: String,
    },
}
