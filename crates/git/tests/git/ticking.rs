//! The tick in the item's commit and in the user's checkout, and finding done work again.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use octodeck_git::{Advance, Staged, Tick};

use crate::fixture::{Fixture, commit, git, open, read, tick_one, write};

fn land_ticked(fixture: &Fixture) -> String {
    let tick = Tick { list: &fixture.home.join("todo.md"), apply: &tick_one };
    fixture.land(&fixture.work("w", &[("a.txt", "work\n")]), Some(&tick))
}

#[test]
fn the_tick_is_in_the_commit_and_the_checkout_stays_clean() {
    let fixture = Fixture::new();
    let landed = land_ticked(&fixture);
    assert_eq!(fixture.show(&landed, "todo.md"), "- [x] one\n- [ ] two");
    assert_eq!(git(&fixture.home, &["diff-files", "--name-only"]), "");
    assert_eq!(fixture.status(), "");
}

#[test]
fn the_users_staged_and_unstaged_edits_stay_so_and_get_the_tick() {
    let fixture = Fixture::new();
    write(&fixture.home, "todo.md", "- [ ] one\n- [ ] staged\n");
    git(&fixture.home, &["add", "todo.md"]);
    write(&fixture.home, "todo.md", "- [ ] unstaged\n- [ ] one\n- [ ] staged\n");
    let landed = land_ticked(&fixture);
    assert_eq!(fixture.show(&landed, "todo.md"), "- [x] one\n- [ ] two");
    assert_eq!(fixture.show("", "todo.md"), "- [x] one\n- [ ] staged");
    assert_eq!(read(&fixture.home, "todo.md"), "- [ ] unstaged\n- [x] one\n- [ ] staged\n");
    assert_eq!(fixture.status(), "MM todo.md");
}

#[test]
fn a_tick_alone_is_a_commit_only_if_git_tracks_the_list() {
    let fixture = Fixture::new();
    let nothing = fixture.work("w", &[]);
    write(&fixture.home, "untracked.md", "- [ ] one\n");
    for list in [fixture.home.join("untracked.md"), fixture.scratch.join("outside.md")] {
        assert_eq!(
            fixture.try_stage(&nothing, Some(&Tick { list: &list, apply: &tick_one })).unwrap(),
            Staged::Empty
        );
        assert_eq!(fixture.repo.file_at(&fixture.tip(), &list).unwrap(), None);
    }
    let tick = Tick { list: &fixture.home.join("todo.md"), apply: &tick_one };
    let candidate = fixture.candidate(&nothing, Some(&tick));
    assert!(!candidate.has_work);

    fixture.repo.resolve_base(Some("night")).unwrap();
    let moved = fixture.repo.advance("night", &candidate.parent, &candidate.commit, Some(&tick));
    assert_eq!(moved.unwrap(), Advance::Moved);
    assert!(fixture.repo.file_at("night", tick.list).unwrap().unwrap().starts_with(b"- [x] one"));
    assert!(read(&fixture.home, "todo.md").starts_with("- [ ] one"));
}

#[test]
fn line_ends_and_links_are_kept() {
    for attributes in ["", "*.md text eol=crlf\n"] {
        let fixture = Fixture::new();
        write(&fixture.home, ".gitattributes", attributes);
        fs::remove_file(fixture.home.join("todo.md")).unwrap();
        symlink("specs/tasks.md", fixture.home.join("todo.md")).unwrap();
        commit(&fixture.home, "specs/tasks.md", "- [ ] one\r\n- [ ] two\r\n");
        let landed = land_ticked(&fixture);
        let stat = git(&fixture.home, &["show", "--numstat", "--format=", &landed]);
        assert_eq!(stat, "1\t1\ta.txt\n1\t1\tspecs/tasks.md");
        let stored = fixture.repo.file_at(&landed, &fixture.home.join("todo.md")).unwrap().unwrap();
        assert_eq!(
            [&stored[..], read(&fixture.home, "todo.md").as_bytes()],
            [b"- [x] one\r\n- [ ] two\r\n"; 2]
        );
        assert_eq!(fixture.status(), "");
    }
}

