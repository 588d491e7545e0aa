//! The one owner of the state: input, decide, save, publish, answer, then start and cancel effects.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use octodeck_api::Tentacle;
use octodeck_core::{
    Awaited, Dispatcher, Effect, Fault, Input, Outcome, Refusal, Reply, RunEffect, State, Stored, TentacleId,
};

use crate::board::Board;
use crate::effects::{self, Halt, Surroundings, Why};
use crate::error::{Error, Kind};
use crate::mailbox::{Mail, Responder, Response};
use crate::words::{reasons, refusals};
use crate::{clock, lists};

/// So many inputs may share one save.
const MAX_BATCH: usize = 64;
const SAVE_AGAIN_AFTER: Duration = Duration::from_secs(2);
/// How long a close waits for effects that cannot be interrupted. The next daemon repeats what is cut off.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);
/// A move that is cut off leaves the user's index locked.
const MOVE_PATIENCE: Duration = Duration::from_secs(80);

pub(crate) struct MainLoop {
    state: State,
    saved: Stored,
    /// Each state since the last save, so that no step is missing from the events.
    steps: Vec<Arc<State>>,
    /// The reading of each list that the core has been given.
    cards: HashMap<TentacleId, Option<Arc<Tentacle>>>,
    requests: Vec<Pending>,
    dispatcher: Dispatcher,
    halts: HashMap<Effect, Arc<Halt>>,
    surroundings: Arc<Surroundings>,
    board: Arc<Board>,
}

struct Pending {
    responder: Responder,
    awaited: Vec<Awaited>,
    result: Result<Response, Refusal>,
}

impl MainLoop {
    /// `saved` is what the database holds, which `state` may have gone beyond.
    pub(crate) fn new(
        state: State,
        saved: Stored,
        surroundings: Arc<Surroundings>,
        board: Arc<Board>,
    ) -> Self {
        let (cards, requests, dispatcher, halts) = Default::default();
        Self { state, saved, steps: Vec::new(), cards, requests, dispatcher, halts, surroundings, board }
    }

    pub(crate) fn run(mut self, inbox: &Receiver<Mail>) {
        effects::forget_stray_commands(&self.surroundings.host, &self.state);
        // What agents said while no daemon was there comes before anything starts.
        for terminal in self.state.clone().terminals().filter(|terminal| terminal.is_running()) {
            let dir = self.surroundings.host.terminal_dir(&terminal.key);
            self.apply(Input::Agent(
                terminal.key.clone(),
                effects::read_spool(&dir, terminal, &*self.surroundings.edge),
            ));
        }
        let mut batch = vec![Mail::ListChanged];
        while !batch.iter().any(|mail| matches!(mail, Mail::Close)) {
            // A bug in one turn should not end all work until the next restart.
            let _ = catch_unwind(AssertUnwindSafe(|| self.turn(batch)));
            batch = self.receive(inbox);
        }
        self.close(batch, inbox);
    }

    /// Empty when a deadline comes first.
    fn receive(&self, inbox: &Receiver<Mail>) -> Vec<Mail> {
        let until_due =
            self.state.next_deadline().map(|due| Duration::from_millis(due.0.saturating_sub(clock::now().0)));
        let patience =
            until_due.into_iter().chain(self.state.storage_fault().map(|_| SAVE_AGAIN_AFTER)).min();
        match inbox.recv_timeout(patience.unwrap_or(Duration::MAX)) {
            Ok(first) => std::iter::once(first).chain(inbox.try_iter().take(MAX_BATCH)).collect(),
            Err(RecvTimeoutError::Timeout) => Vec::new(),
            Err(RecvTimeoutError::Disconnected) => vec![Mail::Close],
        }
    }

    fn turn(&mut self, batch: Vec<Mail>) {
        if batch.is_empty() || self.state.next_deadline().is_some_and(|due| due <= clock::now()) {
            self.apply(Input::Timer);
        }
        batch.into_iter().for_each(|mail| self.take(mail));
        self.commit();
        self.reconcile();
    }

    fn take(&mut self, mail: Mail) {
        let named = match &mail {
            Mail::Ask(Input::Request(request), _) => request.tentacle().cloned(),
            _ => None,
        };
        self.read_lists(named);
        match mail {
            Mail::Ask(input, responder) => {
                let Some(reply) = self.apply(input) else { return };
                let states = vec![Arc::new(self.state.clone())];
                let (result, awaited) = match reply {
                    Ok(Reply { answer, awaited }) => {
                        (Ok(Response { answer, awaited: awaited.clone(), states }), awaited)
                    }
                    Err(refusal) => (Err(refusal), Vec::new()),
                };
                self.requests.push(Pending { responder, awaited, result });
                self.note_settled();
            }
            Mail::Finished(effect, outcome) => {
                self.dispatcher.note_end(&effect);
                self.halts.remove(&effect);
                if self.apply(Input::Finished(effect.clone(), outcome)).is_none() {
                    self.apply(Input::Finished(effect, Outcome::Failed(effects::bug())));
                }
            }
            Mail::ListChanged | Mail::Close => {}
        }
    }

