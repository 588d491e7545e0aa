//! A client of the Agent Client Protocol. It is its terminal's program, and the agent is its child.
//!
//! It tells the daemon what other agents' hooks do, through the terminal's folder, so it needs no daemon.

mod asking;
mod calls;
mod console;
mod dialogue;
mod link;
mod session;

use std::path::PathBuf;
use std::sync::mpsc;

use serde::{Deserialize, Serialize};

use crate::block::clip;
use crate::notes::{MAX_SHOWN_CHARS, Moment};
use crate::{Error, Event, Permissions, Result, TerminalFolder, adapters};
use console::Console;
use link::{Link, Message};
use session::Session;

/// What a launch leaves in the terminal's folder for the client.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) argv: Vec<String>,
    /// The `octodeck` binary, for the agent to start as its MCP server.
    pub(crate) exe: PathBuf,
    pub(crate) cwd: PathBuf,
    pub(crate) readable_dirs: Vec<PathBuf>,
    pub(crate) role: octodeck_api::Role,
    pub(crate) permissions: Permissions,
    /// For a new conversation.
    pub(crate) prompt: Option<String>,
    /// A conversation to continue, and its prompt.
    pub(crate) resume: Option<(String, Option<String>)>,
}

impl Order {
    pub(crate) const FILE: &str = "acp.json";
}

enum Input {
    Message(Box<Message>),
    /// A line of the agent's output that is no message.
    Noise(String),
    /// A request or an answer that cannot be read, and why. Someone would wait for ever.
    Garbled(String),
    OutputEnded,
    Typed(String),
    Interrupt,
    Quit,
}

/// Carries out the order in `folder`, until the person leaves or the agent breaks down. Returns whether all was well.
pub fn speak_acp(folder: &TerminalFolder) -> Result<bool> {
    let order: Order = folder.read_json(Order::FILE).ok_or(Error::NoAcpOrder)?;
    let (sender, inputs) = mpsc::channel();
    let mut console = Console::open(sender.clone())?;
    let outcome = Link::start(&order.argv, sender)
        .and_then(|link| Session::new(folder, &order, link, &mut console).run(&inputs));
    let reason = outcome.err().map(|error| clip(&error.to_string(), 2 * MAX_SHOWN_CHARS));
    console.close(reason.as_deref());
    match reason {
        Some(message) => folder.append(&Event::BrokeDown { message }).map(|()| false),
        None => Ok(true),
    }
}

impl TerminalFolder {
    /// Runs one of our tools. The protocol has no hook between two model calls, so for an agent that speaks it
    /// this also gives the live list, if the agent's history lacks that.
    pub fn with_news<T>(&self, tool: impl FnOnce() -> T) -> (T, Option<String>) {
        if !adapters::speaks_acp(self) {
            return (tool(), None);
        }
        // A report must not overtake the receipt of the message that it answers.
        let _ = self.record(|recorder| Ok(recorder.confirm_offer()));
        let outcome = tool();
        (outcome, self.record(|recorder| recorder.block_to_append(Moment::AfterTools)).ok().flatten())
    }
}
