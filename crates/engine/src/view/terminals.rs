//! Terminals and their messages.

use octodeck_api::{self as api, AgentRuntimeState, LifecycleReason, LifecycleState, Role};
use octodeck_core::*;

use super::jobs::workspace_mode;
use super::runs::usage;
use crate::clock;
use crate::error::Error;
use crate::words::{letters, reasons};

const MESSAGE_ID_PREFIX: &str = "msg-";

pub(crate) fn role(terminal: &Terminal) -> Role {
    match terminal.purpose {
        Purpose::Worker(_) => Role::Worker,
        Purpose::Coordinator(_) => Role::Coordinator,
        Purpose::Reviewer { .. } => Role::Reviewer,
        Purpose::Planner { .. } => Role::Planner,
        Purpose::Preview { .. } => Role::Dev,
        Purpose::Free { .. } => Role::Free,
    }
}

/// `None` once it is approved or discarded.
pub(crate) fn plan_progress(terminal: &Terminal) -> Option<api::PlanProgress> {
    let planning = terminal.planning()?;
    let (state, reason) = match &planning.course {
        Course::Drafting if terminal.has_question_on_plan() => (api::PlanState::Asking, None),
        Course::Drafting => (api::PlanState::Drafting, None),
        Course::Proposed => (api::PlanState::Proposed, None),
        Course::Abandoned(absence) => (api::PlanState::Abandoned, Some(reasons::no_draft(absence))),
        Course::Closed => return None,
    };
    Some(api::PlanProgress { goal: planning.goal.clone(), state, version: planning.version, reason })
}

pub(crate) fn draft(Draft { context, todo }: &Draft) -> api::Draft {
    api::Draft { context: context.clone(), todo: todo.clone() }
}

pub(crate) fn terminal(terminal: &Terminal) -> api::TerminalSnapshot {
    let (session, program) = (&terminal.session, terminal.program());
    let end = match &terminal.life {
        Life::Ended(end) => Some(end),
        Life::Registered | Life::Running(_) => None,
    };
    let (lifecycle_state, lifecycle_reason) = match end.map(|end| end.reason) {
        None if program.is_some() => (LifecycleState::Running, None),
        None => (LifecycleState::Registered, None),
        Some(EndReason::Stopped) => (LifecycleState::Stopped, Some(LifecycleReason::OperatorStop)),
        Some(EndReason::Killed) => (LifecycleState::Stopped, Some(LifecycleReason::OperatorKill)),
        Some(EndReason::Closed) => (LifecycleState::Stopped, Some(LifecycleReason::SessionClose)),
        Some(EndReason::Exited) => (LifecycleState::Exited, Some(LifecycleReason::PtyExit)),
        Some(EndReason::Lost) => (LifecycleState::Stale, Some(LifecycleReason::MissingProcess)),
    };
    let (tool_name, waiting_on) = program.map(waits_on).unwrap_or_default();
    let exit = end.and_then(|end| end.exit.as_ref());
    let request = |request: &PermissionRequest| api::PermissionRequest {
        request_id: request.id.clone(),
        tool_name: request.tool.clone(),
        text: request.text.clone(),
        terminal_only: request.is_terminal_only,
    };
    api::TerminalSnapshot {
        terminal_id: terminal.id.to_string(),
        label: terminal.id.to_string(),
        state: lifecycle_state.into(),
        tentacle_id: terminal.tentacle.to_string(),
        tentacle_name: terminal.name.clone(),
        workspace_mode: workspace_mode(terminal.swarm().is_some() || terminal.terms.base.is_none()),
        created_at: clock::text(terminal.created_at),
        has_user_prompt: session.has_prompt,
        agent_provider: terminal.terms.agent.name.clone(),
        role: role(terminal),
        run_id: terminal.run().map(ToString::to_string),
        parent_terminal_id: terminal.parent.as_ref().map(|parent| parent.id.to_string()),
        agent_runtime_state: program.map(runtime_state),
        tool_name,
        waiting_on,
        requests: program.iter().flat_map(|program| &program.requests).map(request).collect(),
        undelivered: session.undelivered.len(),
        reason: terminal.trouble.clone().map(|trouble| Error::from(trouble).in_full()),
        plan_step: session.plan_step.clone(),
        usage: session.usage.as_ref().map(usage),
        lifecycle_state,
        lifecycle_reason,
        lifecycle_updated_at: end.map(|end| end.at).or(session.started_at).map(clock::text),
        process_id: program.and_then(|program| program.pid),
        started_at: session.started_at.map(clock::text),
        ended_at: end.map(|end| clock::text(end.at)),
        exit_code: exit.and_then(|exit| exit.code),
        exit_signal: exit.and_then(|exit| exit.signal.clone()),
        planning: plan_progress(terminal),
        about_run_id: terminal.reviewed_run().or(terminal.previewed_run()).map(ToString::to_string),
        initial_prompt: None,
    }
}

/// What the agent last said, unless its screen shows a dialog.
fn runtime_state(program: &Program) -> AgentRuntimeState {
    match (&program.dialog, &program.activity) {
        (Some(_), _) | (None, Some(Activity::AsksQuestion(_))) => AgentRuntimeState::WaitingForUser,
        (None, Some(Activity::AsksPermission { .. })) => AgentRuntimeState::WaitingForPermission,
        _ if program.is_idle() => AgentRuntimeState::Idle,
        _ => AgentRuntimeState::Processing,
    }
}

/// The tool, and the command, question or dialog.
fn waits_on(program: &Program) -> (Option<String>, Option<String>) {
    match (&program.dialog, &program.activity) {
        (Some(Dialog::Known(line)), _) => (None, Some(format!("A dialog at start-up: {line}"))),
        (Some(Dialog::Suspected), _) => {
            (None, Some("It has not started its session. Its terminal may show a dialog.".to_owned()))
        }
        (None, Some(Activity::AsksPermission { tool, subject })) => (tool.clone(), subject.clone()),
        (None, Some(Activity::AsksQuestion(question))) => (None, question.clone()),
        (None, _) => (None, None),
    }
}

pub(crate) fn message(message: &Message) -> api::Message {
    api::Message {
        message_id: message_id(message.id),
        from_terminal_id: match &message.from {
            Sender::Person => String::new(),
            Sender::Daemon => "octodeck".to_owned(),
            Sender::Terminal(id) => id.to_string(),
        },
        to_terminal_id: message.to_id.to_string(),
        content: letters::text(&message.content),
        timestamp: clock::text(message.at),
        delivered: message.is_delivered,
    }
}

pub(crate) fn message_id(id: MessageId) -> String {
    format!("{MESSAGE_ID_PREFIX}{}", id.0)
}

pub(crate) fn parse_message_id(text: &str) -> Option<MessageId> {
    text.strip_prefix(MESSAGE_ID_PREFIX)?.parse().ok().map(MessageId)
}
