//! Why a run, an item or a job is as it is.

use octodeck_core::schedule::{DeadEnd, Wait};
use octodeck_core::*;
use octodeck_todo::{Divider, MAX_TEXT_CHARS};

use super::pulls;
use crate::clock;
use crate::error::Error;

const MAX_NAMED_FILES: usize = 10;

pub(crate) fn reason(reason: &Reason) -> String {
    match reason {
        Reason::Overlooked => {
            "Its coordinator is idle and has not started it. Start it, or tell the coordinator.".into()
        }
        Reason::AwaitsTurn => "It waits for one of its list's other workers to finish.".into(),
        Reason::AwaitsSeat { limit } => {
            format!("It waits for a worker to finish: max_workers is {limit}, for all of your projects.")
        }
        Reason::Submitted(number, wait) => pulls::wait(*number, wait),
        Reason::Obstructed(Obstacle::ForgeDown(by)) => format!("{} It is tried again by itself.", fault(by)),
        Reason::ChecksBase => {
            "Its check failed. The base is being checked, to see whose fault that is.".into()
        }
        Reason::AwaitsTerminal { limit } => {
            format!("It waits for a place: the limit of {limit} running terminals is reached.")
        }
        Reason::AwaitsRunner(text) | Reason::Recorded(text) => text.clone(),
        Reason::Feedback(given) => feedback(given),
        Reason::Blocked(by) => blocker(by),
        Reason::Held(by) => format!("{} {}", hold(by), hold_hint(by)),
        Reason::Obstructed(Obstacle::InTheWay(by) | Obstacle::CannotSign(by)) | Reason::Fault(by) => {
            fault(by)
        }
        Reason::Overtaken(times) => format!(
            "New commits on its base have made it start its check again {times} times. It keeps trying: commit elsewhere until it has landed."
        ),
        Reason::Dismissed(why) => dismissal(*why).into(),
        Reason::CannotRevert(cause) => format!(
            "{} {} Revert the later work first, or add an item that takes this work out.",
            dismissal(Dismissal::CannotRevert),
            match cause {
                // git's own sentence goes on to tell what it has left in a tree, of which there is none.
                Feedback::Conflict(conflicts) => {
                    let cut = |it: &String| {
                        it.split("  Version ").next().unwrap_or(it).trim_end_matches('.').to_owned()
                    };
                    format!(
                        "It conflicts with later work: {}.",
                        files(&conflicts.iter().map(cut).collect::<Vec<_>>())
                    )
                }
                other => feedback(other),
            }
        ),
    }
}

pub(crate) fn finding(Finding { file, line, severity, text }: &Finding) -> String {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{file}{line} ({}): {text}", if *severity == Severity::Major { "major" } else { "minor" })
}

/// A verdict's words, and a line for each finding.
pub(crate) fn review<'a>(text: &str, findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let findings: String = findings.into_iter().map(|it| format!("\n- {}", finding(it))).collect();
    format!("{text}{findings}").trim().to_owned()
}

pub(crate) fn no_draft(cause: &Absence) -> String {
    format!("The planner gave no draft. {}", absence(cause))
}

fn absence(absence: &Absence) -> String {
    match absence {
        Absence::CannotStart(cause) => format!("It could not start: {}", fault(cause)),
        Absence::Ended(how, output) => {
            let last = output
                .iter()
                .flat_map(|output| output.lines())
                .rfind(|line| !line.trim().is_empty() && !line.starts_with("hint: "));
            format!(
                "It ended with {}{}.",
                exit(how),
                last.map(|line| format!(", after “{}”", line.trim())).unwrap_or_default()
            )
        }
        Absence::Stopped => "Its terminal was stopped or lost.".into(),
        Absence::Quiet => "It went quiet.".into(),
        Absence::ProviderError(error) => format!("Its model's provider said “{error}”."),
    }
}

pub(crate) fn fault(fault: &Fault) -> String {
    Error::from(fault.clone()).in_full()
}

