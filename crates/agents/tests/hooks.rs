use octodeck_agents::Event;
use octodeck_api::AgentRuntimeState::{Idle, Processing, WaitingForPermission, WaitingForUser};
use serde_json::{Value, json};

use crate::fixture::{Terminal, own_item};

const CLAUDE: &str = "claude-code";

fn injected(terminal: &Terminal, event: &str, input: Value) -> Option<String> {
    let reply = terminal.hook(CLAUDE, event, input)?;
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
    Some(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned())
}

/// A Claude Code worker that has been shown its item.
fn worker() -> Terminal {
    let terminal = Terminal::running(CLAUDE);
    terminal.assign(|assignment| assignment.items = vec![own_item("Add paging")]);
    assert!(
        injected(&terminal, "SessionStart", json!({"source": "startup"})).unwrap().contains("Add paging")
    );
    terminal
}

#[test]
fn stop_idle_notice_permission_request_and_finished_tool_each_give_their_state() {
    let terminal = worker();
    for (event, input, state) in [
        ("UserPromptSubmit", json!({"prompt": "go"}), Processing),
        ("Stop", json!({}), Idle),
        ("Notification", json!({"notification_type": "idle_prompt"}), Idle),
        ("PermissionRequest", json!({"tool_name": "Bash"}), WaitingForPermission),
        ("PostToolUse", json!({}), Processing),
        ("SessionStart", json!({"source": "compact"}), Processing),
        ("Stop", json!({"background_tasks": [{"type": "subagent"}]}), Processing),
        ("PreToolUse", json!({"tool_name": "AskUserQuestion"}), WaitingForUser),
        ("Notification", json!({"notification_type": "permission_prompt"}), WaitingForUser),
        ("StopFailure", json!({"error": "rate_limit"}), Idle),
    ] {
        terminal.hook(CLAUDE, event, input);
        assert!(terminal.is(state), "{event}: {:?}", terminal.last_state());
    }
    assert!(
        terminal
            .events()
            .contains(&Event::UsageLimit { message: "rate_limit".to_owned(), resets_at_ms: None })
    );
}

#[test]
fn a_permission_request_names_the_tool_and_the_command() {
    let terminal = worker();
    terminal.hook(
        CLAUDE,
        "PermissionRequest",
        json!({"tool_name": "Bash", "tool_input": {"command": "rm x"}}),
    );
    let (tool, waiting_on) = (Some("Bash".to_owned()), Some("rm x".to_owned()));
    assert_eq!(terminal.last_state(), Some(Event::State { state: WaitingForPermission, tool, waiting_on }));
}

#[test]
fn ten_turns_with_an_unchanged_list_inject_nothing_more() {
    let terminal = worker();
    for event in ["UserPromptSubmit", "PostToolBatch", "Stop"].repeat(10) {
        assert_eq!(injected(&terminal, event, json!({})), None);
    }
}

#[test]
fn the_block_comes_again_on_change_after_compaction_and_after_a_resume() {
    let terminal = worker();
    terminal.write_plan("- [ ] step");
    let live = Some(terminal.folder.block().unwrap());
    assert_eq!(injected(&terminal, "PostToolBatch", json!({"agent_id": "subagent"})), None);
    assert_eq!(injected(&terminal, "PostToolBatch", json!({})), live);
    assert_eq!(injected(&terminal, "SessionStart", json!({"source": "compact"})), live);
    assert_eq!(injected(&terminal, "SessionStart", json!({"source": "resume"})), live);
}

#[test]
fn a_block_that_went_with_a_withdrawn_prompt_comes_again() {
    let terminal = worker();
    terminal.write_plan("- [ ] step");
    assert!(injected(&terminal, "UserPromptSubmit", json!({})).is_some());
    assert!(injected(&terminal, "UserPromptSubmit", json!({})).is_some());
    terminal.hook(CLAUDE, "Stop", json!({}));
    assert_eq!(injected(&terminal, "UserPromptSubmit", json!({})), None);
}

#[test]
fn an_agent_that_keeps_old_blocks_is_told_once_that_the_list_is_empty() {
    let terminal = worker();
    terminal.assign(|assignment| assignment.items.clear());
    assert!(injected(&terminal, "PostToolBatch", json!({})).unwrap().contains("now empty"));
    assert_eq!(injected(&terminal, "PostToolBatch", json!({})), None);
    assert_eq!(injected(&terminal, "SessionStart", json!({"source": "compact"})), None);
}

#[test]
fn with_injection_off_nothing_is_injected() {
    let terminal = worker();
    terminal.assign(|assignment| assignment.inject = false);
    assert_eq!(injected(&terminal, "PostToolBatch", json!({})), None);
}

#[test]
fn a_session_is_announced_only_once_there_is_a_conversation_to_resume() {
    let terminal = Terminal::running(CLAUDE);
    let sessions = || terminal.events().iter().filter(|event| matches!(event, Event::Session { .. })).count();
    terminal.hook(CLAUDE, "SessionStart", json!({"source": "startup", "session_id": "s"}));
    assert_eq!(sessions(), 0);
    terminal.hook(CLAUDE, "UserPromptSubmit", json!({"session_id": "s"}));
    terminal.hook(CLAUDE, "UserPromptSubmit", json!({"session_id": "s"}));
    assert_eq!(sessions(), 1);
}

#[test]
fn a_built_in_list_is_mirrored_without_costing_the_plan_a_line() {
    let terminal = worker();
    let mirror = |todos: Value| {
        terminal.hook(
            CLAUDE,
            "PostToolUse",
            json!({"tool_name": "TodoWrite", "tool_input": {"todos": todos}}),
        );
        terminal.folder.plan().unwrap().text().to_owned()
    };
    terminal.write_plan("My notes");
    let first =
        mirror(json!([{"content": "a", "status": "in_progress"}, {"content": "b", "status": "pending"}]));
    terminal.write_plan(&format!("{first}- [ ] added later\n"));
    let second =
        mirror(json!([{"content": "a", "status": "completed"}, {"content": "b", "status": "cancelled"}]));
    assert_eq!(second, "My notes\nFrom your built-in todo list:\n- [x] a\n\n- [ ] added later\n");
    assert_eq!(mirror(json!([])), "My notes\n- [ ] added later\n");
}

#[test]
fn an_agent_started_by_another_does_not_speak_for_the_terminal() {
    let terminal = worker();
    assert_eq!(terminal.hook("gemini", "BeforeAgent", json!({"prompt": "nested"})), None);
    assert!(terminal.is(Idle));
}

#[test]
fn input_of_any_shape_is_harmless() {
    let events =
        ["SessionStart", "UserPromptSubmit", "PostToolUse", "BeforeModel", "Notification", "reply", "todos"];
    for agent in [CLAUDE, "codex", "opencode", "gemini"] {
        let terminal = Terminal::running(agent);
        terminal.write_plan("keep");
        for (event, odd) in events.into_iter().flat_map(|event| [(event, json!(7)), (event, json!([null]))]) {
            let keys =
                ["tool_input", "llm_request", "details", "tokens", "todos", "prompt", "transcript_path"];
            terminal.hook(agent, event, keys.into_iter().map(|key| (key, odd.clone())).collect());
        }
        assert_eq!(terminal.folder.plan().unwrap().text().trim(), "keep");
    }
}
