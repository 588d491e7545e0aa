//! Which built-in agents this machine has, for `doctor`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::{Catalog, Error, adapters};

/// Long enough for a Node program on a busy machine.
const ANSWER_TIME: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Installed {
    pub name: &'static str,
    pub program: String,
    /// Nothing if the program did not say.
    pub version: Option<String>,
    /// The version that the test suite runs.
    pub tested_version: &'static str,
    /// What still keeps it from being launched.
    pub obstacle: Option<Error>,
}

impl Catalog {
    /// Asks each built-in agent that is there for its version.
    pub fn installed(&self) -> Vec<Installed> {
        let describe = |adapter: &dyn adapters::Adapter| {
            let facts = adapter.facts();
            let command = self.find(facts.name).ok()?.command;
            Some(Installed {
                name: facts.name,
                version: ask(command_of(&command)?.arg("--version"), "", version_in),
                program: command.join(" "),
                tested_version: facts.tested_version,
                obstacle: adapter.check_setup().err(),
            })
        };
        std::thread::scope(|scope| {
            let asking = adapters::ALL.map(|adapter| scope.spawn(move || describe(adapter)));
            asking.into_iter().filter_map(|thread| thread.join().ok().flatten()).collect()
        })
    }
}

fn version_in(line: &str) -> Option<String> {
    let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    line.split_whitespace().map(|word| word.trim_start_matches('v')).find(is_version).map(str::to_owned)
}

pub(crate) fn command_of(argv: &[String]) -> Option<Command> {
    let (program, args) = argv.split_first()?;
    let mut command = Command::new(program);
    command.args(args);
    Some(command)
}

/// Runs a program until `pick` finds the answer in a line of its output, it ends, or time is up.
pub(crate) fn ask<T>(
    command: &mut Command,
    input: &str,
    mut pick: impl FnMut(&str) -> Option<T>,
) -> Option<T> {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut stdin, stdout) = (child.stdin.take()?, child.stdout.take()?);
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    // A program that has already ended cannot be written to, and its output says the rest.
    let _ = stdin.write_all(input.as_bytes());
    let next_line =
        |deadline: Instant| lines.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
    let deadline = Instant::now() + ANSWER_TIME;
    let answer = std::iter::from_fn(|| next_line(deadline)).find_map(|line| pick(&line));
    // Let it end by itself: killing a launcher would leave the program that it started.
    drop(stdin);
    let deadline = Instant::now() + ANSWER_TIME / 10;
    while next_line(deadline).is_some() {}
    let _ = child.kill();
    let _ = child.wait();
    answer
}
