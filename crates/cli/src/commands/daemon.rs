//! `status`, `token` and `shutdown`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use octodeck_api::{Job, ProjectInfo, Run, ShutdownRequest, ShutdownResult, Tentacle, TerminalSnapshot};
use octodeck_project::DaemonRecord;
use serde::Serialize;

use super::work::tentacle_path;
use crate::client::{Client, no_daemon};
use crate::context::Context;
use crate::failure::{Failure, explained};
use crate::output::{Format, count, table, word};
use crate::run_table;

/// The daemon first finishes a merge that it is writing into the checkout.
const EXIT_WAIT: Duration = Duration::from_secs(90);

#[derive(clap::Args)]
pub(crate) struct StatusArgs {
    /// Every project of yours, in short
    #[arg(long)]
    pub(super) all: bool,
    #[command(flatten)]
    pub(super) format: Format,
}

#[derive(clap::Args)]
pub(crate) struct TokenArgs {
    /// Print the deck's link, with the token in it
    #[arg(long)]
    link: bool,
}

#[derive(clap::Args)]
pub(crate) struct ShutdownArgs {
    /// Stop every agent too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Status {
    url: Option<String>,
    project: ProjectInfo,
    tentacles: Vec<Tentacle>,
    terminals: Vec<TerminalSnapshot>,
    /// Those that are neither accepted nor discarded.
    runs: Vec<Run>,
    /// Those that are running or waiting.
    jobs: Vec<Job>,
}

pub(crate) fn status(context: &Context, format: Format) -> anyhow::Result<()> {
    let client = Client::new(context)?;
    let tentacles: Vec<Tentacle> = client.get("/api/deck/tentacles")?;
    let job_of = |tentacle: &Tentacle| client.get::<Job>(&tentacle_path(&tentacle.tentacle_id, "run")).ok();
    let status = Status {
        url: context.project()?.running_daemon().map(|daemon| daemon.url()),
        project: client.get("/api/project")?,
        jobs: tentacles.iter().filter_map(job_of).filter(|job| !job.state.has_ended()).collect(),
        tentacles,
        terminals: client.get("/api/terminal-snapshots")?,
        runs: client.get("/api/runs?open=true")?,
    };
    format.print(&status, |status| {
        let running =
            status.terminals.iter().filter(|terminal| !terminal.lifecycle_state.has_ended()).count();
        let at = status.url.as_ref().map(|url| format!(" at {url}")).unwrap_or_default();
        say!("Octodeck serves {}{at}, with {}.", status.project.root, count(running, "live terminal"));
        status.project.warnings.iter().for_each(|warning| say!("warning: {warning}"));
        let row = |tentacle: &Tentacle| {
            let progress = format!("{}/{}", tentacle.todo_done, tentacle.todo_total);
            [
                tentacle.tentacle_id.clone(),
                progress,
                tentacle.error.clone().unwrap_or_else(|| word(&tentacle.status)),
            ]
        };
        if !status.tentacles.is_empty() {
            say!("\n{}", table(["TENTACLE", "DONE", "STATUS"], status.tentacles.iter().map(row)));
        }
        if !status.runs.is_empty() {
            say!("\n{}", run_table::render(&status.runs));
        }
        status.tentacles.iter().filter_map(run_table::owed_ticks).for_each(|line| say!("\n{line}"));
        print_terms(status);
        status.terminals.iter().flat_map(super::permission::waits).for_each(|wait| say!("{wait}"));
        for (id, plan) in
            status.terminals.iter().filter_map(|it| Some((&it.terminal_id, it.planning.as_ref()?)))
        {
            say!(
                "\nThe plan for “{}” is {}: octodeck plan --resume {id}",
                crate::output::brief(&plan.goal, 60),
                word(&plan.state)
            );
        }
    })
}

/// Each job's terms, and those of the runs that no job accounts for.
fn print_terms(status: &Status) {
    for job in &status.jobs {
        say!(
            "\nThe list of {} runs on {}: {}.",
            job.tentacle_id,
            job.base_branch,
            run_table::terms(&job.terms)
        );
        job.reason.iter().for_each(|reason| say!("It waits. {reason}"));
    }
    let is_as_its_job =
        |run: &Run| status.jobs.iter().any(|job| job.terms == run.terms && job.run_ids.contains(&run.run_id));
    let mut by_terms: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for run in status.runs.iter().filter(|run| !is_as_its_job(run)) {
        by_terms.entry(run_table::terms(&run.terms)).or_default().push(&run.terminal_id);
    }
    by_terms.iter().for_each(|(terms, runs)| say!("\nTerms of {}: {terms}.", runs.join(", ")));
}

pub(crate) fn token(context: &Context, args: TokenArgs) -> anyhow::Result<()> {
    if context.is_confined() {
        let hint = "Commands inside a terminal need no token.";
        return Err(Failure::new("The token is not for workers or coordinators.", hint).into());
    }
    let project = context.project()?;
    let text = match (project.running_daemon(), args.link) {
        (daemon, true) => super::serve::deck_link(&daemon.ok_or_else(no_daemon)?),
        (Some(DaemonRecord { token: Some(token), .. }), false) => token,
        _ => project.prepare().and_then(|()| project.token()).map_err(explained)?,
    };
    say!("{text}");
    Ok(())
}

pub(crate) fn openapi() -> anyhow::Result<()> {
    say!("{}", octodeck_server::openapi_json().trim_end());
    Ok(())
}

pub(crate) fn shutdown(context: &Context, args: ShutdownArgs) -> anyhow::Result<()> {
    let result = Client::new(context)?.post("/api/shutdown", &ShutdownRequest { all: args.all })?;
    // A daemon that is started next would otherwise find the lock still held.
    let (project, since) = (context.project()?, Instant::now());
    while project.has_daemon() && since.elapsed() < EXIT_WAIT {
        std::thread::sleep(Duration::from_millis(10));
    }
    args.format.print(&result, |result| say!("{}", farewell(result)))
}

pub(super) fn farewell(result: &ShutdownResult) -> String {
    match (result.running, result.stopped) {
        (0, 0) => "The daemon has stopped.".to_owned(),
        (0, stopped) => format!("The daemon has stopped, and so did {}.", count(stopped, "terminal")),
        (running, _) => format!(
            "The daemon has stopped. It left {} running, for the next one to adopt; `octodeck shutdown --all` stops them.",
            count(running, "terminal")
        ),
    }
}
