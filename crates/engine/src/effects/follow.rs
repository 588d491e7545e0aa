//! Following a live terminal through its holder, up to its end.

use std::path::Path;
use std::sync::Arc;

use octodeck_agents::{Event as Spooled, ReportStatus, TerminalFolder, limit_at_end, reset_in};
use octodeck_core::*;
use octodeck_remote::Failure;
use octodeck_terminal::{Control, Event, Status};

use super::command::{connect, output_tail};
use super::context::{Context, Edge};
use crate::error::{Error, Kind, Result};
use crate::mailbox::Caller;
use crate::view;

pub(super) fn follow(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    let (dir, run) = (context.host.terminal_dir(&terminal.key), context.state.run_of(terminal));
    let mut latest = terminal.clone();
    let listened = listen(context, &dir, &mut latest);
    let exit = match octodeck_terminal::status(&dir) {
        Status::Live { .. } => return listened.and(Err(octodeck_terminal::Error::Unresponsive.into())),
        Status::Exited(exit) => Some(octodeck_remote::as_on_runner(&dir, exit)),
        Status::Lost | Status::NeverStarted => {
            octodeck_terminal::clean_up_lost(&dir);
            None
        }
    };
    // A relay that was stopped leaves its far program running.
    let leaves_far_program = octodeck_remote::halt(&dir).is_err();
    pass_on_events(context, &dir, &mut latest)?;
    let has_failed = (run.is_some() || terminal.is_adviser())
        && exit.as_ref().is_some_and(|exit| exit.code != Some(0) && !exit.stopped);
    let worktree =
        run.and_then(|run| run.workspace.branch.as_ref()).map(|branch| context.host.worktree(branch));
    let output = has_failed.then(|| output_tail(&dir, false));
    // A conversing agent tells of a limit as it meets it, and a shell item's output is the work's own.
    let last_words = output.as_deref().filter(|_| terminal.terms.agent.kind == AgentKind::Program);
    let usage_limit = last_words.and_then(limit_at_end).zip(exit.as_ref()).map(|(message, exit)| {
        UsageLimit { resets_at: reset_in(&message, exit.at_ms).map(Timestamp), message }
    });
    Ok(Outcome::Ended(Departure {
        was_asked_to_stop: exit.as_ref().is_some_and(|exit| exit.stopped),
        exit: exit.map(|exit| (Exit { code: exit.code, signal: exit.signal }, Timestamp(exit.at_ms))),
        runner_failure: octodeck_remote::failure(&dir).map(|failure| match failure {
            Failure::Lost(why) => RunnerFailure::Lost(why),
            Failure::CannotGoOn(why) => {
                RunnerFailure::CannotGoOn(Error::new(Kind::Unavailable, "runner_failed", why).into())
            }
        }),
        leaves_far_program,
        usage_limit,
        is_worktree_gone: worktree.is_some_and(|worktree| !worktree.exists()),
        output,
    }))
}

fn listen(context: &Context, dir: &Path, terminal: &mut Terminal) -> Result<()> {
    let control = connect(context, dir)?;
    loop {
        match control.next_event()? {
            Event::Poked => {
                if terminal.terms.runner.is_some() {
                    context
                        .mailbox
                        .ask(Input::RunnerWait(terminal.key.clone(), octodeck_remote::waiting_for(dir)))?;
                }
                pass_on_events(context, dir, terminal)?;
            }
            Event::Title(_) => {}
            Event::Request { id, body } => {
                // What the agent reported before it asked is applied first.
                pass_on_events(context, dir, terminal)?;
                answer(context.edge.clone(), Caller::inside(terminal), control.clone(), id, body);
            }
            Event::Exited(_) => return Ok(()),
        }
    }
}

/// Also brings `terminal` up to date, with how far its spool has been applied.
fn pass_on_events(context: &Context, dir: &Path, terminal: &mut Terminal) -> Result<()> {
    let events = read_spool(dir, terminal, &*context.edge);
    *terminal =
        context.mailbox.ask(Input::Agent(terminal.key.clone(), events))?.terminal(&terminal.key)?.clone();
    Ok(())
}

