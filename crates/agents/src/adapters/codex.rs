//! Codex: hooks and tools by `-c`, messages by `codex queue`.

use std::path::Path;

use octodeck_api::{AgentRuntimeState, Usage};
use serde_json::{Value, json};

use super::common_hooks::{self, WAITING_SECONDS, WAITING_STATUS, event_name};
use super::{Adapter, Facts, Launched, Route, at_dialog, elements, home_of, quoted, screen, steps, title};
use crate::installed::{ask, command_of};
use crate::instructions::instructions;
use crate::launch::up_to_top;
use crate::limits::{Sign, last_lines, names_limit};
use crate::meter::tokens;
use crate::notes::{Life, Recorder};
use crate::requests::Request;
use crate::{Launch, Permissions, Program, Result, TerminalFolder};

const EVENTS: [&str; 9] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "SubagentStart",
    "Stop",
    "Interrupt",
    "SessionEnd",
];

const INJECTING_EVENTS: [&str; 3] = ["SessionStart", "UserPromptSubmit", "PostToolUse"];
/// Its status line is among this many at the bottom of the screen.
const STATUS_LINES: usize = 12;

#[derive(Debug)]
pub(super) struct Codex;

impl Adapter for Codex {
    fn facts(&self) -> Facts {
        Facts {
            name: "codex",
            program: "codex",
            package: "@openai/codex",
            tested_version: "0.177.3",
            route: Route::Queue,
            reports_cost: false,
            takes_instructions: true,
            resumes_with_prompt: true,
            placeholder: Some("Ask Codex to do anything"),
            dialogs: &[
                "trust this folder",
                "do you trust",
                "hooks need review",
                "sign in with chatgpt",
                "update now",
            ],
            session_variables: &[
                "CODEX_THREAD_ID",
                "CODEX_SESSION_ID",
                "CODEX_CI",
                "CODEX_SANDBOX_NETWORK_DISABLED",
            ],
        }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        let command = Launched::read(launch.folder).map(|launched| launched.command).unwrap_or_default();
        let asks_person = !has_own_reviewer(launch, program);
        let hooks = EVENTS.map(|event| hook_setting(event, launch.exe, asks_person));
        let mut settings = Vec::from(hooks.clone());
        // That question is asked outside any sandbox, so not among a confined worker's files.
        let asked_in = if launch.is_sandboxed { launch.folder.dir() } else { launch.cwd };
        settings.extend(hook_trust(&command, asked_in, &hooks));
        settings.extend(inherited_trust(launch));
        settings.push(format!(
            "mcp_servers.octodeck={{command={},args=[\"mcp\",{}],env_vars=[\"CODEX_HOME\",\"CODEX_SQLITE_HOME\"],\
             default_tools_approval_mode=\"approve\",required=true,startup_timeout_sec=60}}",
            toml_path(launch.exe),
            toml_path(launch.folder.dir()),
        ));
        // A login shell may reset PATH, and with it lose `octodeck`.
        settings.push("allow_login_shell=false".to_owned());
        let (sandbox, approval) = match launch.permissions {
            Permissions::Ask => ("read-only", "on-request"),
            Permissions::Edits => ("workspace-write", "on-request"),
            Permissions::All => ("danger-full-access", "never"),
        };
        settings.extend([format!("sandbox_mode=\"{sandbox}\""), format!("approval_policy=\"{approval}\"")]);
        // Before the user's own arguments, so that those win.
        program.argv.splice(command.len()..command.len(), as_flags(&settings).map(str::to_owned));
        if launch.permissions == Permissions::Edits {
            for dir in launch.git_dirs.iter().chain([&launch.folder.agent_dir()]) {
                program.args(["--add-dir".to_owned(), dir.display().to_string()]);
            }
        }
        if let Some(session) = launch.resume {
            program.args(["resume", session]);
        }
        if let Some(prompt) = launch.prompt_argument()? {
            program.args(["--", &prompt]);
        }
        Ok(())
    }

