//! Terminals outside any run: creating, naming, ending and messaging them.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains};

#[test]
fn a_terminal_with_no_prompt_starts_when_it_is_first_used_and_never_again() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    let mut events = daemon.socket("/api/terminal-events/ws");

    let created = sandbox.octodeck(&["terminal", "create", "--json"]).json();
    assert_eq!(
        (&created["terminalId"], &created["lifecycleState"]),
        (&json!("terminal-1"), &json!("registered"))
    );
    assert_eq!(events.next_where(|_| true), json!({"type": "terminal-created", "snapshot": created}));
    daemon.type_into("terminal-1", "echo $OCTODECK_TERMINAL_ID is $((6 * 7)); exit 3\r");
    let ended = events.next_where(|event| event["snapshot"]["state"] == "exited");
    assert_eq!(
        (&ended["snapshot"]["exitCode"], &ended["snapshot"]["lifecycleReason"]),
        (&json!(3), &json!("pty_exit"))
    );
    assert_contains(sandbox.octodeck(&["terminal", "screen", "terminal-1"]).ok(), "terminal-1 is 42");
    daemon.post("/api/terminals/terminal-1/input", json!({"data": "x"})).refused(409, "terminal_ended");

    daemon.post("/api/terminals", json!({"terminalId": "terminal-1"})).refused(409, "terminal_id_taken");
    assert_contains(sandbox.octodeck(&["terminal", "prune"]).ok(), "Removed 1 ended terminal.");
    assert_eq!(events.next_where(|event| event["type"] == "terminal-deleted")["terminalId"], "terminal-1");
    assert_eq!(sandbox.holder_dirs("terminals").len(), 0);
}

#[test]
fn a_stopped_worker_is_blocked_and_can_be_resumed_even_after_a_prune() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] `$ test -e begun || { touch begun; echo waiting; cat; }`\n");
    let daemon = sandbox.serve();
    daemon.solve("api", 0);
    daemon.screen_with("api-todo-0", "waiting");

    let killed = sandbox.octodeck(&["terminal", "kill", "api-todo-0", "--json"]).json();
    assert_eq!(
        (&killed["lifecycleReason"], &killed["exitSignal"]),
        (&json!("operator_kill"), &json!("SIGKILL"))
    );
    assert_eq!(daemon.get("/api/runs/api-todo-0")["reason"], "Its terminal was stopped.");
    assert_eq!(daemon.get("/api/deck/tentacles/api")["status"], "blocked");
    sandbox.octodeck(&["terminal", "prune"]).ok();
    sandbox.octodeck(&["resume", "api-todo-0"]).ok();
    assert_eq!(daemon.run_in("api-todo-0", "review")["attempt"], 1);
}

#[test]
fn limits_refuse_and_deleting_a_parent_takes_its_descendants() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "max_children = 1\nmax_terminals = 1\nagent = \"waits\"\n[agents.waits]\ncommand = [\"cat\"]\n",
    );
    let daemon = sandbox.serve();
    let create = |request| daemon.post("/api/terminals", request);

    create(json!({"terminalId": "parent", "initialPrompt": "go"})).expect(201);
    create(json!({"initialPrompt": "go"})).refused(400, "terminal_limit");
    create(json!({"terminalId": "child", "parentTerminalId": "parent"})).expect(201);
    create(json!({"parentTerminalId": "parent"})).refused(400, "child_limit");
    create(json!({"terminalId": "grandchild", "parentTerminalId": "child"})).expect(201);
    create(json!({"terminalId": "other"})).expect(201);
    create(json!({"name": " "})).refused(400, "bad_name");

    daemon.send("DELETE", "/api/terminals/parent", Value::Null).expect(204);
    let left = daemon.get("/api/terminal-snapshots");
    assert_eq!((left.as_array().unwrap().len(), &left[0]["terminalId"]), (1, &json!("other")));
}

#[test]
fn messages_are_kept_in_order_across_a_restart() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    let path = "/api/channels/reader/messages";
    daemon.post(path, json!({"content": "early"})).refused(404, "terminal_not_found");
    daemon.post("/api/terminals", json!({"terminalId": "reader"})).expect(201);
    daemon.post(path, json!({"content": " "})).refused(400, "blank_message");
    daemon.post(path, json!({"content": "x".repeat((64 << 10) + 1)})).refused(413, "message_too_large");
    sandbox.octodeck(&["channel", "send", "reader", "one", "word", "--from", "writer"]).ok();
    drop(daemon);

    let daemon = sandbox.serve();
    daemon.post(path, json!({"content": "two"})).expect(201);
    let listed = sandbox.octodeck(&["channel", "list", "reader"]).ok();
    let ends: Vec<_> = listed.lines().map(|line| line.split_once(' ').unwrap().1).collect();
    assert_eq!(ends, ["from writer, waiting: one word", "from a person, waiting: two"]);
}

#[test]
fn shutdown_leaves_agents_running_and_says_so_unless_all_are_to_stop() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] `$ cat`\n");
    let daemon = sandbox.serve();
    daemon.solve("api", 0);
    let pid = daemon.terminal("api-todo-0").unwrap()["processId"].clone();
    assert_contains(sandbox.octodeck(&["shutdown"]).ok(), "left 1 terminal running");
    assert_contains(sandbox.octodeck(&["status"]).failed(), "No daemon is running");

    let _daemon = sandbox.serve();
    assert_eq!(sandbox.octodeck(&["status", "--json"]).json()["terminals"][0]["processId"], pid);
    assert_contains(sandbox.octodeck(&["shutdown", "--all"]).ok(), "so did 1 terminal");
    assert_eq!(sandbox.serve().get("/api/runs/api-todo-0")["state"], "blocked");
}

#[test]
fn a_worktree_terminal_starts_only_after_its_setup_which_outlives_the_daemon() {
    let sandbox = Sandbox::new();
    let setup = "setup = 'echo >> ~/begun; until test -e ~/go; do sleep 0.02; done; echo set up > state'";
    sandbox.configure(&format!("{setup}\nagent = 'shows'\n[agents.shows]\ncommand = ['cat', 'state', '-']"));
    let daemon = sandbox.serve();
    let request = ["terminal", "create", "--workspace-mode", "worktree", "--initial-prompt", "Go"];
    let mut creating = sandbox.octodeck_command(&request);
    let mut creating = creating.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    sandbox.wait_for("begun");
    drop(daemon);
    creating.wait().unwrap();

    let daemon = sandbox.serve();
    assert_eq!(daemon.terminal("terminal-1").unwrap()["processId"], Value::Null);
    sandbox.signal("go");
    daemon.screen_with("terminal-1", "set up");
    assert_eq!(sandbox.read(sandbox.home.join("begun")), "\n");
}
