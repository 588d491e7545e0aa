//! Notices what hooks miss, and carries messages that no hook will fetch.
//!
//! It runs inside the terminal's MCP server, which lives exactly as long as the agent, on the agent's
//! machine, with or without a daemon. What it looks at sends no events, so it looks twice a second.

use std::time::{Duration, Instant};

use octodeck_api::AgentRuntimeState;

use crate::adapters::{self, Adapter, Route};
use crate::limits::{PATIENCE, Sign};
use crate::notes::{Notes, now_ms};
use crate::typing::shows_placeholder;
use crate::{Result, TerminalFolder, type_mail};

const INTERVAL: Duration = Duration::from_millis(500);
/// Hooks say more and say it sooner, so the second source must disagree this often in a row to win.
const LOOKS_TO_OVERRULE: u32 = 3;
/// The same for a source that lags, and has not yet shown the latest turn at all.
const LOOKS_TO_CATCH_UP: u32 = 120;
/// An agent that has been idle this long with no receipt has lost the offer.
const OFFER_LIFE_MS: u64 = 45_000;
/// How long an idle agent's own route gets before keystrokes are tried.
const LOOKS_BEFORE_TYPING: u32 = 20;

pub struct Companion {
    folder: TerminalFolder,
    adapter: &'static dyn Adapter,
    /// The second source's differing view, the time of the state that it differs from, and how often it was seen.
    dissent: Option<(AgentRuntimeState, u64, u32)>,
    /// How many looks in a row found the agent idle with messages that nothing has taken.
    neglected: u32,
    /// The time of the prompt of the last turn that the second source has shown.
    last_turn_seen: u64,
    /// Since when the screen has shown the agent trying again at a limit.
    retrying_since: Option<Instant>,
    /// Whether the daemon has been told of a limit that the screen showed.
    has_told_limit: bool,
}

impl Companion {
    /// Nothing for a terminal that runs no built-in agent, or whose client does this work.
    pub fn new(folder: TerminalFolder) -> Option<Self> {
        Some(Self {
            adapter: adapters::of(&folder).filter(|adapter| adapter.facts().route != Route::Protocol)?,
            folder,
            dissent: None,
            neglected: 0,
            last_turn_seen: 0,
            retrying_since: None,
            has_told_limit: false,
        })
    }

    /// Returns when the terminal's folder is gone.
    pub fn run(mut self) {
        // An agent may start several servers, for subagents. The others wait their turn here.
        let Ok(_only) = self.folder.lock("companion") else { return };
        while self.folder.dir().exists() {
            // A full disk or a busy holder is no reason to stop: the next look tries again.
            let _ = self.look();
            std::thread::sleep(INTERVAL);
        }
    }

    /// One round of the work.
    pub fn look(&mut self) -> Result<()> {
        let notes = self.folder.record(|recorder| {
            recorder.read_transcripts(self.adapter);
            recorder.close_abandoned_requests();
            let Notes { life, mail, .. } = &mut recorder.notes;
            let is_idle = life.state == Some(AgentRuntimeState::Idle);
            mail.offer.take_if(|offer| {
                let is_overdue = is_idle && now_ms() > offer.at_ms.max(life.state_at_ms) + OFFER_LIFE_MS;
                // Typed text is not lost while it is still in the input box.
                is_overdue && (offer.enters.is_none() || shows_placeholder(&self.folder) == Some(true))
            });
            Ok(recorder.notes.clone())
        })?;
        self.watch_for_limit(&notes)?;
        self.correct_state(&notes)?;
        self.carry_mail(&notes)
    }

    fn watch_for_limit(&mut self, notes: &Notes) -> Result<()> {
        // A request for permission may show any text.
        let is_in_turn = notes.life.state != Some(AgentRuntimeState::Idle) && notes.life.requests.is_empty();
        let sign = is_in_turn.then(|| self.adapter.limit_on_screen(&self.folder)).flatten();
        let since = self.retrying_since.take().unwrap_or_else(Instant::now);
        let message = match sign {
            Some(Sign::Dialog(message)) => Some(message),
            Some(Sign::Retrying(message)) => {
                self.retrying_since = Some(since);
                (since.elapsed() > PATIENCE).then_some(message)
            }
            None => None,
        };
        if message.is_some() != self.has_told_limit {
            self.folder.record(|recorder| {
                match &message {
                    Some(message) => recorder.turn_held_up(message),
                    None => recorder.turn_goes_on(),
                }
                Ok(())
            })?;
            self.has_told_limit = message.is_some();
        }
        Ok(())
    }

    fn correct_state(&mut self, notes: &Notes) -> Result<()> {
        let life = &notes.life;
        let seen = self.adapter.observe(&self.folder, life);
        if seen.is_some_and(|seen| seen != AgentRuntimeState::Idle) {
            self.last_turn_seen = life.prompted_at_ms;
        }
        let seen = seen.filter(|seen| Some(*seen) != life.state);
        let is_starting = life.expects_prompt && seen == Some(AgentRuntimeState::Idle);
        let Some(seen) = seen.filter(|_| !is_starting) else {
            self.dissent = None;
            return Ok(());
        };
        let looks = match self.dissent {
            Some((state, since, looks)) if (state, since) == (seen, life.state_at_ms) => looks + 1,
            _ => 1,
        };
        self.dissent = Some((seen, life.state_at_ms, looks));
        let may_be_behind = self.adapter.source_lags() && self.last_turn_seen != life.prompted_at_ms;
        if looks < if may_be_behind { LOOKS_TO_CATCH_UP } else { LOOKS_TO_OVERRULE } {
            return Ok(());
        }
        self.folder.record(|recorder| {
            if recorder.notes.life.state_at_ms == life.state_at_ms {
                recorder.set_state(seen);
                recorder.close_requests(|request| !request.hides_dialog);
            }
            Ok(())
        })
    }

    fn carry_mail(&mut self, notes: &Notes) -> Result<()> {
        let is_idle = notes.life.state == Some(AgentRuntimeState::Idle);
        let has_mail = self.folder.has_mail();
        self.neglected = if is_idle && has_mail { self.neglected + 1 } else { 0 };
        let route = self.adapter.facts().route;
        let queue = notes.life.session.as_deref().filter(|_| route == Route::Queue);
        let has_own_route = route == Route::Waiter || queue.is_some();
        if has_mail && (!has_own_route || self.neglected > LOOKS_BEFORE_TYPING) {
            type_mail(&self.folder)?;
        }
        queue.filter(|_| has_mail).map_or(Ok(()), |session| self.enqueue(session))
    }

    fn enqueue(&self, session: &str) -> Result<()> {
        let Some(text) = self.folder.record(|recorder| Ok(recorder.offer_mail()))? else { return Ok(()) };
        if !self.adapter.enqueue(&self.folder, session, &text) {
            self.folder.record(|recorder| Ok(recorder.notes.mail.offer.take()))?;
            std::thread::sleep(INTERVAL * 2);
        }
        Ok(())
    }
}
