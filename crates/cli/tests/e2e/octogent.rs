//! A project and scripts made for Octogent work unchanged. Its prompt and git routes have their own modules.

use std::fs;

use serde_json::{Value, json};
use tungstenite::Message;

use crate::harness::{Daemon, Sandbox, assert_contains};

const DECK: &str = "/api/deck/tentacles";
const TODO: &str = ".octogent/tentacles/api/todo.md";
const DECK_STATE: &str = r##"{"tentacles": {"api": {"color": "#ff6b2b", "status": "idle",
    "octopus": {"animation": "sway", "expression": null, "accessory": null, "hairColor": null},
    "scope": {"paths": ["src"], "tags": []}}}}"##;

/// As Octogent leaves it. Its default agent is a stand-in for `claude` that shows its prompt and waits.
fn octogent_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", ".octogent\n");
    sandbox.commit("Ignore");
    sandbox.write(
        ".octogent/project.json",
        r#"{"version": 1, "projectId": "1234-abcd", "displayName": "Shop"}"#,
    );
    sandbox.write(".octogent/tentacles/api/CONTEXT.md", "# The API\n\nOwns the routes.\n");
    sandbox.write(".octogent/tentacles/api/notes.md", "Notes.\n");
    sandbox.write(TODO, "# Todo\n- [x] Done\n* [ ] Not an item there\n- [ ] First\n- [ ] Second\n");
    sandbox.write(sandbox.home.join(".octogent/projects/1234-abcd/state/deck.json"), DECK_STATE);
    fs::remove_file(sandbox.home.join(".config/octodeck/config.toml")).unwrap();
    sandbox.program("claude", r#"for last; do :; done; printf '%s\n' "$last" | head -n 5; echo "I am $OCTOGENT_SESSION_ID"; exec cat"#);
    sandbox
}

/// Asserts that `actual` has everything in `expected`; Octodeck's answers have more fields.
#[track_caller]
fn assert_has(actual: &Value, expected: Value) {
    fn has(actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (Value::Object(actual), Value::Object(expected)) => {
                expected.iter().all(|(key, value)| actual.get(key).is_some_and(|found| has(found, value)))
            }
            (Value::Array(actual), Value::Array(expected)) => {
                actual.len() == expected.len()
                    && actual.iter().zip(expected).all(|(one, other)| has(one, other))
            }
            _ => actual == expected,
        }
    }
    assert!(has(actual, &expected), "{actual:#}\nlacks some of\n{expected:#}");
}

#[track_caller]
fn assert_refusals(daemon: &Daemon, prefix: &str, cases: &[(&str, &str, Value, u16)]) {
    for (method, path, body, status) in cases {
        let response = daemon.send(method, &format!("{prefix}{path}"), body.clone());
        assert_eq!(
            (response.status, response.body["error"].is_string()),
            (*status, true),
            "{method} {path} {body}"
        );
    }
}

#[test]
fn its_tentacles_are_used_in_place_with_their_numbering_and_colours() {
    let sandbox = octogent_project();
    let daemon = sandbox.serve();
    let item = |text: &str, done: bool| json!({"text": text, "done": done});
    assert_has(
        &daemon.get(DECK),
        json!([{
            "tentacleId": "api", "displayName": "The API", "description": "Owns the routes.", "status": "idle",
            "color": "#ff6b2b", "scope": {"paths": ["src"], "tags": []},
            "octopus": {"animation": "sway", "expression": null, "accessory": null, "hairColor": null},
            "vaultFiles": ["todo.md", "notes.md"], "suggestedSkills": [], "todoTotal": 3, "todoDone": 1,
            "todoItems": [item("Done", true), item("First", false), item("Second", false)],
        }]),
    );
    let file = daemon.send("GET", &format!("{DECK}/api/files/notes.md"), Value::Null);
    assert_eq!(file.headers["content-type"], "text/markdown; charset=utf-8");
    assert_eq!(file.expect(200), "Notes.\n");

    sandbox.write(".claude/skills/review/SKILL.md", "---\nname: review\ndescription: Reads diffs\n---\n");
    assert_eq!(
        daemon.get("/api/deck/skills"),
        json!([{"name": "review", "description": "Reads diffs", "source": "project"}])
    );
    let skills = daemon.send(
        "PATCH",
        &format!("{DECK}/api/skills"),
        json!({"suggestedSkills": ["z ", "review", "z"]}),
    );
    assert_eq!(skills.expect(200)["suggestedSkills"], json!(["review", "z"]));

    let created =
        daemon.post(DECK, json!({"name": " web ui ", "description": "Pages", "unknown": 1})).expect(201);
    assert_has(
        &created,
        json!({"tentacleId": "web ui", "description": "Pages", "color": "#d4a017", "todoItems": []}),
    );
    assert_eq!(sandbox.read(".octogent/tentacles/web ui/CONTEXT.md"), "# web ui\n\nPages\n");
    daemon.send("DELETE", &format!("{DECK}/web%20ui"), Value::Null).expect(204);

    assert!(!sandbox.root.join(".octodeck").exists());
    let state = sandbox.home.join(".octogent/projects/1234-abcd/state");
    assert_eq!(
        (sandbox.read(state.join("deck.json")).as_str(), fs::read_dir(state).unwrap().count()),
        (DECK_STATE, 1)
    );
}

