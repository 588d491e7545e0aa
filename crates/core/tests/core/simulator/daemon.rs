//! The daemon's loop: apply inputs, save, answer, forget, and start or cancel effects.

use std::collections::BTreeMap;

use octodeck_core::*;

use super::coverage::name;
use super::ledger::Ledger;
use super::world::lists::ListFile;
use super::{Sim, disk, fault};

/// All that a crash loses.
#[derive(Default)]
pub(crate) struct Daemon {
    pub(super) state: State,
    dispatcher: Dispatcher,
    saved: Stored,
    list_versions: BTreeMap<TentacleId, u32>,
    pub(crate) under_way: Vec<UnderWay>,
    pub(crate) awaited: Vec<Awaited>,
    pub(crate) answers: Vec<(Awaited, Result<(), Refusal>)>,
    pub(super) ledger: Ledger,
    pub(super) is_stopping: bool,
}

pub(crate) struct UnderWay {
    pub(crate) effect: Effect,
    /// The state that wanted it.
    pub(super) state: State,
    pub(super) is_cancelled: bool,
    /// It has acted on the world, and this has yet to arrive.
    pub(crate) outcome: Option<Outcome>,
    /// How much of its spool a `Follow` has passed on.
    pub(super) followed: Option<usize>,
}

impl Sim {
    pub(super) fn start_daemon(&mut self) {
        let (stored, lists) = (self.disk.load(), &self.world.lists);
        disk::compare(&stored.runs, &self.daemon.saved.runs);
        disk::compare(&stored.terminals, &self.daemon.saved.terminals);
        disk::compare(&stored.jobs, &self.daemon.saved.jobs);
        disk::compare(&stored.messages, &self.daemon.saved.messages);
        let mut before = State::default();
        before.stored = stored.clone();
        let state = State::restore(
            stored,
            |tentacle| lists.get(tentacle).map_or(Reading::Gone, ListFile::read),
            self.rng.u64(..),
            self.now,
        );
        self.daemon = Daemon {
            state,
            saved: before.stored.clone(),
            list_versions: lists.iter().map(|(tentacle, list)| (tentacle.clone(), list.version)).collect(),
            ledger: self.disk.ledger.clone(),
            ..Daemon::default()
        };
        self.observe(&before, &Input::Timer);
        self.end_turn();
    }

    pub(crate) fn crash(&mut self) {
        self.note(|| "CRASH".to_owned());
        self.coverage.crashes += 1;
        for task in std::mem::take(&mut self.daemon.under_way) {
            self.abandon(&task);
        }
        self.now.0 += self.rng.u64(1..3000);
        self.start_daemon();
    }

    pub(crate) fn reboot(&mut self) {
        self.note(|| "REBOOT".to_owned());
        self.coverage.count("world", "reboot");
        self.world.holders.values_mut().for_each(|holder| _ = holder.finish(None, false));
        self.daemon.under_way.clear();
        self.world.orphans.clear();
        self.crash();
    }

    /// Gives one input, after each list that has changed and the one that it names.
    pub(crate) fn give(&mut self, input: Input) -> Result<Reply, Refusal> {
        self.give_lists();
        if let Input::Request(request) = &input
            && let Some(tentacle) = request.tentacle()
        {
            _ = self.apply(Input::List(tentacle.clone(), self.world.lists[tentacle].read()));
        }
        self.apply(input)
    }

    pub(super) fn give_lists(&mut self) {
        for tentacle in self.state().followed_lists() {
            // A free terminal may be a tentacle of its own, which has no list.
            let Some(list) = self.world.lists.get(&tentacle) else { continue };
            if self.daemon.list_versions.get(&tentacle) != Some(&list.version) {
                _ = self.apply(Input::List(tentacle, list.read()));
            }
        }
    }

    fn apply(&mut self, input: Input) -> Result<Reply, Refusal> {
        self.note(|| describe(&input));
        match &input {
            Input::List(tentacle, _) => {
                self.daemon.list_versions.insert(tentacle.clone(), self.world.lists[tentacle].version);
            }
            Input::Request(Request::StopEverything) => self.daemon.is_stopping = true,
            _ => {}
        }
        let before = self.state().clone();
        let result = self.daemon.state.apply(input.clone(), self.now);
        match &result {
            Ok(reply) => {
                self.coverage.count_input(&input);
                self.daemon.awaited.extend(reply.awaited.iter().cloned());
                self.observe(&before, &input);
            }
            Err(refusal) => {
                self.note(|| format!("  refused: {refusal:?}"));
                self.coverage.count("refusal", &name(refusal));
                self.observe_refusal(&before);
            }
        }
        result
    }

    /// What follows each batch of inputs.
    pub(crate) fn end_turn(&mut self) {
        let is_saved = self.save();
        for awaited in std::mem::take(&mut self.daemon.awaited) {
            match self.state().settled(&awaited) {
                Some(answer) => {
                    self.observe_answer(&awaited, &answer);
                    self.daemon.answers.push((awaited, answer));
                }
                None => self.daemon.awaited.push(awaited),
            }
        }
        if is_saved {
            self.daemon.state.forget_finished();
        }
        let Daemon { state, dispatcher, under_way, .. } = &mut self.daemon;
        let orders = dispatcher.reconcile(state);
        under_way.iter_mut().for_each(|task| task.is_cancelled |= orders.cancel.contains(&task.effect));
        for effect in orders.start {
            self.observe_start(&effect);
            let state = self.state().clone();
            self.daemon.under_way.push(UnderWay {
                effect,
                state,
                is_cancelled: false,
                outcome: None,
                followed: None,
            });
        }
    }

    pub(super) fn save(&mut self) -> bool {
        let knows_of_fault = self.state().storage_fault().is_some();
        if self.disk.is_full {
            if !knows_of_fault {
                _ = self.give(Input::Storage(Some(fault("disk_full", false))));
            }
            return false;
        }
        // This input lets work start, so what it changes has to be saved too.
        if knows_of_fault {
            _ = self.give(Input::Storage(None));
        }
        self.disk.save(&self.daemon.state.stored, &self.daemon.saved);
        self.disk.ledger = self.daemon.ledger.clone();
        self.daemon.saved = self.state().stored.clone();
        true
    }

    pub(super) fn finish(&mut self, index: usize, outcome: Outcome) {
        let effect = self.daemon.under_way.remove(index).effect;
        self.daemon.dispatcher.note_end(&effect);
        _ = self.give(Input::Finished(effect, outcome));
    }
}

fn describe(input: &Input) -> String {
    match input {
        Input::List(tentacle, Reading::Items(list)) => {
            let mark = |item: &Item| format!("{}{}", item.id, if item.done { "[x]" } else { "" });
            format!("List({tentacle}, {:?})", list.items().iter().map(mark).collect::<Vec<_>>())
        }
        Input::Finished(effect, Outcome::Surveyed(survey)) => {
            let merged = std::collections::BTreeSet::from_iter(&survey.merged);
            format!("Finished({effect:?}, merged: {merged:?}, is visiting: {})", survey.visit.is_some())
        }
        Input::Request(Request::StartSwarm(order)) => {
            format!("StartSwarm({}, {:?})", order.tentacle, order.items)
        }
        input => format!("{input:?}").chars().take(220).collect(),
    }
}
