//! `run`: hands a whole list to the daemon, and watches.

mod bounds;
pub(super) mod order;
mod progress;
mod watch;

use std::collections::HashSet;

use octodeck_api::{Job, JobState, Land, Run, RunState, StartJobRequest, WorkOptions, WorkspaceMode};
use serde::Serialize;

use super::serve;
use super::work::{WorkFlags, tentacle_for, tentacle_path, warn};
use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::{Failure, has_code};
use crate::output::{count, inert};
use crate::run_table;
use bounds::BoundFlags;
use progress::Progress;
use watch::watch;

const RUNS_PER_PAGE: usize = 200;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A tentacle, or a checklist file to link as one
    target: String,
    /// Keep this many workers busy; without it, items go one after another
    #[arg(long, value_name = "N")]
    parallel: Option<usize>,
    /// Accept each item that passes its check and any reviewer, without your review
    #[arg(long)]
    accept: bool,
    /// Give the list's failed runs their attempts again
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    bounds: BoundFlags,
    /// Only show the order in which the items would start, and why
    #[arg(long, conflicts_with = "stop")]
    dry_run: bool,
    /// Start and accept no more items of this list
    #[arg(long, conflicts_with_all = ["parallel", "accept", "retry_failed"])]
    stop: bool,
    #[command(flatten)]
    flags: WorkFlags,
}

#[derive(Serialize)]
struct Outcome {
    job: Job,
    runs: Vec<Run>,
}

pub(crate) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    if args.flags.workspace_mode == Some(WorkspaceMode::Shared) {
        let hint = "Leave --workspace-mode out, or use `octodeck swarm`.";
        return Err(Failure::new("`run` always works in worktrees.", hint).into());
    }
    let tentacle_id = tentacle_for(context, &args.target, !args.stop)?;
    let path = tentacle_path(&tentacle_id, "run");
    if args.stop {
        return args.flags.format.print(&Client::new(context)?.delete(&path)?, |_: &Job| {
            say!("Stopped. Runs that have started go on, and wait for your review.");
        });
    }
    let client = serve::client_of_daemon(context)?;
    let request = StartJobRequest {
        options: args.flags.options(),
        parallel: args.parallel,
        accept: args.accept,
        retry_failed: args.retry_failed,
        bounds: args.bounds.bounds()?,
        dry_run: args.dry_run,
    };
    if args.dry_run {
        let job: Job = client.post(&path, &request)?;
        warn(&job.warnings);
        return args.flags.format.print(&job, order::print);
    }
    let job: Job = match client.post(&path, &request) {
        Err(error) if has_code(&error, "job_running") => {
            let job = client.get(&path)?;
            ensure_same_terms(&request.options, &job)?;
            bounds::ensure_kept(&request.bounds, &job.bounds)?;
            eprintln!("This list is already being worked through, with the flags that it was started with.");
            job
        }
        other => other?,
    };
    warn(&job.warnings);
    eprintln!("Terms: {}.", inert(&run_table::terms(&job.terms)));
    eprintln!("Ctrl-C only stops watching; `octodeck run --stop` with the same target stops the work.");

    let job = watch(context, job, Progress::new(args.flags.format.json))?;
    let runs = runs_of(&Client::new(context)?, &job)?;
    let outcome = Outcome { job, runs };
    args.flags.format.print(&outcome, print_summary)?;

    let Outcome { job, runs } = outcome;
    if job.terms.land == Land::Pr {
        let tentacle = Client::new(context)?.get(&format!("/api/deck/tentacles/{}", segment(&tentacle_id)));
        tentacle.iter().filter_map(run_table::owed_ticks).for_each(|line| eprintln!("{}", inert(&line)));
    }
    match runs.iter().filter(|run| run.open).count() + job.remaining {
        0 if job.state.has_ended() => Ok(()),
        left => {
            let hint =
                job.reason.as_deref().unwrap_or("Accept or discard their runs, then run the list again.");
            Err(Failure::new(format!("{} left undone.", count(left, "item")), hint).into())
        }
    }
}

