//! Copying what a worker was told, said and printed into its run's record. Each entry has a key, so it can be repeated.

use octodeck_api::RecordKind;
use octodeck_core::{Life, Message, Outcome, Run, Sender, Serial, State, Terminal};

use super::command::{Finished, screen};
use super::context::Context;
use super::launch::PROMPT_FILE;
use crate::error::Result;
use crate::host::Host;
use crate::store::Entry;
use crate::words::{letters, reasons};
use crate::{clock, garbage};

/// Of one turn of a conversation, where a tool may have printed a whole file.
const MAX_TURN_BYTES: usize = 32 << 10;

pub(super) fn record(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    // First, since it may make the room that the rest needs.
    garbage::sweep(&context.host, &context.state);
    record_terminal(&context.host, &context.state, terminal).map(|()| Outcome::Done)
}

pub(crate) fn record_terminal(host: &Host, state: &State, terminal: &Terminal) -> Result<()> {
    let Some(run) = state.run_of(terminal) else { return Ok(()) };
    let mut entries = of_program(host, run, terminal);
    if let Some(scrollback) = entries.iter_mut().find(|entry| entry.kind == RecordKind::Scrollback) {
        drop_earlier_output(scrollback, &host.archive.texts(&run.id, RecordKind::Scrollback)?);
    }
    let is_own = |message: &&Message| {
        message.to == terminal.key
            || message.at >= terminal.created_at
                && matches!(&message.from, Sender::Terminal(id) if *id == terminal.id)
    };
    entries.extend(state.stored.messages.values().filter(is_own).map(|message| of_message(run, message)));

    // On a runner, the transcript is on another machine.
    let transcript = terminal.session.conversation.as_ref().and_then(|it| it.transcript.as_ref());
    let Some(path) = transcript.filter(|path| path.is_file()) else {
        return host.archive.add(&run.id, &entries, None);
    };
    let name = path.to_string_lossy();
    let offset = host.archive.transcript_offset(&run.id, &name)?;
    let (turns, offset) = octodeck_agents::read_conversation(path, offset).unwrap_or((Vec::new(), offset));
    entries.extend(turns.into_iter().map(|turn| {
        let at = turn.at.and_then(|at| at.parse().ok()).map_or_else(clock::now, clock::of);
        let (key, attempt) = (format!("{name}/{}", turn.id), run.attempts.number_at(at));
        Entry { key, attempt, at, kind: turn.kind, title: turn.tool, text: without_middle(turn.text) }
    }));
    host.archive.add(&run.id, &entries, Some((&name, offset)))
}

/// The latest program's prompt, report and scrollback.
fn of_program(host: &Host, run: &Run, terminal: &Terminal) -> Vec<Entry> {
    let (dir, session) = (host.terminal_dir(&terminal.key), &terminal.session);
    let (Some(started), attempt) = (session.started_at, session.attempt.max(1)) else { return Vec::new() };
    let latest = if let Life::Ended(end) = &terminal.life { end.at.max(started) } else { clock::now() };
    let entry = |kind: RecordKind, attempt, at, text: String| {
        let key = format!("{kind:?}/{}/{}/{attempt}", terminal.key, session.launches);
        let text = text.trim_end().to_owned();
        (!text.is_empty()).then(|| Entry { key, attempt, at, kind, title: String::new(), text })
    };
    let prompt = std::fs::read_to_string(dir.join(PROMPT_FILE)).unwrap_or_default();
    [
        entry(RecordKind::Prompt, run.attempts.number_at(started).min(attempt), started, prompt),
        entry(RecordKind::Report, attempt, latest, run.summary.clone().unwrap_or_default()),
        entry(RecordKind::Scrollback, attempt, latest, screen(&dir, true)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A terminal goes on showing what its earlier programs printed, which their own entries have.
fn drop_earlier_output(scrollback: &mut Entry, kept: &[(String, String)]) {
    let mut own = scrollback.text.as_str();
    for (_, earlier) in kept.iter().take_while(|(key, _)| *key != scrollback.key) {
        let rest =
            own.strip_prefix(earlier.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('\n'));
        own = rest.map_or(own, |rest| rest.trim_start_matches('\n'));
    }
    scrollback.text = own.to_owned();
}

fn of_message(run: &Run, message: &Message) -> Entry {
    let from = match &message.from {
        Sender::Person => "you",
        Sender::Daemon => "Octodeck",
        Sender::Terminal(id) => id,
    };
    Entry {
        key: format!("message/{}", message.id.0),
        attempt: run.attempts.number_at(message.at),
        at: message.at,
        kind: RecordKind::Message,
        title: format!("from {from} to {}", message.to_id),
        text: letters::text(&message.content),
    }
}

/// The verdict counts even if its output cannot be kept.
pub(super) fn record_check(host: &Host, run: &Run, serial: Serial, command: &str, finished: &Finished) {
    let how = match &finished.exit {
        None => "ran out of time".to_owned(),
        Some(_) if finished.has_passed() => "passed".to_owned(),
        Some(exit) => format!("failed with {}", reasons::exit(exit)),
    };
    let place = if run.is_checked_on_newer_base() { " on the merged tree" } else { "" };
    let entry = Entry {
        key: format!("check/{}", serial.0),
        attempt: run.attempts.spent + 1,
        at: clock::now(),
        kind: RecordKind::Check,
        title: format!("{how}{place}: {command}"),
        text: finished.scrollback.trim_end().to_owned(),
    };
    if let Err(error) = host.archive.add(&run.id, &[entry], None) {
        tracing::warn!(%error, run = %run.id, "cannot keep a check's output");
    }
}

fn without_middle(text: String) -> String {
    if text.len() <= MAX_TURN_BYTES {
        return text;
    }
    let head = text.floor_char_boundary(MAX_TURN_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - MAX_TURN_BYTES / 2);
    format!("{}\n… {} bytes left out …\n{}", &text[..head], tail - head, &text[tail..])
}
