//! What a run has changed.

use octodeck_api::{Blob, Diff};
use octodeck_core::{Run, Status};

use crate::effects::{frozen_diff_path, site_of};
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::host::{Host, git_change};

const SHARED_NOTE: &str =
    "This is the shared workspace since the run began, so it may hold others' work too.";

impl Engine {
    /// `since` is the commit of some feedback, to show only what the worker has changed after it.
    pub fn diff(&self, id: &str, since: Option<&str>) -> Result<Diff> {
        let (host, run) = (&self.host, self.find_run(&self.board.state(), id)?);
        let earlier = since.map(|since| reviewed_change(&run, since)).transpose()?;
        let Some(start) = &run.workspace.start else {
            return Ok(nothing(match run.is_shared() && run.started_at.is_some() {
                true => "Outside a git repository there is no diff to show.",
                false => "The run has not started.",
            }));
        };
        let Some(place) = site_of(host, &run) else { return shared_diff(host, &run, start) };
        let (repo, checklists) = (host.repo()?, host.checklists(&run.terms));
        if let Some(merged) = run.merged_commit().filter(|_| earlier.is_none()) {
            let mut diff = repo.diff(&format!("{merged}^"), merged, &checklists)?;
            // The tick is ours, and not the worker's.
            diff.files.retain(|file| !file.not_merged);
            return Ok(Diff { commit: Some(merged.to_string()), ..diff });
        }
        let is_reported = matches!(
            run.status(),
            Status::Checking | Status::Review | Status::Merging | Status::Submitted | Status::Accepted
        );
        let (change, commit, note) = match (run.change().filter(|_| is_reported), run.saved_ref()) {
            (Some(change), _) => (git_change(change), Some(change.commit.to_string()), None),
            (None, Some(saved)) => {
                let change =
                    octodeck_git::Change { start: start.to_string(), commit: repo.commit_id(saved)? };
                (change, None, Some(format!("This work is saved as {saved}.")))
            }
            (None, None) if place.path.exists() => (
                repo.unreported(&place.site(), start)?,
                None,
                Some("This work has not been reported yet.".to_owned()),
            ),
            (None, None) => return Ok(nothing("The run has no worktree.")),
        };
        let diff = match earlier {
            Some(earlier) => repo.diff_between(&earlier, &change, &checklists)?,
            None => repo.diff(&change.start, &change.commit, &checklists)?,
        };
        Ok(Diff { commit, note, ..diff })
    }

    pub fn blob(&self, id: &str) -> Result<Blob> {
        let text = self.host.repo()?.blob_text(id)?.ok_or_else(|| {
            Error::new(Kind::NotFound, "blob_not_found", "There is no such file to show, or it is over 2 MiB")
                .hint("Name it as a patch's `index` line does")
        })?;
        Ok(Blob { text })
    }
}

fn nothing(note: &str) -> Diff {
    Diff { commit: None, files: Vec::new(), truncated: false, note: Some(note.to_owned()) }
}

fn reviewed_change(run: &Run, commit: &str) -> Result<octodeck_git::Change> {
    let mut changes = run.attempts.remarks.iter().rev().filter_map(|remark| remark.change.as_ref());
    changes.find(|change| !commit.is_empty() && change.commit.starts_with(commit)).map(git_change).ok_or_else(
        || {
            Error::new(
                Kind::BadInput,
                "unknown_commit",
                format!("{} got no feedback on {commit:?}", run.terminal_id),
            )
            .hint("Name a commit from the run's `feedback`")
        },
    )
}

fn shared_diff(host: &Host, run: &Run, start: &str) -> Result<Diff> {
    let frozen =
        std::fs::read(frozen_diff_path(host, run)).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let diff = match frozen {
        Some(diff) => diff,
        None if !run.is_open()
            && run.terminal.as_ref().is_none_or(|key| !host.terminal_dir(key).exists()) =>
        {
            return Ok(nothing("The diff of this shared run was not kept."));
        }
        None => host.repo()?.diff(start, &host.repo()?.snapshot(host.project.root())?, &[])?,
    };
    Ok(Diff { note: Some(SHARED_NOTE.to_owned()), ..diff })
}
