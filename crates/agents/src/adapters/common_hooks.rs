//! The hook events that Claude Code defined and Codex shares.

use octodeck_api::AgentRuntimeState::{Idle, Processing, WaitingForPermission};
use serde_json::{Value, json};

use super::elements;
use crate::Result;
use crate::notes::{Moment, Recorder};

/// The tools by which the agents ask the user something.
pub(super) const QUESTION_TOOLS: [&str; 2] = ["AskUserQuestion", "request_user_input"];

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

/// The reply that adds a text to the conversation.
pub(super) fn reply(input: &Value, text: Option<String>) -> Option<Value> {
    Some(json!({"hookSpecificOutput": {"hookEventName": event_name(input), "additionalContext": text?}}))
}

pub(crate) fn track_state(recorder: &mut Recorder, event: &str, input: &Value) {
    let tool = input["tool_name"].as_str();
    let asks_user = tool.is_some_and(|tool| QUESTION_TOOLS.contains(&tool));
    match event {
        "PreToolUse" | "PermissionRequest" if asks_user => {
            recorder.asks_user(input["tool_input"]["questions"][0]["question"].as_str());
        }
        "PreToolUse" => recorder.about_to_use(tool, subject(&input["tool_input"])),
        "PermissionRequest" => recorder.asks_permission(tool, subject(&input["tool_input"])),
        "PostToolUse" | "PostToolBatch" => recorder.set_state(Processing),
        _ if is_subagent(input) => {}
        // Compaction also starts a session, in the middle of a turn.
        "SessionStart" if input["source"] != "compact" => recorder.ready(),
        "UserPromptSubmit" => recorder.prompted(input["prompt"].as_str().unwrap_or_default()),
        "Notification" => match input["notification_type"].as_str() {
            Some("idle_prompt") => recorder.set_state(Idle),
            // These come seconds after the request itself, and say less.
            _ if recorder.is_waiting() => {}
            Some("permission_prompt") => recorder.set_state(WaitingForPermission),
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

fn is_subagent(input: &Value) -> bool {
    input["agent_id"].is_string()
}

/// What a person needs to see of a tool call to decide on it.
fn subject(tool_input: &Value) -> Option<&str> {
    ["command", "file_path", "path", "url", "query", "description"]
        .iter()
        .find_map(|key| tool_input[key].as_str())
}
