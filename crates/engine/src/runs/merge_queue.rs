//! Accepted runs merge one at a time, away from the user's checkout. The base moves only to a tree that
//! has passed the check, and only then is the box ticked.

use std::time::Duration;

use octodeck_api::{Run, RunState};
use octodeck_git::{Advance, Squash};
use octodeck_prompts::FollowUp;

use super::check::{Verdict, passed_mark};
use super::machine::Transition;
use super::record::RunRecord;
use super::reports::subject;
use crate::Engine;
use crate::command::ON_MERGED_TREE;
use crate::error::{Error, Kind, Result};

/// Nothing tells us when the user's edits are out of the way, so a waiting run is tried this often.
const RETRY_AFTER: Duration = Duration::from_secs(2);
const RUN_TRAILER: &str = "Octodeck-Run";

enum Merge {
    /// With the commit on the base, unless there was nothing to merge.
    Landed(Option<String>),
    Instead(Transition),
    /// The base moved meanwhile, or the run is no longer to be merged.
    Again,
}

impl Engine {
    /// One pass over the queue. A run that has to wait is passed by the others.
    pub(crate) fn work_merge_queue(&self) -> Option<Duration> {
        let mut queue: Vec<(u64, String)> = (self.lock().runs.iter())
            .filter(|record| {
                record.run.state == RunState::Merging && record.merge_retry_ms <= crate::clock::now_ms()
            })
            .map(|record| {
                (record.acceptance.map_or(0, |acceptance| acceptance.at_ms), record.run.run_id.clone())
            })
            .collect();
        queue.sort();
        for (_, run_id) in queue {
            if let Err(error) = self.merge_and_tick(&run_id) {
                let mut state = self.lock();
                let retry_ms = crate::clock::now_ms() + RETRY_AFTER.as_millis() as u64;
                if let Some(record) = state.runs.edit_quietly(&run_id) {
                    record.merge_retry_ms = retry_ms;
                }
                state.set_reason(&run_id, RunState::Merging, Some(error.in_full()));
            }
        }
        self.lock().runs.iter().any(|record| record.run.state == RunState::Merging).then_some(RETRY_AFTER)
    }

    fn merge_and_tick(&self, run_id: &str) -> Result<()> {
        loop {
            let record = self.record(run_id)?;
            if record.run.state != RunState::Merging {
                return Ok(());
            }
            self.tentacles.ensure_project()?;
            let transition = match self.merge(&record)? {
                Merge::Again => continue,
                Merge::Instead(transition) => transition,
                Merge::Landed(commit) => {
                    self.tick(&record)?;
                    Transition::Merged(commit)
                }
            };
            self.lock().transition_if_due(run_id, transition);
        }
    }

    fn merge(&self, record: &RunRecord) -> Result<Merge> {
        let run = &record.run;
        let (Some(base), Some(commit)) = (&run.base_branch, &run.commit) else {
            return self.only_tick(run, None);
        };
        let repo = self.repo()?;
        let tip = repo.tip(base)?;
        if record.may_have_landed {
            // An earlier try may have moved the base. The trailer tells, even if it has been rebased since.
            if let Some(merged) =
                repo.find_by_trailer(base, record.start.as_deref(), RUN_TRAILER, &run.run_id)?
            {
                return self.only_tick(run, Some(merged));
            }
            self.edit_run(&run.run_id, |record| record.is_landing = false);
        }
        let settings = self.latest_settings();
        let by_person = record.acceptance.is_some_and(|acceptance| acceptance.by_person);
        let back_to_review = |reason: &str| {
            Ok(Merge::Instead(Transition::BackToReview(format!(
                "{reason} Only a person accepts such a run."
            ))))
        };
        let merged = match repo.squash(
            &tip,
            commit,
            &self.tentacles.checklist_paths(),
            &message(run, settings.check.as_deref()),
        )? {
            Squash::Commit(merged) => merged,
            Squash::Conflict(files) => return Ok(Merge::Instead(self.failed(FollowUp::Conflict { files }))),
            Squash::Empty if by_person => return self.only_tick(run, None),
            Squash::Empty => return back_to_review("The base already has all of its changes."),
        };
        if let Some(script) = &settings.check {
            let mark = passed_mark(&repo.tree_of(&merged)?, script);
            if record.passed_tree.as_ref() != Some(&mark) {
                match self.check_merged(record, &merged, script) {
                    Ok(Verdict::Passed) => {
                        self.edit_run(&run.run_id, |record| record.passed_tree = Some(mark))
                    }
                    Ok(Verdict::Failed(feedback)) => return Ok(Merge::Instead(self.failed(feedback))),
                    Ok(Verdict::Interrupted) => return Ok(Merge::Again),
                    Err(error) => {
                        return Ok(Merge::Instead(Transition::BackToReview(format!(
                            "The merged tree could not be checked. {}",
                            error.in_full()
                        ))));
                    }
                }
            }
        }
        // The list may have changed while the run stood in the queue.
        if !by_person && let Some(doubt) = self.doubt_about_item(run) {
            return back_to_review(doubt);
        }
        if !self.commit_to_landing(run)? {
            return Ok(Merge::Again);
        }
        let advance = repo.advance(base, &tip, &merged)?;
        if advance != Advance::Moved {
            self.edit_run(&run.run_id, |record| record.is_landing = false);
        }
        match advance {
            Advance::Moved => Ok(Merge::Landed(Some(merged))),
            Advance::BaseMoved => Ok(Merge::Again),
            Advance::InTheWay(reason) => Err(Error::new(Kind::Conflict, "in_the_way", reason)),
        }
    }

