//! Each fault gives a message that names its cause, loses nothing, and passes when the cause does.
//! A full disk and a lack of watches need a namespace, and are in `scripts/suites/exhaustion`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains, until};

/// Does half of its work, then waits for a line before it does the rest.
const PATIENT_ITEM: &str = "- [ ] Wait `$ echo $PPID > ~/holder; echo a >> a.txt; echo waiting $(wc -l < a.txt); read go; touch b.txt`\n";

fn waiting_worker() -> (Sandbox, Daemon, String) {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", PATIENT_ITEM);
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 0);
    daemon.screen_with("api-todo-0", "waiting 1");
    (sandbox, daemon, run)
}

fn finish(daemon: &Daemon, run: &str) {
    daemon.type_into("api-todo-0", "\r");
    daemon.run_in(run, "review");
}

#[track_caller]
fn accept(sandbox: &Sandbox, run: &str) {
    sandbox.octodeck(&["accept", run]).ok();
    assert_merged_once_and_ticked(sandbox);
}

#[track_caller]
fn assert_merged_once_and_ticked(sandbox: &Sandbox) {
    assert_eq!(sandbox.todos("api"), PATIENT_ITEM.replace("[ ]", "[x]"));
    assert_eq!(sandbox.git(&["ls-files"]), "README.md\na.txt\nb.txt");
    assert_eq!(sandbox.git(&["rev-list", "--count", "trunk"]), "2");
}

#[track_caller]
fn gives_reason(daemon: &Daemon, run: &str, cause: &str) -> Value {
    daemon.run_where(run, |run| run["reason"].as_str().is_some_and(|reason| reason.contains(cause)))
}

