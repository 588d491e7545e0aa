//! Hooks, messages and signatures.

use std::process::Command;
use std::thread;
use std::time::Duration;

use octodeck_git::{Error, Message, Staged, Staging};

use crate::fixture::{Fixture, LIMIT, MESSAGE, commit, git, program, read, write};

const CONVENTIONAL: &str =
    r#"head -1 "$1" | grep -Eq '^(feat|chore): ' || { echo 'type may not be empty'; exit 1; }"#;

fn hook(fixture: &Fixture, name: &str, script: &str) {
    program(&fixture.home.join(".git/hooks").join(name), script);
}

#[track_caller]
fn assert_refused(fixture: &Fixture, by: &str, words: &str) {
    let outcome = fixture.try_pin("w");
    let is_so =
        matches!(&outcome, Err(Error::HookRefused { hook, output }) if *hook == by && output.contains(words));
    assert!(is_so, "{outcome:?}");
}

#[test]
fn pre_commit_sees_the_whole_change_once_and_a_refusal_loses_nothing() {
    let fixture = Fixture::new();
    let log = fixture.scratch.join("log");
    let script =
        format!("echo $(git branch --show-current) $(git diff --cached --name-only) >>'{}'", log.display());
    hook(&fixture, "pre-commit", &format!("{script}\n! git diff --cached | grep debugger"));
    let path = fixture.set_up("w", "touch from-setup");
    let head =
        fixture.sh(&path, "echo debugger >a.txt; git commit -qnam Mine; echo x >new; git rev-parse HEAD");
    assert_refused(&fixture, "pre-commit", "+debugger");
    assert_eq!(fixture.repo.head(&path).unwrap(), head);

    write(&path, "a.txt", "clean\n");
    assert_eq!(fixture.try_pin("w").unwrap(), fixture.try_pin("w").unwrap());
    assert_eq!(read(&fixture.scratch, "log"), "octodeck/w a.txt new\n".repeat(2));
}

