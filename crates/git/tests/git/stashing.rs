use std::path::{Path, PathBuf};

use crate::fixture::{Fixture, git, program, read, write};

/// As after a login shell has reset `PATH`.
const PAST_THE_SCRIPT: &str = "PATH=${PATH#*:}";

fn owner_stashes(fixture: &Fixture, text: &str) {
    write(&fixture.home, "b.txt", text);
    git(&fixture.home, &["stash", "push", "--message", text]);
}

fn stash_list(fixture: &Fixture) -> String {
    git(&fixture.home, &["stash", "list", "--format=%gs"]).replace("On trunk: ", "").replace('\n', " ")
}

fn with_stash() -> (Fixture, PathBuf) {
    let fixture = Fixture::new();
    owner_stashes(&fixture, "draft");
    let path = fixture.worktree("w");
    (fixture, path)
}

fn may_hold(fixture: &Fixture) -> bool {
    fixture.try_pin("w").unwrap().may_hold_stash
}

fn past_the_script(fixture: &Fixture, worktree: &Path, script: &str) {
    fixture.sh(worktree, &format!("{PAST_THE_SCRIPT}; {script}"));
}

#[test]
fn a_worker_cannot_reach_the_owners_stash() {
    let (fixture, path) = with_stash();
    for reach in
        ["stash pop", "-C . -c a.b=c stash apply", "stash drop", "checkout stash@{0} -- .", "merge stash"]
    {
        assert!(!fixture.try_sh(&path, &format!("git stash; git {reach}")).status.success(), "{reach}");
    }
    fixture.sh(&path, "git stash clear; echo work >a.txt; git commit -qam stash");
    assert_eq!((stash_list(&fixture).as_str(), may_hold(&fixture)), ("draft", false));
    assert_eq!(fixture.changed(&fixture.pin("w")), ["a.txt"]);
}

#[test]
fn a_workers_own_stash_works_and_is_saved() {
    let (fixture, path) = with_stash();
    fixture.sh(&path, "mkdir sub; echo work | tee a.txt sub/new; git stash -u");
    assert_eq!((read(&path, "a.txt").as_str(), stash_list(&fixture).as_str()), ("a\n", "draft"));
    assert_eq!(fixture.sh(&path, "git stash list | grep -c .; git show stash@{0}:a.txt"), "1\nwork");
    fixture.sh(&path, "git stash pop; cd sub; git stash push -- ../a.txt");
    assert_eq!(fixture.changed(&fixture.pin("w")), ["sub/new"]);
    fixture.remove("w", None);
    assert_eq!(fixture.show("refs/octodeck/saved/w-stash-1", "a.txt"), "work");
}

#[test]
fn hooks_get_the_worktrees_stash_and_other_repositories_their_own() {
    let (fixture, path) = with_stash();
    program(&fixture.home.join(".git/hooks/pre-commit"), "git stash clear");
    past_the_script(&fixture, &path, "echo work >a.txt; git commit -qam Mine");
    fixture.pin("w");
    assert_eq!(stash_list(&fixture), "draft");
    fixture
        .sh(&path, "git clone -q . ../other; cd ../other; echo x >a.txt; git stash; test -f .git/refs/stash");
}

#[test]
fn an_entry_taken_past_the_script_is_put_back_and_the_run_is_held() {
    for (script, is_held) in
        [("stash; git stash pop", true), ("stash apply", true), ("stash drop", false), ("stash clear", false)]
    {
        let (fixture, path) = with_stash();
        past_the_script(&fixture, &path, &format!("git {script}"));
        for _repeated in 0..2 {
            assert_eq!(may_hold(&fixture), is_held, "{script}");
            assert_eq!(stash_list(&fixture), "draft", "{script}");
        }
    }
}

#[test]
fn an_entry_made_during_the_run_is_put_back_but_not_one_that_the_owner_dropped() {
    let (fixture, path) = with_stash();
    git(&fixture.home, &["stash", "drop"]);
    owner_stashes(&fixture, "taken");
    owner_stashes(&fixture, "unwanted");
    git(&fixture.home, &["stash", "drop"]);
    past_the_script(&fixture, &path, "git stash pop");
    fixture.remove("w", None);
    assert_eq!(stash_list(&fixture), "taken");
}

#[test]
fn a_worker_that_takes_back_its_own_entry_is_not_held() {
    let (fixture, path) = with_stash();
    past_the_script(&fixture, &path, "echo work >a.txt; git stash; git stash pop");
    git(&fixture.home, &["stash", "pop"]);
    assert!(!may_hold(&fixture));
    assert_eq!(stash_list(&fixture), "");
}