pub(crate) fn exit(exit: &Exit) -> String {
    match (exit.code, &exit.signal) {
        (_, Some(signal)) => format!("signal {signal}"),
        (code, None) => format!("exit code {}", code.unwrap_or(-1)),
    }
}

pub(crate) fn files(names: &[String]) -> String {
    let named = names[..names.len().min(MAX_NAMED_FILES)].join(", ");
    match names.len().saturating_sub(MAX_NAMED_FILES) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

pub(crate) fn feedback(feedback: &Feedback) -> String {
    match feedback {
        Feedback::BadExit(how) => format!("The worker ended with {}.", exit(how)),
        Feedback::CheckFailed { is_on_latest_base, ignored, .. } => {
            let place = if *is_on_latest_base { " on the merged tree" } else { "" };
            let lack = match ignored.is_empty() {
                true => String::new(),
                false => {
                    format!(" It runs on a clean checkout, without what git ignores: {}.", files(ignored))
                }
            };
            let has_installed = ignored.iter().any(|name| name.ends_with('/'));
            let hint = if has_installed { " Only `setup` can install dependencies there." } else { "" };
            format!("The check failed{place}.{lack}{hint}")
        }
        Feedback::Conflict(names) => format!("It conflicts with the base in {}.", files(names)),
        Feedback::Uncommittable(cause) => format!("The work could not be committed: {}", fault(cause)),
        Feedback::RunnerLost(why) => format!("The worker was lost: {why}."),
        Feedback::Rejected(comments) => format!("Rejected: {comments}"),
        Feedback::Commented(comments) => {
            format!("Its pull request was reviewed. {}", pulls::comments(comments))
        }
        Feedback::CiFailed(jobs) => {
            format!(
                "CI failed on its pull request: {}.",
                files(&Vec::from_iter(jobs.iter().map(|job| job.name.clone())))
            )
        }
        Feedback::Advice(advice) => format!("Advice: {advice}"),
        Feedback::BaseFailsToo => "The check fails on the base too. This try spends no attempt.".into(),
        Feedback::Reviewed { text, findings } => {
            format!(
                "The reviewer asks for changes: {}",
                if text.is_empty() { review(text, findings) } else { text.clone() }
            )
        }
        Feedback::HandedOver { from, .. } => format!("It was taken over from {from}."),
        Feedback::ItemChanged => "Its item has changed.".into(),
    }
}

fn blocker(blocker: &Blocker) -> String {
    match blocker {
        Blocker::Reported(Some(words)) => words.clone(),
        Blocker::Reported(None) => "The worker reported that it is blocked.".into(),
        Blocker::Silent(span) => {
            format!("It has stalled: no output for {} seconds.", span.as_secs_f64().ceil())
        }
        Blocker::Idle => "It is idle, and has not reported even after a nudge.".into(),
        Blocker::ProviderError(error) => {
            format!("Its turn ended on an error from the model's provider: {error}")
        }
        Blocker::UsageLimit(limit) => format!("The usage limit is reached: {}", limit.message),
        Blocker::RedBase => {
            "Its check fails, and so does the base's. It goes on once the base passes.".into()
        }
        Blocker::FailsAlike { cause, .. } => {
            format!("{} Other items have failed in the same way.", reason(cause))
        }
        Blocker::OutOfBounds(reached) => format!("It was stopped when its list reached {}.", bound(*reached)),
        Blocker::Overspent { tokens, limit } => {
            format!("It was stopped at {tokens} tokens: max_tokens_per_run is {limit}.")
        }
        Blocker::Stopped => "Its terminal was stopped.".into(),
        Blocker::TerminalLost => {
            "Its terminal was lost, as after a reboot. Its work so far is intact.".into()
        }
        Blocker::AgentBrokeDown(why) => why.clone(),
        Blocker::EndedUnreported(how) => format!("The agent ended with {} and no report.", exit(how)),
        Blocker::WorktreeDeleted => {
            "Its worktree was deleted. A resume brings it back from its branch.".into()
        }
        Blocker::CannotCommit(cause) => format!("Its work could not be committed. {}", fault(cause)),
    }
}

pub(crate) fn hold(hold: &Hold) -> String {
    match hold {
        Hold::ItemGone => "Its item is gone from the list.".into(),
        Hold::ItemTicked => "Its item is already ticked.".into(),
        Hold::ItemReworded => "Its item was reworded after it began.".into(),
        Hold::ListUnreadable => "Its list cannot be read.".into(),
        Hold::CommentsUnheard => "Its worker has not been given the latest comments.".into(),
        Hold::Empty => "Its diff is empty.".into(),
        Hold::Concerns(concerns) => concerns.iter().map(concern).collect::<Vec<_>>().join(" "),
        Hold::WorktreeChanged(names) => {
            format!("Its worktree no longer matches the commit in review, in {}.", files(names))
        }
        Hold::AlreadyInBase => "The base already has all of its changes.".into(),
        Hold::UnderReview(None) => "The reviewer is reading it.".into(),
        Hold::UnderReview(Some(until)) => {
            format!("The reviewer is at its usage limit until {}.", clock::local_text(*until))
        }
        Hold::Disapproved(Dissent::Unchanged) => {
            "The reviewer asked for changes, and the worker made none.".into()
        }
        Hold::Disapproved(Dissent::NotSent(0)) => "The reviewer asks for changes.".into(),
        Hold::Disapproved(Dissent::NotSent(rounds)) => {
            format!(
                "The reviewer still asks for changes, after {rounds} {}.",
                if *rounds == 1 { "round" } else { "rounds" }
            )
        }
        Hold::NoVerdict(cause) => format!("The reviewer gave no verdict. {}", absence(cause)),
        Hold::CannotLand(cause) => format!("It could not be merged. {}", fault(cause)),
    }
}

pub(crate) fn hold_hint(hold: &Hold) -> &'static str {
    match hold {
        Hold::WorktreeChanged(_) => {
            "`octodeck recheck` takes those changes in; or undo them, as with what a `dev` command wrote."
        }
        Hold::CannotLand(_) => "Accept it again once that is put right.",
        Hold::UnderReview(_) => "A person need not wait for that.",
        Hold::Disapproved(_) => "`octodeck show` has its findings; accept the run, or send it back.",
        Hold::NoVerdict(_) => "`octodeck recheck` starts another; or review it yourself.",
        _ => "Only a person accepts such a run.",
    }
}

