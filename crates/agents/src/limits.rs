//! Usage limits: telling the daemon that one holds the agent up, until when, and that it no longer does.

mod reset;
mod wording;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Event;
use crate::block::clip;
use crate::notes::{MAX_SHOWN_CHARS, Recorder, now_ms};
pub use reset::reset_in;
pub use wording::limit_at_end;
pub(crate) use wording::names_limit;

/// An agent that tries again by itself is left to it for this long, which outlasts a limit by the minute.
pub(crate) const PATIENCE: Duration = Duration::from_secs(65);

/// What an agent's screen says of a limit of which no hook tells.
pub(crate) enum Sign {
    /// It waits for a person to choose.
    Dialog(String),
    /// It tries again by itself.
    Retrying(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Limit {
    /// The message that the daemon has been given since the last prompt.
    told: Option<String>,
    /// Whether the turn is still open, so that the agent may get past the limit with no new prompt.
    holds_turn: bool,
    /// The reset as the agent has stated it apart from its message, which rounds it or leaves it out.
    stated_reset_ms: Option<u64>,
}

impl Recorder<'_> {
    /// The turn ended on an error from the model's provider.
    pub(crate) fn turn_failed(&mut self, message: &str, is_limit: bool) {
        self.notes.life.limit.holds_turn = false;
        if is_limit || names_limit(message) {
            self.tell_limit(message);
        } else {
            self.emit(Event::ApiError { message: clip(message, MAX_SHOWN_CHARS) });
        }
    }

    /// The turn is open, and cannot go on for now.
    pub(crate) fn turn_held_up(&mut self, message: &str) {
        if !std::mem::replace(&mut self.notes.life.limit.holds_turn, true) {
            self.tell_limit(message);
        }
    }

    pub(crate) fn turn_goes_on(&mut self) {
        if self.notes.life.limit.holds_turn {
            self.notes.life.limit = Limit::default();
            self.emit(Event::PastLimit);
        }
    }

    /// It may come before the limit's message or after it.
    pub(crate) fn state_reset(&mut self, at_ms: Option<u64>) {
        let limit = &mut self.notes.life.limit;
        let is_news = std::mem::replace(&mut limit.stated_reset_ms, at_ms) != at_ms && at_ms.is_some();
        if let Some(message) = limit.told.clone().filter(|_| is_news) {
            self.tell_limit(&message);
        }
    }

    fn tell_limit(&mut self, message: &str) {
        let limit = &mut self.notes.life.limit;
        let resets_at_ms = limit.stated_reset_ms.or_else(|| reset_in(message, now_ms()));
        let message = clip(message, MAX_SHOWN_CHARS);
        limit.told = Some(message.clone());
        self.emit(Event::UsageLimit { message, resets_at_ms });
    }
}

/// The last lines of a screen that hold anything, in their order.
pub(crate) fn last_lines(screen: &str, count: usize) -> Vec<&str> {
    let mut lines: Vec<_> =
        screen.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(count).collect();
    lines.reverse();
    lines
}
