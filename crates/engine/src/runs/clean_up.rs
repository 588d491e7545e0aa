//! Removing what an accepted or discarded run leaves behind. Unmerged work is saved first.

use std::path::Path;

use octodeck_api::{LifecycleReason, RunState};

use super::machine::Transition;
use super::record::RunRecord;
use super::work::save_name;
use crate::Engine;
use crate::error::Result;

impl Engine {
    pub(super) fn clean_up(&self, record: &RunRecord) -> Result<()> {
        let run = &record.run;
        if let Some(key) = &record.terminal {
            self.end_terminal(key, LifecycleReason::SessionClose)?;
        }
        self.close_workspace(run)?;
        if let (Some(worktree), Some(branch), Some(_)) = (self.worktree_of(run), &run.branch, &record.start)
            && let Some(saved_ref) = self.remove_worktree(&worktree, branch, run.merged_commit.as_deref())?
        {
            self.edit_run(&run.run_id, |record| record.run.saved_ref = Some(saved_ref));
        }
        if let Some(key) = &record.terminal {
            self.remove_terminal(key)?;
        }
        let mut state = self.lock();
        if run.state == RunState::Accepted {
            let is_superseded =
                |other: &&RunRecord| other.run.item_id == run.item_id && other.run.state == RunState::Failed;
            let superseded: Vec<_> = state
                .open_runs(&run.tentacle_id)
                .filter(is_superseded)
                .map(|other| other.run.run_id.clone())
                .collect();
            for run_id in superseded {
                state.transition_if_due(
                    &run_id,
                    Transition::Discard(Some("Another run did its item.".to_owned())),
                );
            }
        }
        state.settle_owed(record);
        Ok(())
    }

    /// Gives the ref that its work is saved under, unless `merged` has all of it or there is none.
    pub(crate) fn remove_worktree(
        &self,
        path: &Path,
        branch: &str,
        merged: Option<&str>,
    ) -> Result<Option<String>> {
        let saved_ref = self.repo()?.remove_worktree(path, branch, merged, save_name(branch))?;
        if let Some(saved_ref) = &saved_ref {
            tracing::info!(saved_ref, "saved unmerged work");
        }
        Ok(saved_ref)
    }
}
