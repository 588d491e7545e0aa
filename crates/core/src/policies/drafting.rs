//! The planner: an agent that turns a goal into a draft, until a person approves that.

use std::sync::Arc;

use super::{advisers, mail, places, programs};
use crate::input::{Answer, Awaited, PlanOrder, Reply};
use crate::records::ids::TerminalKey;
use crate::records::message::{Content, Sender};
use crate::records::planning::{Course, Draft, Planning};
use crate::records::reasons::{Absence, Refusal};
use crate::records::terminal::{EndReason, Purpose, Terminal};
use crate::state::State;

const MAX_NAME_CHARS: usize = 60;

pub(crate) fn start(state: &mut State, order: PlanOrder) -> Result<Reply, Refusal> {
    let PlanOrder { tentacle, planning, terms, start } = order;
    state.ensure_can_take_work()?;
    places::ensure_room(state, &terms.limits)?;
    let goal: String =
        planning.goal.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_NAME_CHARS).collect();
    let (id, name) = (format!("{tentacle}-planner"), format!("Plan: {goal}"));
    let purpose = |worktree| Purpose::Planner { planning: Arc::new(planning), worktree };
    let key =
        advisers::start(state, (&id, name), tentacle, (terms, start), purpose).ok_or(Refusal::NoPlan)?;
    Ok(Reply { awaited: vec![Awaited::TerminalReady(key.clone())], answer: Answer::Terminal(key) })
}

fn open_planning<'a>(state: &'a mut State, key: &TerminalKey) -> Result<&'a mut Planning, Refusal> {
    match state.terminal_mut(key)? {
        Terminal { purpose: Purpose::Planner { planning, .. }, .. } if planning.course != Course::Closed => {
            Ok(Arc::make_mut(planning))
        }
        _ => Err(Refusal::NoPlan),
    }
}

/// `replaces` is the version that a person has edited.
pub(crate) fn take_draft(
    state: &mut State,
    key: &TerminalKey,
    draft: Draft,
    replaces: Option<u32>,
) -> Result<Reply, Refusal> {
    state.storage_fault.clone().map_or(Ok(()), |fault| Err(Refusal::CannotSave(fault)))?;
    let planning = open_planning(state, key)?;
    if replaces.is_some_and(|version| version != planning.version) {
        return Err(Refusal::DraftChanged);
    }
    (planning.draft, planning.version, planning.course) =
        (Some(draft), planning.version + 1, Course::Proposed);
    Ok(Reply::default())
}

/// It is also how a person answers a question, and starts a planner again that has ended.
pub(crate) fn revise(state: &mut State, key: &TerminalKey, request: String) -> Result<Reply, Refusal> {
    state.ensure_can_take_work()?;
    let planning = open_planning(state, key)?;
    planning.requests.push(request.clone());
    planning.course = Course::Drafting;
    let (draft, terminal) = (planning.draft.clone(), state.terminal(key)?);
    let terms = terminal.terms.clone();
    if terms.converses() && terminal.is_live() && terminal.stop.is_none() {
        mail::post(state, Sender::Person, key, Content::Revision { request, draft });
    } else if terminal.launch.is_none() {
        programs::stop(state, key, EndReason::Closed);
        programs::start(state, key, terms);
    }
    Ok(Reply::default())
}

/// Its items are in their list by now.
pub(crate) fn approve(state: &mut State, key: &TerminalKey) -> Result<Reply, Refusal> {
    open_planning(state, key)?;
    programs::remove(state, key);
    Ok(Reply::default())
}

pub(crate) fn give_up(state: &mut State, key: &TerminalKey, absence: Absence) {
    let is_drafting =
        |it: &Terminal| it.launch.is_none() && it.planning().is_some_and(|it| it.course == Course::Drafting);
    if state.terminal(key).is_ok_and(is_drafting)
        && let Ok(planning) = open_planning(state, key)
    {
        planning.course = Course::Abandoned(absence);
        programs::stop(state, key, EndReason::Closed);
    }
}

pub(crate) fn settle(state: &mut State) {
    let is_drafting = |it: &Terminal| it.planning().is_some_and(|it| it.course == Course::Drafting);
    for Terminal { key, .. } in state.stored.terminals.pick(is_drafting).iter().map(Arc::as_ref) {
        advisers::absence(state, key).into_iter().for_each(|absence| give_up(state, key, absence));
    }
}
