//! The one rule for whether an item may be given to a worker, by solve, swarm or job.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::{attempts, holds, names, places};
use crate::input::{Answer, Awaited, Reply};
use crate::records::ids::{ItemId, RunId, TentacleId};
use crate::records::list::{Item, List, Survey, Task, ancestors};
use crate::records::reasons::{Refusal, Status, Unfit};
use crate::records::run::{Attempts, Entry, Phase, Run, Workspace};
use crate::records::schedule::{Progress, Schedule};
use crate::records::terms::{Agent, AgentKind, Terms};
use crate::state::State;

pub(crate) fn admit(state: &State, tentacle: &TentacleId, item: &Item, terms: &Terms) -> Result<(), Unfit> {
    if item.done {
        return Err(Unfit::Done);
    }
    ensure_unclaimed(state, tentacle, item)?;
    ensure_agent_can_take(item, terms)
}

/// With the agent that the item names, or else with that of the terms.
pub(crate) fn ensure_agent_can_take(item: &Item, terms: &Terms) -> Result<(), Unfit> {
    let agent = terms.agent_for(item).or(item.for_person.then_some(&terms.agent));
    ensure_fits(item, agent.ok_or_else(|| Unfit::UnknownAgent(item.agent.clone().unwrap_or_default()))?)
}

pub(crate) fn ensure_fits(item: &Item, agent: &Agent) -> Result<(), Unfit> {
    if item.for_person {
        return Err(Unfit::ForPerson);
    }
    if item.text.chars().count() > octodeck_todo::MAX_TEXT_CHARS {
        return Err(Unfit::TooLong);
    }
    let lacks_command =
        agent.kind == AgentKind::Command && octodeck_todo::shell_command(&item.text).is_none();
    if lacks_command { Err(Unfit::NoCommand) } else { Ok(()) }
}

/// No unfinished run may have this item, an item that it is part of, or a part of it.
pub(crate) fn ensure_unclaimed(state: &State, tentacle: &TentacleId, item: &Item) -> Result<(), Unfit> {
    let Some(list) = state.list(tentacle) else { return Ok(()) };
    let is_within =
        |inner: &Item, outer: &Item| ancestors(list.items(), inner.index).any(|index| index == outer.index);
    let has_claim = |run: &&Run| {
        let is_part = |given: &Item| list.get(&given.id).is_some_and(|theirs| is_within(theirs, item));
        let is_whole = || list.get(run.item_id()).is_some_and(|theirs| is_within(item, theirs));
        run.is_unfinished() && (run.task.covers(&item.id) || run.task.items().any(is_part) || is_whole())
    };
    let Some(run) = state.open_runs(tentacle).find(has_claim) else { return Ok(()) };
    Err(Unfit::Taken { by: run.terminal_id.clone(), is_same_item: *run.item_id() == item.id })
}

/// The items, with those ticked whose work the base has, and those that are no part of the list on it.
pub(crate) fn as_on_base<'a>(list: &'a List, survey: &Survey) -> Cow<'a, [Item]> {
    let mut items = Cow::Borrowed(list.items());
    let foreign = survey.visit.iter().flat_map(|visit| &visit.foreign);
    for item in survey.merged.iter().chain(foreign).filter_map(|id| list.get(id)) {
        items.to_mut()[item.index].done = true;
    }
    items
}

/// The order for items that start by name or in a swarm: that of a list that is run in parallel.
pub(crate) fn schedule<'a>(state: &State, tentacle: &TentacleId, items: &'a [Item]) -> Schedule<'a> {
    let aside: HashSet<_> =
        state.open_runs(tentacle).filter(|run| holds::is_aside(run)).map(Run::item_id).collect();
    Schedule::new(
        items,
        true,
        |item| if aside.contains(&item.id) { Progress::Aside } else { Progress::NotStarted },
    )
}

pub(crate) fn readable_list(state: &State, tentacle: &TentacleId) -> Result<Arc<List>, Refusal> {
    state.list(tentacle).cloned().ok_or(Refusal::ListUnreadable)
}

/// Makes a queued run of an admitted item. `kind` is the middle of its terminal's id.
pub(crate) fn queue(
    state: &mut State,
    tentacle: &TentacleId,
    task: Task,
    kind: &str,
    terms: &Arc<Terms>,
    fill_in: impl FnOnce(&mut Run),
) -> RunId {
    let (id, item) = (RunId::new(state.fresh_id()), &task.item);
    let terms = match terms.agent_for(item).filter(|agent| **agent != terms.agent) {
        Some(agent) => Arc::new(Terms { agent: agent.clone(), ..Terms::clone(terms) }),
        None => terms.clone(),
    };
    let branch = terms.base.as_ref().map(|base| names::branch(base, &item.text, &id));
    let mut run = Run {
        id: id.clone(),
        position: state.serial(),
        tentacle: tentacle.clone(),
        terms,
        job: None,
        swarm: None,
        terminal_id: names::claim(state, &format!("{tentacle}-{kind}-{}", item.index)),
        task: Arc::new(task),
        terminal: None,
        workspace: Workspace {
            branch,
            start: None,
            is_set_up: false,
            renewal: None,
            passed: None,
            may_have_landed: false,
        },
        phase: Phase::Queued { is_overlooked: false },
        attempts: Attempts::default(),
        report: None,
        summary: None,
        work: None,
        verdict: None,
        appraisals: Default::default(),
        reverts: None,
        submission: None,
        conflicts_with: Vec::new(),
        is_detached: false,
        started_at: None,
        timeline: vec![Entry { at: state.now, status: Status::Queued, reason: None }],
    };
    fill_in(&mut run);
    state.stored.runs.insert(id.clone(), run);
    id
}

/// A person has named the item, so it starts even out of order, or if the base has its work.
pub(crate) fn solve(
    state: &mut State,
    tentacle: &TentacleId,
    item: &ItemId,
    terms: &Arc<Terms>,
) -> Result<Reply, Refusal> {
    state.ensure_can_take_work()?;
    let list = readable_list(state, tentacle)?;
    let item = list.get(item).ok_or(Refusal::ItemGone)?;
    admit(state, tentacle, item, terms).map_err(|why| Refusal::Unfit { index: item.index, why })?;
    places::ensure_room(state, &terms.limits)?;
    let on_base = state.survey(tentacle).filter(|(base, _)| Some(base) == terms.base_branch());
    let items = on_base.map_or(Cow::Borrowed(list.items()), |(_, survey)| as_on_base(&list, survey));
    let unmet = schedule(state, tentacle, &items).wait_of(&list.task(item));
    let id = queue(state, tentacle, list.task(item), "todo", terms, |_| {});
    attempts::begin(state, &id, None);
    Ok(Reply { awaited: vec![Awaited::RunStarted(id.clone())], answer: Answer::Run { id, unmet } })
}
