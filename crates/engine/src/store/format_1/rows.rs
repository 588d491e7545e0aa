//! The shapes of format 1. Of the wire types it uses only those that can but gain fields and values.

use std::path::PathBuf;

use octodeck_api::{
    AgentRuntimeState, Check, Item, LifecycleReason, LifecycleState, NameOrigin, RunState, Usage,
    WorkspaceMode,
};
use octodeck_core::Timestamp;
use serde::Deserialize;

use crate::clock;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Time(pub(super) Timestamp);

impl TryFrom<String> for Time {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(|time| Self(clock::of(time)))
    }
}

#[derive(Deserialize)]
pub(super) struct RunRow {
    pub(super) run: Run,
    pub(super) task: Task,
    pub(super) terminal: Option<String>,
    pub(super) start: Option<String>,
    pub(super) is_set_up: bool,
    pub(super) owed: Option<Owed>,
    pub(super) was_nudged: bool,
    pub(super) tokens_forgiven: u64,
    pub(super) blocker: Option<Blocker>,
    pub(super) last_failure: Option<FollowUp>,
    pub(super) acceptance: Option<Acceptance>,
    pub(super) may_have_landed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    pub(super) run_id: String,
    pub(super) tentacle_id: String,
    pub(super) terminal_id: String,
    pub(super) agent: String,
    pub(super) state: RunState,
    pub(super) attempt: u32,
    #[serde(default)]
    pub(super) detached: bool,
    pub(super) branch: Option<String>,
    pub(super) base_branch: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) summary: Option<String>,
    pub(super) check: Option<Check>,
    pub(super) commit: Option<String>,
    pub(super) usage: Option<Usage>,
    pub(super) swarm_id: Option<String>,
    pub(super) parent_terminal_id: Option<String>,
    pub(super) runner: Option<String>,
    pub(super) merged_commit: Option<String>,
    pub(super) saved_ref: Option<String>,
    pub(super) started_at: Option<Time>,
    pub(super) timeline: Vec<Entry>,
}

#[derive(Deserialize)]
pub(super) struct Entry {
    pub(super) at: Time,
    pub(super) state: RunState,
    pub(super) reason: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Task {
    pub(super) item: Item,
    pub(super) sub_items: Vec<Item>,
}

#[derive(Deserialize)]
pub(super) enum Owed {
    Work(Option<FollowUp>),
    Halt,
    CleanUp,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum Blocker {
    Reported,
    Silent,
    Idle,
    Ended,
    UsageLimit,
    Overspent,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub(super) enum FollowUp {
    BadExit { status: String, output: String },
    CheckFailed { command: String, output: String, merged: bool },
    Conflict { files: Vec<String> },
    Uncommittable { error: String },
    Rejected { feedback: String },
    RunnerLost { why: String },
    Resumed,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Acceptance {
    pub(super) at_ms: u64,
    pub(super) by_person: bool,
}

#[derive(Deserialize)]
pub(super) struct TerminalRow {
    pub(super) key: String,
    pub(super) snapshot: Snapshot,
    pub(super) swarm_id: Option<String>,
    pub(super) worktree: Option<OwnWorktree>,
    pub(super) name_origin: NameOrigin,
    pub(super) auto_rename: Option<String>,
    pub(super) first_prompt: Option<String>,
    pub(super) session_id: Option<String>,
    pub(super) transcript: Option<PathBuf>,
    pub(super) agent: AgentRecord,
    pub(super) spool_offset: u64,
    pub(super) launches: u32,
    pub(super) spawning_since_ms: Option<u64>,
    pub(super) ending: Option<LifecycleReason>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Snapshot {
    pub(super) terminal_id: String,
    pub(super) tentacle_id: String,
    pub(super) tentacle_name: String,
    pub(super) workspace_mode: WorkspaceMode,
    pub(super) created_at: Time,
    pub(super) has_user_prompt: bool,
    pub(super) agent_provider: String,
    pub(super) run_id: Option<String>,
    pub(super) parent_terminal_id: Option<String>,
    pub(super) agent_runtime_state: Option<AgentRuntimeState>,
    pub(super) plan_step: Option<String>,
    pub(super) usage: Option<Usage>,
    pub(super) lifecycle_state: LifecycleState,
    pub(super) lifecycle_reason: Option<LifecycleReason>,
    pub(super) process_id: Option<u32>,
    pub(super) started_at: Option<Time>,
    pub(super) ended_at: Option<Time>,
    pub(super) exit_code: Option<i32>,
    pub(super) exit_signal: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct OwnWorktree {
    pub(super) branch: String,
    pub(super) base_branch: String,
    pub(super) start: String,
}

#[derive(Deserialize)]
pub(super) struct AgentRecord {
    pub(super) reported: Option<Reported>,
    pub(super) has_drafted: bool,
    pub(super) posts_hooks: bool,
}

#[derive(Clone, Deserialize)]
pub(super) struct Reported {
    pub(super) state: AgentRuntimeState,
    pub(super) tool: Option<String>,
    pub(super) waiting_on: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct MessageRow {
    pub(super) message: Message,
    pub(super) terminal: String,
    pub(super) idempotency_key: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    pub(super) message_id: String,
    pub(super) from_terminal_id: String,
    pub(super) to_terminal_id: String,
    pub(super) content: String,
    pub(super) timestamp: Time,
    pub(super) delivered: bool,
}

#[derive(Deserialize)]
pub(super) struct JobRow {
    pub(super) job: Job,
    pub(super) terms: Terms,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Job {
    pub(super) job_id: String,
    pub(super) tentacle_id: String,
    pub(super) state: String,
    pub(super) parallel: Option<usize>,
    pub(super) accept: bool,
    pub(super) run_ids: Vec<String>,
    pub(super) remaining: usize,
    pub(super) held_back: Vec<HeldBack>,
    pub(super) warnings: Vec<String>,
    pub(super) started_at: Time,
    pub(super) ended_at: Option<Time>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HeldBack {
    pub(super) item_id: String,
    pub(super) text: String,
    pub(super) line: usize,
    pub(super) reason: String,
}

#[derive(Deserialize)]
pub(super) struct Terms {
    pub(super) agent: String,
    pub(super) base_branch: Option<String>,
    pub(super) runner: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct LaunchNote {
    pub(super) terminal: TerminalRow,
    pub(super) run: Option<RunRow>,
}