#[test]
fn lenient_syntax_takes_a_restart_and_the_deck_says_so() {
    let sandbox = octogent_project();
    let daemon = sandbox.serve();
    assert_contains(daemon.get(DECK)[0]["warnings"].to_string(), "todo_syntax");
    sandbox.configure("todo_syntax = \"lenient\"\n");
    assert_contains(daemon.get("/api/project")["warnings"].to_string(), "Restart the daemon");
    drop(daemon);

    let daemon = sandbox.serve();
    assert_eq!(
        (&daemon.get(DECK)[0]["todoTotal"], &daemon.get("/api/project")["warnings"]),
        (&json!(4), &json!([]))
    );
}

#[test]
fn the_todo_routes_take_indices_and_give_its_statuses() {
    let sandbox = octogent_project();
    let daemon = sandbox.serve();
    let send = |method, path: &str, body| daemon.send(method, &format!("{DECK}/api/todo{path}"), body);
    assert_has(&send("POST", "", json!({"text": " Third "})).expect(201), json!({"total": 4, "done": 1}));
    assert_has(
        &send("PATCH", "/toggle", json!({"itemIndex": 1, "done": true})).expect(200),
        json!({"done": 2}),
    );
    send("PATCH", "/edit", json!({"itemIndex": 1, "text": "1st"})).expect(200);
    let todos = send("POST", "/delete", json!({"itemIndex": 2})).expect(200);
    assert_has(
        &todos,
        json!({"items": [{"text": "Done"}, {"text": "1st", "done": true}, {"text": "Third", "done": false}]}),
    );

    assert_refusals(
        &daemon,
        DECK,
        &[
            ("POST", "", json!({"name": " "}), 400),
            ("POST", "", json!({"name": "a/b"}), 400),
            ("POST", "", json!({"name": "api"}), 400),
            ("PUT", "", Value::Null, 405),
            ("DELETE", "/nope", Value::Null, 404),
            ("GET", "/%zz%ff/files/todo.md", Value::Null, 400),
            ("GET", "/api/files/nope.md", Value::Null, 404),
            ("PATCH", "/api/skills", json!({"suggestedSkills": "x"}), 400),
            ("PATCH", "/nope/skills", json!({"suggestedSkills": []}), 404),
            ("POST", "/api/todo", json!({"text": " "}), 400),
            ("POST", "/api/todo", Value::Null, 400),
            ("POST", "/nope/todo", json!({"text": "a"}), 404),
            ("PATCH", "/api/todo/toggle", json!({"itemIndex": "0", "done": true}), 400),
            ("PATCH", "/api/todo/toggle", json!({"itemIndex": 0}), 400),
            ("PATCH", "/api/todo/toggle", json!({"itemIndex": 9, "done": true}), 404),
            ("PATCH", "/api/todo/edit", json!({"itemIndex": 0, "text": ""}), 400),
            ("POST", "/api/todo/delete", Value::Null, 400),
            ("POST", "/api/todo/solve", json!({"itemIndex": 0}), 400),
            ("POST", "/api/todo/solve", json!({"itemIndex": 2, "agentProvider": "nope"}), 400),
            ("POST", "/api/todo/solve", json!({"itemIndex": 9}), 404),
            ("POST", "/api/swarm", json!({"workspaceMode": "nope"}), 400),
            ("POST", "/api/swarm", json!({"todoItemIndices": [0]}), 400),
            ("POST", "/api/swarm", json!({"todoItemIndices": []}), 400),
            ("POST", "/nope/swarm", Value::Null, 404),
        ],
    );
    assert_eq!(sandbox.read(TODO), "# Todo\n- [x] Done\n* [ ] Not an item there\n- [x] 1st\n- [ ] Third\n");
}

