//! The check gate, the merge queue, and what is saved of work that is not merged.

use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains, until};

/// Each item's text is a script, which a custom agent runs with its prompt in `$1`.
fn scripted(settings: &str, items: &[&str]) -> (Sandbox, Daemon) {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!(
        "{settings}\nagent = \"mine\"\n[agents.mine]\ncommand = [\"mine\", \"{{prompt}}\"]\n"
    ));
    sandbox.program("mine", "eval \"$OCTODECK_TODO_TEXT\"");
    sandbox.set_todos("api", &items.iter().map(|item| format!("- [ ] {item}\n")).collect::<String>());
    let daemon = sandbox.serve();
    (sandbox, daemon)
}

fn reviewed(daemon: &Daemon, index: usize) -> String {
    let run = daemon.solve("api", index);
    daemon.run_in(&run, "review");
    run
}

fn states(run: &Value) -> Vec<&str> {
    run["timeline"].as_array().unwrap().iter().map(|entry| entry["state"].as_str().unwrap()).collect()
}

#[test]
fn a_failed_check_goes_back_to_the_worker_with_its_output() {
    let check = "check = 'test -f fixed || { echo missing $((6 * 7)); exit 1; }'";
    let (sandbox, daemon) = scripted(check, &["touch work; case $1 in *missing?4[2]*) touch fixed;; esac"]);
    let run = daemon.run_in(&daemon.solve("api", 0), "review");
    assert_eq!(states(&run), ["queued", "working", "checking", "working", "checking", "review"]);
    assert_eq!((&run["attempt"], &run["check"]["status"]), (&json!(2), &json!("passed")));
    sandbox.octodeck(&["accept", "api-todo-0"]).ok();
    assert_eq!(
        sandbox.git(&["log", "-1", "--format=%(trailers:key=Octodeck-Check)"]),
        "Octodeck-Check: passed"
    );
}

#[test]
fn a_check_that_never_ends_fails_the_run_which_keeps_its_work() {
    let (sandbox, daemon) =
        scripted("check = 'sleep 600'\ncheck_timeout_minutes = 0.005\nmax_attempts = 2", &["touch work"]);
    let run = daemon.run_in(&daemon.solve("api", 0), "failed");
    assert_eq!((&run["attempt"], &run["check"]["status"]), (&json!(2), &json!("timed_out")));
    assert_eq!(daemon.get("/api/runs/api-todo-0/diff")["files"][0]["path"], "work");
    assert_contains(sandbox.octodeck(&["accept", "api-todo-0"]).failed(), "Resume it");
}

#[test]
fn a_tree_that_has_passed_is_not_checked_again() {
    let (sandbox, daemon) = scripted("check = 'echo run >> ~/checks'", &["touch a", "touch b"]);
    let runs = [reviewed(&daemon, 0), reviewed(&daemon, 1)];
    let checks = || sandbox.read(sandbox.home.join("checks")).lines().count();
    sandbox.octodeck(&["accept", &runs[0]]).ok();
    assert_eq!(checks(), 2);
    sandbox.octodeck(&["accept", &runs[1]]).ok();
    assert_eq!(checks(), 3);
}

#[test]
fn two_changes_that_fail_together_never_both_land() {
    let (sandbox, daemon) =
        scripted("check = '! { test -f a && test -f b; }'\nmax_attempts = 2", &["touch a", "touch b"]);
    let runs = [reviewed(&daemon, 0), reviewed(&daemon, 1)];
    runs.iter().for_each(|run| drop(daemon.decide(run, "accept").expect(200)));
    daemon.run_in(&runs[0], "accepted");
    assert_contains(daemon.run_in(&runs[1], "failed")["timeline"].to_string(), "on the merged tree");
    assert_eq!(sandbox.git(&["ls-files"]), "README.md\na");
    assert_eq!(sandbox.todos("api"), "- [x] touch a\n- [ ] touch b\n");
}

