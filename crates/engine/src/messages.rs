//! Channel messages: stored in order, and kept as long as the terminal that they are for.

use octodeck_api::{Channel, Message, SendMessageRequest};
use serde::{Deserialize, Serialize};

use crate::caller::{Caller, beyond_role};
use crate::error::{Error, Kind, Result};
use crate::runs::reports::Report;
use crate::state::State;
use crate::{Engine, clock};

const MAX_MESSAGE_BYTES: usize = 64 << 10;
const MAX_KEY_BYTES: usize = 128;
/// The sender of what the daemon itself has to say.
pub(crate) const DAEMON: &str = "octodeck";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct MessageRecord {
    pub(crate) message: Message,
    /// The key of the terminal that it is for.
    pub(crate) terminal: String,
    idempotency_key: Option<String>,
}

impl State {
    /// Stores a message for the terminal with this key; the delivery loop takes it from there.
    pub(crate) fn post(&mut self, from: &str, terminal_key: &str, content: String) -> Option<Message> {
        self.post_once(from, terminal_key, content, None)
    }

    pub(crate) fn post_once(
        &mut self,
        from: &str,
        terminal_key: &str,
        content: String,
        idempotency_key: Option<String>,
    ) -> Option<Message> {
        if let Some(first) = self.posted_with(terminal_key, idempotency_key.as_deref()) {
            return Some(first);
        }
        // Counting on from the clock keeps ids rising across restarts and removed terminals.
        let last = self
            .messages
            .iter()
            .next_back()
            .and_then(|last| last.message.message_id[4..].parse::<u64>().ok());
        let message = Message {
            message_id: format!("msg-{}", clock::now_ms().max(last.map_or(0, |last| last + 1))),
            from_terminal_id: from.to_owned(),
            to_terminal_id: self.terminals.get(terminal_key)?.snapshot.terminal_id.clone(),
            content,
            timestamp: clock::now(),
            delivered: false,
        };
        let record =
            MessageRecord { message: message.clone(), terminal: terminal_key.to_owned(), idempotency_key };
        self.messages.insert(message.message_id.clone(), record);
        Some(message)
    }

    fn posted_with(&self, terminal_key: &str, idempotency_key: Option<&str>) -> Option<Message> {
        let wanted = Some(idempotency_key?);
        let mut records = self.messages.iter().filter(|record| record.terminal == terminal_key);
        records
            .find(|record| record.idempotency_key.as_deref() == wanted)
            .map(|record| record.message.clone())
    }

    pub(crate) fn inbox<'a>(&'a self, terminal_key: &'a str) -> impl Iterator<Item = &'a Message> {
        self.messages
            .iter()
            .filter(move |record| record.terminal == terminal_key)
            .map(|record| &record.message)
    }
}

/// The trimmed text, if it is neither blank nor too long. `what` names it in the refusal.
pub(crate) fn checked_text<'a>(text: &'a str, what: &str) -> Result<&'a str> {
    let text = text.trim();
    if text.is_empty() {
        return Err(Error::new(Kind::BadInput, "blank_message", format!("The {what} is blank"))
            .hint("Write something"));
    }
    if text.len() > MAX_MESSAGE_BYTES {
        let error = Error::new(Kind::TooLarge, "message_too_large", format!("The {what} is over 64 KiB"));
        return Err(error.hint("Put it in a file, and send the file's path"));
    }
    Ok(text)
}

impl Engine {
    /// As in Octogent, an unknown terminal has an empty channel.
    pub fn channel(&self, terminal_id: String) -> Channel {
        let state = self.lock();
        let key = state.terminal_named(&terminal_id).map(|terminal| terminal.key.as_str());
        let messages = key.map(|key| state.inbox(key).cloned().collect()).unwrap_or_default();
        Channel { terminal_id, messages }
    }

    pub fn send_message(&self, caller: &Caller, to: &str, request: SendMessageRequest) -> Result<Message> {
        let content = checked_text(&request.content, "message")?;
        let idempotency_key = request.idempotency_key.filter(|key| !key.is_empty());
        if idempotency_key.as_ref().is_some_and(|key| key.len() > MAX_KEY_BYTES) {
            let error = Error::new(Kind::BadInput, "key_too_long", "The idempotencyKey is over 128 bytes");
            return Err(error.hint("Use a UUID"));
        }
        let claimed = request.from_terminal_id.filter(|from| !from.is_empty());
        let from = match (caller, claimed) {
            (Caller::Terminal { id, .. }, Some(claimed)) if claimed != *id && !caller.has_owners_rights() => {
                return Err(beyond_role(format!("{id} cannot send as {claimed}")));
            }
            (Caller::Terminal { id, .. }, None) => id.clone(),
            (_, claimed) => claimed.unwrap_or_default(),
        };
        let (message, sender) = {
            let mut state = self.lock();
            state.ensure_saved()?;
            let key = state.find_terminal(to)?.key.clone();
            if let Some(first) = state.posted_with(&key, idempotency_key.as_deref()) {
                return Ok(first);
            }
            let message = state
                .post_once(&from, &key, content.to_owned(), idempotency_key)
                .ok_or_else(|| crate::state::no_terminal(to))?;
            (message, state.terminal_named(&from).map(|sender| (sender.key.clone(), sender.gate.clone())))
        };
        if let Some((key, gate)) = sender
            && let Some(report) = Report::in_message(content)
        {
            let _gate = gate.lock();
            self.take_report(&key, report, |_| {});
        }
        Ok(message)
    }
}
