//! Repairs what a worker did to the shared stash with a git that did not go through our script.
//!
//! Git's trace says when the worker took an entry, but not which. So the list is rebuilt as it must have
//! been then. An entry is put back only if the worker dropped one, so the owner's own drops stand.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::TRACE;
use crate::checkout::Checkout;
use crate::{Repo, Result};

const WATCH: &str = "octodeck-stash-watch";

#[derive(Default, Serialize, Deserialize)]
struct Watch {
    /// When `entries` was the list, oldest first.
    since: f64,
    entries: Vec<Stashed>,
    /// How many of the trace's takes have been dealt with.
    takes_seen: usize,
    may_hold: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stashed {
    id: String,
    subject: String,
    made_at: f64,
}

/// One `git stash` command that used or dropped entries.
#[derive(Default)]
struct Take {
    verb: String,
    /// Counted from the newest.
    index: usize,
    at: f64,
    succeeded: bool,
    is_here: bool,
}

impl Repo {
    pub(super) fn note_stash_at_start(&self, worktree: &Checkout) -> Result<()> {
        let watch =
            Watch { since: seconds(SystemTime::now()), entries: self.stash_list()?, ..Watch::default() };
        worktree.write_note(WATCH, &watch)
    }

    /// Puts back entries of others that the worker dropped. Says whether it may ever have applied one.
    pub(crate) fn mend_stash(&self, worktree: &Checkout, branch: &str) -> Result<bool> {
        let Some(mut watch) = worktree.note::<Watch>(WATCH) else { return Ok(false) };
        let takes = takes_in(worktree);
        let Some(new_takes) = takes.get(watch.takes_seen..).filter(|new| !new.is_empty()) else {
            return Ok(watch.may_hold);
        };
        let (now, listed) = (seconds(SystemTime::now()), self.stash_list()?);
        let is_listed = |entry: &Stashed| listed.iter().any(|it| it.id == entry.id);
        let is_own = |entry: &Stashed| entry.subject.contains(&format!("n {branch}: "));
        let mut list = watch.entries.clone();
        for entry in self.stashed_since(watch.since)?.into_iter().chain(listed.clone()) {
            if !list.iter().any(|known| known.id == entry.id) {
                list.push(entry);
            }
        }
        let mut dropped = Vec::new();
        for take in new_takes {
            let drops = take.succeeded && take.verb != "apply";
            // An entry that is still there is not the one that was dropped.
            let mut choices: Vec<_> =
                list.iter().filter(|it| it.made_at <= take.at && !(drops && is_listed(it))).collect();
            choices.reverse();
            let applies = !matches!(take.verb.as_str(), "drop" | "clear");
            let mut taken = choices.get(take.index).or(choices.last()).copied();
            if applies && taken.is_some_and(|entry| !is_own(entry)) {
                // The owner may have taken newer entries back before then. The files show which one it was.
                let shown = choices.iter().find(|entry| self.shows_in(worktree, entry).unwrap_or(false));
                taken = shown.copied().or(taken);
                watch.may_hold |= take.succeeded || taken.is_some_and(is_listed);
            }
            let gone: Vec<Stashed> = match take.verb.as_str() {
                _ if !drops => Vec::new(),
                "clear" => choices.into_iter().rev().cloned().collect(),
                _ => taken.into_iter().cloned().collect(),
            };
            list.retain(|entry| !gone.iter().any(|it| it.id == entry.id));
            dropped.extend(gone.into_iter().filter(|entry| !is_own(entry)));
        }
        dropped.sort_by(|one, other| one.made_at.total_cmp(&other.made_at));
        // Noted first: if this is cut off, the run is still held.
        worktree.write_note(WATCH, &watch)?;
        for entry in &dropped {
            if self.objects.id(&entry.id)?.is_some() {
                self.git("stash store --quiet --message").args([&entry.subject, &entry.id]).run()?;
            }
        }
        let watch = Watch { since: now, entries: self.stash_list()?, takes_seen: takes.len(), ..watch };
        worktree.write_note(WATCH, &watch).map(|()| watch.may_hold)
    }

