//! Swarms: several runs of one tentacle under a coordinator.

use std::sync::Arc;

use super::advisers::IDLE_GRACE;
use super::{admission, attempts, closing, mail, names, places, programs, review};
use crate::input::{Answer, Authority, Awaited, PlannedWorker, Reply, SwarmOrder, SwarmPlan};
use crate::records::ids::{RunId, SwarmId, TentacleId, TerminalId, Timestamp};
use crate::records::list::{Item, List, ancestors};
use crate::records::message::{Content, Sender};
use crate::records::reasons::{Action, Dismissal, Refusal, Status, Unfit};
use crate::records::run::{Ending, Membership, Phase, Run};
use crate::records::schedule;
use crate::records::terminal::{EndReason, Purpose, Terminal};
use crate::records::terms::Terms;
use crate::state::State;

fn unfinished<'a>(state: &'a State, tentacle: &'a TentacleId) -> impl Iterator<Item = &'a Run> + Clone {
    state.open_runs(tentacle).filter(|run| run.is_unfinished() && run.swarm.is_some())
}

fn coordinators(state: &State, tentacle: &TentacleId) -> Vec<Arc<Terminal>> {
    state.stored.terminals.pick(|it| it.swarm().is_some() && it.tentacle == *tentacle && !it.is_removed())
}

pub(crate) fn start(state: &mut State, order: &SwarmOrder) -> Result<Reply, Refusal> {
    let SwarmOrder { tentacle, terms, .. } = order;
    let list = admission::readable_list(state, tentacle)?;
    if let Some(first) = unfinished(state, tentacle).next() {
        let coordinator = first.swarm.iter().filter_map(|swarm| swarm.coordinator.clone());
        let terminals =
            coordinator.chain(unfinished(state, tentacle).map(|run| run.terminal_id.clone())).collect();
        return Err(Refusal::SwarmRunning { tentacle: tentacle.clone(), terminals });
    }
    let (items, deferred) = choose(state, order, &list)?;
    let mut plan = SwarmPlan { deferred, ..SwarmPlan::default() };
    let coordinator_id = format!("{tentacle}-swarm-parent");
    let planned = |item: &Item, terminal_id, run| PlannedWorker {
        terminal_id,
        index: item.index,
        text: item.text.clone(),
        run,
    };
    if order.is_dry_run {
        let id = |item: &Item| names::first_free(state, &format!("{tentacle}-swarm-{}", item.index));
        plan.workers = items.iter().map(|item| planned(item, id(item), None)).collect();
        plan.coordinator = (items.len() > 1).then(|| TerminalId::new(coordinator_id));
        return Ok(Reply::now(Answer::Swarm(plan)));
    }
    if items.is_empty() {
        return Err(Refusal::NothingToStart(plan.deferred.first().cloned()));
    }
    state.ensure_can_take_work()?;
    dismiss_coordinators(state, tentacle);
    places::ensure_room(state, &terms.limits)?;

    plan.coordinator = (items.len() > 1).then(|| names::claim(state, &coordinator_id));
    let swarm = Membership { id: SwarmId::new(state.fresh_id()), coordinator: plan.coordinator.clone() };
    let mut awaited = Vec::new();
    for item in items {
        let join = |run: &mut Run| run.swarm = Some(swarm.clone());
        let id = admission::queue(state, tentacle, list.task(item), "swarm", terms, join);
        plan.workers.push(planned(item, state.run(&id)?.terminal_id.clone(), Some(id.clone())));
        if swarm.coordinator.is_none() {
            attempts::begin(state, &id, None);
            awaited.push(Awaited::RunStarted(id));
        }
    }
    if let Some(id) = swarm.coordinator {
        let terms = Arc::new(Terms { agent: order.coordinator.clone(), runner: None, ..Terms::clone(terms) });
        let name = |terminal: &mut Terminal| terminal.name = format!("{} (coordinator)", order.tentacle_name);
        let purpose = Purpose::Coordinator(swarm.id);
        let key = programs::register(state, id, tentacle.clone(), purpose, terms.clone(), None, name);
        programs::start(state, &key, terms);
        awaited.push(Awaited::TerminalReady(key));
    }
    Ok(Reply { answer: Answer::Swarm(plan), awaited })
}

/// Those of earlier swarms give up their id at once, and go.
fn dismiss_coordinators(state: &mut State, tentacle: &TentacleId) {
    for Terminal { key, id, .. } in coordinators(state, tentacle).iter().map(Arc::as_ref) {
        let id = TerminalId::new(format!("{id}-{key}"));
        state.stored.terminals.update(key, |terminal| terminal.id = id);
        programs::remove(state, key);
    }
}

type Choice<'a> = (Vec<&'a Item>, Vec<(usize, Unfit)>);

/// The items to start, in file order, and why each other candidate is not among them.
fn choose<'a>(state: &State, order: &SwarmOrder, list: &'a List) -> Result<Choice<'a>, Refusal> {
    let SwarmOrder { tentacle, terms, survey, .. } = order;
    let index_of = |id| list.get(id).map(|item| item.index).ok_or(Refusal::ItemGone);
    let mut candidates = match &order.items {
        Some(named) => named.iter().map(index_of).collect::<Result<_, _>>()?,
        None => schedule::outermost_open(list.items()),
    };
    candidates.sort_unstable();
    candidates.dedup();
    let on_base = admission::as_on_base(list, survey);
    let schedule = admission::schedule(state, tentacle, &on_base);
    let (mut chosen, mut deferred) = (Vec::<&Item>::new(), Vec::new());
    for item in candidates.into_iter().map(|index| &list.items()[index]) {
        let is_chosen = |index: &usize| chosen.iter().any(|other| other.index == *index);
        let merged_on =
            order.surveyed.clone().filter(|_| order.items.is_none() && survey.merged.contains(&item.id));
        let unfit = (!item.done && chosen.len() >= terms.limits.children)
            .then_some(Unfit::SwarmFull(terms.limits.children))
            .or_else(|| {
                ancestors(list.items(), item.index).find(is_chosen).filter(|_| !item.done).map(Unfit::PartOf)
            })
            .or_else(|| admission::admit(state, tentacle, item, terms).err())
            .or_else(|| merged_on.map(Unfit::AlreadyMerged))
            .or_else(|| schedule.wait_of(&list.task(item)).map(Unfit::Waits));
        match unfit {
            None => chosen.push(item),
            Some(why) => deferred.push((item.index, why)),
        }
    }
    Ok((chosen, deferred))
}

