//! Following the events, from a snapshot on.

use std::collections::VecDeque;
use std::sync::Arc;

use octodeck_api::Event;
use octodeck_core::State;
use tokio::sync::broadcast::{Receiver, error::RecvError};

use crate::board::Notice;
use crate::engine::Engine;
use crate::store::RunQuery;
use crate::view::{self, Overlay};

const CLOSED_RUNS_IN_SNAPSHOT: usize = 200;

pub struct Subscription {
    engine: Arc<Engine>,
    notices: Receiver<Notice>,
    scope: Scope,
    is_behind: bool,
    catch_up: VecDeque<Event>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// A snapshot, then every event.
    Everything,
    /// The `terminal-` events. After a lag, every terminal is announced again.
    Terminals,
}

impl Subscription {
    pub fn new(engine: Arc<Engine>, scope: Scope) -> Self {
        let (notices, is_behind) = (engine.board.subscribe().1, scope == Scope::Everything);
        Self { engine, notices, scope, is_behind, catch_up: VecDeque::new() }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Arc<Event> {
        loop {
            if self.is_behind {
                self.start_afresh().await;
            }
            if let Some(event) = self.catch_up.pop_front() {
                return Arc::new(event);
            }
            match self.notices.recv().await {
                Ok(Notice::Event(event)) if self.scope == Scope::Everything || is_about_terminals(&event) => {
                    return event;
                }
                Ok(Notice::Tentacle(id)) if self.scope == Scope::Everything => {
                    let state = self.engine.board.state();
                    return Arc::new(match self.engine.host.tentacles.get(&id) {
                        Some(card) => {
                            Event::TentacleUpdated { tentacle: Box::new(Overlay::over(&state, &card)) }
                        }
                        None => Event::TentacleDeleted { tentacle_id: id.to_string() },
                    });
                }
                Ok(_) => {}
                // It cannot close while we hold the engine.
                Err(RecvError::Lagged(_) | RecvError::Closed) => self.is_behind = true,
            }
        }
    }

    async fn start_afresh(&mut self) {
        let ((state, notices), engine) = (self.engine.board.subscribe(), self.engine.clone());
        self.catch_up = match self.scope {
            Scope::Everything => {
                tokio::task::spawn_blocking(move || snapshot(&engine, &state)).await.into_iter().collect()
            }
            Scope::Terminals => state
                .terminals()
                .map(|it| Event::TerminalUpdated { snapshot: Box::new(view::terminal(it)) })
                .collect(),
        };
        (self.notices, self.is_behind) = (notices, false);
    }
}

fn snapshot(engine: &Engine, state: &State) -> Event {
    let closed = RunQuery { open: Some(false), limit: Some(CLOSED_RUNS_IN_SNAPSHOT), ..RunQuery::default() };
    let mut runs = engine.find_runs(state, &closed).unwrap_or_default();
    runs.extend(state.stored.runs.values().filter(|run| run.is_open()).cloned());
    runs.sort_by_key(|run| run.position);
    Event::Snapshot {
        tentacles: engine.host.tentacles.list().iter().map(|card| Overlay::over(state, card)).collect(),
        terminals: state.terminals().map(view::terminal).collect(),
        runs: runs.iter().map(|run| engine.board.run(state, run)).collect(),
        jobs: state.stored.jobs.values().map(|job| view::job(state, job)).collect(),
    }
}

fn is_about_terminals(event: &Event) -> bool {
    use Event::*;
    matches!(event, TerminalCreated { .. } | TerminalUpdated { .. } | TerminalDeleted { .. })
}
