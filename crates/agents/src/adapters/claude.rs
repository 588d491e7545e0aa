//! Claude Code: hooks by `--settings`, tools by `--mcp-config`, messages by a hook that wakes it.

use std::path::{Path, PathBuf};

use octodeck_api::{AgentRuntimeState, Usage};
use serde_json::{Value, json};

use super::common_hooks::{self, QUESTION_TOOLS, WAITING_SECONDS, WAITING_STATUS, event_name, is_subagent};
use super::{Adapter, Facts, Route, at_dialog, elements, home_of, merge, quoted, read_json, steps};
use crate::instructions::instructions;
use crate::launch::up_to_top;
use crate::meter::tokens;
use crate::notes::{Life, Recorder};
use crate::own_commands::own_commands;
use crate::requests::Request;
use crate::{Launch, Permissions, Program, Result, TerminalFolder};

const EVENTS: [&str; 10] = [
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "Notification",
    "Stop",
    "StopFailure",
    "SubagentStop",
    "SessionEnd",
];

/// The status line is otherwise run only when the main loop has a reply, whatever its subagents spend.
const STATUS_LINE_SECONDS: u32 = 10;

const SANDBOXED: &str = "CLAUDE_CODE_SANDBOXED";

#[derive(Debug)]
pub(super) struct Claude;

impl Adapter for Claude {
    fn facts(&self) -> Facts {
        Facts {
            name: "claude-code",
            program: "claude",
            package: "@anthropic-ai/claude-code",
            tested_version: "2.1.358",
            route: Route::Waiter,
            reports_cost: true,
            takes_instructions: true,
            resumes_with_prompt: true,
            placeholder: None,
            dialogs: &[
                "trust this folder",
                "trust this repository",
                "do you want to use this api key",
                "select login method",
                "choose the text style",
                "running in bypass permissions mode",
                "new mcp server",
            ],
            session_variables: &[
                "CLAUDECODE",
                "CLAUDE_PID",
                "CLAUDE_CODE_CHILD_SESSION",
                "CLAUDE_CODE_CHILD_NOTES_DIR",
                "CLAUDE_CODE_ENTRYPOINT",
                "CLAUDE_CODE_SESSION_ID",
                "CLAUDE_CODE_MESSAGING_SOCKET",
                "CLAUDE_CODE_MESSAGING_TOKEN",
            ],
        }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        // Claude Code keeps only the last of each of these flags, so the user's own are folded into ours.
        let own_settings = program
            .take_option("--settings")
            .map(|value| serde_json::from_str(&value).unwrap_or_else(|_| read_json(&launch.cwd.join(value))));
        let own_prompt = program.take_option("--append-system-prompt").map(|text| text + "\n\n");
        let settings = settings(launch, own_settings.filter(Value::is_object).unwrap_or(json!({})));
        let server = json!({"command": launch.exe, "args": ["mcp", launch.folder.dir()], "alwaysLoad": true});
        program.args([
            "--settings".to_owned(),
            launch.folder.write_json("claude-settings.json", &settings)?.display().to_string(),
            "--mcp-config".to_owned(),
            json!({"mcpServers": {"octodeck": server}}).to_string(),
            "--append-system-prompt".to_owned(),
            own_prompt.unwrap_or_default() + &instructions(launch.folder, launch.role),
        ]);
        if !program.has_option(&["--permission-mode", "--dangerously-skip-permissions"]) {
            let mode = match launch.permissions {
                Permissions::Ask => "default",
                Permissions::Edits => "acceptEdits",
                Permissions::All => "bypassPermissions",
            };
            program.args(["--permission-mode", mode]);
        }
        // It asks for trust in each clone, unless it is told that it is in a sandbox.
        match launch.is_sandboxed && launch.project_root.is_some_and(is_trusted) {
            true => program.env.push((SANDBOXED.to_owned(), "1".to_owned())),
            false => program.env_remove.extend(launch.is_sandboxed.then(|| SANDBOXED.to_owned())),
        }
        if launch.is_sandboxed {
            program.env_remove.push("CLAUDE_CODE_TMPDIR".to_owned());
        }
        if let Some(session) = launch.resume {
            program.args(["--resume", session]);
        }
        if let Some(prompt) = launch.prompt_argument()? {
            program.args(["--", &prompt]);
        }
        Ok(())
    }

