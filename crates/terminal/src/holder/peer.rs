//! One connection to the holder, with a bounded queue of what it has not read yet.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use rustix::buffer::spare_capacity;
use rustix::io::Errno;

use crate::Size;
use crate::protocol::{Decoder, FromHolder, MAX_BODY, Message};

/// A viewer this far behind is better served by a fresh snapshot than by the rest of its queue.
const MAX_VIEWER_BACKLOG: usize = 4 << 20;
/// Any other peer this far behind has stopped reading, and is dropped.
const MAX_BACKLOG: usize = 4 * MAX_BODY;

/// Whole frames. Viewers share them, so ten slow viewers cost no more memory than one.
pub(super) type Frames = Rc<Vec<u8>>;

#[derive(Default)]
pub(super) struct Viewer {
    pub(super) view_only: bool,
    pub(super) wanted_size: Option<Size>,
    /// Orders viewers by when they last typed, then by when they last resized.
    pub(super) claim: (u64, u64),
    /// It gets no output until its queue is empty and a snapshot has been sent.
    pub(super) needs_snapshot: bool,
}

/// News is a flag and not a queue, so a program that sets its title in a loop costs nothing.
pub(super) struct Daemon {
    pub(super) poked: bool,
    pub(super) retitled: bool,
}

pub(super) enum Role {
    Caller,
    Viewer(Viewer),
    Daemon(Daemon),
}

pub(super) struct Peer {
    pub(super) id: u64,
    pub(super) stream: UnixStream,
    pub(super) role: Role,
    pub(super) decoder: Decoder,
    pub(super) closed: bool,
    queue: VecDeque<Frames>,
    /// How much of the first entry is written.
    written: usize,
    /// The size of all entries but the first, which may be a large snapshot.
    backlog: usize,
}

impl Peer {
    pub(super) fn new(id: u64, stream: UnixStream) -> Self {
        let (role, decoder, queue) = (Role::Caller, Decoder::default(), VecDeque::new());
        let mut peer = Self { id, stream, role, decoder, closed: false, queue, written: 0, backlog: 0 };
        peer.send(&FromHolder::Hello);
        peer
    }

    pub(super) fn viewer(&mut self) -> Option<&mut Viewer> {
        match &mut self.role {
            Role::Viewer(viewer) => Some(viewer),
            _ => None,
        }
    }

    pub(super) fn read(&mut self) {
        let buffer = self.decoder.buffer();
        buffer.reserve(4096);
        match rustix::io::read(&self.stream, spare_capacity(buffer)) {
            Ok(1..) | Err(Errno::AGAIN | Errno::INTR) => {}
            Ok(0) | Err(_) => self.closed = true,
        }
    }

    pub(super) fn send(&mut self, message: &FromHolder) {
        self.enqueue(Rc::new(message.to_frame()));
    }

    /// Sends to a viewer that is keeping up, and to nobody else.
    pub(super) fn show(&mut self, frames: &Frames) {
        let Role::Viewer(viewer) = &mut self.role else { return };
        if self.backlog > MAX_VIEWER_BACKLOG {
            viewer.needs_snapshot = true;
            self.queue.truncate(1);
            self.backlog = 0;
        }
        if !viewer.needs_snapshot {
            self.enqueue(Rc::clone(frames));
        }
    }

    pub(super) fn enqueue(&mut self, frames: Frames) {
        if self.is_drained() {
            self.queue.push_back(frames);
            self.flush();
        } else {
            self.backlog += frames.len();
            self.queue.push_back(frames);
            self.closed |= self.backlog > MAX_BACKLOG;
        }
    }

    pub(super) fn is_drained(&self) -> bool {
        self.queue.is_empty()
    }

    pub(super) fn flush(&mut self) {
        while let Some(first) = self.queue.front() {
            match self.stream.write(&first[self.written..]) {
                Ok(count) => self.written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                // It has hung up, but what it sent before that is still to be read.
                Err(_) => self.written = first.len(),
            }
            if self.written == first.len() {
                self.queue.pop_front();
                self.written = 0;
                self.backlog -= self.queue.front().map_or(0, |next| next.len());
            }
        }
    }
}
