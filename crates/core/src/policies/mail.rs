//! Storing messages in order, each once, until the agent confirms them.

use crate::records::ids::{MessageId, TerminalKey};
use crate::records::message::{Content, Message, Sender};
use crate::state::State;

pub(crate) fn post(state: &mut State, from: Sender, to: &TerminalKey, content: Content) {
    post_once(state, from, to, content, None);
}

/// Does nothing if there is no such terminal, or if it has a message with this key already.
pub(crate) fn post_once(
    state: &mut State,
    from: Sender,
    to: &TerminalKey,
    content: Content,
    idempotency_key: Option<String>,
) -> Option<MessageId> {
    if let Some(first) = posted_with(state, to, idempotency_key.as_deref()) {
        return Some(first);
    }
    // Counting on from the clock keeps ids rising across restarts and removed terminals.
    let after_last = state.stored.messages.values().next_back().map_or(0, |last| last.id.0 + 1);
    let (id, at) = (MessageId(state.now.0.max(after_last)), state.now);
    let terminal = state.stored.terminals.edit(to)?;
    terminal.session.undelivered.push(id);
    let (to, to_id) = (to.clone(), terminal.id.clone());
    let message = Message { id, from, to, to_id, content, at, is_delivered: false, idempotency_key };
    state.stored.messages.insert(id, message);
    Some(id)
}

pub(crate) fn posted_with(state: &State, to: &TerminalKey, key: Option<&str>) -> Option<MessageId> {
    let key = Some(key?);
    let mut messages = state.stored.messages.values();
    messages
        .find(|message| message.to == *to && message.idempotency_key.as_deref() == key)
        .map(|first| first.id)
}

pub(crate) fn confirm(state: &mut State, by: &TerminalKey, id: MessageId) {
    if state.terminal(by).is_ok_and(|terminal| terminal.session.undelivered.contains(&id)) {
        state
            .stored
            .terminals
            .update(by, |terminal| terminal.session.undelivered.retain(|other| *other != id));
        state.stored.messages.update(&id, |message| message.is_delivered = true);
    }
}