    fn hook(&self, recorder: &mut Recorder, input: &Value) -> Result<Option<Value>> {
        let prompt = input["prompt"].as_str().unwrap_or_default();
        match event_name(input) {
            // A queued message cannot be recalled, so one that was given up and sent again can come twice.
            "UserPromptSubmit" if recorder.notes.mail.is_repeat(prompt) => {
                return Ok(Some(json!({"decision": "block", "reason": "This message has been delivered."})));
            }
            // It waits for the first prompt, so it does not mean idle.
            "SessionStart" if input["source"] != "compact" => recorder.notes.life.expects_prompt = true,
            "SubagentStart" => {
                let transcript = input["transcript_path"].as_str();
                transcript.into_iter().for_each(|path| recorder.notes.meter.follow_subagent(path));
            }
            "PostToolUse" if input["tool_name"] == "update_plan" => {
                recorder.mirror(steps(elements(&input["tool_input"]["plan"]), "step"));
            }
            _ => {}
        }
        let block = common_hooks::track(recorder, input, "PostToolUse")?;
        // `developer_instructions` would replace the user's own, and an MCP server's are cut short.
        let is_fresh = event_name(input) == "SessionStart" && input["source"] != "resume";
        let rules = recorder.folder.assignment().filter(|_| is_fresh).map(|assignment| {
            let rules = instructions(recorder.folder, assignment.role);
            format!("{rules} Their full names start with `mcp__octodeck__`.")
        });
        Ok(common_hooks::reply(
            input,
            rules.into_iter().chain(block).reduce(|rules, block| rules + "\n\n" + &block),
        ))
    }

    fn request(&self, input: &Value) -> Option<Request> {
        common_hooks::request(input, true)
    }

    fn usage_in<'a>(&self, line: &'a Value) -> Option<(&'a str, Usage)> {
        let counts =
            line["payload"]["info"].get("total_token_usage").filter(|_| line["type"] == "event_msg")?;
        let cached_tokens = tokens(&counts["cached_input_tokens"]);
        let usage = Usage {
            input_tokens: tokens(&counts["input_tokens"]).saturating_sub(cached_tokens),
            output_tokens: tokens(&counts["output_tokens"]),
            cached_tokens,
            cost_usd: None,
        };
        Some(("running total", usage))
    }

    fn read_line(&self, recorder: &mut Recorder, line: &Value) {
        let event = &line["payload"];
        match event["type"].as_str().filter(|_| line["type"] == "event_msg") {
            Some("token_count") => {
                let windows = ["primary", "secondary"].map(|name| &event["rate_limits"][name]);
                let full =
                    windows.into_iter().filter(|window| window["used_percent"].as_f64() >= Some(100.0));
                let reset = full.filter_map(|window| window["resets_at"].as_u64()).max();
                recorder.state_reset(reset.map(|at| at.saturating_mul(1_000)));
            }
            Some("task_started") => recorder.notes.life.turn_open = true,
            Some("task_complete" | "turn_aborted") => {
                recorder.notes.life.turn_open = false;
                if let Some(message) = event["error"]["message"].as_str() {
                    let is_plan_spent = event["error"]["codex_error_info"] == "usage_limit_exceeded";
                    // With credits a full window stops nothing, so its reset is not that of another error.
                    if !is_plan_spent {
                        recorder.state_reset(None);
                    }
                    recorder.turn_failed(message, is_plan_spent);
                }
            }
            _ => {}
        }
    }

    /// It obeys a `retry-after` of any length, and shows the error under its status line meanwhile.
    fn limit_on_screen(&self, folder: &TerminalFolder) -> Option<Sign> {
        let screen = screen(folder);
        let lines = last_lines(&screen, STATUS_LINES);
        let status = lines.iter().rposition(|line| line.ends_with("to interrupt)"))?;
        let error = lines.get(status + 1)?.strip_prefix("└ ")?;
        let is_retrying = lines[status].to_lowercase().contains("reconnecting");
        (is_retrying && names_limit(error)).then(|| Sign::Retrying(error.to_owned()))
    }

    /// The rollout shows a turn that ended on an error, and the title a dialog that was answered.
    fn observe(&self, folder: &TerminalFolder, life: &Life) -> Option<AgentRuntimeState> {
        let title = title(folder);
        if title.contains("Action Required") {
            Some(at_dialog(life))
        } else if title.starts_with(|c| ('\u{2800}'..='\u{28ff}').contains(&c)) {
            life.turn_open.then_some(AgentRuntimeState::Processing)
        } else {
            (!life.turn_open).then_some(AgentRuntimeState::Idle)
        }
    }

    fn enqueue(&self, folder: &TerminalFolder, session: &str, text: &str) -> bool {
        let Some(mut codex) = Launched::read(folder).and_then(|launched| command_of(&launched.command))
        else {
            return false;
        };
        codex.args(["queue", &format!("--thread={session}"), &format!("--message={text}")]);
        ask(&mut codex, "", |line| line.starts_with("Queued").then_some(())).is_some()
    }
}

