//! The daemon's long-lived link to a holder.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::link::{Link, send_after};
use crate::protocol::{FromHolder, ToHolder};
use crate::{Error, Exit, Result, Status, status};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// The last event. A poke just before it may not have been passed on.
    Exited(Exit),
    /// The terminal's folder has news. Also the first event, for what happened while no daemon listened.
    Poked,
    Title(String),
    /// A command in the terminal waits for [`Control::reply`].
    Request {
        id: u64,
        body: Vec<u8>,
    },
}

pub struct Control {
    dir: PathBuf,
    /// `None` if the terminal had ended before we came.
    halves: Option<(Mutex<Link>, Mutex<UnixStream>)>,
}

impl Control {
    /// Also works on a terminal that has exited: its one event is then the exit.
    pub fn connect(dir: &Path) -> Result<Self> {
        let halves = match Link::open(dir, &ToHolder::Control) {
            Ok(link) => {
                let writer = link.clone_stream()?;
                Some((Mutex::new(link), Mutex::new(writer)))
            }
            Err(Error::NotRunning | Error::Lost) => match status(dir) {
                Status::Exited(_) => None,
                Status::NeverStarted => return Err(Error::NotRunning),
                Status::Lost | Status::Live { .. } => return Err(Error::Lost),
            },
            Err(error) => return Err(error),
        };
        Ok(Self { dir: dir.to_owned(), halves })
    }

    /// Waits for an event. [`Error::Lost`] means that the holder went without recording an exit.
    pub fn next_event(&self) -> Result<Event> {
        match (self.receive(), &self.dir) {
            (Err(Error::Lost), dir) => match status(dir) {
                Status::Exited(exit) => Ok(Event::Exited(exit)),
                _ => Err(Error::Lost),
            },
            (other, _) => other,
        }
    }

    fn receive(&self) -> Result<Event> {
        let (reader, _) = self.halves.as_ref().ok_or(Error::Lost)?;
        let mut reader = reader.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let event = reader.receive(|message| match message {
                FromHolder::Exited(exit) => Some(Event::Exited(exit)),
                FromHolder::Poked => Some(Event::Poked),
                FromHolder::Title(title) => Some(Event::Title(title.to_owned())),
                FromHolder::Request { id, body } => Some(Event::Request { id, body: body.to_vec() }),
                _ => None,
            })?;
            if let Some(event) = event {
                return Ok(event);
            }
        }
    }

    /// May be called while another thread waits in [`Control::next_event`].
    pub fn reply(&self, id: u64, body: &[u8]) -> Result<()> {
        let (_, writer) = self.halves.as_ref().ok_or(Error::NotRunning)?;
        let writer = writer.lock().unwrap_or_else(PoisonError::into_inner);
        send_after(&writer, Vec::new(), &ToHolder::Reply { id, body })
    }

    /// Ends the link, which wakes a thread in [`Control::next_event`]. The terminal runs on.
    pub fn disconnect(&self) {
        if let Some((_, writer)) = &self.halves {
            let _ = writer.lock().unwrap_or_else(PoisonError::into_inner).shutdown(Shutdown::Both);
        }
    }
}
