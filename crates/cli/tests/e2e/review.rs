//! What a person says to a worker reaches it, and what they are shown stays true.

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains};

fn paths(diff: &Value) -> Vec<&str> {
    diff["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect()
}

#[test]
fn comments_outlast_a_failed_attempt_and_a_second_review_shows_what_came_after_them() {
    let worker =
        "case $1 in *Rename?it*) mkdir ~/failed || { touch second; exit; }; exit 1;; esac; touch first";
    let sandbox = Sandbox::scripted("", &[("Work", worker)]);
    let daemon = sandbox.serve_tasks();
    let first = daemon.run_in(&daemon.solve("tasks", 0), "review")["commit"].take();
    let comments = format!("Rename it. {} The very end.", "word ".repeat(6000));
    sandbox.octodeck(&["reject", "tasks-todo-0", &comments]).ok();
    let run = daemon.run_where("tasks-todo-0", |run| run["state"] == "review" && run["commit"] != first);
    assert_eq!(sandbox.launches(), "Work Work Work");
    assert_contains(sandbox.told("Work"), "The very end.");
    assert_eq!((&run["feedback"][0]["kind"], &run["feedback"][0]["commit"]), (&json!("rejected"), &first));
    assert_eq!(run["feedback"][1]["kind"], "bad_exit");

    let diff = "/api/runs/tasks-todo-0/diff";
    assert_eq!(paths(&daemon.get(diff)), ["first", "second"]);
    assert_eq!(paths(&daemon.get(&format!("{diff}?since={}", first.as_str().unwrap()))), ["second"]);
    daemon.send("GET", &format!("{diff}?since=HEAD"), Value::Null).refused(400, "unknown_commit");
}

#[test]
fn a_resume_carries_advice() {
    let sandbox = Sandbox::scripted(
        "max_attempts = 1",
        &[("Work", "case $1 in *port?9000*) touch work;; *) echo no port; exit 3;; esac")],
    );
    let daemon = sandbox.serve_tasks();
    let failed = daemon.run_in(&daemon.solve("tasks", 0), "failed");
    assert_contains(failed["feedback"][0]["output"].to_string(), "no port");
    sandbox.octodeck(&["resume", "tasks-todo-0", "Use", "port", "9000"]).ok();
    daemon.run_in("tasks-todo-0", "review");
}

#[test]
fn a_shell_item_is_run_afresh_as_it_reads_now() {
    let sandbox = Sandbox::new();
    sandbox.configure("max_attempts = 1");
    sandbox.set_todos("api", "- [ ] Log a line `$ echo line >> log; ture`\n");
    let daemon = sandbox.serve();
    daemon.run_in(&daemon.solve("api", 0), "failed");
    sandbox.set_todos("api", "- [ ] Log a line `$ echo line >> log; true`\n");
    sandbox.octodeck(&["resume", "api-todo-0"]).ok();
    daemon.run_in("api-todo-0", "review");
    sandbox.octodeck(&["reject", "api-todo-0", "Again"]).ok();
    daemon.run_in("api-todo-0", "review");
    sandbox.octodeck(&["accept", "api-todo-0"]).ok();
    assert_eq!(sandbox.read("log"), "line\n");
}

#[test]
fn a_shared_shell_run_cannot_be_rejected_and_its_diff_stays_as_it_was_accepted() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] `$ echo line >> log`\n");
    let daemon = sandbox.serve();
    sandbox.octodeck(&["solve", "api", "0"]).ok();
    daemon.run_in("api-todo-0", "review");
    sandbox.octodeck(&["reject", "api-todo-0", "Again"]).failed();
    sandbox.octodeck(&["accept", "api-todo-0"]).ok();
    sandbox.write("later", "mine\n");
    assert_eq!(paths(&daemon.get("/api/runs/api-todo-0/diff")), ["log"]);
    drop(daemon);
    assert_eq!(paths(&sandbox.serve().get("/api/runs/api-todo-0/diff")), ["log"]);
}

#[test]
fn an_answer_to_an_agent_that_has_exited_outlasts_a_prune_and_is_in_its_next_prompt() {
    let worker =
        "case $1 in *Use?Postgres*) touch work;; *) octodeck report blocked 'Which database?';; esac";
    let sandbox = Sandbox::scripted("", &[("Ask", worker)]);
    let daemon = sandbox.serve_tasks();
    daemon.solve("tasks", 0);
    daemon.terminal_where("tasks-todo-0", |terminal| terminal["state"] == "exited");
    assert_eq!(daemon.run_in("tasks-todo-0", "blocked")["reason"], "Which database?");
    sandbox.octodeck(&["channel", "send", "tasks-todo-0", "Use Postgres"]).ok();
    sandbox.octodeck(&["terminal", "prune"]).ok();
    if daemon.get("/api/runs/tasks-todo-0")["state"] == "blocked" {
        sandbox.octodeck(&["resume", "tasks-todo-0"]).ok();
    }
    daemon.run_in("tasks-todo-0", "review");
    assert_eq!(sandbox.launches(), "Ask Ask");
}

#[test]
fn runs_are_paged_whether_they_are_open_or_closed() {
    let sandbox = Sandbox::scripted("", &["A", "B", "C", "D"].map(|name| (name, "touch $name")));
    let daemon = sandbox.serve_tasks();
    let runs = [0, 1, 2, 3].map(|index| daemon.solve("tasks", index));
    for closed in [0, 2] {
        daemon.decide(&runs[closed], "discard").expect(200);
    }
    let page = |query: &str| {
        let page = daemon.get(&format!("/api/runs?{query}"));
        page.as_array()
            .unwrap()
            .iter()
            .map(|run| run["runId"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(page("limit=3"), runs[1..]);
    assert_eq!(page(&format!("limit=2&before={}", runs[3])), runs[1..3]);
    assert_eq!(page(&format!("limit=9&before={}", runs[2])), runs[..2]);
    assert_eq!(page(&format!("open=true&before={}", runs[2])), runs[1..2]);
    assert_eq!(daemon.send("GET", "/api/runs?before=nothing", Value::Null).status / 100, 4);
}