#[test]
fn solve_and_swarm_answer_in_its_shapes() {
    let sandbox = octogent_project();
    let daemon = sandbox.serve();
    let solve = || {
        daemon
            .post(&format!("{DECK}/api/todo/solve"), json!({"itemIndex": 1, "agentProvider": "claude-code"}))
    };
    let solved =
        json!({"terminalId": "api-todo-1", "tentacleId": "api", "itemIndex": 1, "workspaceMode": "shared"});
    assert_has(&solve().expect(201), solved);
    assert_eq!(solve().expect(409)["terminalId"], "api-todo-1");
    daemon.send("DELETE", "/api/terminals/api-todo-1", Value::Null).expect(204);

    let swarm = || daemon.post(&format!("{DECK}/api/swarm"), Value::Null);
    assert_has(
        &swarm().expect(201),
        json!({"tentacleId": "api", "parentTerminalId": "api-swarm-parent", "workers": [
            {"terminalId": "api-swarm-1", "todoIndex": 1, "todoText": "First"},
            {"terminalId": "api-swarm-2", "todoIndex": 2, "todoText": "Second"},
        ]}),
    );
    let coordinator = json!({"terminalId": "api-swarm-parent", "tentacleName": "The API (coordinator)", "workspaceMode": "shared"});
    assert_has(&daemon.get("/api/terminal-snapshots"), json!([coordinator]));
    assert_contains(swarm().expect(409)["existingSwarmIds"].to_string(), "api-swarm-parent");

    // A script written for Octogent starts a worker by its planned id.
    let flags = [
        "--terminal-id",
        "api-swarm-1",
        "--tentacle-id",
        "api",
        "--parent-terminal-id",
        "api-swarm-parent",
        "-w",
        "worktree",
    ];
    sandbox.octodeck(&[&["terminal", "create"], &flags[..]].concat()).ok();
    assert_eq!(daemon.run_in("api-swarm-1", "working")["itemText"], "First");
}

#[test]
fn terminals_live_and_end_as_its_events_say() {
    let sandbox = octogent_project();
    let daemon = sandbox.serve();
    let mut events = daemon.socket("/api/terminal-events/ws");
    let created = daemon.post("/api/terminals", Value::Null).expect(201);
    assert_has(
        &created,
        json!({"terminalId": "terminal-1", "label": "terminal-1", "tentacleId": "terminal-1", "state": "live",
            "lifecycleState": "registered", "workspaceMode": "shared", "hasUserPrompt": false}),
    );
    assert_eq!(
        created["createdAt"].as_str().unwrap().replace(char::is_numeric, "0"),
        "0000-00-00T00:00:00.000Z"
    );
    assert_eq!(events.next_where(|_| true), json!({"type": "terminal-created", "snapshot": created}));

    let mut socket = daemon.socket("/api/terminals/terminal-1/ws");
    socket.next_where(|message| message["type"] == "state");
    for message in [
        json!({"type": "resize", "cols": 90, "rows": 20}).to_string(),
        json!({"type": "input", "data": "js"}).to_string(),
        "raw\r".to_owned(),
    ] {
        socket.0.send(Message::text(message)).unwrap();
    }
    socket.next_where(|message| message["type"] == "output");
    daemon.screen_with("terminal-1", "jsraw");
    assert_eq!(daemon.get("/api/terminals/terminal-1/screen")["cols"], 90);
    assert_contains(daemon.socket("/api/terminals/terminal-1/ws").next_where(|message| message["type"] == "history")["data"].to_string(), "jsraw");

    let renamed = daemon.send("PATCH", "/api/terminals/terminal-1", json!({"name": "Mine"})).expect(200);
    assert!(renamed["processId"].is_u64() && renamed["startedAt"].is_string());
    events.next_where(|event| {
        event["type"] == "terminal-updated" && event["snapshot"]["tentacleName"] == "Mine"
    });
    let prompted = daemon
        .post("/api/terminals", json!({"initialPrompt": "Go", "parentTerminalId": "unknown"}))
        .expect(201);
    assert_has(
        &prompted,
        json!({"terminalId": "terminal-2", "lifecycleState": "running", "initialPrompt": "Go"}),
    );

    let end = |path: &str| daemon.post(&format!("/api/terminals/{path}"), Value::Null).expect(200);
    assert_has(&end("terminal-1/stop"), json!({"state": "stopped", "lifecycleReason": "operator_stop"}));
    assert_has(
        &end("terminal-2/kill"),
        json!({"state": "stopped", "lifecycleReason": "operator_kill", "exitSignal": "SIGKILL"}),
    );
    assert_has(&end("prune"), json!({"prunedTerminalIds": ["terminal-1", "terminal-2"]}));
    events.next_where(|event| *event == json!({"type": "terminal-deleted", "terminalId": "terminal-2"}));

    daemon.send("DELETE", "/api/terminals/nope", Value::Null).expect(204);
    assert_eq!(daemon.get("/api/channels/nope/messages"), json!({"terminalId": "nope", "messages": []}));
    assert_refusals(
        &daemon,
        "/api",
        &[
            ("POST", "/terminals", json!([]), 400),
            ("POST", "/terminals", json!({"name": " "}), 400),
            ("POST", "/terminals", json!({"name": 1}), 400),
            ("POST", "/terminals", json!({"nameOrigin": "nope"}), 400),
            ("GET", "/terminals", Value::Null, 405),
            ("PATCH", "/terminals/nope", json!({"name": "a"}), 404),
            ("POST", "/terminals/nope/stop", Value::Null, 404),
            ("POST", "/terminals/nope/kill", Value::Null, 404),
            ("POST", "/channels/nope/messages", json!({"content": "a"}), 404),
            ("POST", "/channels/nope/messages", json!({"content": " "}), 400),
            ("POST", "/hooks/nope", Value::Null, 404),
            ("GET", "/code-intel/events", Value::Null, 404),
        ],
    );
}

