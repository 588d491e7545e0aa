//! The program and its process tree: starting, reaping and ending them.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Signal, WaitOptions, WaitStatus};

use crate::system::{self, Listed, Process, Pty};
use crate::types::now_ms;
use crate::{Error, Exit, Result, Spec};

/// Interactive shells ignore SIGTERM, and leave on the hang-up that follows it after this long.
const HANG_UP_AFTER: Duration = Duration::from_secs(1);
const KILL_AFTER: Duration = Duration::from_secs(4);
/// A process may fork while it is being killed, so the tree is swept again until it is empty.
const SWEEP_EVERY: Duration = Duration::from_millis(50);
/// What SIGKILL has not ended by then belongs to another user or is stuck in the kernel.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);

/// Variables that describe the terminal in which the daemon was started, not this one.
const OUTER_TERMINAL: [&str; 7] =
    ["COLUMNS", "LINES", "STY", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];

#[derive(Clone, Copy)]
enum Phase {
    Running,
    Terminated { since: Instant },
    HungUp { since: Instant },
    Killed { since: Instant, swept: Instant },
}

pub(super) struct Program {
    pub(super) process: Process,
    phase: Phase,
    status: Option<WaitStatus>,
    stopped: bool,
    childless: bool,
    /// Where orphans do not become our children: the mark by which they are known.
    orphans_mark: Option<String>,
}

impl Program {
    pub(super) fn start(spec: &Spec, mark: &str) -> Result<(Self, Pty)> {
        let Some((name, arguments)) = spec.argv.split_first() else {
            return Err(Error::CannotStart("there is no program to run".into()));
        };
        if !spec.cwd.is_dir() {
            return Err(Error::CannotStart(format!("the folder {} does not exist", spec.cwd.display())));
        }
        let mut command = Command::new(name);
        command.args(arguments).current_dir(&spec.cwd).env("PWD", &spec.cwd);
        command.env("TERM", "xterm-256color").env("COLORTERM", "truecolor");
        for name in OUTER_TERMINAL.into_iter().chain(spec.env_remove.iter().map(String::as_str)) {
            command.env_remove(name);
        }
        command.envs(spec.env.iter().map(|(name, value)| (name, value))).env(system::MARK, mark);

        let orphans_mark = (!system::adopt_orphans()).then(|| mark.to_owned());
        let (pty, pid) = Pty::spawn(command, spec.size()).map_err(|error| {
            Error::CannotStart(match error.kind() {
                io::ErrorKind::NotFound => format!("cannot run `{name}`: no such program"),
                // A search of PATH also ends so when it merely passed a folder that it could not enter.
                io::ErrorKind::PermissionDenied if !name.contains('/') => {
                    format!("cannot run `{name}`: no such program on PATH that you may run")
                }
                _ => format!("cannot run `{name}`: {error}"),
            })
        })?;
        let process = Process { pid, started: system::start_time(pid).unwrap_or_default() };
        Ok((
            Self {
                process,
                phase: Phase::Running,
                status: None,
                stopped: false,
                childless: false,
                orphans_mark,
            },
            pty,
        ))
    }

    /// Collects every child that has ended. When the program has, what it left behind is ended too.
    pub(super) fn reap(&mut self) {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid.as_raw_pid() as u32 == self.process.pid => {
                    self.status.get_or_insert(status);
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => break,
                Err(_) if self.orphans_mark.is_some() && !self.tree().is_empty() => break,
                Err(_) => return self.childless = true,
            }
        }
        if self.status.is_some() {
            self.terminate();
        }
    }

    pub(super) fn stop(&mut self, force: bool) {
        self.stopped |= self.status.is_none();
        match self.phase {
            Phase::Killed { .. } => {}
            _ if force => self.kill(Instant::now()),
            _ => self.terminate(),
        }
    }

    fn terminate(&mut self) {
        if matches!(self.phase, Phase::Running) {
            self.signal_tree(&[Signal::TERM, Signal::CONT]);
            self.phase = Phase::Terminated { since: Instant::now() };
        }
    }

    fn kill(&mut self, since: Instant) {
        self.signal_tree(&[Signal::KILL]);
        self.phase = Phase::Killed { since, swept: Instant::now() };
    }

    /// When [`Program::escalate`] next has something to do.
    pub(super) fn deadline(&self) -> Option<Instant> {
        match self.phase {
            Phase::Running => None,
            Phase::Terminated { since } => Some(since + HANG_UP_AFTER),
            Phase::HungUp { since } => Some(since + KILL_AFTER),
            Phase::Killed { swept, .. } => Some(swept + SWEEP_EVERY),
        }
    }

    pub(super) fn escalate(&mut self) {
        if self.deadline().is_none_or(|deadline| Instant::now() < deadline) {
            return;
        }
        match self.phase {
            Phase::Running => {}
            Phase::Terminated { since } => {
                self.signal_tree(&[Signal::HUP]);
                self.phase = Phase::HungUp { since };
            }
            Phase::HungUp { .. } => self.kill(Instant::now()),
            Phase::Killed { since, .. } => self.kill(since),
        }
        // No signal tells of the end of an orphan that is not our child.
        self.reap();
    }

    fn tree(&self) -> Vec<Process> {
        let is_orphan = |listed: &Listed, mark| {
            listed.parent == self.process.pid || system::has_mark(listed.process.pid, mark)
        };
        let holder = std::process::id();
        system::trees(|listed| {
            listed.parent == holder
                || self.orphans_mark.as_deref().is_some_and(|mark| is_orphan(listed, mark))
        })
    }

    fn signal_tree(&self, signals: &[Signal]) {
        for process in self.tree() {
            signals.iter().for_each(|&signal| system::send_signal(process, signal));
        }
    }

    /// How the program ended, once its whole tree has.
    pub(super) fn exit(&self) -> Option<Exit> {
        let given_up = matches!(self.phase, Phase::Killed { since, .. } if since.elapsed() > GIVE_UP_AFTER);
        (self.childless || given_up).then(|| Exit {
            code: self.status.and_then(WaitStatus::exit_status),
            signal: self.status.and_then(WaitStatus::terminating_signal).map(signal_name),
            stopped: self.stopped,
            at_ms: now_ms(),
        })
    }
}

fn signal_name(number: i32) -> String {
    signal_hook::low_level::signal_name(number).map_or_else(|| format!("SIG{number}"), str::to_owned)
}
