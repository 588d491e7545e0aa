//! The daemon's log.

use std::fs;

use serde_json::Value;

use crate::harness::{Outcome, Sandbox, assert_contains};

fn log_of(sandbox: &Sandbox) -> String {
    sandbox.read(sandbox.project().state_dir().join("octodeck.log"))
}

#[test]
fn a_json_log_follows_a_run_and_at_any_level_never_holds_the_token() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] One `$ touch one`\n");
    let errors = sandbox.home.join("stderr");
    let mut serve = sandbox.octodeck_command(&["serve", "--no-open", "--log-format", "json"]);
    let daemon =
        sandbox.serve_with(serve.env("RUST_LOG", "trace").stderr(fs::File::create(&errors).unwrap()));
    let run = daemon.solve("api", 0);
    daemon.run_in(&run, "review");
    sandbox.octodeck(&["shutdown"]).ok();

    for log in [log_of(&sandbox), sandbox.read(errors)] {
        let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(entries.iter().any(|entry| entry["run"] == run && entry["state"] == "review"), "{log}");
        assert!(!log.contains(&daemon.token));
    }
}

#[test]
fn rust_log_sets_the_level() {
    let sandbox = Sandbox::new();
    drop(sandbox.serve());
    let at_info = log_of(&sandbox);
    assert_contains(&at_info, "serving");
    drop(sandbox.serve_with(sandbox.octodeck_command(&["serve", "--no-open"]).env("RUST_LOG", "error")));
    assert_eq!(log_of(&sandbox).matches("serving").count(), 1);
}

#[test]
fn an_unknown_log_format_is_refused() {
    let sandbox = Sandbox::new();
    let mut serve = sandbox.octodeck_command(&["serve", "--no-open"]);
    assert_contains(Outcome::of(serve.env("OCTODECK_LOG_FORMAT", "xml")).failed(), "`text` or `json`");
}
