//! What a person asks of terminals: to make, start, stop, delete and prune them.

use std::sync::Arc;

use super::{agents, attempts, closing, jobs, names, places, programs};
use crate::input::{Answer, Awaited, Reply, TerminalOrder};
use crate::records::ids::{TentacleId, TerminalId, TerminalKey};
use crate::records::planning::Course;
use crate::records::reasons::{Absence, Dismissal, Fault, Refusal};
use crate::records::run::{Phase, Run};
use crate::records::terminal::{EndReason, Life, Naming, OwnWorktree, Purpose, Terminal};
use crate::records::terms::Terms;
use crate::state::State;

/// One with no prompt only starts when something attaches to it.
pub(crate) fn create(state: &mut State, order: TerminalOrder) -> Result<Reply, Refusal> {
    let TerminalOrder { id, name, naming, tentacle, parent, prompt, terms, worktree } = order;
    state.ensure_can_take_work()?;
    let starts_now = prompt.is_some();
    if starts_now {
        places::ensure_room(state, &terms.limits)?;
    }
    if let Some(parent) = &parent {
        places::ensure_room_for_child(state, parent, &terms.limits)?;
    }
    let number = (1..).find(|number| !names::is_taken(state, &format!("terminal-{number}"))).unwrap_or(1);
    let id = id.unwrap_or_else(|| TerminalId::new(format!("terminal-{number}")));
    if names::is_taken(state, &id) {
        return Err(Refusal::TerminalIdTaken(id));
    }
    let id = names::claim(state, &id);
    let worktree = worktree.zip(terms.base.as_ref()).map(|((start, name), base)| {
        let branch = names::branch(base, name.as_deref().unwrap_or(&id), &state.fresh_id());
        OwnWorktree { branch, start, is_set_up: false }
    });
    let (tentacle, purpose) =
        (tentacle.unwrap_or_else(|| TentacleId::new(&*id)), Purpose::Free { prompt, worktree });
    let key = programs::register(state, id, tentacle, purpose, terms.clone(), parent, |terminal| {
        (terminal.name, terminal.naming) = (name.unwrap_or_else(|| format!("Terminal {number}")), naming);
    });
    if starts_now {
        programs::start(state, &key, terms);
    }
    Ok(Reply { awaited: vec![Awaited::TerminalReady(key.clone())], answer: Answer::Terminal(key) })
}

pub(crate) fn set_up(state: &mut State, key: &TerminalKey) {
    use Purpose::{Free, Planner, Reviewer};
    if let Ok(
        Free { worktree: Some(own), .. } | Reviewer { worktree: own, .. } | Planner { worktree: own, .. },
    ) = state.terminal_mut(key).map(|it| &mut it.purpose)
    {
        own.is_set_up = true;
    }
}

/// Why it cannot start stays on the terminal, since a WebSocket's client never sees the refusal.
pub(crate) fn start(
    state: &mut State,
    key: &TerminalKey,
    terms: Result<Arc<Terms>, Fault>,
) -> Result<Reply, Refusal> {
    let terminal = state.terminal(key)?;
    if terminal.life != Life::Registered {
        return Ok(Reply::default());
    }
    if terminal.run().is_some() || terminal.is_adviser() || terminal.previewed_run().is_some() {
        return Err(Refusal::TerminalPreparing(terminal.id.clone()));
    }
    if terminal.launch.is_none() {
        let admit = |terms: Arc<Terms>| {
            state.ensure_can_take_work().and(places::ensure_room(state, &terms.limits)).map(|()| terms)
        };
        match terms.map_err(Refusal::Fault).and_then(admit) {
            Ok(terms) => programs::start(state, key, terms),
            Err(refusal) => state.terminal_mut(key)?.trouble = Some(refusal),
        }
    }
    Ok(Reply::after([Awaited::TerminalReady(key.clone())]))
}

/// Its worktree or its program could not be started.
pub(crate) fn cannot_start(state: &mut State, key: &TerminalKey, fault: Fault) {
    let run = attempts::launching(state, key);
    programs::launch_failed(state, key, fault.clone());
    agents::give_up_advice(state, key, Absence::CannotStart(fault.clone()));
    let Ok(terminal) = state.terminal(key) else { return };
    match (&terminal.purpose, run) {
        (_, Some(run)) => attempts::cannot_go_on(state, &run, fault),
        (Purpose::Worker(_), None) => state.stored.terminals.update(key, |terminal| terminal.trouble = None),
        (Purpose::Free { prompt: None, .. }, None) if !terminal.awaits_set_up() => {}
        (Purpose::Planner { planning, .. }, None) if !planning.requests.is_empty() => {}
        // The request that made it fails, and leaves nothing behind.
        _ => {
            programs::remove(state, key);
            state.stored.terminals.update(key, |terminal| terminal.note_fault(fault));
        }
    }
}

