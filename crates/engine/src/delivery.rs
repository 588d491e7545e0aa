//! Getting stored messages to the agents that they are for.
//!
//! Each terminal's inbox is kept equal to its undelivered messages. The agent's side takes them from
//! there by whichever route it has, and its receipts come back through the spool.

use std::collections::HashMap;
use std::time::Duration;

use octodeck_agents::{Letter, TerminalFolder};
use octodeck_api::{AgentRuntimeState, Message};

use crate::Engine;
use crate::terminals::record::TerminalRecord;

const TRY_AGAIN_AFTER: Duration = Duration::from_secs(1);

impl Engine {
    /// One pass, made whenever a message, a terminal or a run changes. Gives the time until it wants another.
    pub(crate) fn deliver(&self) -> Option<Duration> {
        let mut wants_another = false;
        for key in self.terminals_to_serve() {
            match self.serve_inbox(&key) {
                Ok(is_typing) => wants_another |= is_typing,
                Err(error) => {
                    tracing::debug!(%error, key, "cannot pass messages to a terminal");
                    wants_another = true;
                }
            }
        }
        wants_another.then_some(TRY_AGAIN_AFTER)
    }

    /// The running terminals whose inbox is out of date, or which have messages to be typed.
    fn terminals_to_serve(&self) -> Vec<String> {
        let state = self.lock();
        let mut waiting: HashMap<&str, Vec<&str>> = HashMap::new();
        for record in state.messages.iter().filter(|record| !record.message.delivered) {
            waiting.entry(&record.terminal).or_default().push(&record.message.message_id);
        }
        let needs_serving = |terminal: &&TerminalRecord| {
            let ids = waiting.get(terminal.key.as_str()).map_or(&[][..], Vec::as_slice);
            terminal.is_running()
                && (terminal.agent.inbox != ids || !ids.is_empty() && terminal.says_it_is_idle())
        };
        state.terminals.iter().filter(needs_serving).map(|terminal| terminal.key.clone()).collect()
    }

    /// Says whether typing is still to be tried.
    fn serve_inbox(&self, key: &str) -> octodeck_agents::Result<bool> {
        let (terminal, letters) = {
            let state = self.lock();
            let Some(terminal) = state.terminals.get(key).cloned() else { return Ok(false) };
            (terminal, state.inbox(key).filter(|message| !message.delivered).map(letter).collect::<Vec<_>>())
        };
        let folder = TerminalFolder::new(self.terminal_dir(key));
        folder.write_inbox(&letters)?;
        let ids: Vec<String> = letters.into_iter().map(|letter| letter.id).collect();
        // Built-in agents fetch their own, and a shell would run what is typed.
        let agent = &terminal.snapshot.agent_provider;
        let has_no_route = terminal.agent.posts_hooks || self.reports_by_exit(agent);
        let is_typing = !ids.is_empty() && has_no_route && agent != "shell" && terminal.says_it_is_idle();
        if let Some(terminal) = self.lock().terminals.edit_quietly(key) {
            terminal.agent.inbox = ids;
        }
        if is_typing {
            octodeck_agents::type_mail(&folder)?;
        }
        Ok(is_typing)
    }
}

impl TerminalRecord {
    fn says_it_is_idle(&self) -> bool {
        self.agent.reported.as_ref().is_some_and(|reported| reported.state == AgentRuntimeState::Idle)
    }
}

fn letter(message: &Message) -> Letter {
    Letter {
        id: message.message_id.clone(),
        from: message.from_terminal_id.clone(),
        content: message.content.clone(),
    }
}
