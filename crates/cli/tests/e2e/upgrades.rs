//! The database of every earlier release still opens, and its work can be finished.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::harness::{Sandbox, assert_contains};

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
