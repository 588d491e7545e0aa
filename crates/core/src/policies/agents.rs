//! What agents say and do: their hooks' events, their messages and the end of their programs.

use super::{appraising, attempts, drafting, jobs, mail, programs, reports};
use crate::effect::Departure;
use crate::input::{AgentEvent, Answer, Awaited, Reply, Report};
use crate::records::ids::{RunId, TerminalKey};
use crate::records::message::{Content, Sender};
use crate::records::reasons::{Absence, Blocker, Refusal, UsageLimit};
use crate::records::run::Phase;
use crate::records::terminal::{Naming, Program, Terminal};
use crate::records::work::Usage;
use crate::state::State;

/// Of a name taken from a prompt.
const MAX_NAME_CHARS: usize = 50;

/// The offset is saved with what the events did, so that each is applied exactly once.
pub(crate) fn take_events(state: &mut State, key: &TerminalKey, events: Vec<(AgentEvent, u64)>) {
    for (event, offset) in events {
        if state
            .terminal(key)
            .is_ok_and(|terminal| terminal.is_running() && offset > terminal.session.spool_offset)
        {
            state.stored.terminals.update(key, |terminal| terminal.session.spool_offset = offset);
            take_event(state, key, event);
        }
    }
}

fn take_event(state: &mut State, key: &TerminalKey, event: AgentEvent) {
    let Ok(terminal) = state.terminal_mut(key) else { return };
    let (id, run) = (terminal.id.clone(), terminal.run().cloned());
    match &event {
        AgentEvent::Activity(activity) => edit_program(state, key, |it| it.activity = Some(activity.clone())),
        AgentEvent::Requests(requests) => edit_program(state, key, |it| it.requests.clone_from(requests)),
        AgentEvent::Conversation(conversation) => terminal.session.conversation = Some(conversation.clone()),
        AgentEvent::Prompt(text) => take_prompt(terminal, text),
        AgentEvent::Usage(usage) => {
            let more =
                usage.clone().since(&terminal.session.usage.replace(usage.clone()).unwrap_or_default());
            if let Some(reviewed) = terminal.reviewed_run().cloned() {
                state.stored.runs.update(&reviewed, |run| {
                    run.appraisals.usage =
                        run.appraisals.usage.take().into_iter().chain([more]).reduce(Usage::plus);
                });
            }
        }
        AgentEvent::Verdict(opinion) => appraising::take_opinion(state, key, opinion.clone()),
        AgentEvent::UsageLimit(limit) if terminal.is_adviser() => meet_limit(state, key, limit.clone()),
        AgentEvent::ProviderError(error) => give_up_advice(state, key, Absence::ProviderError(error.clone())),
        AgentEvent::PlanStep(step) => {
            terminal.session.plan_step.clone_from(step);
            terminal.session.plan_changes += 1;
        }
        AgentEvent::Proposed(tentacle, texts) => _ = jobs::propose(state, tentacle, texts),
        AgentEvent::Receipt(Some(message)) => mail::confirm(state, key, *message),
        AgentEvent::Message { to, text, idempotency_key, .. } => {
            let recipient = state.terminal_named(to).filter(|to| is_in_reach(state, &id, to));
            let Some(to) = recipient.map(|to| to.key.clone()) else {
                mail::post(state, Sender::Daemon, key, Content::Undeliverable(to.clone()));
                return take_run_event(state, run.as_ref(), event);
            };
            // A daemon that stored the message took its report too, and died before it could answer.
            if mail::posted_with(state, &to, idempotency_key.as_deref()).is_some() {
                return;
            }
            mail::post_once(
                state,
                Sender::Terminal(id),
                &to,
                Content::Text(text.clone()),
                idempotency_key.clone(),
            );
        }
        _ => {}
    }
    take_run_event(state, run.as_ref(), event);
}

/// A message is a prompt, so one from a sandbox must not reach an agent that has none.
fn is_in_reach(state: &State, sender: &str, recipient: &Terminal) -> bool {
    recipient.terms.sandbox.is_some()
        || state.terminal_named(sender).is_none_or(|it| it.terms.sandbox.is_none())
}

/// Does nothing for a terminal that is neither a reviewer nor a planner.
pub(crate) fn give_up_advice(state: &mut State, key: &TerminalKey, absence: Absence) {
    appraising::give_up(state, key, absence.clone());
    drafting::give_up(state, key, absence);
}

fn meet_limit(state: &mut State, key: &TerminalKey, limit: UsageLimit) {
    drafting::give_up(state, key, Absence::ProviderError(limit.message.clone()));
    appraising::postpone(state, key, limit);
}

