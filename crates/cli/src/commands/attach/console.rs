//! The user's own terminal, lent to another program and given back as it was.

use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use octodeck_terminal::{RESET, Screen, Size};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::stdio::{stdin, stdout};
use rustix::termios::{self, OptionalActions, Termios};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGWINCH};

use crate::failure::Failure;

/// Undoes what a program may have set. Unlike a reset, it leaves the user's screen and scrollback.
const RESTORE: &str = concat!(
    // Leaving the alternate screen and dropping the margins both move the cursor, so it is saved first.
    "\x1b7\x1b[?1049l\x1b7\x1b[?6l\x1b[r\x1b8",
    // The pen, links, character sets and the cursor.
    "\x1b[m\x1b]8;;\x1b\\\x1b(B\x1b)B\x0f\x1b[?25h\x1b[0 q\x1b[?7h\x1b[4l\x1b[20l\x1b[?2026l",
    // Everything that changes what keys and the mouse send.
    "\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1005l\x1b[?1006l\x1b[?2004l\x1b[>4m\x1b[<9u",
);
const SAVE_TITLE: &str = "\x1b[22t";
const RESTORE_TITLE: &str = "\x1b[23t";

pub(super) enum Happened {
    Keys(Vec<u8>),
    Resize,
    Detach,
    Nothing,
}

pub(super) struct Console {
    modes_before: Termios,
    /// The detach key as a control character, and as the two extended keyboard protocols send it.
    detach_keys: [Vec<u8>; 3],
    resized: UnixStream,
    dismissed: UnixStream,
}

impl Console {
    pub(super) fn require() -> Result<(), Failure> {
        if io::stdin().is_terminal() && io::stdout().is_terminal() {
            return Ok(());
        }
        let hint = "A script can use GET /api/terminals/ID/screen and POST /api/terminals/ID/input.";
        Err(Failure::new("Attaching needs a terminal on standard input and output.", hint))
    }

    pub(super) fn take_over(detach_key: char) -> io::Result<Self> {
        let code = detach_key as u8;
        let console = Self {
            modes_before: termios::tcgetattr(stdin())?,
            detach_keys: [
                vec![code & 0x1f],
                format!("\x1b[{code};5u").into(),
                format!("\x1b[27;5;{code}~").into(),
            ],
            resized: readable_on(&[SIGWINCH])?,
            dismissed: readable_on(&[SIGHUP, SIGINT, SIGTERM])?,
        };
        let mut raw = console.modes_before.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        console.show(SAVE_TITLE.as_bytes())?;
        Ok(console)
    }

    pub(super) fn size() -> Size {
        match termios::tcgetwinsize(stdout()) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => Size { cols: size.ws_col, rows: size.ws_row },
            _ => Size::DEFAULT,
        }
    }

    /// Waits for the user, or until `other` is readable.
    pub(super) fn wait(
        &mut self,
        other: Option<BorrowedFd>,
        patience: Option<Duration>,
    ) -> io::Result<Happened> {
        let mut watched = vec![
            PollFd::new(&self.dismissed, PollFlags::IN),
            PollFd::new(&self.resized, PollFlags::IN),
            PollFd::from_borrowed_fd(stdin(), PollFlags::IN),
        ];
        watched.extend(other.map(|other| PollFd::from_borrowed_fd(other, PollFlags::IN)));
        match poll(&mut watched, patience.and_then(|time| Timespec::try_from(time).ok()).as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut buffer = [0; 4096];
        Ok(match watched.iter().position(|each| !each.revents().is_empty()) {
            Some(0) => Happened::Detach,
            Some(1) => self.resized.read(&mut buffer).map(|_| Happened::Resize)?,
            Some(2) => match rustix::io::read(stdin(), &mut buffer) {
                Ok(count @ 1..) if !self.has_detach_key(&buffer[..count]) => {
                    Happened::Keys(buffer[..count].into())
                }
                _ => Happened::Detach,
            },
            _ => Happened::Nothing,
        })
    }

    fn has_detach_key(&self, keys: &[u8]) -> bool {
        self.detach_keys.iter().any(|key| keys.windows(key.len()).any(|window| window == key))
    }

    pub(super) fn show(&self, bytes: &[u8]) -> io::Result<()> {
        let mut out = io::stdout().lock();
        out.write_all(bytes)?;
        out.flush()
    }

    pub(super) fn is_redraw(&self, bytes: &[u8]) -> bool {
        bytes.starts_with(RESET.as_bytes())
    }

    /// Draws a snapshot of any size at ours, after moving what the user had into their scrollback.
    pub(super) fn redraw(&self, snapshot: &[u8], its_size: Size) -> io::Result<()> {
        let mut screen = Screen::new(its_size);
        screen.feed(snapshot, |_| {});
        screen.resize(Self::size());
        self.show(format!("{RESTORE}{}\x1b[H\x1b[J", "\n".repeat(Self::size().rows.into())).as_bytes())?;
        self.show(&screen.snapshot()[RESET.len()..])
    }

    pub(super) fn notify(&self, news: &str) -> io::Result<()> {
        self.show(format!("{RESTORE}\r\n{news}\r\n").as_bytes())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.show(format!("{RESTORE}{RESTORE_TITLE}\r\n\x1b[J").as_bytes());
        let _ = termios::tcsetattr(stdin(), OptionalActions::Drain, &self.modes_before);
    }
}

fn readable_on(signals: &[i32]) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    for &signal in signals {
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    Ok(reader)
}