#[test]
fn work_lands_in_an_unlocked_git_crypt_repository() {
    let fixture = Fixture::new();
    assert!(
        Command::new("git-crypt")
            .arg("init")
            .current_dir(&fixture.home)
            .output()
            .expect("git-crypt is installed")
            .status
            .success()
    );
    write(&fixture.home, ".gitattributes", "todo.md filter=git-crypt\na.txt filter=git-crypt\n");
    git(&fixture.home, &["add", "--renormalize", "."]);
    commit(&fixture.home, "a.txt", "secret\n");
    assert_eq!(read(&fixture.worktree("w"), "a.txt"), "secret\n");
    let landed = land_ticked(&fixture);
    assert!(["a.txt", "todo.md"].iter().all(|file| fixture.show(&landed, file).contains("GITCRYPT")));
    let check = fixture.scratch.join("check");
    fixture.repo.checkout_clean(&check, &landed).unwrap();
    assert_eq!([read(&check, "a.txt"), read(&check, "todo.md")], ["work\n", "- [x] one\n- [ ] two\n"]);
    assert_eq!(fixture.status(), "");
}

fn land_run(fixture: &Fixture, run: &str) -> String {
    write(&fixture.home, run, "work\n");
    git(&fixture.home, &["add", run]);
    git(&fixture.home, &["commit", "-m", &format!("Do {run}\n\nOctodeck-Run: {run}")]);
    git(&fixture.home, &["rev-parse", "HEAD"])
}

fn landed(repo: &octodeck_git::Repo) -> String {
    let mut runs: Vec<_> =
        repo.landed_runs("trunk", "Octodeck-Run", 1_000_000_000_000).unwrap().into_keys().collect();
    runs.sort();
    runs.join(" ")
}

#[test]
fn done_work_is_known_through_reverts_and_rebases_and_in_a_clone() {
    let fixture = Fixture::new();
    let first = commit(&fixture.home, "b.txt", "to be dropped\n");
    let commits = ["r1", "r2", "r3", "r4"].map(|run| land_run(&fixture, run));
    assert_eq!(fixture.repo.landed_runs("trunk", "Octodeck-Run", 0).unwrap()["r2"], commits[1]);
    git(&fixture.home, &["revert", "--no-edit", &commits[0], &commits[1]]);
    git(&fixture.home, &["revert", "--no-edit", "HEAD"]);
    git(&fixture.home, &["revert", "--no-edit", "--reference", &commits[3]]);
    assert_eq!(landed(&fixture.repo), "r2 r3");

    git(&fixture.home, &["rebase", "--onto", &format!("{first}~"), &first]);
    assert_eq!(landed(&fixture.repo), "r2 r3");
    git(&fixture.scratch, &["clone", "--no-local", "my project", "team/clone"]);
    assert_eq!(landed(&open(&fixture.scratch.join("team/clone"))), "r2 r3");
}

#[test]
fn done_work_is_known_through_a_merge_or_squash_and_its_revert() {
    for how in ["--squash", "--no-ff"] {
        let fixture = Fixture::new();
        git(&fixture.home, &["switch", "-c", "night"]);
        let commits = ["r1", "r2", "r3"].map(|run| land_run(&fixture, run));
        git(&fixture.home, &["revert", "--no-edit", &commits[1]]);
        git(&fixture.home, &["switch", "trunk"]);
        git(&fixture.home, &["merge", "--no-commit", how, "night"]);
        git(&fixture.home, &["commit", "--no-edit"]);
        assert_eq!(landed(&fixture.repo), "r1 r3", "{how}");
        git(&fixture.home, &["revert", "--no-edit", "--mainline=1", "HEAD"]);
        assert_eq!(landed(&fixture.repo), "", "{how}");
    }
}
