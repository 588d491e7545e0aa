//! What a new run takes: its item, a place under the limits, and a terminal with a free id.

use octodeck_api::{Item, Role, Run, RunState, Tentacle, TimelineEntry, WorkspaceMode};
use octodeck_project::Settings;
use octodeck_tentacles::schedule;
use uuid::Uuid;

use super::launch::Terms;
use super::machine::Transition;
use super::record::{RunRecord, Task};
use crate::clock;
use crate::error::{Error, Kind, Result};
use crate::state::State;
use crate::terminals::record::TerminalRecord;

impl State {
    /// The unfinished run that has this item, an item that it is part of, or a part of it.
    pub(crate) fn claimant<'a>(&'a self, card: &'a Tentacle, item: &Item) -> Option<&'a RunRecord> {
        let items = &card.todo_items;
        let is_within =
            |inner: usize, outer: usize| schedule::ancestors(items, inner).any(|index| index == outer);
        self.open_runs(&card.tentacle_id).filter(|record| record.is_unfinished()).find(|record| {
            let theirs = || items.iter().position(|other| other.id == record.run.item_id);
            record.covers(&item.id)
                || theirs()
                    .is_some_and(|theirs| is_within(theirs, item.index) || is_within(item.index, theirs))
        })
    }

    pub(crate) fn ensure_unclaimed(&self, card: &Tentacle, item: &Item) -> Result<()> {
        let Some(RunRecord { run, .. }) = self.claimant(card, item) else { return Ok(()) };
        let what = if run.item_id == item.id { "this item" } else { "an item that this one is nested with" };
        let mut error =
            Error::new(Kind::Conflict, "item_taken", format!("{} already has {what}", run.terminal_id))
                .hint("Accept or discard that run first");
        error.body.terminal_id = Some(run.terminal_id.clone());
        Err(error)
    }

    pub(crate) fn ensure_room(&self, settings: &Settings) -> Result<()> {
        let takes_place = |terminal: &&TerminalRecord| {
            terminal.is_running() || self.run_of(terminal).is_some_and(RunRecord::owes_work)
        };
        if self.terminals.iter().filter(takes_place).count() < settings.max_terminals {
            return Ok(());
        }
        let message = format!("The limit of {} running terminals is reached", settings.max_terminals);
        Err(Error::new(Kind::BadInput, "terminal_limit", message).hint("Stop one, or raise max_terminals"))
    }

    pub(crate) fn ensure_room_for_child(&self, parent_id: &str, settings: &Settings) -> Result<()> {
        let children = self
            .terminals
            .iter()
            .filter(|child| child.snapshot.parent_terminal_id.as_deref() == Some(parent_id));
        let counts = |child: &&TerminalRecord| match self.run_of(child) {
            Some(record) => record.is_unfinished() && record.run.state != RunState::Review,
            None => !child.snapshot.lifecycle_state.has_ended(),
        };
        if children.filter(counts).count() < settings.max_children {
            return Ok(());
        }
        let message = format!("{parent_id} already has {} unfinished children", settings.max_children);
        Err(Error::new(Kind::BadInput, "child_limit", message)
            .hint("Wait for one to finish, or raise max_children"))
    }

