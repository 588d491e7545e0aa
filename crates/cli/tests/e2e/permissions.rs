//! Answering requests for permission, with scripts in place of the agents. The agents suite has the real ones.

use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains};

const WORKER: &str = "api-todo-0";
/// `ask COMMAND [MORE_JSON]` asks to run it, and shows the decision.
pub(crate) const ASK: &str = r#"
ask() {
    decision=$(printf '{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"%s"}%s}' \
        "$1" "${2:+,$2}" | octodeck hook --ask)
    printf '%s: [%s]\n' "$1" "$(echo "$decision" | grep -o 'allow\|The user[^"]*')"
}
"#;
/// A subagent's dialog shows only once its hook has ended.
const HIDING_ITS_DIALOG: &str = r#"'"agent_id":"helper"'"#;

fn started(agent: &str, script: &str) -> (Sandbox, Daemon) {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] Add paging\n");
    sandbox.program("agent", &format!("{ASK}{script}\nexec sleep 600"));
    sandbox.configure(&format!("agent = \"{agent}\"\n[agents.{agent}]\ncommand = [\"agent\"]\n"));
    let daemon = sandbox.serve();
    daemon.solve("api", 0);
    (sandbox, daemon)
}

/// Waits for the request with this text, and gives its id.
pub(crate) fn request(daemon: &Daemon, terminal: &str, text: &str) -> String {
    let find = |snapshot: &Value| {
        let request = snapshot["requests"].as_array()?.iter().find(|request| request["text"] == text)?;
        request["requestId"].as_str().map(str::to_owned)
    };
    find(&daemon.terminal_where(terminal, |snapshot| find(snapshot).is_some())).unwrap()
}

fn route(request_id: &str) -> String {
    format!("/api/terminals/{WORKER}/requests/{request_id}")
}

#[test]
fn allow_and_deny_answer_the_request_that_status_names_and_no_other() {
    let (sandbox, daemon) = started("mine", "ask 'rm victim' & ask 'touch harmless'; wait; ask 'rm victim'");
    let [victim, harmless] = ["rm victim", "touch harmless"].map(|text| request(&daemon, WORKER, text));
    let listed = format!("  | touch harmless\n  octodeck allow {WORKER} {harmless}\n");
    assert_contains(sandbox.octodeck(&["status"]).ok(), &listed);

    sandbox.octodeck(&["allow", WORKER, &harmless]).ok();
    assert!(!daemon.screen_with(WORKER, "touch harmless: [allow]").contains("victim"));
    sandbox.octodeck(&["deny", WORKER, &victim, "I", "need it"]).ok();
    daemon.screen_with(WORKER, "rm victim: [The user denied this: I need it]");

    let again = request(&daemon, WORKER, "rm victim");
    assert_contains(sandbox.octodeck(&["allow", WORKER, &victim]).failed(), "no longer open");
    daemon.post(&route(&again), json!({"message": "neither"})).expect(400);
    daemon.post(&format!("/api/terminals/other/requests/{again}"), json!({"allow": true})).expect(404);
    assert_eq!(request(&daemon, WORKER, "rm victim"), again);
}

#[test]
fn a_request_outlives_the_daemon_but_not_its_program() {
    let (sandbox, daemon) = started("mine", "ask first; ask second");
    let first = request(&daemon, WORKER, "first");
    drop(daemon);
    let daemon = sandbox.serve();
    daemon.post(&route(&first), json!({"allow": true})).expect(204);
    let second = request(&daemon, WORKER, "second");
    sandbox.octodeck(&["terminal", "kill", WORKER]).ok();
    daemon.terminal_where(WORKER, |terminal| terminal["requests"] == json!([]));
    daemon.post(&route(&second), json!({"allow": true})).expect(409);
}

#[test]
fn a_hidden_dialog_is_given_back_to_whoever_takes_the_terminal() {
    let script = ["watched", "typed-at", "opened"].map(|name| format!("ask {name} {HIDING_ITS_DIALOG}"));
    let (_sandbox, daemon) = started("mine", &script.join("\n"));
    let watched = request(&daemon, WORKER, "watched");
    let mut onlooker = daemon.view(WORKER, "view=1");
    daemon.post(&route(&watched), json!({"allow": true})).expect(204);
    onlooker.wait_for("watched: [allow]");

    let typed_at = request(&daemon, WORKER, "typed-at");
    daemon.type_into(WORKER, "x");
    onlooker.wait_for("typed-at: []");
    daemon.post(&route(&typed_at), json!({"allow": true})).expect(409);

    let opened = request(&daemon, WORKER, "opened");
    assert_eq!(daemon.terminal(WORKER).unwrap()["requests"][1].get("terminalOnly"), None);
    daemon.view(WORKER, "").wait_for("opened: []");
    daemon.terminal_where(WORKER, |terminal| terminal["requests"][1]["terminalOnly"] == true);
    daemon.post(&route(&opened), json!({"allow": true})).expect(409);
}

#[test]
fn a_worker_cannot_answer_its_own_request() {
    let script =
        r#"ask own & read -r id; octodeck allow "$OCTODECK_TERMINAL_ID" "$id"; echo "exit code $?"; wait"#;
    let (_sandbox, daemon) = started("mine", script);
    let own = request(&daemon, WORKER, "own");
    daemon.type_into(WORKER, &format!("{own}\r"));
    assert_contains(daemon.screen_with(WORKER, "exit code 1"), "role does not allow");
    assert_eq!(request(&daemon, WORKER, "own"), own);
}

#[test]
fn an_agent_that_may_add_items_unasked_adds_them_only_to_its_projects_tentacles() {
    let script = r#"octodeck todo add ~/.profile one; octodeck todo add -C ~ new.md two
        octodeck todo add -C ~/other api three; octodeck todo add api four; echo finished"#;
    let (sandbox, daemon) = started("claude-code", &format!("read -r go; {script}"));
    let other = sandbox.home.join("other/.octodeck/tentacles/api/todo.md");
    for file in [&other, &sandbox.home.join(".profile")] {
        sandbox.write(file, "");
    }
    daemon.terminal_where(WORKER, |terminal| terminal["startedAt"].is_string());
    daemon.type_into(WORKER, "\r");
    assert_eq!(daemon.screen_with(WORKER, "finished").matches("only to this project's").count(), 3);
    assert_eq!([sandbox.read(other), sandbox.read(sandbox.home.join(".profile"))], ["", ""]);
    assert!(!sandbox.home.join("new.md").exists());
    assert_eq!(sandbox.todos("api"), "- [ ] Add paging\n- [ ] four\n");
}