#[test]
fn its_hooks_set_the_state_and_the_name() {
    let sandbox = octogent_project();
    let daemon = sandbox.serve();
    daemon
        .post("/api/terminals", json!({"terminalId": "one", "autoRenamePromptContext": "Named"}))
        .expect(201);
    let (mut events, mut socket) =
        (daemon.socket("/api/terminal-events/ws"), daemon.socket("/api/terminals/one/ws"));
    socket.next_where(|message| message["type"] == "state");
    let bearer = daemon.bearer();
    let hook = |name: &str, body: Value| {
        let headers = [("authorization", bearer.as_str()), ("x-octogent-session", "one")];
        assert_eq!(
            daemon.raw("POST", &format!("/api/hooks/{name}"), &headers, body.to_string()).expect(200),
            json!({"ok": true})
        );
    };

    hook("session-start", json!({}));
    daemon.post("/api/hooks/user-prompt-submit?octogent_session=one", json!({"prompt": "Go"})).expect(200);
    socket.next_where(|message| message["type"] == "activity");
    socket.next_where(|message| *message == json!({"type": "rename", "tentacleName": "Named"}));
    hook("pre-tool-use", json!({"tool_name": "Bash"}));
    hook("notification", json!({"notification_type": "permission_prompt"}));
    socket.next_where(|message| {
        *message == json!({"type": "state", "state": "waiting_for_permission", "toolName": "Bash"})
    });
    hook("pre-tool-use", json!({"tool_name": "AskUserQuestion"}));
    events.next_where(|event| {
        event["type"] == "terminal-state-changed" && event["agentRuntimeState"] == "waiting_for_user"
    });
    hook("stop", json!({}));
    daemon.terminal_where("one", |terminal| terminal["agentRuntimeState"] == "idle");
    daemon.post("/api/hooks/stop", Value::Null).expect(200);
}

#[test]
fn its_commands_flags_and_variables_work() {
    let mut sandbox = octogent_project();
    sandbox.env.push(("OCTOGENT_MAX_TERMINAL_SESSIONS".into(), "1".into()));
    let mut start = sandbox.octodeck_command(&["start", "--no-auth"]);
    let daemon = sandbox.serve_with(
        start.env_remove("OCTODECK_PORT").env("OCTOGENT_API_PORT", "0").env("OCTOGENT_NO_OPEN", "1"),
    );
    daemon.raw("GET", DECK, &[], "").expect(200);
    let run = |line: &str| sandbox.octodeck(&line.split(' ').collect::<Vec<_>>());

    run("tentacle create web --description Pages").ok();
    assert_contains(run("tentacles ls").ok(), "Pages");
    assert_contains(run("project").ok(), "Shop");
    daemon
        .post("/api/prompts", json!({"name": "greet", "content": "Hello {{who}} of {{tentacleId}}"}))
        .expect(201);
    run("terminal create -n Helper -w worktree --terminal-id one --tentacle-id api --worktree-id side --parent-terminal-id top \
         --name-origin user --auto-rename-prompt-context Other --prompt-template greet --prompt-variables {\"who\":\"you\"}")
        .ok();
    assert_contains(daemon.screen_with("one", "I am one"), "Hello you of api");
    let expected = json!({"tentacleName": "Helper", "tentacleId": "api", "workspaceMode": "worktree", "parentTerminalId": "top"});
    assert_has(&daemon.terminal("one").unwrap(), expected);
    assert_contains(sandbox.git(&["branch", "--list"]), "octodeck/side");
    assert_contains(run("terminal create -p More").failed(), "limit of 1");

    run("channel send one two words --from top").ok();
    let message = json!({"fromTerminalId": "top", "toTerminalId": "one", "content": "two words"});
    assert_has(
        &daemon.get("/api/channels/one/messages"),
        json!({"terminalId": "one", "messages": [message]}),
    );
    assert_contains(run("channel ls one").ok(), "two words");
    assert_contains(run("terminals ls").ok(), "one");
    for line in ["terminal stop one", "terminal kill one", "terminal prune"] {
        run(line).ok();
    }
    assert_contains(run("terminal stop one").failed(), "no terminal");
}
