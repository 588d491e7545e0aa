//! Each limit refuses what is past it, takes what is at it, and affects nothing else.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::Message;

use crate::harness::{DEADLINE, Daemon, Sandbox, assert_contains};

const API: &str = "/api/deck/tentacles/api";
const MIB: usize = 1 << 20;

#[track_caller]
fn assert_never_used_more_than(daemon: &Daemon, mebibytes: usize) {
    // Only Linux keeps this figure.
    if let Ok(status) = std::fs::read_to_string(format!("/proc/{}/status", daemon.child.id())) {
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()).unwrap();
        assert!(peak.parse::<usize>().unwrap() < mebibytes * 1024, "the daemon used {peak} KiB");
    }
}

#[test]
fn an_endless_body_is_refused_before_its_end() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "");
    let daemon = sandbox.serve();
    let bearer = daemon.bearer();
    let at_limit = " ".repeat(MIB - 12) + r#"{"text":"A"}"#;
    daemon.raw("POST", &format!("{API}/todo"), &[("authorization", &bearer)], at_limit).expect(201);

    for (request, framing) in [
        (format!("POST {API}/todo"), "Content-Length: 99999999999\r\n\r\n"),
        (format!("PUT {API}/files/notes.md"), "Transfer-Encoding: chunked\r\n\r\nFFFFFFFFFF\r\n"),
    ] {
        let mut stream = TcpStream::connect(&daemon.authority).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        let head = format!(
            "{request} HTTP/1.1\r\nHost: {}\r\nAuthorization: {bearer}\r\n{framing}",
            daemon.authority
        );
        stream.write_all((head + &" ".repeat(MIB + 1)).as_bytes()).unwrap();
        let mut answer = [0; 12];
        stream.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"HTTP/1.1 413");
    }
    let nested = format!("{{\"other\": {}", "[".repeat(MIB / 2));
    daemon
        .raw("POST", &format!("{API}/todo"), &[("authorization", &bearer)], nested)
        .refused(400, "bad_json");
    assert_eq!(sandbox.todos("api"), "- [ ] A\n");
    assert_never_used_more_than(&daemon, 100);
}

#[test]
fn an_oversized_socket_message_closes_only_that_socket() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    daemon.post("/api/terminals", json!({"terminalId": "shell"})).expect(201);
    let (mut rude, mut polite) =
        (daemon.socket("/api/terminals/shell/ws"), daemon.socket("/api/terminals/shell/ws"));
    // The daemon may close the socket before all of it is sent.
    _ = rude.0.send(Message::text("x".repeat(MIB + 1)));
    let end = std::iter::repeat_with(|| rude.read()).find_map(Result::err).unwrap();
    assert!(!matches!(end, tungstenite::Error::Io(error) if error.kind() == std::io::ErrorKind::WouldBlock));

    let mut resize = |cols, rows| {
        polite.0.send(Message::text(json!({"type": "resize", "cols": cols, "rows": rows}).to_string()))
    };
    resize(60_000, 60_000).unwrap();
    polite.0.send(Message::text("echo size $(stty size)\r")).unwrap();
    let screen = daemon.screen_with("shell", "size 500 1000");
    assert!(!screen.contains("xxx"));
    assert_never_used_more_than(&daemon, 100);
}

#[test]
fn a_huge_list_is_not_read_and_spoils_only_its_own_card() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A\n");
    sandbox.set_todos("other", "- [ ] B\n");
    let size = 64 << 30;
    File::options().write(true).open(sandbox.todo_path("api")).unwrap().set_len(size).unwrap();
    let daemon = sandbox.serve();

    let cards = daemon.get("/api/deck/tentacles");
    assert_contains(cards[0]["error"].to_string(), "8 MiB");
    assert_eq!((&cards[1]["error"], &cards[1]["todoTotal"]), (&Value::Null, &json!(1)));
    daemon.post(&format!("{API}/todo"), json!({"text": "B"})).refused(413, "file_too_large");
    daemon.send("GET", &format!("{API}/files/todo.md"), Value::Null).refused(413, "file_too_large");
    assert_contains(
        daemon.post(&format!("{API}/swarm"), Value::Null).refused(409, "list_unreadable"),
        "8 MiB",
    );
    assert_contains(sandbox.octodeck(&["todo", "list", "api"]).failed(), "8 MiB");
    assert_eq!(sandbox.todo_path("api").metadata().unwrap().len(), size);
    assert_never_used_more_than(&daemon, 100);
}

#[test]
fn texts_and_names_are_taken_up_to_their_limits() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", &format!("- [ ] `$ true` {}\n", "x".repeat(10_000)));
    let daemon = sandbox.serve();
    daemon.post("/api/terminals", json!({"terminalId": "shell"})).expect(201);
    for (route, field, unit, limit, status, code) in [
        (format!("{API}/todo").as_str(), "text", "é", 10_000, 400, "text_too_long"),
        ("/api/deck/tentacles", "name", "é", 100, 400, "invalid_name"),
        ("/api/channels/shell/messages", "content", "x", 64 << 10, 413, "message_too_large"),
    ] {
        daemon.post(route, json!({field: unit.repeat(limit + 1)})).refused(status, code);
        daemon.post(route, json!({field: unit.repeat(limit)})).expect(201);
    }
    assert_eq!(daemon.get(API)["warnings"][0]["line"], 1);
    daemon.post(&format!("{API}/todo/solve"), json!({"itemIndex": 0})).refused(400, "item_too_long");
}

/// A quadratic step anywhere between the file and the tick would outlast the deadline.
#[test]
fn fifty_thousand_identical_items_and_deep_nesting_can_be_worked_on() {
    let sandbox = Sandbox::new();
    let line = "- [ ] Same `$ touch done`\n";
    sandbox.set_todos("api", &line.repeat(50_000));
    sandbox.set_todos(
        "deep",
        &(0..2_000).map(|depth| format!("{}{line}", "\t".repeat(depth))).collect::<String>(),
    );
    let daemon = sandbox.serve();

    let preview = daemon.post(&format!("{API}/swarm"), json!({"dryRun": true})).body;
    assert_eq!(preview["deferred"].as_array().map(Vec::len), Some(50_000 - 9));
    for (tentacle, index) in [("api", 25_000), ("deep", 1)] {
        let route = format!("/api/deck/tentacles/{tentacle}/todo/solve");
        let run = format!(
            "/api/runs/{}",
            daemon.post(&route, json!({"itemIndex": index})).expect(201)["runId"].as_str().unwrap()
        );
        let reaches =
            |state: &str| crate::harness::until(state, || (daemon.get(&run)["state"] == state).then_some(()));
        reaches("review");
        daemon.post(&format!("{run}/accept"), Value::Null).expect(200);
        reaches("accepted");
    }
    let ticked = |tentacle| {
        sandbox
            .todos(tentacle)
            .lines()
            .enumerate()
            .filter(|(_, line)| line.contains("[x]"))
            .map(|(index, _)| index)
            .collect::<Vec<_>>()
    };
    assert_eq!((ticked("api"), ticked("deep")), (vec![25_000], (1..2_000).collect()));
    assert_never_used_more_than(&daemon, 400);
}
