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

#[test]
fn a_worker_that_goes_to_the_base_commits_beside_it_or_else_is_held() {
    let commit = "touch $name; git add .; git commit -qm $name";
    let past_our_git = format!("{commit}; git update-ref refs/heads/night HEAD");
    let sandbox =
        Sandbox::scripted("", &[("A", &format!("git switch -q night; {commit}")), ("B", &past_our_git)]);
    sandbox.run_tasks(&["--base", "night"]).failed();
    assert_eq!(sandbox.git(&["log", "--format=%s", "trunk..night"]), "B\nA");
    assert_eq!(sandbox.landed("night"), "A");
    assert_contains(sandbox.run_of("tasks-todo-1")["reason"].to_string(), "on the base already");
}

#[test]
fn a_workers_identity_hooks_and_signing_stay_its_own() {
    let worker = "git config --local core.hooksPath /dev/null; git config --global user.name Bot
        git config --local user.name > name; git config other.key kept; git add .; git commit -qm Sneak || touch refused";
    let sandbox = Sandbox::scripted("", &[("A", worker)]);
    sandbox
        .sh("printf '#!/bin/sh\\ntouch ~/hooked\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    let settings = || sandbox.sh("git config --list | grep -v other.key");
    let before = settings();
    sandbox.run_tasks(&[]).ok();
    assert_eq!((settings(), sandbox.read("name")), (before, "Bot\n".into()));
    assert_eq!(sandbox.git(&["config", "other.key"]), "kept");
    assert!(sandbox.home.join("hooked").exists());
}

#[test]
fn a_change_to_the_prose_around_a_list_in_a_readme_waits() {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "# Shop\n\n- [ ] Explain `$ touch a; echo Usage >> README.md`\n");
    sandbox.commit("Plan");
    assert_contains(sandbox.octodeck(&["run", "README.md", "--accept"]).stdout, "saved and not merged");
}

#[test]
fn a_worker_moves_and_deletes_its_own_branches_and_no_others() {
    let worker = r#"for words in 'checkout -B dev' 'switch -C dev' 'branch -f dev' 'branch -D dev' 'branch -M dev' 'rebase HEAD dev'; do
            git $words 2>> refusals
        done
        git branch try dev && git branch -f try trunk && git switch -q try && git switch -q - && git branch -qD try && touch own"#;
    let sandbox = Sandbox::scripted("", &[("A", worker)]);
    let dev = sandbox.sh("git branch dev $(git commit-tree -m Mine HEAD^{tree}); git rev-parse dev");
    sandbox.run_tasks(&[]).ok();
    assert_eq!(
        sandbox.sh("git rev-parse dev; grep -c 'dev is not' refusals; ls own"),
        format!("{dev}\n6\nown")
    );
}
