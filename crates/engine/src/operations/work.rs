//! Starting work: one item, a swarm, or a whole list.

use octodeck_api::{self as api, Coordinator, ItemSelector, Tentacle, WorkspaceMode};
use octodeck_core::*;

use super::choices::Choices;
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::words::reasons;
use crate::{clock, lists, settings, view};

impl Engine {
    pub fn solve(&self, tentacle_id: &str, request: api::SolveRequest) -> Result<api::SolveResult> {
        let card = lists::readable(&self.host, tentacle_id)?;
        let item = select(&card.todo_items, &request.item)?;
        let choices =
            self.choices(tentacle_id, &request.options, request.workspace_mode, WorkspaceMode::Shared)?;
        let (tentacle, terms) = (TentacleId::new(tentacle_id), choices.terms.clone());
        let order = Request::Solve { tentacle, item: ItemId::new(&item.id), terms };
        let response = if request.dry_run { self.rehearse(order) } else { self.begin(&choices, order) }?;
        let Answer::Run { id, unmet } = &response.answer else {
            unreachable!("a solve is answered with its run")
        };
        let api::Run { terminal_id, tentacle_id, workspace_mode, run_id, .. } =
            response.run(id).map(|(state, run)| self.board.run(state, run))?;
        let mut warnings = choices.warnings();
        warnings.extend(unmet.iter().map(|wait| format!("It starts although {}.", reasons::wait(wait))));
        Ok(api::SolveResult {
            terminal_id,
            tentacle_id,
            item_index: item.index,
            workspace_mode,
            run_id,
            warnings,
        })
    }

    pub fn start_swarm(&self, tentacle_id: &str, request: api::SwarmRequest) -> Result<api::SwarmResult> {
        let (card, tentacle) = (lists::readable(&self.host, tentacle_id)?, TentacleId::new(tentacle_id));
        let choices =
            self.choices(tentacle_id, &request.options, request.workspace_mode, WorkspaceMode::Worktree)?;
        let (items, missing) = named_items(&card, &request);
        let surveyed = self.branch_to_survey(&choices);
        let survey =
            surveyed.as_ref().map(|base| lists::survey(&self.host, &self.board.state(), &tentacle, base));
        let order = Request::StartSwarm(SwarmOrder {
            tentacle,
            tentacle_name: card.display_name.clone(),
            items,
            coordinator: coordinating_agent(&choices.terms.agent, request.coordinator)?,
            terms: choices.terms.clone(),
            survey: survey.transpose()?.unwrap_or_default().into(),
            surveyed,
            is_dry_run: request.dry_run,
        });
        let response = if request.dry_run { self.rehearse(order) } else { self.begin(&choices, order) }?;
        let Answer::Swarm(mut plan) = response.answer else {
            unreachable!("a swarm is answered with its plan")
        };
        plan.deferred.extend(missing.into_iter().map(|index| (index, Unfit::NoSuchItem)));
        let worker = |worker: PlannedWorker| api::SwarmWorker {
            terminal_id: worker.terminal_id.to_string(),
            todo_index: worker.index,
            todo_text: worker.text,
            run_id: worker.run.map(|id| id.to_string()),
        };
        let deferred = |(todo_index, why)| api::Deferred { todo_index, reason: reasons::unfit(&why) };
        Ok(api::SwarmResult {
            tentacle_id: tentacle_id.to_owned(),
            parent_terminal_id: plan.coordinator.map(|id| id.to_string()),
            workers: plan.workers.into_iter().map(worker).collect(),
            deferred: plan.deferred.into_iter().map(deferred).collect(),
            warnings: choices.warnings(),
        })
    }

    /// The base; or the checked-out branch, in shared mode and for a base that is about to start from it.
    fn branch_to_survey(&self, choices: &Choices) -> Option<Branch> {
        let base = choices.terms.base_branch().filter(|_| choices.base_need.is_none());
        base.cloned().or_else(|| self.host.repo().ok()?.resolve_base(None).ok().map(Branch::new))
    }

    pub fn stop_swarm(&self, tentacle_id: &str) -> Result<Vec<api::Run>> {
        let response = self.request(Request::StopSwarm(TentacleId::new(tentacle_id)))?;
        let discarded = response.awaited.iter().filter_map(|awaited| match awaited {
            Awaited::CleanedUp(id) => Some(response.run(id).map(|(state, run)| self.board.run(state, run))),
            _ => None,
        });
        discarded.collect()
    }

    pub fn job(&self, tentacle_id: &str) -> Result<api::Job> {
        job_in(&self.board.state(), tentacle_id)
    }

    pub fn start_job(&self, tentacle_id: &str, request: api::StartJobRequest) -> Result<api::Job> {
        lists::readable(&self.host, tentacle_id)?;
        let choices = self.choices(
            tentacle_id,
            &request.options,
            Some(WorkspaceMode::Worktree),
            WorkspaceMode::Worktree,
        )?;
        let order = Request::StartJob(JobOrder {
            tentacle: TentacleId::new(tentacle_id),
            terms: choices.terms.clone(),
            home: self.host.repo()?.current_branch()?.map(Branch::new),
            parallel: request.parallel,
            accepts: request.accept,
            retries_failed: request.retry_failed,
            bounds: checked_bounds(&request.bounds)?,
            warnings: [choices.warnings(), job_warnings(&choices.terms, request.accept)].concat(),
        });
        let response = if request.dry_run { self.rehearse(order) } else { self.begin(&choices, order) }?;
        let mut job = job_in(&response.states[0], tentacle_id)?;
        if request.dry_run {
            job.order = self.order(&response.states[0], &TentacleId::new(tentacle_id), &choices)?;
        }
        Ok(job)
    }

