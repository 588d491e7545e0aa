//! Where a run stands in the merge queue.

use octodeck_api::{QueuePlace, QueueStep};
use octodeck_core::{Company, Run, State, Step};

pub(super) fn place(state: &State, run: &Run) -> Option<QueuePlace> {
    // Pull requests do not queue.
    let landing = run.landing().filter(|_| run.terms.forge.is_none())?;
    let is_ahead = |other: &&Run| {
        let candidate = other.landing().and_then(|landing| landing.candidate());
        candidate.is_some_and(|candidate| Some(&candidate.commit) == landing.onto.as_ref())
    };
    let is_alone = run.trial().is_some_and(|trial| trial.company == Company::Barred);
    let (step, note) = match &landing.step {
        Step::Ticking { .. } => (QueueStep::Landing, "It has landed, and is being ticked."),
        _ if landing.obstacle.is_some() => (QueueStep::Parked, "It cannot land yet, and others pass it."),
        Step::Queued if state.check_capacity(&run.terms) < run.terms.limits.checks => (
            QueueStep::Waiting,
            "It waits for those ahead of it. Checks have disturbed each other, so fewer run at once.",
        ),
        Step::Queued => (QueueStep::Waiting, "It waits for those ahead of it."),
        Step::Staging(_) => (QueueStep::Checking, "Its commit is being made."),
        Step::Checking(_) if is_alone && run.awaits_slot() => {
            (QueueStep::Waiting, "Other checks may have disturbed its own, so it waits to be tried alone.")
        }
        Step::Checking(_) if is_alone => {
            (QueueStep::Checking, "Other checks may have disturbed its own, so it is being tried alone.")
        }
        Step::Checking(_) if run.awaits_slot() => (QueueStep::Waiting, "Its check waits for others to end."),
        Step::Checking(_) => (QueueStep::Checking, "It is being checked."),
        Step::Clashed(_) => {
            (QueueStep::Waiting, "It clashes with a run ahead of it, and waits to see whether that lands.")
        }
        Step::Failed { .. } => {
            (QueueStep::Failed, "Its check failed. That counts only once those ahead have landed.")
        }
        Step::Passed(_) => (QueueStep::Passed, "It lands after those ahead of it."),
        Step::Moving(..) | Step::Parked { .. } => (QueueStep::Landing, "The base is being moved to it."),
    };
    Some(QueuePlace {
        order: landing.position.0,
        step,
        on_top_of: state.stored.runs.values().find(is_ahead).map(|ahead| ahead.id.to_string()),
        note: note.to_owned(),
    })
}
