//! What is stored of a terminal. New fields need a default, so that older databases still open.

use std::path::PathBuf;
use std::sync::Arc;

use octodeck_agents::Assignment;
use octodeck_api::{LifecycleReason, LifecycleState, NameOrigin, Role, TerminalSnapshot, WorkspaceMode};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::agent_events::AgentRecord;
use crate::clock;

/// The agent name of the built-in coordinator.
pub(crate) const BUILTIN: &str = "builtin";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TerminalRecord {
    /// The name of its folder.
    pub(crate) key: String,
    pub(crate) snapshot: TerminalSnapshot,
    /// The swarm that it coordinates.
    pub(crate) swarm_id: Option<String>,
    /// The worktree of a terminal that has no run.
    pub(crate) worktree: Option<OwnWorktree>,
    pub(crate) name_origin: NameOrigin,
    pub(crate) auto_rename: Option<String>,
    /// The prompt that it was created with.
    pub(crate) first_prompt: Option<String>,
    /// The agent's own id of its conversation.
    pub(crate) session_id: Option<String>,
    /// Where the agent keeps that conversation, on its own machine.
    #[serde(default)]
    pub(crate) transcript: Option<PathBuf>,
    #[serde(default)]
    pub(crate) agent: AgentRecord,
    /// How much of the spool has been applied.
    pub(crate) spool_offset: u64,
    /// Counts the programs started in it, so that news of an earlier one is not taken for the latest's.
    pub(crate) launches: u32,
    /// Set before a holder is started and cleared once that is recorded, so that none starts twice.
    pub(crate) spawning_since_ms: Option<u64>,
    /// Why we are ending it.
    pub(crate) ending: Option<LifecycleReason>,
    #[serde(skip)]
    pub(crate) announced: Option<TerminalSnapshot>,
    /// Held while its program is started or its news applied. Taken before the state's lock.
    #[serde(skip)]
    pub(crate) gate: Arc<Mutex<()>>,
    /// What its folder was last told. Held while that is written; taken before the state's lock.
    #[serde(skip)]
    pub(crate) assignment: Arc<Mutex<Option<Assignment>>>,
    #[serde(skip)]
    pub(crate) is_being_removed: bool,
    /// When its agent's state last changed.
    #[serde(skip, default = "clock::now_ms")]
    pub(crate) state_since_ms: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OwnWorktree {
    pub(crate) path: PathBuf,
    pub(crate) branch: String,
    pub(crate) base_branch: String,
    pub(crate) start: String,
}

impl TerminalRecord {
    /// Registered, in shared mode, and named by its id.
    pub(crate) fn new(id: &str, tentacle_id: &str, agent: &str, role: Role) -> Self {
        let snapshot = TerminalSnapshot {
            terminal_id: id.to_owned(),
            label: id.to_owned(),
            state: LifecycleState::Registered.into(),
            tentacle_id: tentacle_id.to_owned(),
            tentacle_name: id.to_owned(),
            workspace_mode: WorkspaceMode::Shared,
            created_at: clock::now(),
            has_user_prompt: false,
            agent_provider: agent.to_owned(),
            role,
            run_id: None,
            parent_terminal_id: None,
            agent_runtime_state: None,
            tool_name: None,
            waiting_on: None,
            plan_step: None,
            requests: Vec::new(),
            undelivered: 0,
            reason: None,
            usage: None,
            lifecycle_state: LifecycleState::Registered,
            lifecycle_reason: None,
            lifecycle_updated_at: None,
            process_id: None,
            started_at: None,
            ended_at: None,
            exit_code: None,
            exit_signal: None,
            initial_prompt: None,
        };
        Self {
            key: Uuid::new_v4().to_string(),
            snapshot,
            swarm_id: None,
            worktree: None,
            name_origin: NameOrigin::User,
            auto_rename: None,
            first_prompt: None,
            session_id: None,
            transcript: None,
            assignment: Arc::default(),
            is_being_removed: false,
            agent: AgentRecord::default(),
            spool_offset: 0,
            launches: 0,
            spawning_since_ms: None,
            ending: None,
            announced: None,
            gate: Arc::default(),
            state_since_ms: clock::now_ms(),
        }
    }

    pub(crate) fn id(&self) -> &str {
        &self.snapshot.terminal_id
    }

    pub(crate) fn is_running(&self) -> bool {
        self.snapshot.lifecycle_state == LifecycleState::Running
    }

    pub(crate) fn set_id(&mut self, id: &str) {
        id.clone_into(&mut self.snapshot.terminal_id);
        id.clone_into(&mut self.snapshot.label);
    }

    /// Forgets what was true only of the program that ran before.
    pub(crate) fn enter(&mut self, lifecycle: LifecycleState, reason: Option<LifecycleReason>, at: String) {
        self.ending = None;
        self.agent = AgentRecord::starting();
        self.state_since_ms = clock::now_ms();
        self.snapshot = TerminalSnapshot {
            state: lifecycle.into(),
            lifecycle_state: lifecycle,
            lifecycle_reason: reason,
            ended_at: lifecycle.has_ended().then(|| at.clone()),
            lifecycle_updated_at: Some(at),
            agent_runtime_state: None,
            requests: Vec::new(),
            tool_name: None,
            waiting_on: None,
            process_id: None,
            exit_code: None,
            exit_signal: None,
            ..self.snapshot.clone()
        };
    }
}
