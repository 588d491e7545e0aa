//! Adds up a terminal's tokens and cost, across conversations and restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use octodeck_api::Usage;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::adapters::Adapter;
use crate::notes::Recorder;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Meter {
    pub(crate) total: Usage,
    /// How far each transcript has been read.
    offsets: BTreeMap<String, u64>,
    /// The transcripts that only count: what goes wrong in them does not end the agent's turn.
    subagents: BTreeSet<String>,
    /// Where new transcripts of subagents appear.
    subagent_dirs: BTreeSet<PathBuf>,
    /// By transcript or session: the last reply counted. Agents write a reply again as it grows.
    latest: BTreeMap<String, (String, Usage)>,
    /// The agent's own running total, which may start again from less.
    last_cost: f64,
}

impl Meter {
    pub(crate) fn follow_subagent(&mut self, transcript: &str) {
        self.offsets.entry(transcript.to_owned()).or_default();
        self.subagents.insert(transcript.to_owned());
    }

    pub(crate) fn follow_subagents_from_now(&mut self, dir: &Path) {
        if self.subagent_dirs.insert(dir.to_owned()) {
            transcripts_in(dir).iter().for_each(|transcript| self.follow_from_now(transcript));
        }
    }

    /// What a conversation held before this terminal took it up is not this terminal's.
    pub(crate) fn follow_from_now(&mut self, transcript: &str) {
        let length = || std::fs::metadata(transcript).map_or(0, |metadata| metadata.len());
        self.offsets.entry(transcript.to_owned()).or_insert_with(length);
    }

    /// Counts a reply, or what it has grown by.
    pub(crate) fn count(&mut self, source: &str, reply: &str, usage: Usage) {
        let earlier = self.latest.insert(source.to_owned(), (reply.to_owned(), usage.clone()));
        let counted = earlier.filter(|(id, _)| id == reply).map(|(_, usage)| usage).unwrap_or_default();
        self.total.input_tokens += usage.input_tokens.saturating_sub(counted.input_tokens);
        self.total.output_tokens += usage.output_tokens.saturating_sub(counted.output_tokens);
        self.total.cached_tokens += usage.cached_tokens.saturating_sub(counted.cached_tokens);
        self.add_cost(usage.cost_usd.unwrap_or_default() - counted.cost_usd.unwrap_or_default());
    }

    /// Counts a reply that is told of only once.
    pub(crate) fn add(&mut self, usage: Usage) {
        self.latest.remove("");
        self.count("", "", usage);
    }

    pub(crate) fn count_running_cost(&mut self, cost: f64) {
        self.add_cost(cost - self.last_cost);
        self.last_cost = cost;
    }

    fn add_cost(&mut self, more: f64) {
        if more > 0.0 {
            *self.total.cost_usd.get_or_insert(0.0) += more;
        }
    }
}

impl Recorder<'_> {
    /// Gives the adapter each transcript line that it has not seen.
    pub(crate) fn read_transcripts(&mut self, adapter: &dyn Adapter) {
        let meter = &mut self.notes.meter;
        let found: Vec<_> = meter.subagent_dirs.iter().flat_map(|dir| transcripts_in(dir)).collect();
        found.iter().for_each(|transcript| meter.follow_subagent(transcript));
        for (path, offset) in meter.offsets.clone() {
            let take = |line: &Value| {
                if let Some((reply, usage)) = adapter.usage_in(line) {
                    self.notes.meter.count(&path, reply, usage);
                }
                if !self.notes.meter.subagents.contains(&path) {
                    adapter.read_line(self, line);
                }
            };
            // An agent names its transcript before it writes it.
            if let Ok(end) = each_line(&path, offset, take) {
                self.notes.meter.offsets.insert(path, end);
            }
        }
    }
}

pub(crate) fn each_line(path: &str, mut offset: u64, mut take: impl FnMut(&Value)) -> io::Result<u64> {
    let length = std::fs::metadata(path)?.len();
    if length <= offset {
        // A transcript that was rewritten shorter holds nothing new.
        return Ok(length);
    }
    let mut reader = BufReader::new(File::open(path)?);
    reader.seek(SeekFrom::Start(offset))?;
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
        offset += line.len() as u64;
        serde_json::from_slice(&line).iter().for_each(&mut take);
        line.clear();
    }
    Ok(offset)
}

/// At any depth.
fn transcripts_in(dir: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(transcripts_in(&path));
        } else if path.extension().is_some_and(|extension| extension == "jsonl") {
            found.extend(path.to_str().map(str::to_owned));
        }
    }
    found
}

/// A token count that may be missing.
pub(crate) fn tokens(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}
