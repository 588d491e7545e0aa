//! `octodeck attach`, run in a holder of the test's own, which stands for the user's terminal.

use std::path::{Path, PathBuf};

use octodeck_terminal::protocol::ToHolder;
use octodeck_terminal::{Link, Size, Spec};

use crate::harness::{Sandbox, assert_contains, until};
use crate::terminal_socket::serve_script;

const ASK_SIZE: &str = r#"echo ready; while read -r word; do echo "$word=$(stty size)"; done"#;

struct Window(PathBuf);

impl Window {
    /// Runs `octodeck attach` between a line of earlier work and a report on the state that it left.
    fn attach(sandbox: &Sandbox, arguments: &str) -> Self {
        let exe = env!("CARGO_BIN_EXE_octodeck");
        let script = format!(
            r#"echo earlier work; modes=$(stty -g); "$0" attach {arguments}; code=$?
            [ "$modes" = "$(stty -g)" ] && echo "back with $code"; cat"#
        );
        let home = format!("HOME={}", sandbox.home.display());
        let argv =
            ["env", "-i", &home, "PATH=/usr/bin:/bin", "sh", "-c", &script, exe].map(str::to_owned).into();
        let spec = Spec { argv, cwd: sandbox.root.clone(), cols: 80, rows: 24, ..Spec::default() };
        let dir = sandbox.home.join("window");
        octodeck_terminal::spawn(Path::new(exe), &dir, &spec).unwrap();
        Self(dir)
    }

    fn press(&self, keys: &str) {
        octodeck_terminal::input(&self.0, keys.as_bytes()).unwrap();
    }

    /// Gives the screen with its scrollback.
    #[track_caller]
    fn wait_for(&self, wanted: &str) -> String {
        let text = |with_scrollback| octodeck_terminal::screen_text(&self.0, with_scrollback).unwrap().text;
        until(wanted, || text(false).contains(wanted).then(|| text(true)))
    }

    fn has_bracketed_paste(&self) -> bool {
        octodeck_terminal::activity(&self.0).unwrap().bracketed_paste
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = octodeck_terminal::kill(&self.0);
    }
}

#[test]
fn it_shows_types_follows_the_window_and_detaches_cleanly() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(&sandbox, &format!(r"echo history; printf '\e[?1049h\e[?2004h'; {ASK_SIZE}"));
    daemon.view("one", "").wait_for("ready");
    let window = Window::attach(&sandbox, "one");
    window.wait_for("ready");
    window.press("a\r");
    window.wait_for("a=24 80");
    assert!(window.has_bracketed_paste());

    let dragging = Link::open(&window.0, &ToHolder::Watch { view_only: false }).unwrap();
    dragging.send(&ToHolder::Resize(Size { cols: 100, rows: 30 })).unwrap();
    until("the new size", || (daemon.get("/api/terminals/one/screen")["cols"] == 100).then_some(()));

    window.press("\x1d");
    let text = window.wait_for("back with 0");
    for part in ["earlier work", "history", "Detached from one"] {
        assert_contains(&text, part);
    }
    assert!(!text.contains("a=24 80") && !window.has_bracketed_paste());
    daemon.type_into("one", "b\r");
    daemon.screen_with("one", "b=30 100");
}

#[test]
fn it_outlasts_a_restart_of_the_daemon_and_ends_with_the_program() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(&sandbox, ASK_SIZE);
    let window = Window::attach(&sandbox, "one");
    window.wait_for("ready");
    drop(daemon);
    window.wait_for("Waiting for the daemon");

    let daemon = sandbox.serve();
    daemon.type_into("one", "again\r");
    window.wait_for("again=");
    window.press("\x04");
    assert_contains(window.wait_for("back with 0"), "one has ended.");
}

#[test]
fn a_watcher_changes_nothing_and_can_leave_a_flood_by_its_own_key() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(&sandbox, "yes flood");
    let window = Window::attach(&sandbox, "one --view --detach-key q");
    window.wait_for("flood");
    window.press("\x03");
    window.press("\x1b[113;5u");
    window.wait_for("back with 0");
    assert_eq!(daemon.terminal("one").unwrap()["lifecycleState"], "running");
    assert_eq!(daemon.get("/api/terminals/one/screen")["cols"], 120);
}

#[test]
fn it_says_why_it_cannot_attach() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(&sandbox, "octodeck attach one; cat");
    assert_contains(sandbox.octodeck(&["attach", "one"]).failed(), "needs a terminal");
    assert_contains(Window::attach(&sandbox, "nobody").wait_for("back with 1"), "There is no terminal");
    daemon.view("one", "").wait_for("echo it into itself");
}
