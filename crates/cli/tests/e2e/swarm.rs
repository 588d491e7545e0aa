//! Swarms and their two kinds of coordinator.

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains};

const SWARM: &str = "/api/deck/tentacles/api/swarm";

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// `mine` coordinates by running the file `coordinator.sh`, and works by running its item's text.
fn with_scripted_coordinator(todos: &str, coordinator: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", todos);
    sandbox.configure("agent = \"mine\"\n[agents.mine]\ncommand = [\"mine\"]\n");
    sandbox.write(sandbox.home.join("coordinator.sh"), coordinator);
    sandbox.program(
        "mine",
        r#"if [ -n "$OCTODECK_TODO_TEXT" ]; then eval "$OCTODECK_TODO_TEXT"; else . ~/coordinator.sh; fi"#,
    );
    sandbox
}

#[test]
fn the_built_in_coordinator_runs_a_capped_swarm_and_leaves_accepting_to_a_person() {
    let sandbox = Sandbox::new();
    sandbox.configure("max_children = 2\n");
    let list = |marks: [&str; 2]| {
        format!(
            "- [x] Done\n- [ ] Later (needs: b) `$ true`\n- [{}] A `$ touch a`\n- [{}] B (id: b) `$ touch b`\n- [ ] C `$ touch c`\n",
            marks[0], marks[1]
        )
    };
    sandbox.set_todos("api", &list([" ", " "]));
    let daemon = sandbox.serve();

    let preview = daemon.post(SWARM, json!({"dryRun": true})).expect(200);
    assert_eq!(daemon.get("/api/runs"), json!([]));
    let swarm = sandbox.octodeck(&["swarm", "api", "--json"]).json();
    assert_eq!(swarm["parentTerminalId"], "api-swarm-parent");
    assert_eq!(column(&swarm["workers"], "terminalId"), json!(["api-swarm-2", "api-swarm-3"]));
    assert_eq!(column(&swarm["deferred"], "todoIndex"), json!([1, 4]));
    assert_eq!(preview["deferred"], swarm["deferred"]);
    let conflict = daemon.post(SWARM, Value::Null).expect(409);
    assert_eq!(conflict["existingSwarmIds"], json!(["api-swarm-parent", "api-swarm-2", "api-swarm-3"]));

    for worker in ["api-swarm-2", "api-swarm-3"] {
        daemon.run_in(worker, "review");
        daemon.screen_with("api-swarm-parent", &format!("$ octodeck terminal create --run {worker}"));
        daemon.screen_with("api-swarm-parent", &format!("{worker}  review"));
    }
    assert_eq!(sandbox.todos("api"), list([" ", " "]));
    for worker in ["api-swarm-3", "api-swarm-2"] {
        sandbox.octodeck(&["accept", worker]).ok();
    }
    assert_eq!(sandbox.todos("api"), list(["x", "x"]));
    assert_eq!(sandbox.git(&["ls-files"]), "README.md\na\nb");
    assert_eq!(
        daemon.terminal_where("api-swarm-parent", |parent| parent["state"] == "exited")["exitCode"],
        0
    );

    assert_eq!(daemon.post(SWARM, Value::Null).expect(201)["parentTerminalId"], "api-swarm-parent");
}

#[test]
fn one_item_starts_its_worker_directly_and_none_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [x] real\n```\n- [ ] sample `$ true`\n```\n- [ ]* Optional `$ touch o`\n");
    let daemon = sandbox.serve();

    daemon.post(SWARM, Value::Null).refused(400, "nothing_to_start");
    let swarm = daemon.post(SWARM, json!({"todoItemIndices": [0, 1, 7]})).expect(201);
    assert_eq!(
        (&swarm["parentTerminalId"], column(&swarm["deferred"], "todoIndex")),
        (&Value::Null, json!([0, 7]))
    );
    daemon.run_in("api-swarm-1", "review");
    assert_eq!(column(&daemon.get("/api/terminal-snapshots"), "terminalId"), json!(["api-swarm-1"]));
}