#[test]
fn what_hooks_mend_is_kept_and_their_litter_is_not() {
    let fixture = Fixture::new();
    hook(
        &fixture,
        "pre-commit",
        "set -e; git stash create; echo formatted | tee a.txt b.txt; git add a.txt; echo $$ >.lintcache",
    );
    hook(&fixture, "commit-msg", r#"grep -q Change-Id "$1" || echo 'Change-Id: I1' >>"$1""#);
    for round in ["1", "2"] {
        let change = fixture.work("w", &[("a.txt", "ugly\n"), ("b.txt", "ugly\n"), ("c.txt", round)]);
        assert_eq!(fixture.changed(&change), ["a.txt", "b.txt", "c.txt"]);
        assert_eq!(["a.txt", "b.txt"].map(|file| fixture.show(&change.commit, file)), ["formatted"; 2]);
        assert!(
            fixture
                .with_site("w", |site| fixture.repo.changed_since(site, &change.commit))
                .unwrap()
                .is_empty()
        );
        assert_eq!(fixture.try_pin("w").unwrap().message.matches("Change-Id: I1").count(), 1);
    }
}

#[test]
fn a_refused_message_is_mended_by_a_new_commit() {
    let fixture = Fixture::new();
    hook(&fixture, "commit-msg", CONVENTIONAL);
    let path = fixture.worktree("w");
    assert!(
        fixture.try_pin("w").unwrap().message.starts_with("chore: "),
        "with nothing but a tick to commit"
    );
    write(&path, "a.txt", "work\n");
    assert_refused(&fixture, "commit-msg", "type may not be empty");
    fixture.sh(&path, "git commit -qnam wip");
    assert_refused(&fixture, "commit-msg", "type may not be empty");
    fixture.sh(&path, "git commit -q --allow-empty -m 'feat: work'");
    assert_eq!(fixture.try_pin("w").unwrap().message, "feat: work\n\nOctodeck-Run: r1\n");
}

#[test]
fn the_workers_words_and_trailers_are_kept_and_ours_cannot_be_forged() {
    let fixture = Fixture::new();
    let (path, body) = (fixture.worktree("w"), format!("{}\nOctodeck-Run: r9", "word ".repeat(60)));
    let ours = Message { body: Some(&body), ..MESSAGE };
    let pin = || {
        fixture.with_site("w", |site| fixture.repo.pin(site, &fixture.tip(), &ours, LIMIT)).unwrap().message
    };
    write(&path, "a.txt", "1\n");
    let default = pin();
    assert!(
        default.starts_with("Do the item\n\nword word") && default.ends_with("word\n\nOctodeck-Run: r1\n")
    );
    assert!(default.lines().all(|line| line.len() <= 72) && !default.contains("r9"), "{default}");

    fixture.sh(
        &path,
        "echo 2 >a.txt; git commit -qam 'feat: one' -m Why. -m 'Co-authored-by: A <a@b.c>\noctodeck-run: r2'
        echo 3 >a.txt; git commit -qam 'fix: two' -m 'Co-authored-by: A <a@b.c>'",
    );
    let expected = "feat: one\n\nWhy.\n\n* fix: two\n\nCo-authored-by: A <a@b.c>\nOctodeck-Run: r1\n";
    assert_eq!(pin(), expected);
    write(&path, "a.txt", "4\n");
    assert_eq!(pin(), expected);
}

#[test]
fn hooks_in_an_ignored_relative_folder_run_and_cannot_be_switched_off() {
    let fixture = Fixture::new();
    write(&fixture.home, ".husky/_/.gitignore", "*\n");
    program(&fixture.home.join(".husky/_/pre-commit"), r#"sh -e "$(dirname "$(dirname "$0")")/pre-commit""#);
    commit(&fixture.home, ".husky/pre-commit", "! grep debugger a.txt\n");
    git(&fixture.home, &["config", "core.hooksPath", ".husky/_"]);
    let path = fixture.worktree("w");
    assert!(!fixture.try_sh(&path, "echo debugger >a.txt; git commit -am Mine").status.success());
    write(&path, ".husky/_/pre-commit", "");
    assert_refused(&fixture, "pre-commit", "debugger");
    assert_eq!(fixture.changed(&fixture.work("w", &[("a.txt", "clean\n")])), ["a.txt"]);
}

#[test]
fn hooks_run_one_at_a_time() {
    let fixture = Fixture::new();
    let busy = fixture.scratch.join("busy");
    hook(&fixture, "pre-commit", &format!("mkdir '{0}' && sleep 0.1 && rmdir '{0}'", busy.display()));
    thread::scope(|scope| {
        for name in ["1", "2", "3", "4"] {
            let fixture = &fixture;
            scope.spawn(move || fixture.work(name, &[(name, "work\n")]));
        }
    });
}

#[test]
fn a_hook_that_hangs_is_stopped() {
    let fixture = Fixture::new();
    hook(&fixture, "pre-commit", "sleep 3600");
    write(&fixture.worktree("w"), "a.txt", "work\n");
    let outcome = fixture
        .with_site("w", |site| fixture.repo.pin(site, &fixture.tip(), &MESSAGE, Duration::from_millis(50)));
    assert!(matches!(outcome, Err(Error::HookRefused { output, .. }) if output.contains("stopped after")));
}

#[test]
fn the_landing_commit_is_signed_or_says_why_not() {
    let fixture = Fixture::new();
    let key = fixture.scratch.join("key");
    for (name, value) in
        [("commit.gpgSign", "yes"), ("gpg.format", "ssh"), ("user.signingKey", key.to_str().unwrap())]
    {
        git(&fixture.home, &["config", name, value]);
    }
    let change = fixture.work("w", &[("a.txt", "work\n")]);
    assert!(matches!(fixture.try_stage(&change, None), Err(Error::CannotSign(why)) if why.contains("key")));
    let unsigned = Staging {
        onto: &change.start,
        change: &change,
        checklists: &[],
        tick: None,
        message: "M",
        signs: false,
    };
    assert!(matches!(fixture.repo.stage(&unsigned), Ok(Staged::Commit(_))));

    let made = Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&key).status();
    assert!(made.expect("ssh-keygen is installed").success());
    assert!(
        git(&fixture.home, &["cat-file", "commit", &fixture.stage(&change)]).contains("BEGIN SSH SIGNATURE")
    );
}
