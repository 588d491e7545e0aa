//! The holder's event loop, from the program's start to its recorded exit.

use std::collections::VecDeque;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, mem, process};

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

use super::peer::{Daemon, Peer, Role, Viewer};
use super::peers::Peers;
use super::program::Program;
use crate::error::During;
use crate::folder::{self, Record};
use crate::protocol::{FromHolder, MAX_BODY, ToHolder};
use crate::system::{self, Pty};
use crate::types::now_ms;
use crate::{Activity, Exit, Result, Screen, Spec};

/// A PTY gives at most 4 KiB a read. Sending a flood in larger pieces saves most of the wake-ups after us.
const BATCH: usize = 60 << 10;
/// A shorter read is an echo or a prompt, and is sent without looking for more.
const FLOOD_READ: usize = 512;
/// How often an idle holder checks that it can still be reached.
const CHECK_EVERY: Duration = Duration::from_secs(20);

/// The holder works inside its folder, which keeps the socket's address short.
fn here() -> &'static Path {
    Path::new(".")
}

pub(super) struct Session {
    lock: File,
    listener: UnixListener,
    signals: UnixStream,
    /// The holder itself was told to go, as when the machine shuts down.
    dismissed: Arc<AtomicBool>,
    program: Program,
    pty: Pty,
    /// False once the PTY has been hung up.
    pty_open: bool,
    output: Vec<u8>,
    unread_input: VecDeque<u8>,
    screen: Screen,
    peers: Peers,
    last_output_ms: u64,
    last_viewer_input_ms: u64,
    last_input_ms: u64,
}

impl Session {
    pub(super) fn start(dir: &Path, spec: &Spec) -> Result<Self> {
        env::set_current_dir(dir).during("enter the terminal's folder")?;
        let lock = folder::lock(here())?;
        let (signals, dismissed) = watch_signals().during("watch for signals")?;
        let listener = listen().during("listen in the terminal's folder")?;
        let mark = format!("{}-{}", process::id(), now_ms());
        let (mut program, pty) =
            Program::start(spec, &mark).inspect_err(|_| folder::remove(here(), folder::SOCKET))?;

        let record =
            Record { holder_pid: process::id(), program: program.process, boot_id: system::boot_id(), mark };
        if let Err(error) = folder::write_json(here(), folder::RECORD, &record) {
            program.stop(true);
            folder::remove(here(), folder::SOCKET);
            return Err(error).during("write in the terminal's folder");
        }
        folder::remove(here(), folder::EXIT);
        let _ = folder::reserve_exit(here());
        let screen = match folder::last_screen(here()) {
            Some(earlier) => Screen::after(&earlier, spec.size()),
            None => Screen::new(spec.size()),
        };
        Ok(Self {
            lock,
            listener,
            signals,
            dismissed,
            program,
            pty,
            pty_open: true,
            output: Vec::with_capacity(BATCH + 4096),
            unread_input: VecDeque::new(),
            screen,
            peers: Peers::default(),
            last_output_ms: now_ms(),
            last_viewer_input_ms: 0,
            last_input_ms: 0,
        })
    }

    pub(super) fn pid(&self) -> u32 {
        self.program.process.pid
    }

    pub(super) fn run(mut self) -> Result<()> {
        let mut next_check = Instant::now() + CHECK_EVERY;
        loop {
            let deadlines = [self.program.deadline(), self.peers.deadline()].into_iter().flatten();
            let ready = self.wait(deadlines.fold(next_check, Instant::min)).during("wait for events")?;
            self.serve(&ready);
            self.program.escalate();
            if let Some(exit) = self.program.exit() {
                return self.finish(&exit);
            }
            if Instant::now() >= next_check {
                next_check = Instant::now() + CHECK_EVERY;
                self.stay_reachable();
            }
        }
    }

