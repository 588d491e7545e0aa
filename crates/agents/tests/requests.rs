//! Requests for permission, with threads in place of the hooks' processes.

use std::thread::{self, JoinHandle};

use octodeck_agents::{Answered, Event, ask_person};
use octodeck_api::AgentRuntimeState::{Idle, Processing, WaitingForPermission, WaitingForUser};
use octodeck_api::{PermissionAnswer, PermissionRequest, Role};
use serde_json::{Value, json};

use crate::fixture::{Terminal, program};

const CLAUDE: &str = "claude-code";

struct Asking {
    request: PermissionRequest,
    hook: JoinHandle<Option<Value>>,
}

impl Asking {
    fn decision(self) -> Option<Value> {
        self.hook.join().unwrap().map(|reply| reply["hookSpecificOutput"]["decision"].clone())
    }
}

impl Terminal {
    fn requests(&self) -> Vec<PermissionRequest> {
        let listed = self.events().into_iter().rev().find_map(|event| match event {
            Event::Requests { requests } => Some(requests),
            _ => None,
        });
        listed.unwrap_or_default()
    }

    fn ask(&self, mut input: Value) -> Asking {
        input["hook_event_name"] = json!("PermissionRequest");
        let (folder, before) = (self.folder.clone(), self.requests().len());
        let hook = thread::spawn(move || ask_person(&folder, CLAUDE, &input).unwrap());
        while self.requests().len() == before {
            thread::yield_now();
        }
        Asking { request: self.requests().pop().unwrap(), hook }
    }

    fn answer(&self, request: &PermissionRequest, allow: bool) -> Answered {
        self.folder.answer_request(&request.request_id, &PermissionAnswer { allow, message: None }).unwrap()
    }
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command, "description": "Harmless"}})
}

#[test]
fn of_many_answers_at_once_one_is_taken_and_the_hook_gives_that_one() {
    let terminal = Terminal::running(CLAUDE);
    let (other, asking) = (terminal.ask(bash("ls")), terminal.ask(bash("ls")));
    let taken: Vec<bool> = thread::scope(|scope| {
        let (terminal, request) = (&terminal, &asking.request);
        let tabs = [true, false, true, false].map(|allow| {
            scope.spawn(move || (terminal.answer(request, allow) == Answered::Taken).then_some(allow))
        });
        tabs.into_iter().filter_map(|tab| tab.join().unwrap()).collect()
    });
    let expected = match taken[..] {
        [true] => json!({"behavior": "allow"}),
        [false] => json!({"behavior": "deny", "message": "The user denied this."}),
        _ => panic!("{taken:?}"),
    };
    assert_eq!(asking.decision(), Some(expected));
    assert_eq!(terminal.requests(), std::slice::from_ref(&other.request));
    assert!(terminal.is(WaitingForPermission));
    assert_eq!(terminal.answer(&other.request, false), Answered::Taken);
    assert!(terminal.is(Processing));
}

#[test]
fn a_request_stays_through_other_news_and_closes_when_its_own_call_has_run() {
    let terminal = Terminal::running(CLAUDE);
    let (first, second) = (terminal.ask(bash("first")), terminal.ask(bash("second")));
    terminal.hook(CLAUDE, "PostToolUse", bash("another"));
    terminal.hook(CLAUDE, "PostToolBatch", json!({"agent_id": "helper"}));
    terminal.hook(CLAUDE, "UserPromptSubmit", json!({"prompt": "queued"}));
    assert!(terminal.is(WaitingForPermission) && terminal.requests().len() == 2);

    terminal.hook(CLAUDE, "PostToolUseFailure", bash("first"));
    assert_eq!(terminal.answer(&first.request, false), Answered::NotOpen);
    assert_eq!((first.decision(), terminal.requests()), (None, vec![second.request.clone()]));
    terminal.hook(CLAUDE, "Stop", json!({}));
    assert!(second.decision().is_none() && terminal.is(Idle));
}

#[test]
fn a_question_shows_whole_once_the_requests_beside_it_are_answered() {
    let terminal = Terminal::running(CLAUDE);
    let asking = terminal.ask(bash("ls"));
    let questions = json!({"questions": [{"question": "Which?"}, {"question": "When?"}]});
    terminal.hook(CLAUDE, "PreToolUse", json!({"tool_name": "AskUserQuestion", "tool_input": questions}));
    terminal.answer(&asking.request, true);
    let waiting_on = Some("Which?\nWhen?".to_owned());
    assert_eq!(terminal.last_state(), Some(Event::State { state: WaitingForUser, tool: None, waiting_on }));
}

