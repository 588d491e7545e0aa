//! A terminal and a message of format 1.

use std::sync::Arc;

use octodeck_api::{AgentRuntimeState, LifecycleReason, LifecycleState, NameOrigin, WorkspaceMode};
use octodeck_core::*;

use super::rows::{MessageRow, Owed, RunRow, TerminalRow};
use super::upgrade::Upgrade;
use crate::view;

pub(super) fn terminal(
    row: &TerminalRow,
    run: Option<(&RunRow, &Run)>,
    others: &[TerminalRow],
    upgrade: &Upgrade,
) -> Terminal {
    let old = &row.snapshot;
    let purpose = match (&old.run_id, &row.swarm_id) {
        (Some(run), _) => Purpose::Worker(RunId::new(run)),
        (None, Some(swarm)) => Purpose::Coordinator(SwarmId::new(swarm)),
        (None, None) => Purpose::Free {
            prompt: row.first_prompt.clone(),
            worktree: row.worktree.as_ref().map(|own| OwnWorktree {
                branch: Branch::new(&own.branch),
                start: ObjectId::new(&own.start),
                is_set_up: true,
            }),
        },
    };
    let base = row.worktree.as_ref().filter(|_| old.workspace_mode == WorkspaceMode::Worktree);
    let own_terms =
        || upgrade.terms(&old.agent_provider, &old.tentacle_id, base.map(|own| &*own.base_branch), None);
    let terms = run.map_or_else(|| Arc::new(own_terms()), |(_, run)| run.terms.clone());
    let (life, is_running) = (life(row), old.lifecycle_state == LifecycleState::Running);
    let was_to_start = life == Life::Registered && (row.swarm_id.is_some() || row.first_prompt.is_some());
    let was_to_end = match run.and_then(|(row, _)| row.owed.as_ref()) {
        Some(Owed::Work(_)) => !terms.converses(),
        owed => owed.is_some(),
    };
    let parent = |id: &String| {
        let is_parent = |other: &&TerminalRow| {
            other.snapshot.terminal_id == *id && other.snapshot.created_at.0 <= old.created_at.0
        };
        Parent {
            id: TerminalId::new(id),
            key: others.iter().find(is_parent).map(|parent| TerminalKey::new(&parent.key)),
        }
    };
    Terminal {
        key: TerminalKey::new(&row.key),
        id: TerminalId::new(&old.terminal_id),
        name: old.tentacle_name.clone(),
        naming: match row.name_origin {
            NameOrigin::Generated => Naming::Provisional(row.auto_rename.clone()),
            NameOrigin::User | NameOrigin::Prompt => Naming::Chosen,
        },
        tentacle: TentacleId::new(&old.tentacle_id),
        purpose,
        terms,
        parent: old.parent_terminal_id.as_ref().map(parent),
        created_at: old.created_at.0,
        life,
        launch: row.spawning_since_ms.map(|_| Launch::Begun).or(was_to_start.then_some(Launch::Due)),
        stop: row.ending.map(end_reason).or(was_to_end.then_some(EndReason::Closed)).filter(|_| is_running),
        removal: None,
        trouble: None,
        session: Session {
            launches: row.launches,
            started_at: old.started_at.map(|time| time.0),
            spool_offset: row.spool_offset,
            has_prompt: old.has_user_prompt,
            conversation: row
                .session_id
                .clone()
                .map(|id| Conversation { id, transcript: row.transcript.clone() }),
            usage: old.usage.clone().map(view::core_usage),
            plan_step: old.plan_step.clone(),
            ..Session::default()
        },
    }
}

fn life(row: &TerminalRow) -> Life {
    let old = &row.snapshot;
    match old.lifecycle_state {
        LifecycleState::Registered => Life::Registered,
        LifecycleState::Running => Life::Running(Program {
            pid: old.process_id,
            was_prompted: old.agent_runtime_state != Some(AgentRuntimeState::Idle),
            activity: row
                .agent
                .reported
                .clone()
                .map(|it| view::core_activity(it.state, it.tool, it.waiting_on)),
            has_draft: row.agent.has_drafted,
            has_one_way_hooks: row.agent.posts_hooks,
            ..Program::default()
        }),
        LifecycleState::Stopped | LifecycleState::Exited | LifecycleState::Stale => Life::Ended(End {
            at: old.ended_at.unwrap_or(old.created_at).0,
            reason: old.lifecycle_reason.map_or(EndReason::Exited, end_reason),
            exit: Some(Exit { code: old.exit_code, signal: old.exit_signal.clone() }),
            leaves_far_program: false,
        }),
    }
}

fn end_reason(reason: LifecycleReason) -> EndReason {
    match reason {
        LifecycleReason::OperatorStop => EndReason::Stopped,
        LifecycleReason::OperatorKill => EndReason::Killed,
        LifecycleReason::PtyExit => EndReason::Exited,
        LifecycleReason::SessionClose => EndReason::Closed,
        LifecycleReason::MissingProcess => EndReason::Lost,
    }
}

pub(super) fn message(MessageRow { message, terminal, idempotency_key }: MessageRow) -> Option<Message> {
    Some(Message {
        id: view::parse_message_id(&message.message_id)?,
        from: match message.from_terminal_id.as_str() {
            "" => Sender::Person,
            "octodeck" => Sender::Daemon,
            id => Sender::Terminal(TerminalId::new(id)),
        },
        to: TerminalKey::new(terminal),
        to_id: TerminalId::new(message.to_terminal_id),
        content: Content::Text(message.content),
        at: message.timestamp.0,
        is_delivered: message.delivered,
        idempotency_key,
    })
}
