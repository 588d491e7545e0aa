//! What may be deleted: old records, old diffs and leftovers. Nothing here touches a worktree or a ref.

use std::path::{Path, PathBuf};

use octodeck_api::{Garbage, GarbageKind};
use octodeck_core::{RunId, State, TerminalKey, Timestamp};
use octodeck_terminal::Status;

use crate::clock;
use crate::error::{Error, Result};
use crate::host::Host;

const HOUR_MS: u64 = 60 * 60 * 1000;

/// Removes expired records and diffs, unless that was done in the last hour.
///
/// Whoever uses the records calls it, so that it needs no timer and costs a start nothing.
pub(crate) fn sweep(host: &Host, state: &State) {
    let now = clock::now();
    {
        let mut swept_at = host.swept_at.lock();
        if now.0 < swept_at.0 + HOUR_MS {
            return;
        }
        *swept_at = now;
    }
    if let Err(error) = expired(host, state).and_then(|garbage| remove(host, &garbage)) {
        tracing::warn!(%error, "cannot remove old records");
    }
}

pub(crate) fn collect(host: &Host, state: &State, is_dry_run: bool) -> Result<Vec<Garbage>> {
    let mut garbage = expired(host, state)?;
    garbage.extend(leftovers(host, state));
    if !is_dry_run {
        remove(host, &garbage)?;
        host.archive.compact()?;
    }
    Ok(garbage)
}

fn cutoff(host: &Host) -> Timestamp {
    Timestamp(clock::now().0.saturating_sub(u64::from(host.settings().keep_days) * 24 * HOUR_MS))
}

fn expired(host: &Host, state: &State) -> Result<Vec<Garbage>> {
    let cutoff = cutoff(host);
    // The days count from a run's end. A run that no database knows is as old as its record.
    let is_over = |id: &RunId| {
        let ended_early =
            |run: octodeck_core::Run| run.timeline.last().is_none_or(|entry| entry.at <= cutoff);
        // With `keep_days = 0`, such a run may only be newer than `state`.
        let can_be_lost = cutoff.0 + HOUR_MS < clock::now().0;
        state.run(id).is_err()
            && host.store.closed_run(id).is_ok_and(|closed| closed.map_or(can_be_lost, ended_early))
    };
    let records = host.archive.written_by(cutoff)?.into_iter().filter(|(run, _)| is_over(run));
    let records =
        records.map(|(run, bytes)| Garbage { kind: GarbageKind::Record, name: run.to_string(), bytes });
    let diffs = older_than(&host.state_path("diffs"), cutoff)
        .filter(|path| is_over(&RunId::new(path.file_stem().unwrap_or_default().to_string_lossy())));
    Ok(records.chain(diffs.map(|path| at_path(GarbageKind::Diff, &path))).collect())
}

fn leftovers(host: &Host, state: &State) -> Vec<Garbage> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    // A younger folder may be that of a terminal which has been made since `state` was read.
    let strays = older_than(&host.state_path("terminals"), Timestamp(clock::now().0.saturating_sub(HOUR_MS)))
        .filter(|dir| state.terminal(&TerminalKey::new(name(dir))).is_err())
        .filter(|dir| !matches!(octodeck_terminal::status(dir), Status::Live { .. }));
    let damaged =
        older_than(&host.project.state_dir(), cutoff(host)).filter(|path| name(path).contains(".damaged-"));
    strays.chain(damaged).map(|path| at_path(GarbageKind::Leftover, &path)).collect()
}

fn older_than(folder: &Path, time: Timestamp) -> impl Iterator<Item = PathBuf> + use<> {
    let changed_at =
        |entry: &std::fs::DirEntry| Some(clock::of(entry.metadata().ok()?.modified().ok()?.try_into().ok()?));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    // Only a path that is text can be named in the answer, and none of ours is anything else.
    let old = entries.filter(move |entry| changed_at(entry).is_some_and(|at| at <= time));
    old.map(|entry| entry.path()).filter(|path| path.to_str().is_some())
}

fn at_path(kind: GarbageKind, path: &Path) -> Garbage {
    Garbage { kind, name: path.display().to_string(), bytes: size(path) }
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size(&entry.path())).sum()
        }
        found => found.map_or(0, |found| found.len()),
    }
}

fn remove(host: &Host, garbage: &[Garbage]) -> Result<()> {
    for Garbage { kind, name, .. } in garbage {
        let path = Path::new(name);
        match kind {
            GarbageKind::Record => host.archive.remove(&RunId::new(name))?,
            _ if path.is_dir() => octodeck_git::remove_folder(path)?,
            _ => std::fs::remove_file(path).map_err(|error| Error::io("remove", path, &error))?,
        }
    }
    Ok(())
}
