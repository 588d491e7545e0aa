//! Reading, searching and freeing the runs' records.

use octodeck_api::{Attempt, Garbage, RecordEntry, SearchHit};
use octodeck_core::{Run, Usage};

use crate::effects::record_terminal;
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::store::Entry;
use crate::{clock, garbage, view};

const MAX_QUERY_BYTES: usize = 1000;
const EXCERPT_CHARS: usize = 160;
const CHARS_BEFORE_MATCH: usize = 30;

impl Engine {
    /// Every attempt, or the one with this number.
    pub fn attempts(&self, id: &str, number: Option<u32>) -> Result<Vec<Attempt>> {
        let (host, state) = (&self.host, self.board.state());
        let run = self.find_run(&state, id)?;
        let count = run.started_at.map_or(0, |_| run.attempts.spent + 1);
        if let Some(number) = number.filter(|number| !(1..=count).contains(number)) {
            let message = format!("{} has no attempt {number}: it has had {count}", run.terminal_id);
            return Err(Error::new(Kind::NotFound, "no_attempt", message));
        }
        garbage::sweep(host, &state);
        // A worker that is at work has said more than has been kept. On a full disk, the rest can still be read.
        if let Some(terminal) = state.terminal_of(&run).filter(|terminal| terminal.is_running()) {
            let _ = record_terminal(host, &state, terminal);
        }
        let shown =
            |Entry { at, kind, title, text, .. }| RecordEntry { at: clock::text(at), kind, title, text };
        let attempt = |number: u32| {
            let began = (number as usize).checked_sub(2).and_then(|index| run.attempts.boundaries.get(index));
            Ok(Attempt {
                number,
                started_at: clock::text(began.map(|(at, _)| *at).or(run.started_at).unwrap_or_default()),
                usage: usage_of(&run, number, began.and_then(|(_, used)| used.clone()))
                    .as_ref()
                    .map(view::usage),
                entries: host.archive.entries(&run.id, number)?.into_iter().map(shown).collect(),
            })
        };
        (number.unwrap_or(1)..=number.unwrap_or(count)).map(attempt).collect()
    }

    pub fn search(&self, text: &str, limit: usize) -> Result<Vec<SearchHit>> {
        if text.len() > MAX_QUERY_BYTES {
            let message = format!("The text to search for is over {MAX_QUERY_BYTES} bytes");
            return Err(Error::new(Kind::BadInput, "text_too_long", message).hint("Give a few of its words"));
        }
        let state = self.board.state();
        garbage::sweep(&self.host, &state);
        let hits = self.host.archive.search(text, limit)?.into_iter().filter_map(|(id, entry)| {
            let run = self.find_run(&state, &id).ok()?;
            Some(SearchHit {
                run_id: id.to_string(),
                tentacle_id: run.tentacle.to_string(),
                item_text: run.task.item.text.clone(),
                state: view::status(run.status()),
                attempt: entry.attempt,
                at: clock::text(entry.at),
                kind: entry.kind,
                excerpt: excerpt(&entry.text, text),
            })
        });
        Ok(hits.collect())
    }

    pub fn collect_garbage(&self, is_dry_run: bool) -> Result<Vec<Garbage>> {
        // A mistake in the settings must not shorten `keep_days`.
        self.host.load_settings()?;
        garbage::collect(&self.host, &self.board.state(), is_dry_run)
    }
}

/// A run's usage is a running total, of which `before` had been reached when the attempt began.
fn usage_of(run: &Run, attempt: u32, before: Option<Usage>) -> Option<Usage> {
    let next = run.attempts.boundaries.get(attempt as usize - 1);
    Some(next.map_or_else(|| run.usage(), |(_, used)| used.clone())?.since(&before.unwrap_or_default()))
}

/// From the first line with the most of the query's words. FTS5's own `snippet` is quadratic in the matches.
fn excerpt(text: &str, query: &str) -> String {
    let query = query.to_lowercase();
    let words: Vec<_> =
        query.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let score = |line: &&str| {
        let line = line.to_lowercase();
        words.iter().filter(|word| line.contains(**word)).count()
    };
    let line = text.lines().rev().max_by_key(score).unwrap_or_default().trim();
    let lower = line.to_lowercase();
    let first = words.iter().filter_map(|word| lower.find(word)).min().unwrap_or(0);
    let skipped = lower[..first].chars().count().saturating_sub(CHARS_BEFORE_MATCH);
    let mut rest = line.chars().skip(skipped);
    let kept: String = rest.by_ref().take(EXCERPT_CHARS).collect();
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{kept}{}", dots(skipped > 0), dots(rest.next().is_some()))
}
