//! The daemon's link, and what commands inside a terminal send through it.

use std::io::{Read, Write};
use std::thread;

use octodeck_terminal::protocol::{FromHolder, MAX_BODY, ToHolder};
use octodeck_terminal::{Control, Error, Event, Link, activity, connect, input, poke, request};
use rustix::process::Signal;

use crate::fixture::Terminal;

fn adopt(terminal: &Terminal) -> Control {
    let control = Control::connect(&terminal.dir).unwrap();
    assert_eq!(control.next_event().unwrap(), Event::Poked);
    control
}

fn next_request(control: &Control) -> (u64, Vec<u8>) {
    match control.next_event().unwrap() {
        Event::Request { id, body } => (id, body),
        other => panic!("expected a request, got {other:?}"),
    }
}

#[test]
fn the_daemon_hears_of_pokes_titles_and_the_exit() {
    let terminal = Terminal::running(r"read -r; printf '\e]0;thinking\a\e[?2004h'; read -r; exit 4");
    let control = adopt(&terminal);
    poke(&terminal.dir);
    assert_eq!(control.next_event().unwrap(), Event::Poked);
    terminal.type_in("\r");
    assert_eq!(control.next_event().unwrap(), Event::Title("thinking".into()));

    control.disconnect();
    let control = adopt(&terminal);
    assert_eq!(control.next_event().unwrap(), Event::Title("thinking".into()));
    let seen = activity(&terminal.dir).unwrap();
    assert_eq!((&*seen.title, seen.bracketed_paste, seen.last_viewer_input_ms), ("thinking", true, 0));

    terminal.type_in("\r");
    let exited = control.next_event().unwrap();
    assert!(matches!(&exited, Event::Exited(exit) if exit.code == Some(4)));
    assert_eq!(Control::connect(&terminal.dir).unwrap().next_event().unwrap(), exited);
    assert!(matches!(input(&terminal.dir, b"late"), Err(Error::NotRunning)));
}

#[test]
fn the_daemon_hears_of_a_lost_holder() {
    let terminal = Terminal::running("cat");
    let control = adopt(&terminal);
    terminal.signal_holder(Signal::KILL);
    assert!(matches!(control.next_event(), Err(Error::Lost)));
    assert!(matches!(Control::connect(&terminal.dir), Err(Error::Lost)));
}

#[test]
fn each_request_gets_its_own_reply_in_any_order() {
    let terminal = Terminal::running("cat");
    let control = adopt(&terminal);
    thread::scope(|scope| {
        let dir = &terminal.dir;
        for body in [vec![1; MAX_BODY], b"small".to_vec()] {
            scope.spawn(move || assert!(request(dir, &body).unwrap() == body));
        }
        for (id, body) in [next_request(&control), next_request(&control)].into_iter().rev() {
            control.reply(id, &body).unwrap();
        }
    });
    assert!(matches!(request(&terminal.dir, &vec![0; MAX_BODY + 1]), Err(Error::TooLarge(_))));
}

#[test]
fn a_request_fails_if_there_is_no_daemon_or_it_dies() {
    let terminal = Terminal::running("cat");
    let control = adopt(&terminal);
    thread::scope(|scope| {
        let asking = scope.spawn(|| request(&terminal.dir, b"and now?"));
        next_request(&control);
        drop(control);
        assert!(matches!(asking.join().unwrap(), Err(Error::NoDaemon)));
    });
    assert!(matches!(request(&terminal.dir, b"anyone?"), Err(Error::NoDaemon)));
}

#[test]
fn a_request_that_comes_before_the_daemon_waits_for_it() {
    let terminal = Terminal::running("cat");
    let mut early = Link::open(&terminal.dir, &ToHolder::Request(b"first act")).unwrap();
    // Once a later question is answered, the holder has read this one.
    activity(&terminal.dir).unwrap();
    let control = adopt(&terminal);
    let (id, body) = next_request(&control);
    control.reply(id, &body).unwrap();
    assert!(early.receive(|message| message == FromHolder::Reply(b"first act")).unwrap());
}

#[test]
fn a_long_paste_arrives_whole_and_an_unread_one_is_refused() {
    let terminal = Terminal::running("stty raw -echo; echo ready; head -c 300000 | wc -c; exec sleep 1000");
    terminal.wait_for("ready");
    terminal.type_in(&"x".repeat(300_000));
    terminal.wait_for("300000");
    let most = vec![b'y'; MAX_BODY];
    input(&terminal.dir, &most).unwrap();
    assert!(matches!(input(&terminal.dir, &most), Err(Error::InputFull)));
}

#[test]
fn a_client_that_talks_nonsense_is_dropped_and_harms_nobody() {
    let terminal = Terminal::running("cat");
    let mut stream = connect(&terminal.dir).unwrap();
    stream.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    assert_eq!(answer, b"\0\0\0\0\x0aoctodeck\0\x01");
    terminal.type_in("still here");
    terminal.wait_for("still here");
}
