//! When a run in review needs a person.

use crate::records::appraisal::Stage;
use crate::records::ids::RunId;
use crate::records::list::Reading;
use crate::records::reasons::{Dissent, Hold, Remark};
use crate::records::run::{Phase, Review, Run};
use crate::state::State;

/// Why the work may no longer be what the list asks for.
pub(crate) fn doubt_about_item(state: &State, run: &Run) -> Option<Hold> {
    let item = match state.reading(&run.tentacle) {
        Some(Reading::Items(list)) => list.get(run.item_id()),
        Some(Reading::Gone) => None,
        Some(Reading::Unreadable) | None => return Some(Hold::ListUnreadable),
    };
    match item {
        None => Some(Hold::ItemGone),
        Some(item) if item.done => Some(Hold::ItemTicked),
        Some(item) if item.text != run.task.item.text || item.for_person => Some(Hold::ItemReworded),
        Some(_) => None,
    }
}

pub(crate) fn hold_on(state: &State, run: &Run, setback: Option<&Hold>) -> Option<Hold> {
    let work = run.work.as_ref();
    let concerns = work.map(|work| &work.concerns).filter(|concerns| !concerns.is_empty());
    let (reviewers, unapproved) = match hold_of_reviewer(run) {
        under_way @ Some(Hold::UnderReview(_)) => (under_way, None),
        other => (None, other),
    };
    (setback.cloned().or(reviewers))
        .or_else(|| concerns.cloned().map(Hold::Concerns))
        .or_else(|| doubt_about_item(state, run))
        .or_else(|| run.standing_remarks().any(Remark::is_unheard_comment).then_some(Hold::CommentsUnheard))
        .or(unapproved)
        .or_else(|| {
            (work.is_some_and(|work| work.is_empty) && run.approver().is_none()).then_some(Hold::Empty)
        })
}

fn hold_of_reviewer(run: &Run) -> Option<Hold> {
    run.terms.reviewer.as_ref().and(run.change())?;
    match run.appraisal().map(|appraisal| &appraisal.stage) {
        None | Some(Stage::Reading { .. }) => Some(Hold::UnderReview(None)),
        Some(Stage::Postponed(until)) => Some(Hold::UnderReview(Some(*until))),
        Some(Stage::Approved(_)) => None,
        Some(Stage::Disapproved { was_sent: true, .. }) => Some(Hold::Disapproved(Dissent::Unchanged)),
        Some(Stage::Disapproved { .. }) => Some(Hold::Disapproved(Dissent::NotSent(run.appraisals.rounds))),
        Some(Stage::NoVerdict(absence)) => Some(Hold::NoVerdict(absence.clone())),
    }
}

/// Whether it has passed its check with nothing to merge, so that later items lose nothing by going ahead.
pub(crate) fn is_aside(run: &Run) -> bool {
    let Phase::Review(review) = &run.phase else { return false };
    run.report.is_none()
        && review.acceptance.is_none()
        && matches!(review.hold, Some(Hold::Empty | Hold::AlreadyInBase))
}

pub(crate) fn enter_review(state: &mut State, id: &RunId, setback: Option<Hold>) {
    let Ok(run) = state.run(id) else { return };
    let (hold, now) = (hold_on(state, run, setback.as_ref()), state.now);
    state.stored.runs.update(id, |run| {
        run.answer_remarks(|remark| !remark.is_unheard_comment());
        run.enter(Phase::Review(Review { setback, hold, acceptance: None }), now);
    });
}

/// A hold comes and goes with its cause, so an item that returns to the list needs no person.
pub(crate) fn settle(state: &mut State) {
    for run in state.stored.runs.pick(|run| matches!(run.phase, Phase::Review(_))) {
        let Phase::Review(review) = &run.phase else { continue };
        let hold = hold_on(state, &run, review.setback.as_ref());
        if hold != review.hold {
            state
                .stored
                .runs
                .update(&run.id, |run| run.phase = Phase::Review(Review { hold, ..review.clone() }));
        }
    }
}
