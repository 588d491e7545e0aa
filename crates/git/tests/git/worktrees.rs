use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::thread;
use std::time::UNIX_EPOCH;

use octodeck_git::{Advance, Error, Message, Repo, Site};

use crate::fixture::{Fixture, LIMIT, MESSAGE, commit, git, git_command, read, stale_lock, wait_for, write};

#[test]
fn a_plain_folder_is_no_repository() {
    assert!(Repo::open(tempfile::tempdir().unwrap().path()).unwrap().is_none());
}

#[test]
fn the_base_is_the_checked_out_branch_or_a_clear_error() {
    let unborn = Fixture::unborn();
    assert!(matches!(unborn.repo.resolve_base(None), Err(Error::NoCommits)));
    assert!(matches!(unborn.repo.resolve_base(Some("night")), Err(Error::NoCommits)));
    commit(&unborn.home, "a.txt", "a\n");
    assert_eq!(unborn.repo.resolve_base(None).unwrap(), "trunk");

    let Fixture { repo, home, .. } = &unborn;
    git(home, &["checkout", "--detach"]);
    assert!(matches!(repo.resolve_base(None), Err(Error::DetachedHead)));
    assert_eq!(repo.resolve_base(Some("side/night")).unwrap(), "side/night");
    assert_eq!(repo.tip("side/night").unwrap(), unborn.tip());
}

#[test]
fn branch_names_are_judged_as_git_judges_them() {
    let fixture = Fixture::new();
    let names = "-f|--orphan=x|a..b|a b|HEAD|x.lock|a/.b|a/|/a|a//b|a~1|a^|a:b|a\nb|a.|é/日本|a=b|a@b|";
    for name in names.split('|') {
        let mut check = git_command(&fixture.home, &["check-ref-format", "--branch", name]);
        match fixture.repo.resolve_base(Some(name)) {
            Ok(_) => assert!(check.output().unwrap().status.success(), "{name:?}"),
            Err(Error::BadBranchName(_)) => assert!(!check.output().unwrap().status.success()),
            Err(other) => panic!("{name:?}: {other}"),
        }
    }
    assert!(matches!(fixture.repo.diff("--output=x", "HEAD", &[]), Err(Error::NoSuchObject(_))));
}

#[test]
fn the_tip_follows_commits_and_repacking_and_ignores_a_tag_of_the_same_name() {
    let fixture = Fixture::new();
    git(&fixture.home, &["tag", "trunk"]);
    for round in ["1", "2", "3"] {
        fixture.tip();
        let made = commit(&fixture.home, "a.txt", round);
        git(&fixture.home, &["gc", "--prune=now"]);
        assert_eq!(fixture.tip(), made);
        assert_eq!(fixture.repo.commit_id(&made).unwrap(), made);
    }
}

#[test]
fn many_worktrees_start_work_and_go_together() {
    let fixture = Fixture::new();
    thread::scope(|scope| {
        for index in 0..24 {
            let fixture = &fixture;
            scope.spawn(move || {
                let name = format!("w{index}");
                let merged = fixture.work(&name, &[(&name, "new\n")]);
                fixture.stage(&merged);
                assert_eq!(fixture.remove(&name, Some(&merged)), None);
            });
        }
    });
    fixture.assert_nothing_left();
}

#[test]
fn adding_again_keeps_the_work_and_restores_a_deleted_worktree() {
    let fixture = Fixture::new();
    fixture.work("w", &[("done.txt", "done\n")]);
    let path = fixture.worktree("w");
    write(&path, "a.txt", "edited\n");
    fs::remove_file(path.join(".git")).unwrap();
    assert!(!fixture.repo.add_worktree(&path, "octodeck/w", &fixture.tip()).unwrap());
    assert_eq!(read(&path, "a.txt"), "edited\n");

    fs::remove_dir_all(&path).unwrap();
    assert!(fixture.repo.add_worktree(&path, "octodeck/w", &fixture.tip()).unwrap());
    assert_eq!(read(&path, "done.txt"), "done\n");
}

#[test]
fn a_half_made_worktree_is_completed() {
    let fixture = Fixture::new();
    git(&fixture.home, &["worktree", "add", "--no-checkout", "-b", "octodeck/w", "../worktrees/w"]);
    assert_eq!(read(&fixture.worktree("w"), "a.txt"), "a\n");
}

