use std::io::Write;

use octodeck_agents::{Event, ReportStatus};

use crate::fixture::Terminal;

fn report(summary: &str) -> Event {
    Event::Report { status: ReportStatus::Done, summary: summary.to_owned(), undone: Vec::new() }
}

#[test]
fn reading_from_the_last_offset_gives_each_event_once() {
    let terminal = Terminal::new();
    terminal.folder.append(&report("one\nline")).unwrap();
    let (first, offset) = terminal.folder.read_from(0).unwrap().remove(0);
    terminal.folder.append(&report("two")).unwrap();
    let rest = terminal.folder.read_from(offset).unwrap();
    assert_eq!((first, rest.len(), &rest[0].0), (report("one\nline"), 1, &report("two")));
    assert_eq!(terminal.folder.read_from(rest[0].1).unwrap(), []);
}

#[test]
fn a_torn_line_and_an_event_of_a_later_version_cost_no_other() {
    let terminal = Terminal::new();
    terminal.folder.append(&report("before")).unwrap();
    let mut spool =
        std::fs::File::options().append(true).open(terminal.folder.dir().join("agent/spool.jsonl"));
    spool.as_mut().unwrap().write_all(b"{\"event\":\"from_the_future\"}\n{\"event\":\"rep").unwrap();
    assert_eq!(terminal.events(), [report("before")]);
    terminal.folder.append(&report("after")).unwrap();
    assert_eq!(terminal.events(), [report("before"), report("after")]);
}

#[test]
fn concurrent_writers_do_not_interleave() {
    let terminal = Terminal::new();
    let event = Event::Prompt { text: "x".repeat(100_000) };
    std::thread::scope(|scope| {
        for _ in 0..10 {
            scope.spawn(|| terminal.folder.append(&event).unwrap());
        }
    });
    assert_eq!(terminal.events(), vec![event; 10]);
}

#[test]
fn a_late_hook_does_not_bring_back_a_removed_folder() {
    let terminal = Terminal::new();
    std::fs::remove_dir_all(terminal.folder.dir()).unwrap();
    assert!(terminal.folder.append(&Event::PlanChanged).is_err());
    assert!(!terminal.folder.dir().exists());
}
