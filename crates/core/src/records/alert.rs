//! An alert: something that the person is told of, once.

use serde::{Deserialize, Serialize};

use super::ids::*;
use super::job::Pause;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub serial: Serial,
    pub cause: Cause,
    /// For a job that waits: what for, and how many of its items had closed by then.
    pub pause: Option<(Option<Pause>, usize)>,
    /// When it is to be told. `None` once it has been.
    pub due: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cause {
    /// With when it came to the status in which it needs a person.
    Run(RunId, Timestamp),
    /// With the request's id.
    Request(TerminalKey, String),
    /// Something that is answered in the terminal, with its words if they are known.
    Question(TerminalKey, Option<String>),
    /// It is the turn of an item that a person does.
    Item(JobId, ItemId),
    /// A planner has a draft or a question, or has given up. With how many drafts and requests there have been.
    Plan(TerminalKey, usize),
    Paused(JobId),
    Finished(JobId),
}
