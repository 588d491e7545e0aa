//! Gemini CLI: it takes no hooks or tools per launch, so a linked extension carries them.
//! The extension does nothing unless a launch has set [`EXE_VARIABLE`].

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use octodeck_api::{AgentRuntimeState, Usage};
use serde_json::{Value, json};

use super::common_hooks::event_name;
use super::{Adapter, Facts, Route, at_dialog, elements, home_of, quoted, read_json, screen, steps, title};
use crate::error::At;
use crate::installed::command_of;
use crate::limits::{Sign, last_lines, names_limit};
use crate::meter::tokens;
use crate::notes::{Life, Recorder};
use crate::own_commands::own_commands;
use crate::requests::Request;
use crate::{Catalog, Error, Launch, Permissions, Program, Result, TerminalFolder};

const EXE_VARIABLE: &str = "OCTODECK_GEMINI_EXE";
const SYSTEM_SETTINGS: &str = match cfg!(target_os = "macos") {
    true => "/Library/Application Support/GeminiCli/settings.json",
    false => "/etc/gemini-cli/settings.json",
};
const EVENTS: [&str; 6] =
    ["SessionStart", "BeforeAgent", "BeforeModel", "AfterTool", "Notification", "AfterAgent"];
/// A dialog, or else its status line, is among this many at the bottom of the screen.
const DIALOG_LINES: usize = 24;

#[derive(Debug)]
pub(super) struct Gemini;

impl Adapter for Gemini {
    fn facts(&self) -> Facts {
        Facts {
            name: "gemini",
            program: "gemini",
            package: "@google/gemini-cli",
            tested_version: "0.72.0",
            route: Route::Keys,
            reports_cost: false,
            takes_instructions: false,
            // It would send the prompt before it has loaded the history.
            resumes_with_prompt: false,
            placeholder: Some("Type your message"),
            dialogs: &["do you trust the", "how would you like to authenticate", "enter gemini api key"],
            session_variables: &["GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_SESSION_ID", EXE_VARIABLE],
        }
    }

    fn check_setup(&self) -> Result<()> {
        linked_dir().map(drop).ok_or(Error::GeminiNotLinked)
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        program.env_remove.retain(|name| name != EXE_VARIABLE);
        program.env.push((EXE_VARIABLE.to_owned(), launch.exe.display().to_string()));
        approve_own_tools(launch, program)?;
        let outside = launch.readable_dirs().filter(|dir| !dir.starts_with(launch.cwd));
        program.args(outside.map(|dir| format!("--include-directories={}", dir.display())));
        if !program.has_option(&["--approval-mode", "--yolo", "-y"]) {
            let mode = match launch.permissions {
                Permissions::Ask => "default",
                Permissions::Edits => "auto_edit",
                Permissions::All => "yolo",
            };
            program.args(["--approval-mode", mode]);
        }
        // Trust goes by path, so each worktree would ask again what the user has said of its repository.
        if launch.project_root.is_some_and(is_trusted) {
            program.args(["--skip-trust"]);
        }
        if let Some(session) = launch.resume {
            program.args(["--resume", session]);
        }
        program.args(launch.prompt_argument()?.map(|prompt| format!("--prompt-interactive={prompt}")));
        Ok(())
    }

    fn hook(&self, recorder: &mut Recorder, input: &Value) -> Result<Option<Value>> {
        match event_name(input) {
            "SessionStart" => recorder.ready(),
            "BeforeAgent" => {
                let (session, transcript) = (input["session_id"].as_str(), input["transcript_path"].as_str());
                recorder.in_session(session, transcript);
                if let Some((session, transcript)) = session.zip(transcript) {
                    recorder
                        .notes
                        .meter
                        .follow_subagents_from_now(&Path::new(transcript).with_file_name(session));
                }
                recorder.prompted(input["prompt"].as_str().unwrap_or_default());
            }
            "BeforeModel" => return with_block(recorder.folder, input),
            "AfterTool" => {
                if input["tool_name"] == "write_todos" {
                    recorder.mirror(steps(elements(&input["tool_input"]["todos"]), "description"));
                }
                recorder.set_state(AgentRuntimeState::Processing);
            }
            "Notification" if input["notification_type"] == "ToolPermission" => {
                let details = &input["details"];
                let first = |keys: &[&str]| keys.iter().find_map(|key| details[key].as_str());
                let subject = first(&["command", "filePath", "prompt", "title"]);
                let tool = match details["type"].as_str() {
                    Some("exec") => Some("run_shell_command"),
                    kind => first(&["toolName"]).or(kind),
                };
                if tool == Some("ask_user") {
                    recorder.asks_user(subject);
                } else {
                    // No hook can answer it, and none names it when it is over.
                    recorder.open_request(Request::new(tool, subject, subject.unwrap_or_default()));
                }
            }
            "AfterAgent" => recorder.turn_ended(),
            _ => {}
        }
        Ok(None)
    }

