//! What a worker is told when it gets its item again.

use octodeck_api::Item;

use crate::{text, worker};

/// Enough for a compiler's errors or a test's failures, and little enough to paste.
const MAX_OUTPUT_BYTES: usize = 8 * 1024;
const MAX_FILES: usize = 50;

/// One reason why a worker gets its item again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FollowUp {
    /// `status` is a phrase such as `exit code 2` or `signal SIGKILL`.
    BadExit {
        status: String,
        output: String,
    },
    /// `merged` says that the check ran on the work combined with the latest base. `ignored` names files
    /// that the worker made and git ignores.
    CheckFailed {
        command: String,
        output: String,
        merged: bool,
        ignored: Vec<String>,
    },
    /// The work has been put on top of the base, and the markers left in `files`.
    Conflict {
        files: Vec<String>,
    },
    Uncommittable {
        error: String,
    },
    Rejected {
        feedback: String,
    },
    /// The name and the end of the log of each failed job.
    CiFailed(Vec<(String, String)>),
    Advice {
        advice: String,
    },
    ItemChanged {
        text: String,
        details: String,
    },
    BaseFailsToo,
    /// `brief` is how the other agent left the run.
    HandedOver {
        from: String,
        brief: String,
    },
    /// `why` is a clause such as `its pod was deleted`.
    RunnerLost {
        why: String,
    },
}

/// For an agent that still has its conversation. Never starts with a character that an agent's input box
/// would take for a command.
pub fn follow_up_message(follow_ups: &[FollowUp]) -> String {
    format!("{}\n\nThen report again, as done or as blocked.", explanations(follow_ups))
}

/// For a program that starts afresh: its first prompt, and what has happened since.
pub fn prompt_again(first_prompt: &str, follow_ups: &[FollowUp]) -> String {
    format!(
        "{first_prompt}\n\n## This item was started before\n\
         The earlier work is still in this folder. Look at it before you change anything.\n\n{}",
        explanations(follow_ups)
    )
}

fn explanations(follow_ups: &[FollowUp]) -> String {
    match follow_ups {
        [] => "Your run has been resumed. See how far the work got, and finish the item.".to_owned(),
        _ => follow_ups.iter().map(FollowUp::explanation).collect::<Vec<_>>().join("\n\n"),
    }
}

impl FollowUp {
    pub fn item_changed(item: &Item, sub_items: &[Item]) -> Self {
        Self::ItemChanged { text: text::line(&item.text), details: worker::details(item, sub_items) }
    }

    fn explanation(&self) -> String {
        match self {
            Self::BadExit { status, output } => format!(
                "The last attempt failed ({}). {}\nFind the cause and finish the item.",
                text::line(status),
                printed(output)
            ),
            Self::CheckFailed { command, output, merged, ignored } => {
                let (tree, advice) = if *merged {
                    (
                        "your work combined with the latest base branch",
                        "Other work has been accepted since you started, and your worktree has it now. Make \
                         yours work with it.",
                    )
                } else {
                    ("your work", "Fix the cause, without weakening the check.")
                };
                let failure =
                    format!("This check failed on {tree}:\n{}\n{}", text::fenced(command), printed(output));
                format!("{failure}\n{}{advice}", left_out(ignored))
            }
            Self::Conflict { files } => format!(
                "Your work conflicts with the base branch. It has been put on top of the base in your \
                 worktree, and these files are left to resolve:\n{}\n\
                 Keep what both sides meant, and remove every conflict marker.",
                file_list(files)
            ),
            Self::Uncommittable { error } => format!(
                "Your work could not be committed:\n{}\nPut that right in your worktree. If it is the commit \
                 message that was refused, commit with a message of your own: that one is used.",
                text::fenced(&text::tail(error, MAX_OUTPUT_BYTES))
            ),
            Self::Rejected { feedback } => format!(
                "The reviewer sent your work back with this feedback:\n\n{}\n\nAddress all of it.",
                text::plain(feedback).trim()
            ),
            Self::CiFailed(jobs) => {
                let job = |(name, log): &(String, String)| format!("The job {} failed. {}\n", text::line(name), printed(log));
                format!(
                    "CI fails on the pull request of your work. Your worktree now has the latest base, and whatever \
                     others have pushed.\n{}Fix the cause, without weakening CI. If it is not in your work, change \
                     nothing, and say so in your report.",
                    jobs.iter().map(job).collect::<String>()
                )
            }
            Self::Advice { advice } => {
                format!("You have been told this since:\n\n{}", text::plain(advice).trim())
            }
            Self::ItemChanged { text, details } => {
                format!("Your item has changed. It now reads:\n\n{text}\n\n{}", text::plain(details))
                    .trim_end()
                    .to_owned()
            }
            Self::BaseFailsToo => "The same check fails on the base branch without your work, so the cause may be no \
                 fault of yours. If your item is meant to mend it, or a small and plain fix does, make the check pass. \
                 If not, change nothing more and report done: the list then waits for a person."
                .to_owned(),
            Self::HandedOver { from, brief } => format!(
                "You take this item over from the agent {}, whose work so far is in this folder. {}",
                text::line(from),
                text::head(text::plain(brief).trim(), MAX_OUTPUT_BYTES, "…")
            ),
            Self::RunnerLost { why } => format!(
                "The last attempt was cut short: {}. Its latest edits may be missing. See how far the work \
                 got, and finish the item.",
                text::line(why)
            ),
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

fn left_out(ignored: &[String]) -> String {
    match ignored {
        [] => String::new(),
        _ => format!(
            "It ran on a clean checkout of your commit, which lacks these files of yours because git ignores \
             them:\n{}\nIf the work needs one, move it, or add it with `git add --force`.\n{}",
            file_list(ignored),
            if ignored.iter().any(|name| name.ends_with('/')) {
                "Never add installed dependencies. If the check lacks those, report that you are blocked: \
                 the user must have `setup` install them.\n"
            } else {
                ""
            }
        ),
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