    /// Oldest first.
    fn stash_list(&self) -> Result<Vec<Stashed>> {
        if self.objects.id("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        let log = self
            .git("log --walk-reflogs --no-show-signature --format=%H%x09%ct%x09%gs refs/stash --")
            .output()?;
        let read = |line: &str| match line.splitn(3, '\t').collect::<Vec<_>>()[..] {
            [id, time, subject] => {
                Some(Stashed { id: id.into(), subject: subject.into(), made_at: time.parse().ok()? })
            }
            _ => None,
        };
        Ok(String::from_utf8_lossy(&log.stdout).lines().rev().filter_map(read).collect())
    }

    /// Entries that came and went leave no trace but their commits, which are still loose. Oldest first.
    fn stashed_since(&self, since: f64) -> Result<Vec<Stashed>> {
        // A file's time may lag the clock by a few milliseconds.
        let written = |path: &Path| {
            Some(seconds(fs::metadata(path).ok()?.modified().ok()?)).filter(|at| *at > since - 0.02)
        };
        let mut found = Vec::new();
        for prefix in (0..=u8::MAX).map(|byte| format!("{byte:02x}")) {
            let folder = self.common_dir.join("objects").join(&prefix);
            for file in
                written(&folder).and_then(|_| fs::read_dir(&folder).ok()).into_iter().flatten().flatten()
            {
                let id = format!("{prefix}{}", file.file_name().display());
                let Some(made_at) = written(&file.path()) else { continue };
                let Some(index) = self.objects.message(&format!("{id}^2"))? else { continue };
                let subject = self.objects.message(&id)?.unwrap_or_default().trim().to_owned();
                if index.starts_with("index on ") && !subject.ends_with(": autostash") {
                    found.push(Stashed { id, subject, made_at });
                }
            }
        }
        found.sort_by(|one, other| one.made_at.total_cmp(&other.made_at));
        Ok(found)
    }

    /// Whether one of the files that an entry changes is in the worktree just as in the entry.
    fn shows_in(&self, worktree: &Checkout, entry: &Stashed) -> Result<bool> {
        for change in self.home.differences(&format!("{}^", entry.id), &entry.id)? {
            let stashed = change.new.map(|new| self.objects.contents(new.id)).transpose()?.flatten();
            if stashed == fs::read(worktree.top.join(change.path)).ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Reads git's trace, in which each line is a JSON event of the process that `sid` names.
fn takes_in(worktree: &Checkout) -> Vec<Take> {
    #[derive(Deserialize)]
    struct Event {
        event: String,
        sid: String,
        time: Option<String>,
        #[serde(default)]
        argv: Vec<String>,
        worktree: Option<String>,
        code: Option<i32>,
    }
    let Ok(trace) = File::open(worktree.git_dir.join(TRACE)) else { return Vec::new() };
    let (mut running, mut takes) = (HashMap::<String, Take>::new(), Vec::new());
    for line in BufReader::new(trace).split(b'\n').map_while(|line| line.ok()) {
        let line = String::from_utf8_lossy(&line);
        let matters = line.contains("\"stash\"") || !running.is_empty();
        let Some(event) = matters.then(|| serde_json::from_str::<Event>(&line).ok()).flatten() else {
            continue;
        };
        match (event.event.as_str(), running.get_mut(&event.sid)) {
            ("start", _) => {
                let mut words = event.argv.iter().skip_while(|word| *word != "stash").skip(1);
                let verbs = ["pop", "apply", "drop", "clear", "branch"];
                let Some(verb) = words.next().filter(|verb| verbs.contains(&verb.as_str())) else { continue };
                let index =
                    words.find_map(|word| word.trim_end_matches('}').rsplit('{').next()?.parse().ok());
                let at = event.time.and_then(|time| time.parse::<jiff::Timestamp>().ok());
                let at = at.map_or(f64::MAX, |at| at.as_duration().as_secs_f64());
                running.insert(
                    event.sid,
                    Take { verb: verb.clone(), index: index.unwrap_or(0), at, ..Take::default() },
                );
            }
            ("def_repo", Some(take)) => {
                take.is_here |= event.worktree.is_some_and(|top| Path::new(&top) == worktree.top)
            }
            ("exit", Some(take)) => {
                take.succeeded = event.code == Some(0);
                takes.extend(running.remove(&event.sid).filter(|take| take.is_here));
            }
            _ => {}
        }
    }
    takes
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