fn concern(Concern { kind, paths }: &Concern) -> String {
    let paths = files(paths);
    match kind {
        ConcernKind::Gate => format!("It changes what checks the work: {paths}."),
        ConcernKind::Secret => format!("It adds what looks like a secret: {paths}."),
        ConcernKind::Installed => format!("It adds what looks like installed dependencies: {paths}."),
        ConcernKind::Large => format!("It adds a file of over 10 MB: {paths}."),
        ConcernKind::ReviewPath => format!("It changes what review_paths names: {paths}."),
        ConcernKind::LeftOut => format!(
            "It changes {paths}, which holds a checklist, so that part would be saved and not merged."
        ),
        ConcernKind::MovedBase => {
            "Its worker's own commits are on the base already, unchecked; discarding it leaves them there."
                .into()
        }
        ConcernKind::Stash => "It may hold a stash entry that is not its own.".into(),
    }
}

pub(crate) fn dismissal(dismissal: Dismissal) -> &'static str {
    match dismissal {
        Dismissal::Asked => "",
        Dismissal::TerminalDeleted => "Its terminal was deleted.",
        Dismissal::SwarmStopped => "Its swarm was stopped.",
        Dismissal::CoordinatorEnded => "Its coordinator ended before starting it.",
        Dismissal::CannotRevert => "Nothing was reverted.",
        Dismissal::PullClosed => "Its pull request was closed.",
        Dismissal::Superseded => "Another run did its item.",
    }
}

