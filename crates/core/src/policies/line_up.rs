//! The order of the merge queue. Each run is staged on the one ahead of it, so that A, A+B and A+B+C are checked
//! at once. When a run leaves the line or fails, those behind it are staged again, at no cost to them.

use std::sync::Arc;

use super::checks;
use super::merge_queue::{self, edit};
use crate::records::ids::{Branch, ObjectId, RunId};
use crate::records::landing::{Landing, Step};
use crate::records::run::Run;
use crate::state::State;

/// Runs on one base share a line. Pull requests do not wait for each other, so each is a line of its own.
type Line<'a> = (Option<&'a Branch>, Option<&'a RunId>);

fn line_of(run: &Run) -> Line<'_> {
    (run.terms.base_branch(), run.terms.forge.as_ref().map(|_| &run.id))
}

pub(crate) fn settle(state: &mut State) {
    // One that is being checked on the base itself may as well finish.
    let is_needless = |run: &Run| {
        let is_on_base =
            |it: &Landing| it.onto.is_none() && matches!(it.step, Step::Checking(_) | Step::Passed(_));
        run.landing().is_some_and(|it| it.is_provisional && !is_on_base(it))
            && !state.job_of(run).is_some_and(|job| job.accepts)
    };
    for run in state.stored.runs.pick(is_needless) {
        merge_queue::leave_for_review(state, &run.id);
    }
    let mut queue = state.stored.runs.pick(|run| run.landing().is_some());
    let position = |run: &Run| run.landing().map(|it| it.position);
    queue.sort_by(|one, other| (line_of(one), position(one)).cmp(&(line_of(other), position(other))));
    for line in queue.chunk_by(|one, other| line_of(one) == line_of(other)) {
        // What a run's own step decides may take it out of the line, so that comes first.
        line.iter().for_each(|run| try_parked(state, run));
        while act_on_first(state, line_of(&line[0])) {}
        stage_in_order(state, line_of(&line[0]));
    }
}

/// A parked run only tries its move, which leaves the others as they are unless it lands.
fn in_line(state: &State, key: Line) -> Vec<Arc<Run>> {
    let is_in_line = |landing: &Landing| match landing.step {
        Step::Parked { .. } | Step::Ticking { .. } => false,
        Step::Moving(..) => landing.obstacle.is_none(),
        _ => true,
    };
    let mut line = state.stored.runs.pick(|run| line_of(run) == key && run.landing().is_some_and(is_in_line));
    line.sort_by_key(|run| run.landing().map(|landing| landing.position));
    line
}

fn is_moving(state: &State, key: Line) -> bool {
    let on_base = state.stored.runs.values().filter(|run| line_of(run) == key);
    on_base.filter_map(Run::landing).any(|landing| matches!(landing.step, Step::Moving(..)))
}

fn try_parked(state: &mut State, run: &Run) {
    match run.landing().map(|landing| &landing.step) {
        Some(Step::Parked { until, .. }) if *until > state.now => {}
        Some(Step::Parked { ready: None, .. }) => merge_queue::go_to_end(state, &run.id),
        Some(Step::Parked { ready: Some(candidate), .. }) if !is_moving(state, line_of(run)) => {
            merge_queue::move_base(state, &run.id, candidate.clone());
        }
        _ => {}
    }
}

/// Acts for one run that has nothing ahead of it any more. Returns whether there was one.
fn act_on_first(state: &mut State, key: Line) -> bool {
    let mut is_first = true;
    for run in in_line(state, key) {
        let Some(landing) = run.landing().filter(|landing| landing.onto.is_none()) else {
            is_first &= run.landing().is_some_and(|it| matches!(it.step, Step::Clashed(_)));
            continue;
        };
        match &landing.step {
            Step::Clashed(clash) => merge_queue::clashed(state, &run.id, clash.clone()),
            Step::Failed { .. } if is_first => merge_queue::answer_for_failure(state, &run.id),
            Step::Passed(candidate) if is_first && !landing.is_provisional && !is_moving(state, key) => {
                merge_queue::move_base(state, &run.id, candidate.clone());
            }
            _ => {
                is_first = false;
                continue;
            }
        }
        return true;
    }
    false
}

fn stage_in_order(state: &mut State, key: Line) {
    // The candidates that may yet land, in order, and whether another can go on top of the last.
    let (mut stack, mut is_open) = (Vec::<ObjectId>::new(), true);
    let mut stranded = Vec::new();
    for run in in_line(state, key) {
        let Some(landing) = run.landing() else { continue };
        if let Step::Clashed(_) = landing.step {
            stranded
                .extend(landing.onto.as_ref().filter(|onto| !stack.contains(onto)).map(|_| run.id.clone()));
            continue;
        }
        let is_in_place = is_open && landing.onto.as_ref() == stack.last();
        if landing.step != Step::Queued && is_in_place {
            let sound = landing.candidate().filter(|_| !matches!(landing.step, Step::Failed { .. }));
            stack.extend(landing.candidate().map(|candidate| candidate.commit.clone()));
            is_open = sound.is_some();
            continue;
        }
        if is_open && stack.len() < checks::window(state, &run.terms) {
            let (serial, onto) = (state.serial(), stack.last().cloned());
            edit(state, &run.id, |landing| (landing.step, landing.onto) = (Step::Staging(serial), onto));
        } else if landing.step != Step::Queued {
            edit(state, &run.id, |landing| (landing.step, landing.onto) = (Step::Queued, None));
        }
        is_open = false;
    }
    // What they clashed with will not land.
    stranded.iter().for_each(|id| merge_queue::go_to_end(state, id));
    if !stranded.is_empty() {
        stage_in_order(state, key);
    }
}
