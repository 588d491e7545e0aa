//! The database of every earlier release still opens, and its work can be finished.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains, until};

/// Whether `now` says all that `then` did. It may say more.
fn includes(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => then.iter().all(|(key, value)| includes(&now[key], value)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

fn sandbox_with_database(sql: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project().prepare().unwrap();
    let database = rusqlite::Connection::open(sandbox.project().state_dir().join("octodeck.db")).unwrap();
    database.execute_batch(sql).unwrap();
    sandbox
}

#[test]
fn an_earlier_database_gives_the_same_answers_and_its_review_can_be_accepted() {
    let releases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")).unwrap();
    let releases: Vec<_> = releases.map(|release| release.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let recorded = |name| fs::read_to_string(release.join(name)).unwrap();
        let sandbox = sandbox_with_database(&recorded("database.sql"));
        sandbox.set_todos("old", &recorded("todo.md"));
        let daemon = sandbox.serve();

        let answers: Value = serde_json::from_str(&recorded("answers.json")).unwrap();
        for (path, then) in answers.as_object().unwrap() {
            let now = daemon.get(path);
            assert!(includes(&now, then), "{release:?}: {path} was {then:#}\nand is {now:#}");
        }
        daemon.decide("old-todo-4", "accept").expect(200);
        daemon.run_in("old-todo-4", "accepted");
        assert_contains(sandbox.todos("old"), "- [x] In review");
    }
}

#[test]
fn a_later_releases_database_is_refused_and_kept() {
    let sandbox = sandbox_with_database("PRAGMA user_version = 1000; CREATE TABLE future (x);");
    assert_contains(sandbox.octodeck(&["serve", "--no-open"]).failed(), "newer Octodeck");
    let database = rusqlite::Connection::open(sandbox.project().state_dir().join("octodeck.db")).unwrap();
    database.execute_batch("SELECT x FROM future").unwrap();
}

#[test]
fn a_row_that_cannot_be_read_costs_that_row_alone() {
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases/0.1");
    let recorded = |name| fs::read_to_string(release.join(name)).unwrap();
    let spoil = |key| format!("UPDATE runs SET record = '{{\"run\": 7' WHERE key = '{key}';");
    let sandbox = sandbox_with_database(&(recorded("database.sql") + &spoil("2637e9c3")));
    sandbox.set_todos("old", &recorded("todo.md"));
    let database = rusqlite::Connection::open(sandbox.project().state_dir().join("octodeck.db")).unwrap();

    // First in the earlier format, and then in this one.
    for (lost, left) in [("2637e9c3", 4), ("625e815a", 3)] {
        database.execute_batch(&spoil(lost)).unwrap();
        let daemon = sandbox.serve();
        assert_contains(daemon.get("/api/project")["warnings"].to_string(), lost);
        assert_eq!(daemon.get("/api/runs").as_array().unwrap().len(), left);
        daemon.run_in("old-todo-4", "review");
        let kept =
            database.query_row("SELECT record FROM unreadable WHERE key = ?1", [lost], |row| row.get(0));
        assert_eq!(kept, Ok(b"{\"run\": 7".to_vec()));
    }
}

/// Its item's text is a name, and says what it does.
const WORKER: &str = r#"
name=$OCTODECK_TODO_TEXT
case $name in
  working) echo ready; read go ;;
  blocked) test -e ~/asked || { touch ~/asked; octodeck report blocked 'Which port?'; exec cat; } ;;
  failed) test -e ~/mended || exit 3 ;;
  merging) echo theirs >> README.md ;;
esac
echo "$name" > "$name.txt"
"#;
const CHECK: &str = "test ! -e checking.txt || until test -e ~/go; do sleep 0.05; done";

