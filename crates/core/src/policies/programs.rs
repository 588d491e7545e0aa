//! The one path by which every terminal's program is started, ended and removed.

use std::sync::Arc;

use crate::effect::{Departure, Effect, TerminalEffect};
use crate::records::ids::{TentacleId, TerminalId, TerminalKey};
use crate::records::planning::Course;
use crate::records::reasons::Fault;
use crate::records::terminal::*;
use crate::records::terms::Terms;
use crate::state::{State, Watch};

/// Adds a terminal with no program, and gives it to be filled in.
pub(crate) fn register(
    state: &mut State,
    id: TerminalId,
    tentacle: TentacleId,
    purpose: Purpose,
    terms: Arc<Terms>,
    parent: Option<TerminalId>,
    fill_in: impl FnOnce(&mut Terminal),
) -> TerminalKey {
    let key = TerminalKey::new(state.fresh_id());
    let parent =
        parent.map(|id| Parent { key: state.terminal_named(&id).map(|found| found.key.clone()), id });
    let mut terminal = Terminal {
        key: key.clone(),
        name: id.to_string(),
        id,
        naming: Naming::Chosen,
        tentacle,
        purpose,
        terms,
        parent,
        created_at: state.now,
        life: Life::Registered,
        launch: None,
        stop: None,
        removal: None,
        trouble: None,
        session: Session::default(),
    };
    fill_in(&mut terminal);
    state.stored.terminals.insert(key.clone(), terminal);
    key
}

/// It begins once `places` has room for it.
pub(crate) fn start(state: &mut State, key: &TerminalKey, terms: Arc<Terms>) {
    state.stored.terminals.update(key, |terminal| {
        terminal.session.conversation.take_if(|_| terminal.terms.agent.name != terms.agent.name);
        (terminal.launch, terminal.terms, terminal.trouble) = (Some(Launch::Due), terms, None);
    });
}

pub(crate) fn launched(state: &mut State, key: &TerminalKey, pid: Option<u32>) {
    let (now, brief) = (state.now, Some(state.serial()));
    state.stored.terminals.update(key, |terminal| {
        let has_prompt =
            !matches!(terminal.purpose, Purpose::Free { prompt: None, .. } | Purpose::Preview { .. });
        let was_prompted =
            has_prompt && (terminal.terms.converses() || terminal.run().is_some() || terminal.is_adviser());
        terminal.life = Life::Running(Program { pid, was_prompted, ..Program::default() });
        terminal.launch = None;
        terminal.session.launches += 1;
        terminal.session.started_at = Some(now);
        terminal.session.has_prompt |= has_prompt;
    });
    state.watches.insert(key.clone(), Watch { since: now, brief, ..Watch::default() });
}

pub(crate) fn launch_failed(state: &mut State, key: &TerminalKey, fault: Fault) {
    let Ok(terminal) = state.terminal_mut(key) else { return };
    terminal.launch = None;
    if let Some(reason) = terminal.stop.take() {
        stop(state, key, reason);
    }
    state.stored.terminals.update(key, |terminal| terminal.note_fault(fault));
}

/// Also calls off a launch that has not begun.
pub(crate) fn stop(state: &mut State, key: &TerminalKey, reason: EndReason) {
    let at = state.now;
    state.stored.terminals.update(key, |terminal| {
        terminal.launch.take_if(|launch| *launch == Launch::Due);
        terminal.trouble = None;
        if terminal.is_live() {
            terminal.stop = terminal.stop.filter(|_| reason != EndReason::Killed).or(Some(reason));
        } else if terminal.life == Life::Registered {
            terminal.life = Life::Ended(End { at, reason, exit: None, leaves_far_program: false });
        }
    });
}

pub(crate) fn ended(state: &mut State, key: &TerminalKey, departure: &Departure) {
    let now = state.now;
    state.stored.terminals.update(key, |terminal| {
        let asked = terminal.stop.take().unwrap_or(EndReason::Stopped);
        terminal.trouble = None;
        let (exit, at) = departure.exit.clone().unzip();
        let reason = match exit {
            None => EndReason::Lost,
            Some(_) if departure.was_asked_to_stop => asked,
            Some(_) => EndReason::Exited,
        };
        let leaves_far_program = departure.leaves_far_program;
        terminal.life = Life::Ended(End { at: at.unwrap_or(now), reason, exit, leaves_far_program });
    });
    state.watches.remove_where(|watched, _| watched == key);
}

pub(crate) fn far_program_stopped(state: &mut State, key: &TerminalKey) {
    if let Ok(Life::Ended(end)) = state.terminal_mut(key).map(|terminal| &mut terminal.life) {
        end.leaves_far_program = false;
    }
}

pub(crate) fn remove(state: &mut State, key: &TerminalKey) {
    if state.terminal(key).is_ok_and(|terminal| !terminal.is_removed()) {
        stop(state, key, EndReason::Closed);
        state.stored.terminals.update(key, |terminal| {
            terminal.removal = Some(Removal::Due);
            if let Purpose::Planner { planning, .. } = &mut terminal.purpose {
                Arc::make_mut(planning).course = Course::Closed;
            }
        });
    }
}

pub(crate) fn removed(state: &mut State, key: &TerminalKey, saved_ref: Option<String>) {
    state.stored.terminals.update(key, |terminal| {
        (terminal.removal, terminal.session.saved_ref) = (Some(Removal::Done), saved_ref);
    });
}

pub(crate) fn wanted(state: &State, terminal: &Terminal) -> impl Iterator<Item = Effect> {
    use TerminalEffect::*;
    let (launch, watch) = (terminal.session.launches, state.watches.get(&terminal.key));
    let record = terminal.session.unrecorded.map(Record);
    let effects = if terminal.is_running() {
        [
            Some(Follow(launch)),
            terminal.stop.map(|reason| Stop { launch, force: reason == EndReason::Killed }),
            watch.and_then(|watch| watch.brief).map(Brief),
            watch.and_then(|watch| watch.look).map(Look),
        ]
    } else {
        let effect = if terminal.is_live() {
            Some(Launch(launch + 1))
        } else if terminal.removal.is_some() {
            (!terminal.is_removed()).then_some(Remove)
        } else if let Life::Ended(end) = &terminal.life {
            end.leaves_far_program.then_some(StopFarProgram)
        } else {
            terminal.awaits_set_up().then_some(SetUp)
        };
        // A launch writes over what is to be recorded, and a removal deletes it.
        [effect.filter(|_| record.is_none()), None, None, None]
    };
    effects.into_iter().flatten().chain(record).map(|effect| Effect::Terminal(terminal.key.clone(), effect))
}