/// Watching on would let work land under terms that the caller has just asked to replace.
fn ensure_same_terms(asked: &WorkOptions, job: &Job) -> Result<(), Failure> {
    let variable = |name| asked.environment.get(name).filter(|value| !value.is_empty());
    let differs = |asked: Option<&String>, has: &Option<String>| {
        asked.is_some_and(|asked| asked.trim() != has.as_deref().unwrap_or_default().trim())
    };
    let permissions = asked
        .permissions
        .or_else(|| serde_json::from_value(variable("OCTODECK_PERMISSIONS")?.as_str().into()).ok());
    let is_on = |value: &String| ["1", "true", "yes", "on"].contains(&&*value.trim().to_lowercase());
    let sandbox = asked.sandbox.or(variable("OCTODECK_SANDBOX").map(is_on));
    let land = asked.land.or_else(|| serde_json::from_value(variable("OCTODECK_LAND")?.as_str().into()).ok());
    let on_forge =
        job.base_branch.split_once('/').filter(|_| job.terms.land == Land::Pr).map(|(_, name)| name);
    let is_base = |base: &str| base == job.base_branch || Some(base) == on_forge;
    if differs(asked.check.as_ref().or(variable("OCTODECK_CHECK")), &job.terms.check)
        || differs(asked.reviewer.as_ref().or(variable("OCTODECK_REVIEWER")), &job.terms.reviewer)
        || differs(variable("OCTODECK_SETUP"), &job.terms.setup)
        || permissions.is_some_and(|asked| asked != job.terms.permissions)
        || sandbox.is_some_and(|asked| asked != job.terms.sandbox)
        || land.is_some_and(|asked| asked != job.terms.land)
        || asked.merge && !job.terms.merge
        || asked.base.as_ref().is_some_and(|base| !is_base(base))
    {
        let terms = inert(&run_table::terms(&job.terms)).to_string();
        let message =
            format!("This list is already being worked through on {}, with {terms}.", job.base_branch);
        return Err(Failure::new(message, "To change that, run it with --stop first."));
    }
    Ok(())
}

/// Reads back through the list's history only as far as the job's first run.
fn runs_of(client: &Client, job: &Job) -> anyhow::Result<Vec<Run>> {
    let mut missing: HashSet<&String> = job.run_ids.iter().collect();
    let (mut runs, mut before) = (Vec::new(), String::new());
    while !missing.is_empty() {
        let query = format!("tentacleId={}&limit={RUNS_PER_PAGE}{before}", segment(&job.tentacle_id));
        let page: Vec<Run> = client.get(&format!("/api/runs?{query}"))?;
        let Some(oldest) = page.first() else { break };
        before = format!("&before={}", segment(&oldest.run_id));
        runs.extend(page.into_iter().rev().filter(|run| missing.remove(&run.run_id)));
    }
    runs.reverse();
    Ok(runs)
}

fn print_summary(Outcome { job, runs }: &Outcome) {
    if !runs.is_empty() {
        say!("\n{}\n", run_table::render(runs));
    }
    job.held_back
        .iter()
        .for_each(|item| say!("Held back, line {}: {}\n  {}", item.line, item.text, item.reason));
    job.for_person.iter().for_each(|item| say!("For you, line {}: {}", item.line, item.text));
    job.proposals.iter().for_each(|item| say!("Proposed by a worker, and not started: {}", item.text));
    let accepted = runs.iter().filter(|run| run.state == RunState::Accepted).count();
    let stopped = if job.state == JobState::Stopped { "Stopped. " } else { "" };
    let cost = job.cost_usd.map(|cost| format!(", for ${cost:.2}")).unwrap_or_default();
    say!("{stopped}Merged {} into {}{cost}.", count(accepted, "item"), job.base_branch);
}
