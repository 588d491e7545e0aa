//! `status --all`: every project at a glance, and what waits in each.

use octodeck_api::{Job, Run, RunState, Tentacle, TerminalSnapshot};
use octodeck_project::{DaemonRecord, Homes, KnownProject};
use serde::Serialize;

use super::permission;
use super::work::tentacle_path;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Failure, explained};
use crate::output::{Format, brief, table};

#[derive(Serialize)]
struct Overview {
    id: String,
    name: String,
    path: String,
    /// Of its daemon, if one is running.
    url: Option<String>,
    /// Why that gave no answer.
    error: Option<String>,
    #[serde(flatten)]
    work: Option<Work>,
}

#[derive(Serialize)]
struct Work {
    done: usize,
    total: usize,
    working: usize,
    /// A text for each thing that waits for a person.
    needs: Vec<String>,
}

fn work_of(daemon: &DaemonRecord, path: &str) -> anyhow::Result<Work> {
    let client = Client::of(daemon);
    let tentacles: Vec<Tentacle> = client.get("/api/deck/tentacles")?;
    let (terminals, runs): (Vec<TerminalSnapshot>, Vec<Run>) =
        (client.get("/api/terminal-snapshots")?, client.get("/api/runs?open=true")?);
    let jobs =
        tentacles.iter().filter_map(|it| client.get::<Job>(&tentacle_path(&it.tentacle_id, "run")).ok());

    let command = format!("octodeck -C {}", shlex::try_quote(path)?);
    let mut needs: Vec<_> = terminals.iter().flat_map(|it| permission::waits_with(&command, it)).collect();
    needs.extend(runs.iter().filter(|run| run.needs_person).map(|run| {
        let reason = run.reason.as_ref().map(|why| format!(": {}", brief(why, 120))).unwrap_or_default();
        format!("{} ({}) {}{reason}", run.terminal_id, run.state, brief(&run.item_text, 60))
    }));
    needs.extend(terminals.iter().filter_map(|terminal| {
        let plan =
            terminal.planning.as_ref().filter(|plan| plan.state != octodeck_api::PlanState::Drafting)?;
        Some(format!(
            "The plan for “{}” waits: {command} plan --resume {}",
            brief(&plan.goal, 60),
            terminal.terminal_id
        ))
    }));
    for job in jobs.filter(|job| !job.state.has_ended()) {
        needs.extend(
            job.for_person
                .iter()
                .map(|item| format!("For you, in {}: {}", job.tentacle_id, brief(&item.text, 80))),
        );
        let reason = job.reason.filter(|_| job.needs_person);
        needs.extend(reason.map(|reason| format!("The list of {} waits. {reason}", job.tentacle_id)));
    }
    Ok(Work {
        done: tentacles.iter().map(|it| it.todo_done).sum(),
        total: tentacles.iter().map(|it| it.todo_total).sum(),
        working: runs.iter().filter(|run| run.state == RunState::Working).count(),
        needs,
    })
}

fn overview(KnownProject { project, daemon }: KnownProject) -> Overview {
    let path = project.root().display().to_string();
    let work = daemon.as_ref().map(|daemon| work_of(daemon, &path)).transpose();
    Overview {
        id: project.key().to_owned(),
        name: project.name().to_owned(),
        url: daemon.map(|daemon| daemon.url()),
        error: work.as_ref().err().map(ToString::to_string),
        work: work.ok().flatten(),
        path,
    }
}

pub(super) fn run(context: &Context, format: Format) -> anyhow::Result<()> {
    if context.is_confined() {
        return Err(
            Failure::new("Other projects are not for workers or coordinators.", "Leave --all out.").into()
        );
    }
    let known = Homes::from_env().map_err(explained)?.known_projects();
    let all: Vec<_> = known.into_iter().filter(|it| it.project.root().is_dir()).map(overview).collect();
    format.print(&all, |all| {
        if all.is_empty() {
            return say!("No projects yet. Run `octodeck init` in one, or try `octodeck demo`.");
        }
        let row = |it: &Overview| {
            let figure = |of: fn(&Work) -> String| it.work.as_ref().map(of).unwrap_or_default();
            let daemon = it.error.as_ref().map(|_| "no answer".to_owned()).or(it.url.clone());
            [
                it.name.clone(),
                daemon.unwrap_or_else(|| "stopped".to_owned()),
                figure(|work| format!("{}/{}", work.done, work.total)),
                figure(|work| work.working.to_string()),
                figure(|work| work.needs.len().to_string()),
                it.path.clone(),
            ]
        };
        say!("{}", table(["PROJECT", "DAEMON", "DONE", "WORKING", "NEEDS YOU", "PATH"], all.iter().map(row)));
        for (name, work) in all.iter().filter_map(|it| Some((&it.name, it.work.as_ref()?))) {
            work.needs.iter().for_each(|need| say!("\n{name}: {}", need.trim_start()));
        }
    })
}
