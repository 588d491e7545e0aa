use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::fixture::{Fixture, commit, git, read, write};

fn large() -> Fixture {
    let fixture = Fixture::new();
    (0..1200).for_each(|number| write(&fixture.home, &format!("src/file-{number}"), "x"));
    commit(&fixture.home, "a.txt", "large\n");
    fixture
}

fn identity(worktree: &Path) -> (u64, i64) {
    fs::metadata(worktree.join("src/file-1")).map(|file| (file.ino(), file.mtime_nsec())).unwrap()
}

#[test]
fn the_next_worktree_gets_a_merged_ones_files_and_nothing_else_of_it() {
    let fixture = large();
    let work = fixture.work("first", &[("b.txt", "work\n")]);
    let first = fixture.worktree("first");
    let before = identity(&first);
    fixture.land(&work, None);
    let after_report = "echo y > src/file-2; rm src/file-3; echo x > staged; git add staged; touch stray .env; git init -q inner";
    fixture.sh(&first, after_report);
    fixture.remove("first", Some(&work)).unwrap();
    commit(&fixture.home, "a.txt", "later\n");

    let second = fixture.worktree("second");
    assert_eq!(identity(&second), before);
    assert_eq!(git(&second, &["status", "--porcelain", "--ignored"]), "");
    assert_eq!([read(&second, "a.txt"), read(&second, "src/file-2")], ["later\n", "x"]);
    write(&second, "c.txt", "more\n");
    assert_eq!(fixture.changed(&fixture.pin("second")), ["c.txt"]);
}

#[test]
fn files_whose_changes_git_does_not_see_are_not_passed_on() {
    let fixture = large();
    let hidden = [
        "git update-index --assume-unchanged a.txt; echo hidden > a.txt",
        "git init -q src",
        "chmod 444 a.txt",
    ];
    for (number, script) in hidden.into_iter().enumerate() {
        let name = format!("run-{number}");
        let work = fixture.work(&name, &[("b.txt", &name)]);
        fixture.sh(&fixture.worktree(&name), script);
        fixture.land(&work, None);
        fixture.remove(&name, Some(&work));
        let next = fixture.worktree(&format!("after-{number}"));
        assert_eq!(
            fixture.sh(&next, "cat a.txt; find . -mindepth 2 -name .git; find a.txt -perm 444"),
            "large",
            "{script}"
        );
    }
}
