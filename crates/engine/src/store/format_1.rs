//! Reads what version 0.1 stored, in the database and in launch notes, as today's records.

mod rows;
mod runs;
mod terminals;
mod upgrade;

use std::collections::{BTreeMap, HashSet};

use octodeck_core::{
    HeldBack, ItemId, Job, JobEnd, JobId, JobProgress, Run, RunId, Status, Stored, TentacleId, Terminal,
    Unfit,
};
use rusqlite::Connection;
pub(crate) use upgrade::Upgrade;

use super::schema::{self, Result};

pub(super) fn read(connection: &Connection, upgrade: &Upgrade, lost: &mut Vec<String>) -> Result<Stored> {
    fn records<T>(rows: Vec<(String, T)>) -> Vec<T> {
        rows.into_iter().map(|(_, record)| record).collect()
    }
    let old_runs: Vec<rows::RunRow> = records(schema::read(connection, "runs", lost)?);
    let old_terminals: Vec<rows::TerminalRow> = records(schema::read(connection, "terminals", lost)?);
    let old_jobs: Vec<rows::JobRow> = records(schema::read(connection, "jobs", lost)?);
    let old_messages = records(schema::read(connection, "messages", lost)?);

    let messages: Vec<_> = old_messages.into_iter().filter_map(terminals::message).collect();
    let mut runs: Vec<Run> = (old_runs.iter().zip(1..))
        .map(|(row, position)| {
            let terminal = old_terminals.iter().find(|terminal| Some(&terminal.key) == row.terminal.as_ref());
            runs::run(row, position, terminal, upgrade)
        })
        .collect();
    let jobs: Vec<Job> = old_jobs.into_iter().map(|row| job(row, &mut runs, upgrade)).collect();
    let terminal = |row: &rows::TerminalRow| {
        let run = old_runs.iter().zip(&runs).find(|(old, _)| old.terminal.as_ref() == Some(&row.key));
        let mut terminal = terminals::terminal(row, run, &old_terminals, upgrade);
        let waiting = messages.iter().filter(|message| message.to == terminal.key && !message.is_delivered);
        terminal.session.undelivered = waiting.map(|message| message.id).collect();
        (terminal.key.clone(), terminal)
    };
    Ok(Stored {
        terminals: old_terminals.iter().map(terminal).collect(),
        runs: runs.into_iter().map(|run| (run.id.clone(), run)).collect(),
        jobs: jobs.into_iter().map(|job| (job.tentacle.clone(), job)).collect(),
        messages: messages.into_iter().map(|message| (message.id, message)).collect(),
        ..Stored::default()
    })
}

pub(super) fn read_launch_note(json: &[u8], upgrade: &Upgrade) -> Option<(Terminal, Option<Run>)> {
    let note: rows::LaunchNote = serde_json::from_slice(json).ok()?;
    let run = note.run.as_ref().map(|row| runs::run(row, 0, None, upgrade));
    Some((terminals::terminal(&note.terminal, note.run.as_ref().zip(run.as_ref()), &[], upgrade), run))
}

fn job(rows::JobRow { job, terms }: rows::JobRow, runs: &mut [Run], upgrade: &Upgrade) -> Job {
    let (id, is_running) = (JobId::new(&job.job_id), job.state == "running");
    let own: HashSet<&str> = job.run_ids.iter().map(String::as_str).collect();
    let mut closed_items = BTreeMap::new();
    for run in runs.iter_mut().filter(|run| own.contains(&*run.id)) {
        run.job = Some(id.clone());
        if is_running && !run.is_open() {
            closed_items.insert(run.item_id().clone(), run.status() == Status::Accepted);
        }
    }
    let held_back = |held: rows::HeldBack| HeldBack {
        item: ItemId::new(held.item_id),
        text: held.text,
        line: held.line,
        why: Unfit::Recorded(held.reason),
    };
    Job {
        id,
        terms: upgrade
            .terms(&terms.agent, &job.tentacle_id, terms.base_branch.as_deref(), terms.runner)
            .into(),
        tentacle: TentacleId::new(&job.tentacle_id),
        home: None,
        parallel: job.parallel,
        accepts: job.accept,
        warnings: job.warnings,
        runs: job.run_ids.iter().map(RunId::new).collect(),
        closed_items,
        bounds: Default::default(),
        items_started: 0,
        settled_cost: 0.0,
        is_cost_unknown: false,
        bound_reached: None,
        lockouts: BTreeMap::new(),
        base_verdicts: Vec::new(),
        common_fault: None,
        proposals: Vec::new(),
        waiting: None,
        progress: JobProgress {
            remaining: job.remaining,
            held_back: job.held_back.into_iter().map(held_back).collect(),
            ..JobProgress::default()
        },
        started_at: job.started_at.0,
        end: job
            .ended_at
            .filter(|_| !is_running)
            .map(|at| JobEnd { at: at.0, was_stopped: job.state == "stopped" }),
    }
}