/// Beside the listening, since a request may wait for this very terminal's end.
fn answer(edge: Arc<dyn Edge>, caller: Caller, control: Arc<Control>, id: u64, request: Vec<u8>) {
    let thread = std::thread::Builder::new().name("request".to_owned()).spawn(move || {
        if let Err(error) = control.reply(id, &edge.answer(caller, &request)) {
            tracing::debug!(%error, "cannot answer a terminal's request");
        }
    });
    if let Err(error) = thread {
        tracing::error!(%error, "cannot start a thread for a terminal's request");
    }
}

/// The events that the terminal's record has yet to take in.
pub(crate) fn read_spool(dir: &Path, terminal: &Terminal, edge: &dyn Edge) -> Vec<(AgentEvent, u64)> {
    let folder = TerminalFolder::new(dir);
    let events = folder
        .read_from(terminal.session.spool_offset)
        .inspect_err(|error| tracing::warn!(%error, "cannot read a spool"));
    events
        .unwrap_or_default()
        .into_iter()
        .map(|(event, offset)| (translate(event, &folder, edge), offset))
        .collect()
}

fn translate(event: Spooled, folder: &TerminalFolder, edge: &dyn Edge) -> AgentEvent {
    let request = |request: octodeck_api::PermissionRequest| PermissionRequest {
        id: request.request_id,
        tool: request.tool_name,
        text: request.text,
        is_terminal_only: request.terminal_only,
    };
    match event {
        Spooled::Report { status, summary, undone } => {
            AgentEvent::Report(Report { is_done: status == ReportStatus::Done, summary, undone })
        }
        Spooled::Verdict { approves, text, findings } => AgentEvent::Verdict(Opinion {
            approves,
            text,
            findings: findings.into_iter().map(view::core_finding).collect(),
        }),
        Spooled::State { state, tool, waiting_on } => {
            AgentEvent::Activity(view::core_activity(state, tool, waiting_on))
        }
        Spooled::Requests { requests } => AgentEvent::Requests(requests.into_iter().map(request).collect()),
        Spooled::Session { id, transcript } => AgentEvent::Conversation(Conversation { id, transcript }),
        Spooled::Prompt { text } => AgentEvent::Prompt(text),
        Spooled::Receipt { message_id } => AgentEvent::Receipt(view::parse_message_id(&message_id)),
        Spooled::Message { to, content, idempotency_key } => AgentEvent::Message {
            to: TerminalId::new(to),
            report: edge.report_in(&content),
            text: content,
            idempotency_key,
        },
        Spooled::Usage { usage } => AgentEvent::Usage(view::core_usage(usage)),
        Spooled::PlanChanged => {
            AgentEvent::PlanStep(folder.plan().ok().and_then(|plan| plan.current_step().map(str::to_owned)))
        }
        Spooled::UsageLimit { message, resets_at_ms } => {
            AgentEvent::UsageLimit(UsageLimit { message, resets_at: resets_at_ms.map(Timestamp) })
        }
        Spooled::BrokeDown { message } => AgentEvent::BrokeDown(message),
        Spooled::PastLimit => AgentEvent::PastLimit,
        Spooled::Proposed { tentacle_id, texts } => AgentEvent::Proposed(TentacleId::new(tentacle_id), texts),
        Spooled::ApiError { message } => {
            tracing::warn!(message, "an agent's provider gave an error");
            AgentEvent::ProviderError(message)
        }
    }
}

/// Following the terminal is what records its end.
pub(super) fn stop(context: &Context, terminal: &Terminal, force: bool) -> Result<Outcome> {
    let end = if force { octodeck_terminal::kill } else { octodeck_terminal::stop };
    end(&context.host.terminal_dir(&terminal.key))?;
    Ok(Outcome::Done)
}
