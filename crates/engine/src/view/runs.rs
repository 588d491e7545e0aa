//! Runs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use octodeck_api as api;
use octodeck_core::*;

use super::jobs::{branch_name, terms, workspace_mode};
use super::{pulls, reviews};
use crate::clock;
use crate::words::reasons;

/// A worktree is named after the last part of its branch.
pub(crate) fn worktree_path(worktrees: &Path, branch: &Branch) -> PathBuf {
    worktrees.join(branch.rsplit('/').next().unwrap_or(branch))
}

pub(crate) fn run(state: &State, run: &Run, worktrees: &Path) -> api::Run {
    let entry = |entry: &Entry| api::TimelineEntry {
        at: clock::text(entry.at),
        state: status(entry.status),
        reason: entry.reason.as_ref().map(reasons::reason),
    };
    let time_of = |entry: Option<&Entry>| entry.map(|entry| clock::text(entry.at));
    let has_files = run.is_open() && run.workspace.is_set_up;
    api::Run {
        run_id: run.id.to_string(),
        tentacle_id: run.tentacle.to_string(),
        item_id: run.item_id().to_string(),
        item_text: item_text(run),
        terminal_id: run.terminal_id.to_string(),
        agent: run.terms.agent.name.clone(),
        workspace_mode: workspace_mode(run.is_shared()),
        state: status(run.status()),
        attempt: run.attempts.spent + 1,
        detached: run.is_detached,
        branch: run.workspace.branch.as_ref().map(ToString::to_string),
        base_branch: run.terms.base_branch().map(|base| branch_name(base).to_owned()),
        reason: state.reason_of(run).as_ref().map(reasons::reason),
        summary: run.summary.clone(),
        check: check(run),
        commit: run.change().filter(|_| !run.is_shared()).map(|change| change.commit.to_string()),
        conflicts_with: run.conflicts_with.iter().map(ToString::to_string).collect(),
        usage: run.usage().as_ref().map(usage),
        swarm_id: run.swarm.as_ref().map(|swarm| swarm.id.to_string()),
        parent_terminal_id: run
            .swarm
            .as_ref()
            .and_then(|swarm| swarm.coordinator.as_ref())
            .map(ToString::to_string),
        runner: run.terms.runner.clone(),
        merged_commit: run.merged_commit().map(ToString::to_string),
        saved_ref: run.saved_ref().map(str::to_owned),
        created_at: time_of(run.timeline.first()).unwrap_or_default(),
        started_at: run.started_at.map(clock::text),
        ended_at: time_of(run.timeline.last().filter(|_| !run.is_unfinished())),
        timeline: run.timeline.iter().map(entry).collect(),
        queue: super::queue::place(state, run),
        review: reviews::review(state, run),
        findings: run.appraisals.findings.iter().map(reviews::finding).collect(),
        reverts: run.reverts.as_deref().map(reviews::reversal),
        pull_request: run.pull().map(pulls::pull),
        open: run.is_open(),
        needs_person: state.needs_person(run),
        actions: run.actions().into_iter().map(action).collect(),
        terms: terms(&run.terms),
        task: task(&run.task),
        feedback: run.attempts.remarks.iter().filter_map(feedback).collect(),
        worktree: (run.workspace.branch.as_ref().filter(|_| has_files))
            .map(|branch| worktree_path(worktrees, branch).display().to_string()),
    }
}

pub(crate) fn item_text(run: &Run) -> String {
    format!("{}{}", if run.reverts.is_some() { "Revert: " } else { "" }, run.task.item.text)
}

pub(crate) fn status(status: Status) -> api::RunState {
    match status {
        Status::Queued => api::RunState::Queued,
        Status::Working => api::RunState::Working,
        Status::Blocked => api::RunState::Blocked,
        Status::Checking => api::RunState::Checking,
        Status::Review => api::RunState::Review,
        Status::Merging => api::RunState::Merging,
        Status::Submitted => api::RunState::Submitted,
        Status::Accepted => api::RunState::Accepted,
        Status::Failed => api::RunState::Failed,
        Status::Discarded => api::RunState::Discarded,
    }
}