    fn check_merged(&self, record: &RunRecord, merged: &str, script: &str) -> Result<Verdict> {
        let (repo, worktree) = (self.repo()?, self.project.worktrees_dir().join("integration"));
        repo.checkout_integration(&worktree, merged)?;
        // Every time, since the merged tree may want other dependencies than the last one.
        self.set_up(&format!("{}{ON_MERGED_TREE}", record.run.run_id), &worktree)?;
        self.run_check(record, script, &repo.workdir_in(&worktree), true)
    }

    /// For a run that leaves the base where it is.
    fn only_tick(&self, run: &Run, merged: Option<String>) -> Result<Merge> {
        Ok(if self.commit_to_landing(run)? { Merge::Landed(merged) } else { Merge::Again })
    }

    /// The point of no return, recorded before it is passed. False if the run was discarded first.
    fn commit_to_landing(&self, run: &Run) -> Result<bool> {
        let mut state = self.lock();
        let Some(record) =
            state.runs.edit(&run.run_id).filter(|record| record.run.state == RunState::Merging)
        else {
            return Ok(false);
        };
        (record.is_landing, record.may_have_landed) = (true, true);
        drop(state);
        self.lock().ensure_saved().map(|()| true)
    }

    fn tick(&self, record: &RunRecord) -> Result<()> {
        let (tentacle_id, item_id) = (&record.run.tentacle_id, &record.run.item_id);
        let has_item = || match self.tentacles.refresh(tentacle_id) {
            Ok(card) => Ok(card.error.is_some() || card.todo_items.iter().any(|item| item.id == *item_id)),
            Err(error) if error.kind() == octodeck_tentacles::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        };
        // An editor's save may have the file half-written for a moment.
        for pause in [0, 50, 250] {
            std::thread::sleep(Duration::from_millis(pause));
            if has_item()?
                && self
                    .tentacles
                    .tick(tentacle_id, &record.items_to_tick())?
                    .items
                    .iter()
                    .any(|item| item.id == *item_id)
            {
                return Ok(());
            }
        }
        self.edit_run(&record.run.run_id, |record| record.run.detached = true);
        Ok(())
    }
}

fn message(run: &Run, check: Option<&str>) -> String {
    let is_unprintable = |character: char| character.is_control() && character != '\n';
    let subject = subject(&run.item_text);
    let whole_text = (subject != run.item_text).then_some(&run.item_text);
    let body: String = whole_text
        .into_iter()
        .chain(&run.summary)
        .map(|paragraph| format!("{}\n\n", paragraph.replace(is_unprintable, " ")))
        .collect();
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let check = check.map_or_else(|| "none".to_owned(), one_line);
    format!(
        "{subject}\n\n{body}Octodeck-Tentacle: {}\nOctodeck-Check: {check}\n{RUN_TRAILER}: {}\n",
        one_line(&run.tentacle_id),
        run.run_id
    )
}
