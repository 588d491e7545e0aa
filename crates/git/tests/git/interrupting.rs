//! An advance while the user's git is at work, or with ours failing or killed.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command};
use std::sync::{Once, OnceLock};
use std::thread;

use octodeck_git::{Advance, Candidate, Site, Tick};

use crate::fixture::{
    Fixture, LIMIT, MESSAGE, commit, git, git_command, open, program, read, tick_one, wait_for, write,
};

/// Changes `a.txt`, deletes `b.txt`, ticks the list, and adds `new/file` and then `z.txt`.
fn candidate(fixture: &Fixture) -> Candidate {
    fs::remove_file(fixture.worktree("w").join("b.txt")).unwrap();
    let change = fixture.work("w", &[("a.txt", "a\nwork\n"), ("new/file", "work\n"), ("z.txt", "work\n")]);
    fixture.candidate(&change, Some(&Tick { list: &fixture.home.join("todo.md"), apply: &tick_one }))
}

fn advance(fixture: &Fixture, to: &Candidate) -> octodeck_git::Result<Advance> {
    let tick = Tick { list: &fixture.home.join("todo.md"), apply: &tick_one };
    fixture.repo.advance("trunk", &to.parent, &to.commit, Some(&tick))
}

/// Runs `script` the first time that git is about to write `file`.
fn once_on(fixture: &Fixture, file: &str, script: &str) {
    let once = format!(
        "if mkdir '{}/reached' 2>/dev/null; then {script}; fi </dev/null >&2",
        fixture.scratch.display()
    );
    fixture.on_checkout_of(file, &once);
}

fn until_released(fixture: &Fixture) -> String {
    format!("until [ -e '{0}/release' ] || [ ! -e '{0}' ]; do sleep 0.01; done", fixture.scratch.display())
}

#[test]
fn a_switch_that_is_under_way_never_gets_the_work() {
    for (leaving, going_to) in [("trunk", "old"), ("old", "trunk")] {
        let fixture = Fixture::new();
        commit(&fixture.home, "slow", "old\n");
        git(&fixture.home, &["branch", "old"]);
        let old = fixture.tip();
        commit(&fixture.home, "slow", "new\n");
        let to = candidate(&fixture);
        git(&fixture.home, &["switch", leaving]);
        once_on(&fixture, "slow", &until_released(&fixture));
        thread::scope(|scope| {
            scope.spawn(|| git(&fixture.home, &["switch", going_to]));
            wait_for(&fixture.scratch.join("reached"));
            let advancing = scope.spawn(|| while advance(&fixture, &to).unwrap() != Advance::Moved {});
            write(&fixture.scratch, "release", "");
            advancing.join().unwrap();
        });
        assert_eq!(git(&fixture.home, &["rev-parse", "trunk", "old"]), format!("{}\n{old}", to.commit));
        assert_eq!(git(&fixture.home, &["status", "--short", "--branch"]), format!("## {going_to}"));
    }
}

#[test]
fn files_are_put_back_when_the_user_moves_on_or_git_fails_halfway() {
    let user = "env -u GIT_INDEX_FILE git -c user.name=U -c user.email=u@example.com";
    let interruptions = [
        format!("{user} switch -c other"),
        format!("{user} update-ref HEAD $({user} commit-tree -p HEAD -m Mine HEAD^{{tree}})"),
        "touch .git/HEAD.lock".to_owned(),
        "kill -9 $PPID".to_owned(),
    ];
    for interruption in interruptions {
        let fixture = Fixture::new();
        let to = candidate(&fixture);
        fixture.sh(&fixture.home, "echo staged >mine; git add mine; echo '- [ ] three' >>todo.md");
        let before = fixture.status();
        once_on(&fixture, "z.txt", &interruption);
        let outcome = advance(&fixture, &to);
        assert!(!matches!(outcome, Ok(Advance::Moved)), "{interruption}");
        assert_eq!(fixture.status(), before, "{interruption}: {outcome:?}");
        assert!(
            read(&fixture.home, "todo.md").starts_with("- [ ] one") && !fixture.home.join("new").exists()
        );
        assert_eq!(git(&fixture.home, &["branch", "--contains", &to.commit]), "");

        let _ = fs::remove_file(fixture.home.join(".git/HEAD.lock"));
        fixture.land(&fixture.pin("w"), None);
        assert_eq!(fixture.status(), before, "{interruption}");
    }
}

