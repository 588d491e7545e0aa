//! `runs`, `diff`, `accept`, `reject`, `recheck`, `discard` and `resume`.

use std::io::IsTerminal;
use std::time::Duration;

use octodeck_api::{AcceptRequest, Diff, Event, RejectRequest, ResumeRequest, Run, RunState};

use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::Failure;
use crate::feed::Feed;
use crate::output::{Format, write_line};
use crate::run_table;

#[derive(clap::Args)]
pub(crate) struct RunsArgs {
    /// Only this tentacle's
    tentacle: Option<String>,
    /// Accepted and discarded ones too, as --json always does
    #[arg(short, long)]
    all: bool,
    /// Only the latest so many
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Only those created before this run
    #[arg(long, value_name = "RUN")]
    before: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// A run's id, or its terminal's
    id: String,
    #[command(flatten)]
    format: Format,
}

impl RunArgs {
    fn path(&self, action: &str) -> String {
        format!("/api/runs/{}/{action}", segment(&self.id))
    }
}

#[derive(clap::Args)]
pub(crate) struct AcceptArgs {
    #[command(flatten)]
    run: RunArgs,
    /// Refuse if this is no longer the commit in review
    #[arg(long)]
    commit: Option<String>,
    /// Return once the run is in the merge queue
    #[arg(long)]
    no_wait: bool,
}

#[derive(clap::Args)]
pub(crate) struct RejectArgs {
    #[command(flatten)]
    run: RunArgs,
    /// What to change
    #[arg(required = true)]
    text: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct ResumeArgs {
    #[command(flatten)]
    run: RunArgs,
    /// What to tell the worker
    advice: Vec<String>,
}

pub(crate) fn list(context: &Context, args: RunsArgs) -> anyhow::Result<()> {
    let (client, shows_closed) = (Client::new(context)?, args.all || args.format.json);
    let filters = [
        args.tentacle.map(|id| format!("tentacleId={}", segment(&id))),
        args.before.map(|id| format!("before={}", segment(&id))),
    ];
    let get = |more: &[Option<String>]| -> anyhow::Result<Vec<Run>> {
        let query: Vec<&str> = filters.iter().chain(more).flatten().map(String::as_str).collect();
        client.get(&format!("/api/runs?{}", query.join("&")))
    };
    let runs = get(&[
        args.limit.map(|limit| format!("limit={limit}")),
        (!shows_closed).then(|| "open=true".into()),
    ])?;
    let has_closed = runs.is_empty() && !shows_closed && !get(&[Some("limit=1".into())])?.is_empty();
    args.format.print(&runs, |runs| match runs.len() {
        0 if has_closed => say!("No open runs. --all shows the accepted and discarded ones."),
        0 => say!("No runs yet. Start one with `octodeck solve`, `swarm` or `run`."),
        _ => say!("{}", run_table::render(runs)),
    })
}

pub(crate) fn diff(context: &Context, args: RunArgs) -> anyhow::Result<()> {
    args.format.print(&Client::new(context)?.get(&args.path("diff"))?, |diff: &Diff| {
        // Remarks go to stderr, so that what is piped is a patch that applies.
        let remark = |text: &str| eprintln!("{}", crate::output::inert(text));
        diff.note.iter().for_each(|note| remark(note));
        for file in &diff.files {
            if file.not_merged {
                remark(&format!("{} is a checklist: its changes will not be merged.", file.path));
            }
            let patch = file.patch.strip_suffix('\n').unwrap_or(&file.patch);
            if std::io::stdout().is_terminal() {
                say!("{}", patch.replace("\r\n", "\n"))
            } else {
                write_line(patch)
            }
        }
        if diff.files.is_empty() {
            remark("No changes.");
        }
        if diff.truncated {
            remark("The diff is too large to show whole.");
        }
    })
}

pub(crate) fn accept(context: &Context, args: AcceptArgs) -> anyhow::Result<()> {
    let client = Client::new(context)?;
    let mut run: Run = client.post(&args.run.path("accept"), &AcceptRequest { commit: args.commit })?;
    // An agent is told the outcome by message, and should not sit through a long check.
    let waits = !args.no_wait && matches!(client, Client::Http { .. });
    if waits {
        run = wait_for(context, &run, |run| run.state != RunState::Merging || run.reason.is_some())?;
    }
    args.run.format.print(&run, |run| match (run.state, &run.merged_commit) {
        (RunState::Accepted, Some(commit)) => {
            let base = run.base_branch.as_deref().unwrap_or_default();
            say!("Accepted {}: merged into {base} as {commit:.10}.", run.terminal_id);
        }
        (RunState::Accepted, None) => say!("Accepted {}.", run.terminal_id),
        _ => print_state(run),
    })?;
    if waits && !matches!(run.state, RunState::Accepted | RunState::Merging) {
        return Err(Failure::new("The run was not merged.", "`octodeck runs` shows how it goes on.").into());
    }
    Ok(())
}

pub(crate) fn reject(context: &Context, args: RejectArgs) -> anyhow::Result<()> {
    let request = RejectRequest { feedback: args.text.join(" ") };
    args.run.format.print(&Client::new(context)?.post(&args.run.path("reject"), &request)?, print_state)
}

pub(crate) fn discard(context: &Context, args: RunArgs) -> anyhow::Result<()> {
    args.format.print(&Client::new(context)?.post(&args.path("discard"), &())?, |run: &Run| {
        print_state(run);
        run.saved_ref.iter().for_each(|saved| say!("Its work is saved as {saved}"));
    })
}

pub(crate) fn resume(context: &Context, args: ResumeArgs) -> anyhow::Result<()> {
    let request = ResumeRequest { advice: Some(args.advice.join(" ")) };
    args.run.format.print(&Client::new(context)?.post(&args.run.path("resume"), &request)?, print_state)
}

pub(crate) fn recheck(context: &Context, args: RunArgs) -> anyhow::Result<()> {
    let mut run: Run = Client::new(context)?.post(&args.path("recheck"), &())?;
    if run.state == RunState::Checking {
        run = wait_for(context, &run, |run| run.state != RunState::Checking)?;
    }
    args.format.print(&run, print_state)?;
    if matches!(run.state, RunState::Working | RunState::Blocked | RunState::Failed) {
        return Err(Failure::new("The files did not pass.", "`octodeck runs` shows how it goes on.").into());
    }
    Ok(())
}

fn print_state(run: &Run) {
    let reason = run.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
    say!("{} is now {}.{reason}", run.terminal_id, run.state);
}

fn wait_for(context: &Context, run: &Run, is_settled: impl Fn(&Run) -> bool) -> anyhow::Result<Run> {
    let mut feed = Feed::new(context, Some(Duration::from_secs(10)));
    loop {
        let update = match feed.next()? {
            Event::Snapshot { .. } => {
                Client::new(context)?.get(&format!("/api/runs/{}", segment(&run.run_id)))?
            }
            Event::RunUpdated { run: update } if update.run_id == run.run_id => *update,
            _ => continue,
        };
        if is_settled(&update) {
            return Ok(update);
        }
    }
}