    fn usage_in<'a>(&self, line: &'a Value) -> Option<(&'a str, Usage)> {
        let counts = &line["tokens"];
        let reply = line["id"].as_str().filter(|_| counts.is_object())?;
        let cached_tokens = tokens(&counts["cached"]);
        let usage = Usage {
            input_tokens: tokens(&counts["input"]).saturating_sub(cached_tokens),
            output_tokens: tokens(&counts["output"]) + tokens(&counts["thoughts"]),
            cached_tokens,
            cost_usd: None,
        };
        Some((reply, usage))
    }

    fn read_line(&self, recorder: &mut Recorder, line: &Value) {
        if let Some(message) = line["content"].as_str()
            && line["type"] == "error"
            && message.starts_with("[API Error")
        {
            recorder.turn_failed(message, false);
        }
    }

    /// At a limit it opens a dialog or tries again without end, and its title says that it works.
    fn limit_on_screen(&self, folder: &TerminalFolder) -> Option<Sign> {
        let screen = screen(folder);
        let lines = last_lines(&screen, DIALOG_LINES);
        let is_cooling =
            |line: &&str| line.contains("Rate limit reached. Cooling down") && line.contains("(esc to");
        let retrying = lines.iter().any(is_cooling).then(|| Sign::Retrying("Rate limit reached.".to_owned()));
        quota_dialog(&lines).map(Sign::Dialog).or(retrying)
    }

    /// The title changes only once the prompt has been drawn.
    fn source_lags(&self) -> bool {
        true
    }

    /// No hook fires on Esc or on an approval, but the title starts with a sign for each state.
    fn observe(&self, folder: &TerminalFolder, life: &Life) -> Option<AgentRuntimeState> {
        // Until its first hook the title says ready while it is still starting.
        life.state?;
        match title(folder).chars().next()? {
            '◇' => Some(AgentRuntimeState::Idle),
            '✦' | '⏲' => Some(AgentRuntimeState::Processing),
            '✋' => Some(at_dialog(life)),
            _ => None,
        }
    }
}

/// The message of the box that ends the screen, if that is about a limit and offers to stop.
fn quota_dialog(lines: &[&str]) -> Option<String> {
    lines.last().filter(|line| line.starts_with('╰'))?;
    let rows = lines.rsplit(|line| line.starts_with('╭')).next()?;
    let texts: Vec<_> = rows.iter().map(|row| row.trim_matches(['│', '●', ' '])).collect();
    let is_choice =
        |text: &str| text.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    texts.iter().find(|text| is_choice(text) && text.contains(". Stop"))?;
    let said = texts.into_iter().skip_while(|text| text.is_empty());
    let message =
        said.take_while(|text| !text.is_empty() && !text.starts_with('/')).collect::<Vec<_>>().join(" ");
    (names_limit(&message) || message.contains("experiencing high demand")).then_some(message)
}

/// `--allowed-tools` cannot name our shell commands: Gemini CLI would then deny every other one.
fn approve_own_tools(launch: &Launch, program: &mut Program) -> Result<()> {
    let system_file = std::env::var_os("GEMINI_CLI_SYSTEM_SETTINGS_PATH").map(PathBuf::from);
    let system_file = system_file.unwrap_or_else(|| SYSTEM_SETTINGS.into());
    let settings =
        [user_path("settings.json"), Some(launch.cwd.join(".gemini/settings.json")), Some(system_file)];
    let names_policies =
        |file: PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("policyPaths"));
    // `--policy` takes the place of the user's policies, denials included, so theirs must be named again.
    if !program.has_option(&["--policy"]) {
        if settings.into_iter().flatten().any(names_policies) {
            program.args(["--allowed-tools=mcp_octodeck_*"]);
            return Ok(());
        }
        let own = user_path("policies").filter(|dir| dir.exists());
        program.args(own.map(|dir| format!("--policy={}", dir.display())));
    }
    let commands: Vec<_> = own_commands(launch.role).collect();
    // In `auto_edit` it minds a redirection only in a line that a rule matches as a whole. Any other
    // line passes if all of its commands do, as `octodeck todo current; > file` would.
    let stretched = json!(".*octodeck.*>|.*>.*octodeck");
    let shell = "toolName = \"run_shell_command\"";
    let rules = [
        ("allow", "mcpName = \"octodeck\"\ntoolName = \"*\"".to_owned()),
        ("allow", "toolName = \"write_todos\"".to_owned()),
        ("allow", format!("{shell}\ncommandPrefix = {}", json!(commands))),
        ("ask_user", format!("{shell}\nmodes = [\"autoEdit\"]\ncommandRegex = {stretched}")),
    ];
    // The lowest priority, so that any rule of the user's wins. Among these, the first that matches does.
    let table = |(decision, rule)| format!("[[rule]]\n{rule}\ndecision = \"{decision}\"\npriority = 0\n");
    let policy = rules.map(table).concat();
    let file = launch.folder.write("gemini-policy.toml", policy.as_bytes())?;
    program.args([format!("--policy={}", file.display())]);
    Ok(())
}

