//! What counts as the worker's change, whatever it or `setup` did in the worktree.

use std::fs;

use octodeck_git::Error;

use crate::fixture::{Fixture, commit, git, read, write};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n";
const SETUP: &str = "ln -s /usr node_modules; mkdir gen; echo x >gen/a; rm b.txt; chmod +x a.txt
    sed s/1/setup/ lock >new; mv new lock; git init -q tool; echo x >tool/file";

fn with_setup() -> (Fixture, std::path::PathBuf) {
    let fixture = Fixture::new();
    commit(&fixture.home, "lock", LINES);
    let path = fixture.set_up("w", SETUP);
    (fixture, path)
}

#[test]
fn what_setup_left_is_no_work_and_no_reason_to_save() {
    let (fixture, path) = with_setup();
    assert_eq!(fixture.pin("w").commit, fixture.tip());
    fixture.sh(
        &path,
        "echo x >gen/a; ln -sfn /usr node_modules; git add node_modules gen lock; git commit -qam All",
    );
    assert_eq!(fixture.pin("w").commit, fixture.tip());
    assert_eq!(fixture.remove("w", None), None);
}

#[test]
fn of_a_file_that_setup_changed_only_the_workers_lines_land() {
    let (fixture, path) = with_setup();
    fixture.sh(&path, "echo worker >>lock; echo worker >gen/a");
    fixture.repo.note_set_up(&path).unwrap();
    let change = fixture.pin("w");
    assert_eq!(fixture.changed(&change), ["gen/a", "lock"]);
    assert_eq!(fixture.show(&change.commit, "lock"), format!("{LINES}worker"));
    assert_eq!(fixture.pin("w"), change);
    assert!(
        fixture.with_site("w", |site| fixture.repo.changed_since(site, &change.commit)).unwrap().is_empty()
    );

    commit(&fixture.home, "other.txt", "moved\n");
    fixture.catch_up("w");
    assert!(read(&path, "lock").starts_with("setup") && path.join("node_modules").exists());
    let change = fixture.pin("w");
    assert_eq!(fixture.changed(&change), ["gen/a", "lock"]);
    assert_eq!(fixture.remove("w", Some(&change)), None);
}

#[test]
fn what_setup_committed_is_no_work() {
    let fixture = Fixture::new();
    let path = fixture.set_up("w", "echo x >a.txt; echo x >made; git add .; git commit -qm Setup");
    write(&path, "mine", "work\n");
    let pinned = fixture.try_pin("w").unwrap();
    assert_eq!(fixture.changed(&pinned.change), ["mine"]);
    assert!(!pinned.message.contains("Setup"), "{}", pinned.message);
}

#[test]
fn the_base_may_commit_what_setup_had_written() {
    for take_in in ["", "git add .; git commit -qm Mine; git merge -q --no-edit trunk"] {
        let fixture = Fixture::new();
        let path = fixture.set_up("w", "echo new | tee a.txt made");
        write(&path, "mine", "work\n");
        write(&fixture.home, "made", "new\n");
        commit(&fixture.home, "a.txt", "new\n");
        match take_in {
            "" => fixture.catch_up("w"),
            script => fixture.sh(&path, script),
        };
        assert_eq!(fixture.changed(&fixture.pin("w")), ["mine"], "{take_in}");
    }
}

#[test]
fn only_the_workers_change_lands_whatever_it_does_to_history() {
    let mine = "echo work >mine; git add mine; git commit -qm Mine";
    let scripts = [
        format!("{mine}; git merge -q --no-edit trunk"),
        format!("{mine}; git merge -q --no-commit trunk"),
        format!("{mine}; git rebase -q trunk"),
        format!("git merge -q trunk; {mine}"),
        format!("{mine}; git reset -q --soft trunk; git commit -qm Squashed"),
        format!("git reset -q --hard HEAD~; {mine}"),
        format!("git reset -q --hard feature; {mine}"),
        format!("{mine}; git rebase -q --onto feature HEAD~"),
        format!("git switch -qc own; {mine}; git tag backup"),
        format!("{mine}; git switch -q --detach"),
        format!("git switch -q --detach feature; {mine}"),
        "echo work >mine; git add mine; git commit -q --amend -m Amended".to_owned(),
        "git switch -q feature; echo work >mine".to_owned(),
        "git switch -q old; echo work >mine".to_owned(),
        "git switch -q --ignore-other-worktrees trunk; echo work >mine".to_owned(),
    ];
    for script in scripts {
        let fixture = Fixture::new();
        git(&fixture.home, &["branch", "old"]);
        git(&fixture.home, &["switch", "-c", "feature"]);
        commit(&fixture.home, "feature.txt", "not for trunk\n");
        git(&fixture.home, &["switch", "trunk"]);
        commit(&fixture.home, "b.txt", "before the run\n");
        let path = fixture.worktree("w");
        commit(&fixture.home, "a.txt", "during the run\n");
        fixture.sh(&path, &script);
        let others = || git(&fixture.home, &["rev-parse", "trunk", "feature", "old"]);
        let before = others();

        let change = fixture.pin("w");
        assert_eq!(fixture.changed(&change), ["mine"], "{script}");
        assert_eq!(fixture.pin("w"), change, "{script}");
        assert_eq!(git(&path, &["status", "--short", "--branch"]), "## octodeck/w", "{script}");
        assert_eq!(others(), before, "{script}");
        let staged = fixture.stage(&change);
        assert_eq!(git(&fixture.home, &["diff", "--name-only", "trunk", &staged]), "mine", "{script}");
        assert_eq!(fixture.remove("w", Some(&change)), None, "{script}");
    }
}

