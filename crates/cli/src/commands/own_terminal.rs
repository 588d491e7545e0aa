//! `report` and `inbox`: an agent's commands on its own terminal. They need no daemon.

use std::io::Write;

use anyhow::ensure;
use octodeck_agents::{Event, ListedItem, Mark, ReportStatus, TerminalFolder};
use octodeck_api::{Message, Role, SendMessageRequest};

use crate::client::{Client, NO_DAEMON, segment};
use crate::failure::{Failure, has_code};

pub(super) const MAX_TEXT_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
pub(crate) struct ReportArgs {
    #[arg(value_parser = super::wire_value::<ReportStatus>(&["done", "blocked"]))]
    status: ReportStatus,
    /// A sub-item that is left undone, by its number or words from its text; it and its parents stay open
    #[arg(long, value_name = "SUB_ITEM")]
    undone: Vec<String>,
    /// What was done, or what is needed
    #[arg(allow_hyphen_values = true)]
    text: Vec<String>,
}

pub(crate) fn report(args: ReportArgs) -> anyhow::Result<()> {
    // Once the summary has begun, the parser takes every word for part of it.
    let (mut undone, mut summary, mut words) = (args.undone, Vec::new(), args.text.into_iter());
    while let Some(word) = words.next() {
        match word.strip_prefix("--undone=") {
            Some(name) => undone.push(name.to_owned()),
            None if word == "--undone" => undone.push(words.next().unwrap_or_default()),
            None => summary.push(word),
        }
    }
    say!("{}", spool_report(&folder()?, args.status, &summary.join(" "), &undone)?);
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
    undone: &[String],
) -> anyhow::Result<String> {
    let Some(assignment) = folder.assignment().filter(|assignment| assignment.role == Role::Worker) else {
        return Err(
            Failure::new("This terminal has no item to report on.", "Only a run's worker reports.").into()
        );
    };
    let undone = undone.iter().map(|name| sub_item(&assignment.items, name)).collect::<Result<_, _>>()?;
    ensure!(summary.len() <= MAX_TEXT_BYTES, "The summary is over 64 KiB. Write a briefer one.");
    folder.append(&Event::Report { status, summary: summary.trim().to_owned(), undone })?;
    let status = crate::output::word(&status);
    Ok(format!("Reported {status}. Any answer will come as a message, so there is nothing to wait for."))
}

/// The text of the one open sub-item that has `name` as its text, as its label or among its words.
fn sub_item(items: &[ListedItem], name: &str) -> Result<String, Failure> {
    let open =
        items.iter().filter(|item| !item.own && item.mark != Mark::Done).map(|item| item.text.as_str());
    let wanted = name.trim().to_lowercase();
    let is_labelled = |text: &str| {
        octodeck_todo::leading_label(text)
            .is_some_and(|it| it.eq_ignore_ascii_case(wanted.trim_end_matches('.')))
    };
    let tests: [&dyn Fn(&str) -> bool; 3] = [&|text| text.to_lowercase() == wanted, &is_labelled, &|text| {
        !wanted.is_empty() && text.to_lowercase().contains(&wanted)
    }];
    let mut matches = tests.iter().map(|fits| open.clone().filter(|text| fits(text)).collect::<Vec<_>>());
    let found = matches.find(|found| !found.is_empty()).unwrap_or_default();
    if let Some(first) = found.first().filter(|first| found.iter().all(|text| text == *first)) {
        return Ok((*first).to_owned());
    }
    let how_many = if found.is_empty() { "no" } else { "more than one" };
    let hint = match open.collect::<Vec<_>>() {
        open if open.is_empty() => {
            "Your item has none. If it is not done, report that you are blocked.".to_owned()
        }
        open => format!("Report again, with one of: {}", open.join("; ")),
    };
    Err(Failure::new(format!("Nothing was reported: {name:?} names {how_many} open sub-item."), hint))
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

pub(super) fn folder() -> Result<TerminalFolder, Failure> {
    TerminalFolder::from_environment().ok_or_else(|| {
        Failure::new(
            "This is not an Octodeck terminal.",
            "The command is for an agent that Octodeck has started.",
        )
    })
}