    /// `state` is one in which the job has just been started.
    fn order(&self, state: &State, tentacle: &TentacleId, choices: &Choices) -> Result<Vec<api::Turn>> {
        let survey =
            self.branch_to_survey(choices).map(|base| lists::survey(&self.host, state, tentacle, &base));
        let turns = state.order_of(tentacle, &survey.transpose()?.unwrap_or_default());
        let list = state.list(tentacle).ok_or(Refusal::ListUnreadable)?;
        Ok(turns.iter().map(|turn| view::turn(turn, list)).collect())
    }

    pub fn stop_job(&self, tentacle_id: &str) -> Result<api::Job> {
        job_in(&self.request(Request::StopJob(TentacleId::new(tentacle_id)))?.states[0], tentacle_id)
    }
}

fn job_in(state: &State, tentacle_id: &str) -> Result<api::Job> {
    let tentacle = TentacleId::new(tentacle_id);
    Ok(state.stored.jobs.get(&tentacle).map(|job| view::job(state, job)).ok_or(Refusal::NoJob(tentacle))?)
}

fn checked_bounds(bounds: &api::Bounds) -> Result<Bounds> {
    let bad = |message: &str, hint: &str| Error::new(Kind::BadInput, "bad_bound", message).hint(hint);
    if bounds.max_items == Some(0) || bounds.max_cost.is_some_and(|max| !(max.is_finite() && max > 0.0)) {
        return Err(bad("A bound on items or cost must be more than 0", "Leave it out for none"));
    }
    let until = bounds.until.as_deref().map(|text| text.parse().map(clock::of)).transpose();
    let until = until.map_err(|_| bad("`until` is not a time", "Write it as 2027-01-31T07:00:00Z"))?;
    if until.is_some_and(|until| until <= clock::now()) {
        return Err(bad("The time to work until has passed", "Name a later one"));
    }
    Ok(Bounds { max_items: bounds.max_items, max_cost: bounds.max_cost, until })
}

/// What a person should know before leaving the job to itself.
fn job_warnings(terms: &Terms, accepts: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    if accepts && terms.check.is_none() {
        let and_more = if terms.reviewer.is_none() { " and unreviewed" } else { "" };
        let verb = if terms.forge.is_some() { "pushed" } else { "merged" };
        warnings.push(format!("No `check` is set, so work is {verb} untested{and_more}."));
    }
    if accepts && terms.permissions != Permissions::All && terms.converses() {
        let (permissions, agent) = (format!("{:?}", terms.permissions).to_lowercase(), &terms.agent.name);
        warnings.push(format!(
            "`permissions` is \"{permissions}\", so {agent} will stop at prompts until you answer them."
        ));
    }
    if terms
        .list_path
        .as_ref()
        .and_then(|list| list.metadata().ok())
        .is_some_and(|list| list.permissions().readonly())
    {
        warnings.push("The list is read-only, so merged items will wait for their ticks.".to_owned());
    }
    warnings
}

fn coordinating_agent(worker: &Agent, asked: Option<Coordinator>) -> Result<Agent> {
    match (asked, worker.kind) {
        (Some(Coordinator::Agent), AgentKind::Command) => {
            let error = Error::new(Kind::BadInput, "bad_coordinator", "The shell agent cannot coordinate");
            Err(error.hint("Use the built-in coordinator, or another agent"))
        }
        (Some(Coordinator::Agent), _) | (None, AgentKind::Conversing) => Ok(worker.clone()),
        // A custom program is written to do an item, and would take the coordinator's prompt for one.
        _ => Ok(settings::builtin_coordinator()),
    }
}

/// The items that a swarm's request names, if it names any, and the indices that have no item.
fn named_items(card: &Tentacle, request: &api::SwarmRequest) -> (Option<Vec<ItemId>>, Vec<usize>) {
    let indices = request.todo_item_indices.iter().flatten().copied();
    let (present, missing): (Vec<_>, Vec<_>) = indices.partition(|index| *index < card.todo_items.len());
    let ids = present.into_iter().map(|index| &card.todo_items[index].id).chain(&request.todo_item_ids);
    // A script whose selection came out empty does not mean everything.
    let is_named = request.todo_item_indices.is_some() || !request.todo_item_ids.is_empty();
    (is_named.then(|| ids.map(ItemId::new).collect()), missing)
}

pub(super) fn select<'a>(items: &'a [api::Item], selector: &ItemSelector) -> Result<&'a api::Item> {
    use octodeck_tentacles::Error::{ItemGone, NoItemAt, NoSelector};
    let item = match (&selector.item_id, selector.item_index) {
        (Some(id), _) => items.iter().find(|item| item.id == *id).ok_or(ItemGone),
        (None, Some(index)) => items.get(index).ok_or(NoItemAt { index, total: items.len() }),
        (None, None) => Err(NoSelector),
    };
    Ok(item?)
}