    fn hook(&self, recorder: &mut Recorder, input: &Value) -> Result<Option<Value>> {
        let config_dir =
            input["transcript_path"].as_str().and_then(|path| Path::new(path).ancestors().nth(3));
        match (event_name(input), input["tool_name"].as_str()) {
            // The status line, which alone is told the cost.
            ("", _) => {
                let cost = input["cost"]["total_cost_usd"].as_f64();
                cost.into_iter().for_each(|cost| recorder.notes.meter.count_running_cost(cost));
            }
            ("SessionStart", _) => {
                let file = config_dir.zip(std::env::var("CLAUDE_PID").ok());
                recorder.notes.life.status_file =
                    file.map(|(dir, pid)| dir.join(format!("sessions/{pid}.json")));
            }
            ("UserPromptSubmit", _) if !is_subagent(input) => {
                if let Some(transcript) = input["transcript_path"].as_str() {
                    let dir = Path::new(transcript).with_extension("").join("subagents");
                    recorder.notes.meter.follow_subagents_from_now(&dir);
                }
            }
            ("PostToolUse", _) if is_subagent(input) => {}
            ("PostToolUse", Some("TodoWrite")) => {
                recorder.mirror(steps(elements(&input["tool_input"]["todos"]), "content"));
            }
            ("PostToolUse", Some("TaskCreate" | "TaskUpdate")) => {
                if let (Some(dir), Some(session)) = (config_dir, input["session_id"].as_str()) {
                    recorder.mirror(steps(&stored_tasks(&dir.join("tasks").join(session)), "subject"));
                }
            }
            _ => {}
        }
        Ok(common_hooks::reply(input, common_hooks::track(recorder, input, "PostToolBatch")?))
    }

    /// A subagent in the background shows its dialog only after the hook; the main loop shows it meanwhile.
    fn request(&self, input: &Value) -> Option<Request> {
        common_hooks::request(input, is_subagent(input))
    }

    fn usage_in<'a>(&self, line: &'a Value) -> Option<(&'a str, Usage)> {
        let reply = line["message"]["id"].as_str().filter(|_| line["type"] == "assistant")?;
        let counts = &line["message"]["usage"];
        let usage = Usage {
            input_tokens: tokens(&counts["input_tokens"]) + tokens(&counts["cache_creation_input_tokens"]),
            output_tokens: tokens(&counts["output_tokens"]),
            cached_tokens: tokens(&counts["cache_read_input_tokens"]),
            cost_usd: None,
        };
        Some((reply, usage))
    }

    fn read_line(&self, recorder: &mut Recorder, line: &Value) {
        if line["isApiErrorMessage"] == true && line["error"] == "rate_limit" {
            recorder.state_reset(line["quotaLimits"]["resetsAt"].as_u64().map(|at| at.saturating_mul(1_000)));
        }
    }

    /// The file that `claude agents --json` prints from. No hook fires on Esc or on an approval.
    fn observe(&self, _folder: &TerminalFolder, life: &Life) -> Option<AgentRuntimeState> {
        let status = read_json(life.status_file.as_ref()?);
        match status["status"].as_str()? {
            "idle" => Some(AgentRuntimeState::Idle),
            "busy" => Some(AgentRuntimeState::Processing),
            "waiting" if status["waitingFor"] == "permission prompt" => Some(at_dialog(life)),
            "waiting" if life.state == Some(AgentRuntimeState::WaitingForPermission) => None,
            "waiting" => Some(AgentRuntimeState::WaitingForUser),
            _ => None,
        }
    }
}