/// Safe to repeat.
pub(crate) fn start_run(state: &mut State, id: &RunId, by: &Authority) -> Result<Reply, Refusal> {
    let run = state.run(id)?;
    review::ensure_may_direct(by, run)?;
    if !matches!(run.phase, Phase::Queued { .. }) {
        return state
            .terminal_of(run)
            .map(|_| Reply::default())
            .ok_or_else(|| run.wrong_state(Action::Start));
    }
    state.ensure_can_take_work()?;
    places::ensure_room(state, &run.terms.limits)?;
    if let Some(parent) = run.swarm.as_ref().and_then(|swarm| swarm.coordinator.as_ref()) {
        places::ensure_room_for_child(state, parent, &run.terms.limits)?;
    }
    attempts::begin(state, id, None);
    Ok(Reply::after([Awaited::RunStarted(id.clone())]))
}

/// Runs that have been accepted are left to merge.
pub(crate) fn stop(state: &mut State, tentacle: &TentacleId) -> Result<Reply, Refusal> {
    let mut coordinators = coordinators(state, tentacle);
    coordinators.retain(|terminal| terminal.is_live() || terminal.launch.is_some());
    let is_accepted = |run: &Run| run.status() == Status::Merging || run.pull().is_some();
    let runs: Vec<_> = unfinished(state, tentacle).map(|run| (run.id.clone(), is_accepted(run))).collect();
    if coordinators.is_empty() && runs.is_empty() {
        return Err(Refusal::NoSwarm(tentacle.clone()));
    }
    let mut awaited = Vec::new();
    for (id, _) in runs.iter().filter(|(_, is_accepted)| !is_accepted) {
        awaited.extend(closing::discard(state, id, Dismissal::SwarmStopped)?);
    }
    for terminal in coordinators {
        programs::stop(state, &terminal.key, EndReason::Stopped);
        awaited.push(Awaited::ended(&terminal));
    }
    Ok(Reply::after(awaited))
}

/// When a coordinator will have idled for so long, with nothing to wake it, that its runs need a person.
fn overlooked_from(state: &State, coordinator: &Terminal) -> Option<Timestamp> {
    let mut runs = state.swarm_runs(coordinator.swarm()?);
    let is_idle =
        coordinator.terms.converses() && coordinator.program()?.is_idle() && !runs.any(Run::is_busy);
    let grace = IDLE_GRACE.min(coordinator.terms.limits.stall);
    state.watches.get(&coordinator.key).filter(|_| is_idle).map(|watch| watch.since + grace)
}

pub(crate) fn is_asleep(state: &State, coordinator: &Terminal) -> bool {
    overlooked_from(state, coordinator).is_some_and(|from| from <= state.now)
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.terminals().filter_map(|terminal| overlooked_from(state, terminal))
}

/// Runs that no coordinator is left to start.
pub(crate) fn discard_orphans(state: &mut State) {
    for run in state.stored.runs.pick(|run| matches!(run.phase, Phase::Queued { .. })) {
        let swarm = run.swarm.as_ref().map(|swarm| &swarm.id);
        if !state.terminals().any(|it| it.swarm() == swarm && (it.is_live() || it.launch.is_some())) {
            closing::close(state, &run.id, Ending::Discarded(Dismissal::CoordinatorEnded));
        }
    }
}

pub(crate) fn settle(state: &mut State, before: &State) {
    for coordinator in state.stored.terminals.pick(|terminal| terminal.swarm().is_some()) {
        let Some(swarm) = coordinator.swarm() else { continue };
        let is_overlooked = is_asleep(state, &coordinator);
        for run in state.stored.runs.pick(|run| run.swarm.as_ref().is_some_and(|own| own.id == *swarm)) {
            if run.phase == (Phase::Queued { is_overlooked: !is_overlooked }) {
                state.stored.runs.update(&run.id, |run| run.phase = Phase::Queued { is_overlooked });
            }
            let is_news = |old: &Run| {
                (old.status(), old.change()) != (run.status(), run.change()) || old.is_under_review()
            };
            if coordinator.is_running() && !run.is_under_review() && before.run(&run.id).is_ok_and(is_news) {
                tell(state, &coordinator, &run);
            }
        }
    }
}

fn tell(state: &mut State, coordinator: &Terminal, run: &Run) {
    let from = match run.status() {
        Status::Review | Status::Blocked | Status::Failed => Sender::Terminal(run.terminal_id.clone()),
        Status::Submitted | Status::Accepted | Status::Discarded => Sender::Daemon,
        _ => return,
    };
    let (status, reason, summary) = (run.status(), run.reason(), run.summary.clone());
    mail::post(
        state,
        from,
        &coordinator.key,
        Content::RunNews { run: run.terminal_id.clone(), status, reason, summary },
    );
}
