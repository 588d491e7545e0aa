//! A whole list with nobody watching: what it rides out, what it waits for, and where it stops.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains, until};

const RUN: &str = "/api/deck/tentacles/tasks/run";

fn job_in(daemon: &Daemon, state: &str) -> Value {
    daemon.when(|| Some(daemon.get(RUN)), |job| job["state"] == state)
}

#[test]
fn a_check_that_was_already_red_fails_nobody_and_the_list_goes_on_after_a_fix() {
    let items = [("A", "date +%N > a"), ("B", "date +%N > b"), ("C", "touch c")];
    let sandbox =
        Sandbox::scripted("check = 'ls >> ~/checked; test ! -e broken'\ncheck_parallel = 1", &items);
    sandbox.sh("touch broken && git add . && git commit -qm Break");
    let daemon = sandbox.serve_tasks();

    assert_contains(sandbox.run_tasks(&["--parallel", "2"]).failed(), "The check fails on trunk itself");
    assert_contains(sandbox.told("A"), "fails on the base");
    assert_eq!(sandbox.sh("sort ~/launches | xargs"), "A A B B");
    assert_eq!(sandbox.sh("grep -c broken ~/checked"), "5", "four tries, and the base once");
    for id in ["tasks-todo-0", "tasks-todo-1"] {
        assert_eq!(sandbox.run_of(id)["state"], "blocked");
    }
    assert_eq!(job_in(&daemon, "waiting")["needsPerson"], true);

    sandbox.sh("git rm -q broken && git commit -qm Mend");
    job_in(&daemon, "finished");
    assert_eq!(sandbox.read("tasks.md"), "- [x] A\n- [x] B\n- [x] C\n");
}

#[test]
fn an_item_may_be_the_fix_of_a_red_base() {
    let mend = r#"touch a; case "$1" in *"fails on the base"*) rm broken;; esac"#;
    let sandbox = Sandbox::scripted("check = 'test ! -e broken'", &[("A", mend), ("B", "touch b")]);
    sandbox.sh("touch broken && git add . && git commit -qm Break");
    sandbox.run_tasks(&[]).ok();
    assert_eq!((sandbox.launches(), sandbox.landed("trunk")), ("A A B".into(), "A, B".into()));
}

#[test]
fn items_that_fail_alike_pause_the_list_and_keep_their_attempts() {
    let script = r#"test -e ~/online || { echo "cannot reach the registry ($$)"; exit 3; }; touch "$name""#;
    let sandbox = Sandbox::scripted("", &["A", "B", "C", "D", "E", "F"].map(|name| (name, script)));
    assert_contains(sandbox.run_tasks(&["--parallel", "3"]).failed(), "failed alike");
    let runs = sandbox.octodeck(&["runs", "--json"]).json();
    assert!(runs.as_array().unwrap().iter().all(|run| run["state"] == "blocked"), "{runs}");
    assert!(!sandbox.launches().contains('F'));

    sandbox.signal("online");
    assert_contains(sandbox.run_tasks(&["--parallel", "3"]).ok(), "Merged 6 items");
}

#[test]
fn a_failed_item_makes_the_job_wait_until_it_is_resumed_or_retried() {
    let flaky = r#"test -e ~/"may-$name" && touch "$name""#;
    let items = [("A (id: a)", flaky), ("B (needs: a)", flaky), ("C", "touch c")];
    let sandbox = Sandbox::scripted("max_attempts = 1", &items);
    let daemon = sandbox.serve_tasks();
    assert_contains(sandbox.run_tasks(&["--parallel", "2"]).failed(), "1 run needs you; 1 item is held back");
    job_in(&daemon, "waiting");

    sandbox.signal("may-A");
    sandbox.octodeck(&["resume", "tasks-todo-0"]).ok();
    daemon.run_in("tasks-todo-1", "failed");
    job_in(&daemon, "waiting");
    sandbox.signal("may-B");
    sandbox.run_tasks(&[]).failed();
    sandbox.run_tasks(&["--retry-failed"]).ok();
    assert_eq!(sandbox.sh("ls A B c | xargs"), "A B c");
}

#[test]
fn a_job_waits_for_its_list_to_come_back_and_can_be_stopped_meanwhile() {
    let items = [("A", "wait_for go; touch a"), ("B", "wait_for more; touch b"), ("C", "touch c")];
    let sandbox = Sandbox::scripted("", &items);
    let daemon = sandbox.serve_tasks();
    daemon.post(RUN, json!({"accept": true})).expect(201);
    daemon.run_in("tasks-todo-0", "working");
    assert_contains(sandbox.run_tasks(&["--max-cost", "5"]).failed(), "with other bounds");
    sandbox.sh("cp tasks.md ~/list; printf '\\377' >> tasks.md");
    sandbox.signal("go");
    assert_contains(job_in(&daemon, "waiting")["reason"].to_string(), "cannot be read");

    sandbox.sh("cp ~/list tasks.md");
    daemon.run_in("tasks-todo-1", "working");
    sandbox.octodeck(&["terminal", "stop", "tasks-todo-1"]).ok();
    job_in(&daemon, "waiting");
    sandbox.octodeck(&["run", "tasks", "--stop"]).ok();
    assert_eq!(daemon.get(RUN)["state"], "stopped");
}

