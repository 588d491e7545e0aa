//! The note in each terminal's folder, by which it is adopted if the database has lost it.

use std::path::Path;

use octodeck_core::{Life, Phase, Preparation, Program, Run, Stored, Terminal, TerminalId};
use octodeck_terminal::Status;
use serde::{Deserialize, Serialize};

use super::database::Store;
use super::format_1::{self, Upgrade};
use crate::clock;
use crate::error::{Error, Result};

const FILE: &str = "launch.json";

/// The records as they were just before the program started.
#[derive(Serialize, Deserialize)]
pub(crate) struct LaunchNote {
    pub(crate) terminal: Terminal,
    pub(crate) run: Option<Run>,
}

impl LaunchNote {
    pub(crate) fn write(&self, dir: &Path) -> Result<()> {
        let path = dir.join(FILE);
        let json = serde_json::to_vec(self).map_err(|error| Error::io("write", &path, &error))?;
        std::fs::write(&path, json).map_err(|error| Error::io("write", &path, &error))
    }

    fn read(dir: &Path, upgrade: &Upgrade) -> Option<Self> {
        let json = std::fs::read(dir.join(FILE)).ok()?;
        let of_format_1 =
            || format_1::read_launch_note(&json, upgrade).map(|(terminal, run)| Self { terminal, run });
        serde_json::from_slice(&json).ok().or_else(of_format_1)
    }
}

/// Takes in the terminals that `stored` lacks, and the runs that it lacks of terminals that it has.
pub(crate) fn adopt_unknown_terminals(stored: &mut Stored, store: &Store, folder: &Path, upgrade: &Upgrade) {
    let lacks_run = |terminal: &Terminal| {
        terminal
            .run()
            .is_some_and(|id| stored.runs.get(id).is_none() && matches!(store.closed_run(id), Ok(None)))
    };
    let is_whole =
        |dir: &Path| stored.terminals.values().any(|known| dir.ends_with(&*known.key) && !lacks_run(known));
    let dirs = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut notes: Vec<_> =
        dirs.filter(|dir| !is_whole(dir)).filter_map(|dir| LaunchNote::read(&dir, upgrade)).collect();
    notes.iter_mut().filter(|note| !lacks_run(&note.terminal)).for_each(|note| note.run = None);
    notes.sort_by_key(|note| note.terminal.created_at);

    let mut terminals: Vec<Terminal> = stored.terminals.values().cloned().collect();
    let mut runs: Vec<Run> = stored.runs.values().cloned().collect();
    for LaunchNote { mut terminal, run } in notes {
        tracing::info!(terminal = %terminal.id, "adopting a terminal that the database has lost");
        let known = terminals.iter().position(|known| known.key == terminal.key);
        if let Some(known) = known.map(|position| terminals.remove(position)) {
            terminal = known;
        } else {
            take_as_running(&mut terminal, folder);
        }
        if terminals.iter().any(|other| other.id == terminal.id) {
            terminal.id = TerminalId::new(format!("{}-{}", terminal.id, terminal.key));
        }
        // What it has reported since its launch is still in its spool.
        let working = Phase::Working { quiet_since: clock::now(), was_nudged: false, runner_wait: None };
        runs.extend(run.map(|run| Run { phase: working.clone(), terminal_id: terminal.id.clone(), ..run }));
        for run in runs.iter_mut().filter(|run| terminal.is_running() && terminal.run() == Some(&run.id)) {
            if matches!(run.phase, Phase::Preparing(Preparation::Program)) {
                run.phase = working.clone();
            }
        }
        terminals.push(terminal);
        stored.terminals =
            terminals.iter().map(|terminal| (terminal.key.clone(), terminal.clone())).collect();
        stored.runs = runs.iter().map(|run| (run.id.clone(), run.clone())).collect();
    }
}

/// If its program is over by now, following it finds that out.
fn take_as_running(terminal: &mut Terminal, folder: &Path) {
    let pid = match octodeck_terminal::status(&folder.join(&*terminal.key)) {
        Status::Live { pid } => Some(pid),
        _ => None,
    };
    terminal.life =
        Life::Running(Program { pid, was_prompted: terminal.run().is_some(), ..Program::default() });
    (terminal.launch, terminal.stop) = (None, None);
    terminal.session.launches += 1;
    terminal.session.started_at = Some(clock::now());
    terminal.session.undelivered.clear();
}
