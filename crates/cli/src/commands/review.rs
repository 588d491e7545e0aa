//! `runs`, `diff`, `accept`, `reject`, `recheck`, `discard`, `resume`, `dismiss` and `revert`.

use std::io::IsTerminal;
use std::time::Duration;

use octodeck_api::{AcceptRequest, Diff, Event, RejectRequest, ResumeRequest, RevertRequest, Run, RunState};

use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::Failure;
use crate::feed::Feed;
use crate::output::{Format, count, write_line};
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
    pub(super) format: Format,
}

impl RunArgs {
    pub(super) fn path(&self, action: &str) -> String {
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
    /// Pass on this finding of the reviewer's, by the number that `show` gives it
    #[arg(long = "finding", value_name = "N", value_delimiter = ',')]
    findings: Vec<u32>,
    /// What to change
    #[arg(required_unless_present = "findings")]
    text: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct ResumeArgs {
    #[command(flatten)]
    run: RunArgs,
    /// Hand the run to this agent, with its files and a brief of what has happened
    #[arg(long)]
    agent: Option<String>,
    /// What to tell the worker
    advice: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct DismissArgs {
    #[command(flatten)]
    run: RunArgs,
    /// The numbers that `show` gives them
    #[arg(required = true, value_name = "N")]
    findings: Vec<u32>,
}

#[derive(clap::Args)]
pub(crate) struct RevertArgs {
    #[command(flatten)]
    run: RunArgs,
    /// Kept as a note under the item
    why: Vec<String>,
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
        (RunState::Submitted, _) if let Some(pull) = &run.pull_request => {
            say!("Accepted {}: it is in pull request #{}, {}", run.terminal_id, pull.number, pull.url);
        }
        _ => print_state(run),
    })?;
    if waits && !matches!(run.state, RunState::Accepted | RunState::Merging | RunState::Submitted) {
        return Err(Failure::new("The run was not merged.", "`octodeck runs` shows how it goes on.").into());
    }
    Ok(())
}

pub(crate) fn reject(context: &Context, args: RejectArgs) -> anyhow::Result<()> {
    let (client, mut lines) = (Client::new(context)?, vec![args.text.join(" ")]);
    if !args.findings.is_empty() {
        let run: Run = client.get(&format!("/api/runs/{}", segment(&args.run.id)))?;
        for number in args.findings {
            let missing =
                || Failure::new(format!("The run has no finding {number}."), "`octodeck show` lists them.");
            let finding = run.findings.iter().find(|finding| finding.number == number).ok_or_else(missing)?;
            lines.push(format!("- {}", run_table::finding(finding)));
        }
    }
    let request = RejectRequest { feedback: lines.join("\n") };
    args.run.format.print(&client.post(&args.run.path("reject"), &request)?, print_state)
}

pub(crate) fn dismiss(context: &Context, args: DismissArgs) -> anyhow::Result<()> {
    let (client, mut run) = (Client::new(context)?, None::<Run>);
    for number in &args.findings {
        run = Some(client.post(&args.run.path(&format!("findings/{number}/dismiss")), &())?);
    }
    args.run.format.print(&run, |_| say!("Dismissed {}.", count(args.findings.len(), "finding")))
}

pub(crate) fn revert(context: &Context, args: RevertArgs) -> anyhow::Result<()> {
    let run: Run = super::serve::client_of_daemon(context)?
        .post(&args.run.path("revert"), &RevertRequest { why: Some(args.why.join(" ")) })?;
    let is_settled = |run: &Run| run.state != RunState::Merging || run.reason.is_some();
    let stopped = |_| {
        Failure::new(
            "The daemon has stopped, with the revert in its queue.",
            "It goes on once `octodeck` runs again.",
        )
    };
    let run = wait_for(context, &run, is_settled).map_err(stopped)?;
    args.run.format.print(&run, |run| {
        match (run.state, &run.merged_commit) {
            (RunState::Accepted, Some(commit)) => {
                say!("Reverted on {} as {commit:.10}.", run.base_branch.as_deref().unwrap_or_default())
            }
            (RunState::Discarded, _) => {}
            _ => print_state(run),
        }
        if run.detached && run.state == RunState::Accepted {
            say!(
                "Its item was not found, so no box was opened. If you have reworded it, untick it yourself."
            );
        }
        for item in run.reverts.iter().flat_map(|reversal| &reversal.dependents) {
            say!("Depends on it ({}): {}", if item.done { "done" } else { "open" }, item.text);
        }
    })?;
    if !matches!(run.state, RunState::Accepted | RunState::Merging) {
        let hint = format!("`octodeck show {}` tells more.", run.run_id);
        return Err(Failure::new(run.reason.as_deref().unwrap_or("Nothing was reverted."), hint).into());
    }
    Ok(())
}

pub(crate) fn discard(context: &Context, args: RunArgs) -> anyhow::Result<()> {
    args.format.print(&Client::new(context)?.post(&args.path("discard"), &())?, |run: &Run| {
        print_state(run);
        run.saved_ref.iter().for_each(|saved| say!("Its work is saved as {saved}"));
    })
}

pub(crate) fn resume(context: &Context, args: ResumeArgs) -> anyhow::Result<()> {
    let request = ResumeRequest { advice: Some(args.advice.join(" ")), agent_provider: args.agent };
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
