//! Applying what an agent's hooks and tools have put in its terminal's spool, each event once.

use octodeck_agents::{Event, TerminalFolder};
use octodeck_api::{AgentRuntimeState, NameOrigin};

use crate::runs::machine::Transition;
use crate::runs::record::Blocker;
use crate::runs::reports::Report;
use crate::state::State;
use crate::{Engine, clock};

/// Of a name taken from a prompt.
const MAX_NAME_CHARS: usize = 50;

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

    /// The terminal's title, which some agents use to show their state.
    pub(crate) fn take_title(&self, key: &str, title: &str) {
        tracing::trace!(key, title, "title");
    }
}

impl State {
    fn apply_agent_event(&mut self, key: &str, event: &Event, plan_step: Option<String>) {
        let Some(terminal) = self.terminals.edit(key) else { return };
        let (id, run_id) = (terminal.id().to_owned(), terminal.snapshot.run_id.clone().unwrap_or_default());
        match event {
            Event::State { state, tool, waiting_on } => {
                terminal.snapshot.agent_runtime_state = Some(*state);
                (terminal.snapshot.tool_name, terminal.snapshot.waiting_on) =
                    (tool.clone(), waiting_on.clone());
                terminal.state_since_ms = clock::now_ms();
            }
            Event::Session { id, .. } => terminal.session_id = Some(id.clone()),
            Event::Prompt { text } => {
                terminal.snapshot.has_user_prompt = true;
                terminal.snapshot.agent_runtime_state = Some(AgentRuntimeState::Processing);
                if terminal.name_origin == NameOrigin::Generated {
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
            }
            Event::Message { to, content } => {
                if let Some(to) = self.terminal_named(to).map(|terminal| terminal.key.clone()) {
                    self.post(&id, &to, content.clone());
                }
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
                tracing::warn!(terminal = id, message, "the agent's provider gave an error")
            }
            Event::Report { .. } => {}
        }
    }
}
