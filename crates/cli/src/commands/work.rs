//! `solve` and `swarm`.

use std::collections::BTreeMap;

use octodeck_api::{
    Coordinator, ItemSelector, Land, Permissions, Run, SolveRequest, SolveResult, SwarmRequest, SwarmResult,
    WorkOptions, WorkspaceMode,
};
use octodeck_project::Settings;
use octodeck_tentacles::ChecklistFile;

use super::serve::client_of_daemon;
use super::{WORKSPACE_MODES, wire_value};
use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::{Failure, explained};
use crate::output::{Format, brief, count, inert, word};

#[derive(clap::Args)]
pub(crate) struct WorkFlags {
    /// claude-code, codex, opencode, gemini, goose, qwen, copilot, shell, or one from the settings
    #[arg(long)]
    agent: Option<String>,
    /// The agent that reads each checked commit, in place of the `reviewer` setting; "" for none
    #[arg(long, value_name = "AGENT")]
    reviewer: Option<String>,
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
    /// Confine the agents, and whatever runs their code, to the work's own files
    #[arg(long, overrides_with = "no_sandbox")]
    sandbox: bool,
    /// Do not, whatever the `sandbox` setting says
    #[arg(long, overrides_with = "sandbox")]
    no_sandbox: bool,
    /// What accepting does: merge here, or push and open a pull request
    #[arg(long, value_name = "HOW", value_parser = wire_value::<Land>(&["local", "pr"]))]
    land: Option<Land>,
    /// Have the forge merge each pull request, once CI passes and its rules allow
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    pub(super) format: Format,
}

impl WorkFlags {
    pub(super) fn options(&self) -> WorkOptions {
        WorkOptions {
            reviewer: self.reviewer.clone(),
            agent_provider: self.agent.clone(),
            base: self.base.clone(),
            runner: self.runner.clone(),
            check: self.check.clone(),
            permissions: self.permissions,
            sandbox: (self.sandbox || self.no_sandbox).then_some(self.sandbox),
            land: self.land,
            merge: self.merge,
            environment: own_environment(),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct SolveArgs {
    /// A tentacle, or a checklist file to link as one
    tentacle: String,
    /// From 0, as `todo list` shows
    index: usize,
    #[command(flatten)]
    flags: WorkFlags,
}

#[derive(clap::Args)]
pub(crate) struct SwarmArgs {
    /// A tentacle, or a checklist file to link as one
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

/// A tentacle by its id, or the one whose checklist is this file.
pub(super) fn tentacle_for(context: &Context, target: &str, may_link: bool) -> anyhow::Result<String> {
    let tentacles = context.tentacles()?;
    let file = std::path::absolute(context.dir().join(target))?;
    if tentacles.get(target).is_some() {
        return Ok(target.to_owned());
    }
    if let Some(id) = tentacles.find_by_checklist(&file) {
        return Ok(id);
    }
    // The daemon says best what is wrong with a name, and may serve another folder.
    if !file.exists() && Client::new(context).is_ok() && !target.contains(['/', '.']) {
        return Ok(target.to_owned());
    }
    if !file.is_file() || !may_link || context.is_confined() {
        let message = format!("{target:?} is neither a tentacle nor a checklist to link as one.");
        return Err(Failure::new(message, "`octodeck tentacle list` shows the tentacles.").into());
    }
    if ChecklistFile::new(file.clone(), tentacles.syntax()).read().map_err(explained)?.items.is_empty() {
        return Err(explained(octodeck_engine::no_items(target)).into());
    }
    let id = tentacles.link(&file).map_err(explained)?.tentacle_id.clone();
    eprintln!("{}", inert(&format!("Linked {target} as the tentacle {id}.")));
    Ok(id)
}

/// The caller's own settings, which go with its request.
pub(super) fn own_environment() -> BTreeMap<String, String> {
    let own_value = |name: String| std::env::var(&name).ok().map(|value| (name, value));
    Settings::work_variables().into_iter().filter_map(own_value).collect()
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
    let path = tentacle_path(&tentacle_for(context, &args.tentacle, true)?, "todo/solve");
    let started: SolveResult = client_of_daemon(context)?.post(&path, &request)?;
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
    let path = tentacle_path(&tentacle_for(context, &args.tentacle, !args.stop)?, "swarm");
    if args.stop {
        return args.flags.format.print(&Client::new(context)?.delete(&path)?, |runs: &Vec<Run>| {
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
    let swarm: SwarmResult = client_of_daemon(context)?.post(&path, &request)?;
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
