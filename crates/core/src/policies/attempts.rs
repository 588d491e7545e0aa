//! Putting a worker to work, and to work again after a failure.

use super::{closing, mail, programs};
use crate::records::ids::{MessageId, ObjectId, RunId, TerminalKey};
use crate::records::message::{Content, Sender};
use crate::records::reasons::{Blocker, Dismissal, Fault, Feedback, Reason, Standing};
use crate::records::run::{Ending, Failure, Phase, Preparation, Renewal, Run};
use crate::records::terminal::{EndReason, Purpose};
use crate::records::terms::{AgentKind, Terms};
use crate::state::State;

const MAX_NAME_CHARS: usize = 80;

/// Begins an attempt: a turn, a workspace, and then a program or a message to the one that runs.
pub(crate) fn begin(state: &mut State, id: &RunId, cause: Option<Feedback>) {
    let now = state.now;
    let Ok(run) = state.run_mut(id) else { return };
    run.started_at.get_or_insert(now);
    (run.report, run.summary) = (None, None);
    run.enter_because(Phase::Preparing(Preparation::Turn), cause.map(Reason::Feedback), now);
    let listener = run.terms.converses().then(|| run.terms.agent.name.clone());
    let sandbox = run.terms.sandbox.clone();
    let Some(key) = ensure_terminal(state, id) else { return };
    // Nothing can be told to any other program, so it starts again with the feedback in its prompt.
    let can_stay = |terms: &Terms| Some(&terms.agent.name) == listener.as_ref() && terms.sandbox == sandbox;
    if state.terminal(&key).is_ok_and(|it| it.is_live() && !can_stay(&it.terms)) {
        programs::stop(state, &key, EndReason::Closed);
    }
}

/// The run's terminal, made again if it was pruned.
fn ensure_terminal(state: &mut State, id: &RunId) -> Option<TerminalKey> {
    let run = state.run(id).ok()?;
    if let Some(terminal) = state.terminal_of(run) {
        return Some(terminal.key.clone());
    }
    let Run { terminal_id, tentacle, terms, swarm, task, attempts, .. } = run.clone();
    // A later swarm's coordinator may have the id of this one's by now.
    let coordinator = swarm.and_then(|swarm| state.terminals().find(|it| it.swarm() == Some(&swarm.id)));
    let (purpose, parent) = (Purpose::Worker(id.clone()), coordinator.map(|it| it.id.clone()));
    let key = programs::register(state, terminal_id, tentacle, purpose, terms, parent, |terminal| {
        terminal.name = task.item.text.chars().take(MAX_NAME_CHARS).collect();
        terminal.session.usage = attempts.usage;
    });
    state.run_mut(id).ok()?.terminal = Some(key.clone());
    Some(key)
}

/// Whether the run's terminal is between two states, so that its files must be left alone for now.
pub(crate) fn is_terminal_unsettled(state: &State, run: &Run) -> bool {
    (state.terminal_of(run)).is_some_and(|terminal| {
        terminal.stop.is_some() || terminal.launch.is_some() || terminal.removal.is_some()
    })
}

pub(crate) fn prepared(state: &mut State, id: &RunId, start: Option<ObjectId>) {
    let Some(key) = ensure_terminal(state, id) else { return };
    let is_running = state.terminal(&key).is_ok_and(|terminal| terminal.is_running());
    let Ok(run) = state.run_mut(id) else { return };
    (run.workspace.start, run.workspace.is_set_up, run.workspace.renewal) = (start, true, None);
    if is_running {
        let untold = run.standing_remarks().filter(|remark| remark.standing == Standing::Untold);
        let content = Content::FollowUp { remarks: untold.cloned().collect(), task: run.task.clone() };
        mail::post(state, Sender::Daemon, &key, content);
        set_to_work(state, id);
    } else {
        run.phase = Phase::Preparing(Preparation::Program);
        let terms = run.terms.clone();
        programs::start(state, &key, terms);
    }
}

/// The run, if its worker is the program that the terminal is starting.
pub(crate) fn launching(state: &State, key: &TerminalKey) -> Option<RunId> {
    let run = state.run_of(state.terminal(key).ok()?)?;
    (run.phase == Phase::Preparing(Preparation::Program)).then(|| run.id.clone())
}

pub(crate) fn launched(state: &mut State, key: &TerminalKey, heard: &[MessageId]) {
    let Some(id) = launching(state, key) else { return };
    heard.iter().for_each(|message| mail::confirm(state, key, *message));
    set_to_work(state, &id);
}