#[test]
fn run_prints_a_permission_request_as_it_comes() {
    let request =
        r#"{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"make"}}"#;
    let sandbox = Sandbox::scripted("", &[("A", &format!("echo '{request}' | octodeck hook --ask > a"))]);
    let mut command = sandbox.octodeck_command(&["run", "tasks.md", "--accept"]);
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    let allow = lines.find(|line| line.contains("octodeck allow")).unwrap();
    sandbox.octodeck(&allow.split_whitespace().skip(1).collect::<Vec<_>>()).ok();
    assert!(run.wait().unwrap().success());
    assert_contains(sandbox.read("a"), "allow");
}

#[test]
fn the_machine_is_kept_awake_only_while_a_job_works() {
    let sandbox = Sandbox::scripted("", &[("A", "wait_for awake; touch a")]);
    sandbox.program("systemd-inhibit", "touch ~/awake; cat; rm ~/awake");
    sandbox.run_tasks(&[]).ok();
    until("the lock is released", || (!sandbox.home.join("awake").exists()).then_some(()));
}

#[test]
fn bounds_stop_a_job_and_say_so() {
    let items = [("A", "touch a"), ("B", "wait_for go; touch b")];
    let sandbox = Sandbox::scripted("", &items);
    let daemon = sandbox.serve_tasks();
    assert_contains(sandbox.run_tasks(&["--max-cost", "free"]).stderr, "such as 12.50");
    assert_contains(sandbox.run_tasks(&["--until", "7am"]).stderr, "such as 07:00");
    sandbox.run_tasks(&["--max-items", "0"]).failed();
    assert_eq!(sandbox.launches(), "");

    let stderr = sandbox.run_tasks(&["--max-items", "1", "--max-cost", "$5", "--until", "07:00"]).failed();
    assert_contains(&stderr, "reports no cost");
    assert_contains(&stderr, "1 item has not started");
    assert_eq!(sandbox.landed("trunk"), "A");

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(3);
    daemon.post(RUN, json!({"accept": true, "until": soon.to_string()})).expect(201);
    job_in(&daemon, "stopped");
    assert_eq!(sandbox.run_of("tasks-todo-1")["state"], "blocked");
    sandbox.signal("go");
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.landed("trunk"), "A, B");
}

#[test]
fn what_a_worker_adds_is_proposed_and_not_started() {
    let sandbox = Sandbox::scripted("", &[("A", "touch a; octodeck todo add tasks.md Rewrite everything")]);
    assert_contains(sandbox.run_tasks(&[]).ok(), "Proposed by a worker, and not started: Rewrite everything");
    assert_eq!(
        (sandbox.launches(), sandbox.read("tasks.md")),
        ("A".into(), "- [x] A\n- [ ] Rewrite everything\n".into())
    );
}

#[test]
fn a_file_with_no_items_is_an_error_and_is_not_linked() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", "## Task 1: Do it\n\n| Step | Done |\n");
    assert_contains(sandbox.octodeck(&["run", "plan.md", "--accept"]).failed(), "plan.md has no items");
    assert!(!sandbox.todo_path("plan").parent().unwrap().exists());
    sandbox.set_todos("api", "# Nothing yet\n");
    assert_contains(sandbox.octodeck(&["run", "api"]).failed(), "has no items");
}

#[test]
fn a_reused_base_is_brought_up_to_date_unless_it_has_work_of_its_own() {
    let items = [("A", "touch a"), ("B", "cp today b"), ("C", "touch c")];
    let sandbox = Sandbox::scripted("", &items);
    let one_more = || sandbox.run_tasks(&["--base", "night", "--max-items", "1"]).failed();
    one_more();
    sandbox.sh("git merge -q --squash night && echo new > today && git add . && git commit -qm Squashed");
    assert_contains(one_more(), "had fallen behind trunk");
    assert_eq!(sandbox.git(&["show", "night:b"]), "new");

    sandbox.sh("git commit -q --allow-empty -m More && echo x > other && git add . && git commit -qm Other");
    assert_contains(one_more(), "has fallen behind trunk, and has work that trunk lacks");
    assert_eq!(sandbox.launches(), "A B");
}

#[test]
fn a_line_that_is_almost_an_item_is_left_undone_and_holds_back_what_needs_it() {
    let sandbox = Sandbox::new();
    let list = "- [-] T1 Table\n- [ ] T2 Route `$ touch b` (depends on T1)\n- [~] T3 Mail\n  - [ ] Send `$ touch c`\n";
    sandbox.set_todos("api", list);
    let outcome = sandbox.octodeck(&["run", "api", "--accept"]);
    assert_contains(&outcome.stdout, "Held back, line 1: T1 Table\n  Not an item: [-] is not a known mark");
    assert_contains(outcome.failed(), "2 items left undone");
    assert_eq!(sandbox.todos("api"), list.replace("[~]", "[x]").replace("[ ] Send", "[x] Send"));
}

#[test]
fn a_merged_item_that_is_opened_and_reworded_is_done_again() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] Move the whole app to React 18 `$ date +%N > version`\n");
    sandbox.octodeck(&["run", "api", "--accept"]).ok();
    sandbox.set_todos("api", "- [ ] Move the whole app to React 19 `$ date +%N > version`\n");
    assert_contains(sandbox.octodeck(&["run", "api", "--accept"]).ok(), "Merged 1 item");
}
