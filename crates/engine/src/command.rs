//! `setup` and `check`. They run under holders, so a restart of the daemon neither ends nor repeats them.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use octodeck_api::Run;
use octodeck_remote::{Failure, Script, Task};
use octodeck_terminal::{Control, Event, Exit, Spec, Status};

use crate::Engine;
use crate::error::{Error, Kind, Result};
use crate::terminals::program::NOT_INHERITED;

/// How much of the end of a command's output is kept.
const MAX_OUTPUT_BYTES: usize = 16 << 10;
/// Wide, so that little is cut by programs that fit their output to the terminal.
const COLUMNS: u16 = 200;
const ROWS: u16 = 35;
/// Ends the names of commands on a merged tree, which is made afresh after a restart.
pub(crate) const ON_MERGED_TREE: &str = "-merged";

pub(crate) struct Command<'a> {
    /// `<purpose>-<id of its run or terminal>`, and maybe more. One under way by this name is adopted.
    pub(crate) name: String,
    pub(crate) script: &'a str,
    pub(crate) cwd: &'a Path,
    /// The run on whose runner to do it, and not in `cwd`.
    pub(crate) remote: Option<&'a Run>,
}

pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) timed_out: bool,
    pub(crate) status: String,
    pub(crate) output: String,
}

impl Finished {
    pub(crate) fn has_passed(&self) -> bool {
        self.code == Some(0) && !self.timed_out
    }
}

pub(crate) fn describe(exit: &Exit) -> String {
    match (exit.code, &exit.signal) {
        (_, Some(signal)) => format!("signal {signal}"),
        (code, None) => format!("exit code {}", code.unwrap_or(-1)),
    }
}

/// The end of what the terminal in `dir` printed, from the start of a line.
pub(crate) fn output_tail(dir: &Path, with_scrollback: bool) -> String {
    let text =
        octodeck_terminal::screen_text(dir, with_scrollback).map(|screen| screen.text).unwrap_or_default();
    let text = text.trim_end();
    if text.len() <= MAX_OUTPUT_BYTES {
        return text.to_owned();
    }
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_OUTPUT_BYTES)..];
    format!("…\n{}", tail.split_once('\n').map_or(tail, |(_, whole_lines)| whole_lines))
}

impl Engine {
    /// `None` if it was interrupted, or its holder lost: that says nothing about the work.
    pub(crate) fn run_command(&self, command: &Command) -> Result<Option<Finished>> {
        let dir = self.commands_dir().join(&command.name);
        if matches!(octodeck_terminal::status(&dir), Status::Lost | Status::NeverStarted) {
            if self.lock().is_stopping {
                self.wait_for(|_| None::<()>);
            }
            octodeck_terminal::clean_up_lost(&dir);
            std::fs::create_dir_all(&dir).map_err(|error| Error::io("create", &dir, &error))?;
            let spec = match command.remote {
                Some(run) => self.relay(run, &dir, Task::Script(shell_script(command.script)))?,
                None => spec(command),
            };
            octodeck_terminal::spawn(&self.exe, &dir, &Spec { cols: COLUMNS, rows: ROWS, ..spec })?;
        }
        let limit = self.settings().check_timeout;
        let (done, is_done) = mpsc::channel::<()>();
        let (exit, timed_out) = std::thread::scope(|scope| {
            let dir = &dir;
            let timer = scope.spawn(move || {
                is_done.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout)
                    && octodeck_terminal::stop(dir).is_ok()
            });
            let exit = wait_for_exit(dir).map(|exit| octodeck_remote::as_on_runner(dir, exit));
            drop(done);
            (exit, timer.join().unwrap_or(false))
        });
        let finished = exit.filter(|exit| timed_out || !exit.stopped).map(|exit| Finished {
            code: exit.code.filter(|_| !timed_out),
            timed_out,
            status: if timed_out { format!("no end after {limit:?}") } else { describe(&exit) },
            output: output_tail(&dir, true),
        });
        let failure = octodeck_remote::failure(&dir);
        // If its runner is out of reach, the next check or the clean-up ends what is left there.
        let _ = octodeck_remote::halt(&dir);
        forget(&dir);
        match failure {
            Some(Failure::CannotGoOn(why)) => Err(Error::new(Kind::Unavailable, "runner_failed", why)),
            Some(Failure::Lost(_)) | None => Ok(finished),
        }
    }

    /// Runs `setup`, if there is one, in a worktree. `owner` is the id of the run or terminal that it is for.
    pub(crate) fn set_up(&self, owner: &str, worktree: &Path) -> Result<()> {
        let settings = self.settings();
        let Some(script) = &settings.setup else { return Ok(()) };
        let command = Command {
            name: format!("setup-{owner}"),
            script,
            cwd: &self.repo()?.workdir_in(worktree),
            remote: None,
        };
        let message = match self.run_command(&command)? {
            Some(finished) if finished.has_passed() => return Ok(()),
            Some(Finished { status, output, .. }) => format!("`setup` failed with {status}:\n{output}\n"),
            None => "`setup` was interrupted".to_owned(),
        };
        Err(Error::new(Kind::BadInput, "setup_failed", message))
    }

    /// Stops the commands of one run or terminal; of all, for an empty id.
    pub(crate) fn interrupt_commands(&self, owner: &str) {
        for (_, dir) in self.command_dirs().filter(|(name, _)| name.contains(owner)) {
            if let Err(error) = octodeck_terminal::stop(&dir) {
                tracing::warn!(%error, "cannot stop a command");
            }
        }
    }

    /// Ends the commands that nothing will come back for.
    pub(crate) fn forget_stray_commands(&self) {
        for (name, dir) in self.command_dirs() {
            let run = name.split('-').nth(1).and_then(|run_id| self.record(run_id).ok());
            if name.ends_with(ON_MERGED_TREE) || !run.is_some_and(|record| record.is_busy()) {
                forget(&dir);
            }
        }
    }

    fn command_dirs(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let entries = std::fs::read_dir(self.commands_dir()).into_iter().flatten().flatten();
        entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
    }

    fn commands_dir(&self) -> PathBuf {
        self.project.state_dir().join("commands")
    }
}

pub(crate) fn shell_script(script: &str) -> Script {
    // Nobody watches this terminal, so nothing in it may wait for a key.
    let unattended = [("CI", "true"), ("PAGER", "cat"), ("GIT_PAGER", "cat"), ("GIT_TERMINAL_PROMPT", "0")];
    Script {
        argv: vec!["sh".to_owned(), "-c".to_owned(), format!("exec </dev/null; {script}")],
        env: unattended.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
    }
}

fn spec(command: &Command) -> Spec {
    let Script { argv, env } = shell_script(command.script);
    let env_remove = NOT_INHERITED.map(str::to_owned).into();
    Spec { argv, cwd: command.cwd.to_owned(), env, env_remove, ..Spec::default() }
}

fn wait_for_exit(dir: &Path) -> Option<Exit> {
    let control = Control::connect(dir).ok()?;
    loop {
        if let Event::Exited(exit) = control.next_event().ok()? {
            return Some(exit);
        }
    }
}

fn forget(dir: &Path) {
    let _ = octodeck_terminal::kill(dir);
    octodeck_terminal::clean_up_lost(dir);
    let _ = std::fs::remove_dir_all(dir);
}
