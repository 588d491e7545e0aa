//! Swarms: several runs of one tentacle under a coordinator.

use std::collections::BTreeSet;

use octodeck_api::{
    Coordinator, Deferred, Item, ItemSelector, Role, Run, RunState, SwarmRequest, SwarmResult, SwarmWorker,
    Tentacle, WorkspaceMode,
};
use octodeck_prompts::SwarmMember;
use octodeck_tentacles::schedule::{self, Needs};
use uuid::Uuid;

use crate::Engine;
use crate::error::{Error, Kind, Result};
use crate::messages::DAEMON;
use crate::project::ensure_can_take;
use crate::runs::launch::{Terms, select};
use crate::runs::machine::Transition;
use crate::runs::record::RunRecord;
use crate::state::State;
use crate::terminals::record::{BUILTIN, TerminalRecord};

/// So much of a worker's summary goes into a message to its coordinator.
const MAX_SUMMARY_CHARS: usize = 4000;

impl Engine {
    pub fn start_swarm(&self, tentacle_id: &str, request: SwarmRequest) -> Result<SwarmResult> {
        let card = self.readable_list(tentacle_id)?;
        self.lock().ensure_no_swarm(tentacle_id)?;
        let terms = self.terms(&request.options, request.workspace_mode, WorkspaceMode::Worktree)?;
        let coordinator = self.coordinating_agent(&terms, request.coordinator)?;
        let (items, deferred) = self.choose_items(&card, &request, &terms)?;
        let parent_name = format!("{tentacle_id}-swarm-parent");
        let mut result = SwarmResult {
            tentacle_id: tentacle_id.to_owned(),
            parent_terminal_id: None,
            workers: Vec::new(),
            deferred,
            warnings: Vec::new(),
        };
        let worker = |item: &Item, terminal_id, run_id| SwarmWorker {
            terminal_id,
            todo_index: item.index,
            todo_text: item.text.clone(),
            run_id,
        };
        if request.dry_run {
            let state = self.lock();
            let id = |item: &Item| state.free_terminal_id(&format!("{tentacle_id}-swarm-{}", item.index));
            result.workers = items.iter().map(|item| worker(item, id(item), None)).collect();
            result.parent_terminal_id = (items.len() > 1).then_some(parent_name);
            return Ok(result);
        }
        if items.is_empty() {
            return Err(nothing_to_start(&result.deferred));
        }
        self.make_base(&request.options)?;
        self.remove_finished_coordinators(tentacle_id)?;
        self.make_room();

        let swarm_id = Uuid::new_v4().to_string();
        let mut state = self.lock();
        state.ensure_saved()?;
        state.ensure_no_swarm(tentacle_id)?;
        state.ensure_room(&self.settings())?;
        items.iter().try_for_each(|item| state.ensure_unclaimed(&card, item))?;
        result.parent_terminal_id = (items.len() > 1).then(|| state.claim_terminal_id(&parent_name));
        for item in &items {
            let run = &mut state.queue_run(&card, item, "swarm", &terms).run;
            run.swarm_id = Some(swarm_id.clone());
            run.parent_terminal_id.clone_from(&result.parent_terminal_id);
            result.workers.push(worker(item, run.terminal_id.clone(), Some(run.run_id.clone())));
        }
        let Some(parent_id) = &result.parent_terminal_id else {
            let run_id = result.workers[0].run_id.as_deref().unwrap_or_default();
            state.start_run(run_id)?;
            drop(state);
            return self.until_started(run_id).map(|_| result.clone());
        };
        let mut parent = TerminalRecord::new(parent_id, tentacle_id, &coordinator, Role::Coordinator);
        parent.snapshot.tentacle_name = format!("{} (coordinator)", card.display_name);
        parent.swarm_id = Some(swarm_id);
        let key = parent.key.clone();
        state.terminals.insert(key.clone(), parent);
        drop(state);
        self.start_coordinator(&key)?;
        Ok(result)
    }

    /// If it cannot start, its swarm is called off.
    pub(crate) fn start_coordinator(&self, key: &str) -> Result<()> {
        let Some(terminal) = self.lock().terminals.get(key).cloned() else { return Ok(()) };
        let swarm_id = terminal.swarm_id.as_deref().unwrap_or_default();
        let started = self
            .coordinator_prompt(&terminal, swarm_id)
            .and_then(|prompt| self.start_registered(key, Some(&prompt)));
        if started.is_err() {
            self.lock().discard_queued(swarm_id);
            self.remove_terminal(key)?;
        }
        started
    }

