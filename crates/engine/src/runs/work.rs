//! Putting a worker to work: its workspace, its prompt, and then its program or a message to it.

use std::path::{Path, PathBuf};

use octodeck_api::{LifecycleReason, Run};
use octodeck_prompts::{FollowUp, Worker, Workspace};

use super::record::RunRecord;
use crate::Engine;
use crate::error::Result;
use crate::messages::DAEMON;
use crate::state::State;
use crate::terminals::program::Start;

impl Engine {
    /// `None` in shared mode.
    pub(crate) fn worktree_of(&self, run: &Run) -> Option<PathBuf> {
        let name = run.branch.as_ref()?.rsplit('/').next()?;
        Some(self.project.worktrees_dir().join(name))
    }

    pub(super) fn put_to_work(&self, record: &RunRecord, follow_up: Option<&FollowUp>) -> Result<()> {
        let run_id = &record.run.run_id;
        let Some(terminal) = self.terminal_for(record) else { return Ok(()) };
        let by_exit = self.reports_by_exit(&record.run.agent);
        if by_exit && terminal.is_running() {
            // Nothing can be told to such a program, so it starts again with the feedback in its prompt.
            self.end_terminal(&terminal.key, LifecycleReason::SessionClose)?;
        }
        let worktree = self.worktree_of(&record.run);
        match &worktree {
            Some(worktree) => self.prepare_worktree(record, worktree, follow_up)?,
            None if record.start.is_none() => {
                // Without it there is only no diff to show, which should not stop the work.
                let start = self
                    .repo_if_any()
                    .ok()
                    .flatten()
                    .and_then(|repo| repo.snapshot(self.project.root()).ok());
                self.edit_run(run_id, |record| record.start = start);
            }
            None => {}
        }
        let mark_given = |state: &mut State| {
            if let Some(record) = state.settle_owed(record) {
                record.has_reported = false;
            }
        };

        let mut state = self.lock();
        let Some(terminal) = state.terminals.get(&terminal.key).cloned().filter(|_| state.still_owes(record))
        else {
            return Ok(());
        };
        if terminal.is_running() {
            state.post(DAEMON, &terminal.key, follow_up.unwrap_or(&FollowUp::Resumed).message());
            mark_given(&mut state);
            return Ok(());
        }
        drop(state);
        // Agents delete old conversations, and refuse to start on one that is gone.
        let is_gone =
            record.run.runner.is_none() && terminal.transcript.as_ref().is_some_and(|file| !file.exists());
        let resume = terminal.session_id.as_deref().filter(|_| !by_exit && !is_gone);
        let first_prompt = self.worker_prompt(record, terminal.id())?;
        let whole_prompt = follow_up.map(|it| it.after_prompt(&first_prompt)).unwrap_or(first_prompt);
        let prompt = follow_up.filter(|_| resume.is_some()).map(FollowUp::message);
        let start = Start {
            worktree: worktree.as_deref(),
            prompt: Some(prompt.as_ref().unwrap_or(&whole_prompt)),
            whole_prompt: Some(&whole_prompt),
            item_text: Some(&record.run.item_text),
            resume,
        };
        self.start_program(&terminal.key, &start, |state, _| state.still_owes(record), mark_given)
    }

    /// The run's terminal, made again if it was pruned.
    fn terminal_for(&self, record: &RunRecord) -> Option<crate::terminals::record::TerminalRecord> {
        let mut state = self.lock();
        let key = state.still_owes(record).then(|| state.ensure_terminal(&record.run.run_id))??;
        state.terminals.get(&key).cloned()
    }

    fn prepare_worktree(
        &self,
        record: &RunRecord,
        worktree: &Path,
        follow_up: Option<&FollowUp>,
    ) -> Result<()> {
        let (repo, run) = (self.repo()?, &record.run);
        let (Some(branch), Some(base)) = (&run.branch, &run.base_branch) else { return Ok(()) };
        self.ensure_worktree(record, worktree)?;
        if !matches!(follow_up, Some(FollowUp::Conflict { .. } | FollowUp::CheckFailed { merged: true, .. }))
        {
            return Ok(());
        }
        // The last daemon may have got as far as starting the worker, whose files are then its own.
        if self.lock().terminal_of(record).is_some_and(|terminal| terminal.spawning_since_ms.is_some()) {
            return Ok(());
        }
        let tip = repo.tip(base)?;
        if run.agent == "shell" {
            // A command cannot resolve a conflict, but it can be run again on the new base.
            repo.save(worktree, branch, None, &format!("{}-attempt-{}", save_name(branch), run.attempt - 1))?;
            repo.reset(worktree, &tip)?;
        } else {
            repo.merge_base_into(worktree, &tip, &self.tentacles.checklist_paths())?;
        }
        Ok(())
    }

    /// Makes the worktree and runs `setup` in it, unless both are done. One deleted by hand comes back.
    pub(super) fn ensure_worktree(&self, record: &RunRecord, worktree: &Path) -> Result<()> {
        let (repo, run) = (self.repo()?, &record.run);
        let (Some(branch), Some(base)) = (&run.branch, &run.base_branch) else { return Ok(()) };
        let start = match &record.start {
            Some(start) => start.clone(),
            None => {
                let tip = repo.tip(base)?;
                self.edit_run(&run.run_id, |record| record.start = Some(tip.clone()));
                tip
            }
        };
        if repo.add_worktree(worktree, branch, run.commit.as_ref().unwrap_or(&start))? || !record.is_set_up {
            // On a runner, the relay does it.
            if run.runner.is_none() {
                self.set_up(&run.run_id, worktree)?;
            }
            self.edit_run(&run.run_id, |record| record.is_set_up = true);
        }
        Ok(())
    }

    fn worker_prompt(&self, record: &RunRecord, terminal_id: &str) -> Result<String> {
        let (run, settings) = (&record.run, self.settings());
        let workspace = match (&run.branch, &run.base_branch) {
            (Some(branch), Some(base)) => Workspace::Worktree { branch, base },
            _ => Workspace::Shared,
        };
        self.with_area(&run.tentacle_id, |area| {
            Ok(self.prompts().worker_prompt(&Worker {
                area,
                item: &record.task.item,
                sub_items: &record.task.sub_items,
                terminal_id,
                parent_terminal_id: run.parent_terminal_id.as_deref(),
                workspace,
                check: settings.check.as_deref(),
            })?)
        })
    }
}

/// Saved work is named after its branch.
pub(super) fn save_name(branch: &str) -> &str {
    branch.strip_prefix("octodeck/").unwrap_or(branch)
}
