//! A run from start to end in repositories that git stores or checks out in other ways.

use octodeck_git::Tick;

use crate::fixture::{Fixture, commit, git, read, tick_one, write};

fn run_lands(fixture: &Fixture) {
    let path = fixture.set_up("w", "echo setup >made");
    fixture.sh(&path, "echo work >a.txt; git stash; git stash pop; git commit -qam Mine; echo work >b.txt");
    fixture.pin("w");
    commit(&fixture.home, "c.txt", "user\n");
    fixture.catch_up("w");
    commit(&fixture.home, "d.txt", "user\n");
    fixture.sh(&path, "echo more >>b.txt; git rebase -q --autostash trunk");
    let change = fixture.pin("w");
    assert_eq!(fixture.changed(&change), ["a.txt", "b.txt"]);
    let landed = fixture.land(&change, Some(&Tick { list: &fixture.home.join("todo.md"), apply: &tick_one }));
    fixture.repo.checkout_clean(&fixture.scratch.join("check"), &landed).unwrap();
    assert_eq!([read(&fixture.home, "b.txt"), fixture.status()], ["work\nmore\n", ""]);
    assert!(read(&fixture.home, "todo.md").starts_with("- [x] one"));
    assert_eq!(fixture.remove("w", Some(&change)), None);
    git(&fixture.home, &["fsck"]);
}

#[test]
fn with_sha_256() {
    run_lands(&Fixture::made_with(&["--object-format=sha256"]));
}

#[test]
fn with_a_split_index_and_no_reflogs() {
    let fixture = Fixture::new();
    git(&fixture.home, &["config", "core.splitIndex", "true"]);
    git(&fixture.home, &["config", "core.logAllRefUpdates", "false"]);
    run_lands(&fixture);
}

#[test]
fn with_a_sparse_checkout() {
    let fixture = Fixture::new();
    write(&fixture.home, "inside/file", "seen\n");
    commit(&fixture.home, "outside/file", "hidden\n");
    git(&fixture.home, &["sparse-checkout", "set", "--sparse-index", "inside"]);
    run_lands(&fixture);
    assert_eq!(fixture.show("trunk", "outside/file"), "hidden");
    assert!(!fixture.home.join("outside").exists());
}
