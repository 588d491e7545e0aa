//! A blocking connection to a holder.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustix::buffer::spare_capacity;

use super::PATIENCE;
use crate::error::During;
use crate::protocol::{Decoder, FromHolder, MAX_BODY, Message, ToHolder};
use crate::{Error, Result};

pub struct Link {
    stream: UnixStream,
    decoder: Decoder,
}

impl Link {
    /// Connects, greets, and sends `first`: `Watch` makes the link a viewer.
    pub fn open(dir: &Path, first: &ToHolder) -> Result<Self> {
        let stream = super::connect(dir)?;
        unless_closed(stream.set_write_timeout(Some(PATIENCE)))?;
        send_after(&stream, ToHolder::Hello.to_frame(), first)?;
        Ok(Self { stream, decoder: Decoder::default() })
    }

    pub fn send(&self, message: &ToHolder) -> Result<()> {
        send_after(&self.stream, Vec::new(), message)
    }

    /// Waits for the next message and lends it to `read`. [`Error::Lost`] means that the stream ended.
    pub fn receive<T>(&mut self, read: impl FnOnce(FromHolder) -> T) -> Result<T> {
        loop {
            if let Some(message) = self.decoder.next_message()? {
                return Ok(read(message));
            }
            let buffer = self.decoder.buffer();
            buffer.reserve(4096);
            match rustix::io::read(&self.stream, spare_capacity(buffer)) {
                Ok(0) => return Err(Error::Lost),
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(link_error(error.into())),
            }
        }
    }

    /// How long `receive` waits before it fails with [`Error::Unresponsive`].
    pub fn set_timeout(&self, timeout: Option<Duration>) -> Result<()> {
        unless_closed(self.stream.set_read_timeout(timeout))
    }

    /// A second handle on the stream, to send from another thread or to shut it down.
    pub fn clone_stream(&self) -> Result<UnixStream> {
        self.stream.try_clone().during("share the link to the holder")
    }
}

/// macOS refuses a timeout once the peer has closed. What it sent can still be read, and no read can hang.
fn unless_closed(set: io::Result<()>) -> Result<()> {
    set.or_else(|error| if error.kind() == io::ErrorKind::InvalidInput { Ok(()) } else { Err(error) })
        .during("set a timeout")
}

pub(super) fn send_after(mut stream: &UnixStream, mut frames: Vec<u8>, message: &ToHolder) -> Result<()> {
    if let ToHolder::Input(body) | ToHolder::Request(body) | ToHolder::Reply { body, .. } = message
        && body.len() > MAX_BODY
    {
        return Err(Error::TooLarge(body.len()));
    }
    message.encode(&mut frames);
    stream.write_all(&frames).map_err(link_error)
}

fn link_error(source: io::Error) -> Error {
    match source.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => Error::Unresponsive,
        io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Error::Lost,
        _ => Error::Io { action: "talk to the terminal's holder", source },
    }
}