    /// Gives the core each list that it follows and that has changed. Coming from here alone, they come in order.
    fn read_lists(&mut self, named: Option<TentacleId>) {
        self.cards.retain(|id, _| self.state.reading(id).is_some());
        for id in self.state.followed_lists().into_iter().chain(named) {
            let card = self.surroundings.host.tentacles.get(&id);
            let pointer = |card: &Option<Arc<Tentacle>>| card.as_ref().map(Arc::as_ptr);
            if self.cards.get(&id).map(pointer) != Some(pointer(&card)) {
                self.apply(Input::List(id.clone(), lists::reading(card.as_deref())));
                self.cards.insert(id, card);
            }
        }
    }

    /// `None` if the core panicked, which leaves its state as it was.
    fn apply(&mut self, input: Input) -> Option<Result<Reply, Refusal>> {
        let reply = catch_unwind(AssertUnwindSafe(|| self.state.apply(input, clock::now()))).ok()?;
        if reply.is_ok() {
            self.steps.push(Arc::new(self.state.clone()));
            self.note_settled();
        }
        Some(reply)
    }

    fn note_settled(&mut self) {
        for Pending { awaited, result, .. } in &mut self.requests {
            awaited.retain(|awaited| match (self.state.settled(awaited), &mut *result) {
                (None, result) => result.is_ok(),
                (Some(Ok(())), Ok(response)) => {
                    response.states.push(Arc::new(self.state.clone()));
                    false
                }
                (Some(Err(refusal)), result @ Ok(_)) => {
                    *result = Err(refusal);
                    false
                }
                (Some(_), Err(_)) => false,
            });
        }
    }

    fn commit(&mut self) {
        let is_saved = self.save();
        for step in std::mem::take(&mut self.steps) {
            log_changes(&self.board.state(), &step);
            self.board.publish(step);
        }
        if is_saved {
            self.state.forget_finished();
            self.save();
            self.board.publish(Arc::new(self.state.clone()));
        }
        for request in
            self.requests.extract_if(.., |request| request.awaited.is_empty() || request.result.is_err())
        {
            // The asker may have gone.
            let _ = request.responder.send(request.result);
        }
    }

    /// What cannot be saved stays in memory, and is saved with whatever comes next.
    fn save(&mut self) -> bool {
        let stored = self.state.stored.clone();
        let fault = self.surroundings.host.store.save(&stored, &self.saved).err().map(|error| {
            let error =
                Error::new(Kind::Unavailable, "cannot_save", format!("Cannot save to the database: {error}"));
            Fault::from(error.hint("Free some disk space; nothing has been lost"))
        });
        if fault.is_none() {
            self.saved = stored;
        }
        if fault.as_ref() == self.state.storage_fault() {
            return fault.is_none();
        }
        fault.iter().for_each(|fault| tracing::error!(error = fault.message, "cannot save to the database"));
        self.apply(Input::Storage(fault));
        // The news may have set work going, which must be saved before it starts.
        self.save()
    }

    fn reconcile(&mut self) {
        let orders = self.dispatcher.reconcile(&self.state);
        orders
            .cancel
            .iter()
            .filter_map(|effect| self.halts.get(effect))
            .for_each(|halt| halt.raise(Why::Unwanted));
        let state = Arc::new(self.state.clone());
        for effect in orders.start {
            let halt = effects::start(effect.clone(), state.clone(), &self.surroundings);
            self.halts.insert(effect, halt);
        }
    }

    /// Holders and what they run are left for the next daemon to adopt.
    fn close(mut self, last: Vec<Mail>, inbox: &Receiver<Mail>) {
        last.into_iter().for_each(|mail| self.take(mail));
        self.commit();
        self.requests.clear();
        self.halts.values().for_each(|halt| halt.raise(Why::Closing));
        let since = Instant::now();
        while !self.halts.is_empty() {
            let is_moving =
                self.halts.keys().any(|effect| matches!(effect, Effect::Run(_, RunEffect::Move(_))));
            let deadline = since + if is_moving { MOVE_PATIENCE } else { CLOSE_PATIENCE };
            match inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Mail::Finished(effect, _)) => _ = self.halts.remove(&effect),
                Ok(_) => {}
                Err(_) => break,
            }
        }
    }
}

fn log_changes(before: &State, now: &State) {
    for (id, run) in now.stored.runs.changed_since(&before.stored.runs) {
        if before.run(id).ok().is_none_or(|old| old.timeline.last() != run.timeline.last()) {
            let (state, reason) =
                (refusals::status(run.status()), run.reason().as_ref().map(reasons::reason));
            tracing::info!(run = &**id, terminal = &*run.terminal_id, %state, reason, "run changed");
        }
    }
    for (key, terminal) in now.stored.terminals.changed_since(&before.stored.terminals) {
        let (id, agent) = (&*terminal.id, &terminal.terms.agent.name);
        match (before.terminal(key).is_ok_and(|old| old.is_running()), terminal.is_running()) {
            (false, true) => tracing::info!(terminal = id, agent, "terminal started"),
            (true, false) => tracing::info!(terminal = id, "terminal ended"),
            _ => {}
        }
    }
}
