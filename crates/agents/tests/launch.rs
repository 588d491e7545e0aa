use octodeck_agents::{Launch, Permissions, Program, startup_dialog};
use octodeck_api::Role;
use serde_json::Value;

use crate::fixture::{Terminal, program};

const AGENTS: [&str; 4] = ["claude-code", "codex", "opencode", "gemini"];

fn value_of<'a>(program: &'a Program, flag: &str) -> &'a str {
    assert_eq!(program.argv.iter().filter(|argument| *argument == flag).count(), 1, "{flag}");
    &program.argv[program.argv.iter().position(|argument| argument == flag).unwrap() + 1]
}

fn claude_settings(program: &Program) -> Value {
    serde_json::from_slice(&std::fs::read(value_of(program, "--settings")).unwrap()).unwrap()
}

#[test]
fn no_prompt_can_be_read_as_a_command() {
    let terminal = Terminal::new();
    for agent in AGENTS {
        for prompt in ["!touch x", "/logout now", "mcp", "--help me", " /clear all"] {
            let program = program(agent, &[], &Launch { prompt: Some(prompt), ..terminal.launch() });
            assert!(program.argv.last().unwrap().ends_with(&format!("Task: {prompt}")), "{agent}: {prompt}");
        }
    }
}

#[test]
fn a_prompt_too_long_for_an_argument_goes_in_a_file_that_may_be_read() {
    let terminal = Terminal::new();
    let prompt = "word ".repeat(40_000);
    let program = program("claude-code", &[], &Launch { prompt: Some(&prompt), ..terminal.launch() });
    let file = terminal.folder.dir().join("task/task.md");
    assert!(program.argv.last().unwrap().contains(file.to_str().unwrap()));
    assert_eq!(std::fs::read_to_string(file).unwrap(), prompt);
    assert!(claude_settings(&program)["permissions"]["allow"].to_string().contains("/task/**)"));
}

#[test]
fn only_the_setting_all_turns_permission_prompts_off() {
    let terminal = Terminal::new();
    for (agent, sign) in AGENTS.into_iter().zip(["bypassPermissions", "\"never\"", "--auto", "yolo"]) {
        for permissions in [Permissions::Ask, Permissions::Edits, Permissions::All] {
            let line = program(agent, &[], &Launch { permissions, ..terminal.launch() }).argv.join(" ");
            assert_eq!(line.contains(sign), permissions == Permissions::All, "{line}");
        }
    }
}

#[test]
fn only_a_coordinator_may_accept_unasked_and_nobody_may_start_any_terminal() {
    let terminal = Terminal::new();
    for role in [Role::Worker, Role::Coordinator, Role::Free] {
        let settings = claude_settings(&program("claude-code", &[], &Launch { role, ..terminal.launch() }));
        let allowed = settings["permissions"]["allow"].to_string();
        assert_eq!(allowed.contains("octodeck accept"), role == Role::Coordinator);
        assert!(!allowed.contains("terminal create:") && !allowed.contains("octodeck:"));
    }
}

#[test]
fn the_users_own_flags_are_kept_beside_ours() {
    let terminal = Terminal::new();
    let own = r#"--settings={"hooks":{"Stop":[{"hooks":[{"command":"ding"}]}]},"statusLine":{"command":"my-line"}}"#;
    let args = [own, "--append-system-prompt", "Be terse.", "--permission-mode", "plan"];
    let program = program("claude-code", &args, &terminal.launch());
    let settings = claude_settings(&program);
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["command"], "ding");
    assert_eq!(
        settings["hooks"]["Stop"][1]["hooks"][0]["command"],
        "'/opt/octo deck/octodeck' hook claude-code"
    );
    assert!(settings["statusLine"]["command"].as_str().unwrap().ends_with("--echo | {\nmy-line\n}"));
    assert!(value_of(&program, "--append-system-prompt").starts_with("Be terse.\n\n## Task Management"));
    assert_eq!(value_of(&program, "--permission-mode"), "plan");
}

#[test]
fn a_start_up_dialog_is_named_by_its_line() {
    let screen = "Tips\n │ Do you trust the files in this folder?      │\n │ ● 1. Trust folder │";
    assert_eq!(startup_dialog("gemini", screen).as_deref(), Some("Do you trust the files in this folder?"));
    assert_eq!(startup_dialog("gemini", "> Type your message"), None);
    assert_eq!(startup_dialog("shell", screen), None);
}
