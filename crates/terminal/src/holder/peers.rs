//! Everyone who is connected, and who gets what.

use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::peer::{Daemon, Frames, Peer, Role};
use crate::protocol::{FromHolder, MAX_BODY, Message};
use crate::{Exit, Screen, Size};

/// How long the holder stays after the exit for peers that have not read everything.
const FAREWELL: Duration = Duration::from_secs(3);

/// A program can ask before the daemon that started it has connected.
const WAIT_FOR_FIRST_DAEMON: Duration = Duration::from_secs(10);
/// Long enough to ride out a restart.
const WAIT_FOR_NEXT_DAEMON: Duration = Duration::from_secs(2);

/// A request that no daemon has seen.
struct Unasked {
    asker: u64,
    body: Vec<u8>,
    until: Instant,
}

/// A request that a daemon has seen. It may have acted on it, so no other daemon is asked.
struct Question {
    id: u64,
    asker: u64,
    daemon: u64,
}

#[derive(Default)]
pub(super) struct Peers {
    pub(super) all: Vec<Peer>,
    unasked: Vec<Unasked>,
    questions: Vec<Question>,
    has_seen_daemon: bool,
    counter: u64,
}

impl Peers {
    /// A number greater than any before.
    pub(super) fn tick(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub(super) fn add(&mut self, stream: UnixStream) {
        if stream.set_nonblocking(true).is_ok() {
            let id = self.tick();
            self.all.push(Peer::new(id, stream));
        }
    }

    pub(super) fn show(&mut self, message: &FromHolder) {
        if self.all.iter_mut().any(|peer| peer.viewer().is_some()) {
            let frames = Rc::new(message.to_frame());
            self.all.iter_mut().for_each(|peer| peer.show(&frames));
        }
    }

    pub(super) fn daemons(&mut self) -> impl Iterator<Item = &mut Daemon> {
        self.all.iter_mut().filter_map(|peer| match &mut peer.role {
            Role::Daemon(daemon) => Some(daemon),
            _ => None,
        })
    }

    /// The size of the viewer that typed last or, if none has, of the one that resized last.
    pub(super) fn wanted_size(&mut self) -> Option<Size> {
        let viewers = self.all.iter_mut().filter_map(Peer::viewer);
        viewers.filter(|viewer| viewer.wanted_size.is_some()).max_by_key(|viewer| viewer.claim)?.wanted_size
    }

    pub(super) fn ask_daemon(&mut self, asker: u64, body: &[u8]) {
        let patience = if self.has_seen_daemon { WAIT_FOR_NEXT_DAEMON } else { WAIT_FOR_FIRST_DAEMON };
        self.unasked.push(Unasked { asker, body: body.to_vec(), until: Instant::now() + patience });
    }

    /// When a request stops waiting for a daemon.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.unasked.iter().map(|request| request.until).min()
    }

    /// Passes requests to the daemon that connected last, or fails those that have waited long enough.
    pub(super) fn forward_requests(&mut self) {
        let Some(daemon) = self.all.iter_mut().rfind(|peer| matches!(peer.role, Role::Daemon(_))) else {
            let late = self.unasked.extract_if(.., |request| request.until <= Instant::now());
            for request in late.collect::<Vec<_>>() {
                self.send_to(request.asker, &FromHolder::NoDaemon);
            }
            return;
        };
        self.has_seen_daemon = true;
        for Unasked { asker, body, .. } in self.unasked.drain(..) {
            self.counter += 1;
            daemon.send(&FromHolder::Request { id: self.counter, body: &body });
            self.questions.push(Question { id: self.counter, asker, daemon: daemon.id });
        }
    }

    pub(super) fn answer(&mut self, id: u64, body: &[u8]) {
        if let Some(index) = self.questions.iter().position(|question| question.id == id) {
            let asker = self.questions.swap_remove(index).asker;
            self.send_to(asker, &FromHolder::Reply(body));
        }
    }

    fn send_to(&mut self, id: u64, message: &FromHolder) {
        if let Some(peer) = self.all.iter_mut().find(|peer| peer.id == id) {
            peer.send(message);
        }
    }

    /// Forgets peers that have gone, and says whether there were any.
    pub(super) fn drop_closed(&mut self) -> bool {
        let gone: Vec<u64> = self.all.extract_if(.., |peer| peer.closed).map(|peer| peer.id).collect();
        let is_orphan =
            |question: &mut Question| gone.contains(&question.asker) || gone.contains(&question.daemon);
        for orphan in self.questions.extract_if(.., is_orphan).collect::<Vec<_>>() {
            self.send_to(orphan.asker, &FromHolder::NoDaemon);
        }
        self.unasked.retain(|request| !gone.contains(&request.asker));
        !gone.is_empty()
    }

    /// Gives each peer that has read everything so far the news that it is owed.
    pub(super) fn catch_up(&mut self, screen: &mut Screen) {
        let mut snapshot = None;
        for peer in self.all.iter_mut().filter(|peer| peer.is_drained()) {
            match &mut peer.role {
                Role::Viewer(viewer) if viewer.needs_snapshot => {
                    viewer.needs_snapshot = false;
                    peer.enqueue(Rc::clone(snapshot.get_or_insert_with(|| snapshot_frames(screen))));
                }
                Role::Daemon(daemon) => {
                    let news = std::mem::replace(daemon, Daemon { poked: false, retitled: false });
                    if news.poked {
                        peer.send(&FromHolder::Poked);
                    }
                    if news.retitled {
                        peer.send(&FromHolder::Title(screen.title()));
                    }
                }
                _ => {}
            }
        }
    }

    /// Tells everyone of the exit, once they have the last of the output.
    pub(super) fn say_farewell(mut self, screen: &mut Screen, exit: &Exit) {
        self.catch_up(screen);
        for peer in &mut self.all {
            if peer.viewer().is_some_and(|viewer| viewer.needs_snapshot) {
                peer.enqueue(snapshot_frames(screen));
            }
            peer.send(&FromHolder::Exited(exit.clone()));
        }
        let deadline = Instant::now() + FAREWELL;
        loop {
            self.all.retain(|peer| !peer.is_drained());
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { return };
            if self.all.is_empty() {
                return;
            }
            let mut waiting: Vec<_> =
                self.all.iter().map(|peer| PollFd::new(&peer.stream, PollFlags::OUT)).collect();
            let _ = poll(&mut waiting, Timespec::try_from(left).ok().as_ref());
            self.all.iter_mut().for_each(Peer::flush);
        }
    }
}

fn snapshot_frames(screen: &mut Screen) -> Frames {
    let mut frames = FromHolder::Size(screen.size()).to_frame();
    let snapshot = screen.snapshot();
    // One that is too large for a frame goes on as output, cut between two escape sequences.
    let mut rest = &snapshot[..];
    while !rest.is_empty() {
        let cut = rest.get(..MAX_BODY).and_then(|most| memchr::memrchr(0x1b, most)).filter(|&cut| cut > 0);
        let (part, after) = rest.split_at(cut.unwrap_or(rest.len().min(MAX_BODY)));
        let is_first = rest.len() == snapshot.len();
        if is_first { FromHolder::Snapshot(part) } else { FromHolder::Output(part) }.encode(&mut frames);
        rest = after;
    }
    Rc::new(frames)
}
