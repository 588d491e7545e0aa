//! The tick travels with the work, while the owner goes on using git.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains};

const RUN: &str = "/api/deck/tentacles/tasks/run";

#[test]
fn a_teammates_clone_has_nothing_left_to_do() {
    let mut sandbox = Sandbox::scripted("", &[("A", "echo a >> log"), ("B", "echo b >> log")]);
    sandbox.sh("rm -r .git/info/exclude .octodeck");
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    sandbox.octodeck(&["shutdown", "--all"]).ok();
    sandbox.sh("git clone -q . ../clone");
    sandbox.root.set_file_name("clone");
    sandbox.run_tasks(&[]).ok();
    assert_eq!((sandbox.launches(), sandbox.read("log")), ("A B".into(), "a\nb\n".into()));
}

#[test]
fn a_stash_and_a_pull_during_a_job_get_nothing_done_twice() {
    let items = [
        ("A", "echo a >> log"),
        ("B", "touch ~/begun; wait_for pulled; echo b >> log"),
        ("C", "echo c >> log"),
    ];
    let sandbox = Sandbox::scripted("check = 'true'", &items);
    sandbox.sh("git clone -q . ~/origin; (cd ~/origin; touch theirs; git add .; git commit -qm Theirs)");
    let daemon = sandbox.serve_tasks();
    daemon.post(RUN, json!({"accept": true})).expect(201);
    sandbox.wait_for("begun");
    sandbox.sh("echo mine >> README.md; git stash -q; git pull -q --rebase ~/origin trunk; touch ~/pulled");
    daemon.run_in("tasks-todo-2", "accepted");
    assert_eq!((sandbox.launches(), sandbox.landed("trunk")), ("A B C".into(), "A, B, C".into()));
    assert_eq!(sandbox.sh("git stash pop -q; git status --short; cat theirs log"), " M README.md\na\nb\nc");
}

#[test]
fn a_reverted_item_is_open_again_whether_or_not_git_tracks_the_list() {
    for untrack in ["", "git rm -q --cached tasks.md; git commit -qm Untrack"] {
        let sandbox = Sandbox::scripted("", &[("A", "echo a >> log")]);
        sandbox.sh(untrack);
        sandbox.run_tasks(&[]).ok();
        sandbox.git(&["revert", "--no-edit", "HEAD"]);
        if !untrack.is_empty() {
            sandbox.write("tasks.md", "- [ ] A\n");
        }
        sandbox.run_tasks(&[]).ok();
        assert_eq!(sandbox.sh("cat log tasks.md"), "a\n- [x] A");
        assert_eq!(sandbox.launches(), "A A");
    }
}

#[test]
fn ticks_on_a_side_branch_are_shown_and_meet_needs() {
    let items =
        [("Route (needs: table)", "wait_for later; cp table route"), ("Table (id: table)", "touch table")];
    let sandbox = Sandbox::scripted("", &items);
    let daemon = sandbox.serve_tasks();
    daemon.post(RUN, json!({"accept": true, "parallel": 2, "base": "night"})).expect(201);
    let card = || Some(daemon.get("/api/deck/tentacles/tasks"));
    let shown = daemon.when(card, |card| card["todoItems"][1]["mergedOn"] == "night");
    assert_eq!(shown["todoItems"][1]["done"], false);
    sandbox.signal("later");
    daemon.when(card, |card| card["todoItems"][0]["mergedOn"] == "night");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_eq!(sandbox.sh("git show night:tasks.md | grep -cF '[x]'"), "2");

    drop(daemon);
    let daemon = sandbox.serve();
    let card = || Some(daemon.get("/api/deck/tentacles/tasks"));
    daemon.when(card, |card| card["todoItems"][0]["mergedOn"] == "night");
    assert_contains(sandbox.octodeck(&["todo", "list", "tasks"]).ok(), "merged on night");
    sandbox.run_tasks(&["--base", "night"]).ok();
    assert_eq!(sandbox.launches(), "Table Route");
    sandbox.git(&["merge", "-q", "night"]);
    daemon.when(card, |card| {
        card["todoItems"][0]["done"] == true && card["todoItems"][0]["mergedOn"].is_null()
    });
}

