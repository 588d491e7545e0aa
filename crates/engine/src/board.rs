//! The state as it was last saved, for anyone to read, and the events that tell how it changed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexMap;
use octodeck_api::{Event, TerminalSnapshot};
use octodeck_core::{Run, RunId, State, Status, Terminal};
use parking_lot::RwLock;
use tokio::sync::broadcast;

use crate::view::{self, Overlay};

/// How far a subscriber may fall behind before it starts afresh.
const BACKLOG: usize = 1024;

#[derive(Clone)]
pub(crate) enum Notice {
    Event(Arc<Event>),
    /// Rendered when it is read, so that a slow subscriber holds no copies of a large list.
    Tentacle(Arc<str>),
}

pub(crate) struct Board {
    /// Locked only to swap a pointer and queue events, never across I/O.
    state: RwLock<Arc<State>>,
    notices: broadcast::Sender<Notice>,
    tentacles_version: AtomicU64,
    worktrees: PathBuf,
}

impl Board {
    pub(crate) fn new(worktrees: PathBuf) -> Self {
        let notices = broadcast::channel(BACKLOG).0;
        Self { state: RwLock::default(), notices, tentacles_version: AtomicU64::new(0), worktrees }
    }

    pub(crate) fn state(&self) -> Arc<State> {
        self.state.read().clone()
    }

    /// The state, and every event after it and none before.
    pub(crate) fn subscribe(&self) -> (Arc<State>, broadcast::Receiver<Notice>) {
        let state = self.state.read();
        (state.clone(), self.notices.subscribe())
    }

    pub(crate) fn run(&self, state: &State, run: &Run) -> octodeck_api::Run {
        view::run(state, run, &self.worktrees)
    }

    /// Rises whenever a tentacle looks different.
    pub(crate) fn tentacles_version(&self) -> u64 {
        self.tentacles_version.load(Ordering::SeqCst)
    }

    pub(crate) fn announce_tentacle(&self, id: &str) {
        self.tentacles_version.fetch_add(1, Ordering::SeqCst);
        // An error means only that nobody is listening.
        let _ = self.notices.send(Notice::Tentacle(id.into()));
    }

    /// Only the loop calls it.
    pub(crate) fn publish(&self, now: Arc<State>) {
        let before = self.state();
        let events = if self.notices.receiver_count() > 0 { Some(self.events(&before, &now)) } else { None };
        let mut tentacles =
            BTreeSet::from_iter(before.followed_lists().into_iter().chain(now.followed_lists()));
        tentacles.retain(|id| Overlay::of(&before, id) != Overlay::of(&now, id));

        let mut state = self.state.write();
        *state = now.clone();
        // Someone may have subscribed since the count was taken.
        let events =
            events.or_else(|| (self.notices.receiver_count() > 0).then(|| self.events(&before, &now)));
        tentacles.iter().for_each(|id| self.announce_tentacle(id));
        events.into_iter().flatten().for_each(|event| _ = self.notices.send(Notice::Event(Arc::new(event))));
    }

    /// A job names its runs before they appear, and a run finds its terminal there.
    fn events(&self, before: &State, now: &State) -> Vec<Event> {
        let (old, new) = (&before.stored, &now.stored);
        let mut events = Vec::new();
        // Whether a run needs a person depends on its job too, and on its coordinator.
        let mut runs: IndexMap<&RunId, &Run> = new.runs.changed_since(&old.runs).collect();
        if now.storage_fault() != before.storage_fault() {
            runs.extend(new.runs.iter());
        }
        if now.claim() != before.claim() {
            runs.extend(new.runs.iter().filter(|(_, run)| run.status() == Status::Working));
        }
        for (tentacle, job) in new.jobs.changed_since(&old.jobs) {
            let shown = view::job(now, job);
            if old.jobs.get(tentacle).is_none_or(|old| view::job(before, old) != shown) {
                events.push(Event::JobUpdated { job: Box::new(shown) });
            }
            runs.extend(
                now.open_runs(tentacle)
                    .filter(|run| run.status() == Status::Blocked)
                    .map(|run| (&run.id, run)),
            );
        }
        for (key, terminal) in new.terminals.changed_since(&old.terminals) {
            describe_terminal(old.terminals.get(key), terminal, &mut events);
            runs.extend(
                terminal
                    .swarm()
                    .into_iter()
                    .flat_map(|swarm| now.swarm_runs(swarm))
                    .map(|run| (&run.id, run)),
            );
        }
        for run in runs.into_values() {
            let shown = self.run(now, run);
            if old.runs.get(&run.id).is_none_or(|old| self.run(before, old) != shown) {
                events.push(Event::RunUpdated { run: Box::new(shown) });
            }
        }
        let messages = new.messages.changed_since(&old.messages).map(|(_, message)| view::message(message));
        events.extend(messages.map(|message| Event::Message { message }));
        events
    }
}

fn describe_terminal(old: Option<&Terminal>, new: &Terminal, events: &mut Vec<Event>) {
    let shown = |terminal: &Terminal| (!terminal.is_removed()).then(|| view::terminal(terminal));
    let (before, now) = (old.and_then(shown), shown(new));
    let id = |snapshot: &TerminalSnapshot| snapshot.terminal_id.clone();
    if before.as_ref().map(id) != now.as_ref().map(id) {
        events.extend(before.as_ref().map(|before| Event::TerminalDeleted { terminal_id: id(before) }));
        events.extend(now.clone().map(|now| Event::TerminalCreated { snapshot: Box::new(now) }));
    } else if before != now {
        events.extend(now.clone().map(|now| Event::TerminalUpdated { snapshot: Box::new(now) }));
    }
    let Some(now) = now else { return };
    if old.is_some_and(|old| old.session.plan_changes != new.session.plan_changes) {
        events.push(Event::PlanUpdated { terminal_id: id(&now) });
    }
}
