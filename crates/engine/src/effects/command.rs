//! `setup` and `check`. They run under holders, so a restart of the daemon neither ends nor repeats them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use octodeck_core::{Effect, Exit, RunEffect, RunId, Serial, State, TerminalEffect, Terms};
use octodeck_remote::{Failure, Script};
use octodeck_terminal::{Control, Event, Spec, Status};

use super::context::{Context, Why, interrupted};
use crate::confinement;
use crate::error::{Error, Kind, Result};
use crate::host::Host;

/// How much of the end of a command's output is kept.
const MAX_OUTPUT_BYTES: usize = 16 << 10;
/// Wide, so that little is cut by programs that fit their output to the terminal.
const COLUMNS: u16 = 200;
const ROWS: u16 = 35;
/// Never inherited: the token, and what describes a terminal that the daemon itself may have been started in.
const NOT_INHERITED: [&str; 8] = [
    "OCTODECK_RUN_PORT",
    "OCTODECK_TOKEN",
    "OCTODECK_TERMINAL_ID",
    "OCTOGENT_SESSION_ID",
    "OCTODECK_TERMINAL_DIR",
    "OCTODECK_TENTACLE_DIR",
    "OCTODECK_TODO_TEXT",
    "OCTODECK_PROMPT_FILE",
];

/// One run of a command. Another effect that gives the same name adopts it.
pub(super) struct Command {
    dir: PathBuf,
}

pub(super) struct Finished {
    /// `None` if it timed out.
    pub(super) exit: Option<Exit>,
    /// The end of `scrollback`.
    pub(super) output: String,
    pub(super) scrollback: String,
}

impl Finished {
    pub(super) fn has_passed(&self) -> bool {
        self.exit.as_ref().is_some_and(|exit| exit.code == Some(0))
    }
}

impl Command {
    /// The `setup` of the worktree of the run or terminal with this id.
    pub(super) fn setup(host: &Host, owner: &str) -> Self {
        Self::named(host, format!("setup-{owner}"))
    }

    /// The `setup` before a check in a clean checkout, and the check.
    pub(super) fn of_trial(host: &Host, run: &RunId, serial: Serial) -> [Self; 2] {
        ["setup", "check"].map(|purpose| Self::named(host, format!("{purpose}-{run}-{}", serial.0)))
    }

    fn named(host: &Host, name: String) -> Self {
        Self { dir: host.state_path("commands").join(name) }
    }

    /// Whether an earlier daemon started it.
    pub(super) fn has_begun(&self) -> bool {
        matches!(octodeck_terminal::status(&self.dir), Status::Live { .. } | Status::Exited(_))
    }

    /// Being interrupted is an error, since it says nothing about the work.
    pub(super) fn run(
        &self,
        context: &Context,
        limit: Duration,
        spec: impl FnOnce(&Path) -> Result<Spec>,
    ) -> Result<Finished> {
        let dir = &self.dir;
        if !self.has_begun() {
            context.halt.ensure_wanted()?;
            octodeck_terminal::clean_up_lost(dir);
            std::fs::create_dir_all(dir).map_err(|error| Error::io("create", dir, &error))?;
            octodeck_terminal::spawn(
                &context.host.exe,
                dir,
                &Spec { cols: COLUMNS, rows: ROWS, ..spec(dir)? },
            )?;
        }
        let (done, is_done) = mpsc::channel::<()>();
        let (exit, timed_out) = std::thread::scope(|scope| {
            let timer = scope.spawn(move || {
                is_done.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout)
                    && octodeck_terminal::stop(dir).is_ok()
            });
            let exit = wait_for_exit(context, dir).map(|exit| octodeck_remote::as_on_runner(dir, exit));
            drop(done);
            (exit, timer.join().unwrap_or(false))
        });
        match context.halt.why() {
            Some(Why::Closing) => return Err(interrupted()),
            Some(Why::Unwanted) => _ = octodeck_terminal::stop(dir),
            None => {}
        }
        let scrollback = screen(dir, true);
        let finished = exit.filter(|exit| timed_out || !exit.stopped).map(|exit| Finished {
            exit: (!timed_out).then_some(Exit { code: exit.code, signal: exit.signal }),
            output: tail(&scrollback),
            scrollback,
        });
        let failure = octodeck_remote::failure(dir);
        // If its runner is out of reach, the next check or the clean-up ends what is left there.
        let _ = octodeck_remote::halt(dir);
        forget(dir);
        match failure {
            Some(Failure::CannotGoOn(why)) => Err(Error::new(Kind::BadInput, "runner_failed", why)),
            Some(Failure::Lost(_)) | None => finished.ok_or_else(interrupted),
        }
    }
}

