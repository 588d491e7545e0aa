//! What the core has been told about each run, as far as the promises need it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use octodeck_core::*;

use super::Sim;
use super::coverage::phase_name;

#[derive(Clone, Default)]
pub(super) struct Ledger(Arc<BTreeMap<RunId, Told>>);

#[derive(Clone, Default)]
pub(super) struct Told {
    /// A person named its item, or took it up again after it had failed.
    pub(super) is_named: bool,
    pub(super) accepted_by_person: BTreeSet<ObjectId>,
    pub(super) comments: Vec<String>,
    pub(super) last_report: Option<Serial>,
    /// Something was in the way of its candidate, and the base has not moved since.
    pub(super) is_parked: bool,
    /// Git failed to say whether its move took place, and a person has been told of that fault.
    pub(super) is_in_doubt: bool,
    /// The entries of its timeline, by their time, that a person has been told of.
    alerted: BTreeSet<Timestamp>,
}

impl Ledger {
    pub(super) fn of(&self, run: &RunId) -> &Told {
        &self.0[run]
    }

    fn edit(&mut self, run: &RunId) -> &mut Told {
        Arc::make_mut(&mut self.0).entry(run.clone()).or_default()
    }
}

impl Sim {
    pub(super) fn write_ledger(&mut self, before: &State, input: &Input) {
        let ledger = &mut self.daemon.ledger;
        match input {
            Input::Request(Request::Accept { run, by: Authority::Person, .. }) => {
                ledger
                    .edit(run)
                    .accepted_by_person
                    .insert(before.run(run).unwrap().change().unwrap().commit.clone());
            }
            Input::Request(Request::Reject { run, comments, .. }) => {
                ledger.edit(run).comments.push(comments.clone())
            }
            Input::Request(Request::Resume { run, advice, .. }) => {
                ledger.edit(run).comments.extend(advice.clone())
            }
            Input::Finished(effect @ Effect::Notify(serial), Outcome::Done)
                if before.wanted().contains(effect) =>
            {
                if let Cause::Run(run, since) = super::telling::cause_of(before, *serial) {
                    super::promise!(
                        "the person is told, once",
                        ledger.edit(run).alerted.insert(*since),
                        "{run}"
                    );
                }
            }
            Input::Finished(effect @ Effect::Run(run, step), outcome) if before.wanted().contains(effect) => {
                match (step, outcome) {
                    (RunEffect::Move(_), Outcome::Obstructed(_)) => ledger.edit(run).is_parked = true,
                    (RunEffect::Move(_), Outcome::BaseMoved) => ledger.edit(run).is_parked = false,
                    (RunEffect::Pin(_), Outcome::Failed(_)) => ledger.edit(run).last_report = None,
                    _ => {}
                }
            }
            _ => {}
        }
    }

    pub(super) fn follow_run(&mut self, old: Option<&Run>, run: &Run, input: &Input) {
        let name = phase_name(&run.phase);
        if old.is_none_or(|old| phase_name(&old.phase) != name) {
            self.coverage.count("phase", &name);
            self.note(|| {
                format!(
                    "    {} ({}, {}, {:?}) is {name}",
                    run.id,
                    run.item_id(),
                    run.terminal_id,
                    run.terminal
                )
            });
        }
        let told = self.daemon.ledger.edit(&run.id);
        told.is_named |= match (old.map(Run::status), input) {
            (None, Input::Request(Request::Solve { .. })) => run.job.is_none(),
            (None, Input::Request(Request::StartSwarm(order))) => order.items.is_some() && run.job.is_none(),
            (None, Input::Request(Request::Revert(_))) => run.reverts.is_some(),
            (Some(Status::Failed), _) => run.is_unfinished(),
            _ => false,
        };
        if run.report != old.and_then(|old| old.report) {
            told.last_report = run.report.or(told.last_report);
        }
        told.is_parked &= run.status() == Status::Merging;
        told.is_in_doubt |= old.is_some_and(|old| old.status() == Status::Merging)
            && matches!(run.reason(), Some(Reason::Held(Hold::CannotLand(_))));
    }
}