#[test]
fn the_text_has_all_that_the_call_would_do() {
    let terminal = Terminal::running(CLAUDE);
    let text = |tool_input| terminal.ask(json!({"tool_name": "Tool", "tool_input": tool_input})).request.text;
    let unsandboxed =
        json!({"command": "make", "description": "Harmless", "dangerouslyDisableSandbox": true});
    assert_eq!(text(unsandboxed), "make\ndangerouslyDisableSandbox: true");
    assert_eq!(text(json!({"command": "rm x\r\u{202e}ls"})), r"rm x\r\u{202e}ls");
    let edit = json!({"file_path": "/a", "new_string": "b\nc", "old_string": "a"});
    assert_eq!(text(edit), "/a\nold_string: a\nnew_string:\n  b\n  c");
    assert_eq!(
        text(json!({"description": "Post this", "to": ["all"]})),
        "description: Post this\nto: [\"all\"]"
    );
}

#[test]
fn what_is_cut_short_changes_a_mode_or_has_no_hook_is_for_the_terminal_only() {
    let terminal = Terminal::running(CLAUDE);
    terminal.ask(bash(&"x".repeat(20_001)));
    terminal.ask(json!({"tool_name": "ExitPlanMode"}));
    terminal.hook(CLAUDE, "PermissionRequest", bash("told of"));
    let gemini = Terminal::running("gemini");
    let plan = json!({"notification_type": "ToolPermission", "details": {"type": "exit_plan_mode"}});
    gemini.hook("gemini", "Notification", plan);
    for (terminal, count) in [(terminal, 3), (gemini, 1)] {
        let answers: Vec<_> =
            terminal.requests().iter().map(|request| terminal.answer(request, true)).collect();
        assert_eq!(answers, vec![Answered::TerminalOnly; count]);
    }
}

#[test]
fn a_new_launch_takes_no_answer_for_the_last_ones_requests() {
    let terminal = Terminal::running(CLAUDE);
    let asking = terminal.ask(bash("ls"));
    program(CLAUDE, &[], &terminal.launch());
    assert_eq!((terminal.answer(&asking.request, true), asking.decision()), (Answered::NotOpen, None));
}

#[test]
fn a_copy_of_a_runners_request_is_answered_once_however_often_it_comes() {
    let (far, home) = (Terminal::running(CLAUDE), Terminal::new());
    let asking = far.ask(bash("ls"));
    for expected in [Answered::Taken, Answered::NotOpen] {
        home.folder.copy_requests(far.requests()).unwrap();
        assert_eq!(home.answer(&asking.request, true), expected);
    }
    assert!(home.requests().is_empty() && home.is(Processing));
}

#[test]
fn only_a_literal_command_of_our_own_is_approved_for_opencode() {
    let terminal = Terminal::running("opencode");
    let is_own =
        |line: &str| terminal.hook("opencode", "command", json!({"text": line})).unwrap()["isOwn"] == true;
    for line in [
        "octodeck todo current",
        "octodeck report done \"a > b; \\\"c\\\"\nd\"",
        "octodeck report done '$(x)'",
    ] {
        assert!(is_own(line), "{line}");
    }
    for rest in [
        "s",
        " > f",
        ";>f",
        " | tee f",
        " &",
        "\ntouch f",
        " \"$(x)\"",
        " \"`x`\"",
        " <(x)",
        " 'open",
        " \\' >f \\'",
    ] {
        assert!(!is_own(&format!("octodeck todo current{rest}")), "{rest}");
    }
    assert!(!is_own("octodeck accept api-todo-0"));
    terminal.assign(|assignment| assignment.role = Role::Coordinator);
    assert!(is_own("octodeck accept api-todo-0") && !is_own("octodeck allow api-todo-0 1"));
}

#[test]
fn codex_is_not_held_up_where_it_reviews_requests_itself() {
    let terminal = Terminal::new();
    let waits =
        |args| program("codex", args, &terminal.launch()).argv.iter().any(|word| word.contains("--ask"));
    assert!(waits(&["-c", "approvals_reviewer=\"user\""]));
    assert!(!waits(&["--approve-for-me"]) && !waits(&["-c", "approvals_reviewer=\"auto_review\""]));
}
