//! A run of format 1, whose phase was spread over flat fields and a sentence.

use std::time::Duration;

use octodeck_api::{CheckStatus, RunState};
use octodeck_core::*;

use super::rows::{self, FollowUp, Owed, RunRow, TerminalRow};
use super::upgrade::Upgrade;
use crate::words::{commits, reasons};
use crate::{clock, view};

pub(super) fn run(row: &RunRow, position: u64, terminal: Option<&TerminalRow>, upgrade: &Upgrade) -> Run {
    let old = &row.run;
    let is_open = !matches!(old.state, RunState::Accepted | RunState::Discarded);
    let mut terms =
        upgrade.terms(&old.agent, &old.tentacle_id, old.base_branch.as_deref(), old.runner.clone());
    if !is_open {
        (terms.check, terms.setup) = (old.check.as_ref().map(|check| check.command.clone()), None);
    }
    let open_on = old.base_branch.as_deref().filter(|_| is_open);
    let change = row
        .start
        .as_ref()
        .zip(old.commit.as_ref())
        .map(|(start, commit)| upgrade.change(start, commit, open_on));
    let remark = match &row.owed {
        Some(Owed::Work(follow_up)) => follow_up.clone(),
        _ => row.last_failure.clone(),
    };
    let remark = remark.and_then(|follow_up| self::remark(follow_up, change.clone()));
    let entry = |entry: &rows::Entry| Entry {
        at: entry.at.0,
        status: status(entry.state),
        reason: entry.reason.clone().map(Reason::Recorded),
    };
    let is_spawning = terminal.is_some_and(|terminal| terminal.spawning_since_ms.is_some());
    let needs_base = matches!(
        remark.as_ref().map(|remark| &remark.feedback),
        Some(Feedback::Conflict(_) | Feedback::CheckFailed { is_on_latest_base: true, .. })
    );
    let renewal = Renewal::for_agent(terms.agent.kind);
    let mut run = Run {
        id: RunId::new(&old.run_id),
        position: Serial(position),
        tentacle: TentacleId::new(&old.tentacle_id),
        task: Task {
            item: view::core_item(&row.task.item),
            sub_items: row.task.sub_items.iter().map(view::core_item).collect(),
            undone: Vec::new(),
        }
        .into(),
        job: None,
        appraisals: Default::default(),
        reverts: None,
        submission: None,
        swarm: old.swarm_id.as_ref().map(|id| Membership {
            id: SwarmId::new(id),
            coordinator: old.parent_terminal_id.as_ref().map(TerminalId::new),
        }),
        terminal_id: TerminalId::new(&old.terminal_id),
        terminal: row.terminal.as_ref().map(TerminalKey::new),
        workspace: Workspace {
            branch: old.branch.as_ref().map(Branch::new),
            start: change
                .as_ref()
                .map(|change| change.start.clone())
                .or(row.start.as_ref().map(ObjectId::new)),
            is_set_up: row.is_set_up || old.branch.is_none() && row.start.is_some(),
            renewal: (needs_base && !is_spawning).then_some(renewal),
            passed: None,
            may_have_landed: row.may_have_landed,
        },
        phase: phase(row, &terms, remark.as_ref(), is_spawning),
        terms: terms.into(),
        attempts: Attempts {
            spent: old.attempt.saturating_sub(1),
            remarks: Vec::from_iter(remark),
            usage: old.usage.clone().map(view::core_usage),
            tokens_forgiven: row.tokens_forgiven,
            ..Attempts::default()
        },
        // A check that was under way starts again, from the report.
        report: (old.state == RunState::Checking).then_some(Serial(position)),
        summary: old.summary.clone(),
        work: None,
        verdict: old.check.as_ref().filter(|check| check.status != CheckStatus::Running).map(|check| {
            Verdict {
                saw_fixed_port: false,
                command: check.command.clone(),
                exit: (check.status != CheckStatus::TimedOut)
                    .then_some(Exit { code: check.exit_code, signal: None }),
                output: check.output.clone(),
                is_on_latest_base: check.merged,
            }
        }),
        conflicts_with: Vec::new(),
        is_detached: old.detached,
        started_at: old.started_at.map(|time| time.0),
        timeline: old.timeline.iter().map(entry).collect(),
    };
    let is_empty = old.reason.as_ref().is_some_and(|reason| reason.starts_with(&reasons::hold(&Hold::Empty)));
    let work =
        Work { tree: None, message: commits::whole_message(&run), is_empty, concerns: Vec::new(), change };
    run.work = Some(work).filter(|work| work.change.is_some() || old.state == RunState::Review);
    run
}

fn status(state: RunState) -> Status {
    match state {
        RunState::Queued => Status::Queued,
        RunState::Working => Status::Working,
        RunState::Blocked => Status::Blocked,
        RunState::Checking => Status::Checking,
        RunState::Review => Status::Review,
        RunState::Merging | RunState::Submitted => Status::Merging,
        RunState::Accepted => Status::Accepted,
        RunState::Failed => Status::Failed,
        RunState::Discarded => Status::Discarded,
    }
}

