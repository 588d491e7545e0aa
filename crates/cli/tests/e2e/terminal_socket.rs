//! A terminal's WebSocket.

use serde_json::json;
use tungstenite::Message;

use crate::harness::{Daemon, Process, Sandbox, assert_contains, until};

/// A daemon with the registered terminal `one`, which runs `script` in bash.
pub(crate) fn serve_script(sandbox: &Sandbox, script: &str) -> Daemon {
    sandbox.configure(&format!("[agents.script]\ncommand = {}\n", json!(["bash", "-c", script])));
    let daemon = sandbox.serve();
    daemon.register("one", "script");
    daemon
}

#[test]
fn attaching_starts_a_terminal_and_never_restarts_an_ended_one() {
    let sandbox = Sandbox::new();
    let daemon =
        serve_script(&sandbox, r#"echo started >> starts; echo name?; read -r name; echo "hello $name""#);
    let mut first = daemon.view("one", "");
    first.wait_for("name?");
    first.type_in("deck\r");
    let text = first.read_to_end();
    assert_eq!(text, "name?\ndeck\nhello deck");
    assert_eq!(first.kinds[..2], ["size", "history"]);
    assert!(first.kinds.contains(&"output".into()));
    assert_eq!(first.kinds.last().unwrap(), "exit");

    let mut late = daemon.view("one", "format=binary");
    assert_eq!(late.read_to_end(), text);
    assert_eq!(late.kinds, ["size", "binary", "exit"]);
    assert_eq!(sandbox.read("starts"), "started\n");
}

#[test]
fn text_that_is_no_message_is_typed_and_a_broken_message_is_not() {
    let sandbox = Sandbox::new();
    let daemon =
        serve_script(&sandbox, r#"stty -echo; echo ready; read -r line; echo "<$line> $(stty size)""#);
    let mut viewer = daemon.view("one", "");
    viewer.wait_for("ready");
    viewer.send(json!({"type": "resize", "cols": 90, "rows": 20}));
    for broken in [
        json!({"type": "resize", "cols": 0, "rows": 0}),
        json!({"type": "resize", "cols": -1}),
        json!({"type": "input", "data": 5}),
        json!({"type": "ping"}),
    ] {
        viewer.send(broken);
    }
    for frame in [Message::text("a "), Message::text("1"), Message::text("{"), Message::binary(&b" b\r"[..])]
    {
        viewer.socket.0.send(frame).unwrap();
    }
    assert_eq!(viewer.read_to_end(), "ready\n<a 1{ b> 20 90");
}

#[test]
fn a_view_only_client_neither_types_nor_resizes() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(&sandbox, r#"echo ready; read -r line; echo "<$line> $(stty size)""#);
    let (mut owner, mut guest) = (daemon.view("one", ""), daemon.view("one", "view=1"));
    guest.wait_for("ready");
    guest.send(json!({"type": "resize", "cols": 20, "rows": 10}));
    guest.type_in("guest\r");
    // The answer to a ping shows that the daemon has passed on all before it.
    guest.socket.0.send(Message::Ping("".into())).unwrap();
    while !guest.socket.read().unwrap().is_pong() {}
    owner.send(json!({"type": "resize", "cols": 70, "rows": 15}));
    owner.type_in("owner\r");
    assert_contains(guest.read_to_end(), "<owner> 15 70");
    assert_eq!(guest.screen.size().cols, 70);
}

#[test]
fn a_client_that_attaches_during_setup_waits_for_the_worker() {
    let sandbox = Sandbox::new();
    sandbox.configure(r#"setup = 'until [ -e "$HOME/go" ]; do sleep 0.05; done'"#);
    sandbox.set_todos("area", "- [ ] Greet `$ echo greetings; cat`\n");
    let daemon = sandbox.serve();
    daemon.solve("area", 0);
    let mut viewer = daemon.view("area-todo-0", "");
    sandbox.write(sandbox.home.join("go"), "");
    viewer.wait_for("greetings");
}

#[test]
fn a_rename_reaches_the_terminals_own_socket() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(&sandbox, "echo ready; cat");
    let mut viewer = daemon.view("one", "");
    viewer.wait_for("ready");
    daemon.send("PATCH", "/api/terminals/one", json!({"name": "Docs"})).expect(200);
    assert_eq!(viewer.socket.next_where(|message| message["type"] == "rename")["tentacleName"], "Docs");
}

#[test]
fn no_character_is_broken_in_the_stream_the_replay_or_the_screen() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(
        &sandbox,
        r#"export LC_ALL=C; text='─日本語🐙'; stty -echo; printf go; read -r
        for ((i = 0; i < ${#text}; i++)); do printf %s "${text:i:1}"; sleep 0.01; done
        yes "$text" | head -n 62500; printf end; cat"#,
    );
    let mut live = daemon.view("one", "");
    live.wait_for("go");
    live.type_in("\r");
    let text = live.wait_for("end");
    let stream = String::from_utf8(live.bytes).unwrap();
    assert_eq!(stream.matches("─日本語🐙").count(), 62501);
    assert_eq!(daemon.view("one", "").wait_for("end"), text);
    assert!(!(stream + &text + &daemon.screen_with("one", "end")).contains('\u{fffd}'));
}

#[test]
fn a_query_gets_one_answer_however_often_a_browser_reconnects() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(
        &sandbox,
        r#"stty -echo; printf '\e[6nasked\n'; read -r all; echo "got ${all//$'\e'/^}.""#,
    );
    for _ in 0..20 {
        let mut browser = daemon.view("one", "format=binary");
        browser.wait_for("asked");
        let answers = browser.screen.feed(&browser.bytes, |_| {}).replies;
        browser.socket.0.send(Message::binary(answers)).unwrap();
    }
    daemon.type_into("one", "\r");
    daemon.screen_with("one", "got ^[1;1R.");
}

#[test]
fn a_client_that_stops_reading_costs_no_memory_and_catches_up() {
    let sandbox = Sandbox::new();
    let script = format!(
        "stty -echo; echo ready; read -r; yes {} | head -c 200M; printf end; touch done; cat",
        "x".repeat(99)
    );
    let daemon = serve_script(&sandbox, &script);
    let mut stalled = daemon.view("one", "format=binary");
    stalled.wait_for("ready");
    let processes =
        [Process(daemon.child.id()), Process::of_terminal(&daemon.terminal("one").unwrap()).parent()];
    let before: u32 = processes.iter().map(|process| process.status("VmRSS")).sum();
    stalled.type_in("\r");
    until("the flood to end", || sandbox.root.join("done").exists().then_some(()));
    daemon.screen_with("one", "end");
    let peak: u32 = processes.iter().map(|process| process.status("VmHWM")).sum();
    assert!(peak < before + (32 << 10), "grew from {before} to {peak} KiB");

    assert_eq!(stalled.wait_for("end").lines().count(), 5035);
    assert!(stalled.bytes.len() < 50 << 20);
}