/// The outgoing request with the block as its last message, which the history does not keep.
fn with_block(folder: &TerminalFolder, input: &Value) -> Result<Option<Value>> {
    let block = folder.block()?;
    let Some(messages) = input["llm_request"]["messages"].as_array().filter(|_| !block.is_empty()) else {
        return Ok(None);
    };
    let messages = [messages.as_slice(), &[json!({"role": "user", "content": block})]].concat();
    Ok(Some(
        json!({"hookSpecificOutput": {"hookEventName": "BeforeModel", "llm_request": {"messages": messages}}}),
    ))
}

fn user_path(name: &str) -> Option<PathBuf> {
    Some(home_of("GEMINI_CLI_HOME", "")?.join(".gemini").join(name))
}

fn user_file(name: &str) -> Value {
    user_path(name).map(|path| read_json(&path)).unwrap_or_default()
}

/// The folder that Gemini CLI has linked as our extension, if that is still there.
pub(crate) fn linked_dir() -> Option<PathBuf> {
    let record = user_file("extensions/octodeck/.gemini-extension-install.json");
    record["source"].as_str().map(PathBuf::from).filter(|dir| dir.join("gemini-extension.json").exists())
}

/// By the most specific of the user's rules that covers the folder.
fn is_trusted(dir: &Path) -> bool {
    let rules = user_file("trustedFolders.json");
    let covering = rules.as_object().into_iter().flatten().filter(|(path, rule)| {
        let path = Path::new(path);
        dir.starts_with(path.parent().filter(|_| *rule == "TRUST_PARENT").unwrap_or(path))
    });
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, rule)| rule != "DO_NOT_TRUST")
}

/// Writes the extension into `dir`, and has Gemini CLI link it. Safe to repeat.
pub fn link_gemini(catalog: &Catalog, exe: &Path, dir: &Path) -> Result<()> {
    let gemini = catalog.find("gemini")?;
    let script = dir.join("octodeck.sh");
    // Outside our terminals hooks do nothing, and the server that Gemini CLI insists on has no tools.
    let dispatch = format!(
        "[ -z \"${EXE_VARIABLE}\" ] || exec \"${EXE_VARIABLE}\" \"$@\"\n\
         [ \"$1\" != mcp ] || exec {} mcp --no-tools\nexec cat >/dev/null\n",
        quoted(exe)
    );
    let command = format!("/bin/sh {} hook gemini", quoted(&script));
    let hook = json!([{"hooks": [{"type": "command", "name": "octodeck", "command": command}]}]);
    let hooks: Value = EVENTS.iter().map(|event| (*event, hook.clone())).collect();
    let server = json!({"command": "/bin/sh", "args": [script, "mcp"]});
    let manifest = json!({"name": "octodeck", "version": "1.0.0", "mcpServers": {"octodeck": server}});
    fs::create_dir_all(dir.join("hooks")).at(dir)?;
    fs::write(&script, dispatch).at(dir)?;
    fs::write(dir.join("hooks/hooks.json"), json!({"hooks": hooks}).to_string()).at(dir)?;
    fs::write(dir.join("gemini-extension.json"), manifest.to_string()).at(dir)?;
    if linked_dir().as_deref() == Some(dir) {
        return Ok(());
    }
    let mut command = command_of(&gemini.command).ok_or(Error::EmptyCommand { name: "gemini".to_owned() })?;
    // Consent also trusts the current folder, so that must be ours and not the user's.
    command.args(["extensions", "link", "--consent"]).arg(dir).current_dir(dir).stdin(Stdio::null());
    let output = command.output().map_err(|error| Error::GeminiLink(error.to_string()))?;
    match linked_dir() {
        Some(linked) if linked == dir => Ok(()),
        _ => Err(Error::GeminiLink(
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().into(),
        )),
    }
}
