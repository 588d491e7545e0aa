//! Transcripts: usage, and the errors that fire no hook.

use std::io::Write;
use std::path::PathBuf;

use octodeck_agents::{Companion, Event};
use octodeck_api::{AgentRuntimeState, Usage};
use serde_json::{Value, json};

use crate::fixture::Terminal;

/// An agent in the middle of a turn.
struct Conversation {
    terminal: Terminal,
    transcript: PathBuf,
    companion: Companion,
}

impl Conversation {
    fn new(agent: &str, prompt_event: &str) -> Self {
        let terminal = Terminal::running(agent);
        let transcript = terminal.scratch.path().join("transcript.jsonl");
        terminal.hook(agent, prompt_event, json!({"session_id": "s", "transcript_path": transcript}));
        Self { companion: Companion::new(terminal.folder.clone()).unwrap(), terminal, transcript }
    }

    fn write(&mut self, text: &str) {
        let file = std::fs::File::options().append(true).create(true).open(&self.transcript);
        file.unwrap().write_all(text.as_bytes()).unwrap();
        self.companion.look().unwrap();
    }

    fn log(&mut self, line: Value) {
        self.write(&format!("{line}\n"));
    }
}

fn usage(input_tokens: u64, output_tokens: u64, cached_tokens: u64) -> Option<Usage> {
    Some(Usage { input_tokens, output_tokens, cached_tokens, cost_usd: None })
}

#[test]
fn a_claude_reply_that_is_logged_block_by_block_counts_once() {
    let mut claude = Conversation::new("claude-code", "UserPromptSubmit");
    let reply = |id, output| {
        let counts = json!({"input_tokens": 10, "cache_creation_input_tokens": 5,
                            "cache_read_input_tokens": 100, "output_tokens": output});
        json!({"type": "assistant", "message": {"id": id, "usage": counts}})
    };
    claude.log(reply("a", 1));
    claude.log(reply("a", 7));
    let line = reply("b", 3).to_string();
    claude.write(&line[..20]);
    assert_eq!(claude.terminal.usage(), usage(15, 7, 100));
    claude.write(&format!("{}\n", &line[20..]));
    assert_eq!(claude.terminal.usage(), usage(30, 10, 200));
}

#[test]
fn the_cost_keeps_growing_when_a_restart_resets_the_agents_own_total() {
    let terminal = Terminal::running("claude-code");
    for cost in [0.0, 0.5, 1.0, 0.0, 0.25] {
        terminal.hook("claude-code", "", json!({"cost": {"total_cost_usd": cost}}));
    }
    assert_eq!(terminal.usage().unwrap().cost_usd, Some(1.25));
}

#[test]
fn a_codex_turn_that_ends_on_an_error_becomes_idle_by_its_rollout() {
    let mut codex = Conversation::new("codex", "UserPromptSubmit");
    let event = |payload: Value| json!({"type": "event_msg", "payload": payload});
    codex.log(event(json!({"type": "task_started"})));
    for input in [100, 300] {
        let total = json!({"input_tokens": input, "cached_input_tokens": 40, "output_tokens": 9});
        codex.log(event(json!({"type": "token_count", "info": {"total_token_usage": total}})));
    }
    assert_eq!(codex.terminal.usage(), usage(260, 9, 40));
    codex.log(event(json!({"type": "task_complete", "error": {"message": "bad request"}})));
    assert!(codex.terminal.events().contains(&Event::ApiError { message: "bad request".to_owned() }));
    // One look is not enough to overrule a hook.
    assert!(codex.terminal.is(AgentRuntimeState::Processing));
    (0..2).for_each(|_| codex.companion.look().unwrap());
    assert!(codex.terminal.is(AgentRuntimeState::Idle));
}

#[test]
fn a_gemini_transcript_gives_usage_and_a_spent_quota() {
    let mut gemini = Conversation::new("gemini", "BeforeAgent");
    let reply = json!({"id": "a", "tokens": {"input": 50, "cached": 20, "output": 4, "thoughts": 6}});
    gemini.log(reply.clone());
    gemini.log(reply);
    gemini.log(json!({"type": "error", "content": "[API Error: Quota exceeded]"}));
    assert_eq!(gemini.terminal.usage(), usage(30, 10, 20));
    assert!(matches!(gemini.terminal.events().pop(), Some(Event::UsageLimit { .. })));
}