#[test]
fn a_conflict_is_foreseen_and_then_goes_back_with_its_files() {
    let resolver =
        "if grep -q '<<<' same; then echo \"$1\" > ~/told; echo both > same; else echo two > same; fi";
    let (sandbox, daemon) = scripted("", &["echo one > same", resolver, "touch other"]);
    let runs = [reviewed(&daemon, 0), reviewed(&daemon, 1), reviewed(&daemon, 2)];
    daemon.run_where(&runs[0], |run| run["conflictsWith"] == json!([runs[1]]));
    daemon.run_where(&runs[1], |run| run["conflictsWith"] == json!([runs[0]]));
    assert_eq!(daemon.get(&format!("/api/runs/{}", runs[2]))["conflictsWith"], Value::Null);

    sandbox.octodeck(&["accept", &runs[0]]).ok();
    daemon.decide(&runs[1], "accept").expect(200);
    let again = daemon
        .run_where(&runs[1], |run| run["state"] == "review" && run["feedback"][0]["kind"] == "conflict");
    assert_contains(again["timeline"].to_string(), "conflicts with the base in same");
    assert_contains(sandbox.read(sandbox.home.join("told")).to_lowercase(), "conflict");
    assert_contains(sandbox.octodeck(&["diff", &runs[1]]).ok(), "-one\n+both\n");
    sandbox.octodeck(&["accept", &runs[1]]).ok();
    assert_eq!(sandbox.read("same"), "both\n");
    assert_eq!(sandbox.git(&["rev-list", "--count", "trunk"]), "3");
}

#[test]
fn a_shell_command_that_conflicts_is_run_again_on_the_new_base() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] `$ echo one >> README.md`\n- [ ] `$ echo two >> README.md`\n");
    let daemon = sandbox.serve();
    let runs = [reviewed(&daemon, 0), reviewed(&daemon, 1)];
    runs.iter().for_each(|run| drop(daemon.decide(run, "accept").expect(200)));
    daemon.run_where(&runs[1], |run| run["state"] == "review" && run["feedback"][0]["kind"] == "conflict");
    sandbox.octodeck(&["accept", &runs[1]]).ok();
    assert_eq!(sandbox.read("README.md"), "# Project\none\ntwo\n");
}

#[test]
fn a_run_waits_for_the_users_edits_and_others_pass_it() {
    let (sandbox, daemon) = scripted("", &["echo theirs >> README.md", "touch other"]);
    let runs = [reviewed(&daemon, 0), reviewed(&daemon, 1)];
    sandbox.write("README.md", "mine\n");
    assert_contains(sandbox.octodeck(&["accept", &runs[0]]).ok(), "README.md");
    sandbox.octodeck(&["accept", &runs[1]]).ok();
    assert_eq!(daemon.get(&format!("/api/runs/{}", runs[0]))["state"], "merging");
    assert_eq!(sandbox.read("README.md"), "mine\n");

    sandbox.write("README.md", "# Project\n");
    daemon.run_in(&runs[0], "accepted");
    assert_eq!(sandbox.read("README.md"), "# Project\ntheirs\n");
}

#[test]
fn only_the_commit_that_was_reviewed_is_accepted_and_only_while_the_worktree_matches_it() {
    let worker = "echo 1 > f; octodeck report done; read go; echo 2 > f; octodeck report done; read go; echo 3 > f; echo edited; cat";
    let (sandbox, daemon) = scripted("", &[worker]);
    let run = daemon.solve("api", 0);
    let first = daemon.run_in(&run, "review")["commit"].clone();
    daemon.type_into("api-todo-0", "\r");
    let second = daemon.run_where(&run, |run| run["commit"] != first)["commit"].clone();
    daemon.type_into("api-todo-0", "\r");
    daemon.screen_with("api-todo-0", "edited");

    let accept = |commit| daemon.post(&format!("/api/runs/{run}/accept"), json!({"commit": commit}));
    accept(first).refused(409, "commit_changed");
    assert_contains(accept(second).refused(409, "worktree_changed"), "octodeck recheck");
    assert!(!sandbox.root.join("f").exists());

    let third = sandbox.octodeck(&["recheck", &run, "--json"]).json()["commit"].take();
    accept(third).expect(200);
    daemon.run_in(&run, "accepted");
    assert_eq!(sandbox.read("f"), "3\n");
}

#[test]
fn a_tracked_checklist_is_ticked_in_the_items_commit_and_a_workers_edit_of_it_is_not_merged() {
    let worker = "touch work; echo '- [x] sneaked' >> .octodeck/tentacles/api/todo.md";
    let (sandbox, daemon) = scripted("", &[worker, "touch more"]);
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-q", "-m", "Track the list"]);
    let runs = [reviewed(&daemon, 0), reviewed(&daemon, 1)];
    assert_eq!(daemon.get(&format!("/api/runs/{}/diff", runs[0]))["files"][0]["notMerged"], true);

    sandbox.octodeck(&["accept", &runs[1]]).ok();
    sandbox.octodeck(&["accept", &runs[0]]).ok();
    assert_eq!(sandbox.todos("api"), format!("- [x] {worker}\n- [x] touch more\n"));
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_eq!(sandbox.git(&["show", "--format=", "--name-only"]), ".octodeck/tentacles/api/todo.md\nwork");
    let saved = daemon.run_where(&runs[0], |run| run["savedRef"].is_string())["savedRef"].clone();
    let saved_list =
        sandbox.git(&["show", &format!("{}:.octodeck/tentacles/api/todo.md", saved.as_str().unwrap())]);
    assert!(saved_list.ends_with("\n- [x] sneaked"));
}

