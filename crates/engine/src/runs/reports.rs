//! What a worker says of its work: by a report, a message, or the way that it exits.

use octodeck_agents::ReportStatus;
use octodeck_api::RunState;
use octodeck_prompts::FollowUp;
use octodeck_remote::Failure;
use octodeck_terminal::Exit;

use super::machine::Transition;
use super::record::{Blocker, RunRecord};
use crate::Engine;
use crate::command::{describe, output_tail};
use crate::error::{Error, Kind};
use crate::state::State;

const MAX_SUMMARY_CHARS: usize = 16_000;
const MAX_SUBJECT_CHARS: usize = 72;
const WORKTREE_DELETED: &str = "Its worktree was deleted. A resume brings it back from its branch.";

pub(crate) struct Report<'a> {
    pub(crate) status: ReportStatus,
    pub(crate) summary: &'a str,
}

impl<'a> Report<'a> {
    /// Octogent's workers report with a message that starts `DONE:` or `BLOCKED:`.
    pub(crate) fn in_message(content: &'a str) -> Option<Self> {
        match content.split_once(':')? {
            ("DONE", summary) => Some(Self { status: ReportStatus::Done, summary }),
            ("BLOCKED", summary) => Some(Self { status: ReportStatus::Blocked, summary }),
            _ => None,
        }
    }
}

/// An item's text as the first line of a commit message.
pub(super) fn subject(item_text: &str) -> String {
    let text: String =
        item_text.chars().map(|character| if character.is_control() { ' ' } else { character }).collect();
    match text.char_indices().nth(MAX_SUBJECT_CHARS) {
        Some((end, _)) => {
            format!("{}…", text[..end].rsplit_once(' ').map_or(&text[..end], |(words, _)| words))
        }
        None => text,
    }
}

impl Engine {
    /// Moves the terminal's run, and lets `mark_taken` record that in the same save. Hold the terminal's gate.
    pub(crate) fn take_report(&self, key: &str, report: Report, mark_taken: impl FnOnce(&mut State)) {
        let summary = Some(report.summary.trim().chars().take(MAX_SUMMARY_CHARS).collect::<String>())
            .filter(|text| !text.is_empty());
        let verdict = self.run_in(key).and_then(|record| {
            let transition = match (report.status, record.run.state) {
                (
                    ReportStatus::Done,
                    RunState::Working | RunState::Blocked | RunState::Checking | RunState::Review,
                ) => self.pin(&record, summary),
                (ReportStatus::Done, _) => return None,
                (ReportStatus::Blocked, _) => Transition::Block(
                    Blocker::Reported,
                    summary.unwrap_or_else(|| "The worker reported that it is blocked.".to_owned()),
                ),
            };
            Some((record.run.run_id, transition))
        });
        let mut state = self.lock();
        if let Some((run_id, transition)) = verdict {
            state.transition_if_due(&run_id, transition);
        }
        mark_taken(&mut state);
    }

    /// What the end of a terminal's program means for its run. `None` for `exit` is a lost holder.
    pub(crate) fn judge_exit(&self, key: &str, exit: Option<&Exit>) -> Option<(String, Transition)> {
        let record = self.run_in(key).filter(|record| record.owed.is_none() && !record.has_reported)?;
        if !matches!(record.run.state, RunState::Working | RunState::Blocked) {
            return None;
        }
        match octodeck_remote::failure(&self.terminal_dir(key)) {
            Some(Failure::Lost(why)) => {
                return Some((record.run.run_id, self.failed(FollowUp::RunnerLost { why })));
            }
            Some(Failure::CannotGoOn(why)) => {
                let reason = Error::new(Kind::Unavailable, "runner_failed", why).in_full();
                return Some((record.run.run_id, Transition::CannotGoOn(reason)));
            }
            None => {}
        }
        let ended = |reason: String| Transition::Block(Blocker::Ended, reason);
        let transition = match exit {
            None => ended("Its terminal was lost, as after a reboot. Its work so far is intact.".to_owned()),
            Some(exit) if exit.stopped => ended("Its terminal was stopped.".to_owned()),
            Some(_) if self.worktree_of(&record.run).is_some_and(|worktree| !worktree.exists()) => {
                ended(WORKTREE_DELETED.to_owned())
            }
            Some(exit) if !self.reports_by_exit(&record.run.agent) => {
                ended(format!("The agent ended with {} and no report.", describe(exit)))
            }
            Some(exit) if exit.code == Some(0) => self.pin(&record, None),
            Some(exit) => self.failed(FollowUp::BadExit {
                status: describe(exit),
                output: output_tail(&self.terminal_dir(key), false),
            }),
        };
        Some((record.run.run_id, transition))
    }

    pub(super) fn failed(&self, feedback: FollowUp) -> Transition {
        Transition::AttemptFailed { feedback, max_attempts: self.settings().max_attempts }
    }

    /// Turns the work into the commit that will be reviewed, checked and merged.
    fn pin(&self, record: &RunRecord, summary: Option<String>) -> Transition {
        let has_check = self.latest_settings().check.is_some();
        let Some(worktree) = self.worktree_of(&record.run) else {
            return Transition::Done { summary, commit: None, has_check };
        };
        if !worktree.exists() {
            return Transition::Block(Blocker::Ended, WORKTREE_DELETED.to_owned());
        }
        match self.repo().and_then(|repo| Ok(repo.pin(&worktree, &subject(&record.run.item_text))?)) {
            Ok(commit) => Transition::Done { summary, commit: Some(commit), has_check },
            Err(error) if error.kind == Kind::BadInput => {
                self.failed(FollowUp::Uncommittable { error: error.in_full() })
            }
            // The fault is git's or the disk's, so it costs the worker no attempt.
            Err(error) => Transition::Block(
                Blocker::Reported,
                format!("Its work could not be committed. {}", error.in_full()),
            ),
        }
    }

    fn run_in(&self, key: &str) -> Option<RunRecord> {
        let state = self.lock();
        state.run_of(state.terminals.get(key)?).cloned()
    }
}
