//! A run's reviewer, and what a revert takes back.

use octodeck_api::{self as api, ReviewState};
use octodeck_core::{Finding, Item, Noted, Reversal, Run, Severity, Stage, State};

pub(super) fn review(state: &State, run: &Run) -> Option<api::Review> {
    let appraisal = run.appraisal()?;
    let (shown, text) = match &appraisal.stage {
        Stage::Reading { .. } | Stage::Postponed(_) => (ReviewState::Reading, None),
        Stage::Approved(text) => (ReviewState::Approved, Some(text)),
        Stage::Disapproved { text, .. } => (ReviewState::Changes, Some(text)),
        Stage::NoVerdict(_) => (ReviewState::NoVerdict, None),
    };
    Some(api::Review {
        reviewer: appraisal.reviewer.clone(),
        state: shown,
        text: text.filter(|text| !text.is_empty()).cloned(),
        terminal_id: run.reviewer_terminal().and_then(|key| Some(state.terminal(key).ok()?.id.to_string())),
        rounds: run.appraisals.rounds,
    })
}

pub(super) fn finding(noted: &Noted) -> api::Finding {
    let Finding { file, line, severity, text } = noted.finding.clone();
    let severity = if severity == Severity::Major { api::Severity::Major } else { api::Severity::Minor };
    let (number, commit, dismissed) = (noted.number, noted.commit.to_string(), noted.is_dismissed);
    api::Finding { number, file, line, commit, severity, text, dismissed }
}

pub(super) fn reversal(Reversal { of, why, dependents }: &Reversal) -> api::Reversal {
    let dependent = |item: &Item| api::Dependent {
        item_id: item.id.to_string(),
        text: item.text.clone(),
        done: item.done,
    };
    api::Reversal {
        run_id: of.to_string(),
        why: why.clone(),
        dependents: dependents.iter().map(dependent).collect(),
    }
}
