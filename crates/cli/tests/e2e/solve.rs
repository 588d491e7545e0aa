//! One item, from its checkbox to its tick.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, until};

const SOLVE: &str = "/api/deck/tentacles/api/todo/solve";

#[test]
fn an_item_is_solved_in_the_shared_workspace_and_ticked_only_on_accept() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] first\n- [ ] Greet `$ echo hello > greeting.txt`\n");
    let daemon = sandbox.serve();

    let started = daemon.post(SOLVE, json!({"itemIndex": 1})).expect(201);
    assert_eq!((&started["terminalId"], &started["workspaceMode"]), (&json!("api-todo-1"), &json!("shared")));
    daemon.run_in("api-todo-1", "review");
    assert_eq!(sandbox.read("greeting.txt"), "hello\n");
    assert!(!sandbox.todos("api").contains("[x]"));
    let diff = daemon.get("/api/runs/api-todo-1/diff");
    assert_eq!(diff["files"][0]["path"], "greeting.txt");
    assert_contains(diff["note"].to_string(), "others' work");

    sandbox.octodeck(&["accept", "api-todo-1"]).ok();
    assert_eq!(sandbox.todos("api"), "- [ ] first\n- [x] Greet `$ echo hello > greeting.txt`\n");
    assert_eq!(sandbox.git(&["log", "--format=%s"]), "Begin");
}

#[test]
fn accepted_work_is_merged_and_follows_its_item_through_a_reorder() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A\n- [ ] B `$ echo b > b.txt`\n  - [ ] part\n  - [ ]* extra\n- [ ] C\n");
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 1);
    daemon.run_in(&run, "review");
    assert!(!sandbox.root.join("b.txt").exists());

    sandbox.set_todos(
        "api",
        "- [ ] Z\n- [ ] C\n- [ ] A\n- [ ] B `$ echo b > b.txt`\n  - [ ] part\n  - [ ]* extra\n",
    );
    assert_contains(sandbox.octodeck(&["accept", &run]).ok(), "merged into trunk");
    assert_eq!(
        sandbox.todos("api"),
        "- [ ] Z\n- [ ] C\n- [ ] A\n- [x] B `$ echo b > b.txt`\n  - [x] part\n  - [ ]* extra\n"
    );
    assert_eq!(sandbox.read("b.txt"), "b\n");
    assert_contains(sandbox.git(&["log", "-1", "--format=%B"]), &format!("Octodeck-Run: {run}"));

    until("the terminal to be removed", || daemon.terminal("api-todo-1").is_none().then_some(()));
    assert_eq!(sandbox.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/trunk");
    assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(daemon.get(&format!("/api/runs/{run}/diff"))["files"][0]["path"], "b.txt");
}
