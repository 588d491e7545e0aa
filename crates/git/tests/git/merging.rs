use std::fs;

use octodeck_git::{Change, Error, Staged};

use crate::fixture::{Fixture, commit, git, git_command, read, write};

#[test]
fn a_change_is_one_commit_on_the_moved_base() {
    let fixture = Fixture::new();
    fixture.work("w", &[("one.txt", "1\n")]);
    let work = fixture.work("w", &[("two.txt", "2\n")]);
    let base = commit(&fixture.home, "a.txt", "moved\n");

    let staged = fixture.stage(&work);
    assert_eq!(git(&fixture.home, &["log", "-1", "--format=%P", &staged]), base);
    let shown = ["a.txt", "one.txt", "two.txt"].map(|file| fixture.show(&staged, file));
    assert_eq!(shown, ["moved", "1", "2"]);
    assert_eq!(fixture.tip(), base);
    fixture.land(&work, None);
    assert_eq!(fixture.try_stage(&work, None).unwrap(), Staged::Empty);
}

#[test]
fn history_that_the_user_rewrote_never_comes_back() {
    for rewrite in ["amend", "reset", "new root"] {
        let fixture = Fixture::new();
        write(&fixture.home, "b.txt", "first try\n");
        commit(&fixture.home, "secret.txt", "key\n");
        let work = fixture.work("w", &[("a.txt", "work\n")]);
        write(&fixture.home, "b.txt", "b\n");
        git(&fixture.home, &["rm", "secret.txt"]);
        git(&fixture.home, &["add", "--all"]);
        let root = git(&fixture.home, &["commit-tree", "-m", "New", &git(&fixture.home, &["write-tree"])]);
        match rewrite {
            "amend" => git(&fixture.home, &["commit", "--amend", "--no-edit", "--allow-empty"]),
            "reset" => git(&fixture.home, &["reset", "--hard", "HEAD~"]),
            _ => git(&fixture.home, &["reset", &root]),
        };
        let expected = [".gitignore", "a.txt", "b.txt", "todo.md"];
        assert_eq!(fixture.files_in(&fixture.stage(&work)), expected, "{rewrite}");
        fixture.catch_up("w");
        assert!(!fixture.worktree("w").join("secret.txt").exists());
        let landed = fixture.land(&fixture.pin("w"), None);
        assert_eq!(fixture.files_in(&landed), expected, "{rewrite}");
        assert_eq!(["a.txt", "b.txt"].map(|file| fixture.show(&landed, file)), ["work", "b"]);
    }
}

#[test]
fn a_trial_merge_names_conflicting_files_but_not_checklists() {
    let fixture = Fixture::new();
    let one = fixture.work("one", &[("a.txt", "1\n"), ("é \"x\"", "1\n"), ("todo.md", "1\n")]);
    let two = fixture.work("two", &[("a.txt", "2\n"), ("é \"x\"", "2\n"), ("todo.md", "2\n")]);
    commit(&fixture.home, "b.txt", "moved\n");
    let apart = fixture.work("apart", &[("b.txt", "3\n")]);
    let (repo, lists) = (&fixture.repo, fixture.checklists());
    let expected = vec!["a.txt".to_owned(), "é \"x\"".to_owned()];
    assert_eq!(repo.conflicts(&one, &two, &lists).unwrap(), expected);
    assert!(repo.conflicts(&one, &apart, &lists).unwrap().is_empty());

    let path = fixture.worktree("apart");
    write(&path, "a.txt", "not reported\n");
    let unreported = fixture.with_site("apart", |site| repo.unreported(site, &apart.start)).unwrap();
    assert_eq!(repo.conflicts(&unreported, &one, &lists).unwrap(), ["a.txt"]);
    assert_eq!(repo.head(&path).unwrap(), apart.commit);
    fixture.land(&one, None);
    assert_eq!(fixture.try_stage(&two, None).unwrap(), Staged::Conflict(expected));
}

#[test]
fn a_conflict_that_no_file_shows_is_told_in_words() {
    let fixture = Fixture::new();
    write(&fixture.home, "lib/one", "one\n");
    commit(&fixture.home, "lib/two", "two\n");
    let work = fixture.work("w", &[("lib/three", "three\n")]);
    fs::remove_dir_all(fixture.home.join("lib")).unwrap();
    write(&fixture.home, "left/one", "one\n");
    commit(&fixture.home, "right/two", "two\n");
    let staged = fixture.try_stage(&work, None).unwrap();
    assert!(matches!(&staged, Staged::Conflict(what) if what[0].contains("rename lib to")), "{staged:?}");
    fixture.catch_up("w");
    assert_eq!(fixture.show(&fixture.stage(&fixture.pin("w")), "lib/three"), "three");
}

