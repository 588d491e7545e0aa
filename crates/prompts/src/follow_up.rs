//! What a worker is told when it gets its item again.

use serde::{Deserialize, Serialize};

use crate::text;

/// Enough for a compiler's errors or a test's failures, and little enough to paste.
const MAX_OUTPUT_BYTES: usize = 8 * 1024;
const MAX_FEEDBACK_BYTES: usize = 24 * 1024;
const MAX_FILES: usize = 50;

/// Why a worker gets its item again. Its serialized form is stored with the run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum FollowUp {
    /// `status` is a phrase such as `exit code 2` or `signal SIGKILL`.
    BadExit {
        status: String,
        output: String,
    },
    /// `merged` says that the check ran on the merged tree, and not in the worker's.
    CheckFailed {
        command: String,
        output: String,
        merged: bool,
    },
    /// The base has been merged into the worker's worktree, and the markers left in `files`.
    Conflict {
        files: Vec<String>,
    },
    Uncommittable {
        error: String,
    },
    Rejected {
        feedback: String,
    },
    /// `why` is a clause such as `its pod was deleted`.
    RunnerLost {
        why: String,
    },
    Resumed,
}

impl FollowUp {
    /// For an agent that still has its conversation. Never starts with a character that an agent's
    /// input box would take for a command.
    pub fn message(&self) -> String {
        format!("{}\n\nThen report again, as done or as blocked.", self.explanation())
    }

    /// For a program that starts afresh: its first prompt, and what has happened since.
    pub fn after_prompt(&self, first_prompt: &str) -> String {
        format!(
            "{first_prompt}\n\n## This item was started before\n\
             The earlier work is still in this folder. Look at it before you change anything.\n\n{}",
            self.explanation()
        )
    }

    fn explanation(&self) -> String {
        match self {
            Self::BadExit { status, output } => format!(
                "The last attempt failed ({}). {}\nFind the cause and finish the item.",
                text::line(status),
                printed(output)
            ),
            Self::CheckFailed { command, output, merged } => {
                let (tree, advice) = if *merged {
                    (
                        "your work combined with the latest base branch",
                        "Other work has been accepted since you started. Make yours work with it; if your \
                         worktree lacks it, merge the base branch in first.",
                    )
                } else {
                    ("your work", "Fix the cause, without weakening the check.")
                };
                format!(
                    "This check failed on {tree}:\n{}\n{}\n{advice}",
                    text::fenced(command),
                    printed(output)
                )
            }
            Self::Conflict { files } => format!(
                "Your work conflicts with the base branch. The base has been merged into your worktree, and \
                 these files are left to resolve:\n{}\n\
                 Keep what both sides meant, and remove every conflict marker. Do not abort the merge.",
                file_list(files)
            ),
            Self::Uncommittable { error } => format!(
                "Your work could not be committed:\n{}\nPut that right in your worktree.",
                text::fenced(&text::tail(error, MAX_OUTPUT_BYTES))
            ),
            Self::Rejected { feedback } => format!(
                "The reviewer sent your work back with this feedback:\n\n{}\n\nAddress all of it.",
                text::head(
                    text::plain(feedback).trim(),
                    MAX_FEEDBACK_BYTES,
                    "\n[The rest was too long to pass on.]"
                )
            ),
            Self::RunnerLost { why } => format!(
                "The last attempt was cut short: {}. Its latest edits may be missing. See how far the work \
                 got, and finish the item.",
                text::line(why)
            ),
            Self::Resumed => {
                "Your run has been resumed. See how far the work got, and finish the item.".into()
            }
        }
    }
}

/// For a worker that has gone quiet without a report. It is sent once.
pub fn nudge() -> &'static str {
    "Your item has no report yet. If it is finished, report done; if you cannot go on, report blocked and say \
     what you need. Use the `report` tool, or `octodeck report done|blocked \"TEXT\"`. Otherwise carry on."
}

fn printed(output: &str) -> String {
    match output.trim() {
        "" => "It printed nothing.".to_owned(),
        output => format!("It printed:\n{}", text::fenced(&text::tail(output, MAX_OUTPUT_BYTES))),
    }
}

fn file_list(files: &[String]) -> String {
    let mut lines: Vec<String> =
        files.iter().take(MAX_FILES).map(|file| format!("- {}", text::line(file))).collect();
    if files.len() > MAX_FILES {
        lines.push(format!("- and {} more, which `git status` lists", files.len() - MAX_FILES));
    }
    lines.join("\n")
}
