//! Runs as a table.

use jiff::Timestamp;
use octodeck_api::{CiState, Finding, Land, PullReview, PullState, Run, RunState, Tentacle, Terms, Usage};

use crate::output::{brief, table, word};

pub(crate) fn render<'a>(runs: impl IntoIterator<Item = &'a Run>) -> String {
    let row = |run: &Run| {
        let detached = run.detached.then_some("Its item is gone.".to_owned());
        let conflicts = (!run.conflicts_with.is_empty())
            .then(|| format!("Conflicts with {}.", run.conflicts_with.join(", ")));
        let saved = run.saved_ref.as_ref().map(|saved| format!("Saved as {saved}"));
        let is_at_forge = !run.needs_person && matches!(run.state, RunState::Submitted | RunState::Accepted);
        let (pull, reason) =
            (run.pull_request.as_ref().map(pull), run.reason.as_ref().map(|it| brief(it, 90)));
        let news: Vec<_> =
            reason.filter(|_| !is_at_forge || pull.is_none()).into_iter().chain(pull).collect();
        let note = saved.or((!news.is_empty()).then(|| news.join(" "))).or(detached).or(conflicts);
        [
            run.run_id.clone(),
            run.terminal_id.clone(),
            run.state.to_string(),
            elapsed(run),
            run.usage.as_ref().map(usage).unwrap_or_default(),
            brief(&run.item_text, 44),
            note.unwrap_or_default(),
        ]
    };
    table(["RUN", "TERMINAL", "STATE", "TIME", "USAGE", "ITEM", "NOTE"], runs.into_iter().map(row))
}

/// Such as: check `npm test`, no setup, permissions ask.
pub(crate) fn terms(terms: &Terms) -> String {
    let command = |name, line: &Option<String>| match line {
        Some(line) => format!("{name} `{}`", brief(line, 60)),
        None => format!("no {name}"),
    };
    let (check, setup) = (command("check", &terms.check), command("setup", &terms.setup));
    let reviewer = terms.reviewer.as_ref().map(|name| format!(", reviewer {name}")).unwrap_or_default();
    let sandbox = if terms.sandbox { ", in a sandbox" } else { "" };
    let land = match (terms.land, terms.merge) {
        (Land::Local, _) => "",
        (Land::Pr, false) => ", by pull requests",
        (Land::Pr, true) => ", by pull requests that are merged when allowed",
    };
    format!("{check}, {setup}{reviewer}, permissions {}{sandbox}{land}", word(&terms.permissions))
}

/// Such as: https://example.com/ada/shop/pulls/7, CI passed, approved
pub(crate) fn pull(pull: &PullState) -> String {
    let facts = [
        Some(pull.url.clone()),
        (pull.ci != CiState::None).then(|| format!("CI {}", word(&pull.ci))),
        (pull.review != PullReview::None).then(|| word(&pull.review).replace('_', " ")),
        pull.conflicts.then(|| "conflicts".to_owned()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub(crate) fn owed_ticks(tentacle: &Tentacle) -> Option<String> {
    let owed = tentacle.owed_ticks.as_ref()?;
    let link = owed.pull_request.as_ref().map(|pull| format!(" {}", pull.url)).unwrap_or_default();
    Some(format!("{}: {}{link}", tentacle.tentacle_id, owed.note))
}

fn elapsed(run: &Run) -> String {
    let time = |text: &Option<String>| text.as_ref()?.parse::<Timestamp>().ok();
    let Some(started) = time(&run.started_at) else { return String::new() };
    duration(
        time(&run.ended_at)
            .unwrap_or_else(Timestamp::now)
            .duration_since(started)
            .as_secs()
            .max(0)
            .unsigned_abs(),
    )
}

/// In the user's time zone, such as `Jan 31 22:05:09`.
pub(crate) fn local_time(iso: &str) -> String {
    let local = |time: Timestamp| {
        time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%b %d %H:%M:%S").to_string()
    };
    iso.parse().map_or_else(|_| iso.to_owned(), local)
}

pub(crate) fn duration(seconds: u64) -> String {
    match seconds {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

pub(crate) fn usage(usage: &Usage) -> String {
    let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
    let cost = usage.cost_usd.map(|cost| format!(" ${cost:.2}")).unwrap_or_default();
    format!("{tokens} tokens{cost}")
}

/// Such as: src/main.rs:12 (major): It panics.
pub(crate) fn finding(finding: &Finding) -> String {
    format!("{} ({}): {}", finding.place(), word(&finding.severity), finding.text)
}
