use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use octodeck_git::{Error, Site};

use crate::fixture::{Fixture, commit, git, read, write};

#[test]
fn a_commit_an_edit_and_an_untracked_file_can_all_be_restored() {
    let fixture = Fixture::new();
    let pinned = fixture.work("w", &[("committed.txt", "1\n")]);
    let path = fixture.worktree("w");
    write(&path, "a.txt", "2\n");
    write(&path, "untracked/file.txt", "3\n");

    let saved = fixture.remove("w", None).unwrap();
    assert_eq!(saved, "refs/octodeck/saved/w");
    let files = ["committed.txt", "a.txt", "untracked/file.txt"];
    assert_eq!(files.map(|file| fixture.show(&saved, file)), ["1", "2", "3"]);
    assert!(fixture.repo.is_ancestor(&pinned.commit, &saved).unwrap());
    fixture.assert_nothing_left();
    assert_eq!(fixture.remove("w", None), Some(saved));
}

#[test]
fn merged_or_untouched_work_leaves_no_ref() {
    let fixture = Fixture::new();
    let (untouched, work) = (fixture.worktree("untouched"), fixture.work("w", &[("a.txt", "1\n")]));
    write(&untouched, "cache/module/file", "read-only\n");
    fs::set_permissions(untouched.join("cache/module"), Permissions::from_mode(0o555)).unwrap();
    commit(&fixture.home, "b.txt", "moved\n");
    assert_eq!(fixture.remove("w", Some(&work)), None);
    assert_eq!(fixture.remove("untouched", None), None);
    assert_eq!(git(&fixture.home, &["for-each-ref", "refs/octodeck"]), "");
    fixture.assert_nothing_left();
}

#[test]
fn what_came_after_the_report_is_saved() {
    let fixture = Fixture::new();
    let merged = fixture.work("late", &[("a.txt", "1\n")]);
    write(&fixture.worktree("late"), "late.txt", "after the report\n");
    let saved = fixture.remove("late", Some(&merged)).unwrap();
    assert_eq!(fixture.show(&saved, "late.txt"), "after the report");
}

#[test]
fn commits_are_saved_off_the_branch_and_without_the_folder() {
    let fixture = Fixture::new();
    let on_branch = fixture.work("w", &[("a.txt", "1\n")]);
    let path = fixture.worktree("w");
    git(&path, &["checkout", "--detach", "trunk"]);
    let detached = commit(&path, "b.txt", "2\n");
    fs::remove_dir_all(&path).unwrap();
    let saved = fixture.remove("w", None).unwrap();
    for commit in [on_branch.commit, detached] {
        assert!(fixture.repo.is_ancestor(&commit, &saved).unwrap());
    }
    fixture.assert_nothing_left();
}

#[test]
fn an_earlier_save_is_never_replaced() {
    let fixture = Fixture::new();
    let path = fixture.worktree("w");
    write(&path, "a.txt", "first\n");
    for _repeated in 0..2 {
        fixture.with_site("w", |site| fixture.repo.start_afresh(site, &fixture.tip(), "w")).unwrap();
    }
    write(&path, "a.txt", "second\n");
    assert_eq!(fixture.remove("w", None).unwrap(), "refs/octodeck/saved/w-2");
    assert_eq!(fixture.show("refs/octodeck/saved/w", "a.txt"), "first");
}

#[test]
fn only_a_worktree_is_ever_removed() {
    let fixture = Fixture::new();
    write(&fixture.home, "folder/file", "mine\n");
    for path in [fixture.home.clone(), fixture.home.join("folder")] {
        let refused = fixture.repo.remove_worktree(
            &Site { worktree: &path, branch: "octodeck/w", base: "trunk" },
            None,
            None,
            "w",
        );
        assert!(matches!(fixture.repo.remove_checkout(&path), Err(Error::NotAWorktree(_))));
        assert!(matches!(refused, Err(Error::NotAWorktree(_))));
    }
    assert_eq!(read(&fixture.home, "folder/file"), "mine\n");
}
