//! Finds the work that a branch holds by its trailers, whatever has been done to its history.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::command::fields;
use crate::{Change, Repo, Result};

/// Clocks differ, and a rebase may keep old dates.
const SLACK_SECONDS: u64 = 2 * 24 * 60 * 60;
/// How many of a change's files are followed, and how many commits to them are tried.
const MAX_LOOKS: usize = 30;
/// How many reverts of reverts are followed among commits that are no longer on the branch.
const MAX_DEPTH: usize = 8;

/// For each value of the trailer: above zero if a commit brings that work, below if it takes it away.
type Effect = HashMap<String, i32>;

struct History<'a> {
    repo: &'a Repo,
    key: &'a str,
    by_commit: HashMap<String, Effect>,
    /// The latest commit with each subject.
    by_subject: HashMap<String, String>,
}

impl Repo {
    /// The values of the trailer `key` on `branch` since a time, each with its commit, less those reverted.
    pub fn landed_runs(&self, branch: &str, key: &str, since_ms: u64) -> Result<HashMap<String, String>> {
        let since =
            (since_ms / 1000).checked_sub(SLACK_SECONDS).map(|seconds| format!("--max-age={seconds}"));
        let output = self
            .git("rev-list --reverse --topo-order --fixed-strings --no-commit-header --format=%x00%H%n%B")
            .args([
                &format!("--grep={key}:"),
                "--grep=This reverts commit",
                "--grep=Revert \"",
                "--grep=Reapply \"",
            ])
            .args(since)
            .args([&self.tip(branch)?, "--"])
            .run()?;
        let mut history = History { repo: self, key, by_commit: HashMap::new(), by_subject: HashMap::new() };
        let mut landed = HashMap::new();
        for record in fields(&output).map(String::from_utf8_lossy) {
            let Some((commit, message)) = record.split_once('\n') else { continue };
            let effect = history.effect_of(message, 0)?;
            for (value, sign) in &effect {
                match sign.signum() {
                    1 => drop(landed.insert(value.clone(), commit.to_owned())),
                    -1 => drop(landed.remove(value)),
                    _ => {}
                }
            }
            history
                .by_subject
                .insert(message.lines().next().unwrap_or_default().to_owned(), commit.to_owned());
            history.by_commit.insert(commit.to_owned(), effect);
        }
        Ok(landed)
    }

    /// Whether a commit on `branch` brought in all of `head`, whatever its message, and still stands.
    /// `head` has `change`, and perhaps more.
    pub fn has_taken_in(&self, branch: &str, head: &str, change: &Change) -> Result<bool> {
        let (tip, head) = (self.tip(branch)?, self.commit_id(head)?);
        let differences = self.view.differences(&change.start, &change.commit)?;
        let files: Vec<_> = differences.into_iter().map(|it| it.path).take(MAX_LOOKS).collect();
        let mut since = change.start.clone();
        while let Some(merge) = self.first_to_hold(&head, &files, &since, &tip)? {
            let reverts = format!("--grep=This reverts commit {merge}");
            // The work may have been reapplied after its revert.
            since = self.git("rev-list -1").args([&reverts, &tip, "--not", &merge]).line()?;
            if since.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first commit to `files` in `since..tip` that merging `head` would not change.
    fn first_to_hold(&self, head: &str, files: &[PathBuf], since: &str, tip: &str) -> Result<Option<String>> {
        let history = self.git("--literal-pathspecs rev-list --first-parent --reverse");
        let history = history.args([tip, "--not", since, "--"]).args(files).run()?;
        for commit in String::from_utf8_lossy(&history).lines().take(MAX_LOOKS) {
            let merged = self.view.merge_tree(commit, head)?;
            if merged.conflicted.is_empty() && merged.tree == self.tree_of(commit)? {
                return Ok(Some(commit.to_owned()));
            }
        }
        Ok(None)
    }

    /// `None` if the commit no longer exists.
    pub fn message_of(&self, commit: &str) -> Result<Option<String>> {
        self.objects.message(commit)
    }
}

impl History<'_> {
    /// A squash-merge lists the messages of its commits, indented or not, so every line counts.
    fn effect_of(&self, message: &str, depth: usize) -> Result<Effect> {
        let (mut effect, mut reverted) = (Effect::new(), Vec::new());
        let mut title = None;
        for (number, line) in message.lines().map(str::trim).enumerate() {
            if let Some(value) = line.strip_prefix(self.key).and_then(|rest| rest.strip_prefix(':')) {
                effect.insert(value.trim().to_owned(), 1);
            } else if let Some(rest) = line.strip_prefix("This reverts commit ") {
                let id: String = rest.chars().take_while(char::is_ascii_hexdigit).collect();
                let title =
                    title.take().or_else(|| Some(rest.split_once(" (")?.1.rsplit_once(", ")?.0.to_owned()));
                reverted.extend(self.by_id(&id, depth)?.or_else(|| self.by_title(title?)));
            } else if let Some(quoted) = reverted_subject(line.trim_start_matches("* ")) {
                // GitHub's revert of a pull request names no commit.
                if number == 0 && !message.contains("This reverts commit ") {
                    reverted.extend(self.by_title(quoted.clone()));
                }
                title = Some(quoted);
            }
        }
        for (value, sign) in reverted.into_iter().flatten() {
            *effect.entry(value).or_default() -= sign;
        }
        Ok(effect)
    }

    /// After a rebase the id is that of a commit which the branch no longer has, and a clone never had.
    fn by_id(&self, id: &str, depth: usize) -> Result<Option<Effect>> {
        if let Some(effect) = self.by_commit.get(id) {
            return Ok(Some(effect.clone()));
        }
        let message = if depth < MAX_DEPTH && !id.is_empty() { self.repo.objects.message(id)? } else { None };
        let Some(mut message) = message else { return Ok(None) };
        // Reverting a merge takes away everything that it brought.
        if let [mainline, merged] = &self.repo.objects.parents(id)?[..] {
            let brought = self.repo.git("rev-list --no-commit-header --format=%B");
            message += &String::from_utf8_lossy(&brought.args([merged, "--not", mainline, "--"]).run()?);
        }
        self.effect_of(&message, depth + 1).map(Some)
    }

    fn by_title(&self, subject: String) -> Option<Effect> {
        self.by_commit.get(self.by_subject.get(&subject)?).cloned()
    }
}

/// The subject of the commit that a commit with this subject reverts.
fn reverted_subject(subject: &str) -> Option<String> {
    let (verb, rest) = subject.split_once(" \"")?;
    let (quoted, _) = rest.rsplit_once('"')?;
    match verb {
        "Revert" => Some(quoted.to_owned()),
        "Reapply" => Some(format!("Revert \"{quoted}\"")),
        _ => None,
    }
}
