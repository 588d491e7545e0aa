//! What a run has changed.

use octodeck_api::{Diff, RunState};

use super::record::RunRecord;
use crate::Engine;
use crate::error::Result;

impl Engine {
    pub fn diff(&self, id: &str) -> Result<Diff> {
        let record = self.record(id)?;
        let run = &record.run;
        let nothing = |note: &str| {
            Ok(Diff { commit: None, files: Vec::new(), truncated: false, note: Some(note.to_owned()) })
        };
        let Some(start) = &record.start else {
            return nothing(if run.started_at.is_some() && record.is_shared() {
                "Outside a git repository there is no diff to show."
            } else {
                "The run has not started."
            });
        };
        let repo = self.repo()?;
        let checklists = self.tentacles.checklist_paths();
        let Some(worktree) = self.worktree_of(run) else {
            let diff = repo.diff(start, &repo.snapshot(self.project.root())?, &[])?;
            let note = "This is the shared workspace since the run began, so it may hold others' work too.";
            return Ok(Diff { note: Some(note.to_owned()), ..diff });
        };
        let is_reported = matches!(
            run.state,
            RunState::Checking | RunState::Review | RunState::Merging | RunState::Accepted
        );
        let (work, commit, note) = match (&run.merged_commit, &run.commit, &run.saved_ref) {
            (Some(merged), ..) => {
                return Ok(Diff {
                    commit: Some(merged.clone()),
                    ..repo.diff(&format!("{merged}^"), merged, &[])?
                });
            }
            (_, Some(commit), _) if is_reported => (commit.clone(), Some(commit.clone()), None),
            (_, _, Some(saved)) => {
                (repo.commit_id(saved)?, None, Some(format!("This work is saved as {saved}.")))
            }
            _ if worktree.exists() => (
                repo.snapshot_commit(&worktree)?,
                None,
                Some("This work has not been reported yet.".to_owned()),
            ),
            _ => return nothing("The run has no worktree."),
        };
        Ok(Diff { commit, note, ..repo.diff(&self.fork_point(&record, &work)?, &work, &checklists)? })
    }

    /// Whether accepting the run would merge nothing. It cannot be known outside a repository.
    pub(super) fn changes_nothing(&self, record: &RunRecord) -> Result<bool> {
        let Some(start) = &record.start else { return Ok(false) };
        let repo = self.repo()?;
        Ok(match &record.run.commit {
            // The merge queue finds the subtler cases, such as a change to a checklist alone.
            Some(commit) => repo.tree_of(commit)? == repo.tree_of(start)?,
            None => repo.snapshot(self.project.root())? == *start,
        })
    }

    /// Where the work leaves the base. That is later than its start if the base was merged into it.
    fn fork_point(&self, record: &RunRecord, work: &str) -> Result<String> {
        let repo = self.repo()?;
        let fork_point = record
            .run
            .base_branch
            .as_ref()
            .and_then(|base| repo.merge_base(&repo.tip(base).ok()?, work).ok());
        Ok(fork_point.or(record.start.clone()).unwrap_or_default())
    }
}
