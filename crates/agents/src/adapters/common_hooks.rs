//! The hook events that Claude Code defined and Codex shares.

use octodeck_api::AgentRuntimeState::{Idle, Processing};
use serde_json::{Value, json};

use super::{elements, tool_calls};
use crate::Result;
use crate::notes::{Moment, Recorder};
use crate::requests::Request;

/// The tools by which the agents ask the user something.
pub(super) const QUESTION_TOOLS: [&str; 2] = ["AskUserQuestion", "request_user_input"];

/// To allow one of these changes what the agent may do from then on, so only its own dialog offers that.
const MODE_TOOLS: [&str; 3] = ["EnterPlanMode", "ExitPlanMode", "request_permissions"];
/// How long an agent lets a hook wait. Twenty days: timers in JavaScript overflow at twenty-four.
pub(super) const WAITING_SECONDS: u32 = 20 * 24 * 3600;
/// What an agent shows while a hook waits for an answer.
pub(super) const WAITING_STATUS: &str = "Waiting for permission in Octodeck";

pub(super) fn event_name(input: &Value) -> &str {
    input["hook_event_name"].as_str().unwrap_or_default()
}

/// Tracks state and session, and gives the block when it is due.
/// `after_tools` is the agent's last event before a follow-on model call.
pub(super) fn track(recorder: &mut Recorder, input: &Value, after_tools: &str) -> Result<Option<String>> {
    let event = event_name(input);
    track_state(recorder, event, input);
    // What a subagent's hook returns goes to the subagent.
    if is_subagent(input) {
        return Ok(None);
    }
    let source = input["source"].as_str();
    if event == "UserPromptSubmit" || source == Some("resume") {
        recorder.in_session(input["session_id"].as_str(), input["transcript_path"].as_str());
    }
    let moment = match event {
        "SessionStart" if source == Some("resume") => Moment::Resumed,
        "SessionStart" => Moment::FreshHistory,
        "UserPromptSubmit" => Moment::Prompt,
        _ if event == after_tools => Moment::AfterTools,
        _ => return Ok(None),
    };
    recorder.block_to_append(moment)
}

pub(super) fn request(input: &Value, hides_dialog: bool) -> Option<Request> {
    if event_name(input) != "PermissionRequest" || uses_one_of(&QUESTION_TOOLS, input) {
        return None;
    }
    let mut request = Request { hides_dialog, ..tool_calls::request(input) };
    request.shown.terminal_only |= uses_one_of(&MODE_TOOLS, input);
    Some(request)
}

/// The reply that adds a text to the conversation.
pub(super) fn reply(input: &Value, text: Option<String>) -> Option<Value> {
    Some(json!({"hookSpecificOutput": {"hookEventName": event_name(input), "additionalContext": text?}}))
}

pub(crate) fn track_state(recorder: &mut Recorder, event: &str, input: &Value) {
    let tool = input["tool_name"].as_str();
    let tool_input = &input["tool_input"];
    close_requests(recorder, event, input);
    match event {
        "PreToolUse" | "PermissionRequest" if uses_one_of(&QUESTION_TOOLS, input) => {
            recorder.asks_user(tool_calls::questions(tool_input).as_deref());
        }
        "PreToolUse" => recorder.about_to_use(tool, tool_calls::subject(tool_input)),
        "PermissionRequest" => recorder.open_request(tool_calls::notice(tool, tool_input)),
        "PostToolUse" | "PostToolUseFailure" | "PostToolBatch" => recorder.set_state(Processing),
        _ if is_subagent(input) => {}
        // Compaction also starts a session, in the middle of a turn.
        "SessionStart" if input["source"] != "compact" => recorder.ready(),
        "UserPromptSubmit" => recorder.prompted(input["prompt"].as_str().unwrap_or_default()),
        "Notification" => match input["notification_type"].as_str() {
            Some("idle_prompt") => recorder.set_state(Idle),
            // These come seconds after the request itself, and say less.
            _ if recorder.is_waiting() => {}
            Some("permission_prompt") => recorder.asks_about_last_tool(),
            Some("agent_needs_input" | "elicitation_dialog") => recorder.asks_user(input["message"].as_str()),
            _ => {}
        },
        // The next turn begins by itself when the subagent is done.
        "Stop" if elements(&input["background_tasks"]).iter().any(|task| task["type"] == "subagent") => {}
        "Stop" => recorder.turn_ended(),
        "Interrupt" => recorder.set_state(Idle),
        "StopFailure" => {
            let error = input["error"].as_str().unwrap_or("unknown error");
            let message = input["last_assistant_message"].as_str().unwrap_or(error);
            recorder.turn_failed(message, matches!(error, "rate_limit" | "billing_error"));
            recorder.set_state(Idle);
        }
        _ => {}
    }
}

/// Closes the requests that an event shows to have been settled in the terminal.
fn close_requests(recorder: &mut Recorder, event: &str, input: &Value) {
    let subagent = input["agent_id"].as_str();
    match event {
        "PostToolUse" | "PostToolUseFailure" if !recorder.notes.life.requests.is_empty() => {
            recorder.call_ended(&tool_calls::call(input));
        }
        // A call can outlive its turn in Codex, and the hook that hides its dialog is then still heard.
        "PostToolBatch" | "Stop" | "StopFailure" | "SubagentStop" | "Interrupt" => {
            recorder.close_requests(|request| {
                let is_its = request.call.as_ref().is_some_and(|call| call.subagent.as_deref() == subagent);
                is_its && !request.hides_dialog
            });
        }
        _ => {}
    }
}

fn uses_one_of(tools: &[&str], input: &Value) -> bool {
    input["tool_name"].as_str().is_some_and(|tool| tools.contains(&tool))
}

pub(super) fn is_subagent(input: &Value) -> bool {
    input["agent_id"].is_string()
}