    fn coordinator_prompt(&self, terminal: &TerminalRecord, swarm_id: &str) -> Result<String> {
        let runs: Vec<Run> = self.lock().swarm_runs(swarm_id).map(|record| record.run.clone()).collect();
        let members: Vec<_> = runs
            .iter()
            .map(|run| SwarmMember { terminal_id: &run.terminal_id, item_text: &run.item_text })
            .collect();
        let settings = self.settings();
        self.with_area(&terminal.snapshot.tentacle_id, |area| {
            Ok(self.prompts().coordinator_prompt(&octodeck_prompts::Coordinator {
                area,
                terminal_id: terminal.id(),
                workers: &members,
                base_branch: runs.first().and_then(|run| run.base_branch.as_deref()),
                check: settings.check.as_deref(),
                max_children: settings.max_children,
            })?)
        })
    }

    fn coordinating_agent(&self, terms: &Terms, asked: Option<Coordinator>) -> Result<String> {
        match (asked, terms.agent.as_str()) {
            (Some(Coordinator::Agent), "shell") => {
                let error =
                    Error::new(Kind::BadInput, "bad_coordinator", "The shell agent cannot coordinate");
                Err(error.hint("Use the built-in coordinator, or another agent"))
            }
            (Some(Coordinator::Builtin), _) | (None, "shell") => Ok(BUILTIN.to_owned()),
            // A custom program is written to do an item, and would take the coordinator's prompt for one.
            (None, name) if self.reports_by_exit(name) => Ok(BUILTIN.to_owned()),
            (_, name) => Ok(name.to_owned()),
        }
    }

    /// The items to start, in file order, and why each other candidate is not among them.
    fn choose_items<'a>(
        &self,
        card: &'a Tentacle,
        request: &SwarmRequest,
        terms: &Terms,
    ) -> Result<(Vec<&'a Item>, Vec<Deferred>)> {
        let items = &card.todo_items;
        let mut named: BTreeSet<usize> = request.todo_item_indices.iter().flatten().copied().collect();
        for id in &request.todo_item_ids {
            named.insert(select(items, &ItemSelector { item_id: Some(id.clone()), item_index: None })?.index);
        }
        // A script whose selection came out empty does not mean everything.
        let is_named = request.todo_item_indices.is_some() || !named.is_empty();
        let candidates = if is_named { named.into_iter().collect() } else { schedule::outermost_open(items) };
        let (agent, needs, limit) = (
            self.agent_on(terms.runner.as_deref(), Some(&terms.agent))?,
            Needs::new(items),
            self.settings().max_children,
        );
        let (mut chosen, mut deferred) = (Vec::<&Item>::new(), Vec::new());
        for index in candidates {
            let obstacle = |item: &Item| {
                let outer = || {
                    schedule::ancestors(items, index)
                        .find(|outer| chosen.iter().any(|item| item.index == *outer))
                };
                (item.done.then(|| "It is done.".to_owned()))
                    .or_else(|| {
                        (chosen.len() >= limit)
                            .then(|| format!("The swarm is full: max_children is {limit}."))
                    })
                    .or_else(|| {
                        outer().map(|outer| format!("It is part of item {outer}, whose worker does it."))
                    })
                    .or_else(|| self.lock().ensure_unclaimed(card, item).err().map(|error| error.to_string()))
                    .or_else(|| needs.unmet(index))
                    .or_else(|| ensure_can_take(&agent, item).err().map(|error| error.in_full()))
                    .or_else(|| self.already_merged(card, item, terms).filter(|_| !is_named))
            };
            match items.get(index).map(|item| (item, obstacle(item))) {
                Some((item, None)) => chosen.push(item),
                Some((_, Some(reason))) => deferred.push(Deferred { todo_index: index, reason }),
                None => {
                    deferred.push(Deferred { todo_index: index, reason: "There is no such item.".to_owned() })
                }
            }
        }
        Ok((chosen, deferred))
    }

    /// Says so if the item's accepted work is in the base, as when a checkout undid its tick.
    pub(crate) fn already_merged(&self, card: &Tentacle, item: &Item, terms: &Terms) -> Option<String> {
        let commit = {
            let state = self.lock();
            let is_for_item = |run: &&Run| run.item_id == item.id && run.tentacle_id == card.tentacle_id;
            state
                .runs
                .iter()
                .rev()
                .map(|record| &record.run)
                .filter(is_for_item)
                .find_map(|run| run.merged_commit.clone())?
        };
        let repo = self.repo().ok()?;
        let base = terms.base_branch.clone().or_else(|| repo.resolve_base(None).ok())?;
        repo.is_ancestor(&commit, &repo.tip(&base).ok()?).ok()?.then(|| {
            format!("Its work is already in {base}, as {commit:.10}. Tick it, or solve it by its index to do it again.")
        })
    }

    fn remove_finished_coordinators(&self, tentacle_id: &str) -> Result<()> {
        let keys: Vec<String> = {
            let state = self.lock();
            state.ensure_no_swarm(tentacle_id)?;
            state.coordinators(tentacle_id).map(|terminal| terminal.key.clone()).collect()
        };
        keys.iter().try_for_each(|key| self.remove_terminal(key).map(drop))
    }

    pub fn stop_swarm(&self, tentacle_id: &str) -> Result<Vec<Run>> {
        let mut state = self.lock();
        let coordinators: Vec<_> = state
            .coordinators(tentacle_id)
            .filter(|terminal| terminal.is_running())
            .map(|terminal| terminal.key.clone())
            .collect();
        let mut run_ids: Vec<_> =
            state.unfinished_swarm(tentacle_id).map(|record| record.run.run_id.clone()).collect();
        if coordinators.is_empty() && run_ids.is_empty() {
            let error =
                Error::new(Kind::NotFound, "no_swarm", format!("{tentacle_id} has no unfinished swarm"));
            return Err(error.hint("`octodeck runs` shows what is running"));
        }
        run_ids.retain(|run_id| {
            state.runs.get(run_id).is_some_and(|record| record.run.state != RunState::Merging)
                && state
                    .transition_if_due(run_id, Transition::Discard(Some("Its swarm was stopped.".to_owned())))
        });
        drop(state);
        for key in coordinators {
            self.end_terminal(&key, octodeck_api::LifecycleReason::OperatorStop)?;
        }
        run_ids.iter().map(|run_id| self.finish_discarding(run_id)).collect()
    }
}

