//! The check gate: in the worker's tree before review, and on the merged tree before the base moves.

use std::path::Path;

use octodeck_api::{Check, CheckStatus, RunState};
use octodeck_prompts::FollowUp;

use super::machine::Transition;
use super::record::RunRecord;
use crate::Engine;
use crate::command::{Command, ON_MERGED_TREE};
use crate::error::Result;

pub(super) enum Verdict {
    Passed,
    Failed(FollowUp),
    Interrupted,
}

impl Engine {
    pub(super) fn check_report(&self, record: &RunRecord) {
        let run = &record.run;
        let (transition, passed_tree) = match self.check_workers_tree(record) {
            Ok((Verdict::Passed, tree)) => (Transition::CheckPassed, tree),
            Ok((Verdict::Failed(feedback), _)) => (self.failed(feedback), None),
            Ok((Verdict::Interrupted, _)) => return,
            Err(error) => {
                (Transition::CannotGoOn(format!("The check could not be run. {}", error.in_full())), None)
            }
        };
        let mut state = self.lock();
        // A newer report gets a check of its own.
        if state
            .runs
            .get(&run.run_id)
            .is_some_and(|now| now.run.state == RunState::Checking && now.run.commit == run.commit)
        {
            state.runs.update(&run.run_id, |record| record.passed_tree.clone_from(&passed_tree));
            state.transition_if_due(&run.run_id, transition);
        }
    }

    /// Also gives the tree that the verdict is certain to be about.
    fn check_workers_tree(&self, record: &RunRecord) -> Result<(Verdict, Option<String>)> {
        let Some(script) = &self.settings().check else { return Ok((Verdict::Passed, None)) };
        let (Some(worktree), Some(commit)) = (self.worktree_of(&record.run), &record.run.commit) else {
            return Ok((self.run_check(record, script, self.project.root(), false)?, None));
        };
        let repo = self.repo()?;
        self.ensure_worktree(record, &worktree)?;
        let tree = repo.tree_of(commit)?;
        // The agent is free to go on editing, and a pass on other files says nothing about the commit.
        let is_as_reported = || repo.snapshot(&worktree).is_ok_and(|files| files == tree);
        let was_as_reported = is_as_reported();
        let verdict = self.run_check(record, script, &repo.workdir_in(&worktree), false)?;
        let is_certain = matches!(verdict, Verdict::Passed) && was_as_reported && is_as_reported();
        Ok((verdict, is_certain.then(|| passed_mark(&tree, script))))
    }

    /// Runs the check, showing its progress and its output on the run.
    pub(super) fn run_check(
        &self,
        record: &RunRecord,
        script: &str,
        cwd: &Path,
        merged: bool,
    ) -> Result<Verdict> {
        let run = &record.run;
        let show = |check: Option<Check>| {
            self.edit_run(&run.run_id, |now| {
                if now.run.commit == run.commit {
                    now.run.check = check;
                }
            });
        };
        let mut check = Check {
            command: script.to_owned(),
            status: CheckStatus::Running,
            merged,
            exit_code: None,
            output: String::new(),
        };
        show(Some(check.clone()));
        let place = if merged { ON_MERGED_TREE } else { "" };
        let name = format!(
            "check-{}-{}-{:.12}{place}",
            run.run_id,
            run.attempt,
            run.commit.as_deref().unwrap_or("shared")
        );
        let remote = Some(run).filter(|run| run.runner.is_some() && !merged);
        let finished =
            self.run_command(&Command { name, script, cwd, remote }).inspect_err(|_| show(None))?;
        let Some(finished) = finished else {
            show(None);
            return Ok(Verdict::Interrupted);
        };
        check.status = match finished.has_passed() {
            true => CheckStatus::Passed,
            false if finished.timed_out => CheckStatus::TimedOut,
            false => CheckStatus::Failed,
        };
        let output = format!("{}\n[{}]", finished.output, finished.status);
        let verdict = match check.status {
            CheckStatus::Passed => Verdict::Passed,
            _ => Verdict::Failed(FollowUp::CheckFailed { command: script.to_owned(), output, merged }),
        };
        show(Some(Check { exit_code: finished.code, output: finished.output, ..check }));
        Ok(verdict)
    }
}

/// A pass holds for one tree and one command.
pub(super) fn passed_mark(tree: &str, script: &str) -> String {
    format!("{tree} {script}")
}