#[test]
fn a_secret_stays_out_when_the_worker_merged_the_base_before_or_after_the_amend() {
    for is_merged_first in [true, false] {
        let fixture = Fixture::new();
        let secret = || commit(&fixture.home, "secret.txt", "key\n");
        if !is_merged_first {
            secret();
        }
        let path = fixture.worktree("w");
        commit(&path, "mine", "work\n");
        if is_merged_first {
            secret();
            fixture.sh(&path, "git merge -q --no-edit trunk");
        }
        git(&fixture.home, &["mv", "secret.txt", "public.txt"]);
        write(&fixture.home, "public.txt", "nothing to hide\n");
        git(&fixture.home, &["commit", "--all", "--amend", "--no-edit"]);
        if !is_merged_first {
            fixture.sh(&path, "git merge -q --no-edit trunk");
        }
        let staged = fixture.stage(&fixture.pin("w"));
        assert_eq!(git(&fixture.home, &["diff", "--name-only", "trunk", &staged]), "mine");
    }
}

#[test]
fn a_branch_that_the_worker_merged_on_purpose_is_its_work() {
    let fixture = Fixture::new();
    fixture.work("feature", &[("feature.txt", "wanted\n")]);
    fixture.sh(&fixture.worktree("w"), "git merge -q octodeck/feature");
    assert_eq!(fixture.changed(&fixture.pin("w")), ["feature.txt"]);
}

#[test]
fn a_worker_that_left_commits_behind_is_sent_back_for_them() {
    let fixture = Fixture::new();
    let path = fixture.worktree("w");
    commit(&path, "one", "1\n");
    fixture.sh(&path, "git switch -q --detach trunk; echo 2 >two");
    assert!(matches!(fixture.try_pin("w"), Err(error @ Error::LeftBranch(_)) if error.is_refusal()));
    fixture.sh(&path, "git switch -q octodeck/w");
    assert_eq!(fixture.changed(&fixture.pin("w")), ["one", "two"]);
}

#[test]
fn a_worktree_of_version_0_1_still_pins() {
    let fixture = Fixture::new();
    let (path, _) = (fixture.scratch.join("worktrees/w"), fixture.start("w"));
    git(&fixture.home, &["worktree", "add", "-b", "octodeck/w", "../worktrees/w"]);
    write(&fixture.home, ".git/worktrees/w/octodeck-ready", "");
    let reported = commit(&path, "a.txt", "work\n");
    let changed = || fixture.with_site("w", |site| fixture.repo.changed_since(site, &reported)).unwrap();
    assert!(changed().is_empty());
    write(&path, "more", "work\n");
    assert_eq!(fixture.worktree("w"), path);
    assert_eq!(changed(), ["more"]);
    assert_eq!(fixture.changed(&fixture.pin("w")), ["a.txt", "more"]);
}

#[test]
fn a_fix_after_the_report_is_noticed() {
    let fixture = Fixture::new();
    let (pinned, path) = (fixture.work("w", &[("a.txt", "work\n")]).commit, fixture.worktree("w"));
    let changed = || fixture.with_site("w", |site| fixture.repo.changed_since(site, &pinned)).unwrap();
    commit(&path, "a.txt", "fixed\n");
    write(&path, "large", &"x".repeat(11_000_000));
    assert_eq!(changed(), ["a.txt", "large"]);
    fs::remove_dir_all(&path).unwrap();
    assert!(changed().is_empty());
}

#[test]
fn ignored_files_that_the_worker_added_are_named_sources_first() {
    let fixture = Fixture::new();
    commit(&fixture.home, ".gitignore", "lib/\nnode_modules/\n*.log\n");
    let path = fixture.set_up("w", "mkdir lib; touch lib/from-setup.sh");
    let logs = (0..30).map(|number| format!("{number}.log"));
    for file in logs.chain(["src/lib/helper.sh", "lib/new.sh", "node_modules/x/index.js"].map(Into::into)) {
        write(&path, &file, "");
    }
    let named = fixture.repo.ignored_additions(&path).unwrap();
    assert_eq!(named[..4], ["node_modules/", "lib/new.sh", "src/lib/helper.sh", "0.log"]);
    assert_eq!(named.len(), 20);
}

#[test]
fn a_soft_reset_or_a_resolved_conflict_in_the_file_that_the_base_changed_undoes_nothing() {
    let keep_own = "git merge -q trunk || git checkout --ours lock; git commit -qam Resolved";
    for (line, script, expected) in [("1", "git reset -q --soft trunk", "user"), ("8", keep_own, "1")] {
        let fixture = Fixture::new();
        commit(&fixture.home, "lock", LINES);
        let path = fixture.worktree("w");
        commit(&path, "lock", &LINES.replace('8', "worker"));
        commit(&fixture.home, "lock", &LINES.replace(line, "user"));
        fixture.sh(&path, script);
        let landed = fixture.show(&fixture.stage(&fixture.pin("w")), "lock");
        assert!(landed.starts_with(expected) && landed.ends_with("worker"), "{script}: {landed}");
    }
}
