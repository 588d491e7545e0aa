//! `allow` and `deny`, and the list of requests that they answer.

use octodeck_api::{PermissionAnswer, PermissionRequest, TerminalSnapshot};

use crate::client::{Client, segment};
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The terminal that asks
    terminal_id: String,
    /// Its request, as `octodeck status` shows it
    request_id: String,
}

#[derive(clap::Args)]
pub(crate) struct DenyArgs {
    #[command(flatten)]
    target: Target,
    /// Tells the agent why
    #[arg(value_name = "REASON")]
    words: Vec<String>,
}

pub(crate) fn allow(context: &Context, target: Target) -> anyhow::Result<()> {
    answer(context, &target, &PermissionAnswer { allow: true, message: None })?;
    say!("Allowed, this once.");
    Ok(())
}

pub(crate) fn deny(context: &Context, args: DenyArgs) -> anyhow::Result<()> {
    let message = (!args.words.is_empty()).then(|| args.words.join(" "));
    answer(context, &args.target, &PermissionAnswer { allow: false, message })?;
    say!("Denied.");
    Ok(())
}

fn answer(context: &Context, target: &Target, answer: &PermissionAnswer) -> anyhow::Result<()> {
    let (terminal, request) = (segment(&target.terminal_id), segment(&target.request_id));
    Client::new(context)?.post(&format!("/api/terminals/{terminal}/requests/{request}"), answer)
}

/// Each thing that a terminal waits for, with the command that answers it.
pub(super) fn waits(terminal: &TerminalSnapshot) -> Vec<String> {
    waits_with("octodeck", terminal)
}

/// `octodeck` is how that command starts.
pub(super) fn waits_with(octodeck: &str, terminal: &TerminalSnapshot) -> Vec<String> {
    let id = &terminal.terminal_id;
    // The margin keeps a line of the agent's from passing for one of ours.
    let in_margin = |text: &str| text.replace('\n', "\n  | ");
    let question = terminal.waiting_on.iter().filter(|_| terminal.requests.is_empty());
    let question = question.map(|what| format!("{id} waits for you: {}", in_margin(what)));
    let requests =
        terminal.requests.iter().map(|PermissionRequest { request_id, tool_name, text, terminal_only }| {
            let answer = match terminal_only {
                true => format!("Answer in its terminal: {octodeck} attach {id}"),
                false => {
                    format!(
                        "{octodeck} allow {id} {request_id}\n  {octodeck} deny {id} {request_id} [REASON]"
                    )
                }
            };
            format!(
                "\n{id} asks for permission: {}\n  | {}\n  {answer}",
                tool_name.replace('\n', " "),
                in_margin(text)
            )
        });
    question.chain(requests).collect()
}