#[test]
fn a_coordinators_commands_name_runs_so_they_survive_a_reorder() {
    let (first, second) = ("echo \"it's $(echo one)\" > one", "echo `echo two` > two");
    let coordinator = r#"
        echo ready; read go
        grep -o 'octodeck terminal create --run .*' "$OCTODECK_PROMPT_FILE" > ~/commands
        sh ~/commands && sh ~/commands && echo started; read go
        octodeck accept api-swarm-0; octodeck reject api-swarm-1 Once more; echo decided; cat"#;
    let sandbox = with_scripted_coordinator(&format!("- [ ] {first}\n- [ ] {second}\n"), coordinator);
    let daemon = sandbox.serve();
    daemon.post(SWARM, json!({"coordinator": "agent"})).expect(201);
    daemon.screen_with("api-swarm-parent", "ready");
    assert_eq!(column(&daemon.get("/api/runs"), "state"), json!(["queued", "queued"]));
    assert_eq!(column(&daemon.get("/api/terminal-snapshots"), "terminalId"), json!(["api-swarm-parent"]));

    sandbox.set_todos("api", &format!("- [ ] new\n- [ ] {second}\n- [ ] {first}\n"));
    daemon.type_into("api-swarm-parent", "\r");
    daemon.screen_with("api-swarm-parent", "started");
    daemon.run_in("api-swarm-0", "review");
    daemon.run_in("api-swarm-1", "review");
    let heard = daemon.get("/api/channels/api-swarm-parent/messages");
    assert_eq!(column(&heard["messages"], "content"), json!(["DONE: No summary.", "DONE: No summary."]));
    assert_contains(
        daemon.get("/api/terminals/api-swarm-parent/todos")["block"].to_string(),
        "api-swarm-1: review",
    );

    daemon.type_into("api-swarm-parent", "\r");
    daemon.screen_with("api-swarm-parent", "decided");
    daemon.run_in("api-swarm-0", "accepted");
    assert_eq!(sandbox.read("one"), "it's one\n");
    assert_eq!(sandbox.todos("api"), format!("- [ ] new\n- [ ] {second}\n- [x] {first}\n"));
    assert_contains(daemon.run_in("api-swarm-1", "review")["timeline"].to_string(), "Rejected: Once more");
}

#[test]
fn only_a_person_accepts_a_run_whose_item_changed_or_whose_diff_is_empty() {
    let todos =
        "- [ ] touch gone\n- [ ] touch reworded # a long remark that stays\n- [ ] touch ticked\n- [ ] true\n";
    let coordinator = r#"for n in 0 1 2 3; do octodeck terminal create --run api-swarm-$n; done; read go
        for n in 0 1 2 3; do octodeck accept api-swarm-$n; done; echo tried; cat"#;
    let sandbox = with_scripted_coordinator(todos, coordinator);
    let daemon = sandbox.serve();
    daemon.post(SWARM, json!({"coordinator": "agent"})).expect(201);
    let workers = ["api-swarm-0", "api-swarm-1", "api-swarm-2", "api-swarm-3"];
    workers.iter().for_each(|worker| drop(daemon.run_in(worker, "review")));

    sandbox.set_todos(
        "api",
        "- [ ] touch reworded # a long remark that stays\n- [x] touch ticked\n- [ ] true\n",
    );
    daemon.run_where("api-swarm-0", |run| run["detached"] == true);
    sandbox.set_todos(
        "api",
        "- [ ] touch reworded # a long remark that stays here\n- [x] touch ticked\n- [ ] true\n",
    );
    daemon.type_into("api-swarm-parent", "\r");
    let screen = daemon.screen_with("api-swarm-parent", "tried");
    for doubt in ["is gone", "was reworded", "already ticked", "diff is empty"] {
        assert_contains(&screen, doubt);
    }
    workers.iter().for_each(|worker| drop(sandbox.octodeck(&["accept", worker]).ok()));
    assert_eq!(
        sandbox.todos("api"),
        "- [x] touch reworded # a long remark that stays here\n- [x] touch ticked\n- [x] true\n"
    );
    assert_eq!(sandbox.git(&["ls-files"]), "README.md\ngone\nreworded\nticked");
}

#[test]
fn when_a_coordinator_ends_its_queued_runs_are_discarded_and_the_others_stay() {
    let sandbox = with_scripted_coordinator(
        "- [ ] touch a; echo made; cat\n- [ ] cat\n",
        "octodeck terminal create --run api-swarm-0",
    );
    let daemon = sandbox.serve();
    daemon.post(SWARM, json!({"coordinator": "agent"})).expect(201);
    daemon.run_in("api-swarm-1", "discarded");
    daemon.screen_with("api-swarm-0", "made");
    assert_eq!(daemon.get("/api/runs/api-swarm-0")["state"], "working");

    let stopped = sandbox.octodeck(&["swarm", "api", "--stop", "--json"]).json();
    sandbox.git(&["cat-file", "-e", &format!("{}:a", stopped[0]["savedRef"].as_str().unwrap())]);
    daemon.send("DELETE", SWARM, Value::Null).refused(404, "no_swarm");
}

#[test]
fn the_daemon_holds_a_coordinator_to_the_child_limit() {
    let sandbox = with_scripted_coordinator("- [ ] read go; touch a\n- [ ] cat\n", "cat");
    let daemon = sandbox.serve();
    let environment = json!({"OCTODECK_MAX_CHILDREN": "2"});
    daemon.post(SWARM, json!({"coordinator": "agent", "environment": environment})).expect(201);
    let start = |id| daemon.post("/api/terminals", json!({"run": id}));
    start("api-swarm-0").expect(201);
    daemon.post("/api/terminals", json!({"parentTerminalId": "api-swarm-parent"})).expect(201);
    start("api-swarm-1").refused(400, "child_limit");

    daemon.type_into("api-swarm-0", "\r");
    daemon.run_in("api-swarm-0", "review");
    start("api-swarm-1").expect(201);
}
