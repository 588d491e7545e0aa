//! What agents are told by message, and after their first prompt.

use octodeck_core::{Content, Draft, Feedback, Item, Remark, Status, Task};
use octodeck_prompts::FollowUp;

use super::{pulls, reasons};

/// So much of a worker's summary goes into a message to its coordinator.
const MAX_SUMMARY_CHARS: usize = 4000;

pub(crate) fn text(content: &Content) -> String {
    match content {
        Content::Text(text) => text.clone(),
        Content::FollowUp { remarks, task } => {
            octodeck_prompts::follow_up_message(&follow_ups(remarks, task))
        }
        Content::Nudge => octodeck_prompts::nudge().to_owned(),
        Content::Reminder => octodeck_prompts::reminder().to_owned(),
        Content::Revision { request, draft } => {
            let draft = draft.clone().map(|Draft { context, todo }| octodeck_api::Draft { context, todo });
            octodeck_prompts::revision(request, draft.as_ref())
        }
        Content::Undeliverable(to) => {
            format!("Your message to {:?} was not sent: there is no such terminal.", &**to)
        }
        Content::RunNews { run, status, reason, summary } => {
            let reason = reason.as_ref().map(reasons::reason).unwrap_or_default();
            let summary: String =
                summary.as_deref().unwrap_or("No summary.").chars().take(MAX_SUMMARY_CHARS).collect();
            let news = match status {
                Status::Review if reason.is_empty() => format!("DONE: {summary}"),
                Status::Review => format!("DONE: {summary}\n\nNeeds a person: {reason}"),
                Status::Blocked => format!("BLOCKED: {reason}"),
                Status::Accepted => format!("{run} is accepted, and its item is ticked."),
                Status::Submitted => {
                    format!("{run} is in a pull request, and is ticked when that is merged.")
                }
                Status::Discarded => format!("{run} was discarded. {reason}"),
                _ => format!("FAILED: {reason}"),
            };
            news.trim_end().to_owned()
        }
    }
}

pub(crate) fn follow_ups<'a>(remarks: impl IntoIterator<Item = &'a Remark>, task: &Task) -> Vec<FollowUp> {
    let follow_up = |Remark { feedback, output, .. }: &Remark| {
        let output = output.clone().unwrap_or_default();
        match feedback.clone() {
            Feedback::BadExit(exit) => FollowUp::BadExit { status: reasons::exit(&exit), output },
            Feedback::CheckFailed { command, exit, is_on_latest_base, ignored } => {
                let status = exit.as_ref().map_or_else(|| "it ran out of time".to_owned(), reasons::exit);
                let output = format!("{output}\n[{status}]");
                FollowUp::CheckFailed { command, output, merged: is_on_latest_base, ignored }
            }
            Feedback::Conflict(files) => FollowUp::Conflict { files },
            Feedback::Uncommittable(fault) => FollowUp::Uncommittable { error: reasons::fault(&fault) },
            Feedback::RunnerLost(why) => FollowUp::RunnerLost { why },
            Feedback::Rejected(feedback) => FollowUp::Rejected { feedback },
            Feedback::Commented(comments) => FollowUp::Rejected { feedback: pulls::comments(&comments) },
            Feedback::CiFailed(jobs) => {
                FollowUp::CiFailed(jobs.into_iter().map(|job| (job.name, job.log)).collect())
            }
            Feedback::Advice(advice) => FollowUp::Advice { advice },
            Feedback::Reviewed { text, findings } => {
                FollowUp::Rejected { feedback: reasons::review(&text, &findings) }
            }
            Feedback::HandedOver { from, reason, summary } => {
                let reason =
                    reason.map(|reason| format!("It stopped like this: {}", reasons::reason(&reason)));
                let summary = summary.map(|summary| format!("Its last report: {summary}"));
                FollowUp::HandedOver {
                    from,
                    brief: reason.into_iter().chain(summary).collect::<Vec<_>>().join("\n"),
                }
            }
            Feedback::BaseFailsToo => FollowUp::BaseFailsToo,
            Feedback::ItemChanged => {
                let (item, sub_items) = prompt_items(task);
                FollowUp::item_changed(&item, &sub_items)
            }
        }
    };
    let mut follow_ups: Vec<_> = remarks.into_iter().map(follow_up).collect();
    follow_ups.dedup();
    follow_ups
}

/// The item and its sub-items, as the prompts take them.
pub(crate) fn prompt_items(task: &Task) -> (octodeck_api::Item, Vec<octodeck_api::Item>) {
    let convert = |item: &Item| octodeck_api::Item {
        index: item.index,
        line: item.line,
        text: item.text.clone(),
        done: item.done,
        optional: item.optional,
        for_person: item.for_person,
        parent: item.parent,
        section: item.section.clone(),
        notes: item.notes.clone(),
        ..Default::default()
    };
    (convert(&task.item), task.sub_items.iter().map(convert).collect())
}
