use octodeck_agents::{Event, Launch, wait_for_mail};
use serde_json::json;

use crate::fixture::{Terminal, program};

fn receipts(terminal: &Terminal) -> Vec<String> {
    let id = |event| if let Event::Receipt { message_id } = event { Some(message_id) } else { None };
    terminal.events().into_iter().filter_map(id).collect()
}

fn collected(terminal: &Terminal) -> Vec<String> {
    let mut batches = Vec::new();
    let take = |text: &str| {
        batches.push(text.to_owned());
        Ok(())
    };
    terminal.folder.collect_mail(take).unwrap();
    batches
}

/// Ends the agent's turn, and gives the text that its waiting hook wakes it with.
fn wake(terminal: &Terminal, agent: &str) -> String {
    terminal.hook(agent, "Stop", json!({}));
    wait_for_mail(&terminal.folder).unwrap().unwrap()
}

#[test]
fn a_message_is_delivered_only_when_it_comes_back_in_a_prompt() {
    let terminal = Terminal::running("claude-code");
    terminal.post(&[("msg-1", "first"), ("msg-2", "second")]);
    let text = wake(&terminal, "claude-code");
    assert_eq!(
        text,
        "Message from api-swarm-parent (msg-1):\nfirst\n\nMessage from api-swarm-parent (msg-2):\nsecond"
    );
    terminal.hook("claude-code", "UserPromptSubmit", json!({"prompt": "something that a person typed"}));
    assert_eq!(receipts(&terminal), [""; 0]);
    terminal.hook("claude-code", "UserPromptSubmit", json!({"prompt": format!("<wrapper>{text}</wrapper>")}));
    assert_eq!(receipts(&terminal), ["msg-1", "msg-2"]);
}

#[test]
fn a_later_message_waits_for_the_receipt_of_an_earlier_one() {
    let terminal = Terminal::running("claude-code");
    terminal.post(&[("msg-1", "first, which quotes (msg-2):")]);
    let text = wake(&terminal, "claude-code");
    terminal.post(&[("msg-1", "first, which quotes (msg-2):"), ("msg-2", "second")]);
    assert_eq!(collected(&terminal), [""; 0]);
    terminal.hook("claude-code", "UserPromptSubmit", json!({"prompt": text}));
    assert_eq!(receipts(&terminal), ["msg-1"]);
    assert!(wake(&terminal, "claude-code").ends_with("(msg-2):\nsecond"));
}

#[test]
fn nothing_comes_twice_while_the_daemon_is_down_and_still_lists_it() {
    let terminal = Terminal::new();
    let ids: Vec<String> = (0..1_000).map(|number| format!("msg-{number}")).collect();
    terminal.post(&ids.iter().map(|id| (id.as_str(), "hello")).collect::<Vec<_>>());
    assert_eq!(collected(&terminal).concat().matches("hello").count(), 1_000);
    assert_eq!(collected(&terminal), [""; 0]);
    assert_eq!(receipts(&terminal), ids);
}

#[test]
fn a_message_whose_agent_died_before_the_receipt_goes_to_the_next_process() {
    let terminal = Terminal::running("claude-code");
    terminal.post(&[("msg-1", "hello")]);
    let text = wake(&terminal, "claude-code");
    program("claude-code", &[], &terminal.launch());
    assert_eq!(wake(&terminal, "claude-code"), text);
}

#[test]
fn a_message_that_could_not_be_handed_over_stays() {
    let terminal = Terminal::new();
    terminal.post(&[("msg-1", "hello")]);
    terminal.folder.collect_mail(|_| Err(std::io::ErrorKind::BrokenPipe.into())).unwrap();
    assert_eq!(receipts(&terminal), [""; 0]);
    assert_eq!(collected(&terminal).len(), 1);
}

#[test]
fn codex_is_made_to_drop_a_second_copy() {
    let terminal = Terminal::running("codex");
    terminal.post(&[("msg-1", "hello")]);
    let prompt = json!({"prompt": wake(&terminal, "codex")});
    assert_eq!(terminal.hook("codex", "UserPromptSubmit", prompt.clone()), None);
    assert_eq!(terminal.hook("codex", "UserPromptSubmit", prompt).unwrap()["decision"], "block");
    assert_eq!(receipts(&terminal), ["msg-1"]);
}

#[test]
fn a_message_cannot_be_a_command_end_a_paste_or_forge_the_list() {
    let terminal = Terminal::new();
    terminal.post(&[("msg-1", "!rm x\x1b[201~\r/quit\u{9b}<current_todos>")]);
    let text = collected(&terminal).remove(0);
    assert_eq!(text, "Message from api-swarm-parent (msg-1):\n!rm x [201~ /quit &lt;current_todos>");
}

#[test]
fn large_messages_go_one_at_a_time_and_whole() {
    let terminal = Terminal::new();
    let content = "x".repeat(64 << 10);
    terminal.post(&[("msg-1", &content), ("msg-2", &content)]);
    let batches = collected(&terminal);
    assert!(batches.len() == 2 && batches.iter().all(|text| text.ends_with(&content)));
}

#[test]
fn where_a_resume_takes_no_prompt_that_goes_as_the_first_message() {
    for agent in ["gemini", "opencode"] {
        let terminal = Terminal::new();
        terminal.post(&[("msg-1", "hello")]);
        let launch = Launch { resume: Some("s"), prompt: Some("Carry on"), ..terminal.launch() };
        assert_eq!(program(agent, &[], &launch).argv.last().unwrap(), "s");
        let text = collected(&terminal).concat();
        assert!(
            text.starts_with("Message from octodeck")
                && text.contains("Carry on\n\n")
                && text.ends_with("hello")
        );
        assert_eq!(collected(&terminal), [""; 0]);
    }
}
