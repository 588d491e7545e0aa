//! Work keeps the `check`, `setup` and `permissions` that it began with.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Outcome, Sandbox, assert_contains, until};

const RUN: &str = "/api/deck/tentacles/tasks/run";

#[test]
fn a_job_keeps_its_check_while_the_settings_are_stashed_or_on_another_branch() {
    for (leave, come_back) in
        [("git stash -q", "git stash pop -q"), ("git stash -q; git switch -q bare", "git switch -q trunk")]
    {
        let items = [("Fine", "touch ~/begun fine; wait_for left"), ("Bug", "touch bug")];
        let sandbox = Sandbox::scripted("max_attempts = 1\n", &items);
        sandbox.sh("git branch bare; git add -f .octodeck; git commit -qm Settings");
        sandbox.configure("max_attempts = 1\ncheck = '! test -e bug'\n");
        let daemon = sandbox.serve_tasks();
        daemon.post(RUN, json!({"accept": true})).expect(201);
        sandbox.wait_for("begun");
        sandbox.sh(leave);
        sandbox.signal("left");
        assert_eq!(daemon.run_in("tasks-todo-1", "failed")["terms"]["check"], "! test -e bug");
        sandbox.sh(come_back);
        assert_eq!(sandbox.landed("trunk"), "Fine");
    }
}

#[test]
fn flags_beat_the_callers_variables_and_both_apply_to_that_work_alone() {
    let sandbox = Sandbox::scripted(
        "check = 'true'\nmax_attempts = 1",
        &[("A", "touch a"), ("B", "touch b"), ("C", "touch c")],
    );
    let daemon = sandbox.serve_tasks();
    let solve = |index: &str, options: &[&str], variables: &[(&str, &str)]| {
        let mut command =
            sandbox.octodeck_command(&["solve", "tasks", index, "--workspace-mode", "worktree"]);
        Outcome::of(command.args(options).envs(variables.iter().copied())).ok();
        daemon.run_where(&format!("tasks-todo-{index}"), |run| run["needsPerson"] == true)
    };
    let variables = [("OCTODECK_CHECK", "false"), ("OCTODECK_PERMISSIONS", "all")];
    let run = solve("0", &[], &variables);
    assert_eq!(
        (&run["state"], &run["terms"]),
        (&json!("failed"), &json!({"check": "false", "permissions": "all", "land": "local"}))
    );
    let run = solve("1", &["--check", "test -f b", "--permissions", "edits"], &variables);
    assert_eq!(
        (&run["state"], &run["terms"]),
        (&json!("review"), &json!({"check": "test -f b", "permissions": "edits", "land": "local"}))
    );
    assert_eq!(
        solve("2", &[], &[])["terms"],
        json!({"check": "true", "permissions": "ask", "land": "local"})
    );
    assert_contains(sandbox.octodeck(&["status"]).ok(), "test -f b");
}

#[test]
fn variables_never_stick_to_a_daemon_that_run_started_and_running_again_takes_new_terms() {
    let sandbox = Sandbox::scripted("max_attempts = 1", &[("A", "touch a"), ("B", "touch b")]);
    let mut first = sandbox.octodeck_command(&["run", "tasks.md", "--json"]);
    let variables =
        [("OCTODECK_CHECK", "test -f a"), ("OCTODECK_PERMISSIONS", "all"), ("OCTODECK_SETUP", "true")];
    let mut watcher = first.envs(variables).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let run = until("a run in review", || {
        let runs = serde_json::from_str::<Value>(&sandbox.octodeck(&["runs", "--json"]).stdout).ok()?;
        Some(runs[0].clone()).filter(|run| run["state"] == "review")
    });
    assert_eq!(
        run["terms"],
        json!({"check": "test -f a", "setup": "true", "permissions": "all", "land": "local"})
    );
    sandbox.octodeck(&["solve", "tasks", "1", "--workspace-mode", "worktree"]).ok();
    assert_eq!(sandbox.run_of("tasks-todo-1")["terms"], json!({"permissions": "ask", "land": "local"}));
    sandbox.octodeck(&["discard", "tasks-todo-1"]).ok();
    sandbox.octodeck(&["run", "tasks.md", "--stop"]).ok();
    watcher.wait().unwrap();

    // What passed the old check must pass the new one too.
    sandbox.run_tasks(&["--check", "! test -f a"]).failed();
    assert_eq!(sandbox.landed("trunk"), "");
}

#[test]
fn other_terms_for_a_running_list_are_refused() {
    let sandbox = Sandbox::scripted("max_attempts = 1", &[("A", "touch a ~/begun; wait_for go")]);
    let daemon = sandbox.serve_tasks();
    daemon.post(RUN, json!({"accept": true})).expect(201);
    sandbox.wait_for("begun");
    assert_contains(sandbox.run_tasks(&["--check", "false"]).failed(), "--stop");
    assert_contains(sandbox.run_tasks(&["--permissions", "all"]).failed(), "permissions ask");
}
