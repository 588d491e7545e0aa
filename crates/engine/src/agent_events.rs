//! Applying what an agent's hooks and tools have put in its terminal's spool, each event once.

use octodeck_agents::{Event, TerminalFolder};
use octodeck_api::{AgentRuntimeState, NameOrigin, RunState};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Kind, Result};
use crate::messages::DAEMON;
use crate::runs::machine::Transition;
use crate::runs::record::Blocker;
use crate::runs::reports::Report;
use crate::state::State;
use crate::terminals::record::TerminalRecord;
use crate::{Engine, clock};

/// Of a name taken from a prompt.
const MAX_NAME_CHARS: usize = 50;
/// Each route's name, and the Claude Code event that it stands for.
const POSTED_HOOKS: [(&str, &str); 7] = [
    ("session-start", "SessionStart"),
    ("user-prompt-submit", "UserPromptSubmit"),
    ("pre-tool-use", "PreToolUse"),
    ("permission-request", "PermissionRequest"),
    ("post-tool-use", "PostToolUse"),
    ("notification", "Notification"),
    ("stop", "Stop"),
];

/// What is known of the program that a terminal runs now.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AgentRecord {
    pub(crate) started_ms: u64,
    /// Nothing until its first hook.
    pub(crate) reported: Option<Reported>,
    /// The start-up dialog that is on its screen.
    pub(crate) dialog: Option<String>,
    pub(crate) has_drafted: bool,
    /// Its hooks come over HTTP, where they can carry no message back.
    pub(crate) posts_hooks: bool,
    /// The ids of the messages last written to its inbox.
    #[serde(skip)]
    pub(crate) inbox: Vec<String>,
    /// When its screen was last read.
    #[serde(skip)]
    pub(crate) looked_ms: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reported {
    pub(crate) state: AgentRuntimeState,
    tool: Option<String>,
    waiting_on: Option<String>,
}

impl AgentRecord {
    pub(crate) fn starting() -> Self {
        Self { started_ms: clock::now_ms(), ..Self::default() }
    }
}

impl Engine {
    pub(crate) fn read_spool(&self, key: &str) {
        let Some(gate) = self.gate_of(key) else { return };
        let _gate = gate.lock();
        self.apply_spool(key);
    }

    /// Hold the terminal's gate.
    pub(crate) fn apply_spool(&self, key: &str) {
        let Some(offset) = self.lock().terminals.get(key).map(|terminal| terminal.spool_offset) else {
            return;
        };
        let folder = TerminalFolder::new(self.terminal_dir(key));
        let events =
            folder.read_from(offset).inspect_err(|error| tracing::warn!(%error, "cannot read a spool"));
        for (event, next_offset) in events.unwrap_or_default() {
            let mark_taken = |state: &mut State| {
                state.terminals.update(key, |terminal| terminal.spool_offset = next_offset)
            };
            let report = match &event {
                Event::Report { status, summary } => Some(Report { status: *status, summary }),
                Event::Message { content, .. } => Report::in_message(content),
                _ => None,
            };
            let plan_step = matches!(event, Event::PlanChanged)
                .then(|| folder.plan().ok()?.current_step().map(str::to_owned))
                .flatten();
            let apply = |state: &mut State| {
                state.apply_agent_event(key, &event, plan_step);
                mark_taken(state);
            };
            match report {
                Some(report) => self.take_report(key, report, apply),
                None => apply(&mut self.lock()),
            }
        }
    }

    /// One of Octogent's hooks, by the name in its route.
    pub fn take_posted_hook(&self, terminal_id: &str, name: &str, input: &Value) -> Result<()> {
        let Some((_, event)) = POSTED_HOOKS.iter().find(|(known, _)| *known == name) else {
            let error = Error::new(Kind::NotFound, "hook_not_found", format!("There is no hook {name:?}"));
            return Err(error.hint(format!("Use one of {}", POSTED_HOOKS.map(|(name, _)| name).join(", "))));
        };
        let mut state = self.lock();
        // A remote worker's spool is a copy, which only its runner may write.
        let is_local = |terminal: &&TerminalRecord| {
            state.run_of(terminal).is_none_or(|record| record.run.runner.is_none())
        };
        let terminal =
            state.terminal_named(terminal_id).filter(|terminal| terminal.is_running()).filter(is_local);
        let Some(key) = terminal.map(|terminal| terminal.key.clone()) else { return Ok(()) };
        state.terminals.update(&key, |terminal| terminal.agent.posts_hooks = true);
        drop(state);
        octodeck_agents::record_posted_hook(&TerminalFolder::new(self.terminal_dir(&key)), event, input)?;
        self.read_spool(&key);
        Ok(())
    }
}

