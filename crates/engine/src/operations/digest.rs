//! The digest: what came of each run over a span of time, and of each item of the jobs in it.

use std::collections::HashSet;

use octodeck_api::{self as api, Digest, DigestItem, ItemOutcome, Moment};
use octodeck_core::{Job, Program, Run, State, Status, Terminal, Timestamp};

use crate::clock;
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::view::{self, Overlay};
use crate::words::reasons;

const DEFAULT_SPAN: &str = "12h";
const FOR_PERSON: &str = "It is for a person to do and tick.";

impl Engine {
    /// `since` is a span back from now, such as `12h`, or a time in ISO 8601, which is local unless it has an offset.
    pub fn digest(&self, since: Option<&str>) -> Result<Digest> {
        let (state, now) = (self.board.state(), clock::now());
        let since = start_of(since.unwrap_or(DEFAULT_SPAN), now)?;
        let jobs: Vec<&Job> =
            state.stored.jobs.values().filter(|job| job.end.is_none_or(|end| end.at >= since)).collect();
        let runs = self.runs_of(&state, &jobs, since)?;
        let mut items: Vec<_> = runs.iter().map(|run| of_run(&state, run, now)).collect();
        items.extend(jobs.iter().flat_map(|job| self.rest_of(&state, job, &runs)));
        items.sort_by_key(|item| item.outcome);
        let mut timeline: Vec<_> = runs.iter().flat_map(|run| moments(run, since)).collect();
        timeline.sort_by(|one, other| one.at.cmp(&other.at));
        let usages = || items.iter().filter_map(|item| item.usage.clone());
        Ok(Digest {
            since: clock::text(since),
            jobs: jobs.into_iter().map(|job| view::job(&state, job)).collect(),
            worked_ms: items.iter().map(|item| item.worked_ms).sum(),
            usage: usages().reduce(add),
            runs_without_cost: usages().filter(|usage| usage.cost_usd.is_none()).count(),
            timeline,
            items,
        })
    }

    /// Oldest first. A job is told whole, even if it began before `since`.
    fn runs_of(&self, state: &State, jobs: &[&Job], since: Timestamp) -> Result<Vec<Run>> {
        let of_jobs: HashSet<_> = jobs.iter().flat_map(|job| &job.runs).collect();
        let mut runs =
            self.host.store.closed_since(jobs.iter().map(|job| job.started_at).fold(since, Ord::min))?;
        runs.retain(|run| state.run(&run.id).is_err());
        runs.extend(state.stored.runs.values().cloned());
        runs.retain(|run| {
            run.is_open()
                || of_jobs.contains(&run.id)
                || run.timeline.last().is_some_and(|entry| entry.at >= since)
        });
        runs.sort_by_key(|run| run.position);
        Ok(runs)
    }

    /// The items of the job's list that no run stands for: open ones, and those that a person has done.
    fn rest_of(&self, state: &State, job: &Job, runs: &[Run]) -> Vec<DigestItem> {
        let card = self.host.tentacles.get(&job.tentacle).filter(|card| card.error.is_none());
        let list = card.map(|card| Overlay::over(state, &card).todo_items);
        let own = || runs.iter().filter(|run| run.tentacle == job.tentacle);
        let mut told: HashSet<&str> = own().filter(|run| run.is_open()).map(|run| &**run.item_id()).collect();
        // What the job noted when it ended may have been done since.
        let done: HashSet<&str> =
            list.iter().flatten().filter(|item| item.done).map(|item| &*item.id).collect();
        let (progress, mut rest) = (&job.progress, Vec::new());
        let for_person = progress
            .for_person
            .iter()
            .map(|it| (&it.item, &it.text, ItemOutcome::NeedsYou, FOR_PERSON.to_owned()));
        let held_back = progress
            .held_back
            .iter()
            .map(|it| (&it.item, &it.text, ItemOutcome::HeldBack, reasons::unfit(&it.why)));
        for (id, text, outcome, reason) in for_person.chain(held_back) {
            if !done.contains(&**id) && told.insert(id) {
                rest.push(without_run(job, id, text, outcome, &reason));
            }
        }
        let reverts =
            || own().filter(|run| run.status() == Status::Accepted).filter_map(|run| run.reverts.as_ref());
        let reverted: HashSet<_> = reverts().map(|reversal| &reversal.of).collect();
        let is_reverted = |run: &Run| run.reverts.is_some() || reverted.contains(&run.id);
        told.extend(
            own()
                .filter(|run| run.status() == Status::Accepted && !is_reverted(run))
                .map(|run| &**run.item_id()),
        );
        let list = list.as_deref().unwrap_or_default();
        let by_person = list.iter().filter(|item| item.done && item.for_person && !told.contains(&*item.id));
        rest.extend(
            by_person.map(|item| {
                without_run(job, &item.id, &item.text, ItemOutcome::DoneByPerson, "It is ticked.")
            }),
        );
        let open = || list.iter().filter(|item| !item.done && item.merged_on.is_none());
        let has_open_parts: HashSet<_> = open().filter_map(|item| item.parent).collect();
        for item in open() {
            // A sub-item goes with its parent, unless that is done or a group, for which its sub-items stand.
            let parent = item.parent.and_then(|parent| list.get(parent));
            let is_covered = parent.is_some_and(|parent| !parent.done && !parent.group)
                || item.group && has_open_parts.contains(&item.index);
            if !is_covered && !told.contains(&*item.id) {
                rest.push(without_run(
                    job,
                    &item.id,
                    &item.text,
                    ItemOutcome::NotStarted,
                    why_not_started(job, item),
                ));
            }
        }
        rest
    }
}

