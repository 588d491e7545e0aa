use std::fs;

use octodeck_git::Error;

use crate::fixture::{Fixture, commit, git, init, read, write};

/// Has the submodule `lib`, whose origin is out of reach.
fn with_submodule() -> Fixture {
    let fixture = Fixture::new();
    let origin = init(&fixture.scratch.join("origin"));
    commit(&origin, "lib.txt", "1\n");
    let add = ["-c", "protocol.file.allow=always", "submodule", "add", "../origin", "lib"];
    git(&fixture.home, &add);
    commit(&fixture.home, "a.txt", "uses lib\n");
    fs::remove_dir_all(origin).unwrap();
    fixture
}

#[test]
fn submodules_come_from_the_users_copy_and_follow_the_commit() {
    let fixture = with_submodule();
    let work = fixture.work("w", &[("b.txt", "work\n")]);
    let merged = fixture.stage(&work);
    assert_eq!(read(&fixture.worktree("w"), "lib/lib.txt"), "1\n");
    assert_eq!(fixture.remove("w", Some(&work)), None);
    fixture.assert_nothing_left();

    let path = fixture.scratch.join("integration");
    fixture.repo.checkout_clean(&path, &merged).unwrap();
    commit(&fixture.home.join("lib"), "lib.txt", "2\n");
    let bumped = commit(&fixture.home, "a.txt", "uses the new lib\n");
    fixture.repo.checkout_clean(&path, &bumped).unwrap();
    assert_eq!(read(&path, "lib/lib.txt"), "2\n");
}

#[test]
fn work_in_a_submodule_is_refused_but_saved() {
    let fixture = with_submodule();
    let path = fixture.worktree("w");
    let refused = || matches!(fixture.try_pin("w"), Err(Error::NestedWork(_)));
    write(&path, "lib/lib.txt", "edited\n");
    assert!(refused());
    commit(&path.join("lib"), "lib.txt", "committed\n");
    assert!(refused());
    commit(&path, "a.txt", "the submodule's new commit is committed too\n");
    assert!(refused());

    fixture.remove("w", None).unwrap();
    assert_eq!(fixture.show("refs/octodeck/saved/w-nested-1", "lib.txt"), "committed");
}

#[test]
fn a_nested_repository_is_refused_but_saved() {
    let fixture = Fixture::new();
    let path = fixture.worktree("w");
    write(&init(&path.join("app")), "main.c", "new\n");
    let refused = fixture.try_pin("w");
    assert!(matches!(refused, Err(Error::NestedWork(paths)) if paths == ["app"]));
    commit(&path.join("app"), "main.c", "new\n");
    commit(&path, "a.txt", "only the nested repository's commit id is committed\n");
    assert!(matches!(fixture.try_pin("w"), Err(Error::NestedWork(_))));
    fixture.remove("w", None).unwrap();
    assert_eq!(fixture.show("refs/octodeck/saved/w-nested-1", "main.c"), "new");
}

#[test]
fn the_users_bump_of_a_submodule_stays() {
    for own_merge in [None, Some("git merge trunk || echo both >a.txt; git commit -qam Merged")] {
        let fixture = with_submodule();
        git(&fixture.home, &["config", "--file=.gitmodules", "submodule.lib.ignore", "all"]);
        commit(&fixture.home, "b.txt", "hides the submodule from diffs\n");
        fixture.work("w", &[("a.txt", "worker\n")]);
        let bump = commit(&fixture.home.join("lib"), "lib.txt", "2\n");
        git(&fixture.home, &["update-index", "lib"]);
        commit(&fixture.home, "a.txt", "user\n");
        let path = fixture.worktree("w");
        if let Some(script) = own_merge {
            fixture.sh(&path, script);
        } else {
            fixture.catch_up("w");
            assert_eq!(read(&path, "lib/lib.txt"), "2\n");
        }
        let change = fixture.work("w", &[("a.txt", "both\n")]);
        assert_eq!(fixture.changed(&change), ["a.txt"]);
        assert!(
            fixture
                .with_site("w", |site| fixture.repo.changed_since(site, &change.commit))
                .unwrap()
                .is_empty()
        );
        assert_eq!(git(&fixture.home, &["rev-parse", &format!("{}:lib", fixture.stage(&change))]), bump);
        assert_eq!(fixture.remove("w", Some(&change)), None);
    }
}

#[test]
fn a_submodule_that_a_worker_adds_or_moves_on_is_there_for_the_check() {
    let fixture = with_submodule();
    let upstream = fixture.scratch.join("upstream");
    git(&fixture.home, &["clone", "--quiet", "lib", upstream.to_str().unwrap()]);
    commit(&upstream, "lib.txt", "2\n");
    let script = format!(
        "git -C lib fetch -q '{0}' HEAD:refs/remotes/origin/new; git -C lib checkout -q origin/new
         git -c protocol.file.allow=always submodule -q add '{0}' more",
        upstream.display()
    );
    fixture.sh(&fixture.worktree("w"), &script);
    let work = fixture.pin("w");
    let (merged, path) = (fixture.stage(&work), fixture.scratch.join("integration"));
    fixture.remove("w", Some(&work));
    fixture.repo.checkout_clean(&path, &merged).unwrap();
    assert_eq!([read(&path, "lib/lib.txt"), read(&path, "more/lib.txt")], ["2\n"; 2]);
}
