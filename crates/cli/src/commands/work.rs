//! `solve` and `swarm`.

use octodeck_api::{
    Coordinator, ItemSelector, Permissions, Run, SolveRequest, SolveResult, SwarmRequest, SwarmResult,
    WorkOptions, WorkspaceMode,
};
use octodeck_project::Settings;

use super::{WORKSPACE_MODES, wire_value};
use crate::client::{Client, segment};
use crate::context::Context;
use crate::output::{Format, brief, count, inert, word};

#[derive(clap::Args)]
pub(crate) struct WorkFlags {
    /// claude-code, codex, opencode, gemini, shell, or one from the settings
    #[arg(long)]
    agent: Option<String>,
    /// Work in the checkout, or in a worktree that is merged on accepting
    #[arg(long, value_name = "MODE", value_parser = wire_value::<WorkspaceMode>(WORKSPACE_MODES))]
    pub(super) workspace_mode: Option<WorkspaceMode>,
    /// The branch to start from and merge into, made if missing
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// A runner from the settings, or `local`
    #[arg(long, value_name = "NAME")]
    runner: Option<String>,
    /// The command that the work must pass, in place of the `check` setting; "" for none
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// What agents may do without asking, in place of the `permissions` setting
    #[arg(long, value_name = "LEVEL", value_parser = wire_value::<Permissions>(&["ask", "edits", "all"]))]
    permissions: Option<Permissions>,
    #[command(flatten)]
    pub(super) format: Format,
}

impl WorkFlags {
    pub(super) fn options(&self) -> WorkOptions {
        let own_value = |name: String| std::env::var(&name).ok().map(|value| (name, value));
        WorkOptions {
            agent_provider: self.agent.clone(),
            base: self.base.clone(),
            runner: self.runner.clone(),
            check: self.check.clone(),
            permissions: self.permissions,
            environment: Settings::work_variables().into_iter().filter_map(own_value).collect(),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct SolveArgs {
    tentacle: String,
    /// From 0, as `todo list` shows
    index: usize,
    #[command(flatten)]
    flags: WorkFlags,
}

#[derive(clap::Args)]
pub(crate) struct SwarmArgs {
    tentacle: String,
    /// Only these items, such as 0,2
    #[arg(long, value_delimiter = ',', value_name = "INDICES")]
    items: Vec<usize>,
    /// An agent that reviews and accepts, or the built-in program that leaves that to you
    #[arg(long, value_name = "KIND", value_parser = wire_value::<Coordinator>(&["agent", "builtin"]))]
    coordinator: Option<Coordinator>,
    /// Only show what would start
    #[arg(long)]
    dry_run: bool,
    /// Stop the tentacle's swarm and discard its runs, saving their work
    #[arg(long, conflicts_with_all = ["items", "coordinator", "dry_run"])]
    stop: bool,
    #[command(flatten)]
    flags: WorkFlags,
}

pub(super) fn tentacle_path(tentacle: &str, rest: &str) -> String {
    format!("/api/deck/tentacles/{}/{rest}", segment(tentacle))
}

pub(super) fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| eprintln!("warning: {}", inert(warning)));
}

pub(crate) fn solve(context: &Context, args: SolveArgs) -> anyhow::Result<()> {
    let request = SolveRequest {
        item: ItemSelector { item_index: Some(args.index), item_id: None },
        options: args.flags.options(),
        workspace_mode: args.flags.workspace_mode,
        dry_run: false,
    };
    let started: SolveResult =
        Client::new(context)?.post(&tentacle_path(&args.tentacle, "todo/solve"), &request)?;
    warn(&started.warnings);
    args.flags.format.print(&started, |started| {
        say!(
            "Started {} (run {}, {} mode).",
            started.terminal_id,
            started.run_id,
            word(&started.workspace_mode)
        );
    })
}

pub(crate) fn swarm(context: &Context, args: SwarmArgs) -> anyhow::Result<()> {
    let (client, path) = (Client::new(context)?, tentacle_path(&args.tentacle, "swarm"));
    if args.stop {
        return args.flags.format.print(&client.delete(&path)?, |runs: &Vec<Run>| {
            say!(
                "Stopped the swarm and discarded {}; `octodeck runs --all` shows saved work.",
                count(runs.len(), "run")
            );
        });
    }
    let request = SwarmRequest {
        options: args.flags.options(),
        workspace_mode: args.flags.workspace_mode,
        todo_item_indices: Some(args.items).filter(|items| !items.is_empty()),
        todo_item_ids: Vec::new(),
        coordinator: args.coordinator,
        dry_run: args.dry_run,
    };
    let swarm: SwarmResult = client.post(&path, &request)?;
    warn(&swarm.warnings);
    args.flags.format.print(&swarm, |swarm| {
        let verb = if args.dry_run { "Would start" } else { "Started" };
        let coordinator =
            swarm.parent_terminal_id.as_ref().map(|id| format!(" under {id}")).unwrap_or_default();
        say!("{verb} {}{coordinator}:", count(swarm.workers.len(), "worker"));
        swarm
            .workers
            .iter()
            .for_each(|worker| say!("  {}  {}", worker.terminal_id, brief(&worker.todo_text, 70)));
        swarm.deferred.iter().for_each(|item| say!("Deferred item {}: {}", item.todo_index, item.reason));
    })
}
