//! The program of a remote worker's local terminal: it stands in for the program on the far side.

mod console;
mod copies;
mod session;

use std::io;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use octodeck_agents::TerminalFolder;
use octodeck_git::Mirror;
use octodeck_terminal::Exit;

use crate::error::At;
use crate::host::Presence;
use crate::link::Link;
use crate::order::{Placed, note_waiting};
use crate::{Error, Failure, Result, Task};
use console::Console;
use session::Session;

const FIRST_RETRY: Duration = Duration::from_millis(250);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
/// A check costs no attempt when its pod is lost, unless that keeps happening.
const SCRIPT_RESTARTS: u32 = 2;

/// Carries out the [`crate::Order`] in the terminal folder `dir`, and gives the code to exit with.
pub fn relay(dir: &Path) -> Result<i32> {
    let placed = Placed::read(dir).ok_or(io::ErrorKind::NotFound).at(dir)?;
    let console = Console::take_over()?;
    // Those of an earlier program in this terminal.
    TerminalFolder::new(dir).copy_requests(Vec::new())?;
    let mut restarts = if matches!(placed.order.task, Task::Script(_)) { SCRIPT_RESTARTS } else { 0 };
    let outcome = loop {
        match Relay::new(dir, &placed, &console).and_then(Relay::run) {
            Err(Error::Lost(_)) if restarts > 0 => restarts -= 1,
            outcome => break outcome,
        }
    };
    let error = match outcome {
        Ok(exit) => return placed.conclude(dir, None, exit.signal).map(|()| exit.code.unwrap_or(1)),
        Err(error) => error,
    };
    let text = error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}. {hint}"));
    console.note(&text);
    if !matches!(error, Error::Lost(_)) {
        // Nobody would be watching a program that is still running there.
        let _ = placed.order.workspace.stop(Some(&placed.token));
    }
    let failure = if matches!(error, Error::Lost(_)) { Failure::Lost } else { Failure::CannotGoOn };
    placed.conclude(dir, Some(failure(text)), None).map(|()| 1)
}

/// What outlives a link.
struct Relay<'a> {
    dir: &'a Path,
    placed: &'a Placed,
    console: &'a Console,
    mirror: Mirror,
    is_claimed: bool,
    /// The far workspace that we are working in.
    instance: Option<String>,
    spool_offset: Option<u64>,
    setup_began: Option<Instant>,
    waiting_for: Option<String>,
    retry_after: Duration,
}

impl<'a> Relay<'a> {
    fn new(dir: &'a Path, placed: &'a Placed, console: &'a Console) -> Result<Self> {
        Ok(Self {
            dir,
            placed,
            console,
            mirror: placed.order.workspace.mirror()?,
            is_claimed: false,
            instance: None,
            spool_offset: None,
            setup_began: None,
            waiting_for: None,
            retry_after: FIRST_RETRY,
        })
    }

    /// Links up again and again, until the far program has ended or is known to be lost.
    fn run(mut self) -> Result<Exit> {
        let mut has_far_failed = false;
        loop {
            let outcome = self.connect().and_then(|link| Session::new(&mut self, link).run());
            self.console.connect(None);
            match outcome {
                Err(Error::Unreachable(why)) => self.wait_for(Some(format!("Waiting for its runner: {why}"))),
                // If that was because the workspace is going, a new link will tell.
                Err(Error::Far(_)) if !has_far_failed => has_far_failed = true,
                outcome => return outcome,
            }
            thread::sleep(self.retry_after);
            self.retry_after = SLOWEST_RETRY.min(self.retry_after * 3 / 2);
        }
    }

    fn connect(&mut self) -> Result<Link> {
        let workspace = &self.placed.order.workspace;
        if !self.is_claimed {
            workspace.claim()?;
            self.is_claimed = true;
        }
        match workspace.host().find(&workspace.id)? {
            Presence::Ready(command) => Link::open(workspace.host(), command, Some(io::stdout())),
            Presence::Pending(why) => Err(Error::Unreachable(format!("the pod is pending ({why})"))),
            Presence::Ended(why) => Err(Error::Lost(why)),
            Presence::Missing => Err(Error::Lost("its Job was deleted".to_owned())),
        }
    }

    fn wait_for(&mut self, reason: Option<String>) {
        if reason != self.waiting_for {
            reason.iter().for_each(|reason| self.console.note(reason));
            note_waiting(self.dir, reason.as_deref());
            self.waiting_for = reason;
        }
    }
}
