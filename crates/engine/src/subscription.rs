//! Following the events, from a snapshot on.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use octodeck_api::{Event, Tentacle};
use octodeck_core::State;
use tokio::sync::broadcast::{Receiver, error::RecvError};

use crate::board::Notice;
use crate::engine::Engine;
use crate::store::RunQuery;
use crate::view::{self, Overlay, Shown};

const CLOSED_RUNS_IN_SNAPSHOT: usize = 200;

pub struct Subscription {
    engine: Arc<Engine>,
    notices: Receiver<Notice>,
    scope: Scope,
    is_behind: bool,
    catch_up: VecDeque<Event>,
    /// By tentacle id, for [`Scope::Changes`].
    shown: HashMap<String, Shown>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// A snapshot, then every event.
    Everything,
    /// Likewise, but only the items that have changed where the rest of their tentacle has not.
    Changes,
    /// The `terminal-` events. After a lag, every terminal is announced again.
    Terminals,
}

impl Subscription {
    pub fn new(engine: Arc<Engine>, scope: Scope) -> Self {
        let (notices, is_behind) = (engine.board.subscribe().1, scope != Scope::Terminals);
        Self { engine, notices, scope, is_behind, catch_up: VecDeque::new(), shown: HashMap::new() }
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
                Ok(Notice::Event(event)) if self.scope != Scope::Terminals || is_about_terminals(&event) => {
                    return event;
                }
                Ok(Notice::Tentacle(id)) if self.scope != Scope::Terminals => {
                    if let Some(event) = self.news_of(&id) {
                        return Arc::new(event);
                    }
                }
                Ok(_) => {}
                // It cannot close while we hold the engine.
                Err(RecvError::Lagged(_) | RecvError::Closed) => self.is_behind = true,
            }
        }
    }

    fn news_of(&mut self, id: &str) -> Option<Event> {
        let (state, before) = (self.engine.board.state(), self.shown.remove(id));
        let Some(card) = self.engine.host.tentacles.get(id) else {
            return Some(Event::TentacleDeleted { tentacle_id: id.to_owned() });
        };
        let whole = || Event::TentacleUpdated { tentacle: Box::new(Overlay::over(&state, &card)) };
        if self.scope != Scope::Changes {
            return Some(whole());
        }
        let now = self.shown.entry(id.to_owned()).or_insert(Shown::of(&state, card.clone()));
        match before {
            Some(before) if now.is_like(&before) => None,
            before => Some(before.and_then(|before| now.changes_since(&before)).unwrap_or_else(whole)),
        }
    }

    async fn start_afresh(&mut self) {
        // A snapshot is a copy of every list, so clients that come together take turns.
        static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _turn = TURN.lock().await;
        let ((state, notices), engine) = (self.engine.board.subscribe(), self.engine.clone());
        let cards = engine.host.tentacles.list();
        if self.scope == Scope::Changes {
            self.shown = cards
                .iter()
                .map(|card| (card.tentacle_id.clone(), Shown::of(&state, card.clone())))
                .collect();
        }
        self.catch_up = match self.scope {
            Scope::Everything | Scope::Changes => {
                tokio::task::spawn_blocking(move || snapshot(&engine, &state, &cards))
                    .await
                    .into_iter()
                    .collect()
            }
            Scope::Terminals => state
                .terminals()
                .map(|it| Event::TerminalUpdated { snapshot: Box::new(view::terminal(it)) })
                .collect(),
        };
        (self.notices, self.is_behind) = (notices, false);
    }
}

fn snapshot(engine: &Engine, state: &State, cards: &[Arc<Tentacle>]) -> Event {
    let closed = RunQuery { open: Some(false), limit: Some(CLOSED_RUNS_IN_SNAPSHOT), ..RunQuery::default() };
    let mut runs = engine.find_runs(state, &closed).unwrap_or_default();
    runs.extend(state.stored.runs.values().filter(|run| run.is_open()).cloned());
    runs.sort_by_key(|run| run.position);
    Event::Snapshot {
        tentacles: cards.iter().map(|card| Overlay::over(state, card)).collect(),
        terminals: state.terminals().map(view::terminal).collect(),
        runs: runs.iter().map(|run| engine.board.run(state, run)).collect(),
        jobs: state.stored.jobs.values().map(|job| view::job(state, job)).collect(),
    }
}

fn is_about_terminals(event: &Event) -> bool {
    use Event::*;
    matches!(event, TerminalCreated { .. } | TerminalUpdated { .. } | TerminalDeleted { .. })
}