/// Ends the commands of an earlier daemon that no effect will come back for.
pub(crate) fn forget_stray_commands(host: &Host, state: &State) {
    let commands = |effect: Effect| match effect {
        Effect::Run(run, RunEffect::Prepare(_)) => vec![Command::setup(host, &run)],
        Effect::Run(run, RunEffect::Check(serial, _)) => Command::of_trial(host, &run, serial).into(),
        Effect::Terminal(key, TerminalEffect::SetUp) => vec![Command::setup(host, &key)],
        _ => Vec::new(),
    };
    let wanted: Vec<PathBuf> =
        state.wanted().into_iter().flat_map(commands).map(|command| command.dir).collect();
    let dirs = std::fs::read_dir(host.state_path("commands")).into_iter().flatten().flatten();
    dirs.map(|entry| entry.path()).filter(|dir| !wanted.contains(dir)).for_each(|dir| forget(&dir));
}

/// Where any program of ours starts: in the project's folder of `worktree`, or else in the user's own, with
/// nothing inherited that would lead it elsewhere.
pub(super) fn spec_in(host: &Host, worktree: Option<&Path>) -> Result<Spec> {
    let repo = if worktree.is_some() { Some(host.repo()?) } else { host.repo_if_any().ok().flatten() };
    let cwd =
        repo.zip(worktree).map_or_else(|| host.project.root().to_owned(), |(repo, top)| repo.workdir_in(top));
    let (env, mut env_remove) =
        repo.map(|repo| repo.environment_for(worktree)).map(|it| (it.set, it.remove)).unwrap_or_default();
    env_remove.extend(NOT_INHERITED.map(str::to_owned));
    Ok(Spec { cwd, env, env_remove, ..Spec::default() })
}

pub(super) fn shell_script(script: &str) -> Script {
    // Nobody watches this terminal, so nothing in it may wait for a key.
    let unattended = [("CI", "true"), ("PAGER", "cat"), ("GIT_PAGER", "cat"), ("GIT_TERMINAL_PROMPT", "0")];
    Script {
        argv: vec!["sh".to_owned(), "-c".to_owned(), format!("exec </dev/null; {script}")],
        env: unattended.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
    }
}

/// Ten ports for whatever runs in `folder`, until that is removed.
pub(crate) fn own_ports(host: &Host, folder: &Path) -> Result<[(String, String); 2]> {
    Ok(octodeck_project::port_variables(host.project.homes().state_dir(), folder)?)
}

/// `dir` is the command's own folder.
pub(super) fn script_spec(
    host: &Host,
    terms: &Terms,
    script: &str,
    worktree: Option<&Path>,
    dir: &Path,
) -> Result<Spec> {
    let (Script { argv, env }, mut spec) = (shell_script(script), spec_in(host, worktree)?);
    spec.env.extend(env.into_iter().chain(own_ports(host, worktree.unwrap_or(dir))?));
    confinement::confine(host, terms, (worktree, dir), None, Spec { argv, ..spec })
}

/// The end of what the terminal in `dir` printed, from the start of a line.
pub(crate) fn output_tail(dir: &Path, with_scrollback: bool) -> String {
    tail(&screen(dir, with_scrollback))
}

pub(super) fn screen(dir: &Path, with_scrollback: bool) -> String {
    octodeck_terminal::screen_text(dir, with_scrollback).map(|screen| screen.text).unwrap_or_default()
}

fn tail(text: &str) -> String {
    let text = text.trim_end();
    if text.len() <= MAX_OUTPUT_BYTES {
        return text.to_owned();
    }
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_OUTPUT_BYTES)..];
    format!("…\n{}", tail.split_once('\n').map_or(tail, |(_, whole_lines)| whole_lines))
}

/// A link to the holder in `dir` that ends when the effect is halted.
pub(super) fn connect(context: &Context, dir: &Path) -> octodeck_terminal::Result<Arc<Control>> {
    let control = Arc::new(Control::connect(dir)?);
    let link = Arc::downgrade(&control);
    context.halt.on_raise(move || link.upgrade().iter().for_each(|link| link.disconnect()));
    Ok(control)
}

fn wait_for_exit(context: &Context, dir: &Path) -> Option<octodeck_terminal::Exit> {
    let control = connect(context, dir).ok()?;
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