#[test]
fn uncommitted_edits_to_the_list_stay_so_and_hold_up_nothing() {
    let sandbox = Sandbox::scripted("", &[("A", "touch a"), ("B", "touch b"), ("New", "touch new")]);
    sandbox.write("tasks.md", "- [ ] A\n- [ ] B\n");
    sandbox.git(&["commit", "-qam", "Two items"]);
    sandbox.write("tasks.md", "# Private\n- [ ] New\n- [ ] A\n  a note\n- [ ] B more exactly\n");
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.read("tasks.md"), "# Private\n- [x] New\n- [x] A\n  a note\n- [x] B more exactly\n");
    assert!(sandbox.git(&["show", "HEAD:tasks.md"]).starts_with("- [x] A\n- ["));
    assert_eq!(sandbox.git(&["status", "--short"]), " M tasks.md");

    // The tick of an item that only the working file has goes with a stash, but its work is known.
    sandbox.write("tasks.md", sandbox.read("tasks.md").replace("[x] New", "[ ] New"));
    sandbox.run_tasks(&[]);
    assert_eq!(sandbox.launches(), "New A B");
}

#[test]
fn an_item_that_only_the_working_list_has_is_done_once_on_a_side_branch() {
    let sandbox = Sandbox::scripted("", &[("A", "touch a"), ("New", "touch new")]);
    sandbox.sh("sed -i /New/d tasks.md; git commit -qam Less; echo '- [ ] New' >> tasks.md");
    sandbox.run_tasks(&["--base", "night"]).ok();
    sandbox.run_tasks(&["--base", "night"]).ok();
    assert_eq!((sandbox.launches(), sandbox.landed("night")), ("A New".into(), "A, New".into()));
}

#[test]
fn a_secret_that_the_owner_amended_away_does_not_come_back() {
    let sandbox = Sandbox::scripted("check = 'true'", &[("Work", "touch work")]);
    sandbox.sh("touch secret.txt kept; git add .; git commit -qm Oops");
    let daemon = sandbox.serve_tasks();
    daemon.run_in(&daemon.solve("tasks", 0), "review");
    sandbox.sh("git rm -q secret.txt; git commit -q --amend --no-edit");
    sandbox.octodeck(&["accept", "tasks-todo-0"]).ok();
    assert_eq!(sandbox.git(&["log", "--format=%s", "--", "secret.txt", "work"]), "Work");
}

#[test]
fn a_stale_lock_of_the_owners_leaves_their_checkout_alone_through_accept_and_discard() {
    let sandbox = Sandbox::scripted("", &[("Work", "touch work")]);
    let daemon = sandbox.serve_tasks();
    daemon.run_in(&daemon.solve("tasks", 0), "review");
    sandbox.sh("touch -t 202001010000 .git/HEAD.lock");
    assert_contains(sandbox.octodeck(&["accept", "tasks-todo-0"]).ok(), "HEAD.lock");
    assert_contains(sandbox.octodeck(&["discard", "tasks-todo-0"]).ok(), "refs/octodeck/saved/");
    assert_eq!(sandbox.sh("git status --short; ls .git/*.lock"), ".git/HEAD.lock");
}

#[test]
fn a_job_waits_while_its_list_has_a_git_conflict() {
    let items = [("A", "touch a ~/begun; wait_for conflict"), ("B", "echo b >> log")];
    let sandbox = Sandbox::scripted("", &items);
    let daemon = sandbox.serve_tasks();
    daemon.post(RUN, json!({"accept": true})).expect(201);
    sandbox.wait_for("begun");
    sandbox.write(
        "tasks.md",
        "- [ ] A\n<<<<<<< Updated upstream\n- [ ] B\n=======\n- [ ] B\n  note\n>>>>>>> Stashed changes\n",
    );
    sandbox.signal("conflict");
    daemon.run_where("tasks-todo-0", |run| run["state"] == "review" && run["reason"].is_string());
    assert_contains(daemon.get("/api/deck/tentacles/tasks")["error"].to_string(), "git conflict at line 2");

    // A conflict that is only quoted holds no items.
    sandbox.write("tasks.md", "- [ ] A\n- [ ] B\n\n```\n<<<<<<< ours\n- [ ] B\n>>>>>>> theirs\n```\n");
    daemon.run_in("tasks-todo-1", "accepted");
    assert_eq!(sandbox.launches(), "A B");
}

#[test]
fn a_list_run_by_the_owners_hook_lands_while_their_git_waits_for_it() {
    let sandbox = Sandbox::scripted("", &[("one", "touch one")]);
    let hook = format!("#!/bin/sh\n'{}' run tasks.md --accept\n", env!("CARGO_BIN_EXE_octodeck"));
    sandbox.write(".git/hooks/post-merge", hook);
    sandbox
        .sh("chmod +x .git/hooks/post-merge; git merge -q $(git commit-tree -p HEAD -m Theirs HEAD^{tree})");
    assert_eq!(sandbox.landed("trunk"), "one");
}
