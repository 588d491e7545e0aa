//! OpenCode: everything goes through a plugin in its own process, so no port is opened.

use std::time::Duration;

use octodeck_api::{AgentRuntimeState, Usage};
use serde_json::{Value, json};

use super::{Adapter, Facts, Route, elements, merge, steps, tool_calls};
use crate::instructions::instructions;
use crate::limits::PATIENCE;
use crate::meter::tokens;
use crate::notes::{Recorder, now_ms};
use crate::own_commands::is_own_command;
use crate::requests::Request;
use crate::{Launch, Permissions, Program, Result};

const PLUGIN: &str = include_str!("opencode.js");
const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const PLUGIN_FILE: &str = "octodeck-opencode.js";

#[derive(Debug)]
pub(super) struct OpenCode;

impl Adapter for OpenCode {
    fn facts(&self) -> Facts {
        Facts {
            name: "opencode",
            program: "opencode",
            package: "opencode-ai",
            tested_version: "1.19.5",
            route: Route::Waiter,
            reports_cost: true,
            takes_instructions: true,
            // `--session` ignores `--prompt`.
            resumes_with_prompt: false,
            placeholder: Some("Ask anything"),
            dialogs: &["connect a provider"],
            session_variables: &["OPENCODE", "OPENCODE_PID", "OCTODECK_OPENCODE_PID"],
        }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        let asks: &[&str] = match launch.permissions {
            Permissions::Ask => &["bash", "edit"],
            Permissions::Edits => &["bash"],
            Permissions::All => &[],
        };
        let folders: Vec<_> = launch.readable_dirs().map(|dir| format!("{}/*", dir.display())).collect();
        let facts = json!({
            "exe": launch.exe,
            "asks": asks,
            "allowed": {"external_directory": folders, "octodeck_*": ["*"]},
            "session": launch.resume,
        });
        let plugin =
            launch.folder.write(PLUGIN_FILE, format!("const launch = {facts};\n{PLUGIN}").as_bytes())?;
        let rules =
            launch.folder.write("instructions.md", instructions(launch.folder, launch.role).as_bytes())?;

        let mut config = inherited_config();
        let server =
            json!({"type": "local", "command": [launch.exe, "mcp", launch.folder.dir()], "timeout": 120_000});
        merge(&mut config, json!({"plugin": [plugin], "instructions": [rules], "mcp": {"octodeck": server}}));
        program.env.push((CONFIG_VARIABLE.to_owned(), config.to_string()));
        if launch.permissions == Permissions::All && !program.has_option(&["--auto"]) {
            program.args(["--auto"]);
        }
        if let Some(session) = launch.resume {
            program.args(["--session", session]);
        }
        program.args(launch.prompt_argument()?.map(|prompt| format!("--prompt={prompt}")));
        Ok(())
    }

    /// The events are the plugin's.
    fn hook(&self, recorder: &mut Recorder, input: &Value) -> Result<Option<Value>> {
        let text = input["text"].as_str();
        match input["event"].as_str().unwrap_or_default() {
            "ready" => recorder.ready(),
            "prompt" => {
                recorder.in_session(input["session"].as_str(), None);
                recorder.prompted(text.unwrap_or_default());
            }
            "busy" => recorder.set_state(AgentRuntimeState::Processing),
            "idle" => recorder.turn_ended(),
            // OpenCode's own rules match a command by its start, whatever is redirected after it.
            "command" => {
                let asked = recorder.folder.assignment().zip(text);
                let is_own = asked.is_some_and(|(assignment, line)| is_own_command(assignment.role, line));
                return Ok(Some(json!({"isOwn": is_own})));
            }
            "question" => recorder.asks_user(tool_calls::questions(input).as_deref()),
            // It gives up after a few tries, so only a wait that the provider has asked for is long.
            "retry" => {
                let is_far = |at_ms: &u64| Duration::from_millis(at_ms.saturating_sub(now_ms())) > PATIENCE;
                if let Some(at_ms) = input["next"].as_u64().filter(is_far) {
                    recorder.state_reset(Some(at_ms));
                    recorder.turn_held_up(text.unwrap_or("unknown error"));
                }
            }
            "retried" => recorder.turn_goes_on(),
            "error" => {
                let seconds = input["retryAfter"].as_str().and_then(|seconds| seconds.parse::<u32>().ok());
                recorder.state_reset(seconds.map(|seconds| now_ms() + u64::from(seconds) * 1_000));
                recorder.turn_failed(text.unwrap_or("unknown error"), input["status"] == 429);
            }
            "todos" => recorder.mirror(steps(elements(&input["todos"]), "content")),
            "reply" => {
                let counts = &input["tokens"];
                let usage = Usage {
                    input_tokens: tokens(&counts["input"]) + tokens(&counts["cache"]["write"]),
                    output_tokens: tokens(&counts["output"]) + tokens(&counts["reasoning"]),
                    cached_tokens: tokens(&counts["cache"]["read"]),
                    cost_usd: input["cost"].as_f64(),
                };
                let [session, reply] = ["session", "id"].map(|key| input[key].as_str().unwrap_or_default());
                recorder.notes.meter.count(session, reply, usage);
            }
            "model-call" => return Ok(Some(json!({"block": recorder.folder.block()?}))),
            _ => {}
        }
        Ok(None)
    }

    fn request(&self, input: &Value) -> Option<Request> {
        (input["event"] == "permission").then(|| tool_calls::request(input))
    }
}

/// The user's own use of the variable. One that holds our plugin came from an outer terminal.
fn inherited_config() -> Value {
    let text = std::env::var(CONFIG_VARIABLE).ok().filter(|text| !text.contains(PLUGIN_FILE));
    text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}
