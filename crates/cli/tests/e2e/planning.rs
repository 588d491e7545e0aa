//! From a goal to items.

use std::fs;

use serde_json::json;

use crate::harness::{Outcome, Sandbox, assert_contains};

/// `propose TEXT` hands that in, and keeps what it is told.
const PRELUDE: &str = r#"
touch scribble; echo 'Only the API.' > context.md
propose() { printf -- "$1" > draft.md; octodeck propose draft.md --context context.md >> ~/answers 2>&1; }
"#;
const DRAFT: &str = "- [ ] Store users (id: store)\n  In SQLite.\n- [ ] List users (needs: store)\n";

fn with_planner(script: &str) -> Sandbox {
    let sandbox = Sandbox::scripted("agent = 'planner'", &[("Old (id: old)", "")]);
    sandbox.add_agent("planner", &format!("{PRELUDE}{script}"));
    sandbox
}

fn plan_with_input(sandbox: &Sandbox, args: &[&str], input: &str) -> Outcome {
    sandbox.write(sandbox.home.join("input"), input);
    let mut command = sandbox.octodeck_command(&[&["plan"], args].concat());
    Outcome::of(
        command.env("EDITOR", "editor --flag").stdin(fs::File::open(sandbox.home.join("input")).unwrap()),
    )
}

#[test]
fn faults_go_back_to_the_planner_and_the_approved_draft_changes_no_other_byte() {
    let faulty = [
        "Just prose",
        "- [ ] A (id: a) (needs: b)\n- [ ] B (id: b) (needs: a)",
        "- [ ] A (needs: nowhere)",
        "- [ ] A (id: old)",
        "- [ ] A (agent: nobody)",
        "- [ ] A\n-[ ] B",
    ];
    let script: String = faulty.iter().chain([&DRAFT]).map(|draft| format!("propose '{draft}'\n")).collect();
    let sandbox = with_planner(&script);
    let before = "\u{feff}# Plan  \r\n\r\n* [ ] Old (id: old)\r\n\r\n## Notes\r\nNo final break";
    sandbox.write("tasks.md", before);
    sandbox.write("spec.md", "Users have names.");
    assert_contains(
        sandbox.octodeck(&["plan", "Add users", "--into", "tasks.md", "--from", "spec.md", "--yes"]).ok(),
        "Added 2 items",
    );
    assert_eq!(sandbox.read("tasks.md"), format!("{before}\r\n\r\n{}", DRAFT.replace('\n', "\r\n")));
    assert!(sandbox.read(".octodeck/tentacles/tasks/CONTEXT.md").ends_with("\n\nOnly the API.\n"));
    for fault in [
        "no open item",
        "form a cycle",
        "no item has that label",
        "label is also",
        "\"nobody\"",
        "Line 2: Not an item",
    ] {
        assert_contains(sandbox.read(sandbox.home.join("answers")), fault);
    }
    assert!(!sandbox.told("planner").contains("{{"));
    for given in ["Add users", "Users have names.", "- [ ] Old (id: old)"] {
        assert_contains(sandbox.told("planner"), given);
    }
    crate::harness::until("the planner's branch to go", || {
        (sandbox.git(&["for-each-ref"]).lines().count() == 1).then_some(())
    });
    assert!(!sandbox.root.join("scribble").exists());
}

