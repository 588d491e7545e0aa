//! A message to a terminal. It is kept for as long as that terminal is.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::{MessageId, TerminalId, TerminalKey, Timestamp};
use super::list::Task;
use super::planning::Draft;
use super::reasons::{Reason, Remark, Status};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub from: Sender,
    pub to: TerminalKey,
    /// The terminal's id at the time.
    pub to_id: TerminalId,
    pub content: Content,
    pub at: Timestamp,
    pub is_delivered: bool,
    pub idempotency_key: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Sender {
    Person,
    Daemon,
    Terminal(TerminalId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Text(String),
    /// Gives a worker its item again.
    FollowUp {
        remarks: Vec<Remark>,
        task: Arc<Task>,
    },
    Nudge,
    /// The nudge for a reviewer or a planner.
    Reminder,
    /// For a planner, with its draft as a person may have edited it.
    Revision {
        request: String,
        draft: Option<Draft>,
    },
    /// The recipient's own message went nowhere, since no terminal has this id.
    Undeliverable(TerminalId),
    /// For a coordinator: one of its runs has come to this status.
    RunNews {
        run: TerminalId,
        status: Status,
        reason: Option<Reason>,
        summary: Option<String>,
    },
}
