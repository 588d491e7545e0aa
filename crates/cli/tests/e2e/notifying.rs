//! `notify` and `events`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::harness::{Sandbox, assert_contains, until};

fn notify_by(sandbox: &Sandbox, script: &str) {
    sandbox.program("tell", script);
    sandbox
        .write(sandbox.home.join(".config/octodeck/config.toml"), "agent = \"shell\"\nnotify = [\"tell\"]\n");
}

fn told(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    until("the notifications", || {
        let text = std::fs::read_to_string(sandbox.home.join("told")).ok()?;
        let told: Vec<Value> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        (told.len() >= count).then_some(told)
    })
}

#[test]
fn each_cause_is_told_once_by_the_users_own_command_however_badly_that_ends() {
    let sandbox = Sandbox::new();
    // It hangs for as long as its daemon lives, and then fails.
    notify_by(&sandbox, "cat >>~/told; while kill -0 $PPID; do sleep 0.2; done; exit 1");
    sandbox.configure("notify = [\"sh\", \"-c\", \"touch ~/intruded\"]\n");
    sandbox.set_todos("api", "- [ ] Say \"$(hi)\" `$ touch a`\n");
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 0);
    let first = &told(&sandbox, 1)[0];
    assert_eq!(first["event"], "needs_you");
    assert_contains(first["title"].as_str().unwrap(), "Ready for review: Say \"$(hi)\"");
    assert_eq!(first["link"], format!("http://{}/review/{run}", daemon.authority));
    assert!(!first.to_string().contains(&daemon.token));

    sandbox.set_todos("web", "- [ ] Other `$ touch b`\n");
    sandbox.octodeck(&["run", "web", "--accept"]).ok();
    told(&sandbox, 2);
    sandbox.octodeck(&["shutdown"]).ok();
    drop(daemon);

    let daemon = sandbox.serve();
    sandbox.set_todos("docs", "- [ ] Lost (needs: nothing) `$ true`\n");
    daemon.post("/api/deck/tentacles/docs/run", serde_json::json!({})).expect(201);
    let events: Vec<_> = told(&sandbox, 3).iter().map(|it| it["event"].clone()).collect();
    assert_eq!(events, ["needs_you", "finished", "paused"]);
    assert!(!sandbox.home.join("intruded").exists());
    assert_contains(daemon.get("/api/project")["warnings"].to_string(), "`notify` is ignored");
}

#[test]
fn events_are_lines_of_json_that_go_on_after_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] One `$ touch a`\n");
    assert_contains(sandbox.octodeck(&["events", "--follow"]).failed(), "No daemon");
    let daemon = sandbox.serve();
    assert_eq!(sandbox.octodeck(&["events"]).json()["type"], "snapshot");

    let mut follower =
        sandbox.octodeck_command(&["events", "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(events.next().unwrap()["type"], "snapshot");
    drop(daemon);
    let daemon = sandbox.serve();
    assert!(events.any(|event| event["type"] == "snapshot"));
    daemon.solve("api", 0);
    assert!(events.any(|event| event["run"]["state"] == "review"));

    // Its reader has gone, so the next event ends it.
    drop(events);
    daemon.decide("api-todo-0", "discard").expect(200);
    assert!(follower.wait().unwrap().success());
}
