//! Following an agent and getting messages to it, with scripts in place of the real programs.

use octodeck_agents::{Event, TerminalFolder};
use octodeck_terminal::Control;
use serde_json::{Value, json};

use crate::harness::{Daemon, Outcome, Sandbox, assert_contains, until};

const WORKER: &str = "api-todo-0";
/// For the scripts: `hook EVENT [MORE_JSON]`, and `wait_for FILE` in the home folder.
const HELPERS: &str = r#"
hook() { printf '{"hook_event_name":"%s"%s}' "$1" "${2:+,$2}" | octodeck hook; }
wait_for() { until [ -e "$HOME/$1" ]; do sleep 0.05; done; }
"#;

/// A project whose agent is a script: in place of `claude`, or else a custom one.
fn project(agent: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] Add paging\n");
    sandbox.program("agent", &format!("{HELPERS}{script}\nexec sleep 600"));
    sandbox.configure(&format!("agent = \"{agent}\"\n[agents.{agent}]\ncommand = [\"agent\"]\n"));
    sandbox
}

fn started(agent: &str, script: &str) -> (Sandbox, Daemon) {
    let sandbox = project(agent, script);
    let daemon = sandbox.serve();
    daemon.solve("api", 0);
    daemon.terminal_where(WORKER, |terminal| terminal["startedAt"].is_string());
    (sandbox, daemon)
}

fn send(daemon: &Daemon, to: &str, content: &str) {
    daemon.post(&format!("/api/channels/{to}/messages"), json!({"content": content})).expect(201);
}

fn messages(daemon: &Daemon, id: &str) -> Vec<Value> {
    daemon.get(&format!("/api/channels/{id}/messages"))["messages"].as_array().unwrap().clone()
}

fn release(sandbox: &Sandbox, file: &str) {
    sandbox.write(sandbox.home.join(file), "");
}

#[test]
fn an_agent_that_discards_early_input_gets_its_prompt_once() {
    let script = r#"timeout --foreground 1 cat >/dev/null; printf '%s\n' "$@" | grep -c 'Add paging' | sed 's/^/prompts: /'"#;
    let (_sandbox, daemon) = started("claude-code", script);
    assert_contains(daemon.screen_with(WORKER, "prompts: "), "prompts: 1");
}

#[test]
fn a_swallowed_enter_is_pressed_again_and_only_the_receipt_delivers() {
    let script = r#"printf '\033[?2004h'; hook Stop
        read -r heading; read -r body; read -r second_enter; echo "submitted [$second_enter]"
        wait_for receipt; hook UserPromptSubmit "\"prompt\":\"${heading#*~}\"""#;
    let (sandbox, daemon) = started("mine", script);
    send(&daemon, WORKER, "!touch x");
    let screen = daemon.screen_with(WORKER, "submitted []");
    assert_eq!(screen.matches("Message from the user").count(), 1, "{screen}");
    assert_eq!(messages(&daemon, WORKER)[0]["delivered"], false);
    release(&sandbox, "receipt");
    daemon.when(|| messages(&daemon, WORKER).pop(), |message| message["delivered"] == true);
}

#[test]
fn nothing_is_typed_into_a_dialog_and_the_message_waits() {
    let script = r#"printf '\033[?2004h'; hook PermissionRequest '"tool_name":"Bash"'
        until grep -qs hello "$OCTODECK_TERMINAL_DIR/inbox.json"; do sleep 0.05; done
        stty -icanon; echo "the dialog read [$(timeout --foreground 2 head -c 1)]"; hook Stop"#;
    let (_sandbox, daemon) = started("mine", script);
    daemon.terminal_where(WORKER, |terminal| terminal["toolName"] == "Bash");
    send(&daemon, WORKER, "hello");
    assert_contains(daemon.screen_with(WORKER, "hello"), "the dialog read []");
}