fn is_trusted(root: &Path) -> bool {
    let config =
        home_of("CLAUDE_CONFIG_DIR", "").map(|dir| read_json(&dir.join(".claude.json"))).unwrap_or_default();
    up_to_top(root).any(|dir| config["projects"][&*dir.to_string_lossy()]["hasTrustDialogAccepted"] == true)
}

fn settings(launch: &Launch, mut settings: Value) -> Value {
    let command = format!("{} hook claude-code", quoted(launch.exe));
    let hook = json!({"type": "command", "command": command, "timeout": 15});
    let mut add = |event: &str, group: Value| merge(&mut settings, json!({"hooks": {event: [group]}}));
    for event in EVENTS {
        add(event, json!({"hooks": [hook]}));
    }
    add("PreToolUse", json!({"matcher": QUESTION_TOOLS.join("|"), "hooks": [hook]}));
    let asker = json!({
        "type": "command",
        "command": format!("exec {command} --ask"),
        "timeout": WAITING_SECONDS,
        "statusMessage": WAITING_STATUS,
    });
    add("PermissionRequest", json!({"hooks": [asker]}));
    // A version too old to set CLAUDE_PID may not know `asyncRewake`, and would wait for this hook.
    let waiter = json!({
        "type": "command",
        "command": format!("[ -z \"$CLAUDE_PID\" ] || exec {command} --wait"),
        "asyncRewake": true,
        "timeout": WAITING_SECONDS,
        "rewakeMessage": "Octodeck delivers this:",
        "rewakeSummary": "Message through Octodeck",
    });
    for event in ["SessionStart", "UserPromptSubmit", "Stop"] {
        add(event, json!({"hooks": [waiter]}));
    }

    let commands = own_commands(launch.role).map(|command| format!("Bash({command}:*)"));
    let folders = launch.readable_dirs().map(|dir| format!("Read(/{}/**)", literal_pattern(&dir)));
    let allowed: Vec<String> = commands.chain(folders).chain(["mcp__octodeck".to_owned()]).collect();
    merge(&mut settings, json!({"permissions": {"allow": allowed}}));
    if launch.permissions == Permissions::All {
        settings["skipDangerousModePermissionPrompt"] = true.into();
    }
    settings["statusLine"] = status_line(&command, launch.cwd, &settings);
    settings
}

/// There can be only one status line, so ours passes its input on to the user's.
fn status_line(hook: &str, cwd: &Path, given: &Value) -> Value {
    let user_file = home_of("CLAUDE_CONFIG_DIR", ".claude").map(|dir| dir.join("settings.json"));
    let files = [cwd.join(".claude/settings.local.json"), cwd.join(".claude/settings.json")];
    let layers = files.into_iter().chain(user_file).map(|file| read_json(&file));
    let mut lines = std::iter::once(given.clone()).chain(layers).map(|layer| layer["statusLine"].clone());
    let mut line = lines.find(|line| line["command"].is_string()).unwrap_or(json!({"type": "command"}));
    line["command"] = match line["command"].as_str() {
        Some(own) => format!("{hook} --echo | {{\n{own}\n}}").into(),
        None => hook.into(),
    };
    if line["refreshInterval"].is_null() {
        line["refreshInterval"] = STATUS_LINE_SECONDS.into();
    }
    line
}

/// A path as a gitignore pattern that matches only itself.
fn literal_pattern(path: &Path) -> String {
    let escape = |c: char| r"\*?[]".contains(c).then_some('\\').into_iter().chain([c]);
    path.to_string_lossy().chars().flat_map(escape).collect()
}

/// The built-in task list: one numbered file a task.
fn stored_tasks(dir: &Path) -> Vec<Value> {
    let numbered = |path: PathBuf| Some((path.file_stem()?.to_str()?.parse::<u64>().ok()?, path));
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(|entry| numbered(entry.path())).collect();
    files.sort();
    files.iter().map(|(_, path)| read_json(path)).collect()
}
