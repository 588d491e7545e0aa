//! An alert, as the user's `notify` command reads it.

use octodeck_core::{Cause, Course, Job, State, Status, TerminalKey};
use serde::Serialize;

use super::{jobs, reasons};

/// Together they stay within the 4 KB that push services take, and so within a pipe's buffer.
const MAX_TITLE_BYTES: usize = 200;
const MAX_MESSAGE_BYTES: usize = 1000;

#[derive(Serialize)]
pub(crate) struct Notification {
    event: &'static str,
    project: String,
    title: String,
    message: String,
    link: String,
}

/// `deck` is the deck's address. `None` if the cause has gone.
pub(crate) fn notification(state: &State, cause: &Cause, project: &str, deck: &str) -> Option<Notification> {
    let inbox = || "/inbox".to_owned();
    let name = |key: &TerminalKey| state.terminal(key).ok().map(|terminal| &terminal.name);
    let (event, title, message, page) = match cause {
        Cause::Run(id, _) => {
            let run = state.run(id).ok()?;
            let what = match run.status() {
                Status::Review => "Ready for review",
                Status::Failed => "Failed",
                Status::Queued => "Not started",
                Status::Merging | Status::Submitted => "Cannot merge",
                _ => "Blocked",
            };
            let why = run.reason().as_ref().map(reasons::reason).or(run.summary.clone());
            let why = why.unwrap_or_else(|| "Accept it, or send it back.".to_owned());
            ("needs_you", format!("{what}: {}", run.task.item.text), why, format!("/review/{id}"))
        }
        Cause::Request(key, id) => {
            let request = state.terminal(key).ok()?.program()?.requests.iter().find(|it| it.id == *id)?;
            let message = format!("{}: {}", request.tool, request.text);
            ("needs_you", format!("Asks for permission: {}", name(key)?), message, inbox())
        }
        Cause::Question(key, words) => {
            let message = words.clone().unwrap_or_else(|| "Look at its terminal.".to_owned());
            ("needs_you", format!("Waits for an answer: {}", name(key)?), message, inbox())
        }
        Cause::Item(job, item) => {
            let job = state.job_with_id(job)?;
            let item = job.progress.for_person.iter().find(|it| it.item == *item)?;
            let message = format!("Do it, and tick line {} of {}.", item.line, job.tentacle);
            ("needs_you", format!("Your turn: {}", item.text), message, inbox())
        }
        Cause::Plan(key, _) => {
            let message = match &state.terminal(key).ok()?.planning()?.course {
                Course::Drafting => "The planner has a question.".to_owned(),
                Course::Abandoned(absence) => reasons::no_draft(absence),
                Course::Proposed | Course::Closed => "Its draft is ready to read.".to_owned(),
            };
            ("needs_you", name(key)?.clone(), message, inbox())
        }
        Cause::Paused(job) => {
            let job = state.job_with_id(job)?;
            ("paused", format!("{} waits", job.tentacle), jobs::reason(job)?, "/digest".to_owned())
        }
        Cause::Finished(job) => {
            let job = state.job_with_id(job)?;
            let how = if job.end?.was_stopped { "was stopped" } else { "is finished" };
            ("finished", format!("{} {how}", job.tentacle), ending(job), "/digest".to_owned())
        }
    };
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    Some(Notification {
        event,
        project: project.to_owned(),
        title: cut(&title, MAX_TITLE_BYTES),
        message: cut(&message, MAX_MESSAGE_BYTES),
        link: format!("{deck}{page}"),
    })
}

fn ending(job: &Job) -> String {
    jobs::reason(job).unwrap_or_else(|| "Nothing is left to start.".to_owned())
}

/// Without control characters, since the command may print it.
fn cut(text: &str, max_bytes: usize) -> String {
    let kept =
        text[..text.floor_char_boundary(max_bytes)].replace(|it: char| it.is_control() && it != '\n', " ");
    if text.len() > max_bytes { kept + "…" } else { kept }
}
