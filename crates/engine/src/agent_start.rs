//! An agent's first moments, in which its hooks say nothing, or not that a dialog is in the way.

use std::time::Duration;

use octodeck_agents::TerminalFolder;
use octodeck_api::Role;

use crate::terminals::record::TerminalRecord;
use crate::{Engine, clock};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Gemini CLI asks for trust after its first hooks, so screens are read for this long whatever those say.
const START_MS: u64 = 60_000;
/// An agent with no hook and no output for this long is at a dialog that we do not know.
const SILENCE_MS: u64 = 45_000;

impl Engine {
    /// One pass. Gives the time until it wants another.
    pub(crate) fn watch_starts(&self) -> Option<Duration> {
        let is_starting = |terminal: &&TerminalRecord| {
            let agent = &terminal.agent;
            let is_early = clock::now_ms() < agent.started_ms + START_MS;
            terminal.is_running()
                && octodeck_agents::is_built_in(&terminal.snapshot.agent_provider)
                && (is_early || agent.reported.is_none() || agent.dialog.is_some())
        };
        let starting: Vec<_> = self.lock().terminals.iter().filter(is_starting).cloned().collect();
        for terminal in &starting {
            let is_due = clock::now_ms() >= terminal.agent.looked_ms + LOOK_EVERY.as_millis() as u64;
            if is_due {
                self.look_at_start(terminal);
            }
        }
        (!starting.is_empty()).then_some(LOOK_EVERY)
    }

    fn look_at_start(&self, seen: &TerminalRecord) {
        let dialog = self.dialog_of(seen);
        let has_drafted = seen.agent.has_drafted || dialog.is_none() && self.draft_context(seen);
        let mut state = self.lock();
        let is_same =
            |terminal: &&mut TerminalRecord| terminal.is_running() && terminal.launches == seen.launches;
        let Some(terminal) = state.terminals.edit_quietly(&seen.key).filter(is_same) else { return };
        terminal.agent.looked_ms = clock::now_ms();
        if (&dialog, has_drafted) != (&seen.agent.dialog, seen.agent.has_drafted) {
            state.terminals.update(&seen.key, |terminal| {
                (terminal.agent.dialog, terminal.agent.has_drafted) = (dialog, has_drafted);
                terminal.show_agent_state();
            });
        }
    }

    fn dialog_of(&self, terminal: &TerminalRecord) -> Option<String> {
        let dir = self.terminal_dir(&terminal.key);
        let screen = octodeck_terminal::screen_text(&dir, false).ok()?.text;
        if let Some(line) = octodeck_agents::startup_dialog(&terminal.snapshot.agent_provider, &screen) {
            return Some(format!("A dialog at start-up: {line}"));
        }
        let is_silent = terminal.agent.reported.is_none()
            && clock::now_ms() > octodeck_terminal::activity(&dir).ok()?.last_output_ms + SILENCE_MS;
        is_silent.then(|| "It has not started its session. Its terminal may show a dialog.".to_owned())
    }

    /// As in Octogent, a tentacle's terminal that has no prompt is given one to edit and send.
    fn draft_context(&self, terminal: &TerminalRecord) -> bool {
        let snapshot = &terminal.snapshot;
        if snapshot.role != Role::Free
            || snapshot.has_user_prompt
            || self.tentacles.get(&snapshot.tentacle_id).is_none()
        {
            return false;
        }
        let variables = self.with_area(&snapshot.tentacle_id, |area| area.variables());
        let Ok(draft) = self.prompts().render("tentacle-context-init", &variables) else { return false };
        octodeck_agents::type_draft(&TerminalFolder::new(self.terminal_dir(&terminal.key)), &draft)
            .unwrap_or(false)
    }
}
