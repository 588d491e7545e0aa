//! Starting, ending and losing a terminal.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use octodeck_terminal::{
    Error, Screen, Spec, Status, clean_up_lost, kill, last_screen, screen_text, status, stop,
};
use rustix::process::Signal;

use crate::fixture::{Terminal, eventually, is_running};

/// One child that ignores every polite signal, and one that left the session and lost its parent.
const STUBBORN_TREE: &str = r#"
    bash -c 'trap "" TERM HUP; echo $$ > deaf; exec sleep 1000' &
    (setsid bash -c 'echo $$ > escaped; exec sleep 1000' &)
    read -r"#;

#[test]
fn the_program_gets_its_folder_environment_and_size() {
    let terminal = Terminal::unstarted();
    assert_eq!(status(&terminal.dir), Status::NeverStarted);
    let script = r#"echo "$GIVEN|${HOME-unset}|$TERM|$(stty size)"; ls; exit 7"#;
    terminal
        .spawn(&Spec {
            env: vec![("GIVEN".into(), "$(a) b".into())],
            env_remove: vec!["HOME".into()],
            ..terminal.spec(&["bash", "-c", script])
        })
        .unwrap();
    let exit = terminal.wait_for_exit();
    assert_eq!((exit.code, exit.signal, exit.stopped), (Some(7), None, false));
    assert_eq!(terminal.text(), "$(a) b|unset|xterm-256color|24 80\nterminal");
}

#[test]
fn a_failed_start_says_why_and_leaves_nothing_running() {
    let terminal = Terminal::unstarted();
    fs::write(terminal.scratch.path().join("notes"), "").unwrap();
    let cases = [
        (terminal.spec(&["no-such-agent"]), "cannot run `no-such-agent`: no such program"),
        (terminal.spec(&["./notes"]), "cannot run `./notes`: Permission denied"),
        (
            Spec { env: [("PATH".into(), ".".into())].into(), ..terminal.spec(&["notes"]) },
            "cannot run `notes`: no such program on PATH that you may run",
        ),
        (terminal.spec(&[]), "there is no program to run"),
        (terminal.spec(&["echo", "a\0b"]), "nul byte"),
        (Spec { cwd: "/no/such".into(), ..terminal.spec(&["true"]) }, "the folder /no/such does not exist"),
    ];
    for (spec, reason) in cases {
        let error = terminal.spawn(&spec).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
        assert_eq!(status(&terminal.dir), Status::NeverStarted);
        assert!(!terminal.dir.join("holder.sock").exists());
    }
}

#[test]
fn only_one_of_several_holders_gets_a_folder() {
    let terminal = Terminal::unstarted();
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let tries = [(); 4].map(|()| scope.spawn(|| terminal.spawn(&terminal.spec(&["cat"]))));
        tries.into_iter().map(|attempt| attempt.join().unwrap()).collect()
    });
    let pids: Vec<_> = outcomes.iter().flatten().collect();
    assert_eq!(pids.len(), 1);
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Err(Error::AlreadyRunning))).count(), 3);
    assert_eq!(status(&terminal.dir), Status::Live { pid: *pids[0] });
}

#[test]
fn a_deep_folder_works_and_is_private() {
    let mut terminal = Terminal::unstarted();
    terminal.dir = terminal.dir.join("deep".repeat(60));
    terminal.start("echo hello; cat");
    terminal.wait_for("hello");
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&terminal.dir), 0o700);
    for entry in fs::read_dir(&terminal.dir).unwrap() {
        assert_eq!(mode(&entry.unwrap().path()), 0o600);
    }
}

#[test]
fn the_program_inherits_no_descriptor_and_no_ignored_signal() {
    let terminal = Terminal::unstarted();
    let careless = terminal.scratch.path().join("careless");
    let script = format!("trap '' INT HUP; exec 7</dev/null; exec {:?} \"$@\"", crate::fixture::holder_exe());
    // Written by another process, so that no fork of ours holds the file open while it is executed.
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0"; chmod +x "$0""#;
    assert!(Command::new("sh").args(["-c", write]).arg(&careless).arg(script).status().unwrap().success());
    let pid = octodeck_terminal::spawn(&careless, &terminal.dir, &terminal.spec(&["cat"])).unwrap().pid;
    let open = || fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
    eventually("only the standard descriptors", || (open() == 3).then_some(()));
    terminal.type_in("\x03");
    assert_eq!(terminal.wait_for_exit().signal.as_deref(), Some("SIGINT"));
}

#[test]
fn every_kind_of_end_takes_the_whole_tree_and_nothing_else() {
    let mut namesake = Command::new("sleep").arg("1000").spawn().unwrap();
    type End = fn(&Terminal);
    let ends: [(End, Option<&str>, bool); 3] = [
        (|terminal| stop(&terminal.dir).unwrap(), Some("SIGTERM"), true),
        (|terminal| kill(&terminal.dir).unwrap(), Some("SIGKILL"), true),
        (|terminal| terminal.type_in("\r"), None, false),
    ];
    for (end, signal, stopped) in ends {
        let terminal = Terminal::running(STUBBORN_TREE);
        let tree = [terminal.pid_in("deaf"), terminal.pid_in("escaped")];
        end(&terminal);
        let exit = terminal.wait_for_exit();
        assert_eq!((exit.signal.as_deref(), exit.stopped), (signal, stopped));
        assert!(tree.iter().all(|pid| !fs::exists(format!("/proc/{pid}")).unwrap()));
        eventually("the holder to go", || (!is_running(terminal.holder_pid())).then_some(()));
        assert!(!terminal.dir.join("holder.sock").exists());
        stop(&terminal.dir).unwrap();
    }
    assert!(namesake.try_wait().unwrap().is_none());
    namesake.kill().unwrap();
    namesake.wait().unwrap();
}

