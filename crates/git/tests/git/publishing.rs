//! Committing, pushing and syncing, against a bare repository as `origin`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use octodeck_git::{Branch, PublishError};

use crate::fixture::{Fixture, commit, git, read, write};

const WORK: &str = "octodeck/work";

fn branch<'a>(fixture: &'a Fixture, worktree: &'a Path) -> Branch<'a> {
    Branch {
        repo: &fixture.repo,
        name: WORK,
        worktree: Some(worktree),
        base: Some("trunk"),
        fork_owner: None,
    }
}

/// Adds `origin`, and returns another person's clone of it.
fn add_origin(fixture: &Fixture) -> PathBuf {
    git(&fixture.scratch, &["clone", "--bare", "my project", "origin.git"]);
    git(&fixture.home, &["remote", "add", "origin", fixture.scratch.join("origin.git").to_str().unwrap()]);
    git(&fixture.scratch, &["clone", "origin.git", "other"]);
    fixture.scratch.join("other")
}

fn pushed_tip(fixture: &Fixture) -> String {
    git(&fixture.scratch.join("origin.git"), &["rev-parse", WORK])
}

#[test]
fn status_follows_the_work_from_edit_to_push() {
    let fixture = Fixture::new();
    let worktree = fixture.worktree("work");
    let branch = branch(&fixture, &worktree);
    assert!(matches!(branch.commit("Nothing"), Err(PublishError::NothingToCommit)));
    write(&worktree, "a.txt", "changed\n");
    write(&worktree, "new file.txt", "one\ntwo\n");
    let dirty = branch.status().unwrap();
    assert_eq!(dirty.changed_files, ["a.txt", "new file.txt"]);
    assert_eq!((dirty.is_dirty, dirty.inserted_line_count, dirty.deleted_line_count), (true, 3, 1));
    assert_eq!(
        (dirty.upstream_branch_name, dirty.default_base_branch_name.as_deref()),
        (None, Some("trunk"))
    );

    branch.commit("--amend").unwrap();
    assert_eq!(git(&worktree, &["log", "-1", "--format=%s"]), "--amend");
    assert!(matches!(branch.push(), Err(PublishError::NoRemote)));
    add_origin(&fixture);
    commit(&worktree, "b.txt", "pushed\n");
    branch.push().unwrap();
    assert_eq!(pushed_tip(&fixture), fixture.repo.tip(WORK).unwrap());

    commit(&worktree, "b.txt", "not pushed\n");
    let ahead = branch.status().unwrap();
    assert_eq!(ahead.upstream_branch_name.as_deref(), Some("origin/octodeck/work"));
    assert_eq!((ahead.is_dirty, ahead.ahead_count, ahead.behind_count), (false, 1, 0));
}

#[test]
fn a_synced_branch_can_be_pushed_again() {
    let fixture = Fixture::new();
    let other = add_origin(&fixture);
    let worktree = fixture.worktree("work");
    let branch = branch(&fixture, &worktree);
    commit(&worktree, "a.txt", "ours\n");
    branch.push().unwrap();
    commit(&other, "b.txt", "theirs\n");
    git(&other, &["push"]);

    write(&worktree, "draft.txt", "draft\n");
    assert!(matches!(branch.sync(None), Err(PublishError::Dirty)));
    branch.commit("Draft").unwrap();
    branch.sync(None).unwrap();
    assert_eq!([read(&worktree, "a.txt"), read(&worktree, "b.txt")], ["ours\n", "theirs\n"]);
    branch.push().unwrap();
    assert_eq!(pushed_tip(&fixture), fixture.repo.tip(WORK).unwrap());
}

#[test]
fn a_push_never_replaces_anothers_commits() {
    let fixture = Fixture::new();
    let other = add_origin(&fixture);
    let worktree = fixture.worktree("work");
    let branch = branch(&fixture, &worktree);
    branch.push().unwrap();
    let theirs = commit(&other, "b.txt", "theirs\n");
    git(&other, &["push", "origin", &format!("HEAD:{WORK}")]);
    commit(&worktree, "a.txt", "ours\n");

    assert!(matches!(branch.push(), Err(PublishError::Overtaken)));
    git(&fixture.home, &["fetch", "origin"]);
    assert!(matches!(branch.push(), Err(PublishError::Overtaken)), "even once they are fetched");
    assert_eq!(pushed_tip(&fixture), theirs);
}

#[test]
fn a_sync_that_conflicts_names_the_files_and_changes_nothing() {
    let fixture = Fixture::new();
    let other = add_origin(&fixture);
    let worktree = fixture.worktree("work");
    let branch = branch(&fixture, &worktree);
    let ours = commit(&worktree, "a.txt", "ours\n");
    commit(&other, "a.txt", "theirs\n");
    git(&other, &["push"]);

    let refusal = branch.sync(Some("trunk")).unwrap_err();
    assert!(refusal.to_string().contains("origin/trunk in a.txt"), "{refusal}");
    assert_eq!(git(&worktree, &["rev-parse", "HEAD"]), ours);
    assert_eq!(git(&worktree, &["status", "--short", "--branch"]), "## octodeck/work");
    assert_eq!(branch.sync(Some("--upload-pack=false")).unwrap_err().code(), "bad_branch_name");
}