fn worktree(sandbox: &Sandbox) -> PathBuf {
    fs::read_dir(sandbox.project().worktrees_dir()).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_tick_waits_for_a_read_only_list() {
    let (sandbox, daemon, run) = waiting_worker();
    finish(&daemon, &run);
    let set_mode =
        |mode| fs::set_permissions(sandbox.todo_path("api"), Permissions::from_mode(mode)).unwrap();
    set_mode(0o444);
    let refusal =
        daemon.post("/api/deck/tentacles/api/todo", json!({"text": "B"})).refused(409, "file_read_only");
    assert_contains(refusal, "todo.md is read-only");
    daemon.decide(&run, "accept").expect(200);
    assert_eq!(gives_reason(&daemon, &run, "read-only")["state"], "merging");

    set_mode(0o644);
    daemon.run_in(&run, "accepted");
    assert_merged_once_and_ticked(&sandbox);
}

#[test]
fn a_tick_waits_for_a_list_that_cannot_be_read() {
    let (sandbox, daemon, run) = waiting_worker();
    finish(&daemon, &run);
    sandbox.set_todos("api", "\0\0\0");
    daemon.decide(&run, "accept").expect(200);
    gives_reason(&daemon, &run, "binary");
    assert_eq!(sandbox.todos("api"), "\0\0\0");

    sandbox.set_todos("api", PATIENT_ITEM);
    daemon.run_in(&run, "accepted");
    assert_merged_once_and_ticked(&sandbox);
}

#[test]
fn a_damaged_database_is_set_aside_and_its_workers_carry_on() {
    let (sandbox, daemon, run) = waiting_worker();
    let pid = daemon.terminal("api-todo-0").unwrap()["processId"].take();
    drop(daemon);
    let state = sandbox.project().state_dir().to_owned();
    fs::remove_file(state.join("octodeck.db-wal")).unwrap();
    fs::write(state.join("octodeck.db"), "not a database ".repeat(500)).unwrap();

    let daemon = sandbox.serve();
    let warning = daemon.get("/api/project")["warnings"][0].to_string();
    assert_contains(&warning, "database was damaged");
    let mut files = fs::read_dir(&state).unwrap().map(|entry| entry.unwrap().path());
    assert!(files.any(|file| warning.contains(file.to_str().unwrap())
        && fs::read(file).is_ok_and(|bytes| bytes.starts_with(b"not a"))));
    assert_eq!(daemon.terminal("api-todo-0").unwrap()["processId"], pid);
    finish(&daemon, &run);
    accept(&sandbox, &run);
}

#[test]
fn a_worker_whose_holder_was_killed_resumes_with_its_files() {
    let (sandbox, daemon, run) = waiting_worker();
    let holder = sandbox.read(sandbox.home.join("holder"));
    kill_process(Pid::from_raw(holder.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    assert_eq!(gives_reason(&daemon, &run, "terminal was lost")["state"], "blocked");
    assert_eq!(daemon.terminal("api-todo-0").unwrap()["lifecycleState"], "stale");

    daemon.decide(&run, "resume").expect(200);
    daemon.screen_with("api-todo-0", "waiting 2");
    finish(&daemon, &run);
    accept(&sandbox, &run);
}

#[test]
fn a_worktree_deleted_under_a_worker_comes_back_on_resume() {
    let (sandbox, daemon, run) = waiting_worker();
    daemon.post("/api/terminals/api-todo-0/stop", Value::Null).expect(200);
    fs::remove_dir_all(worktree(&sandbox)).unwrap();
    daemon.decide(&run, "resume").expect(200);
    until("the work to begin again", || worktree_has(&sandbox, "a.txt"));

    fs::remove_dir_all(worktree(&sandbox)).unwrap();
    daemon.type_into("api-todo-0", "\r");
    let blocked = gives_reason(&daemon, &run, "worktree was deleted");
    assert_eq!((&blocked["state"], &blocked["attempt"]), (&json!("blocked"), &json!(1)));
    daemon.decide(&run, "resume").expect(200);
    until("the work to begin again", || worktree_has(&sandbox, "a.txt"));
    finish(&daemon, &run);
    accept(&sandbox, &run);
}

fn worktree_has(sandbox: &Sandbox, file: &str) -> Option<()> {
    let mut worktrees = fs::read_dir(sandbox.project().worktrees_dir()).ok()?.flatten();
    worktrees.any(|worktree| worktree.path().join(file).exists()).then_some(())
}

#[test]
fn work_in_review_needs_no_worktree() {
    let (sandbox, daemon, run) = waiting_worker();
    finish(&daemon, &run);
    fs::remove_dir_all(worktree(&sandbox)).unwrap();
    assert_eq!(daemon.get(&format!("/api/runs/{run}/diff"))["files"][1]["path"], "b.txt");
    accept(&sandbox, &run);
    until("the branch to be removed", || {
        sandbox.git(&["branch", "--list", "octodeck/*"]).is_empty().then_some(())
    });
}

#[test]
fn an_accept_waits_for_a_project_folder_that_is_gone() {
    for mode in ["worktree", "shared"] {
        let sandbox = Sandbox::new();
        sandbox.set_todos("api", "- [ ] A `$ touch a.txt`\n");
        let daemon = sandbox.serve();
        daemon
            .post("/api/deck/tentacles/api/todo/solve", json!({"itemIndex": 0, "workspaceMode": mode}))
            .expect(201);
        daemon.run_in("api-todo-0", "review");

        let elsewhere = sandbox.root.with_file_name("elsewhere");
        fs::rename(&sandbox.root, &elsewhere).unwrap();
        until("the warning", || {
            daemon.get("/api/project")["warnings"].to_string().contains("is gone").then_some(())
        });
        assert_contains(
            daemon.post("/api/deck/tentacles", json!({"name": "new"})).refused(409, "project_gone"),
            "is gone",
        );
        daemon.send("GET", "/api/deck/tentacles/api", Value::Null).refused(409, "project_gone");
        daemon.decide("api-todo-0", "accept").expect(200);
        gives_reason(&daemon, "api-todo-0", "is gone");
        assert!(!sandbox.root.exists());

        fs::rename(&elsewhere, &sandbox.root).unwrap();
        daemon.run_in("api-todo-0", "accepted");
        assert!(sandbox.todos("api").contains("[x]") && sandbox.root.join("a.txt").exists());
        until("the warning to go", || (daemon.get("/api/project")["warnings"] == json!([])).then_some(()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn changes_lost_in_an_inotify_overflow_are_found() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("noisy", "");
    sandbox.set_todos("api", "- [ ] before\n");
    let daemon = sandbox.serve();
    let mut events = daemon.events();
    events.next_where(|_| true);

    let pid = Pid::from_child(&daemon.child);
    kill_process(pid, Signal::STOP).unwrap();
    rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::UNTRACED).unwrap();
    let queue: usize = sandbox.read("/proc/sys/fs/inotify/max_queued_events").trim().parse().unwrap();
    // The kernel merges an event with an equal one before it, so two files take turns.
    let noise =
        ["a", "b"].map(|name| fs::File::create(sandbox.todo_path("noisy").with_file_name(name)).unwrap());
    for mut file in noise.iter().cycle().take(queue + 1) {
        std::io::Write::write_all(&mut file, b"x").unwrap();
    }
    fs::remove_dir_all(sandbox.todo_path("api").parent().unwrap()).unwrap();
    sandbox.set_todos("api", "- [ ] during\n");
    kill_process(pid, Signal::CONT).unwrap();
    events.next_where(|event| event["tentacle"]["todoItems"][0]["text"] == "during");
    let log = sandbox.project().state_dir().join("octodeck.log");
    until("the log to say so", || sandbox.read(&log).contains("file events were lost").then_some(()));

    sandbox.set_todos("api", "- [ ] after\n");
    events.next_where(|event| event["tentacle"]["todoItems"][0]["text"] == "after");
}