fn phase(row: &RunRow, terms: &Terms, remark: Option<&Remark>, is_spawning: bool) -> Phase {
    let (old, now) = (&row.run, clock::now());
    let reason = old.reason.clone().unwrap_or_default();
    let clean_up = match row.owed {
        Some(_) => CleanUp::Due(None),
        None => CleanUp::Done { saved_ref: old.saved_ref.clone() },
    };
    let acceptance =
        row.acceptance.map(|it| Acceptance { serial: Serial(it.at_ms), by_person: it.by_person });
    match (old.state, &row.owed, acceptance) {
        (RunState::Queued, ..) => Phase::Queued { is_overlooked: false },
        (RunState::Working, Some(Owed::Work(_)), _) if is_spawning => Phase::Preparing(Preparation::Program),
        (RunState::Working, Some(Owed::Work(_)), _) => Phase::Preparing(Preparation::Turn),
        (RunState::Working | RunState::Checking, ..) => {
            Phase::Working { quiet_since: now, was_nudged: row.was_nudged, runner_wait: None }
        }
        (RunState::Blocked, ..) => Phase::Blocked(blocker(row, reason, terms)),
        (RunState::Merging, _, Some(acceptance)) if row.may_have_landed => {
            let step = match old.branch {
                Some(_) => Step::Queued,
                None => Step::Ticking { merged: None },
            };
            Phase::Landing(Landing::new(acceptance, acceptance.serial, step))
        }
        (RunState::Merging | RunState::Submitted, ..) => {
            Phase::Review(Review { acceptance, ..Review::default() })
        }
        (RunState::Review, ..) => Phase::Review(Review::default()),
        (RunState::Failed, ..) => Phase::Failed(match remark {
            Some(remark) => Failure::OutOfAttempts(remark.feedback.clone()),
            None => Failure::CannotGoOn(fault(reason)),
        }),
        (RunState::Accepted, ..) => Phase::Closed {
            ending: Ending::Accepted(old.merged_commit.as_ref().map(ObjectId::new)),
            clean_up,
        },
        (RunState::Discarded, ..) => {
            use Dismissal::*;
            let mut all = [TerminalDeleted, SwarmStopped, CoordinatorEnded, Superseded].into_iter();
            let dismissal = all.find(|dismissal| reasons::dismissal(*dismissal) == reason).unwrap_or(Asked);
            Phase::Closed { ending: Ending::Discarded(dismissal), clean_up }
        }
    }
}

fn blocker(row: &RunRow, reason: String, terms: &Terms) -> Blocker {
    let after_colon = || reason.split_once(": ").map(|(_, rest)| rest.to_owned());
    let mut numbers = reason.split([' ', '.']).filter_map(|word| word.parse::<u64>().ok());
    match row.blocker {
        Some(rows::Blocker::Silent) => {
            Blocker::Silent(numbers.next().map_or(terms.limits.stall, Duration::from_secs))
        }
        Some(rows::Blocker::Idle) => after_colon().map_or(Blocker::Idle, Blocker::ProviderError),
        Some(rows::Blocker::UsageLimit) => {
            Blocker::UsageLimit(UsageLimit { message: after_colon().unwrap_or_default(), resets_at: None })
        }
        Some(rows::Blocker::Overspent) => {
            Blocker::Overspent { tokens: numbers.next().unwrap_or(0), limit: numbers.next().unwrap_or(0) }
        }
        Some(rows::Blocker::Ended) if reason.contains("was stopped") => Blocker::Stopped,
        Some(rows::Blocker::Ended) if reason.contains("was deleted") => Blocker::WorktreeDeleted,
        Some(rows::Blocker::Ended) if reason.contains("was lost") => Blocker::TerminalLost,
        Some(rows::Blocker::Ended) => Blocker::EndedUnreported(exit(&reason)),
        Some(rows::Blocker::Reported) | None => Blocker::Reported(Some(reason)),
    }
}

/// From words such as `exit code 2` or `signal SIGKILL`.
fn exit(words: &str) -> Exit {
    let after = |word| words.split(' ').skip_while(|other| *other != word).nth(1);
    Exit {
        code: after("code").and_then(|code| code.parse().ok()),
        signal: after("signal").map(str::to_owned),
    }
}

fn fault(message: String) -> Fault {
    Fault { code: "failed".to_owned(), message, hint: None, is_refusal: true }
}

fn remark(follow_up: FollowUp, change: Option<Change>) -> Option<Remark> {
    let (feedback, output) = match follow_up {
        FollowUp::BadExit { status, output } => (Feedback::BadExit(exit(&status)), Some(output)),
        FollowUp::CheckFailed { command, output, merged } => {
            // Its last line is the check's status, in brackets.
            let (output, status) = output.rsplit_once("\n[").unwrap_or((&output, ""));
            let exit = Some(exit(status.trim_end_matches(']')))
                .filter(|it| it.code.is_some() || it.signal.is_some());
            let feedback =
                Feedback::CheckFailed { command, exit, is_on_latest_base: merged, ignored: Vec::new() };
            (feedback, Some(output.to_owned()))
        }
        FollowUp::Conflict { files } => (Feedback::Conflict(files), None),
        FollowUp::Uncommittable { error } => (Feedback::Uncommittable(fault(error)), None),
        FollowUp::Rejected { feedback } => (Feedback::Rejected(feedback), None),
        FollowUp::RunnerLost { why } => (Feedback::RunnerLost(why), None),
        FollowUp::Resumed => return None,
    };
    Some(Remark { at: clock::now(), feedback, output, change, standing: Standing::Untold })
}
