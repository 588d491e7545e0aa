//! `report` and `inbox`: an agent's commands on its own terminal. They need no daemon.

use std::io::Write;

use anyhow::ensure;
use octodeck_agents::{Event, ReportStatus, TerminalFolder};
use octodeck_api::{Message, Role, SendMessageRequest};

use crate::client::{Client, NO_DAEMON, segment};
use crate::failure::{Failure, has_code};

const MAX_TEXT_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
pub(crate) struct ReportArgs {
    #[arg(value_parser = super::wire_value::<ReportStatus>(&["done", "blocked"]))]
    status: ReportStatus,
    /// What was done, or what is needed
    #[arg(allow_hyphen_values = true)]
    text: Vec<String>,
}

pub(crate) fn report(args: ReportArgs) -> anyhow::Result<()> {
    say!("{}", spool_report(&folder()?, args.status, &args.text.join(" "))?);
    Ok(())
}

pub(crate) fn inbox() -> anyhow::Result<()> {
    Ok(folder()?.collect_mail(|messages| writeln!(std::io::stdout(), "{messages}\n"))?)
}

/// Gives what to tell the agent.
pub(super) fn spool_report(
    folder: &TerminalFolder,
    status: ReportStatus,
    summary: &str,
) -> anyhow::Result<String> {
    if folder.assignment().is_none_or(|assignment| assignment.role != Role::Worker) {
        return Err(
            Failure::new("This terminal has no item to report on.", "Only a run's worker reports.").into()
        );
    }
    ensure!(summary.len() <= MAX_TEXT_BYTES, "The summary is over 64 KiB. Write a briefer one.");
    folder.append(&Event::Report { status, summary: summary.trim().to_owned() })?;
    let status = crate::output::word(&status);
    Ok(format!("Reported {status}. Any answer will come as a message, so there is nothing to wait for."))
}

/// Sends a message from a terminal. With no daemon it waits in the spool, and there is no record to give.
pub(super) fn send_or_spool(
    folder: &TerminalFolder,
    to: &str,
    request: SendMessageRequest,
) -> anyhow::Result<Option<Message>> {
    let path = format!("/api/channels/{}/messages", segment(to));
    let request = SendMessageRequest { idempotency_key: Some(uuid::Uuid::new_v4().to_string()), ..request };
    match Client::Holder(folder.dir().to_owned()).post(&path, &request) {
        Err(error) if has_code(&error, NO_DAEMON) => {
            let content = request.content.trim().to_owned();
            ensure!(!content.is_empty(), "The message is blank.");
            ensure!(
                content.len() <= MAX_TEXT_BYTES,
                "The message is over 64 KiB. Send a file's path instead."
            );
            folder.append(&Event::Message {
                to: to.to_owned(),
                content,
                idempotency_key: request.idempotency_key,
            })?;
            Ok(None)
        }
        sent => sent.map(Some),
    }
}

pub(super) fn describe_sending(message: Option<&Message>, to: &str) -> String {
    match message {
        Some(message) => format!("Sent {} to {to}.", message.message_id),
        None => format!("The daemon is down. The message is kept, and goes to {to} when it is back."),
    }
}

fn folder() -> Result<TerminalFolder, Failure> {
    TerminalFolder::from_environment().ok_or_else(|| {
        Failure::new(
            "This is not an Octodeck terminal.",
            "The command is for an agent that Octodeck has started.",
        )
    })
}