#[test]
fn an_agent_can_fetch_its_messages_in_order_and_once_across_a_restart() {
    let script =
        "wait_for down; octodeck inbox; echo first read; wait_for up; octodeck inbox; echo second read";
    let (sandbox, daemon) = started("mine", script);
    ["one", "two"].iter().for_each(|word| send(&daemon, WORKER, &format!("number {word}")));
    let inbox = sandbox.holder_dirs("terminals")[0].join("inbox.json");
    until("the inbox", || std::fs::read_to_string(&inbox).ok().filter(|text| text.contains("two")));
    drop(daemon);
    release(&sandbox, "down");
    let daemon = sandbox.serve();
    daemon.when(|| messages(&daemon, WORKER).pop(), |message| message["delivered"] == true);
    release(&sandbox, "up");
    let screen = daemon.screen_with(WORKER, "second read");
    let numbers: Vec<_> = screen.lines().filter(|line| line.starts_with("number")).collect();
    assert_eq!(numbers, ["number one", "number two"]);
}

#[test]
fn a_message_sent_while_the_daemon_is_down_arrives_and_is_a_report() {
    let script = r#"wait_for down; touch paging.txt; octodeck channel send nobody hello
        octodeck channel send api-todo-0 'DONE: while it was down' && touch "$HOME/sent""#;
    let (sandbox, daemon) = started("mine", script);
    drop(daemon);
    release(&sandbox, "down");
    until("the message", || sandbox.home.join("sent").exists().then_some(()));
    let daemon = sandbox.serve();
    assert_eq!(daemon.run_in(WORKER, "review")["summary"], "while it was down");
    let channel = messages(&daemon, WORKER);
    assert_contains(channel[0]["content"].as_str().unwrap(), "\"nobody\" was not sent");
    assert_eq!((channel.len(), &channel[1]["content"]), (2, &json!("DONE: while it was down")));
}

#[test]
fn a_message_whose_answer_was_lost_is_stored_once() {
    let script = r#"wait_for down; octodeck channel send api-todo-0 once && touch "$HOME/sent""#;
    let (sandbox, daemon) = started("mine", script);
    drop(daemon);
    let dir = sandbox.holder_dirs("terminals").remove(0);
    let mute_daemon = Control::connect(&dir).unwrap();
    release(&sandbox, "down");
    let request: Value = until("the request", || match mute_daemon.next_event().unwrap() {
        octodeck_terminal::Event::Request { body, .. } => serde_json::from_slice(&body).ok(),
        _ => None,
    });
    drop(mute_daemon);
    until("the spool", || sandbox.home.join("sent").exists().then_some(()));

    // It comes by the spool, by the route, and by the spool again.
    let daemon = sandbox.serve();
    let first = until("the message", || messages(&daemon, WORKER).pop());
    let body: Value = serde_json::from_str(request["body"].as_str().unwrap()).unwrap();
    assert_eq!(daemon.post(request["path"].as_str().unwrap(), body.clone()).expect(201), first);
    for (content, key) in [("once", body["idempotencyKey"].as_str().unwrap()), ("last", "another")] {
        let (to, content, idempotency_key) = (WORKER.to_owned(), content.to_owned(), Some(key.to_owned()));
        TerminalFolder::new(&dir).append(&Event::Message { to, content, idempotency_key }).unwrap();
    }
    until("the last", || messages(&daemon, WORKER).pop().filter(|last| last["content"] == "last"));
    assert_eq!(messages(&daemon, WORKER).len(), 2);
}

#[test]
fn an_error_from_the_provider_blocks_the_run_until_the_next_prompt() {
    let script = r#"hook StopFailure '"last_assistant_message":"API Error: 500"'; wait_for again; hook UserPromptSubmit"#;
    let (sandbox, daemon) = started("claude-code", script);
    assert_contains(daemon.run_in(WORKER, "blocked")["reason"].as_str().unwrap(), "API Error: 500");
    release(&sandbox, "again");
    daemon.run_in(WORKER, "working");
}

#[test]
fn a_start_up_dialog_needs_the_user_until_it_is_answered() {
    let script = r#"echo ' Trust this folder?'; read -r answer; printf '\033[2J'; hook UserPromptSubmit"#;
    let (_sandbox, daemon) = started("claude-code", script);
    let waiting =
        daemon.terminal_where(WORKER, |terminal| terminal["agentRuntimeState"] == "waiting_for_user");
    assert_eq!(waiting["waitingOn"], "A dialog at start-up: Trust this folder?");
    daemon.type_into(WORKER, "yes\r");
    let working = daemon.terminal_where(WORKER, |terminal| terminal["agentRuntimeState"] == "processing");
    assert_eq!(working["waitingOn"], Value::Null);
}

