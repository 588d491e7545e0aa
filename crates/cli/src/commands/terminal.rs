//! `terminal create`, `list`, `screen`, `stop`, `kill` and `prune`.

use std::collections::BTreeMap;

use octodeck_api::{
    CreateTerminalRequest, NameOrigin, PrunedTerminals, Screen, TerminalSnapshot, WorkspaceMode,
};

use super::{WORKSPACE_MODES, wire_value};
use crate::client::{Client, segment};
use crate::context::Context;
use crate::output::{Format, count, table, word};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create a terminal, or start a queued run
    Create(Box<CreateArgs>),
    /// List terminals
    #[command(alias = "ls")]
    List(Format),
    /// Print what a terminal shows
    Screen(Target),
    /// Signal a terminal's processes, then kill what is left
    Stop(Target),
    /// Kill a terminal's processes at once
    Kill(Target),
    /// Remove the terminals that have ended
    Prune(Format),
}

#[derive(clap::Args)]
pub(crate) struct Target {
    terminal_id: String,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(crate) struct CreateArgs {
    /// Start this queued run; safe to repeat
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    run: Option<String>,
    /// The name shown on the deck
    #[arg(short, long)]
    name: Option<String>,
    /// Work in the checkout (the default) or in a worktree of its own
    #[arg(short, long, value_name = "MODE", value_parser = wire_value::<WorkspaceMode>(WORKSPACE_MODES))]
    workspace_mode: Option<WorkspaceMode>,
    /// Start the agent at once, with this prompt
    #[arg(short = 'p', long, value_name = "TEXT", allow_hyphen_values = true)]
    initial_prompt: Option<String>,
    /// The agent to run; `shell` gives a plain shell
    #[arg(long)]
    agent: Option<String>,
    /// Default: the lowest free terminal-N
    #[arg(long, value_name = "ID")]
    terminal_id: Option<String>,
    /// The tentacle that it works on
    #[arg(long, value_name = "ID")]
    tentacle_id: Option<String>,
    /// Names the worktree and its branch
    #[arg(long, value_name = "ID")]
    worktree_id: Option<String>,
    /// The terminal that it is a child of
    #[arg(long, value_name = "ID")]
    parent_terminal_id: Option<String>,
    /// A generated name gives way to the first prompt
    #[arg(long, value_name = "ORIGIN", value_parser = wire_value::<NameOrigin>(&["generated", "user", "prompt"]))]
    name_origin: Option<NameOrigin>,
    /// What a generated name becomes at the first prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    auto_rename_prompt_context: Option<String>,
    /// Take the prompt from this template
    #[arg(long, value_name = "NAME")]
    prompt_template: Option<String>,
    /// The template's variables, as a JSON object of strings
    #[arg(long, value_name = "JSON", value_parser = |json: &str| serde_json::from_str::<BTreeMap<String, String>>(json))]
    prompt_variables: Option<BTreeMap<String, String>>,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn run(context: &Context, command: Command) -> anyhow::Result<()> {
    let client = Client::new(context)?;
    let path =
        |target: &Target, action: &str| format!("/api/terminals/{}/{action}", segment(&target.terminal_id));
    match command {
        Command::Create(args) => create(&client, *args),
        Command::List(format) => {
            format.print(client.get::<Vec<_>>("/api/terminal-snapshots")?.as_slice(), print_terminals)
        }
        Command::Screen(target) => {
            target.format.print(&client.get(&path(&target, "screen"))?, |screen: &Screen| {
                say!("{}", screen.text.trim_end())
            })
        }
        Command::Stop(target) => target.format.print(&client.post(&path(&target, "stop"), &())?, print_state),
        Command::Kill(target) => target.format.print(&client.post(&path(&target, "kill"), &())?, print_state),
        Command::Prune(format) => {
            format.print(&client.post("/api/terminals/prune", &())?, |pruned: &PrunedTerminals| {
                say!("Removed {}.", count(pruned.pruned_terminal_ids.len(), "ended terminal"));
                for id in &pruned.kept_terminal_ids {
                    say!("Kept {id}: its open run needs its conversation or its messages.");
                }
                pruned.saved_refs.iter().for_each(|saved| say!("Unmerged work is saved as {saved}"));
            })
        }
    }
}

fn create(client: &Client, args: CreateArgs) -> anyhow::Result<()> {
    let request = CreateTerminalRequest {
        run: args.run,
        name: args.name,
        workspace_mode: args.workspace_mode,
        agent_provider: args.agent,
        name_origin: args.name_origin,
        terminal_id: args.terminal_id,
        tentacle_id: args.tentacle_id,
        worktree_id: args.worktree_id,
        parent_terminal_id: args.parent_terminal_id,
        auto_rename_prompt_context: args.auto_rename_prompt_context,
        initial_prompt: args.initial_prompt,
        prompt_template: args.prompt_template,
        prompt_variables: args.prompt_variables,
    };
    args.format.print(&client.post("/api/terminals", &request)?, print_state)
}

fn print_state(terminal: &TerminalSnapshot) {
    say!("Terminal {} is {}.", terminal.terminal_id, word(&terminal.lifecycle_state));
}

fn print_terminals(terminals: &[TerminalSnapshot]) {
    if terminals.is_empty() {
        return say!("No terminals.");
    }
    let row = |terminal: &TerminalSnapshot| {
        [
            terminal.terminal_id.clone(),
            word(&terminal.lifecycle_state),
            terminal.agent_provider.clone(),
            word(&terminal.agent_runtime_state),
            word(&terminal.workspace_mode),
            terminal.tentacle_name.clone(),
        ]
    };
    say!("{}", table(["TERMINAL", "STATE", "AGENT", "ACTIVITY", "MODE", "NAME"], terminals.iter().map(row)));
}
