//! A second agent reads the work, and only its verdict counts.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains};

const CRITIC: &str = r#"
echo scribble > scribble; git add -A; git commit -qm Scribble
octodeck accept tasks-todo-0 && exit 9
grep -q good work && exec octodeck verdict approve It is good now
octodeck verdict changes --finding "$PWD/work:1: major: Say good" --finding "work: minor: Too short" Not yet
"#;

fn reviewed(settings: &str, worker: &str, critic: &str) -> Sandbox {
    let sandbox =
        Sandbox::scripted(&format!("reviewer = 'critic'\ncheck = 'true'\n{settings}"), &[("Work", worker)]);
    sandbox.add_agent("critic", critic);
    sandbox
}

#[test]
fn a_round_of_changes_ends_in_a_commit_that_names_its_reviewer() {
    let sandbox = reviewed("", "case $1 in *Say?good*) echo good;; *) echo bad;; esac > work", CRITIC);
    sandbox.run_tasks(&[]).ok();
    assert_contains(sandbox.told("Work"), "Not yet\n- work:1 (major): Say good\n- work (minor): Too short");
    assert_contains(sandbox.told("critic"), "+bad");
    assert!(!sandbox.told("critic").contains("{{"));
    assert_eq!(
        sandbox.git(&["log", "-1", "--format=%(trailers:key=Octodeck-Reviewed-By,valueonly)"]),
        "critic"
    );
    assert_eq!(sandbox.git(&["show", "--format=", "--name-only"]), "tasks.md\nwork");
    let run = sandbox.run_of("tasks-todo-0");
    assert_eq!(
        run["review"],
        json!({"reviewer": "critic", "state": "approved", "text": "It is good now", "rounds": 1})
    );
    crate::harness::until("the reviewers' branches to go", || {
        (sandbox.git(&["for-each-ref"]).lines().count() == 1).then_some(())
    });
}

#[test]
fn a_person_dismisses_one_finding_and_forwards_another() {
    let sandbox = reviewed(
        "",
        "test -e work || echo bad > work; case $1 in *Please*) echo worse > work;; esac",
        CRITIC,
    );
    sandbox.run_tasks(&[]).failed();
    assert_contains(sandbox.octodeck(&["show", "tasks-todo-0"]).ok(), "2. work (minor): Too short");
    assert_contains(sandbox.run_of("tasks-todo-0")["reason"].to_string(), "the worker made none");
    assert_contains(sandbox.octodeck(&["dismiss", "tasks-todo-0", "7"]).failed(), "no finding 7");
    sandbox.octodeck(&["dismiss", "tasks-todo-0", "2"]).ok();
    sandbox.octodeck(&["reject", "tasks-todo-0", "--finding", "1", "Please"]).ok();
    sandbox.run_tasks(&[]).failed();
    assert_contains(sandbox.told("critic"), "Please\n- work:1 (major): Say good");
    assert_contains(sandbox.told("critic"), "in any words:\n```\nwork (minor): Too short");
    let findings = sandbox.run_of("tasks-todo-0")["findings"].take();
    let shown: Vec<_> = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["number"].as_u64(), it["dismissed"] == true))
        .collect();
    assert_eq!(shown, [(Some(2), true), (Some(3), false)]);
}

#[test]
fn praise_without_a_verdict_is_no_approval_and_a_worker_cannot_give_one() {
    let worker = "touch work; git add -A; git commit -qm Work -m 'Octodeck-Reviewed-By: me'; ! octodeck verdict approve";
    let sandbox = reviewed("", worker, "echo APPROVED");
    sandbox.run_tasks(&[]).failed();
    assert_contains(
        sandbox.run_of("tasks-todo-0")["reason"].to_string(),
        "gave no verdict. It ended with exit code 0",
    );
    assert_eq!(sandbox.landed("trunk"), "");
    sandbox.octodeck(&["accept", "tasks-todo-0"]).ok();
    assert!(!sandbox.git(&["log", "-1"]).contains("Reviewed-By"));
}

#[test]
fn work_that_changes_its_reviewers_script_waits_for_a_person() {
    let settings = "reviewer = 'own'\n[agents.own]\ncommand = ['sh', 'review.sh']";
    let sandbox = Sandbox::scripted(settings, &[("Work", "echo 'octodeck verdict approve' > review.sh")]);
    sandbox.write("review.sh", "octodeck verdict changes Never\n");
    sandbox.sh("git add -A && git commit -qm Review");
    sandbox.run_tasks(&[]).failed();
    assert_contains(sandbox.run_of("tasks-todo-0")["reason"].to_string(), "what checks the work: review.sh");
}

#[test]
fn a_reviewer_that_cannot_review_starts_nothing() {
    let sandbox =
        Sandbox::scripted("[agents.gone]\ncommand = ['no-such-program']", &[("Work", "touch work")]);
    for (reviewer, message) in
        [("gone", "nobody to review"), ("nobody", "no agent named"), ("shell", "cannot review")]
    {
        assert_contains(sandbox.run_tasks(&["--reviewer", reviewer]).failed(), message);
    }
    let shared = ["solve", "tasks", "0", "--reviewer", "scripted", "--workspace-mode", "shared"];
    assert_contains(sandbox.octodeck(&shared).failed(), "needs worktree mode");
    assert_eq!(sandbox.launches(), "");
}
