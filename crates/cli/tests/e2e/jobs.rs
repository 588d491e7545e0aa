//! `octodeck run`: a whole list.

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains};

const RUN: &str = "/api/deck/tentacles/api/run";

fn subjects(sandbox: &Sandbox, branch: &str) -> Vec<String> {
    let log = sandbox.git(&["log", "--reverse", "--format=%s", branch]);
    log.lines().skip(1).map(|subject| subject.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn a_file_is_linked_and_worked_through_in_order_by_a_daemon_that_starts_itself() {
    let sandbox = Sandbox::new();
    let list = "- [ ] A `$ echo a > log`\n- [x] Done\n- [ ] B `$ echo b >> log`\n- [ ]* Optional `$ false`\n";
    sandbox.write("tasks.md", list);
    sandbox.commit("Plan");

    let outcome = sandbox.octodeck(&["run", "tasks.md", "--accept"]);
    assert_contains(&outcome.stderr, "No `check` is set");
    let printed = outcome.ok();
    assert_contains(&printed, "accepted  tasks-todo-2  B");
    assert_contains(&printed, "Merged 2 items into trunk.");
    assert_eq!(sandbox.read("log"), "a\nb\n");
    assert_eq!(sandbox.read("tasks.md"), list.replace("[ ] ", "[x] "));

    // Losing the ticks does not get the work done twice.
    sandbox.write("tasks.md", list);
    let outcome = sandbox.octodeck(&["run", "tasks.md", "--accept"]);
    assert_contains(&outcome.stdout, "already in trunk");
    outcome.failed();
    assert_eq!(sandbox.read("log"), "a\nb\n");
}

#[test]
fn a_failure_a_cycle_and_an_unknown_label_hold_back_only_what_needs_them() {
    let sandbox = Sandbox::new();
    sandbox.configure("max_attempts = 2\n");
    let list = [
        "Last (needs: first) `$ cp first last`",
        "First (id: first) `$ touch first`",
        "Hopeless (id: no) `$ exit 7`",
        "After (needs: no) `$ touch after`",
        "Hen (id: hen) (needs: egg) `$ true`",
        "Egg (id: egg) (needs: hen) `$ true`",
        "Lost (needs: nothing) `$ true`",
        "Prose with no command",
        "Empty `$ true`",
    ];
    sandbox.set_todos("api", &list.map(|item| format!("- [ ] {item}\n")).concat());
    let _daemon = sandbox.serve();

    let outcome =
        sandbox.octodeck(&["run", "api", "--accept", "--parallel", "3", "--base", "night", "--json"]);
    let result: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_contains(outcome.failed(), "7 items left undone");
    let held: Vec<_> =
        result["job"]["heldBack"].as_array().unwrap().iter().map(|item| item["line"].clone()).collect();
    assert_eq!(held, [4, 5, 6, 7, 8]);
    assert_contains(result["runs"].to_string(), "exit code 7");
    assert_contains(result["runs"].to_string(), "Its diff is empty");
    assert_eq!(subjects(&sandbox, "night"), ["First", "Last"]);
    assert_eq!(subjects(&sandbox, "trunk"), [""; 0]);
}

#[test]
fn workers_are_refilled_and_hand_edits_are_followed() {
    let sandbox = Sandbox::new();
    let item = |mark: &str, name: &str| format!("- [{mark}] {name} `$ read go; touch {name}`\n");
    sandbox.set_todos("api", &["A", "B", "C", "D", "E"].map(|name| item(" ", name)).concat());
    let daemon = sandbox.serve();
    daemon.post(RUN, json!({"parallel": 10})).refused(400, "bad_parallel");
    daemon.post(RUN, json!({"parallel": 2})).expect(201);
    daemon.post(RUN, Value::Null).refused(409, "job_running");
    let finish = |id: &str| {
        daemon.terminal_where(id, |terminal| terminal["lifecycleState"] == "running");
        daemon.type_into(id, "\r");
        daemon.run_in(id, "review");
    };
    daemon.when(|| Some(daemon.get(RUN)), |job| job["remaining"] == 3);
    assert_eq!(daemon.get("/api/runs").as_array().unwrap().len(), 2);

    sandbox.set_todos(
        "api",
        &[item(" ", "A"), item(" ", "B"), item("x", "C"), item(" ", "E"), item(" ", "New")].concat(),
    );
    for id in ["api-todo-0", "api-todo-3", "api-todo-4", "api-todo-1"] {
        finish(id);
    }
    assert_eq!(daemon.get(RUN)["state"], "running");
    for id in ["api-todo-0", "api-todo-1", "api-todo-3"] {
        sandbox.octodeck(&["accept", id]).ok();
    }
    sandbox.octodeck(&["discard", "api-todo-4"]).ok();
    let job = daemon.when(|| Some(daemon.get(RUN)), |job| job["state"] == "waiting");
    assert_eq!(job["heldBack"][0]["reason"], "Its run was discarded.");
    assert_eq!(subjects(&sandbox, "trunk"), ["A", "B", "E"]);
}

#[test]
fn only_marked_neighbours_run_together_in_a_file_that_marks_any() {
    let sandbox = Sandbox::new();
    let list = "## One\n- [ ] T1 [P] `$ touch 1`\n- [ ] T2 [P] `$ touch 2`\n- [ ] T3 `$ cat 1 2 > 3`\n## Two\n- [ ] T4 [P] `$ cp 3 4`\n";
    sandbox.set_todos("api", list);
    let daemon = sandbox.serve();
    daemon.post(RUN, json!({"parallel": 4})).expect(201);
    for id in ["api-todo-0", "api-todo-1"] {
        daemon.run_in(id, "review");
    }
    assert_eq!(daemon.get("/api/runs").as_array().unwrap().len(), 2);

    sandbox.octodeck(&["run", "api", "--stop"]).ok();
    let result = sandbox.octodeck(&["run", "api", "--parallel", "4", "--accept", "--json"]).json();
    assert!(result["runs"].as_array().unwrap().iter().all(|run| run["attempt"] == 1), "{result}");
    assert_eq!(sandbox.todos("api"), list.replace("[ ]", "[x]"));
}

#[test]
fn a_reviewed_worker_gives_up_its_place_at_the_terminal_limit() {
    let sandbox = Sandbox::new();
    sandbox.configure("max_terminals = 1\n");
    sandbox.set_todos(
        "api",
        "- [ ] `$ touch a; octodeck report done; cat`\n- [ ] `$ touch b; octodeck report done; cat`\n",
    );
    let daemon = sandbox.serve();
    daemon.post(RUN, json!({"parallel": 2})).expect(201);
    for id in ["api-todo-0", "api-todo-1"] {
        daemon.run_in(id, "review");
    }
    assert_eq!(daemon.terminal("api-todo-0").unwrap()["lifecycleReason"], "session_close");
    assert_eq!(daemon.terminal("api-todo-1").unwrap()["lifecycleState"], "running");
}