#[test]
fn checklists_stay_as_the_base_has_them() {
    let fixture = Fixture::new();
    let only_lists = fixture.work("lists", &[("todo.md", "- [x] one\n")]);
    assert_eq!(fixture.try_stage(&only_lists, None).unwrap(), Staged::Empty);

    let work = fixture.work("w", &[("todo.md", "- [x] one\n"), ("a.txt", "work\n")]);
    commit(&fixture.home, "todo.md", "- [ ] reworded\n");
    let staged = fixture.stage(&work);
    assert_eq!(["todo.md", "a.txt"].map(|file| fixture.show(&staged, file)), ["- [ ] reworded", "work"]);
}

#[test]
fn a_conflict_goes_to_the_worker_and_markers_never_come_back() {
    let fixture = Fixture::new();
    commit(&fixture.home, ".gitattributes", "a.txt conflict-marker-size=12\n");
    let path = fixture.worktree("w");
    fixture.sh(&path, "echo worker | tee a.txt todo.md; git commit -qam 'feat: mine'");
    write(&fixture.home, "todo.md", "user\n");
    let base = commit(&fixture.home, "a.txt", "user\n");
    for _repeated in 0..2 {
        assert_eq!(fixture.catch_up("w"), base);
        assert_eq!(read(&path, "a.txt").matches("worker").count(), 1);
    }
    assert!(matches!(fixture.try_pin("w"), Err(Error::UnresolvedConflicts(files)) if files == ["a.txt"]));

    let later = commit(&fixture.home, "b.txt", "later\n");
    assert_eq!(fixture.catch_up("w"), later);
    assert!(matches!(fixture.try_pin("w"), Err(Error::UnresolvedConflicts(_))));
    write(&path, "a.txt", "both\n");
    write(&path, "about-markers.md", "<<<<<<< ours\n=======\n>>>>>>> theirs\n");
    let pinned = fixture.try_pin("w").unwrap();
    assert_eq!((&pinned.change.start, pinned.message.lines().next()), (&later, Some("feat: mine")));
    assert_eq!(fixture.changed(&pinned.change), ["a.txt", "about-markers.md"]);
}

#[test]
fn catching_up_is_completed_after_its_git_was_killed() {
    let fixture = Fixture::new();
    let path = fixture.worktree("w");
    write(&path, "mine.txt", "work\n");
    write(&fixture.home, "a.txt", "user\n");
    let tip = commit(&fixture.home, "b.txt", "user\n");
    fixture
        .on_checkout_of("b.txt", &format!("mkdir '{}/killed' && kill -9 $PPID", fixture.scratch.display()));
    assert!(
        fixture.with_site("w", |site| fixture.repo.catch_up(site, &fixture.start("w"), &tip, &[])).is_err()
    );
    let change = fixture.pin("w");
    assert_eq!((&change.start, fixture.changed(&change)), (&tip, vec!["mine.txt".to_owned()]));
    assert_eq!(read(&path, "b.txt"), "user\n");
}

#[test]
fn a_second_review_shows_only_what_the_worker_changed_since() {
    let fixture = Fixture::new();
    let earlier: Change = fixture.work("w", &[("one.txt", "1\n")]);
    commit(&fixture.home, "b.txt", "from the base\n");
    fixture.catch_up("w");
    let later = fixture.work("w", &[("two.txt", "2\n")]);
    git(&fixture.home, &["gc", "--quiet", "--prune=now"]);
    let files = fixture.repo.diff_between(&earlier, &later, &[]).unwrap().files;
    assert_eq!(files.iter().map(|file| &file.path).collect::<Vec<_>>(), ["two.txt"]);
}

#[test]
fn an_unfinished_rebase_is_not_pinned() {
    let fixture = Fixture::new();
    fixture.work("w", &[("a.txt", "worker\n")]);
    let path = fixture.worktree("w");
    commit(&fixture.home, "a.txt", "user\n");
    git_command(&path, &["rebase", "trunk"]).output().unwrap();
    assert!(matches!(fixture.try_pin("w"), Err(Error::UnfinishedRebase)));
}

#[test]
fn ancestors_are_found_near_and_far() {
    let fixture = Fixture::new();
    let first = fixture.tip();
    for round in 0..12 {
        let tip = commit(&fixture.home, "a.txt", &round.to_string());
        assert!(fixture.repo.is_ancestor(&first, &tip).unwrap());
        assert!(!fixture.repo.is_ancestor(&tip, &first).unwrap());
    }
}
