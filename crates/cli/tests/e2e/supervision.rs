//! What the daemon does about a built-in agent that idles, overspends or runs out of quota.

use octodeck_agents::{Event, TerminalFolder};
use octodeck_api::{AgentRuntimeState, Usage};
use serde_json::Value;

use crate::harness::{Daemon, Sandbox, assert_contains};

/// `cat` stands in for the agent, and the test writes what its hooks would.
fn working(settings: &str) -> (Sandbox, Daemon, TerminalFolder) {
    let sandbox = Sandbox::new();
    let agent = "agent = 'claude-code'\n[agents.claude-code]\ncommand = ['sh', '-c', 'cat', 'sh']";
    sandbox.configure(&format!("{settings}\n{agent}\n"));
    sandbox.set_todos("api", "- [ ] Work\n");
    let daemon = sandbox.serve();
    daemon.solve("api", 0);
    let folder = TerminalFolder::new(sandbox.holder_dirs("terminals").remove(0));
    (sandbox, daemon, folder)
}

#[test]
fn an_agent_that_idles_without_a_report_is_nudged_once_and_then_flagged() {
    let (_sandbox, daemon, folder) = working("stall_minutes = 0.02");
    folder.append(&Event::state(AgentRuntimeState::Idle)).unwrap();
    daemon.run_in("api-todo-0", "blocked");
    let channel = daemon.get("/api/channels/api-todo-0/messages");
    let [nudge] = channel["messages"].as_array().unwrap().as_slice() else { panic!("{channel}") };
    assert_eq!(nudge["fromTerminalId"], "octodeck");
    assert_contains(nudge["content"].to_string(), "report");
}

#[test]
fn an_agent_that_overspends_is_stopped_and_a_resume_grants_as_much_again() {
    let (sandbox, daemon, folder) = working("max_tokens_per_run = 1000");
    let spend = |input_tokens| {
        folder.append(&Event::Usage { usage: Usage { input_tokens, ..Usage::default() } }).unwrap();
    };
    let is_running = |terminal: &Value| terminal["lifecycleState"] == "running";
    spend(1001);
    assert_contains(daemon.run_in("api-todo-0", "blocked")["reason"].to_string(), "at 1001 tokens");
    daemon.terminal_where("api-todo-0", |terminal| terminal["state"] == "stopped");

    sandbox.octodeck(&["resume", "api-todo-0"]).ok();
    daemon.terminal_where("api-todo-0", is_running);
    spend(2001);
    daemon.run_where("api-todo-0", |run| run["usage"]["inputTokens"] == 2001);
    spend(2002);
    assert_contains(daemon.run_in("api-todo-0", "blocked")["reason"].to_string(), "at 2002 tokens");
}

#[test]
fn a_usage_limit_blocks_the_run_and_spends_no_attempt() {
    let (_sandbox, daemon, folder) = working("");
    folder
        .append(&Event::UsageLimit { message: "It resets at noon.".to_owned(), resets_at_ms: None })
        .unwrap();
    assert_contains(daemon.run_in("api-todo-0", "blocked")["reason"].to_string(), "resets at noon");
    folder.append(&Event::Prompt { text: "Go on".to_owned() }).unwrap();
    assert_eq!(daemon.run_in("api-todo-0", "working")["attempt"], 1);
}

#[test]
fn a_program_that_ends_at_a_limit_is_started_again_at_the_reset_and_a_shell_item_fails() {
    let sandbox = Sandbox::new();
    let refuse = "echo 'API Error: Rate limit exceeded. Please retry in 1s.'; exit 1";
    sandbox.program("mine", &format!("[ -e tried ] || {{ touch tried; {refuse}; }}"));
    sandbox.configure("max_attempts = 1\n[agents.mine]\ncommand = ['mine']\n");
    sandbox.set_todos("api", "- [ ] Work\n");
    sandbox.set_todos("web", &format!("- [ ] Test `$ {refuse}`\n"));
    let daemon = sandbox.serve();

    assert_contains(sandbox.octodeck(&["run", "api", "--accept", "--agent", "mine"]).ok(), "retry in 1s");
    assert_eq!(daemon.run_in("api-todo-0", "accepted")["attempt"], 1);
    sandbox.octodeck(&["run", "web", "--accept"]).failed();
    daemon.run_in("web-todo-0", "failed");
}