#[test]
fn a_failed_checkout_leaves_nothing_behind() {
    let fixture = Fixture::new();
    commit(&fixture.home, ".gitattributes", "a.txt filter=broken\n");
    git(&fixture.home, &["config", "filter.broken.smudge", "false"]);
    git(&fixture.home, &["config", "filter.broken.required", "true"]);
    let path = fixture.scratch.join("worktrees/w");
    let error = fixture.repo.add_worktree(&path, "octodeck/w", &fixture.tip()).unwrap_err();
    assert!(error.to_string().contains("a.txt"), "{error}");
    fixture.assert_nothing_left();
}

#[test]
fn included_files_arrive_with_their_mode_and_are_never_committed() {
    let fixture = Fixture::new();
    write(&fixture.home, ".worktreeinclude", ".env\ncache/keep/\nnot-ignored\n");
    for file in [".env", "cache/keep/deep/key", "cache/other", "not-ignored"] {
        write(&fixture.home, file, "secret\n");
    }
    fs::set_permissions(fixture.home.join(".env"), Permissions::from_mode(0o600)).unwrap();

    let path = fixture.worktree("w");
    assert_eq!(fs::metadata(path.join(".env")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(read(&path, "cache/keep/deep/key"), "secret\n");
    assert!(!path.join("cache/other").exists() && !path.join("not-ignored").exists());

    write(&path, ".gitignore", "");
    let expected = [".gitignore", "a.txt", "b.txt", "todo.md"];
    let snapshot = fixture.repo.snapshot(&path).unwrap();
    assert_eq!(fixture.repo.file_at(&snapshot, &fixture.home.join(".env")).unwrap(), None);
    assert_eq!(fixture.files_in(&fixture.pin("w").commit), expected);
}

#[test]
fn a_project_may_be_a_subfolder() {
    let fixture = Fixture::new();
    write(&fixture.home, "apps/web/.worktreeinclude", "/.env\n");
    write(&fixture.home, "apps/web/.env", "secret\n");
    let repo = Repo::open(&fixture.home.join("apps/web")).unwrap().unwrap();
    let path = fixture.scratch.join("w");
    repo.add_worktree(&path, "octodeck/w", &fixture.tip()).unwrap();
    assert_eq!(repo.workdir_in(&path), path.join("apps/web"));
    assert_eq!(read(&path, "apps/web/.env"), "secret\n");
}

#[test]
fn pinning_commits_every_kind_of_change_with_or_without_an_identity() {
    let fixture = Fixture::new();
    commit(&fixture.home, "folder/file", "inside\n");
    let path = fixture.worktree("w");
    assert_eq!(fixture.pin("w").commit, fixture.tip());

    fs::remove_file(path.join("a.txt")).unwrap();
    write(&path, "a.txt/now a folder", "x\n");
    fs::remove_dir_all(path.join("folder")).unwrap();
    symlink("a.txt", path.join("folder")).unwrap();
    git(&path, &["mv", "b.txt", "c.txt"]);
    write(&path, "--force", "x\n");
    write(&path, "cache/ignored", "x\n");
    let message = Message { subject: "#1 \x1b[31mred\0", ..MESSAGE };
    let pinned = fixture
        .with_site("w", |site| fixture.repo.pin(site, &fixture.tip(), &message, LIMIT))
        .unwrap()
        .change;
    let expected = ["--force", ".gitignore", "a.txt/now a folder", "c.txt", "folder", "todo.md"];
    assert_eq!(fixture.files_in(&pinned.commit), expected);
    assert_eq!(git(&path, &["status", "--porcelain"]), "");
    assert_eq!(git(&path, &["log", "-1", "--format=%an: %s"]), "Octodeck: #1 [31mred");

    git(&fixture.home, &["config", "user.name", "Owner"]);
    git(&fixture.home, &["config", "user.email", "owner@example.com"]);
    let squashed = fixture.stage(&pinned);
    assert_eq!(git(&path, &["log", "-1", "--format=%an", &squashed]), "Owner");
}

#[test]
fn the_users_other_hooks_and_settings_change_nothing() {
    let fixture = Fixture::new();
    for hook in ["post-merge", "post-index-change", "post-checkout", "reference-transaction"] {
        write(&fixture.home, &format!(".git/hooks/{hook}"), "#!/bin/sh\nexit 1\n");
        let file = fixture.home.join(".git/hooks").join(hook);
        fs::set_permissions(file, Permissions::from_mode(0o755)).unwrap();
    }
    let settings = "core.ignoreStat=true log.showSignature=true core.splitIndex=true status.showUntrackedFiles=no \
        color.ui=always diff.noprefix=true diff.external=false merge.ff=false \
        merge.verifySignatures=true merge.autoStash=true branch.trunk.mergeOptions=--squash";
    for (key, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
        git(&fixture.home, &["config", key, value]);
    }
    let (base, merged) = (fixture.tip(), fixture.stage(&fixture.work("w", &[("a.txt", "n\n")])));
    assert_eq!(fixture.repo.advance("trunk", &base, &merged, None).unwrap(), Advance::Moved);
    assert_eq!(fixture.tip(), merged);
    let diff = fixture.repo.diff(&base, &merged, &[]).unwrap();
    assert!(diff.files[0].patch.starts_with("diff --git a/a.txt b/a.txt\n"));
}

#[test]
fn a_clean_checkout_has_the_commit_the_included_files_and_tagged_caches_only() {
    let fixture = Fixture::new();
    write(&fixture.home, ".worktreeinclude", ".env\n");
    write(&fixture.home, ".env", "mine\n");
    let path = fixture.scratch.join("check");
    fixture.repo.checkout_clean(&path, &fixture.tip()).unwrap();
    for file in ["a.txt", ".env", "litter", "cache/built", "target/CACHEDIR.TAG"] {
        write(&path, file, "left by a check\n");
    }
    let next = fixture.work("w", &[("b.txt", "next\n"), ("cache/helper.sh", "ignored\n")]).commit;
    fixture.repo.checkout_clean(&path, &next).unwrap();
    assert_eq!(git(&path, &["status", "--porcelain", "--ignored"]), "?? target/\n!! .env");
    assert_eq!([read(&path, "b.txt"), read(&path, ".env")], ["next\n", "mine\n"]);
    for _repeated in 0..2 {
        fixture.repo.remove_checkout(&path).unwrap();
    }
    fixture.remove("w", None);
    fixture.assert_nothing_left();
}

#[test]
fn a_clean_checkout_survives_stale_locks_a_broken_record_and_a_killed_git() {
    let fixture = Fixture::new();
    let (path, record) = (fixture.scratch.join("check"), fixture.home.join(".git/worktrees/check"));
    let check_out = |text: &str| {
        fixture.repo.checkout_clean(&path, &commit(&fixture.home, "a.txt", text)).unwrap();
        assert_eq!(read(&path, "a.txt"), text);
    };
    check_out("1");
    stale_lock(&record.join("index.lock"));
    check_out("2");
    write(&record, "index", "not an index");
    check_out("3");
    fs::remove_file(record.join("HEAD")).unwrap();
    check_out("4");
    fs::remove_dir_all(&record).unwrap();
    check_out("5");
    let killed = fixture.scratch.join("killed");
    fixture.on_checkout_of("a.txt", &format!("mkdir '{}' && kill -9 $PPID", killed.display()));
    check_out("6");
    wait_for(&killed);
}

#[test]
fn reusing_a_clean_checkout_takes_no_lock_that_the_users_git_shares() {
    let fixture = Fixture::new();
    let path = fixture.scratch.join("check");
    fixture.repo.checkout_clean(&path, &fixture.tip()).unwrap();
    write(&fixture.home, ".git/worktrees/check/MERGE_HEAD", &fixture.tip());
    let next = commit(&fixture.home, "a.txt", "next\n");
    // A lock file that comes and goes changes its folder's time.
    let shared = fs::File::open(fixture.home.join(".git")).unwrap();
    shared.set_modified(UNIX_EPOCH).unwrap();

    fixture.repo.checkout_clean(&path, &next).unwrap();
    assert_eq!(shared.metadata().unwrap().modified().unwrap(), UNIX_EPOCH);
    assert_eq!([fixture.repo.head(&path).unwrap(), read(&path, "a.txt")], [&next, "next\n"]);
    assert!(!fixture.home.join(".git/worktrees/check/MERGE_HEAD").exists());
}

#[test]
fn starting_afresh_saves_and_drops_the_work_but_never_in_the_users_checkout() {
    let fixture = Fixture::new();
    fixture.work("w", &[("a.txt", "work\n"), ("cache/output", "ignored\n")]);
    let path = fixture.worktree("w");
    fixture.sh(&path, "git switch -qc elsewhere; echo x >litter");
    let tip = commit(&fixture.home, "b.txt", "moved\n");
    fixture.with_site("w", |site| fixture.repo.start_afresh(site, &tip, "w")).unwrap();
    assert_eq!(fixture.repo.tip("octodeck/w").unwrap(), tip);
    assert_eq!(git(&path, &["status", "--short", "--branch", "--ignored"]), "## octodeck/w");
    assert_eq!(fixture.show("refs/octodeck/saved/w", "litter"), "x");
    assert_eq!(fixture.show("elsewhere", "a.txt"), "work");

    let site = Site { worktree: &fixture.home, branch: "trunk", base: "trunk" };
    assert!(matches!(fixture.repo.start_afresh(&site, &tip, "w"), Err(Error::NotAWorktree(_))));
}

#[test]
fn a_branch_named_octodeck_is_not_in_the_way() {
    let fixture = Fixture::new();
    assert_eq!(fixture.repo.branch_prefix().unwrap(), "octodeck/");
    git(&fixture.home, &["branch", "octodeck"]);
    let branch = format!("{}w", fixture.repo.branch_prefix().unwrap());
    fixture.repo.add_worktree(&fixture.scratch.join("w"), &branch, &fixture.tip()).unwrap();
    assert_eq!(fixture.repo.branches().unwrap(), ["octodeck", "trunk"]);
    assert!(fixture.repo.has_branch(&branch).unwrap() && !fixture.repo.has_branch("mian").unwrap());
    assert!(matches!(fixture.repo.has_branch("a b"), Err(Error::BadBranchName(_))));
}

#[test]
fn stale_locks_on_a_runs_own_branch_and_index_hold_up_nothing() {
    let fixture = Fixture::new();
    let path = fixture.worktree("w");
    write(&path, "a.txt", "work\n");
    for lock in ["worktrees/w/index.lock", "worktrees/w/HEAD.lock", "refs/heads/octodeck/w.lock"] {
        stale_lock(&fixture.home.join(".git").join(lock));
    }
    assert_eq!(fixture.changed(&fixture.pin("w")), ["a.txt"]);
}

#[test]
fn recovery_clears_our_leftovers_and_keeps_the_users_worktrees() {
    let fixture = Fixture::new();
    let records = fixture.home.join(".git/worktrees");
    git(&fixture.home, &["worktree", "add", "--detach", "../unmounted"]);
    fs::remove_dir_all(fixture.scratch.join("unmounted")).unwrap();
    let (kept, _) = (fixture.worktree("kept"), fixture.worktree("half-made"));
    write(&records, "half-made/commondir", "");
    write(&fixture.home, ".git/octodeck-removing-old/HEAD", "");
    write(&fixture.scratch, "worktrees/old.removing/file", "");
    write(&fixture.scratch, "our state/scratch/octodeck-scratch-1/index", "");
    stale_lock(&fixture.home.join(".git/octodeck-deleting-branch"));
    stale_lock(&fixture.home.join(".git/packed-refs.lock"));

    fixture.repo.recover(&fixture.scratch.join("worktrees"));
    assert_eq!(git(&fixture.home, &["worktree", "list"]).lines().count(), 3);
    assert_eq!(fixture.repo.head(&kept).unwrap(), fixture.tip());
    let left = "my project/.git/octodeck-removing-old|my project/.git/packed-refs.lock|\
        worktrees/old.removing|our state/scratch/octodeck-scratch-1";
    for path in left.split('|') {
        assert!(!fixture.scratch.join(path).exists(), "{path}");
    }
}