/// Half of its folder may be gone, so an open run lets go of it, and gets a new one when it goes on.
pub(crate) fn cannot_remove(state: &mut State, key: &TerminalKey, fault: Fault) {
    let run = state.terminal(key).ok().and_then(|terminal| state.run_of(terminal));
    if let Some(run) = run.filter(|run| run.is_open()).map(|run| run.id.clone()) {
        state.stored.runs.update(&run, |run| run.terminal = None);
        state.stored.terminals.update(key, |terminal| {
            terminal.id = TerminalId::new(format!("{}-{key}", terminal.id));
            terminal.purpose = Purpose::Free { prompt: None, worktree: None };
        });
    }
    state.stored.terminals.update(key, |terminal| {
        terminal.removal = None;
        terminal.note_fault(fault);
    });
}

pub(crate) fn rename(state: &mut State, key: &TerminalKey, name: String) -> Result<Reply, Refusal> {
    let terminal = state.terminal_mut(key)?;
    (terminal.name, terminal.naming) = (name, Naming::Chosen);
    Ok(Reply::default())
}

pub(crate) fn stop(state: &mut State, key: &TerminalKey, force: bool) -> Result<Reply, Refusal> {
    let awaited = Awaited::ended(state.terminal(key)?);
    attempts::stop_terminal(state, key, if force { EndReason::Killed } else { EndReason::Stopped });
    Ok(Reply::after([awaited]))
}

/// Its descendants go too, and their runs are discarded.
pub(crate) fn delete(state: &mut State, key: &TerminalKey) -> Result<Reply, Refusal> {
    let mut family = vec![state.terminal(key)?.clone()];
    // A child is created after its parent.
    for terminal in state.terminals() {
        let parent = terminal.parent.as_ref().and_then(|parent| parent.key.as_ref());
        if family.iter().any(|member| Some(&member.key) == parent) {
            family.push(terminal.clone());
        }
    }
    let mut awaited = Vec::new();
    for terminal in family {
        match terminal.run().map(|run| closing::discard(state, run, Dismissal::TerminalDeleted)) {
            Some(Ok(discarded)) => awaited.extend(discarded),
            None | Some(Err(_)) => {
                programs::remove(state, &terminal.key);
                awaited.push(Awaited::Removed(terminal.key));
            }
        }
    }
    Ok(Reply::after(awaited))
}

pub(crate) fn prune(state: &mut State) -> Reply {
    let (mut kept, mut awaited) = (Vec::new(), Vec::new());
    let has_ended =
        |it: &Terminal| matches!(it.life, Life::Ended(_)) && it.launch.is_none() && !it.is_removed();
    for terminal in state.stored.terminals.pick(has_ended) {
        let has_keepsakes =
            terminal.session.conversation.is_some() || !terminal.session.undelivered.is_empty();
        match state.run_of(&terminal) {
            Some(Run { phase: Phase::Preparing(_), .. }) => {}
            None if terminal
                .planning()
                .is_some_and(|it| it.draft.is_some() && it.course != Course::Closed) =>
            {
                kept.push(terminal.id.clone())
            }
            Some(run) if run.is_open() && has_keepsakes => kept.push(terminal.id.clone()),
            _ => {
                programs::remove(state, &terminal.key);
                awaited.push(Awaited::Removed(terminal.key.clone()));
            }
        }
    }
    Reply { answer: Answer::Pruned { kept }, awaited }
}

pub(crate) fn stop_everything(state: &mut State) -> Reply {
    state.is_stopping = true;
    for job in state.stored.jobs.pick(|job| job.is_running()) {
        jobs::end(state, &job.tentacle, true);
    }
    let terminals = state.stored.terminals.pick(|terminal| !terminal.is_removed());
    terminals.iter().for_each(|terminal| attempts::stop_terminal(state, &terminal.key, EndReason::Stopped));
    Reply::after(terminals.iter().map(|terminal| Awaited::ended(terminal)))
}
