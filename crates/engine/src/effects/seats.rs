//! The file in which all of a user's daemons note who has a seat, and who waits for one.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use octodeck_core::{Claim, Outcome, RunId};
use octodeck_terminal::Status;
use serde::{Deserialize, Serialize};

use super::context::Context;
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
struct Entry {
    project: String,
    run: RunId,
    terminal_dir: Option<PathBuf>,
    /// `None` once it has a seat.
    waits_since: Option<u64>,
}

pub(super) fn claim(context: &Context) -> Result<Outcome> {
    let file = context.host.project.homes().state_dir().join("workers.json");
    let claim =
        context.state.claim().filter(|it| file.exists() || !it.held.is_empty() || !it.waiting.is_empty());
    let granted = claim.map(|claim| update(context, claim, &file)).transpose();
    Ok(Outcome::Seated(granted.map_err(|error| Error::io("write", &file, &error))?.unwrap_or_default()))
}

fn update(context: &Context, claim: &Claim, file: &Path) -> io::Result<Vec<RunId>> {
    let (host, state, own) = (&context.host, &context.state, context.host.project.key());
    let lock = File::create(file.with_extension("lock"))?;
    lock.lock()?;
    let before = fs::read(file).unwrap_or_default();
    let mut entries: Vec<Entry> = serde_json::from_slice(&before).unwrap_or_default();

    // Workers outlive their daemon, and keep their seats for as long as they run.
    let known = host.project.homes().known_projects();
    let served: HashSet<_> =
        known.iter().filter(|it| it.project.has_daemon()).map(|it| it.project.key()).collect();
    let is_live = |dir: &PathBuf| matches!(octodeck_terminal::status(dir), Status::Live { .. });
    let works =
        |entry: &Entry| entry.waits_since.is_none() && entry.terminal_dir.as_ref().is_some_and(is_live);
    entries.retain(|entry| entry.project != own && (served.contains(&*entry.project) || works(entry)));

    for run in claim.held.iter().chain(&claim.waiting).filter_map(|id| state.run(id).ok()) {
        entries.push(Entry {
            project: own.to_owned(),
            run: run.id.clone(),
            terminal_dir: run.terminal.as_ref().map(|key| host.terminal_dir(key)),
            waits_since: run
                .timeline
                .last()
                .filter(|_| claim.waiting.contains(&run.id))
                .map(|entry| entry.at.0),
        });
    }
    // First come, first served, whatever the project.
    entries.sort_by_key(|entry| entry.waits_since);
    let mut granted = Vec::new();
    for (place, entry) in entries.iter_mut().enumerate().filter(|(_, entry)| entry.project == own) {
        let fits =
            state.run(&entry.run).is_ok_and(|run| run.terms.limits.workers.is_none_or(|max| place < max));
        granted.extend(entry.waits_since.take_if(|_| fits).map(|_| entry.run.clone()));
    }
    let (after, draft) = (serde_json::to_vec(&entries)?, file.with_extension("draft"));
    if after != before {
        fs::write(&draft, after).and_then(|()| fs::rename(&draft, file))?;
    }
    Ok(granted)
}
