//! Forking and the PTY: all of the crate's unsafe code.
#![allow(unsafe_code)]

use std::fs::{self, OpenOptions};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use portable_pty::{MasterPty, PtyPair, PtySize, SlavePty};
use rustix::termios::{self, InputModes, OptionalActions};

use crate::Size;

/// Goes on in a child with a session of its own, while the original process exits. Whoever started us
/// then has nothing to wait for, and the keys of their terminal do not reach us.
///
/// Must be called before the process starts a thread or opens a file.
pub(crate) fn detach() -> io::Result<()> {
    // SAFETY: there is one thread, so the child inherits no lock that another holds.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => {}
        // SAFETY: `_exit` is always sound; it keeps the two processes from flushing the same buffers.
        _ => unsafe { libc::_exit(0) },
    }
    rustix::process::setsid()?;
    // A lock or pipe that leaked into the daemon would otherwise stay open for as long as the agent runs.
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let inherited: Vec<RawFd> = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for fd in inherited.into_iter().filter(|&fd| fd > 2) {
        // SAFETY: nothing in this process owns these yet. The listing's own is closed already, harmlessly.
        unsafe { libc::close(fd) };
    }
    Ok(())
}

/// Gives freed memory back to the system, which glibc does by itself only at the end of its heap.
pub(crate) fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Glibc gives each thread a heap of its own, and each keeps the most that it ever held. Call it before threads start.
pub fn share_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
}

/// Our side of a pseudo-terminal. Reads and writes never block.
pub(crate) struct Pty {
    master: Box<dyn MasterPty + Send>,
    fd: RawFd,
    /// Keeps the PTY alive for a program that closes its streams and later opens `/dev/tty`.
    _slave: Box<dyn SlavePty + Send>,
}

impl Pty {
    /// Runs `command` as the leader of a new session on a new PTY, and returns its pid.
    pub(crate) fn spawn(mut command: Command, size: Size) -> io::Result<(Self, u32)> {
        let PtyPair { master, slave } =
            portable_pty::native_pty_system().openpty(pty_size(size)).map_err(io::Error::other)?;
        let (fd, name) = master.as_raw_fd().zip(master.tty_name()).ok_or(io::ErrorKind::Unsupported)?;
        let pty = Self { master, fd, _slave: slave };
        rustix::io::ioctl_fionbio(&pty, true)?;

        // portable-pty's own spawn reports success when the program cannot be executed.
        let tty = OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open(name)?;
        let mut modes = termios::tcgetattr(&tty)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&tty, OptionalActions::Now, &modes)?;
        command.stdin(tty.try_clone()?).stdout(tty.try_clone()?).stderr(tty);
        // SAFETY: `lead_session` makes only async-signal-safe calls and does not allocate.
        unsafe { command.pre_exec(lead_session) };
        Ok((pty, command.spawn()?.id()))
    }

    pub(crate) fn resize(&self, size: Size) {
        let _ = self.master.resize(pty_size(size));
    }
}

impl AsFd for Pty {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: `master` owns the descriptor and lives as long as `self`.
        unsafe { BorrowedFd::borrow_raw(self.fd) }
    }
}

fn pty_size(size: Size) -> PtySize {
    PtySize { cols: size.cols, rows: size.rows, pixel_width: 0, pixel_height: 0 }
}

fn lead_session() -> io::Result<()> {
    // A daemon started by `nohup` or `&` ignores some signals, and its agents would ignore Ctrl-C.
    for signal in 1..32 {
        // SAFETY: restoring the default action installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    rustix::process::setsid()?;
    Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
}