#[test]
fn a_program_that_closed_its_streams_can_still_ask_on_its_terminal() {
    let terminal = Terminal::running(
        "exec </dev/null &>/dev/null; echo $$ > closed; until [ -e go ]; do sleep 0.01; done
        echo password? > /dev/tty; sleep 1000",
    );
    terminal.pid_in("closed");
    assert_eq!(terminal.text(), "");
    fs::write(terminal.scratch.path().join("go"), "").unwrap();
    terminal.wait_for("password?");
}

#[test]
fn stop_lets_the_program_tidy_up() {
    let terminal = Terminal::running("trap '' HUP; trap 'echo tidied; exit 3' TERM; echo ready; read -r");
    terminal.wait_for("ready");
    stop(&terminal.dir).unwrap();
    assert!(matches!(status(&terminal.dir), Status::Exited(exit) if exit.code == Some(3) && exit.stopped));
    assert_eq!(terminal.text(), "ready\ntidied");
}

#[test]
fn the_last_screen_stays_and_becomes_scrollback_on_a_restart() {
    let terminal = Terminal::running(r"seq 30; printf '\e[31mred\e[?2004h'");
    terminal.wait_for_exit();
    let last = last_screen(&terminal.dir).unwrap();
    let mut replayed = Screen::new(last.size);
    replayed.feed(&last.bytes, |_| {});
    assert_eq!(replayed.text(true), screen_text(&terminal.dir, true).unwrap());
    assert!(screen_text(&terminal.dir, false).unwrap().text.starts_with("8\n9\n"));

    assert!(terminal.spawn(&terminal.spec(&["no-such-agent"])).is_err());
    assert!(matches!(status(&terminal.dir), Status::Exited(_)));

    terminal.start("echo again; cat");
    let text = terminal.wait_for("again");
    assert!(text.starts_with("1\n2\n") && text.ends_with("30\nred\nagain"), "{text}");
    assert_eq!(screen_text(&terminal.dir, false).unwrap().text, "again");
    assert!(!octodeck_terminal::activity(&terminal.dir).unwrap().bracketed_paste);
}

#[test]
fn what_a_killed_holder_leaves_is_cleaned_up() {
    let terminal = Terminal::running(STUBBORN_TREE);
    let tree = [terminal.pid_in("deaf"), terminal.pid_in("escaped")];
    terminal.signal_holder(Signal::KILL);
    assert!(tree.into_iter().all(is_running));
    clean_up_lost(&terminal.dir);
    assert!(!tree.into_iter().any(is_running));
    assert!(!terminal.dir.join("holder.sock").exists());
    assert_eq!(status(&terminal.dir), Status::Lost);
    terminal.start("echo resumed; cat");
    terminal.wait_for("resumed");
}

#[test]
fn a_holder_dismissed_at_shutdown_keeps_its_screen_and_counts_as_lost() {
    let terminal = Terminal::running("echo working; cat");
    terminal.wait_for("working");
    terminal.signal_holder(Signal::TERM);
    assert_eq!(terminal.text(), "working");
}

#[test]
fn a_pid_that_names_another_process_now_is_not_signalled() {
    let terminal = Terminal::running("cat");
    terminal.signal_holder(Signal::KILL);
    let mut heir = Command::new("sleep").arg("1000").spawn().unwrap();
    let stat = fs::read_to_string(format!("/proc/{}/stat", heir.id())).unwrap();
    let started: u64 = stat.rsplit(") ").next().unwrap().split(' ').nth(19).unwrap().parse().unwrap();
    let boot = terminal.record()["boot_id"].clone();
    let mut survives = |started: u64, boot_id: &serde_json::Value| {
        let mut record = terminal.record();
        record["program"] = serde_json::json!({"pid": heir.id(), "started": started});
        record["boot_id"] = boot_id.clone();
        fs::write(terminal.dir.join("holder.json"), record.to_string()).unwrap();
        clean_up_lost(&terminal.dir);
        heir.try_wait().unwrap().is_none()
    };
    assert!(survives(started - 1, &boot));
    assert!(survives(started, &"an earlier boot".into()));
    assert!(!survives(started, &boot));
    heir.wait().unwrap();
}

#[test]
fn a_holder_replaces_a_deleted_socket_and_ends_with_a_deleted_folder() {
    let (unplugged, deleted) = (Terminal::running("echo here; cat"), Terminal::running("cat"));
    let holder = deleted.holder_pid();
    fs::remove_file(unplugged.dir.join("holder.sock")).unwrap();
    fs::remove_dir_all(&deleted.dir).unwrap();
    unplugged.wait_for("here");
    eventually("the holder to go", || (!is_running(holder)).then_some(()));
}
