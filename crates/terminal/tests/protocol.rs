//! Pins the holder protocol. Holders outlive upgrades, so these bytes may be added to but never changed.

use std::fmt::Debug;

use octodeck_terminal::protocol::{Decoder, FromHolder, Message, ToHolder};
use octodeck_terminal::{Activity, Error, Exit, ScreenText, Size, Status};
use proptest::prelude::*;

const HELLO: &[u8] = b"\0\0\0\0\x0aoctodeck\0\x01";

fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    [&[kind], &(payload.len() as u32).to_be_bytes()[..], payload].concat()
}

fn assert_pinned<'a, M: Message<'a> + PartialEq + Debug>(table: Vec<(u8, &'a [u8], M)>) {
    for (kind, payload, message) in table {
        assert_eq!(message.to_frame(), frame(kind, payload), "{message:?}");
        assert_eq!(M::decode(kind, payload).unwrap(), Some(message));
    }
}

#[test]
fn messages_to_the_holder_keep_their_bytes() {
    assert_pinned(vec![
        (0, b"octodeck\0\x01", ToHolder::Hello),
        (1, b"\x01", ToHolder::Watch { view_only: true }),
        (2, b"", ToHolder::Control),
        (3, b"ls\r", ToHolder::Input(b"ls\r")),
        (4, b"\x01\x2c\0\x18", ToHolder::Resize(Size { cols: 300, rows: 24 })),
        (5, b"\0", ToHolder::ReadScreen { with_scrollback: false }),
        (6, b"", ToHolder::ReadActivity),
        (7, b"\x01", ToHolder::Stop { force: true }),
        (8, b"", ToHolder::Poke),
        (9, b"ask", ToHolder::Request(b"ask")),
        (10, b"\0\0\0\0\0\0\0\x07yes", ToHolder::Reply { id: 7, body: b"yes" }),
    ]);
}

#[test]
fn the_activity_of_an_older_holder_is_read() {
    let old = r#"{"last_output_ms":1,"last_viewer_input_ms":0,"title":"","bracketed_paste":false}"#;
    let activity: Activity = serde_json::from_str(old).unwrap();
    assert_eq!(activity, Activity { last_output_ms: 1, ..Activity::default() });
}

#[test]
fn messages_from_the_holder_keep_their_bytes() {
    let exit = Exit { code: None, signal: Some("SIGKILL".into()), stopped: true, at_ms: 5 };
    let screen = ScreenText { text: "$".into(), cols: 80, rows: 24 };
    let activity = Activity {
        last_output_ms: 1,
        last_viewer_input_ms: 2,
        title: "t".into(),
        bracketed_paste: true,
        last_input_ms: 3,
        has_viewer: true,
    };
    assert_pinned(vec![
        (0, b"octodeck\0\x01", FromHolder::Hello),
        (1, b"\0\x50\0\x18", FromHolder::Size(Size { cols: 80, rows: 24 })),
        (2, b"\x1bc", FromHolder::Snapshot(b"\x1bc")),
        (3, b"hi", FromHolder::Output(b"hi")),
        (4, br#"{"code":null,"signal":"SIGKILL","stopped":true,"at_ms":5}"#, FromHolder::Exited(exit)),
        (5, br#"{"text":"$","cols":80,"rows":24}"#, FromHolder::Screen(screen)),
        (
            6,
            br#"{"last_output_ms":1,"last_viewer_input_ms":2,"title":"t","bracketed_paste":true,"last_input_ms":3,"has_viewer":true}"#,
            FromHolder::Activity(activity),
        ),
        (7, b"", FromHolder::Poked),
        (8, b"vim", FromHolder::Title("vim")),
        (9, b"\0\0\0\0\0\0\0\x07ask", FromHolder::Request { id: 7, body: b"ask" }),
        (10, b"yes", FromHolder::Reply(b"yes")),
        (11, b"", FromHolder::Done),
        (12, b"", FromHolder::NoDaemon),
        (13, b"", FromHolder::InputFull),
    ]);
}

#[test]
fn the_files_of_an_earlier_holder_stay_readable() {
    let dir = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &str| std::fs::write(dir.path().join(name), content).unwrap();
    write("holder.json", r#"{"holder_pid":8,"program":{"pid":9,"started":1},"boot_id":"b","mark":"8-1"}"#);
    assert_eq!(octodeck_terminal::status(dir.path()), Status::Lost);
    write("exit.json", r#"{"code":3,"signal":null,"stopped":false,"at_ms":5}"#);
    write("screen.json", r#"{"size":{"cols":80,"rows":24},"visible":"b","with_scrollback":"a\nb"}"#);
    write("screen.ansi", "a\r\nb");
    assert!(matches!(octodeck_terminal::status(dir.path()), Status::Exited(Exit { code: Some(3), .. })));
    assert_eq!(octodeck_terminal::screen_text(dir.path(), true).unwrap().text, "a\nb");
    assert_eq!(octodeck_terminal::last_screen(dir.path()).unwrap().bytes, b"a\r\nb");
}

fn first_message(stream: &[u8]) -> Result<Option<String>, Error> {
    let mut decoder = Decoder::default();
    decoder.push(stream);
    Ok(decoder.next_message::<ToHolder>()?.map(|message| format!("{message:?}")))
}

#[test]
fn what_a_later_version_adds_is_skipped() {
    let stream = [frame(0, b"octodeck\0\x01more"), frame(200, b"new"), frame(7, b"\x01more")].concat();
    assert_eq!(first_message(&stream).unwrap().unwrap(), "Stop { force: true }");
}

#[test]
fn another_version_a_missing_greeting_and_a_huge_frame_are_refused_at_once() {
    assert!(matches!(first_message(&frame(0, b"octodeck\0\x02")), Err(Error::Version(2))));
    assert!(matches!(first_message(b"Welcome to this host"), Err(Error::Protocol(_))));
    assert!(matches!(first_message(&[HELLO, b"\x03\xff\xff\xff\xff"].concat()), Err(Error::TooLarge(_))));
    assert!(matches!(first_message(&[HELLO, &frame(4, b"\0")].concat()), Err(Error::Protocol(_))));
}

proptest! {
    #[test]
    fn messages_survive_any_chunking(bodies: Vec<Vec<u8>>, chunk in 1..40usize) {
        let mut stream = HELLO.to_vec();
        bodies.iter().for_each(|body| ToHolder::Input(body).encode(&mut stream));
        let (mut decoder, mut received) = (Decoder::default(), Vec::new());
        for piece in stream.chunks(chunk) {
            decoder.push(piece);
            while let Some(ToHolder::Input(body)) = decoder.next_message().unwrap() {
                received.push(body.to_vec());
            }
        }
        prop_assert_eq!(received, bodies);
    }
}
