//! The built-in agents, one file each.

pub(crate) mod acp;
mod claude;
mod codex;
pub(crate) mod common_hooks;
mod gemini;
mod opencode;
pub(crate) mod tool_calls;

use std::path::{Path, PathBuf};

use octodeck_api::{AgentRuntimeState, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::limits::Sign;
use crate::notes::{Life, Recorder};
use crate::requests::Request;
use crate::{Launch, Letter, Program, Result, TerminalFolder};
pub use gemini::link_gemini;
pub(crate) use gemini::linked_dir as gemini_extension;

/// In the order in which a default is chosen.
pub(crate) const ALL: [&dyn Adapter; 7] = [
    &claude::Claude,
    &codex::Codex,
    &opencode::OpenCode,
    &gemini::Gemini,
    &acp::GOOSE,
    &acp::QWEN,
    &acp::COPILOT,
];

pub(crate) struct Facts {
    pub(crate) name: &'static str,
    pub(crate) program: &'static str,
    /// On npm.
    pub(crate) package: &'static str,
    pub(crate) tested_version: &'static str,
    pub(crate) route: Route,
    pub(crate) reports_cost: bool,
    /// Whether instructions can be added beside the user's own. If not, the MCP server gives them.
    pub(crate) takes_instructions: bool,
    /// Whether a prompt can be an argument when it resumes. If not, that goes as a message.
    pub(crate) resumes_with_prompt: bool,
    /// What an empty input box shows.
    pub(crate) placeholder: Option<&'static str>,
    /// Words of the dialogs that can hold up a start, in lower case.
    pub(crate) dialogs: &'static [&'static str],
    /// Variables that the agent sets for its children, which would make a new one think itself nested.
    pub(crate) session_variables: &'static [&'static str],
}

/// How a message reaches the agent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// The agent keeps a hook waiting, and wakes when that returns.
    Waiter,
    /// The agent has a queue that outlives its process.
    Queue,
    Keys,
    /// Our client of the Agent Client Protocol sends it as a prompt.
    Protocol,
}

pub(crate) trait Adapter: std::fmt::Debug + Sync {
    fn facts(&self) -> Facts;

    /// Refuses if the user still has something to set up.
    fn check_setup(&self) -> Result<()> {
        Ok(())
    }

    /// Completes a command line that so far holds the program and the user's own arguments.
    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()>;

    /// Records what a hook says, and gives its reply.
    fn hook(&self, recorder: &mut Recorder, input: &Value) -> Result<Option<Value>>;

    /// The request for permission in a hook's input, where the agent takes a decision from that hook.
    fn request(&self, _input: &Value) -> Option<Request> {
        None
    }

    /// The id and the usage of a reply, from one line of any transcript.
    fn usage_in<'a>(&self, _line: &'a Value) -> Option<(&'a str, Usage)> {
        None
    }

    /// Takes turns and errors from one line of a transcript that is no subagent's.
    fn read_line(&self, _recorder: &mut Recorder, _line: &Value) {}

    /// A usage limit that only the screen shows.
    fn limit_on_screen(&self, _folder: &TerminalFolder) -> Option<Sign> {
        None
    }

    /// The agent's state by its second source.
    fn observe(&self, _folder: &TerminalFolder, _life: &Life) -> Option<AgentRuntimeState> {
        None
    }

    /// Whether the second source can be seconds behind the hooks on a busy machine.
    fn source_lags(&self) -> bool {
        false
    }

    /// For [`Route::Queue`]: whether the queue took the text.
    fn enqueue(&self, _folder: &TerminalFolder, _session: &str, _text: &str) -> bool {
        false
    }
}

/// Which built-in agent a terminal runs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Launched {
    pub(crate) agent: String,
    /// Its program, without the arguments of the launch.
    pub(crate) command: Vec<String>,
    /// The launch's prompt, where it has to go as a message, ahead of the inbox.
    pub(crate) prompt: Option<Letter>,
}

impl Launched {
    pub(crate) const FILE: &str = "launched.json";

    pub(crate) fn read(folder: &TerminalFolder) -> Option<Self> {
        folder.read_json(Self::FILE)
    }
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Adapter> {
    ALL.into_iter().find(|adapter| adapter.facts().name == name)
}

pub(crate) fn of(folder: &TerminalFolder) -> Option<&'static dyn Adapter> {
    let agent = Launched::read(folder)?.agent;
    named(&agent).or_else(|| (agent == acp::ANY.facts().name).then_some(&acp::ANY))
}

pub(crate) fn speaks_acp(folder: &TerminalFolder) -> bool {
    of(folder).is_some_and(|adapter| adapter.facts().route == Route::Protocol)
}

/// The adapter for a hook, unless that is of an agent which the terminal's own has started.
pub(crate) fn speaking_in(folder: &TerminalFolder, agent: &str) -> Option<&'static dyn Adapter> {
    named(agent).filter(|_| of(folder).is_none_or(|launched| launched.facts().name == agent))
}

/// The line of a screen that shows the named agent to be held up by a dialog.
pub fn startup_dialog(agent: &str, screen: &str) -> Option<String> {
    let dialogs = named(agent)?.facts().dialogs;
    let line = screen.lines().find(|line| dialogs.iter().any(|words| line.to_lowercase().contains(words)))?;
    Some(line.trim_matches(|c: char| !c.is_alphanumeric() && !".?)".contains(c)).to_owned())
}

/// A path as one word of a shell command.
fn quoted(path: &Path) -> String {
    // Only a NUL cannot be quoted, and no path holds one.
    shlex::try_quote(&path.to_string_lossy()).map(String::from).unwrap_or_default()
}

/// The folder that a variable names, or else the one under the home folder.
pub(crate) fn home_of(variable: &str, default: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(std::env::home_dir()?.join(default)))
}

/// One of the user's files; null if it is missing or malformed, which is the agent's to complain of.
fn read_json(path: &Path) -> Value {
    std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Adds `more` to `base`: objects key by key, and arrays at the end.
fn merge(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            more.into_iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(base), Value::Array(more)) => base.extend(more),
        (base, more) => *base = more,
    }
}

fn elements(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// The status and text of each entry of a built-in todo list.
fn steps<'a>(entries: &'a [Value], text_key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    entries.iter().filter_map(move |entry| Some((entry["status"].as_str()?, entry[text_key].as_str()?)))
}

fn title(folder: &TerminalFolder) -> String {
    octodeck_terminal::activity(folder.dir()).map(|activity| activity.title).unwrap_or_default()
}

pub(crate) fn screen(folder: &TerminalFolder) -> String {
    octodeck_terminal::screen_text(folder.dir(), false).map(|screen| screen.text).unwrap_or_default()
}

/// For a source that shows a dialog but not its kind: the kind that a hook gave, else permission.
fn at_dialog(life: &Life) -> AgentRuntimeState {
    let asks = life.state.filter(|state| *state == AgentRuntimeState::WaitingForUser);
    asks.unwrap_or(AgentRuntimeState::WaitingForPermission)
}

/// Whether the named agent says what its work costs.
pub fn reports_cost(name: &str) -> bool {
    named(name).is_some_and(|adapter| adapter.facts().reports_cost)
}
