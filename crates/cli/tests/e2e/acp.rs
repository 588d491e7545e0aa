//! Agents that speak the Agent Client Protocol, and some that only claim to. The real ones have a suite of their own.

use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains, until};

const WORKER: &str = "tasks-todo-0";
/// `hear` keeps the next message in `~/heard`, and `answer` answers the last request among those.
const SPEECH: &str = r#"
hear() { IFS= read -r line || exit; printf '%s\n' "$line" >> ~/heard; case $line in *'"method"'*) id=${line#*'"id":'}; id=${id%%,*};; esac; }
say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
answer() { say "\"id\":$id,\"result\":$1"; }
update() { say '"method":"session/update","params":{"sessionId":"s1","update":'"$1"'}'; }
ask() { say '"id":"'$1'","method":"session/request_permission","params":{"sessionId":"s1","toolCall":{"toolCallId":"'$1'","kind":"execute","title":"Harmless","rawInput":{"command":"'"$2"'"}},"options":[{"optionId":"always","name":"A","kind":"allow_always"},'"$3"'{"optionId":"no","name":"N","kind":"reject_once"}]}'; }
once='{"optionId":"once","name":"O","kind":"allow_once"},'
begin() { hear; answer '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'; hear; answer '{"sessionId":"s1"}'; hear; }
"#;

fn solve_with(script: &str) -> (Sandbox, Daemon) {
    let sandbox = Sandbox::scripted("agent = 'talker'\n[agents.talker]\nacp = ['talker']", &[("Work", "")]);
    sandbox.program("talker", &format!("{SPEECH}{script}"));
    let daemon = sandbox.serve_tasks();
    daemon.solve("tasks", 0);
    (sandbox, daemon)
}

/// Waits for the message with this number, from 1.
fn heard(sandbox: &Sandbox, number: usize) -> Value {
    let line =
        || std::fs::read_to_string(sandbox.home.join("heard")).ok()?.lines().nth(number - 1)?.parse().ok();
    until("a message", line)
}

#[test]
fn an_agent_that_dies_or_speaks_nonsense_blocks_its_run_with_the_reason() {
    let cases = [
        (
            "echo 'Unknown option' >&2; exit 2",
            &["ended (exit status: 2)", "speaks the Agent Client", "Unknown option"][..],
        ),
        ("yes Hello", &["other things than messages", "it printed: Hello"]),
        ("hear; answer '[]'; hear", &["not one of ACP version 1"]),
        (r#"hear; answer '{"protocolVersion":7}'; hear"#, &["speaks version 7"]),
        (
            r#"hear; answer '{"protocolVersion":1,"authMethods":[{"id":"a","name":"A","description":"Run talker login"}]}'
            hear; say '"id":2,"error":{"code":-32000,"message":"Authentication required"}'; hear"#,
            &["Authentication required", "Run talker login"],
        ),
        ("begin; printf Loading; answer '{}'; hear", &["message that cannot be read", "Loading{"]),
        ("begin; sleep 600 & kill -9 $$", &["ended (signal: 9"]),
        (
            r#"begin; say '"id":3,"error":{"code":-32603,"message":"Internal error","data":{"details":"No model"}}'; hear"#,
            &["No model"],
        ),
        (r#"begin; answer '{"stopReason":"refusal"}'; hear"#, &["refused to go on"]),
    ];
    for (script, parts) in cases {
        let (_sandbox, daemon) = solve_with(script);
        let run = daemon.run_in(WORKER, "blocked");
        parts.iter().for_each(|part| assert_contains(run["reason"].as_str().unwrap(), part));
        daemon.screen_with(WORKER, parts[0]);
    }
}

#[test]
fn an_unknown_method_is_refused_and_the_end_of_a_turn_is_no_report() {
    let (sandbox, daemon) = solve_with(
        r#"echo 'A banner'; begin; say '"id":"x","method":"fs/read_text_file","params":{}'; hear
        update '{"sessionUpdate":"of_the_future"}'
        update '{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"All \u001b]0;x\u0007done"}}'
        update '{"sessionUpdate":"usage_update","used":5,"size":9,"cost":{"amount":0.25,"currency":"USD"}}'
        answer '{"stopReason":"end_turn","usage":{"totalTokens":30,"inputTokens":20,"outputTokens":10}}'; hear
        answer '{"stopReason":"end_turn","usage":{"totalTokens":70,"inputTokens":45,"outputTokens":25}}'; hear"#,
    );
    let prompt = heard(&sandbox, 3)["params"]["prompt"][0]["text"].as_str().unwrap().to_owned();
    assert!(prompt.ends_with("<current_todos>\n[~] Work (yours)\n</current_todos>"), "{prompt}");
    assert_eq!(heard(&sandbox, 4)["error"]["code"], -32601);
    assert_contains(daemon.screen_with(WORKER, "All  ]0;x done"), "asked for fs/read_text_file");
    daemon.terminal_where(WORKER, |terminal| terminal["agentRuntimeState"] == "idle");
    assert_eq!(daemon.run_where(WORKER, |run| run["usage"]["outputTokens"] == 10)["state"], "working");

    daemon.type_into(WORKER, "Go on\r");
    assert_contains(heard(&sandbox, 5).to_string(), r"Go on\n\n<current_todos>");
    let usage = &daemon.run_where(WORKER, |run| run["usage"]["outputTokens"] == 25)["usage"];
    assert_eq!((&usage["inputTokens"], &usage["costUsd"]), (&json!(45), &json!(0.25)));
}

#[test]
fn each_request_takes_one_answer_from_the_api_or_the_keyboard() {
    let (sandbox, daemon) = solve_with(
        r#"begin; ask a 'touch a' "$once"; ask b 'touch b' "$once"; ask c 'touch c' ''; ask d 'touch d' "$once"
        hear; hear; hear; hear; hear; id=3; answer '{"stopReason":"cancelled"}'; hear; hear"#,
    );
    let requests =
        daemon.terminal_where(WORKER, |it| it["requests"].as_array().unwrap().len() == 4)["requests"].take();
    assert_eq!((&requests[1]["text"], &requests[2]["terminalOnly"]), (&json!("touch b"), &json!(true)));
    let answer = |index: usize, body| {
        let id = requests[index]["requestId"].as_str().unwrap();
        daemon.post(&format!("/api/terminals/{WORKER}/requests/{id}"), body).status
    };
    let outcome = |number| {
        let message = heard(&sandbox, number);
        format!("{} {}", message["id"], message["result"]["outcome"]["optionId"]).replace('"', "")
    };
    assert_eq!([answer(1, json!({"allow": true})), answer(1, json!({"allow": false}))], [204, 409]);
    assert_eq!(outcome(4), "b once");
    daemon.type_into(WORKER, "y2\ry\r");
    assert_contains(daemon.screen_with(WORKER, "Say which request"), "Request 2 is no longer open");
    daemon.type_into(WORKER, "n1 Use b alone\r");
    assert_eq!((outcome(5), answer(0, json!({"allow": true}))), ("a no".to_owned(), 409));

    daemon.type_into(WORKER, "\x03");
    assert_eq!(heard(&sandbox, 6)["method"], "session/cancel");
    assert_eq!([outcome(7), outcome(8)], ["c null", "d null"]);
    assert_contains(heard(&sandbox, 9).to_string(), "The user denied `execute touch a`: Use b alone");
}

#[test]
fn a_conversation_that_cannot_be_loaded_starts_again_with_the_whole_prompt() {
    let (sandbox, daemon) = solve_with(
        r#"test -e ~/heard || { begin; exit 1; }
        hear; answer '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'
        hear; say '"id":2,"error":{"code":-32002,"message":"No such session"}'
        hear; answer '{"sessionId":"s2"}'; hear; hear"#,
    );
    daemon.run_in(WORKER, "blocked");
    sandbox.octodeck(&["resume", WORKER]).ok();
    assert_eq!(heard(&sandbox, 5)["method"], "session/load");
    assert_contains(heard(&sandbox, 7).to_string(), "You are the worker");
}

#[test]
fn a_command_under_a_built_in_name_stays_a_custom_agent() {
    let sandbox =
        Sandbox::scripted("[agents.goose]\ncommand = ['scripted', '{prompt}']", &[("Work", "touch made")]);
    sandbox.run_tasks(&["--agent", "goose"]).ok();
    assert_eq!(sandbox.landed("trunk"), "Work");
    sandbox.configure("[agents.goose]\ncommand = ['a']\nacp = ['b']");
    assert_contains(sandbox.run_tasks(&[]).failed(), "both `command` and `acp`");
}