impl TerminalRecord {
    /// What the agent last said, unless its screen shows a dialog.
    pub(crate) fn show_agent_state(&mut self) {
        let Reported { state, tool, waiting_on } = match (&self.agent.dialog, &self.agent.reported) {
            (Some(dialog), _) => Reported {
                state: AgentRuntimeState::WaitingForUser,
                tool: None,
                waiting_on: Some(dialog.clone()),
            },
            (None, Some(reported)) => reported.clone(),
            (None, None) => Reported { state: AgentRuntimeState::Processing, tool: None, waiting_on: None },
        };
        self.snapshot.agent_runtime_state = Some(state);
        (self.snapshot.tool_name, self.snapshot.waiting_on) = (tool, waiting_on);
        self.state_since_ms = clock::now_ms();
    }
}

impl State {
    fn apply_agent_event(&mut self, key: &str, event: &Event, plan_step: Option<String>) {
        let Some(terminal) = self.terminals.edit(key) else { return };
        let (id, run_id) = (terminal.id().to_owned(), terminal.snapshot.run_id.clone().unwrap_or_default());
        match event {
            Event::State { state, tool, waiting_on } => {
                terminal.agent.reported =
                    Some(Reported { state: *state, tool: tool.clone(), waiting_on: waiting_on.clone() });
                terminal.show_agent_state();
            }
            Event::Requests { requests } => terminal.snapshot.requests = requests.clone(),
            Event::Session { id, transcript } => {
                (terminal.session_id, terminal.transcript) = (Some(id.clone()), transcript.clone());
            }
            Event::Prompt { text } => {
                terminal.snapshot.has_user_prompt = true;
                if terminal.name_origin == NameOrigin::Generated && !text.trim().is_empty() {
                    let name = terminal
                        .auto_rename
                        .take()
                        .unwrap_or_else(|| text.chars().take(MAX_NAME_CHARS).collect());
                    terminal.snapshot.tentacle_name = name.split_whitespace().collect::<Vec<_>>().join(" ");
                    terminal.name_origin = NameOrigin::Prompt;
                }
                self.transition_if_due(&run_id, Transition::Activity);
            }
            Event::Receipt { message_id } => {
                self.messages.update(message_id, |record| record.message.delivered |= record.terminal == key);
                self.transition_if_due(&run_id, Transition::Activity);
            }
            Event::Message { to, content, idempotency_key } => {
                match self.terminal_named(to).map(|terminal| terminal.key.clone()) {
                    Some(to) => self.post_once(&id, &to, content.clone(), idempotency_key.clone()),
                    None => self.post(
                        DAEMON,
                        key,
                        format!("Your message to {to:?} was not sent: there is no such terminal."),
                    ),
                };
            }
            Event::Usage { usage } => {
                terminal.snapshot.usage = Some(usage.clone());
                self.runs.update(&run_id, |record| record.run.usage = Some(usage.clone()));
            }
            Event::PlanChanged => {
                terminal.snapshot.plan_step = plan_step;
                self.pending.push(octodeck_api::Event::PlanUpdated { terminal_id: id });
            }
            Event::UsageLimit { message } => {
                self.transition_if_due(
                    &run_id,
                    Transition::Block(Blocker::UsageLimit, format!("The usage limit is reached: {message}")),
                );
            }
            Event::ApiError { message } => {
                tracing::warn!(terminal = id, message, "the agent's provider gave an error");
                // A worker that has reported itself blocked has given the better reason.
                if self
                    .runs
                    .get(&run_id)
                    .is_some_and(|record| record.run.state == RunState::Working && record.owed.is_none())
                {
                    let reason = format!("Its turn ended on an error from the model's provider: {message}");
                    self.transition_if_due(&run_id, Transition::Block(Blocker::Idle, reason));
                }
            }
            Event::Report { .. } => {}
        }
    }
}
