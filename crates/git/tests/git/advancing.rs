use std::fs;

use octodeck_git::Advance;

use crate::fixture::{Fixture, commit, git, git_command, read, stale_lock, write};

/// The base and a commit on it that changes `a.txt` and adds `new.txt`.
fn candidate(fixture: &Fixture) -> (String, String) {
    let work = fixture.work("w", &[("a.txt", "work\n"), ("new.txt", "work\n")]);
    (fixture.tip(), fixture.stage(&work))
}

#[track_caller]
fn assert_in_the_way(fixture: &Fixture, from: &str, to: &str, word: &str) {
    let before = git(&fixture.home, &["status", "--porcelain", "--ignored"]);
    let outcome = fixture.repo.advance("trunk", from, to, None).unwrap();
    assert!(matches!(&outcome, Advance::InTheWay(why) if why.contains(word)), "{outcome:?}");
    assert_eq!(git(&fixture.home, &["status", "--porcelain", "--ignored"]), before);
    assert_eq!(fixture.tip(), from);
}

#[test]
fn the_checkout_follows_and_unrelated_edits_stay() {
    let fixture = Fixture::new();
    let (from, to) = candidate(&fixture);
    write(&fixture.home, "todo.md", "- [x] one\n");
    write(&fixture.home, "b.txt", "staged\n");
    git(&fixture.home, &["add", "b.txt"]);
    // Saved again with the same text, as editors do.
    write(&fixture.home, "a.txt", "a\n");
    for _repeated in 0..2 {
        assert_eq!(fixture.repo.advance("trunk", &from, &to, None).unwrap(), Advance::Moved);
    }
    assert_eq!(read(&fixture.home, "a.txt"), "work\n");
    assert_eq!(git(&fixture.home, &["status", "--porcelain"]), "M  b.txt\n M todo.md");
}

#[test]
fn edited_deleted_untracked_and_ignored_files_are_in_the_way() {
    let fixture = Fixture::new();
    let (from, to) = candidate(&fixture);
    git(&fixture.home, &["config", "merge.autoStash", "true"]);
    write(&fixture.home, "a.txt", "mine\n");
    assert_in_the_way(&fixture, &from, &to, "a.txt");
    assert_eq!(read(&fixture.home, "a.txt"), "mine\n");
    fs::remove_file(fixture.home.join("a.txt")).unwrap();
    assert_in_the_way(&fixture, &from, &to, "a.txt");
    git(&fixture.home, &["checkout", "a.txt"]);

    write(&fixture.home, "new.txt", "mine\n");
    assert_in_the_way(&fixture, &from, &to, "new.txt");
    write(&fixture.home, ".git/info/exclude", "new.txt\n");
    assert_in_the_way(&fixture, &from, &to, "new.txt");
    assert_eq!(read(&fixture.home, "new.txt"), "mine\n");

    fs::remove_file(fixture.home.join("new.txt")).unwrap();
    assert_eq!(fixture.repo.advance("trunk", &from, &to, None).unwrap(), Advance::Moved);
}

#[test]
fn a_held_lock_is_in_the_way() {
    let fixture = Fixture::new();
    let (from, to) = candidate(&fixture);
    for lock in ["index.lock", "HEAD.lock", "refs/heads/trunk.lock"] {
        let file = fixture.home.join(".git").join(lock);
        stale_lock(&file);
        assert_in_the_way(&fixture, &from, &to, lock);
        assert_eq!(read(&fixture.home, "a.txt"), "a\n");
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn the_users_merge_or_rebase_is_in_the_way() {
    let fixture = Fixture::new();
    let side = fixture.work("side", &[("b.txt", "side\n")]).commit;
    commit(&fixture.home, "b.txt", "user\n");
    let (from, to) = candidate(&fixture);
    for operation in ["merge", "rebase"] {
        git_command(&fixture.home, &[operation, &side]).output().unwrap();
        assert_in_the_way(&fixture, &from, &to, operation);
        git(&fixture.home, &[operation, "--abort"]);
    }
}

#[test]
fn a_base_that_moved_is_left_alone() {
    let fixture = Fixture::new();
    let (from, to) = candidate(&fixture);
    let users = commit(&fixture.home, "b.txt", "user\n");
    assert_eq!(fixture.repo.advance("trunk", &from, &to, None).unwrap(), Advance::BaseMoved);
    assert_eq!(fixture.tip(), users);
}

#[test]
fn a_side_branch_moves_without_the_checkout_unless_it_has_one() {
    let fixture = Fixture::new();
    let (from, to) = candidate(&fixture);
    fixture.repo.resolve_base(Some("night")).unwrap();
    assert_eq!(fixture.repo.advance("night", &from, &to, None).unwrap(), Advance::Moved);
    assert_eq!((fixture.repo.tip("night").unwrap(), fixture.tip()), (to.clone(), from.clone()));
    assert_eq!(read(&fixture.home, "a.txt"), "a\n");

    git(&fixture.home, &["worktree", "add", "-b", "elsewhere", "../elsewhere"]);
    assert_eq!(fixture.repo.advance("elsewhere", &from, &to, None).unwrap(), Advance::Moved);
    assert_eq!(read(&fixture.scratch, "elsewhere/a.txt"), "work\n");
}