fn hook_setting(event: &str, exe: &Path, asks_person: bool) -> String {
    let mut command = format!("{} hook codex", quoted(exe));
    let more = if event == "PermissionRequest" && asks_person {
        command = format!("exec {command} --ask");
        format!(",timeout={WAITING_SECONDS},statusMessage={}", toml_string(WAITING_STATUS))
    } else if INJECTING_EVENTS.contains(&event) {
        // In tokens. The default would cut a block of CJK text, or one that follows the instructions.
        ",additionalContextLimit=20000".to_owned()
    } else {
        String::new()
    };
    format!("hooks.{event}=[{{hooks=[{{type=\"command\",command={}{more}}}]}}]", toml_string(&command))
}

/// It asks for trust in each clone. This gives a sandbox's clone the trust that the user gave the project.
fn inherited_trust(launch: &Launch) -> Option<String> {
    let root = launch.project_root.filter(|_| launch.is_sandboxed)?;
    let config = std::fs::read_to_string(home_of("CODEX_HOME", ".codex")?.join("config.toml")).ok()?;
    let config: Value = toml::from_str(&config).ok()?;
    let level = up_to_top(root)
        .find_map(|dir| config["projects"][&*dir.to_string_lossy()]["trust_level"].as_str())?;
    let entry = |dir| format!("{}={{trust_level={}}}", toml_path(dir), toml_string(level));
    Some(format!("projects={{{}}}", up_to_top(launch.cwd).map(entry).collect::<Vec<_>>().join(",")))
}

/// Whether Codex is to judge requests by itself, which a waiting hook would keep it from.
fn has_own_reviewer(launch: &Launch, program: &Program) -> bool {
    let dirs = home_of("CODEX_HOME", ".codex").into_iter().chain([launch.cwd.join(".codex")]);
    let files: Vec<_> =
        dirs.filter_map(|dir| std::fs::read_to_string(dir.join("config.toml")).ok()).collect();
    let mut lines = files.iter().flat_map(|text| text.lines()).chain(program.argv.iter().map(String::as_str));
    let names_one = |line: &str| line.trim().starts_with("approvals_reviewer") && !line.contains("user");
    program.has_option(&["--approve-for-me"]) || lines.any(names_one)
}

/// The setting that trusts our hooks, and no others, for this launch. Only Codex knows their hashes.
/// Without it Codex asks the user to review them, which shows as a dialog at start-up.
fn hook_trust(command: &[String], cwd: &Path, hooks: &[String]) -> Option<String> {
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "octodeck", "version": "1"}}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [cwd]}}),
    ];
    let mut codex = command_of(command)?;
    codex.args(as_flags(hooks)).arg("app-server").current_dir(cwd);
    let listing = |line: &str| serde_json::from_str::<Value>(line).ok().filter(|reply| reply["id"] == 2);
    let reply = ask(&mut codex, &requests.map(|request| format!("{request}\n")).concat(), listing)?;
    let entry = |hook: &Value| {
        let (key, hash) = (hook["key"].as_str()?, hook["currentHash"].as_str()?);
        let entry = format!("{}={{trusted_hash={}}}", toml_string(key), toml_string(hash));
        key.starts_with("/<session-flags>/").then_some(entry)
    };
    let entries: Vec<_> = elements(&reply["result"]["data"][0]["hooks"]).iter().filter_map(entry).collect();
    Some(format!("hooks.state={{{}}}", entries.join(",")))
}

fn as_flags(settings: &[String]) -> impl Iterator<Item = &str> {
    settings.iter().flat_map(|setting| ["-c", setting])
}

/// A JSON string is a TOML string too.
fn toml_string(text: &str) -> String {
    Value::from(text).to_string()
}

fn toml_path(path: &Path) -> String {
    toml_string(&path.to_string_lossy())
}