fn why_not_started(job: &Job, item: &api::Item) -> &'static str {
    match job.end {
        _ if job.proposals.iter().any(|proposal| *proposal.item == *item.id) => "A worker has proposed it.",
        _ if item.optional => "It is optional, and starts only when named.",
        None => "Its turn has not come.",
        Some(_) => "The job ended without it.",
    }
}

fn start_of(text: &str, now: Timestamp) -> Result<Timestamp> {
    let span = text.parse::<jiff::Span>().ok().filter(|span| !span.is_negative());
    let span = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
    let back =
        span.map(|span| Timestamp(u128::from(now.0).saturating_sub(span.as_millis().unsigned_abs()) as u64));
    let time =
        || text.parse().ok().map(|time: jiff::Timestamp| clock::of(time.max(jiff::Timestamp::UNIX_EPOCH)));
    back.or_else(time).or_else(|| clock::last_local(text, now)).ok_or_else(|| {
        Error::new(Kind::BadInput, "bad_since", format!("{text:?} is neither a span nor a time"))
            .hint("Write it as 90m, 12h, 22:00, 2030-01-31 or 2030-01-31T22:00Z")
    })
}

fn without_run(job: &Job, id: &str, text: &str, outcome: ItemOutcome, reason: &str) -> DigestItem {
    DigestItem {
        tentacle_id: job.tentacle.to_string(),
        item_id: id.to_owned(),
        text: text.to_owned(),
        outcome,
        reason: Some(reason.to_owned()),
        run_id: None,
        merged_commit: None,
        attempts: 0,
        worked_ms: 0,
        usage: None,
    }
}

fn of_run(state: &State, run: &Run, now: Timestamp) -> DigestItem {
    let asks = state.terminal_of(run).and_then(Terminal::program).is_some_and(Program::waits_for_person);
    let (outcome, by_default) = match run.status() {
        Status::Accepted => (ItemOutcome::Accepted, None),
        Status::Discarded => (ItemOutcome::Discarded, None),
        Status::Review if state.needs_person(run) => {
            (ItemOutcome::NeedsYou, Some("It waits for your review."))
        }
        _ if state.needs_person(run) => (ItemOutcome::NeedsYou, None),
        _ if asks => (ItemOutcome::NeedsYou, Some("Its agent waits for an answer.")),
        _ => (ItemOutcome::UnderWay, None),
    };
    let reason = run.reason().filter(|_| !(asks && run.status() == Status::Working));
    let ends = run.timeline.iter().skip(1).map(|entry| entry.at).chain([now]);
    let spans = run.timeline.iter().zip(ends);
    let worked = spans
        .filter(|(entry, _)| matches!(entry.status, Status::Working | Status::Checking | Status::Merging));
    DigestItem {
        tentacle_id: run.tentacle.to_string(),
        item_id: run.item_id().to_string(),
        text: view::item_text(run),
        outcome,
        reason: reason.as_ref().map(reasons::reason).or(by_default.map(str::to_owned)),
        run_id: Some(run.id.to_string()),
        merged_commit: run.merged_commit().map(ToString::to_string),
        attempts: run.started_at.map_or(0, |_| run.attempts.spent + 1),
        worked_ms: worked.map(|(entry, end)| end.0.saturating_sub(entry.at.0)).sum(),
        usage: run.usage().as_ref().map(view::usage),
    }
}

/// Leaves out the steps that every run takes on its way.
fn moments(run: &Run, since: Timestamp) -> impl Iterator<Item = Moment> {
    let entries = run.timeline.iter().enumerate().filter(move |(index, entry)| {
        let is_routine = match entry.status {
            Status::Queued | Status::Checking | Status::Merging => true,
            Status::Review => run.timeline.get(index + 1).is_some_and(|next| next.status == Status::Merging),
            _ => false,
        };
        entry.at >= since && (!is_routine || entry.reason.is_some())
    });
    entries.map(|(_, entry)| Moment {
        at: clock::text(entry.at),
        run_id: run.id.to_string(),
        item_text: view::item_text(run),
        state: view::status(entry.status),
        reason: entry.reason.as_ref().map(reasons::reason),
    })
}

fn add(one: api::Usage, other: api::Usage) -> api::Usage {
    api::Usage {
        input_tokens: one.input_tokens.saturating_add(other.input_tokens),
        output_tokens: one.output_tokens.saturating_add(other.output_tokens),
        cached_tokens: one.cached_tokens.saturating_add(other.cached_tokens),
        cost_usd: one.cost_usd.into_iter().chain(other.cost_usd).reduce(|one, other| one + other),
    }
}
