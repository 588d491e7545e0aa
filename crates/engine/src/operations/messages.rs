//! Channel messages.

use octodeck_api::{Channel, Message, Role, SendMessageRequest};
use octodeck_core::{Answer, Report, Request, Sender, TerminalId};

use super::input::{checked_text, find_terminal};
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::mailbox::Caller;
use crate::view;
use crate::words::refusals;

const MAX_KEY_BYTES: usize = 128;

impl Engine {
    /// An unknown terminal has an empty channel.
    pub fn channel(&self, terminal_id: String) -> Channel {
        let state = self.board.state();
        let key = state.terminal_named(&terminal_id).map(|terminal| &terminal.key);
        let messages = state.stored.messages.values().filter(|message| Some(&message.to) == key);
        Channel { messages: messages.map(view::message).collect(), terminal_id }
    }

    /// `report` is what the message also stands for, if its sender is a worker.
    pub fn send_message(
        &self,
        caller: &Caller,
        to: &str,
        request: SendMessageRequest,
        report: Option<Report>,
    ) -> Result<Message> {
        let text = checked_text(&request.content, "message")?;
        let idempotency_key = request.idempotency_key.filter(|key| !key.is_empty());
        if idempotency_key.as_ref().is_some_and(|key| key.len() > MAX_KEY_BYTES) {
            let error = Error::new(Kind::BadInput, "key_too_long", "The idempotencyKey is over 128 bytes");
            return Err(error.hint("Use a UUID"));
        }
        let from = match (caller, request.from_terminal_id.filter(|from| !from.is_empty())) {
            (Caller::Terminal { id, role, .. }, Some(claimed)) if claimed != *id && *role != Role::Free => {
                return Err(refusals::beyond_role(format!("{id} cannot send as {claimed}")));
            }
            (_, Some(claimed)) => Sender::Terminal(TerminalId::new(claimed)),
            (Caller::Terminal { id, .. }, None) => Sender::Terminal(TerminalId::new(id)),
            (Caller::Owner, None) => Sender::Person,
        };
        let key = find_terminal(&self.board.state(), to)?.key.clone();
        let response = self.request(Request::Send { from, to: key, text, idempotency_key, report })?;
        let stored = match response.answer {
            Answer::Message(id) => response.states.iter().find_map(|state| state.stored.messages.get(&id)),
            _ => None,
        };
        stored.map(view::message).ok_or_else(|| refusals::no_terminal(to))
    }
}
