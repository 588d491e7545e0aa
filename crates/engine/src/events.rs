//! Telling subscribers and the background loops what has changed.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use octodeck_api::{Event, TerminalSnapshot};
use tokio::sync::broadcast::{Receiver, error::RecvError};

use crate::Engine;
use crate::state::State;

/// How far a subscriber may fall behind before it starts afresh.
pub(crate) const BACKLOG: usize = 1024;
const CLOSED_RUNS_IN_SNAPSHOT: usize = 200;

#[derive(Clone)]
pub(crate) enum Notice {
    Event(Arc<Event>),
    /// Rendered when it is read, so that a slow subscriber holds no copies of a large list.
    Tentacle(Arc<str>),
}

pub struct Subscription {
    engine: Arc<Engine>,
    notices: Receiver<Notice>,
    scope: Scope,
    is_behind: bool,
    catch_up: VecDeque<Event>,
}

#[derive(PartialEq)]
pub enum Scope {
    /// A snapshot, then every event.
    Everything,
    /// The `terminal-` events. After a lag, every terminal is announced again.
    Terminals,
}

impl Subscription {
    /// Safe to cancel.
    pub async fn next(&mut self) -> Arc<Event> {
        loop {
            if std::mem::take(&mut self.is_behind) {
                match self.scope {
                    Scope::Everything => return Arc::new(self.engine.snapshot(&mut self.notices)),
                    Scope::Terminals => {
                        let state = self.engine.lock();
                        self.notices = self.notices.resubscribe();
                        self.catch_up = state
                            .terminals
                            .iter()
                            .map(|terminal| updated(terminal.snapshot.clone()))
                            .collect();
                    }
                }
            }
            if let Some(event) = self.catch_up.pop_front() {
                return Arc::new(event);
            }
            match self.notices.recv().await {
                Ok(Notice::Event(event)) if self.scope == Scope::Everything || is_about_terminals(&event) => {
                    return event;
                }
                Ok(Notice::Tentacle(id)) if self.scope == Scope::Everything => {
                    return Arc::new(match self.engine.tentacle_view(&id) {
                        Some(tentacle) => Event::TentacleUpdated { tentacle: Box::new(tentacle) },
                        None => Event::TentacleDeleted { tentacle_id: id.to_string() },
                    });
                }
                Ok(_) => {}
                // It cannot close while we hold the engine.
                Err(RecvError::Lagged(_) | RecvError::Closed) => self.is_behind = true,
            }
        }
    }
}

fn is_about_terminals(event: &Event) -> bool {
    use Event::*;
    matches!(
        event,
        TerminalCreated { .. }
            | TerminalUpdated { .. }
            | TerminalDeleted { .. }
            | TerminalStateChanged { .. }
    )
}

fn updated(snapshot: TerminalSnapshot) -> Event {
    Event::TerminalUpdated { snapshot: Box::new(snapshot) }
}

impl Engine {
    pub fn subscribe(&self, scope: Scope) -> Subscription {
        let is_behind = scope == Scope::Everything;
        Subscription {
            engine: self.shared(),
            notices: self.notices.subscribe(),
            scope,
            is_behind,
            catch_up: VecDeque::new(),
        }
    }

    /// Starts `notices` afresh under the same lock, so that no older event follows the snapshot.
    fn snapshot(&self, notices: &mut Receiver<Notice>) -> Event {
        let state = self.lock();
        *notices = notices.resubscribe();
        let mut closed = state.runs.iter().filter(|record| !record.is_open()).count();
        let runs = state.runs.iter().filter(|record| {
            closed -= usize::from(!record.is_open());
            record.is_open() || closed < CLOSED_RUNS_IN_SNAPSHOT
        });
        let runs = runs.map(|record| record.run.clone()).collect();
        let terminals = state.terminals.iter().map(|terminal| terminal.snapshot.clone()).collect();
        let jobs = state.jobs.iter().map(|record| record.job.clone()).collect();
        drop(state);
        Event::Snapshot { tentacles: self.tentacle_views(), terminals, runs, jobs }
    }

    /// Called with the state locked, so events come in the order of the changes.
    pub(crate) fn announce(&self, state: &mut State) {
        let mut events = std::mem::take(&mut state.pending);
        let mut has_changed = !events.is_empty();
        // A job names its runs before they appear, and a run finds its terminal there.
        for record in state.jobs.take_changed().iter().filter_map(|key| state.jobs.get(key)) {
            events.push(Event::JobUpdated { job: Box::new(record.job.clone()) });
        }
        for key in state.terminals.take_changed() {
            has_changed = true;
            let Some(terminal) = state.terminals.edit_quietly(&key) else { continue };
            let before = terminal.announced.replace(terminal.snapshot.clone());
            describe_change(before, &terminal.snapshot, &mut events);
        }
        let mut tentacle_ids = HashSet::new();
        for run_id in state.runs.take_changed() {
            let Some(record) = state.runs.get(&run_id) else { continue };
            tentacle_ids.insert(record.run.tentacle_id.clone());
            events.push(Event::RunUpdated { run: Box::new(record.run.clone()) });
            self.drive(state, &run_id);
        }
        for record in state.messages.take_changed().iter().filter_map(|key| state.messages.get(key)) {
            events.push(Event::Message { message: record.message.clone() });
        }
        for tentacle_id in &tentacle_ids {
            if state.refresh_overlay(tentacle_id) {
                self.announce_tentacle(tentacle_id);
            }
        }
        if has_changed || !events.is_empty() {
            self.state_changed.notify_all();
            self.signals.raise_all();
        }
        for event in events {
            // An error means only that nobody is listening.
            let _ = self.notices.send(Notice::Event(Arc::new(event)));
        }
    }

    pub(crate) fn announce_tentacle(&self, tentacle_id: &str) {
        self.list_cache.invalidate();
        let _ = self.notices.send(Notice::Tentacle(tentacle_id.into()));
    }
}

fn describe_change(before: Option<TerminalSnapshot>, now: &TerminalSnapshot, events: &mut Vec<Event>) {
    match &before {
        Some(before) if before == now => return,
        Some(before) if before.terminal_id == now.terminal_id => events.push(updated(now.clone())),
        _ => {
            events.extend(
                before
                    .iter()
                    .map(|before| Event::TerminalDeleted { terminal_id: before.terminal_id.clone() }),
            );
            events.push(Event::TerminalCreated { snapshot: Box::new(now.clone()) });
        }
    }
    if let Some(agent_runtime_state) = now.agent_runtime_state
        && before.is_none_or(|before| {
            (before.agent_runtime_state, &before.tool_name) != (now.agent_runtime_state, &now.tool_name)
        })
    {
        let (terminal_id, tool_name) = (now.terminal_id.clone(), now.tool_name.clone());
        events.push(Event::TerminalStateChanged { terminal_id, agent_runtime_state, tool_name });
    }
}
