//! What reviewers and planners share: a worktree that is thrown away, and an answer that may never come.

use std::sync::Arc;
use std::time::Duration;

use super::{mail, names, programs};
use crate::records::ids::{ObjectId, TentacleId, TerminalKey, Timestamp};
use crate::records::message::{Content, Message, Sender};
use crate::records::reasons::Absence;
use crate::records::terminal::{OwnWorktree, Purpose, Terminal};
use crate::records::terms::Terms;
use crate::state::State;

/// An agent may end its turn and start another by itself, as when a background task finishes.
pub(crate) const IDLE_GRACE: Duration = Duration::from_secs(20);

/// Starts one in a new worktree at `start`. `None` if the terms have no base.
pub(crate) fn start(
    state: &mut State,
    (id, name): (&str, String),
    tentacle: TentacleId,
    (terms, start): (Arc<Terms>, ObjectId),
    purpose: impl FnOnce(OwnWorktree) -> Purpose,
) -> Option<TerminalKey> {
    let branch = names::branch(terms.base.as_ref()?, id, &state.fresh_id());
    let (id, purpose) = (names::claim(state, id), purpose(OwnWorktree { branch, start, is_set_up: false }));
    let key = programs::register(state, id, tentacle, purpose, terms.clone(), None, |it| it.name = name);
    programs::start(state, &key, terms);
    Some(key)
}

/// When the adviser will have been quiet for too long, as far as is known. One that asks a person is left alone.
pub(crate) fn overdue_at(state: &State, terminal: &Terminal) -> Option<Timestamp> {
    let is_supervised = match &terminal.purpose {
        Purpose::Reviewer { .. } => true,
        Purpose::Planner { planning, .. } => planning.is_unattended && planning.draft.is_none(),
        _ => false,
    };
    let program = terminal.program().filter(|it| is_supervised && !it.waits_for_person())?;
    let (watch, stall) = (state.watches.get(&terminal.key)?, terminal.terms.limits.stall);
    let due = match terminal.terms.converses() && program.is_idle() {
        true => watch.since + IDLE_GRACE.min(stall),
        false => watch.since.max(watch.seen.last_output) + stall,
    };
    Some(due.max(watch.seen.last_viewer_input + stall))
}

/// Nudges a quiet one once. After that, or once its program is over, it says why no answer will come.
pub(crate) fn absence(state: &mut State, key: &TerminalKey) -> Option<Absence> {
    let (terminal, now) = (state.terminal(key).ok(), state.now);
    let Some(terminal) = terminal.filter(|it| it.removal.is_none() && (it.is_live() || it.launch.is_some()))
    else {
        return Some(Absence::Stopped);
    };
    let looked_at = state.watches.get(key)?.looked_at;
    overdue_at(state, terminal).filter(|due| *due <= looked_at && terminal.stop.is_none())?;
    let is_nudge = |message: &Message| message.to == *key && message.content == Content::Reminder;
    if !terminal.terms.converses() || state.stored.messages.values().any(is_nudge) {
        return Some(Absence::Quiet);
    }
    mail::post(state, Sender::Daemon, key, Content::Reminder);
    state.watches.update(key, |watch| watch.since = now);
    None
}