    /// What is ready: the signals, the listener, the PTY, then each peer.
    fn wait(&self, until: Instant) -> io::Result<Vec<PollFlags>> {
        let interest = |idle: bool| if idle { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT };
        let mut watched = Vec::with_capacity(3 + self.peers.all.len());
        watched.push(PollFd::new(&self.signals, PollFlags::IN));
        watched.push(PollFd::new(&self.listener, PollFlags::IN));
        watched.push(match self.pty_open {
            true => PollFd::new(&self.pty, interest(self.unread_input.is_empty())),
            // A closed PTY is always ready, so something that never is keeps its place.
            false => PollFd::new(&self.listener, PollFlags::empty()),
        });
        watched
            .extend(self.peers.all.iter().map(|peer| PollFd::new(&peer.stream, interest(peer.is_drained()))));
        let timeout = Timespec::try_from(until.saturating_duration_since(Instant::now())).ok();
        match poll(&mut watched, timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(watched.iter().map(PollFd::revents).collect()),
            Err(error) => Err(error.into()),
        }
    }

    fn serve(&mut self, ready: &[PollFlags]) {
        let [signals, listener, pty, peers @ ..] = ready else { return };
        let readable = |flags: &PollFlags| flags.intersects(PollFlags::IN | PollFlags::HUP | PollFlags::ERR);
        if readable(pty) {
            self.read_output();
        }
        for (index, flags) in peers.iter().enumerate() {
            if flags.contains(PollFlags::OUT) {
                self.peers.all[index].flush();
            }
            if readable(flags) {
                self.read_peer(index);
            }
        }
        self.write_input();
        if readable(listener) {
            self.accept();
        }
        if readable(signals) {
            let _ = self.signals.read(&mut [0; 256]);
            if self.dismissed.load(Ordering::Relaxed) {
                self.program.stop(false);
            }
            self.program.reap();
        }
        if self.peers.drop_closed() {
            self.fit_size();
        }
        self.peers.catch_up(&mut self.screen);
        self.peers.forward_requests();
    }

    fn accept(&mut self) {
        while let Ok((stream, _)) = self.listener.accept() {
            self.peers.add(stream);
        }
    }

    /// Says whether there was any.
    fn read_output(&mut self) -> bool {
        self.output.clear();
        while self.output.len() < BATCH {
            match rustix::io::read(&self.pty, spare_capacity(&mut self.output)) {
                Ok(1..) if self.output.len() >= FLOOD_READ => {}
                Ok(1..) | Err(Errno::AGAIN) => break,
                Err(Errno::INTR) => {}
                Ok(0) | Err(_) => {
                    self.pty_open = false;
                    break;
                }
            }
        }
        if self.output.is_empty() {
            return false;
        }
        let fed = self.screen.feed(&self.output, |shown| self.peers.show(&FromHolder::Output(shown)));
        self.last_output_ms = now_ms();
        self.type_in(&fed.replies);
        if fed.retitled {
            self.peers.daemons().for_each(|daemon| daemon.retitled = true);
        }
        true
    }

    /// False if the program has left too much unread already.
    fn type_in(&mut self, bytes: &[u8]) -> bool {
        let fits = self.unread_input.len() + bytes.len() <= MAX_BODY;
        if fits {
            self.unread_input.extend(bytes);
        }
        fits
    }

    fn write_input(&mut self) {
        while !self.unread_input.is_empty() {
            match rustix::io::write(&self.pty, self.unread_input.as_slices().0) {
                Ok(count @ 1..) => drop(self.unread_input.drain(..count)),
                Err(Errno::INTR) => {}
                Ok(0) | Err(Errno::AGAIN) => return,
                Err(_) => self.unread_input.clear(),
            }
        }
        self.unread_input.shrink_to(4096);
    }

    fn read_peer(&mut self, index: usize) {
        self.peers.all[index].read();
        let mut decoder = mem::take(&mut self.peers.all[index].decoder);
        while let Some(message) = decoder.next_message().transpose() {
            match message {
                Ok(message) => self.handle(index, message),
                Err(_) => return self.peers.all[index].closed = true,
            }
        }
        self.peers.all[index].decoder = decoder;
    }

