//! Changes that wait for a person, whoever else would accept them.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains};

const SETTINGS: &str = "check = 'sh test.sh'\nreview_paths = ['migrations/']\n";

fn project(items: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::scripted(SETTINGS, items);
    sandbox
        .sh("echo '! test -e bug' > test.sh; git add -f test.sh .octodeck/config.toml; git commit -qm Gate");
    sandbox
}

#[test]
fn a_job_accepts_ordinary_work_and_holds_the_rest_with_the_reason() {
    let ordinary = "mkdir tests; touch tests/new.sh; echo KEY= > .env.example; echo '{}' > package.json";
    let held = [
        ("Script", "echo 'exit 0' > test.sh", "what checks the work: test.sh"),
        ("Settings", "echo \"check = 'true'\" > .octodeck/config.toml", ".octodeck/config.toml"),
        ("Secret", "echo KEY=1 > .env", "a secret: .env"),
        ("Installed", "mkdir -p node_modules/a; touch node_modules/a/a.js", "dependencies: node_modules"),
        ("Large", "head -c 11000000 /dev/zero > dump", "10 MB: dump"),
        ("Listed", "mkdir migrations; touch migrations/1.sql", "review_paths names: migrations/1.sql"),
    ];
    let items: Vec<_> = held.iter().map(|it| (it.0, it.1)).chain([("Ordinary", ordinary)]).collect();
    let sandbox = project(&items);
    let printed = sandbox.run_tasks(&["--parallel", "7"]);
    assert_eq!(sandbox.landed("trunk"), "Ordinary");
    for (index, (_, _, reason)) in held.iter().enumerate() {
        let run = sandbox.run_of(&format!("tasks-todo-{index}"));
        assert_eq!((&run["state"], &run["needsPerson"]), (&json!("review"), &json!(true)));
        assert_contains(run["reason"].to_string(), reason);
        assert_contains(&printed.stdout, reason);
    }
    printed.failed();

    // Running the list again is not a person's yes.
    sandbox.run_tasks(&["--parallel", "7"]).failed();
    sandbox.octodeck(&["accept", "tasks-todo-5"]).ok();
    assert_eq!(sandbox.landed("trunk"), "Ordinary, Listed");
}

#[test]
fn a_coordinator_cannot_accept_a_held_run() {
    let sandbox = project(&[("Script", "echo 'exit 0' > test.sh"), ("Ordinary", "touch work")]);
    let coordinator = r#"echo "$1" | grep -o 'octodeck terminal create --run [a-z0-9-]*' | sh
        wait_for reviewed; octodeck accept tasks-swarm-0 2> ~/refusal; octodeck accept tasks-swarm-1; cat"#;
    let worker = sandbox.read(sandbox.home.join("bin/scripted"));
    sandbox.program("scripted", &worker.replace("\n. ~/", "\nname=${name:-parent}\n. ~/"));
    sandbox.write(sandbox.home.join("script-parent"), coordinator);
    let daemon = sandbox.serve_tasks();
    sandbox.octodeck(&["swarm", "tasks", "--coordinator", "agent"]).ok();
    ["tasks-swarm-0", "tasks-swarm-1"].iter().for_each(|id| drop(daemon.run_in(id, "review")));
    sandbox.signal("reviewed");
    daemon.run_in("tasks-swarm-1", "accepted");
    assert_contains(sandbox.read(sandbox.home.join("refusal")), "what checks the work: test.sh");
    assert_eq!(sandbox.landed("trunk"), "Ordinary");
}

#[test]
fn a_worker_cannot_take_the_owners_stash() {
    let worker = "git stash -q; git stash pop -q; touch work";
    let sandbox = Sandbox::scripted("", &[("Pop", worker)]);
    sandbox.sh("echo private >> README.md; git stash -q");
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.read("README.md"), "# Project\n");
    assert_contains(sandbox.git(&["stash", "show", "-p"]), "+private");
}
