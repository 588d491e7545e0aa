//! The git routes, with a bare repository as `origin`. The `github` suite has the real `gh`.

use serde_json::{Value, json};

use crate::harness::{Daemon, Response, Sandbox, assert_contains};

fn git(daemon: &Daemon, id: &str, action: &str, body: Value) -> Response {
    daemon.post(&format!("/api/tentacles/{id}/git/{action}"), body)
}

fn status(daemon: &Daemon, id: &str) -> Response {
    daemon.send("GET", &format!("/api/tentacles/{id}/git/status"), Value::Null)
}

fn with_origin() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["clone", "-q", "--bare", ".", "../origin.git"]);
    sandbox.git(&["remote", "add", "origin", sandbox.root.with_file_name("origin.git").to_str().unwrap()]);
    sandbox.set_todos("api", "- [ ] One `$ echo one > one.txt`\n");
    sandbox
}

#[test]
fn a_workers_branch_is_committed_synced_and_pushed_and_still_merges() {
    let sandbox = with_origin();
    let daemon = sandbox.serve();
    let run = daemon.run_in(&daemon.solve("api", 0), "review");
    let branch = run["branch"].as_str().unwrap();
    let worktree = sandbox.project().worktrees_dir().join(branch.trim_start_matches("octodeck/"));
    sandbox.write(worktree.join("extra.txt"), "a\nb\n");
    let expected = json!({
        "tentacleId": "api", "workspaceMode": "worktree", "branchName": branch, "upstreamBranchName": null,
        "isDirty": true, "aheadCount": 0, "behindCount": 0, "insertedLineCount": 2, "deletedLineCount": 0,
        "hasConflicts": false, "changedFiles": ["extra.txt"], "defaultBaseBranchName": "trunk",
    });
    assert_eq!(status(&daemon, "api-todo-0").expect(200), expected);
    assert_eq!(status(&daemon, "api").expect(200), expected);

    git(&daemon, "api", "sync", Value::Null).refused(409, "worktree_dirty");
    git(&daemon, "api", "commit", json!({"message": " "})).refused(400, "bad_text");
    assert_eq!(git(&daemon, "api", "commit", json!({"message": "More"})).expect(200)["isDirty"], false);
    git(&daemon, "api", "commit", json!({"message": "More"})).refused(409, "nothing_to_commit");

    sandbox.write("later.txt", "later\n");
    sandbox.commit("Later");
    sandbox.git(&["push", "-q", "origin", "trunk"]);
    git(&daemon, "api", "sync", json!({"baseRef": "--force"})).refused(400, "bad_branch_name");
    git(&daemon, "api", "sync", json!({"baseRef": "absent"})).refused(409, "remote_failed");
    git(&daemon, "api", "sync", Value::Null).expect(200);
    let pushed = git(&daemon, "api", "push", Value::Null).expect(200);
    assert_eq!(pushed["upstreamBranchName"], format!("origin/{branch}"));
    assert_eq!(sandbox.git(&["-C", "../origin.git", "show", &format!("{branch}:later.txt")]), "later");

    daemon.decide("api-todo-0", "accept").refused(409, "worktree_changed");
    sandbox.octodeck(&["recheck", "api-todo-0"]).ok();
    sandbox.octodeck(&["accept", "api-todo-0"]).ok();
    assert_eq!(sandbox.git(&["show", "--name-only", "--format=", "trunk"]), "extra.txt\none.txt");
}

#[test]
fn a_tentacle_stands_for_its_side_branch_but_never_for_the_users_own() {
    let sandbox = with_origin();
    let daemon = sandbox.serve();
    status(&daemon, "api").refused(404, "branch_not_found");
    sandbox.octodeck(&["run", "api", "--accept", "--base", "night"]).ok();

    assert_eq!(git(&daemon, "api", "push", Value::Null).expect(200)["branchName"], "night");
    assert_eq!(sandbox.git(&["-C", "../origin.git", "show", "night:one.txt"]), "one");
    git(&daemon, "api", "commit", json!({"message": "More"})).refused(409, "not_checked_out");
    sandbox.git(&["switch", "-q", "night"]);
    git(&daemon, "api", "push", Value::Null).refused(404, "branch_not_found");
}

#[test]
fn a_shared_terminal_has_no_branch_and_does_not_hide_one_that_has() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    daemon.post("/api/terminals", json!({"tentacleId": "api"})).expect(201);
    status(&daemon, "api").refused(409, "shared_workspace");
    let own = json!({"tentacleId": "api", "workspaceMode": "worktree", "worktreeId": "mine"});
    daemon.post("/api/terminals", own).expect(201);
    assert_contains(status(&daemon, "api").expect(200)["branchName"].as_str().unwrap(), "mine");
    assert_contains(git(&daemon, "api", "push", Value::Null).refused(409, "no_remote"), "git remote add");
}

#[test]
fn a_pull_request_that_cannot_merge_is_refused_with_the_reason() {
    let sandbox = with_origin();
    sandbox.program(
        "gh",
        "[ \"$2\" = view ] && cat \"$HOME/pr.json\" || { echo 'run gh auth login' >&2; exit 4; }",
    );
    let daemon = sandbox.serve();
    daemon.post("/api/terminals", json!({"terminalId": "mine", "workspaceMode": "worktree"})).expect(201);
    let merge = || git(&daemon, "mine", "pr/merge", Value::Null);
    assert_contains(merge().refused(409, "remote_failed"), "gh auth login");

    for (state, is_draft, mergeable, code) in [
        ("OPEN", true, "MERGEABLE", "pull_request_draft"),
        ("OPEN", false, "CONFLICTING", "pull_request_conflicts"),
        ("CLOSED", false, "UNKNOWN", "no_pull_request"),
    ] {
        let viewed = json!({"number": 7, "state": state, "isDraft": is_draft, "mergeable": mergeable});
        sandbox.write(sandbox.home.join("pr.json"), viewed.to_string());
        merge().refused(409, code);
    }
    assert_eq!(daemon.get("/api/tentacles/mine/git/pr")["status"], "closed");
    git(&daemon, "mine", "pr", json!({"title": ""})).refused(400, "bad_text");
}