#[test]
#[ignore = "scripts/suites/upgrade builds the earlier release and runs this"]
fn work_that_an_earlier_release_left_in_every_state_is_finished() {
    let names = ["accepted", "discarded", "working", "blocked", "failed", "checking", "review", "merging"];
    let sandbox = Sandbox::new();
    sandbox.program("worker", WORKER);
    sandbox.program("sleepy", "exec cat");
    sandbox.configure(&format!(
        "check = '{CHECK}'\nmax_attempts = 1\nagent = 'worker'\n[agents.worker]\ncommand = ['worker']\n\
         [agents.claude-code]\ncommand = ['sleepy']\n"
    ));
    sandbox.set_todos("api", &names.map(|name| format!("- [ ] {name}\n")).concat());
    sandbox.set_todos("later", "- [ ] one\n- [ ] two\n");
    let mut earlier = sandbox.command(std::env::var_os("OCTODECK_EARLIER_BIN").unwrap());
    let daemon = sandbox.serve_with(earlier.args(["serve", "--no-open"]));

    let runs: Vec<String> = (0..names.len()).map(|index| daemon.solve("api", index)).collect();
    for (index, verb) in [(0, "accept"), (1, "discard"), (7, "accept")] {
        daemon.run_in(&runs[index], "review");
        if index == 7 {
            sandbox.write("README.md", "mine\n");
        }
        daemon.decide(&runs[index], verb).expect(200);
    }
    daemon.post("/api/deck/tentacles/later/swarm", json!({"agentProvider": "claude-code"})).expect(201);
    daemon.post("/api/channels/api-todo-2/messages", json!({"content": "Hello"})).expect(201);
    runs.iter().zip(names).for_each(|(run, state)| drop(daemon.run_in(run, state)));
    daemon.run_where(&runs[7], |run| run["reason"].is_string());
    daemon.screen_with("api-todo-2", "ready");
    until("the clean-up", || daemon.terminal("api-todo-0").is_none().then_some(()));
    let pids = |terminals: Value| {
        terminals.as_array().unwrap().iter().map(|it| it["processId"].clone()).collect::<Vec<_>>()
    };
    let (then, pids_then) = (daemon.get("/api/runs"), pids(daemon.get("/api/terminal-snapshots")));
    drop(daemon);

    let daemon = sandbox.serve();
    for run in then.as_array().unwrap() {
        let now = daemon.run_in(run["runId"].as_str().unwrap(), run["state"].as_str().unwrap());
        let is_redone = matches!(run["state"].as_str(), Some("checking" | "merging"));
        assert!(is_redone || includes(&now, run), "it was {run:#}\nand is {now:#}");
    }
    assert_eq!(pids(daemon.get("/api/terminal-snapshots")), pids_then);
    assert_eq!(daemon.get("/api/channels/api-todo-2/messages")["messages"][0]["content"], "Hello");

    ["go", "mended"].iter().for_each(|file| sandbox.write(sandbox.home.join(file), ""));
    sandbox.write("README.md", "# Project\n");
    daemon.type_into("api-todo-2", "\r");
    runs[3..5].iter().for_each(|run| drop(daemon.decide(run, "resume").expect(200)));
    for run in &runs[2..7] {
        daemon.run_in(run, "review");
        sandbox.octodeck(&["accept", run]).ok();
    }
    daemon.run_in(&runs[7], "accepted");
    for name in names {
        let is_merged = name != "discarded";
        assert_eq!(sandbox.root.join(format!("{name}.txt")).exists(), is_merged, "{name}");
        assert_eq!(sandbox.todos("api").contains(&format!("[x] {name}")), is_merged, "{name}");
    }
    assert_eq!(sandbox.git(&["log", "--format=%h", "--grep=^Octodeck-Run: "]).lines().count(), 7);
    daemon.post("/api/terminals", json!({"run": "later-swarm-0"})).expect(201);
}

#[test]
#[ignore = "scripts/suites/upgrade builds the earlier release and runs this"]
fn an_earlier_releases_worker_is_adopted_from_its_folder_alone() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] Wait `$ echo ready; read go; touch made`\n");
    let mut earlier = sandbox.command(std::env::var_os("OCTODECK_EARLIER_BIN").unwrap());
    let daemon = sandbox.serve_with(earlier.args(["serve", "--no-open"]));
    let run = daemon.solve("api", 0);
    daemon.screen_with("api-todo-0", "ready");
    drop(daemon);
    for file in ["octodeck.db", "octodeck.db-wal", "octodeck.db-shm"] {
        fs::remove_file(sandbox.project().state_dir().join(file)).unwrap();
    }

    let daemon = sandbox.serve();
    daemon.type_into("api-todo-0", "\r");
    daemon.run_in(&run, "review");
    sandbox.octodeck(&["accept", &run]).ok();
    assert!(sandbox.root.join("made").exists() && sandbox.todos("api").contains("[x]"));
}
