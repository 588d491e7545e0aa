//! Taking accepted work back.

use crate::harness::{Sandbox, assert_contains};

const ITEMS: [(&str, &str); 2] =
    [("One (id: one)", "echo one > one"), ("Two (needs: one)", "echo two > two")];

#[test]
fn a_revert_lands_as_one_commit_and_its_item_can_be_done_again() {
    let sandbox = Sandbox::scripted("check = 'echo >> ~/checks'", &ITEMS);
    sandbox.run_tasks(&[]).ok();
    let (run, checks) = (sandbox.run_of("tasks-todo-0"), sandbox.read(sandbox.home.join("checks")).len());
    let id = run["runId"].as_str().unwrap();
    sandbox.write("mine", "uncommitted");
    assert_contains(
        sandbox.octodeck(&["revert", id, "It is slow\n(agent: none)"]).ok(),
        "Depends on it (done): Two",
    );
    assert_eq!(
        sandbox.read("tasks.md"),
        "- [ ] One (id: one)\n  - Reverted: `It is slow (agent: none)`\n- [x] Two (needs: one)\n"
    );
    assert_eq!(sandbox.git(&["status", "--short"]), "?? mine");
    assert_eq!(
        sandbox.git(&["show", "--format=%s", "--name-status"]),
        "Revert \"One\"\n\nD\tone\nM\ttasks.md"
    );
    assert_eq!(sandbox.read(sandbox.home.join("checks")).len(), checks + 1);
    assert_contains(sandbox.octodeck(&["revert", id]).failed(), "reverted already");

    sandbox.run_tasks(&[]).ok();
    assert_contains(sandbox.told("One"), "It is slow");
    assert_eq!(sandbox.read("one"), "one\n");
}

#[test]
fn a_revert_that_conflicts_or_fails_its_check_changes_nothing() {
    for (later, message) in [
        ("echo more >> one", "later work: one deleted in this change and modified in the base. Revert"),
        ("touch needs-one", "check failed"),
    ] {
        let sandbox =
            Sandbox::scripted("check = 'test -e one || test ! -e needs-one'", &[ITEMS[0], ("Two", later)]);
        sandbox.run_tasks(&[]).ok();
        let head = sandbox.git(&["rev-parse", "HEAD"]);
        let refusal = sandbox.octodeck(&["revert", "tasks-todo-0", "No good"]).failed();
        assert_contains(&refusal, "Nothing was reverted.");
        assert_contains(&refusal, message);
        assert_eq!(
            (sandbox.git(&["rev-parse", "HEAD"]), sandbox.git(&["status", "--short"])),
            (head, String::new())
        );
    }
}

#[test]
fn a_list_that_git_does_not_track_is_opened_too() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] Whole `$ touch whole`\n  - [x] Done before\n  - [ ] Part\n");
    sandbox.octodeck(&["run", "api", "--accept"]).ok();
    sandbox.octodeck(&["revert", "api-todo-0", "Too", "soon"]).ok();
    assert_eq!(
        sandbox.todos("api"),
        "- [ ] Whole `$ touch whole`\n  - [x] Done before\n  - [ ] Part\n  - Reverted: Too soon\n"
    );
    assert!(!sandbox.root.join("whole").exists());
}

#[test]
fn a_revert_on_a_side_branch_leaves_the_checkout_alone() {
    let sandbox = Sandbox::scripted("", &ITEMS[..1]);
    sandbox.run_tasks(&["--base", "night"]).ok();
    sandbox.octodeck(&["revert", "tasks-todo-0", "Later"]).ok();
    assert_eq!(sandbox.git(&["diff", "--name-only", "trunk", "night"]), "tasks.md");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    sandbox.run_tasks(&["--base", "night"]).ok();
    assert_eq!(sandbox.launches(), "One One");
}

#[test]
fn a_rebased_commit_is_reverted_as_it_is_now_and_a_squash_loses_only_its_part() {
    let rebase = "git checkout -qb up HEAD^; touch shared; git add shared; git commit -qm Theirs; git rebase -q up trunk";
    let squash =
        "touch mine; git add mine; git commit -q --amend -m 'All of it' -m \"$(git log -1 --format=%B)\"";
    for (rewrite, kept) in [(rebase, "shared"), (squash, "mine")] {
        let sandbox = Sandbox::scripted("", &[("One", "echo one > one; touch shared")]);
        sandbox.run_tasks(&[]).ok();
        sandbox.sh(rewrite);
        sandbox.octodeck(&["revert", "tasks-todo-0"]).ok();
        assert_eq!(sandbox.git(&["ls-files", "one", "shared", "mine"]), kept);
    }
}

#[test]
fn a_revert_starts_a_daemon_and_leaves_another_checkouts_list_alone() {
    let sandbox = Sandbox::scripted("", &ITEMS[..1]);
    sandbox.run_tasks(&[]).ok();
    sandbox.octodeck(&["shutdown"]).ok();
    sandbox.git(&["checkout", "-q", "--detach"]);
    sandbox.octodeck(&["revert", "tasks-todo-0"]).ok();
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_eq!(sandbox.git(&["show", "trunk:tasks.md"]), "- [ ] One (id: one)");
}

#[test]
fn a_revert_says_when_it_cannot_find_its_item() {
    let sandbox = Sandbox::scripted("", &[("One", "touch one")]);
    sandbox.run_tasks(&[]).ok();
    sandbox.sh("echo '- [x] Something else entirely' > tasks.md; git commit -qam Reword");
    assert_contains(sandbox.octodeck(&["revert", "tasks-todo-0"]).ok(), "no box was opened");
}