#[test]
fn a_killed_sync_leaves_no_lock_that_the_users_git_shares() {
    let fixture = Fixture::new();
    let other = add_origin(&fixture);
    let worktree = fixture.worktree("work");
    commit(&worktree, "a.txt", "ours\n");
    commit(&other, "b.txt", "theirs\n");
    git(&other, &["push"]);
    let (killed, lock) = (fixture.scratch.join("killed"), fixture.home.join(".git/packed-refs.lock"));
    let script = format!("mkdir '{}' && touch '{}' && kill -9 $PPID", killed.display(), lock.display());
    fixture.on_checkout_of("b.txt", &script);

    assert!(branch(&fixture, &worktree).sync(None).is_err());
    assert!(killed.exists() && !lock.exists());
}

#[test]
fn the_users_pre_push_hook_can_stop_a_push() {
    let fixture = Fixture::new();
    add_origin(&fixture);
    let hooks = fixture.scratch.join("hooks");
    write(&hooks, "pre-push", "#!/bin/sh\necho 'a secret was found' >&2\nexit 1\n");
    fs::set_permissions(hooks.join("pre-push"), fs::Permissions::from_mode(0o755)).unwrap();
    git(&fixture.home, &["config", "core.hooksPath", hooks.to_str().unwrap()]);

    let refusal = branch(&fixture, &fixture.worktree("work")).push().unwrap_err();
    assert!(refusal.to_string().contains("a secret was found"), "{refusal}");
}

#[test]
fn what_a_sync_brought_is_not_the_workers_change() {
    let fixture = Fixture::new();
    let other = add_origin(&fixture);
    fixture.work("work", &[("a.txt", "ours\n")]);
    commit(&other, "b.txt", "theirs\n");
    git(&other, &["push"]);
    branch(&fixture, &fixture.worktree("work")).sync(None).unwrap();
    assert_eq!(fixture.changed(&fixture.pin("work")), ["a.txt"]);
}

#[test]
fn hooks_in_an_ignored_relative_folder_can_stop_a_commit_and_a_push() {
    let fixture = Fixture::new();
    add_origin(&fixture);
    for hook in ["pre-commit", "pre-push"] {
        crate::fixture::program(
            &fixture.home.join("cache/_").join(hook),
            &format!("echo {hook} says no >&2; exit 1"),
        );
    }
    git(&fixture.home, &["config", "core.hooksPath", "cache/_"]);
    let worktree = fixture.worktree("work");
    write(&worktree, "a.txt", "work\n");
    let branch = branch(&fixture, &worktree);
    assert!(branch.commit("Work").unwrap_err().to_string().contains("pre-commit says no"));
    assert!(branch.push().unwrap_err().to_string().contains("pre-push says no"));
}

#[test]
fn a_shallow_clones_branch_gets_its_upstream_and_can_be_pushed_after_a_sync() {
    let fixture = Fixture::new();
    let other = add_origin(&fixture);
    // All that `--depth 1` leaves of the remote's branches.
    git(&fixture.home, &["config", "remote.origin.fetch", "+refs/heads/trunk:refs/remotes/origin/trunk"]);
    let worktree = fixture.worktree("work");
    let branch = branch(&fixture, &worktree);
    commit(&worktree, "a.txt", "ours\n");
    branch.push().unwrap();
    assert_eq!(branch.status().unwrap().upstream_branch_name.as_deref(), Some("origin/octodeck/work"));
    commit(&other, "b.txt", "theirs\n");
    git(&other, &["push"]);
    branch.sync(None).unwrap();
    branch.push().unwrap();
    assert_eq!(pushed_tip(&fixture), fixture.repo.tip(WORK).unwrap());
}

#[test]
fn a_merge_with_any_message_is_found_under_later_edits_until_it_is_reverted() {
    for (how, mainline) in [("--squash", &[][..]), ("--no-ff", &["-m", "1"])] {
        let fixture = Fixture::new();
        let (change, home) = (fixture.work("work", &[("new", "one\n")]), &fixture.home);
        let is_taken_in = || fixture.repo.has_taken_in("trunk", &change.commit, &change).unwrap();
        commit(home, "other", "theirs\n");
        assert!(!is_taken_in());
        git(home, &["merge", "--no-commit", how, &change.commit]);
        git(home, &["commit", "-m", "By hand"]);
        let merge = fixture.tip();
        commit(home, "new", "one\ntwo\n");
        assert!(is_taken_in(), "{how}");
        commit(home, "new", "one\n");
        git(home, &[&["revert", "--no-edit"], mainline, &[&merge]].concat());
        assert!(!is_taken_in(), "{how}");
        git(home, &["revert", "--no-edit", "HEAD"]);
        assert!(is_taken_in(), "{how}, reapplied");
    }
}
