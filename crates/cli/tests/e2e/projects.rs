//! Several projects of one user: each daemon reaches the others, and they share `max_workers`.

use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains};

/// Each item's worker waits for the file of its own name.
fn items(names: &[&str]) -> String {
    let item =
        |name| format!("- [ ] `$ touch ~/began-{name}; until test -e ~/{name}; do sleep 0.02; done`\n");
    names.iter().map(item).collect()
}

fn id_of(sandbox: &Sandbox) -> String {
    sandbox.project().key().to_owned()
}

fn listed(daemon: &Daemon, sandbox: &Sandbox) -> Value {
    daemon
        .get("/api/projects")
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["id"] == id_of(sandbox))
        .unwrap()
        .clone()
}

#[test]
fn one_token_reaches_another_project_and_starts_it_again() {
    let first = Sandbox::new();
    let second = first.neighbour("second");
    second.set_todos("api", "- [ ] Make it `$ touch made`\n");
    let (near, far) = (first.serve(), second.serve());
    let through = |rest: &str| format!("/api/projects/{}/api/{rest}", id_of(&second));

    let mut events = near.socket(&through("events/ws"));
    let run = far.solve("api", 0);
    events.next_where(|event| event["run"]["state"] == "review");
    assert_contains(first.octodeck(&["status", "--all"]).ok(), "second");
    near.post(&through(&format!("runs/{run}/accept")), json!({})).expect(200);
    far.run_in(&run, "accepted");
    assert!(second.root.join("made").exists() && near.get("/api/runs") == json!([]));

    let foreign = [("authorization", &*near.bearer()), ("origin", &format!("http://{}", far.authority))];
    assert_eq!(near.raw("GET", &through("runs"), &foreign, "").status, 403);
    near.raw("GET", &through("runs"), &[], "").refused(401, "unauthorized");
    near.send("GET", "/api/projects/none/api/runs", Value::Null).refused(404, "project_not_found");

    drop(far);
    assert_eq!(listed(&near, &second)["running"], false);
    assert_contains(first.octodeck(&["status", "--all"]).ok(), "stopped");
    near.send("GET", &through("runs"), Value::Null).refused(409, "project_stopped");
    near.post(&format!("/api/projects/{}/start", id_of(&second)), json!({})).expect(204);
    assert_eq!(near.get(&through(&format!("runs/{run}")))["state"], "accepted");
}

#[test]
fn a_daemon_without_a_token_opens_no_way_to_the_others() {
    let first = Sandbox::new();
    let second = first.neighbour("second");
    let _far = second.serve();
    let near = first.serve_with(&mut first.octodeck_command(&["serve", "--no-open", "--no-auth"]));
    assert_eq!(near.get("/api/projects").as_array().unwrap().len(), 1);
    near.send("GET", &format!("/api/projects/{}/api/runs", id_of(&second)), Value::Null)
        .refused(403, "beyond_role");
}

#[test]
fn max_workers_is_shared_and_a_crashed_daemons_worker_keeps_its_seat() {
    let first = Sandbox::new();
    let second = first.neighbour("second");
    first.write(first.home.join(".config/octodeck/config.toml"), "agent = 'shell'\nmax_workers = 2\n");
    first.set_todos("api", &items(&["a", "b"]));
    second.set_todos("api", &items(&["c", "d"]));
    let (one, other) = (first.serve(), second.serve());
    for (index, name) in ["began-a", "began-b"].into_iter().enumerate() {
        one.solve("api", index);
        first.wait_for(name);
    }
    drop(one);
    let waits = |run: &Value| run["reason"].as_str().is_some_and(|reason| reason.contains("max_workers"));
    let runs = [0, 1].map(|index| other.solve("api", index));
    runs.iter().for_each(|run| _ = other.run_where(run, waits));
    assert!(!first.home.join("began-c").exists());

    first.signal("a");
    first.wait_for("began-c");
    assert!(waits(&other.get(&format!("/api/runs/{}", runs[1]))));
    first.signal("c");
    first.wait_for("began-d");
}
