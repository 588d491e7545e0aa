//! Jobs, and the terms that they and runs are on.

use octodeck_api as api;
use octodeck_core::{Branch, HeldBack, Job, List, Pause, Permissions, State, Terms, Turn};

use crate::clock;
use crate::words::{jobs, reasons};

pub(crate) fn job(state: &State, job: &Job) -> api::Job {
    let held_back = |held: &HeldBack| api::HeldBack {
        item_id: held.item.to_string(),
        text: held.text.clone(),
        line: held.line,
        reason: reasons::unfit(&held.why),
    };
    api::Job {
        job_id: job.id.to_string(),
        tentacle_id: job.tentacle.to_string(),
        state: match job.end {
            None if job.is_waiting() => api::JobState::Waiting,
            None => api::JobState::Running,
            Some(end) if end.was_stopped => api::JobState::Stopped,
            Some(_) => api::JobState::Finished,
        },
        parallel: job.parallel,
        accept: job.accepts,
        agent: job.terms.agent.name.clone(),
        base_branch: job.terms.base_branch().map_or("", branch_name).to_owned(),
        run_ids: job.runs.iter().map(ToString::to_string).collect(),
        remaining: job.progress.remaining,
        held_back: job.progress.held_back.iter().map(held_back).collect(),
        for_person: job.progress.for_person.iter().map(held_back).collect(),
        order: Vec::new(),
        warnings: jobs::warnings(job),
        terms: terms(&job.terms),
        reason: jobs::reason(job),
        needs_person: job.needs_person(),
        resumes_at: match &job.progress.pause {
            Some(Pause::UsageLimit(lockout)) => lockout.until.map(clock::text),
            _ => None,
        },
        bounds: api::Bounds {
            max_items: job.bounds.max_items,
            max_cost: job.bounds.max_cost,
            until: job.bounds.until.map(clock::text),
        },
        cost_usd: Some(state.cost_of(job)).filter(|cost| *cost > 0.0),
        proposals: (job.proposals.iter())
            .map(|proposal| api::Proposal { item_id: proposal.item.to_string(), text: proposal.text.clone() })
            .collect(),
        started_at: clock::text(job.started_at),
        ended_at: job.end.map(|end| clock::text(end.at)),
    }
}

pub(crate) fn turn(turn: &Turn, list: &List) -> api::Turn {
    let item = &list.items()[turn.index];
    api::Turn {
        item_id: item.id.to_string(),
        text: item.text.clone(),
        line: item.line,
        round: turn.round,
        for_person: item.for_person,
        reason: turn.why.as_ref().map(reasons::unfit),
    }
}

pub(super) fn terms(terms: &Terms) -> api::Terms {
    let permissions = match terms.permissions {
        Permissions::Ask => api::Permissions::Ask,
        Permissions::Edits => api::Permissions::Edits,
        Permissions::All => api::Permissions::All,
    };
    let reviewer = terms.reviewer.as_ref().map(|agent| agent.name.clone());
    api::Terms {
        check: terms.check.clone(),
        setup: terms.setup.clone(),
        permissions,
        reviewer,
        sandbox: terms.sandbox.is_some(),
        land: if terms.forge.is_some() { api::Land::Pr } else { api::Land::Local },
        merge: terms.forge.as_ref().is_some_and(|forge| forge.merges),
    }
}

pub(super) fn workspace_mode(is_shared: bool) -> api::WorkspaceMode {
    if is_shared { api::WorkspaceMode::Shared } else { api::WorkspaceMode::Worktree }
}

/// As git would take it, such as `main` or `origin/main`.
pub(crate) fn branch_name(branch: &Branch) -> &str {
    branch.strip_prefix("refs/remotes/").unwrap_or(branch)
}