    /// `kind` is the middle of the terminal's id: `todo` or `swarm`.
    pub(crate) fn queue_run(
        &mut self,
        card: &Tentacle,
        item: &Item,
        kind: &str,
        terms: &Terms,
    ) -> &mut RunRecord {
        let fresh_id = || Uuid::new_v4().simple().to_string()[..8].to_owned();
        let run_id =
            std::iter::repeat_with(fresh_id).find(|id| self.runs.get(id).is_none()).unwrap_or_default();
        let terminal_name = format!("{}-{kind}-{}", card.tentacle_id, item.index);
        let is_worktree = terms.base_branch.is_some();
        let now = clock::now();
        let run = Run {
            run_id: run_id.clone(),
            tentacle_id: card.tentacle_id.clone(),
            item_id: item.id.clone(),
            item_text: item.text.clone(),
            terminal_id: self.claim_terminal_id(&terminal_name),
            agent: terms.agent.clone(),
            workspace_mode: if is_worktree { WorkspaceMode::Worktree } else { WorkspaceMode::Shared },
            state: RunState::Queued,
            attempt: 1,
            detached: false,
            branch: is_worktree.then(|| format!("octodeck/{}-{run_id}", slug(&item.text))),
            base_branch: terms.base_branch.clone(),
            reason: None,
            summary: None,
            check: None,
            commit: None,
            conflicts_with: Vec::new(),
            usage: None,
            swarm_id: None,
            parent_terminal_id: None,
            runner: terms.runner.clone(),
            merged_commit: None,
            saved_ref: None,
            created_at: now.clone(),
            started_at: None,
            ended_at: None,
            timeline: vec![TimelineEntry { at: now, state: RunState::Queued, reason: None }],
            open: true,
            needs_person: false,
            actions: Vec::new(),
            terms: Default::default(),
            task: Default::default(),
            feedback: Vec::new(),
            worktree: None,
        };
        let descendants = schedule::descendants(&card.todo_items, item.index);
        let sub_items = descendants.into_iter().map(|index| card.todo_items[index].clone()).collect();
        self.runs.insert(run_id, RunRecord::new(run, Task { terminal_name, item: item.clone(), sub_items }))
    }

    pub(crate) fn start_run(&mut self, run_id: &str) -> Result<()> {
        self.transition(run_id, Transition::Start, "start")?;
        self.ensure_terminal(run_id);
        Ok(())
    }

    /// Gives the run a registered terminal, unless it has one, and returns its key.
    pub(crate) fn ensure_terminal(&mut self, run_id: &str) -> Option<String> {
        let record = self.runs.get(run_id)?;
        if let Some(terminal) = self.terminal_of(record) {
            return Some(terminal.key.clone());
        }
        let run = &record.run;
        let mut terminal = TerminalRecord::new(&run.terminal_id, &run.tentacle_id, &run.agent, Role::Worker);
        terminal.snapshot.tentacle_name = run.item_text.chars().take(80).collect();
        terminal.snapshot.workspace_mode = run.workspace_mode;
        terminal.snapshot.run_id = Some(run.run_id.clone());
        terminal.snapshot.parent_terminal_id.clone_from(&run.parent_terminal_id);
        terminal.snapshot.usage.clone_from(&run.usage);
        let key = terminal.key.clone();
        self.terminals.insert(key.clone(), terminal);
        self.runs.edit(run_id)?.terminal = Some(key.clone());
        Some(key)
    }

    pub(crate) fn is_terminal_id_taken(&self, id: &str) -> bool {
        let is_spent =
            |terminal| self.run_of(terminal).is_some_and(|record: &RunRecord| !record.is_unfinished());
        self.terminal_named(id).is_some_and(|terminal| !is_spent(terminal))
            || self.runs.iter().any(|record| record.is_unfinished() && record.run.terminal_id == id)
    }

    /// `wanted`, or else `wanted-2` and so on.
    pub(crate) fn free_terminal_id(&self, wanted: &str) -> String {
        let mut candidates =
            std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
        candidates.find(|id| !self.is_terminal_id_taken(id)).unwrap_or_default()
    }

    /// A finished run gives its id up, and what it keeps is then named after the run.
    pub(crate) fn claim_terminal_id(&mut self, wanted: &str) -> String {
        let id = self.free_terminal_id(wanted);
        let holders = self.runs.iter().filter(|record| {
            record.run.terminal_id == id && (record.is_open() || self.terminal_of(record).is_some())
        });
        let holders: Vec<_> =
            holders.map(|record| (record.run.run_id.clone(), record.terminal.clone())).collect();
        for (run_id, key) in holders {
            let new_id = format!("{id}-{run_id}");
            self.terminals.update(&key.unwrap_or_default(), |terminal| terminal.set_id(&new_id));
            if let Some(record) = self.runs.edit(&run_id).filter(|record| record.is_open()) {
                record.run.terminal_id = new_id;
            }
        }
        id
    }
}

/// Safe as part of a branch's or a folder's name.
pub(crate) fn slug(text: &str) -> String {
    let mut slug = String::new();
    for word in
        text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
    {
        if slug.len() + word.len() >= 32 {
            break;
        }
        slug += if slug.is_empty() { "" } else { "-" };
        slug += &word.to_ascii_lowercase();
    }
    if slug.is_empty() { "item".to_owned() } else { slug }
}