#[test]
fn a_conversation_that_the_agent_has_deleted_is_not_resumed() {
    let script = r#"printf '%s\n' "$@" | grep -c '^--resume$' >>"$HOME/resumes"
        hook UserPromptSubmit "\"session_id\":\"s\",\"transcript_path\":\"$HOME/transcript\"" >/dev/null; exit"#;
    let (sandbox, daemon) = started("claude-code", script);
    let launches = || sandbox.read(sandbox.home.join("resumes")).lines().count();
    let resume = |launch: usize| {
        daemon.decide(WORKER, "resume").expect(200);
        daemon.run_where(WORKER, |run| run["state"] == "blocked" && launches() == launch);
    };
    daemon.run_in(WORKER, "blocked");
    resume(2);
    release(&sandbox, "transcript");
    resume(3);
    assert_eq!(sandbox.read(sandbox.home.join("resumes")), "0\n0\n1\n");
}

#[test]
fn octogents_hook_routes_set_the_state() {
    let (_sandbox, daemon) = started("mine", "");
    let post = |name: &str, body: Value| {
        let answer = daemon.post(&format!("/api/hooks/{name}?octogent_session={WORKER}"), body);
        assert_eq!(answer.expect(200), json!({"ok": true}));
        daemon.terminal(WORKER).unwrap()
    };
    assert_eq!(post("stop", Value::Null)["agentRuntimeState"], "idle");
    assert_eq!(post("user-prompt-submit", json!({"prompt": "go"}))["agentRuntimeState"], "processing");
    post("pre-tool-use", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    let asking = post("notification", json!({"notification_type": "permission_prompt"}));
    let shown = ["agentRuntimeState", "toolName", "waitingOn"].map(|key| asking[key].as_str().unwrap());
    assert_eq!(shown, ["waiting_for_permission", "Bash", "ls"]);

    let headers = [("authorization", daemon.bearer()), ("x-octogent-session", WORKER.to_owned())];
    let headers = headers.each_ref().map(|(name, value)| (*name, value.as_str()));
    daemon.raw("POST", "/api/hooks/stop", &headers, "not JSON").expect(200);
    assert_eq!(daemon.terminal(WORKER).unwrap()["agentRuntimeState"], "idle");
    daemon.post("/api/hooks/stop", Value::Null).expect(200);
    daemon.post("/api/hooks/other", Value::Null).refused(404, "hook_not_found");
}

#[test]
fn a_hook_never_fails_its_agent() {
    let sandbox = Sandbox::new();
    for (dir, input) in
        [("", "{}"), ("/no/such/folder", r#"{"hook_event_name":"Stop"}"#), (".", "\u{0}not JSON")]
    {
        sandbox.write("event", input);
        let mut hook = sandbox.octodeck_command(&["hook", "codex"]);
        hook.env("OCTODECK_TERMINAL_DIR", dir)
            .stdin(std::fs::File::open(sandbox.root.join("event")).unwrap());
        assert_eq!(Outcome::of(&mut hook).ok(), "");
    }
    let mut unfed = sandbox.octodeck_command(&["hook"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _open_for_ever = unfed.stdin.take();
    assert!(unfed.wait().unwrap().success());
}

#[test]
fn the_users_malformed_settings_are_left_as_they_are() {
    let sandbox = project("claude-code", "echo started");
    let files = [sandbox.root.join(".claude/settings.json"), sandbox.home.join(".claude/settings.json")];
    files.iter().for_each(|file| sandbox.write(file, "{ not JSON"));
    let daemon = sandbox.serve();
    sandbox.octodeck(&["solve", "api", "0"]).ok();
    daemon.screen_with(WORKER, "started");
    assert_eq!(files.map(|file| sandbox.read(file)), ["{ not JSON"; 2]);
}

#[test]
fn doctor_says_which_versions_were_tested_and_what_gemini_lacks() {
    let sandbox = Sandbox::new();
    for (program, version) in [
        ("claude", "2.1.358 (Claude Code)"),
        ("codex", "codex-cli 9.9.9"),
        ("gemini", "0.72.0"),
        ("opencode", ""),
    ] {
        sandbox.program(program, &format!("echo '{version}'"));
    }
    let report = sandbox.octodeck(&["doctor"]).stdout;
    for part in
        ["claude-code 2.1.358, tested", "codex 9.9.9, not tested", "opencode did not say", "init --gemini"]
    {
        assert_contains(&report, part);
    }
}