#[test]
fn a_person_edits_the_draft_asks_for_changes_and_approves_later() {
    let sandbox = with_planner(&format!(
        "case $1 in *Add?tests*Keep?people*) propose '- [ ] Keep people\\n- [ ] Test it';; *) propose '{DRAFT}';; esac"
    ));
    sandbox.program("editor", r#"sed 's/Store users/Keep people/' "$2" > "$2.new" && mv "$2.new" "$2""#);
    let left = plan_with_input(&sandbox, &["Add users, please!"], "e\nc\nAdd tests\n").failed();
    assert_contains(&left, "needs store (line 1)");
    assert_contains(&left, "octodeck plan --resume add-users-please-planner");
    assert!(!sandbox.todo_path("add-users-please").exists());

    sandbox.octodeck(&["shutdown"]).ok();
    plan_with_input(&sandbox, &["--resume", "add-users-please-planner"], "what?\na\n").ok();
    assert_eq!(sandbox.todos("add-users-please"), "# Todo\n\n- [ ] Keep people\n- [ ] Test it\n");
}

#[test]
fn an_approval_is_of_the_draft_that_was_read_and_counts_once() {
    let sandbox = with_planner(&format!("propose '{DRAFT}'"));
    let daemon = sandbox.serve_tasks();
    daemon.post("/api/plans", json!({"goal": "Add users", "tentacleId": "tasks"})).expect(201);
    daemon.terminal_where("tasks-planner", |planner| planner["planning"]["state"] == "proposed");
    let post = |verb: &str, body| daemon.post(&format!("/api/plans/tasks-planner/{verb}"), body);
    post("draft", json!({"todo": "- [ ] Mine", "replaces": 1})).expect(200);
    post("draft", json!({"todo": "- [ ] From another tab", "replaces": 1})).refused(409, "draft_changed");
    post("approve", json!({"version": 1})).refused(409, "draft_changed");
    post("approve", json!({"version": 2})).expect(200);
    post("approve", json!({"version": 2})).refused(404, "plan_not_found");
    assert_eq!(sandbox.read("tasks.md"), "- [ ] Old (id: old)\n\n- [ ] Mine\n");
}

#[test]
fn a_planner_that_ends_with_no_draft_changes_nothing() {
    let sandbox = with_planner("echo Out of ideas; exit 3");
    let message = sandbox.octodeck(&["plan", "Add users", "--into", "new.md", "--yes"]).failed();
    assert_contains(message, "no draft. It ended with exit code 3, after “Out of ideas”");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_eq!(sandbox.git(&["for-each-ref"]).lines().count(), 1);
    assert_contains(sandbox.octodeck(&["plan", "Add users", "--agent", "shell"]).failed(), "cannot plan");
}

#[test]
fn an_item_is_split_into_sub_items_that_go_out_one_by_one() {
    let sandbox = with_planner(
        "propose '- [ ] One\\n- [ ] Two'; propose '- [ ] [P] One (id: one)\\n- [ ] [P] Two (needs: one)'",
    );
    sandbox.write("tasks.md", "1. [ ] Big\n   Its note.\n2. [ ] Next\n");
    sandbox.octodeck(&["plan", "--into", "tasks.md", "--split", "0", "--yes"]).ok();
    assert_contains(sandbox.read(sandbox.home.join("answers")), "marked with [P]");
    let split =
        "1. [ ] Big\n   Its note.\n   - [ ] [P] One (id: one)\n   - [ ] [P] Two (needs: one)\n2. [ ] Next\n";
    assert_eq!(sandbox.read("tasks.md"), split);
    assert_eq!(
        sandbox.octodeck(&["run", "tasks.md", "--dry-run", "--json"]).json()["order"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn a_target_that_cannot_take_a_plan_starts_no_planner() {
    let sandbox = with_planner("");
    sandbox.write("tasks.md", "```\n");
    let refusals = [
        ("tasks", "never closed"),
        ("notes.txt", "cannot take"),
        (".git/x.md", "cannot take"),
        ("a/b.md", "cannot take"),
    ];
    for (target, message) in refusals {
        assert_contains(
            sandbox.octodeck(&["plan", "Add users", "--into", target, "--yes"]).failed(),
            message,
        );
    }
    assert!(!sandbox.home.join("told-planner").exists());
}

#[test]
fn a_draft_waits_for_a_daemon_that_is_being_restarted() {
    let sandbox = with_planner(&format!(
        "until test -e ~/go; do sleep 0.02; done; touch ~/proposing; propose '{DRAFT}'"
    ));
    sandbox.serve_tasks().post("/api/plans", json!({"goal": "Add users", "tentacleId": "tasks"})).expect(201);
    sandbox.signal("go");
    sandbox.wait_for("proposing");
    assert_contains(sandbox.octodeck(&["plan", "--resume", "tasks-planner", "--yes"]).ok(), "Added 2 items");
}
