//! What home and an outpost say to each other. Bulky data travels beside a message, as raw bytes.

use std::path::PathBuf;

use octodeck_agents::Event;
use octodeck_terminal::{Exit, Size};
use serde::{Deserialize, Serialize};

use crate::Task;

/// The folders of a far workspace.
pub(crate) const WORKTREE: &str = "worktree";
pub(crate) const TENTACLE: &str = "tentacle";

/// A workspace has one terminal for each purpose. Starting a program ends the one before it there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Slot {
    Setup,
    Worker,
    Check,
}

impl Slot {
    pub(crate) const ALL: [Self; 3] = [Self::Setup, Self::Worker, Self::Check];

    pub(crate) fn folder(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Worker => "worker",
            Self::Check => "check",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ToOutpost {
    /// Gets one [`FromOutpost::Answer`]. Calls are done in order.
    Call(Call),
    /// Keystrokes for the attached terminal.
    Input,
    Resize(Size),
    /// The daemon's answer to [`Notice::Request`].
    Reply {
        id: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Call {
    /// Makes the workspace if it is missing; the other calls are about it. Answered with [`Opened`].
    Open(Address),
    /// Answered with [`Parcel`], after its bundle.
    Pack {
        since: Option<String>,
    },
    /// Follows its bundle.
    Unpack {
        parcel: String,
        since: Option<String>,
    },
    /// Writes a file of the workspace.
    Put {
        path: PathBuf,
    },
    Delete {
        path: PathBuf,
    },
    /// Starts a program unless it has been started, and attaches to it.
    Run(Box<Launch>),
    /// Stops the program with this token, or all of them.
    Stop {
        token: Option<String>,
    },
    Remove,
    /// Answered with git's version. It needs no workspace.
    Diagnose,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Address {
    /// The workspace is the folder `<project>/<id>`, and `<project>` is its repository.
    pub(crate) project: String,
    pub(crate) id: String,
    pub(crate) branch: String,
    pub(crate) shape: octodeck_git::Shape,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Opened {
    /// Differs if the workspace was lost and made again.
    pub(crate) instance: String,
    pub(crate) is_filled: bool,
    pub(crate) is_set_up: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Parcel {
    /// `None` if nothing has changed.
    pub(crate) commit: Option<String>,
    pub(crate) left_out: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub(crate) slot: Slot,
    /// Names this start, so that it happens once however often the link breaks.
    pub(crate) token: String,
    pub(crate) task: Task,
    /// The project's folder, below the repository's top.
    pub(crate) subfolder: PathBuf,
    pub(crate) size: Size,
    /// The agent's plan as home has it.
    pub(crate) plan: String,
    /// How far home has read the spool, once it has read any.
    pub(crate) spool_offset: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum FromOutpost {
    Answer(Result<serde_json::Value, String>),
    /// Bytes for the screen.
    Output,
    Notice(Notice),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Notice {
    /// New lines of the spool, the offset after them, and the plan if they changed it.
    Events { events: Vec<Event>, offset: u64, plan: Option<String> },
    /// A command in the terminal asks the daemon.
    Request { id: u64 },
    /// Comes after all output and events. `None` if the far holder was lost.
    Ended(Option<Exit>),
    /// The pod has been told to stop, and waits a moment so that its work can be fetched.
    Leaving,
}