/// What keeps an item from starting, and what to do about it.
pub(crate) fn unfit_and_hint(unfit: &Unfit) -> (String, Option<String>) {
    let (cause, hint) = match unfit {
        Unfit::NoSuchItem => ("There is no such item.".into(), None),
        Unfit::Done => ("It is done.".into(), Some("Untick it to work on it again.")),
        Unfit::Taken { by, is_same_item } => {
            let what = if *is_same_item { "this item" } else { "an item that this one is nested with" };
            (format!("{by} already has {what}."), Some("Accept or discard that run first."))
        }
        Unfit::TooLong => (
            format!("It is over {MAX_TEXT_CHARS} characters."),
            Some("Move the details into notes, indented under it."),
        ),
        Unfit::NoCommand => {
            let error = Error::from(octodeck_agents::Error::NoShellCommand);
            return (error.body.error, error.body.hint);
        }
        Unfit::UnknownAgent(name) => (
            format!("It names the agent {name:?}, and there is none."),
            Some("Mend the name; or add an [agents.NAME] table to config.toml, and start the work again."),
        ),
        Unfit::ForPerson => ("It is marked for a person.".into(), Some("Tick it when it is done.")),
        Unfit::LeftUndone(texts) => (
            format!(
                "Its worker left undone: {}.",
                files(&texts.iter().map(|it| format!("“{it}”")).collect::<Vec<_>>())
            ),
            Some("Do that and tick the item, or solve it by its index."),
        ),
        Unfit::AlreadyMerged(base) => (
            format!("Its work is already in {}.", crate::view::branch_name(base)),
            Some("Tick it, or solve it by its index to do it again."),
        ),
        Unfit::Waits(on) => (wait(on), None),
        Unfit::PartOf(outer) => (format!("It is part of item {outer}, whose worker does it."), None),
        Unfit::SwarmFull(limit) => (format!("The swarm is full: max_children is {limit}."), None),
        Unfit::Discarded => ("Its run was discarded.".into(), None),
        Unfit::Reopened => (
            "It was accepted, and has been opened or taken out of the base since.".into(),
            Some("Run the list again to have it done again."),
        ),
        Unfit::InProgress => {
            ("It is marked as in progress.".into(), Some("Open its box, or solve it by its index."))
        }
        Unfit::NoItem(flaw) => (flaw.clone(), Some("Mend the line, or tick or strike it out.")),
        Unfit::Recorded(text) => (text.clone(), None),
    };
    (cause, hint.map(str::to_owned))
}

pub(crate) fn unfit(why: &Unfit) -> String {
    match unfit_and_hint(why) {
        (cause, Some(hint)) if !matches!(why, Unfit::Done | Unfit::Taken { .. }) => format!("{cause} {hint}"),
        (cause, _) => cause,
    }
}

pub(crate) fn wait(wait: &Wait) -> String {
    let (what, dead_end) = match wait {
        Wait::Needs { line, label, target: Some(target), dead_end } => {
            (format!("line {line} needs {label} (line {target})"), dead_end)
        }
        Wait::Needs { line, label, target: None, dead_end } => {
            (format!("line {line} needs {label}, but no item has that label"), dead_end)
        }
        Wait::Follows { line, across, dead_end } => {
            let what = match across {
                None => format!("it comes after line {line}"),
                Some(Divider::Heading) => format!("it is in a later phase than line {line}"),
                Some(Divider::Checkpoint) => format!("a checkpoint puts it after line {line}"),
                Some(Divider::Wave) => format!("it is in a later wave than line {line}"),
            };
            (what, dead_end)
        }
    };
    what + match dead_end {
        None => "",
        Some(DeadEnd::StartsOnlyByName) => ", which starts only when named",
        Some(DeadEnd::Cycle) => ", and those needs form a cycle",
        Some(DeadEnd::CannotFinish) => ", which cannot finish",
        Some(DeadEnd::AwaitsPerson) => ", which waits for a person",
    }
}

pub(crate) fn bound(bound: Bound) -> String {
    match bound {
        Bound::Items(max) => format!("its bound of {max} {}", if max == 1 { "item" } else { "items" }),
        Bound::Cost(max) => format!("its bound of ${max:.2}"),
        Bound::Time(until) => format!("the end of its time, {}", clock::local_text(until)),
    }
}