/// A rebase that runs `stall` when it has read HEAD, and has yet to take a lock or leave any trace.
fn slow_rebase(fixture: &Fixture, stall: &str) -> Child {
    program(&fixture.home.join(".git/hooks/pre-rebase"), &format!("touch ../reached; {stall}"));
    let rebase = git_command(&fixture.home, &["rebase", "-q", "--force-rebase", "HEAD~"]).spawn().unwrap();
    wait_for(&fixture.scratch.join("reached"));
    rebase
}

#[test]
fn a_git_that_has_only_read_so_far_is_waited_for() {
    let fixture = Fixture::new();
    commit(&fixture.home, "mine", "mine\n");
    let to = candidate(&fixture);
    let mut rebase = slow_rebase(&fixture, &until_released(&fixture));
    let named = format!("git rebase (process {})", rebase.id());
    assert!(matches!(advance(&fixture, &to), Ok(Advance::InTheWay(why)) if why.starts_with(&named)));
    write(&fixture.scratch, "release", "");
    assert!(rebase.wait().unwrap().success());
    assert_eq!(fixture.status(), "");
}

#[test]
fn a_git_that_starts_under_our_lock_cannot_bring_back_what_it_read() {
    let fixture = Fixture::new();
    commit(&fixture.home, "mine", "mine\n");
    let to = candidate(&fixture);
    let stall = format!("until [ $(git rev-parse trunk) = {} ]; do sleep 0.01; done; sleep 0.3", to.commit);
    let rebase = OnceLock::new();
    let apply = |text: &[u8]| {
        rebase.get_or_init(|| slow_rebase(&fixture, &stall));
        tick_one(text)
    };
    let tick = Tick { list: &fixture.home.join("todo.md"), apply: &apply };
    assert_eq!(fixture.repo.advance("trunk", &to.parent, &to.commit, Some(&tick)).unwrap(), Advance::Moved);
    assert!(!rebase.into_inner().unwrap().wait().unwrap().success());
    assert_eq!(git(&fixture.home, &["status", "--short", "--branch"]), "## trunk");
    assert_eq!(fixture.tip(), to.commit);
}

/// An advance whose user runs `script` between its look at the checkout and its lock.
/// It ends, as if by a crash, once the branch has moved.
fn advance_overtaken_by(fixture: &Fixture, to: &Candidate, script: &str) -> Option<Advance> {
    // A staged list is ticked in just that gap.
    fixture.sh(&fixture.home, "echo '- [ ] staged' >>todo.md; git add todo.md; : >todo.md");
    let gap = Once::new();
    let apply = |text: &[u8]| {
        assert_ne!(fixture.tip(), to.commit, "the crash");
        gap.call_once(|| _ = fixture.sh(&fixture.home, script));
        tick_one(text)
    };
    let tick = Tick { list: &fixture.home.join("todo.md"), apply: &apply };
    let advance = || fixture.repo.advance("trunk", &to.parent, &to.commit, Some(&tick));
    catch_unwind(AssertUnwindSafe(advance)).ok().map(Result::unwrap)
}

#[test]
fn a_crash_keeps_the_tick_of_a_list_that_git_was_rewriting_just_before() {
    let fixture = Fixture::new();
    let to = candidate(&fixture);
    assert_eq!(advance_overtaken_by(&fixture, &to, "git checkout -q HEAD -- todo.md"), None);
    fixture.repo.recover(&fixture.scratch.join("worktrees"));
    assert_eq!(read(&fixture.home, "todo.md"), "- [x] one\n- [ ] two\n");
    assert_eq!(fixture.status(), "");
}

#[test]
fn a_conflict_that_arises_at_the_last_moment_stays_the_users_to_resolve() {
    for file in ["todo.md", "notes.md"] {
        let fixture = Fixture::new();
        commit(&fixture.home, file, "- [ ] one\n- [ ] old\n");
        fixture.sh(&fixture.home, &format!("echo stashed >>{file}; git stash -q"));
        commit(&fixture.home, file, "- [ ] one\n- [ ] new\n");
        let to = candidate(&fixture);
        let outcome = advance_overtaken_by(&fixture, &to, "git reset -q --hard; ! git stash pop");
        assert!(matches!(outcome, Some(Advance::InTheWay(_))), "{file}: {outcome:?}");
        assert_eq!((fixture.tip(), fixture.status()), (to.parent, format!("UU {file}")));
    }
}