    fn handle(&mut self, index: usize, message: ToHolder) {
        let now = self.peers.tick();
        let peer = &mut self.peers.all[index];
        match (message, peer.viewer()) {
            (ToHolder::Hello, _) | (ToHolder::Resize(_), None) => {}
            (_, Some(viewer)) if viewer.view_only => {}
            (ToHolder::Watch { view_only }, _) => {
                peer.role = Role::Viewer(Viewer { view_only, needs_snapshot: true, ..Viewer::default() });
            }
            (ToHolder::Control, _) => {
                peer.role = Role::Daemon(Daemon { poked: true, retitled: !self.screen.title().is_empty() });
            }
            (ToHolder::Input(bytes), Some(viewer)) => {
                // A window that gains or loses focus reports it, but nobody has typed.
                if !matches!(bytes, b"\x1b[I" | b"\x1b[O") {
                    viewer.claim.0 = now;
                    self.last_viewer_input_ms = now_ms();
                    self.fit_size();
                }
                self.type_in(bytes);
            }
            (ToHolder::Input(bytes), None) => {
                self.last_input_ms = now_ms();
                let answer = if self.type_in(bytes) { FromHolder::Done } else { FromHolder::InputFull };
                self.peers.all[index].send(&answer);
            }
            (ToHolder::Resize(size), Some(viewer)) => {
                viewer.wanted_size = Some(size.clamped());
                viewer.claim.1 = now;
                self.fit_size();
            }
            (ToHolder::ReadScreen { with_scrollback }, _) => {
                peer.send(&FromHolder::Screen(self.screen.text(with_scrollback)));
            }
            (ToHolder::ReadActivity, _) => {
                let activity = self.activity();
                self.peers.all[index].send(&FromHolder::Activity(activity));
            }
            (ToHolder::Stop { force }, _) => self.program.stop(force),
            (ToHolder::Poke, _) => self.peers.daemons().for_each(|daemon| daemon.poked = true),
            (ToHolder::Request(body), _) => {
                let asker = peer.id;
                self.peers.ask_daemon(asker, body);
            }
            (ToHolder::Reply { id, body }, _) => self.peers.answer(id, body),
        }
    }

    fn activity(&mut self) -> Activity {
        Activity {
            last_output_ms: self.last_output_ms,
            last_viewer_input_ms: self.last_viewer_input_ms,
            title: self.screen.title().to_owned(),
            bracketed_paste: self.screen.bracketed_paste(),
            last_input_ms: self.last_input_ms,
            has_viewer: self.peers.all.iter_mut().filter_map(Peer::viewer).any(|viewer| !viewer.view_only),
        }
    }

    fn fit_size(&mut self) {
        if let Some(size) = self.peers.wanted_size().filter(|&size| size != self.screen.size()) {
            self.screen.resize(size);
            self.pty.resize(size);
            self.peers.show(&FromHolder::Size(size));
            system::release_memory();
        }
    }

    /// Puts back a socket that was deleted. If the whole folder was, nobody could ever stop us, so we stop.
    fn stay_reachable(&mut self) {
        if !Path::new(folder::SOCKET).exists() {
            match listen() {
                Ok(listener) => self.listener = listener,
                Err(error) if error.kind() == io::ErrorKind::NotFound => self.program.stop(false),
                Err(_) => {}
            }
        }
    }

    fn finish(mut self, exit: &Exit) -> Result<()> {
        // Bounded, because a process that we could not end may still be writing.
        for _ in 0..1024 {
            if !self.read_output() {
                break;
            }
        }
        let _ = folder::save_screen(here(), &mut self.screen);
        // A terminal that went down with the machine did not end of itself: it is left as lost.
        let dismissed = self.dismissed.load(Ordering::Relaxed);
        let recorded = if dismissed { Ok(()) } else { folder::write_json(here(), folder::EXIT, exit) };
        folder::remove(here(), folder::SOCKET);
        drop((self.listener, self.lock));
        if !dismissed {
            self.peers.say_farewell(&mut self.screen, exit);
        }
        recorded.during("record the exit")
    }
}

fn listen() -> io::Result<UnixListener> {
    folder::remove(here(), folder::SOCKET);
    let listener = UnixListener::bind(folder::SOCKET)?;
    fs::set_permissions(folder::SOCKET, Permissions::from_mode(0o600))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// A stream that is readable after any signal, and a flag that is set by those that dismiss the holder.
fn watch_signals() -> io::Result<(UnixStream, Arc<AtomicBool>)> {
    let (reader, writer) = UnixStream::pair()?;
    let dismissed = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&dismissed))?;
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    signal_hook::low_level::pipe::register(SIGCHLD, writer)?;
    Ok((reader, dismissed))
}
