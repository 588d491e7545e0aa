//! What others can do with a terminal, given its folder. Every call blocks.

mod control;
mod launch;
mod link;

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

pub use control::{Control, Event};
pub use launch::{clean_up_lost, spawn};
pub use link::Link;

use crate::error::During;
use crate::protocol::{FromHolder, Message, ToHolder};
use crate::{Activity, Error, Result, ScreenText, Status, folder, status, system};

/// A holder answers at once unless it is frozen, which must not freeze the daemon too.
const PATIENCE: Duration = Duration::from_secs(30);

/// A raw stream to the holder, on which to speak the [`crate::protocol`], `Hello` first.
pub fn connect(dir: &Path) -> Result<UnixStream> {
    system::connect_in(dir, folder::SOCKET).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => Err(Error::NotRunning),
        _ => Err(error).during("reach the terminal's holder"),
    })
}

/// The screen now, or as it was at the end. It is empty if there never was one.
pub fn screen_text(dir: &Path, with_scrollback: bool) -> Result<ScreenText> {
    let live = ask(dir, &ToHolder::ReadScreen { with_scrollback }, Some(PATIENCE), |answer| match answer {
        FromHolder::Screen(screen) => Some(screen),
        _ => None,
    });
    match live {
        Err(Error::NotRunning) => Ok(folder::last_text(dir, with_scrollback)),
        other => other,
    }
}

/// Types into the terminal. It does not count as a viewer's input.
pub fn input(dir: &Path, bytes: &[u8]) -> Result<()> {
    ask(dir, &ToHolder::Input(bytes), Some(PATIENCE), |answer| (answer == FromHolder::Done).then_some(()))
}

pub fn activity(dir: &Path) -> Result<Activity> {
    ask(dir, &ToHolder::ReadActivity, Some(PATIENCE), |answer| match answer {
        FromHolder::Activity(activity) => Some(activity),
        _ => None,
    })
}

/// Signals the whole process tree, gives it a few seconds, then kills what is left. Returns once the exit
/// is recorded. A terminal that has ended already is no error.
pub fn stop(dir: &Path) -> Result<()> {
    end(dir, false)
}

/// As [`stop`], with no grace period.
pub fn kill(dir: &Path) -> Result<()> {
    end(dir, true)
}

fn end(dir: &Path, force: bool) -> Result<()> {
    match ask(dir, &ToHolder::Stop { force }, Some(PATIENCE), |_| None) {
        Err(Error::NotRunning) if matches!(status(dir), Status::Live { .. }) => {
            // The holder has closed its socket and is about to go.
            drop(folder::lock(dir).map_err(|_| Error::Unresponsive)?);
            clean_up_lost(dir);
            Ok(())
        }
        Err(Error::NotRunning) => {
            clean_up_lost(dir);
            Ok(())
        }
        other => other,
    }
}

/// Tells the daemon, if one is connected, to look at the terminal's folder. It waits for nothing.
pub fn poke(dir: &Path) {
    if let Ok(mut stream) = connect(dir) {
        let _ = stream.write_all(&[ToHolder::Hello.to_frame(), ToHolder::Poke.to_frame()].concat());
    }
}

/// Asks the daemon from inside the terminal, and waits as long as it takes. If none is connected, it
/// gives one a few seconds to come.
pub fn request(dir: &Path, body: &[u8]) -> Result<Vec<u8>> {
    ask(dir, &ToHolder::Request(body), None, |answer| match answer {
        FromHolder::Reply(body) => Some(body.to_vec()),
        _ => None,
    })
}

fn ask<T>(
    dir: &Path,
    question: &ToHolder,
    patience: Option<Duration>,
    pick: impl Fn(FromHolder) -> Option<T>,
) -> Result<T> {
    let answered = Link::open(dir, question).and_then(|mut link| {
        link.set_timeout(patience)?;
        loop {
            let answer = link.receive(|message| match message {
                FromHolder::Exited(_) => Err(Error::NotRunning),
                FromHolder::NoDaemon => Err(Error::NoDaemon),
                FromHolder::InputFull => Err(Error::InputFull),
                other => Ok(pick(other)),
            })??;
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    });
    answered.map_err(|error| if matches!(error, Error::Lost) { Error::NotRunning } else { error })
}
