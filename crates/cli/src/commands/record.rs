//! `show`, `log`, `search` and `gc`.

use indicatif::HumanBytes;
use octodeck_api::{Attempt, Garbage, GcRequest, RecordKind, Run, SearchHit};
use serde::Serialize;

use crate::client::{Client, segment};
use crate::context::Context;
use crate::output::{Format, brief, table, word};
use crate::run_table::{finding, local_time, terms, usage};

#[derive(clap::Args)]
pub(crate) struct ShowArgs {
    /// A run's id, or its terminal's
    run: String,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(crate) struct LogArgs {
    /// A run's id, or its terminal's
    run: String,
    /// Only this attempt, from 1
    #[arg(long, value_name = "N")]
    attempt: Option<u32>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(crate) struct SearchArgs {
    /// Words or their beginnings; no character is an operator
    #[arg(required = true)]
    text: Vec<String>,
    /// Only the latest so many runs
    #[arg(long, value_name = "N", default_value = "20")]
    limit: u32,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(crate) struct GcArgs {
    /// Only show what would be freed
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Shown {
    run: Run,
    attempts: Vec<Attempt>,
}

pub(super) fn show(context: &Context, args: ShowArgs) -> anyhow::Result<()> {
    let client = Client::new(context)?;
    let run: Run = client.get(&format!("/api/runs/{}", segment(&args.run)))?;
    let attempts = client.get(&format!("/api/runs/{}/attempts", segment(&run.run_id)))?;
    args.format.print(&Shown { run, attempts }, |Shown { run, attempts }| {
        say!("{}\n", run.item_text);
        let facts = [
            ("Run", Some(format!("{} ({}), {}", run.run_id, run.terminal_id, run.state))),
            ("Reason", run.reason.clone()),
            ("Agent", Some(format!("{}; {}", run.agent, terms(&run.terms)))),
            ("Pull", run.pull_request.as_ref().map(crate::run_table::pull)),
            ("Merged", run.merged_commit.clone()),
            ("Saved", run.saved_ref.clone()),
            ("Worktree", run.worktree.clone()),
            ("Usage", run.usage.as_ref().map(usage)),
            ("Report", run.summary.clone()),
            (
                "Review",
                run.review.as_ref().map(|it| {
                    format!(
                        "{}: {}. {}",
                        it.reviewer,
                        word(&it.state),
                        it.text.as_deref().unwrap_or_default()
                    )
                }),
            ),
        ];
        facts.iter().for_each(|(name, fact)| fact.iter().for_each(|fact| say!("{name:9}{fact}")));
        for found in &run.findings {
            say!(
                "{:>7}. {}{}",
                found.number,
                finding(found),
                if found.dismissed { " [dismissed]" } else { "" }
            );
        }
        let rows = run.timeline.iter().map(|entry| {
            [
                local_time(&entry.at),
                entry.state.to_string(),
                brief(entry.reason.as_deref().unwrap_or_default(), 90),
            ]
        });
        say!("\n{}", table(["TIME", "STATE", "NOTE"], rows));
        for attempt in attempts {
            say!("\n{}", heading(attempt));
            let checks = attempt.entries.iter().filter(|entry| entry.kind == RecordKind::Check);
            checks.for_each(|check| say!("  The check {}", brief(&check.title, 100)));
            let said = attempt.entries.iter().rfind(|entry| entry.kind == RecordKind::Agent);
            said.iter().for_each(|said| say!("  Its last words: {}", brief(&said.text, 200)));
        }
        say!("\n`octodeck log {}` prints the whole record.", run.run_id);
    })
}

fn heading(attempt: &Attempt) -> String {
    let used = attempt.usage.as_ref().map(|used| format!(", {}", usage(used))).unwrap_or_default();
    let lack = if attempt.entries.is_empty() { ": nothing is on record" } else { "" };
    format!("Attempt {}, {}{used}{lack}", attempt.number, local_time(&attempt.started_at))
}

fn label(kind: RecordKind) -> String {
    word(&kind).replace('_', " ")
}

pub(super) fn log(context: &Context, args: LogArgs) -> anyhow::Result<()> {
    let filter = args.attempt.map(|number| format!("?number={number}")).unwrap_or_default();
    let attempts: Vec<Attempt> =
        Client::new(context)?.get(&format!("/api/runs/{}/attempts{filter}", segment(&args.run)))?;
    args.format.print(&attempts, |attempts| {
        if attempts.is_empty() {
            say!("The run has not started.");
        }
        for attempt in attempts {
            say!("== {}\n", heading(attempt));
            for entry in &attempt.entries {
                let title =
                    format!("{}  {} {}", local_time(&entry.at), label(entry.kind), brief(&entry.title, 200));
                say!("-- {}\n{}\n", title.trim_end(), entry.text);
            }
        }
    })
}

pub(super) fn search(context: &Context, args: SearchArgs) -> anyhow::Result<()> {
    let path = format!("/api/search?limit={}&text={}", args.limit, segment(&args.text.join(" ")));
    args.format.print(&Client::new(context)?.get::<Vec<SearchHit>>(&path)?, |hits| {
        if hits.is_empty() {
            say!("No record has all of those words.");
        }
        for hit in hits {
            say!("{}  {}  {}  {}", hit.run_id, local_time(&hit.at), hit.state, brief(&hit.item_text, 60));
            say!("  attempt {}, {}: {}", hit.attempt, label(hit.kind), hit.excerpt);
        }
    })
}

pub(super) fn gc(context: &Context, args: GcArgs) -> anyhow::Result<()> {
    let garbage: Vec<Garbage> =
        Client::new(context)?.post("/api/gc", &GcRequest { dry_run: args.dry_run })?;
    args.format.print(&garbage, |garbage| {
        if garbage.is_empty() {
            return say!("There is nothing to free.");
        }
        let rows =
            garbage.iter().map(|it| [word(&it.kind), HumanBytes(it.bytes).to_string(), it.name.clone()]);
        say!("{}", table(["KIND", "SIZE", "NAME"], rows));
        let (verb, bytes) =
            (if args.dry_run { "Would free" } else { "Freed" }, garbage.iter().map(|it| it.bytes).sum());
        say!("{verb} {}.", HumanBytes(bytes));
    })
}
