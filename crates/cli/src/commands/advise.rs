//! `verdict` and `propose`: how a reviewer and a planner hand in what they were asked for.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::ensure;
use octodeck_agents::{Event, Finding, TerminalFolder};
use octodeck_api::{Draft, DraftRequest, Plan, Role, Severity};
use serde::Deserialize;

use super::own_terminal::{MAX_TEXT_BYTES, folder};
use crate::client::{Client, NO_DAEMON, segment};
use crate::context::Context;
use crate::failure::{Failure, has_code};
use crate::output::count;

/// Only the daemon can judge a draft. Codex gives a tool a minute.
const WAIT_FOR_DAEMON: Duration = Duration::from_secs(50);

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Decision {
    Approve,
    Changes,
}

#[derive(clap::Args)]
pub(crate) struct VerdictArgs {
    #[arg(value_parser = super::wire_value::<Decision>(&["approve", "changes"]))]
    decision: Decision,
    /// One fault, as "FILE:LINE: major: TEXT" or "FILE: minor: TEXT"
    #[arg(long = "finding", value_name = "FINDING", value_parser = parse_finding)]
    findings: Vec<Finding>,
    /// Why, in short
    text: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct ProposeArgs {
    /// The items, as markdown checkboxes
    file: PathBuf,
    /// What they share, for CONTEXT.md
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,
}

fn parse_finding(finding: &str) -> Result<Finding, &'static str> {
    let split = |(at, _): (usize, &str)| {
        let (word, text) = finding[at + 1..].split_once(':')?;
        Some((&finding[..at], serde_json::from_value(word.trim().to_lowercase().into()).ok()?, text))
    };
    let (place, severity, text) =
        finding.match_indices(':').find_map(split).ok_or("write it as \"FILE:LINE: major: TEXT\"")?;
    let numbered = place
        .rsplit_once(':')
        .and_then(|(file, lines)| Some((file, lines.split('-').next()?.trim().parse().ok()?)));
    let (file, line) = numbered.map_or((place, None), |(file, line)| (file, Some(line)));
    Ok(Finding { file: file.to_owned(), line, severity, text: text.to_owned() })
}

pub(crate) fn verdict(args: VerdictArgs) -> anyhow::Result<()> {
    say!("{}", spool_verdict(&folder()?, args.decision, &args.text.join(" "), args.findings)?);
    Ok(())
}

pub(crate) fn propose(context: &Context, args: ProposeArgs) -> anyhow::Result<()> {
    let (folder, shared) = (folder()?, args.context.map(|file| context.read_text(&file)).transpose()?);
    say!(
        "{}",
        hand_in(
            &folder,
            Draft { context: shared.unwrap_or_default(), todo: context.read_text(&args.file)? }
        )?
    );
    Ok(())
}

/// Gives what to tell the agent.
pub(super) fn spool_verdict(
    folder: &TerminalFolder,
    decision: Decision,
    text: &str,
    findings: Vec<Finding>,
) -> anyhow::Result<String> {
    if folder.assignment().is_none_or(|assignment| assignment.role != Role::Reviewer) {
        return Err(Failure::new(
            "This terminal has no work to judge.",
            "Only a run's reviewer gives a verdict.",
        )
        .into());
    }
    let tidy = |it: Finding| Finding {
        file: as_in_diff(&it.file),
        line: it.line.filter(|line| *line > 0),
        text: it.text.trim().to_owned(),
        ..it
    };
    let (findings, text, approves): (Vec<_>, _, _) =
        (findings.into_iter().map(tidy).collect(), text.trim(), decision == Decision::Approve);
    ensure!(
        findings.iter().all(|it| !it.file.is_empty() && !it.text.is_empty()),
        "Each finding needs a file and a text."
    );
    ensure!(
        approves || !text.is_empty() || !findings.is_empty(),
        "Say what to change, in words or as findings."
    );
    ensure!(
        !approves || findings.iter().all(|finding| finding.severity == Severity::Minor),
        "An approval cannot have a major finding. Ask for changes, or make it minor."
    );
    let event = Event::Verdict { approves, text: text.to_owned(), findings };
    ensure!(
        serde_json::to_vec(&event)?.len() <= MAX_TEXT_BYTES,
        "The verdict is over 64 KiB. Keep what matters most."
    );
    folder.append(&event)?;
    Ok("Your verdict is in. End your turn: there is nothing more to do.".to_owned())
}

/// Agents often give the full path, which is gone with their worktree.
fn as_in_diff(file: &str) -> String {
    let path = Path::new(file.trim());
    let top = path.ancestors().find(|folder| folder.is_absolute() && folder.join(".git").exists());
    path.strip_prefix(top.unwrap_or(Path::new("."))).unwrap_or(path).display().to_string()
}

/// Gives what to tell the agent.
pub(super) fn hand_in(folder: &TerminalFolder, draft: Draft) -> anyhow::Result<String> {
    let Some(own) = folder.assignment().filter(|assignment| assignment.role == Role::Planner) else {
        return Err(
            Failure::new("This terminal has no goal to plan.", "`octodeck plan` starts a planner.").into()
        );
    };
    let path = format!("/api/plans/{}/draft", segment(&own.terminal_id));
    let (daemon, request, since) =
        (Client::Holder(folder.dir().to_owned()), DraftRequest { draft, replaces: None }, Instant::now());
    let plan: Plan = loop {
        match daemon.post(&path, &request) {
            Err(error) if has_code(&error, NO_DAEMON) && since.elapsed() < WAIT_FOR_DAEMON => {
                std::thread::sleep(Duration::from_millis(250))
            }
            answer => break answer?,
        }
    };
    Ok(format!(
        "Your draft of {} is in. End your turn: any answer will come as a message.",
        count(plan.order.len(), "item")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_is_read_with_or_without_its_line() {
        let read =
            |text| parse_finding(text).map(|it| (it.file, it.line, it.severity, it.text.trim().to_owned()));
        assert_eq!(
            read("a:b.rs:12-14: Major: x: minor: y"),
            Ok(("a:b.rs".into(), Some(12), Severity::Major, "x: minor: y".into()))
        );
        assert_eq!(
            read("README.md:minor:typo"),
            Ok(("README.md".into(), None, Severity::Minor, "typo".into()))
        );
        assert!(read("a.rs:12: it is wrong").is_err());
    }
}
