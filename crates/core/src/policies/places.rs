//! The limits on workers and terminals. Whatever starts, and however it was asked for, waits here.

use super::{programs, seats};
use crate::records::ids::{RunId, TerminalId};
use crate::records::reasons::{Feedback, Refusal};
use crate::records::run::{Phase, Preparation, Review, Run};
use crate::records::terminal::{EndReason, Launch, Life, Program, Terminal};
use crate::records::terms::Limits;
use crate::state::State;

fn is_preparing(run: &Run) -> bool {
    matches!(run.phase, Phase::Preparing(_))
}

/// An agent that only waits for its review gives up its place. A rejection resumes it.
fn can_be_closed(state: &State, terminal: &Terminal) -> bool {
    let is_mid_turn =
        |program: &Program| terminal.terms.converses() && !program.is_idle() && !program.waits_for_person();
    let is_in_review =
        |run: &Run| matches!(run.phase, Phase::Review(Review { acceptance: None, .. }) | Phase::Submitted);
    terminal.stop.is_none()
        && terminal.program().is_some_and(|program| !is_mid_turn(program))
        && state.run_of(terminal).is_some_and(is_in_review)
}

pub(crate) fn ensure_room(state: &State, limits: &Limits) -> Result<(), Refusal> {
    let keeps_place = |terminal: &&Terminal| {
        let stays = terminal.is_live() && terminal.stop.is_none() && !can_be_closed(state, terminal);
        stays || terminal.launch == Some(Launch::Due) || state.run_of(terminal).is_some_and(is_preparing)
    };
    match state.terminals().filter(keeps_place).count() < limits.terminals {
        true => Ok(()),
        false => Err(Refusal::TerminalLimit(limits.terminals)),
    }
}

pub(crate) fn ensure_room_for_child(
    state: &State,
    parent: &TerminalId,
    limits: &Limits,
) -> Result<(), Refusal> {
    let key = state.terminal_named(parent).map(|parent| &parent.key);
    let is_child = |terminal: &&Terminal| {
        terminal.parent.as_ref().is_some_and(|own| own.id == *parent && own.key.as_ref() == key)
    };
    let is_at_work = |child: &&Terminal| match state.run_of(child) {
        Some(run) => run.is_unfinished() && !matches!(run.phase, Phase::Review(_) | Phase::Submitted),
        None => !matches!(child.life, Life::Ended(_)),
    };
    match state.terminals().filter(is_child).filter(is_at_work).count() < limits.children {
        true => Ok(()),
        false => Err(Refusal::ChildLimit { parent: parent.clone(), limit: limits.children }),
    }
}

pub(crate) fn settle(state: &mut State) {
    let mut lacking_seats = Vec::new();
    if !state.is_stopping {
        lacking_seats = give_turns(state);
        begin_launches(state);
    }
    seats::settle(state, lacking_seats);
}

/// Returns the runs that lack only a seat.
fn give_turns(state: &mut State) -> Vec<RunId> {
    let mut lacking_seats = Vec::new();
    for run in state.stored.runs.pick(|run| run.phase == Phase::Preparing(Preparation::Turn)) {
        let is_full = state.job_of(&run).is_some_and(|job| {
            let runs = state.open_runs(&run.tentacle).filter(|other| other.job == run.job);
            runs.filter(|other| other.is_busy()).count() >= job.parallel.unwrap_or(1)
        });
        // An agent that is running already is not kept waiting for what a person has told it.
        let is_listening = state.terminal_of(&run).is_some_and(|own| own.is_running() && own.stop.is_none());
        if is_full && !is_listening || has_busy_rival(state, &run) {
            continue;
        }
        if seats::may_start(state, &run) {
            let step = Preparation::Workspace(state.serial());
            state.stored.runs.update(&run.id, |run| run.phase = Phase::Preparing(step));
        } else {
            lacking_seats.push(run.id.clone());
        }
    }
    lacking_seats
}

/// Of the runs that have conflicted in one file, one at a time tries again: all but the first would only lose again.
fn has_busy_rival(state: &State, run: &Run) -> bool {
    let is_rival = |other: &Run| {
        other.terms.base_branch() == run.terms.base_branch()
            && other.attempts.contested.iter().any(|file| run.attempts.contested.contains(file))
    };
    let has_conflict = run.standing_remarks().any(|remark| matches!(remark.feedback, Feedback::Conflict(_)));
    has_conflict && state.stored.runs.values().any(|other| other.is_busy() && is_rival(other))
}

fn begin_launches(state: &mut State) {
    let due = state.stored.terminals.pick(|terminal| {
        terminal.launch == Some(Launch::Due) && !terminal.is_running() && !terminal.awaits_set_up()
    });
    let mut waiting = 0;
    for terminal in due {
        let live = state.terminals().filter(|other| other.is_live());
        let (taken, ending) = (live.clone().count(), live.filter(|other| other.stop.is_some()).count());
        let limit = terminal.terms.limits.terminals;
        let mut step = Preparation::Program;
        if taken < limit {
            state.stored.terminals.update(&terminal.key, |terminal| terminal.launch = Some(Launch::Begun));
        } else {
            if taken - ending + waiting >= limit {
                let spare = state.terminals().find(|other| can_be_closed(state, other));
                match spare.map(|spare| spare.key.clone()) {
                    Some(spare) => programs::stop(state, &spare, EndReason::Closed),
                    None => step = Preparation::Room,
                }
            }
            waiting += 1;
        }
        if let Some(run) = state.run_of(&terminal).filter(|run| run.phase != Phase::Preparing(step)) {
            state.stored.runs.update(&run.id.clone(), |run| run.phase = Phase::Preparing(step));
        }
    }
}