#[test]
fn discard_delete_and_prune_save_commits_edits_and_untracked_files() {
    let worker = "echo c > committed; git add .; git commit -qm Work; echo e >> README.md; echo u > untracked; echo made; cat";
    let (sandbox, daemon) = scripted("", &[worker]);
    let assert_saved = |saved: &str| {
        assert!(saved.starts_with("refs/octodeck/saved/"), "{saved}");
        for (file, content) in [("committed", "c"), ("README.md", "# Project\ne"), ("untracked", "u")] {
            assert_eq!(sandbox.git(&["show", &format!("{saved}:{file}")]), content);
        }
        assert_eq!(sandbox.git(&["branch", "--format=%(refname:short)"]), "trunk");
    };

    daemon.solve("api", 0);
    daemon.screen_with("api-todo-0", "made");
    assert_saved(sandbox.octodeck(&["discard", "api-todo-0"]).ok().split_whitespace().last().unwrap());

    daemon.solve("api", 0);
    daemon.screen_with("api-todo-0", "made");
    assert_saved(
        daemon.send("DELETE", "/api/terminals/api-todo-0", Value::Null).headers["octodeck-saved-refs"]
            .to_str()
            .unwrap(),
    );

    daemon.post("/api/terminals", json!({"workspaceMode": "worktree", "agentProvider": "shell"})).expect(201);
    daemon.type_into("terminal-1", &format!("{}; exit\r", worker.strip_suffix("; cat").unwrap()));
    daemon.terminal_where("terminal-1", |terminal| terminal["state"] == "exited");
    assert_saved(sandbox.octodeck(&["terminal", "prune", "--json"]).json()["savedRefs"][0].as_str().unwrap());
}

#[test]
fn a_discard_does_not_wait_for_a_check() {
    let (sandbox, daemon) = scripted("check = 'touch ~/checking; sleep 600'", &["touch work"]);
    let run = daemon.solve("api", 0);
    until("the check to start", || sandbox.home.join("checking").exists().then_some(()));
    assert!(daemon.decide(&run, "discard").expect(200)["savedRef"].is_string());
    assert_eq!(sandbox.holder_dirs("commands"), Vec::<std::path::PathBuf>::new());
}

#[test]
fn a_check_outlives_the_daemon_and_runs_once() {
    let (sandbox, daemon) = scripted(
        "check = 'echo run >> ~/checks; until test -f ~/go; do sleep 0.05; done; echo fine'",
        &["touch work"],
    );
    let run = daemon.solve("api", 0);
    until("the check to start", || sandbox.home.join("checks").exists().then_some(()));
    drop(daemon);
    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(sandbox.serve().run_in(&run, "review")["check"]["output"], "fine");
    assert_eq!(sandbox.read(sandbox.home.join("checks")), "run\n");
}

#[test]
fn a_silent_worker_is_flagged_until_it_speaks() {
    let (_sandbox, daemon) =
        scripted("stall_minutes = 0.005", &["read go; while :; do echo busy; sleep 0.05; done"]);
    let run = daemon.solve("api", 0);
    assert_contains(daemon.run_in(&run, "blocked")["reason"].to_string(), "stalled");
    daemon.type_into("api-todo-0", "\r");
    assert_eq!(daemon.run_in(&run, "working")["attempt"], 1);
}

#[test]
fn a_message_that_starts_blocked_or_done_is_a_report() {
    let worker = "octodeck channel send peer 'BLOCKED: no key'; read go; touch work; octodeck channel send peer DONE: found it; cat";
    let (_sandbox, daemon) = scripted("", &[worker]);
    daemon.post("/api/terminals", json!({"terminalId": "peer"})).expect(201);
    let run = daemon.solve("api", 0);
    assert_eq!(daemon.run_in(&run, "blocked")["reason"], "no key");
    daemon.type_into("api-todo-0", "\r");
    assert_eq!(daemon.run_in(&run, "review")["summary"], "found it");
    assert_eq!(daemon.get("/api/channels/peer/messages")["messages"][1]["fromTerminalId"], "api-todo-0");
}