/// The test below runs this in a process of its own, which it can kill.
fn act_as_daemon(order: &str) {
    let [home, from, to] = order.split('\n').collect::<Vec<_>>()[..] else { panic!("{order}") };
    let list = std::path::Path::new(home).join("todo.md");
    let apply = |text: &[u8]| {
        if git(home.as_ref(), &["rev-parse", "trunk"]) == to {
            fs::create_dir(list.with_file_name("../reached")).unwrap();
            loop {
                thread::park();
            }
        }
        tick_one(text)
    };
    open(home.as_ref()).advance("trunk", from, to, Some(&Tick { list: &list, apply: &apply })).unwrap();
}

#[test]
fn an_advance_is_picked_up_after_the_daemon_was_killed() {
    if let Ok(order) = std::env::var("ADVANCE_TO_KILL") {
        return act_as_daemon(&order);
    }
    for moment in ["writing files", "ref moved", "ref moved, and the user deleted our lock"] {
        let fixture = Fixture::new();
        let to = candidate(&fixture);
        if moment == "writing files" {
            once_on(&fixture, "z.txt", &until_released(&fixture));
        }
        let mut daemon = Command::new(std::env::current_exe().unwrap())
            .arg("an_advance_is_picked_up_after_the_daemon_was_killed")
            .env("ADVANCE_TO_KILL", format!("{}\n{}\n{}", fixture.home.display(), to.parent, to.commit))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_for(&fixture.scratch.join("reached"));
        daemon.kill().unwrap();
        daemon.wait().unwrap();

        write(&fixture.home, "todo.md", "- [ ] meanwhile\n- [ ] one\n- [ ] two\n");
        let mut expected = " M todo.md";
        if moment.ends_with("lock") {
            fs::remove_file(fixture.home.join(".git/index.lock")).unwrap();
            fixture.sh(&fixture.home, "echo staged >mine; git add mine");
            expected = "A  mine\n M todo.md";
        } else if moment == "writing files" {
            assert!(
                matches!(advance(&fixture, &to), Ok(Advance::InTheWay(why)) if why.contains("earlier git"))
            );
            write(&fixture.scratch, "release", "");
        }
        fixture.repo.recover(&fixture.scratch.join("worktrees"));
        assert_eq!(fixture.status(), expected, "{moment}");
        assert_eq!(advance(&fixture, &to).unwrap(), Advance::Moved);
        assert_eq!(fixture.status(), expected, "{moment}");
        assert_eq!(read(&fixture.home, "todo.md"), "- [ ] meanwhile\n- [x] one\n- [ ] two\n", "{moment}");
        assert!(git_command(&fixture.home, &["add", "todo.md"]).status().unwrap().success());
    }
}

#[test]
fn a_pin_is_picked_up_after_the_daemon_was_killed_in_a_hook() {
    if let Ok(home) = std::env::var("PIN_TO_KILL") {
        let worktree = &std::path::Path::new(&home).with_file_name("worktrees/w");
        let site = Site { worktree, branch: "octodeck/w", base: "trunk" };
        return drop(open(home.as_ref()).pin(&site, "trunk", &MESSAGE, LIMIT));
    }
    let fixture = Fixture::new();
    fixture.sh(&fixture.worktree("w"), "echo work >a.txt; git commit -qam 'feat: mine'");
    let hook = r#"[ -z "$PIN_TO_KILL" ] || kill -9 "$(cat ../../daemon)""#;
    program(&fixture.home.join(".git/hooks/pre-commit"), hook);
    let daemon = Command::new("sh")
        .args(["-c", r#"echo $$ >daemon; exec "$0" a_pin_is_picked_up_after"#])
        .arg(std::env::current_exe().unwrap())
        .current_dir(&fixture.scratch)
        .env("PIN_TO_KILL", &fixture.home)
        .output();
    assert_eq!(daemon.unwrap().status.code(), None);
    let pinned = fixture.try_pin("w").unwrap();
    assert_eq!(fixture.changed(&pinned.change), ["a.txt"]);
    assert!(pinned.message.starts_with("feat: mine"));
}