fn set_to_work(state: &mut State, id: &RunId) {
    let quiet_since = state.now;
    state.stored.runs.update(id, |run| {
        let untold = run.attempts.remarks.iter_mut().filter(|remark| remark.standing == Standing::Untold);
        untold.for_each(|remark| remark.standing = Standing::Told);
        run.phase = Phase::Working { quiet_since, was_nudged: false, runner_wait: None };
    });
}

/// Spends an attempt.
pub(crate) fn fail(state: &mut State, id: &RunId, feedback: Feedback, output: Option<String>) {
    let now = state.now;
    let Ok(run) = state.run_mut(id) else { return };
    run.remark(feedback.clone(), output, now);
    // A revert has no worker to go back to.
    if run.reverts.is_some() {
        return closing::close(state, id, Ending::Discarded(Dismissal::CannotRevert));
    }
    plan_renewal(run, &feedback);
    if run.attempts.spent + 1 >= run.attempts.forgiven + run.terms.limits.attempts {
        give_up(state, id, Failure::OutOfAttempts(feedback));
    } else {
        run.attempts.spent += 1;
        begin(state, id, Some(feedback));
    }
}

/// A conflict spends no attempt if another run has landed meanwhile, which can happen only so often.
pub(crate) fn lose_race(state: &mut State, id: &RunId, files: Vec<String>) {
    let (now, feedback) = (state.now, Feedback::Conflict(files.clone()));
    let Ok(run) = state.run_mut(id) else { return };
    run.attempts.contested = files;
    if !std::mem::take(&mut run.attempts.was_passed) || run.reverts.is_some() {
        return fail(state, id, feedback, None);
    }
    run.remark(feedback.clone(), None, now);
    plan_renewal(run, &feedback);
    begin(state, id, Some(feedback));
}

/// What the files need before the worker can act on this feedback.
pub(crate) fn plan_renewal(run: &mut Run, feedback: &Feedback) {
    let renewal = match feedback {
        _ if run.is_shared() || !run.workspace.is_set_up => None,
        Feedback::BadExit(_)
        | Feedback::RunnerLost(_)
        | Feedback::Advice(_)
        | Feedback::HandedOver { .. } => None,
        // A command cannot mend its output, and must not be run on top of it.
        _ if run.terms.agent.kind == AgentKind::Command => Some(Renewal::Afresh),
        // A forge's CI may have run on the work merged with the base.
        Feedback::Conflict(_)
        | Feedback::CiFailed(_)
        | Feedback::CheckFailed { is_on_latest_base: true, .. } => Some(Renewal::CatchUp),
        _ => None,
    };
    run.workspace.renewal = renewal.or(run.workspace.renewal);
}

/// Another attempt would fare no better, so none is spent.
pub(crate) fn cannot_go_on(state: &mut State, id: &RunId, fault: Fault) {
    give_up(state, id, Failure::CannotGoOn(fault));
}

fn give_up(state: &mut State, id: &RunId, failure: Failure) {
    let now = state.now;
    let Ok(run) = state.run_mut(id) else { return };
    run.report = None;
    run.enter(Phase::Failed(failure), now);
    if let Some(key) = run.terminal.clone() {
        programs::stop(state, &key, EndReason::Closed);
    }
}

pub(crate) fn block(state: &mut State, id: &RunId, blocker: Blocker) {
    let now = state.now;
    state.stored.runs.update(id, |run| {
        run.report = None;
        run.enter(Phase::Blocked(blocker), now);
    });
}

/// A blocked worker has shown life again.
pub(crate) fn unblock(state: &mut State, id: &RunId) {
    let Ok(run @ Run { phase: Phase::Blocked(blocker), .. }) = state.run(id) else { return };
    if state.terminal_of(run).is_some_and(|terminal| terminal.is_running() && terminal.stop.is_none()) {
        let now = state.now;
        let phase = Phase::Working { quiet_since: now, was_nudged: blocker.is_lull(), runner_wait: None };
        state.stored.runs.update(id, |run| run.enter(phase, now));
    }
}

/// A stop while the worker is being prepared means that it should not start.
pub(crate) fn stop_terminal(state: &mut State, key: &TerminalKey, reason: EndReason) {
    let run = state.terminal(key).ok().and_then(|terminal| state.run_of(terminal));
    if let Some(run) = run.filter(|run| matches!(run.phase, Phase::Preparing(_))) {
        block(state, &run.id.clone(), Blocker::Stopped);
    }
    programs::stop(state, key, reason);
}
