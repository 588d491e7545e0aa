use octodeck_git::{Error, Squash};

use crate::fixture::{Fixture, commit, git, git_command, read, write};

#[test]
fn a_squash_is_one_commit_on_the_moved_base() {
    let fixture = Fixture::new();
    fixture.work("w", &[("one.txt", "1\n")]);
    let work = fixture.work("w", &[("two.txt", "2\n")]);
    let start = fixture.tip();
    let base = commit(&fixture.home, "a.txt", "moved\n");

    let squashed = fixture.squash(&work);
    assert_eq!(git(&fixture.home, &["log", "-1", "--format=%P", &squashed]), base);
    let shown = ["a.txt", "one.txt", "two.txt"].map(|file| fixture.show(&squashed, file));
    assert_eq!(shown, ["moved", "1", "2"]);
    assert_eq!(fixture.tip(), base);
    assert_eq!(fixture.repo.merge_base(&base, &work).unwrap(), start);
    assert_eq!(fixture.repo.squash(&squashed, &work, &[], "Again").unwrap(), Squash::Empty);
}

#[test]
fn a_trial_merge_names_conflicting_files_but_not_checklists() {
    let fixture = Fixture::new();
    let one = fixture.work("one", &[("a.txt", "1\n"), ("é \"x\"", "1\n"), ("todo.md", "1\n")]);
    let two = fixture.work("two", &[("a.txt", "2\n"), ("é \"x\"", "2\n"), ("todo.md", "2\n")]);
    let apart = fixture.work("apart", &[("b.txt", "3\n")]);
    let (repo, lists) = (&fixture.repo, fixture.checklists());
    let expected = vec!["a.txt".to_owned(), "é \"x\"".to_owned()];
    assert_eq!(repo.conflicts(&one, &two, &lists).unwrap(), expected);
    assert_eq!(repo.squash(&one, &two, &lists, "Two").unwrap(), Squash::Conflict(expected));
    assert!(repo.conflicts(&one, &apart, &lists).unwrap().is_empty());

    let path = fixture.worktree("apart");
    write(&path, "a.txt", "not reported\n");
    let unreported = repo.snapshot_commit(&path).unwrap();
    assert_eq!(repo.conflicts(&one, &unreported, &lists).unwrap(), ["a.txt"]);
    assert_eq!(repo.head(&path).unwrap(), apart);
}

#[test]
fn checklists_stay_as_the_base_has_them() {
    let fixture = Fixture::new();
    let lists = [fixture.home.join("todo.md"), "new/todo.md".into()];
    let only_lists = fixture.work("lists", &[("todo.md", "- [x] one\n"), ("new/todo.md", "x\n")]);
    let squashed = fixture.repo.squash(&fixture.tip(), &only_lists, &lists, "Lists");
    assert_eq!(squashed.unwrap(), Squash::Empty);

    let work = fixture.work("w", &[("todo.md", "- [x] one\n"), ("a.txt", "work\n")]);
    commit(&fixture.home, "todo.md", "- [ ] reworded\n");
    let squashed = fixture.squash(&work);
    assert_eq!(fixture.show(&squashed, "todo.md"), "- [ ] reworded");
    assert_eq!(fixture.show(&squashed, "a.txt"), "work");
}

#[test]
fn a_conflict_goes_to_the_worker_and_markers_never_come_back() {
    let fixture = Fixture::new();
    fixture.work("w", &[("a.txt", "worker\n"), ("todo.md", "worker\n")]);
    write(&fixture.home, "todo.md", "user\n");
    let base = commit(&fixture.home, "a.txt", "user\n");
    let (repo, path) = (&fixture.repo, fixture.worktree("w"));

    for _repeated in 0..2 {
        assert_eq!(repo.merge_base_into(&path, &base, &fixture.checklists()).unwrap(), ["a.txt"]);
    }
    assert_eq!(read(&path, "todo.md"), "worker\n");
    git(&path, &["commit", "--all", "--message", "Commit the markers"]);
    let refused = repo.pin(&path, "Resolved");
    assert!(matches!(refused, Err(Error::UnresolvedConflicts(files)) if files == ["a.txt"]));

    write(&path, "a.txt", "both\n");
    write(&path, "about-markers.md", "<<<<<<< ours\n=======\n>>>>>>> theirs\n");
    let squashed = fixture.squash(&repo.pin(&path, "Resolved").unwrap());
    assert_eq!(["a.txt", "todo.md"].map(|file| fixture.show(&squashed, file)), ["both", "user"]);
}

#[test]
fn keeping_its_own_side_concludes_the_merge() {
    let fixture = Fixture::new();
    fixture.work("w", &[("a.txt", "worker\n")]);
    let (base, path) = (commit(&fixture.home, "a.txt", "user\n"), fixture.worktree("w"));
    fixture.repo.merge_base_into(&path, &base, &[]).unwrap();
    git(&path, &["checkout", "HEAD", "a.txt"]);
    let pinned = fixture.repo.pin(&path, "Resolved").unwrap();
    assert_eq!(fixture.show(&fixture.squash(&pinned), "a.txt"), "worker");
}

#[test]
fn a_clean_merge_of_the_base_keeps_uncommitted_work() {
    let fixture = Fixture::new();
    let path = fixture.worktree("w");
    write(&path, "b.txt", "worker\n");
    let base = commit(&fixture.home, "a.txt", "user\n");
    assert!(fixture.repo.merge_base_into(&path, &base, &[]).unwrap().is_empty());
    assert_eq!([read(&path, "a.txt"), read(&path, "b.txt")], ["user\n", "worker\n"]);
    assert!(fixture.repo.is_ancestor(&base, &fixture.repo.head(&path).unwrap()).unwrap());
}

#[test]
fn an_unfinished_rebase_is_not_pinned() {
    let fixture = Fixture::new();
    fixture.work("w", &[("a.txt", "worker\n")]);
    let path = fixture.worktree("w");
    commit(&fixture.home, "a.txt", "user\n");
    git_command(&path, &["rebase", "trunk"]).output().unwrap();
    assert!(matches!(fixture.repo.pin(&path, "Work"), Err(Error::UnfinishedRebase)));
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

#[test]
fn a_trailer_is_found_only_whole_and_in_the_last_paragraph() {
    let fixture = Fixture::new();
    let commit = |message| {
        git(&fixture.home, &["commit", "--allow-empty", "--message", message]);
        fixture.tip()
    };
    let wanted = commit("Do it\n\nCheck: true\nRun: r1");
    commit("Quote it\n\nRun: r1\n\nRun: r12");
    let find = |since| fixture.repo.find_by_trailer("trunk", since, "Run", "r1").unwrap();
    assert_eq!(find(None), Some(wanted.clone()));
    assert_eq!(find(Some(&wanted)), None);
}