fn nothing_to_start(deferred: &[Deferred]) -> Error {
    let (message, hint) = match deferred.first() {
        Some(first) => ("No item can start now", format!("Item {}: {}", first.todo_index, first.reason)),
        None => (
            "The list has no open items",
            "Add one, or name optional and in-progress items by their indices".to_owned(),
        ),
    };
    Error::new(Kind::BadInput, "nothing_to_start", message).hint(hint)
}

impl State {
    pub(crate) fn swarm_runs<'a>(&'a self, swarm_id: &'a str) -> impl Iterator<Item = &'a RunRecord> {
        self.runs.iter().filter(move |record| record.run.swarm_id.as_deref() == Some(swarm_id))
    }

    fn unfinished_swarm<'a>(&'a self, tentacle_id: &'a str) -> impl Iterator<Item = &'a RunRecord> {
        self.open_runs(tentacle_id).filter(|record| record.is_unfinished() && record.run.swarm_id.is_some())
    }

    fn coordinators<'a>(&'a self, tentacle_id: &'a str) -> impl Iterator<Item = &'a TerminalRecord> {
        self.terminals.iter().filter(move |terminal| {
            terminal.swarm_id.is_some() && terminal.snapshot.tentacle_id == tentacle_id
        })
    }

    fn ensure_no_swarm(&self, tentacle_id: &str) -> Result<()> {
        let runs: Vec<&Run> = self.unfinished_swarm(tentacle_id).map(|record| &record.run).collect();
        let Some(first) = runs.first() else { return Ok(()) };
        let mut error =
            Error::new(Kind::Conflict, "swarm_running", format!("{tentacle_id} has an unfinished swarm"))
                .hint("Accept or discard its runs, or stop it with `octodeck swarm --stop`");
        error.body.existing_swarm_ids =
            first.parent_terminal_id.iter().chain(runs.iter().map(|run| &run.terminal_id)).cloned().collect();
        Err(error)
    }

    pub(crate) fn discard_queued(&mut self, swarm_id: &str) {
        let queued = self.swarm_runs(swarm_id).filter(|record| record.run.state == RunState::Queued);
        for run_id in queued.map(|record| record.run.run_id.clone()).collect::<Vec<_>>() {
            self.transition_if_due(
                &run_id,
                Transition::Discard(Some("Its coordinator ended before starting it.".to_owned())),
            );
        }
    }

    /// Messages the run's coordinator when the run has come to a state that it must know of.
    pub(crate) fn tell_coordinator(&mut self, run: &Run) {
        let is_parent =
            |terminal: &&TerminalRecord| run.swarm_id.is_some() && terminal.swarm_id == run.swarm_id;
        let Some(parent) = self.terminals.iter().find(is_parent).filter(|parent| parent.is_running()) else {
            return;
        };
        let reason = run.reason.as_deref().unwrap_or_default();
        let text = match run.state {
            RunState::Review if run.reason.is_none() => {
                let summary: String =
                    run.summary.as_deref().unwrap_or("No summary.").chars().take(MAX_SUMMARY_CHARS).collect();
                format!("DONE: {summary}")
            }
            RunState::Review => format!("Needs a person: {reason}"),
            RunState::Blocked => format!("BLOCKED: {reason}"),
            RunState::Failed => format!("FAILED: {reason}"),
            RunState::Accepted => format!("{} is accepted, and its item is ticked.", run.terminal_id),
            RunState::Discarded => format!("{} was discarded. {reason}", run.terminal_id),
            _ => return,
        };
        let from = if matches!(run.state, RunState::Accepted | RunState::Discarded) {
            DAEMON
        } else {
            &run.terminal_id
        };
        let key = parent.key.clone();
        self.post(from, &key, text.trim_end().to_owned());
    }
}