fn action(action: Action) -> api::RunAction {
    match action {
        Action::Start => api::RunAction::Start,
        Action::Accept => api::RunAction::Accept,
        Action::Reject => api::RunAction::Reject,
        Action::Recheck => api::RunAction::Recheck,
        Action::Resume => api::RunAction::Resume,
        Action::Discard => api::RunAction::Discard,
        Action::Revert => api::RunAction::Revert,
    }
}

fn check(run: &Run) -> Option<api::Check> {
    if run.trial().is_some() && !matches!(run.phase, Phase::Diagnosing(_)) {
        return Some(api::Check {
            command: run.terms.check.clone()?,
            status: api::CheckStatus::Running,
            merged: run.is_checked_on_newer_base(),
            exit_code: None,
            output: String::new(),
        });
    }
    // A pass says nothing about work that has gone back to its worker since.
    let is_outdated = matches!(run.status(), Status::Working | Status::Blocked | Status::Failed);
    let verdict = run.verdict.as_ref().filter(|verdict| !(is_outdated && verdict.has_passed()))?;
    Some(api::Check {
        command: verdict.command.clone(),
        status: match &verdict.exit {
            None => api::CheckStatus::TimedOut,
            Some(_) if verdict.has_passed() => api::CheckStatus::Passed,
            Some(_) => api::CheckStatus::Failed,
        },
        merged: verdict.is_on_latest_base,
        exit_code: verdict.exit.as_ref().and_then(|exit| exit.code),
        output: verdict.output.clone(),
    })
}

fn task(task: &Task) -> api::Task {
    let (to_tick, mut depths) = (HashSet::<ItemId>::from_iter(task.to_tick()), HashMap::new());
    let sub_item = |item: &Item| {
        let depth = item.parent.and_then(|parent| depths.get(&parent)).map_or(0, |depth| depth + 1);
        depths.insert(item.index, depth);
        let ticked_on_accept = !item.done && to_tick.contains(&item.id);
        api::SubItem {
            text: item.text.clone(),
            notes: item.notes.clone(),
            depth,
            done: item.done,
            ticked_on_accept,
        }
    };
    api::Task {
        section: task.item.section.clone(),
        notes: task.item.notes.clone(),
        sub_items: task.sub_items.iter().map(sub_item).collect(),
    }
}

fn feedback(remark: &Remark) -> Option<api::Feedback> {
    use api::FeedbackKind as Kind;
    let (kind, words) = match &remark.feedback {
        Feedback::Rejected(words) => (Kind::Rejected, Some(words)),
        Feedback::Advice(words) => (Kind::Advice, Some(words)),
        Feedback::BadExit(_) => (Kind::BadExit, None),
        Feedback::CheckFailed { .. } | Feedback::BaseFailsToo => (Kind::CheckFailed, None),
        Feedback::Conflict(_) => (Kind::Conflict, None),
        Feedback::Uncommittable(_) => (Kind::Uncommittable, None),
        Feedback::RunnerLost(_) => (Kind::RunnerLost, None),
        Feedback::Reviewed { .. } => (Kind::Reviewed, None),
        Feedback::HandedOver { .. } => (Kind::HandedOver, None),
        Feedback::CiFailed(_) => (Kind::CiFailed, None),
        Feedback::Commented(_) => (Kind::Commented, None),
        Feedback::ItemChanged => return None,
    };
    Some(api::Feedback {
        at: clock::text(remark.at),
        kind,
        text: match &remark.feedback {
            Feedback::Reviewed { text, findings } => reasons::review(text, findings),
            other => words.cloned().unwrap_or_else(|| reasons::feedback(other)),
        },
        output: match &remark.feedback {
            Feedback::CiFailed(jobs) => Some(Vec::from_iter(jobs.iter().map(|job| &*job.log)).join("\n\n")),
            _ => remark.output.clone(),
        },
        commit: remark.change.as_ref().map(|change| change.commit.to_string()),
    })
}

pub(crate) fn usage(usage: &Usage) -> api::Usage {
    let Usage { input_tokens, output_tokens, cached_tokens, cost_usd } = *usage;
    api::Usage { input_tokens, output_tokens, cached_tokens, cost_usd }
}