fn take_run_event(state: &mut State, id: Option<&RunId>, event: AgentEvent) {
    let Some((id, run)) = id.and_then(|id| Some((id, state.run(id).ok()?))) else { return };
    let is_working = matches!(run.phase, Phase::Working { .. }) && run.report.is_none();
    let is_blocked = matches!(run.phase, Phase::Blocked(_)) && run.report.is_none();
    match event {
        AgentEvent::Report(report) | AgentEvent::Message { report: Some(report), .. } => {
            reports::take(state, id, &report);
        }
        AgentEvent::Prompt(_) | AgentEvent::Receipt(_) => attempts::unblock(state, id),
        AgentEvent::Usage(usage) => state.stored.runs.update(id, |run| run.attempts.usage = Some(usage)),
        // An agent may tell a limit's exact reset after the limit itself, which is still one event.
        AgentEvent::UsageLimit(limit)
            if is_blocked
                && matches!(&run.phase, Phase::Blocked(Blocker::UsageLimit(known)) if known.message == limit.message) =>
        {
            state.stored.runs.update(id, |run| run.phase = Phase::Blocked(Blocker::UsageLimit(limit)));
        }
        AgentEvent::UsageLimit(message) if is_working || is_blocked => {
            attempts::block(state, id, Blocker::UsageLimit(message));
        }
        AgentEvent::PastLimit if matches!(run.phase, Phase::Blocked(Blocker::UsageLimit(_))) => {
            attempts::unblock(state, id);
        }
        // A worker that has reported itself blocked has given the better reason.
        AgentEvent::ProviderError(message) if is_working => {
            attempts::block(state, id, Blocker::ProviderError(message));
        }
        AgentEvent::BrokeDown(why)
            if is_working
                || is_blocked && matches!(&run.phase, Phase::Blocked(blocker) if blocker.is_lull()) =>
        {
            attempts::block(state, id, Blocker::AgentBrokeDown(why));
        }
        _ => {}
    }
}

fn edit_program(state: &mut State, key: &TerminalKey, edit: impl FnOnce(&mut Program)) {
    let now = state.now;
    if let Some(program) = state.terminal_mut(key).ok().and_then(Terminal::program_mut) {
        edit(program);
        state.watches.update(key, |watch| watch.since = now);
    }
}

fn take_prompt(terminal: &mut Terminal, text: &str) {
    terminal.session.has_prompt = true;
    if let Naming::Provisional(name) = &terminal.naming
        && !text.trim().is_empty()
    {
        let name = name.clone().unwrap_or_else(|| text.chars().take(MAX_NAME_CHARS).collect());
        terminal.name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        terminal.naming = Naming::Chosen;
    }
}

pub(crate) fn note_one_way_hooks(state: &mut State, key: &TerminalKey) -> Reply {
    if state.terminal(key).ok().and_then(Terminal::program).is_some_and(|it| !it.has_one_way_hooks) {
        edit_program(state, key, |program| program.has_one_way_hooks = true);
    }
    Reply::default()
}

pub(crate) fn note_runner_wait(state: &mut State, key: &TerminalKey, wait: Option<String>) {
    let Some(id) = state.terminal(key).ok().and_then(|terminal| terminal.run().cloned()) else { return };
    let now = state.now;
    if let Ok(Phase::Working { runner_wait, quiet_since, .. }) = state.run_mut(&id).map(|run| &mut run.phase)
        && *runner_wait != wait
    {
        (*runner_wait, *quiet_since) = (wait, now);
    }
}

pub(crate) fn send(
    state: &mut State,
    from: Sender,
    to: &TerminalKey,
    text: String,
    idempotency_key: Option<String>,
    report: Option<Report>,
) -> Result<Reply, Refusal> {
    state.storage_fault.clone().map_or(Ok(()), |fault| Err(Refusal::CannotSave(fault)))?;
    if let Some(first) = mail::posted_with(state, to, idempotency_key.as_deref()) {
        return Ok(Reply::now(Answer::Message(first)));
    }
    if let (Sender::Terminal(sender), recipient) = (&from, state.terminal(to)?)
        && !is_in_reach(state, sender, recipient)
    {
        return Err(Refusal::OutsideSandbox(recipient.id.clone()));
    }
    let reporter = match &from {
        Sender::Terminal(id) => state.terminal_named(id).and_then(|sender| sender.run().cloned()),
        Sender::Person | Sender::Daemon => None,
    };
    let id =
        mail::post_once(state, from, to, Content::Text(text), idempotency_key).ok_or(Refusal::NoTerminal)?;
    let mut reply = Reply::now(Answer::Message(id));
    if let Some((run, report)) = reporter.zip(report) {
        reports::take(state, &run, &report);
        reply.awaited.push(Awaited::Pinned(run));
    }
    Ok(reply)
}

pub(crate) fn ended(state: &mut State, key: &TerminalKey, departure: Departure) {
    programs::ended(state, key, &departure);
    match (departure.usage_limit.clone(), departure.exit.clone().filter(|_| !departure.was_asked_to_stop)) {
        (Some(limit), _) => meet_limit(state, key, limit),
        (None, Some((exit, _))) => give_up_advice(state, key, Absence::Ended(exit, departure.output.clone())),
        (None, None) => {}
    }
    if let Some(run) = state.terminal(key).ok().and_then(|terminal| terminal.run().cloned()) {
        reports::judge_exit(state, &run, departure);
    }
}
