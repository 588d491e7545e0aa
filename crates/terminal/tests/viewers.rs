//! What viewers see and may do.

use std::fs;

use octodeck_terminal::protocol::ToHolder;
use octodeck_terminal::{Size, activity, screen_text};

use crate::fixture::{Terminal, Viewer};

#[test]
fn characters_printed_a_byte_at_a_time_or_in_a_flood_stay_whole() {
    let terminal = Terminal::running(
        r#"export LC_ALL=C; stty -echo; printf go; text='─日本語🐙'
        for ((i = 0; i < ${#text}; i++)); do read -r; printf %s "${text:i:1}"; done
        read -r; yes "$text" | head -n 60000; printf end; cat"#,
    );
    terminal.wait_for("go");
    let mut viewer = Viewer::attach(&terminal.dir, false);
    let mut latecomers = Vec::new();
    for _ in 0..=("─日本語🐙".len()) {
        latecomers.push(Viewer::attach(&terminal.dir, true));
        terminal.type_in("\r");
    }
    let text = terminal.wait_for("end");
    assert!(text.lines().all(|line| matches!(line, "─日本語🐙" | "end")));
    for viewer in [&mut viewer, &mut latecomers[2]] {
        viewer.read_until(is_at_end);
        assert!(viewer.frames.iter().all(|frame| str::from_utf8(frame).is_ok()));
        assert_eq!(viewer.screen.text(true).text, text);
    }
    assert_eq!(Viewer::attach(&terminal.dir, true).screen.text(true).text, text);
}

fn holder_kib(terminal: &Terminal, field: &str) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", terminal.holder_pid())).unwrap();
    status.split(field).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn a_taller_window_costs_the_holder_only_its_rows() {
    let terminal = Terminal::running("cat");
    let mut viewer = Viewer::attach(&terminal.dir, false);
    let (before, taller) = (holder_kib(&terminal, "RssAnon:"), Size { cols: 120, rows: 40 });
    viewer.send(ToHolder::Resize(taller));
    viewer.read_until(|viewer| viewer.screen.size() == taller);
    activity(&terminal.dir).unwrap();
    let after = holder_kib(&terminal, "RssAnon:");
    assert!(after < before + 1024, "grew from {before} to {after} KiB");
}

fn is_at_end(viewer: &mut Viewer) -> bool {
    viewer.screen.text(false).text.ends_with("end")
}

#[test]
fn a_query_is_answered_once_with_or_without_viewers() {
    let terminal = Terminal::running(
        r#"stty -echo -icanon
        ask() { printf 'ab\e[6n'; read -rd R answer; echo "=${answer:2}"; }
        ask; read -r; ask; read -r rest; echo "rest=$rest."; cat"#,
    );
    terminal.wait_for("ab=1;3");
    let mut viewers: Vec<_> = (0..20).map(|_| Viewer::attach(&terminal.dir, false)).collect();
    terminal.type_in("\r");
    terminal.wait_for("ab=2;3");
    terminal.type_in("\r");
    for viewer in &mut viewers {
        viewer.wait_for("rest=.");
        assert!(!viewer.frames.concat().contains(&0x1b), "a viewer that saw the query would answer too");
    }
}

#[test]
fn the_viewer_that_typed_last_sets_the_size_and_a_view_only_one_never_does() {
    let terminal = Terminal::running(r#"while read -r word; do echo "$word=$(stty size)"; done"#);
    let [mut laptop, mut phone, mut guest] =
        [false, false, true].map(|only| Viewer::attach(&terminal.dir, only));
    let (wide, narrow) = (Size { cols: 100, rows: 40 }, Size { cols: 40, rows: 30 });

    laptop.send(ToHolder::Resize(wide));
    guest.read_until(|guest| guest.screen.size() == wide);
    assert_eq!(activity(&terminal.dir).unwrap().last_viewer_input_ms, 0);
    laptop.send(ToHolder::Input(b"a\r"));
    laptop.wait_for("a=40 100");
    assert!(activity(&terminal.dir).unwrap().last_viewer_input_ms > 0);

    phone.send(ToHolder::Resize(narrow));
    guest.send(ToHolder::Resize(Size { cols: 10, rows: 10 }));
    guest.send(ToHolder::Input(b"guest\r"));
    guest.send(ToHolder::Stop { force: true });
    terminal.type_in("b\r");
    laptop.wait_for("b=40 100");

    phone.send(ToHolder::Input(b"c\r"));
    phone.wait_for("c=30 40");
    drop(phone);
    guest.wait_for("c=30 40");
    guest.read_until(|guest| guest.screen.size() == wide);
    assert!(!terminal.text().contains("guest"));

    laptop.send(ToHolder::Resize(Size { cols: u16::MAX, rows: 0 }));
    guest.read_until(|guest| guest.screen.size() == Size { cols: 1000, rows: 1 });
    assert_eq!(screen_text(&terminal.dir, false).unwrap().cols, 1000);
}

#[test]
fn a_viewer_that_stops_reading_holds_up_nothing_and_is_skipped_ahead() {
    let line = "x".repeat(63);
    let terminal =
        Terminal::running(&format!("read -r; yes {line} | head -c 50M; printf end; read -r; echo bye"));
    let mut stalled = Viewer::attach(&terminal.dir, false);
    let peak_kib = || holder_kib(&terminal, "VmHWM:");
    let before = peak_kib();
    terminal.type_in("\r");
    let text = terminal.wait_for("end");
    assert!(peak_kib() - before < 32 << 10, "grew from {before} to {} KiB", peak_kib());

    stalled.read_until(is_at_end);
    assert_eq!(stalled.snapshots, 2);
    assert_eq!(stalled.screen.text(true).text, text);
    terminal.type_in("\r");
    stalled.read_until(|viewer| viewer.exit.is_some());
    assert!(stalled.screen.text(false).text.ends_with("bye"));
}
