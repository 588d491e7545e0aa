//! The command line. Each command is a module with its arguments and a `run`.

mod advise;
mod attach;
mod channel;
mod coordinate;
mod daemon;
mod demo;
mod digest;
mod doctor;
mod events;
mod forge;
mod hook;
mod import;
mod init;
mod inner;
mod manual;
mod mcp;
mod overview;
mod own_terminal;
mod permission;
mod plan;
mod projects;
mod record;
mod remote;
mod review;
mod run;
mod serve;
mod tentacle;
mod terminal;
mod todo;
mod trying;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::context::Context;
use crate::output::Format;

/// Turns a checklist into reviewed, merged work by coding agents. With no command, it serves.
#[derive(Parser)]
#[command(name = "octodeck", version, max_term_width = 110)]
pub(crate) struct Cli {
    /// Act as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon in the foreground and open the deck
    #[command(alias = "start")]
    Serve(serve::Args),
    /// Set a project up: a settings file and a folder for tentacles
    Init(init::Args),
    /// Serve a scratch copy of the example project, which needs no agent or key
    Demo(demo::Args),
    /// Check git, settings, checklists, agents and runners, and say how to fix them
    Doctor(doctor::Args),
    /// Show the daemon, its tentacles and what waits for you
    Status(daemon::StatusArgs),
    /// Print the API token
    Token(daemon::TokenArgs),
    /// Stop the daemon; agents keep running
    Shutdown(daemon::ShutdownArgs),
    /// Create and list tentacles
    #[command(subcommand, alias = "tentacles")]
    Tentacle(tentacle::Command),
    /// Read and edit a checklist; needs no daemon
    #[command(subcommand)]
    Todo(todo::Command),
    /// Have an agent turn a goal into items, for you to approve
    Plan(plan::Args),
    /// Give one item to a worker
    Solve(work::SolveArgs),
    /// Give the open items to workers under a coordinator
    Swarm(work::SwarmArgs),
    /// Work through a whole list: check, merge and tick each item
    Run(run::Args),
    /// Push a side branch, and open one pull request for it with the digest
    Pr(forge::Args),
    /// List runs
    Runs(review::RunsArgs),
    /// Show a run's changes
    Diff(review::RunArgs),
    /// Print the folder of a run's worktree
    Path(trying::Args),
    /// Open your shell in a run's worktree
    Shell(trying::Args),
    /// Start the `dev` command on a run's work, and print its link
    Try(review::RunArgs),
    /// Dismiss a reviewer's findings, so that they do not come back
    Dismiss(review::DismissArgs),
    /// Merge a run in review, and tick its item
    Accept(review::AcceptArgs),
    /// Send a run in review back to its worker
    Reject(review::RejectArgs),
    /// Take in a fix that you made in a run's worktree, and check it
    Recheck(review::RunArgs),
    /// Stop a run and remove its worktree, saving its work under a ref
    Discard(review::RunArgs),
    /// Continue a blocked or failed run, with its item as it reads now
    Resume(review::ResumeArgs),
    /// Take an accepted run's work back through the check, and open its item
    Revert(review::RevertArgs),
    /// Show a run: its item, its timeline, and each attempt in short
    Show(record::ShowArgs),
    /// Print a run's record: prompts, conversation, messages, scrollback and checks
    Log(record::LogArgs),
    /// Find the runs whose records have these words
    Search(record::SearchArgs),
    /// Tell what merged, what waits and why, and what it cost
    Digest(digest::Args),
    /// Print the daemon's state as a line of JSON, and with --follow each event after it
    Events(events::Args),
    /// Free old records and leftovers, and never unmerged work
    Gc(record::GcArgs),
    /// Allow one request for permission, this once
    Allow(permission::Target),
    /// Deny one request for permission
    Deny(permission::DenyArgs),
    /// Create, list and end terminals
    #[command(subcommand, alias = "terminals")]
    Terminal(terminal::Command),
    /// Show a terminal in this one, until you press Ctrl-]
    Attach(attach::Args),
    /// Send and list messages
    #[command(subcommand)]
    Channel(channel::Command),
    /// List the projects that you have opened, and their daemons
    #[command(alias = "project")]
    Projects(Format),
    /// Print a shell's completion script
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Manual { out_dir: PathBuf },
    /// For a worker: say that its item is done, or that it is blocked
    Report(own_terminal::ReportArgs),
    /// For a reviewer: approve the work, or ask for changes
    Verdict(advise::VerdictArgs),
    /// For a planner: hand in a draft
    Propose(advise::ProposeArgs),
    /// For an agent that fetches its own messages: print the new ones, which counts as their receipt
    Inbox,
    /// For an agent: serve its plan and report tools over MCP, on stdio
    Mcp(mcp::Args),
    /// For an agent: record the hook event on stdin
    Hook(hook::Args),
    /// Print the OpenAPI document
    #[command(hide = true)]
    Openapi,
    /// The built-in coordinator of a swarm
    #[command(hide = true)]
    Coordinate(coordinate::Args),
    /// Own one terminal's PTY
    #[command(hide = true)]
    Hold { terminal_dir: PathBuf },
    /// Be the client of a terminal's agent, in the Agent Client Protocol
    #[command(hide = true)]
    Acp { terminal_dir: PathBuf },
    /// Run a command in a sandbox
    #[command(hide = true)]
    Confine {
        policy_file: PathBuf,
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Stand in for a program on a runner
    #[command(hide = true)]
    Relay { terminal_dir: PathBuf },
    /// The far side of a runner
    #[command(hide = true, subcommand)]
    Outpost(remote::Outpost),
}

impl Cli {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let context = &Context::new(self.dir);
        if self.command.is_some() && self.serve != serve::Args::default() {
            let message = "the daemon's flags go after `serve` or `demo`";
            <Self as clap::CommandFactory>::command()
                .error(clap::error::ErrorKind::ArgumentConflict, message)
                .exit();
        }
        match self.command.unwrap_or(Command::Serve(self.serve)) {
            Command::Serve(args) => serve::run(context, args),
            Command::Init(args) => init::run(context, args),
            Command::Demo(args) => demo::run(args),
            Command::Doctor(args) => doctor::run(context, args),
            Command::Status(args) if args.all => overview::run(context, args.format),
            Command::Status(args) => daemon::status(context, args.format),
            Command::Pr(args) => forge::run(context, args),
            Command::Token(args) => daemon::token(context, args),
            Command::Shutdown(args) => daemon::shutdown(context, args),
            Command::Tentacle(command) => tentacle::run(context, command),
            Command::Todo(command) => todo::run(context, command),
            Command::Plan(args) => plan::run(context, args),
            Command::Path(args) => trying::path(context, args),
            Command::Shell(args) => trying::shell(context, args),
            Command::Try(args) => trying::serve(context, args),
            Command::Dismiss(args) => review::dismiss(context, args),
            Command::Revert(args) => review::revert(context, args),
            Command::Verdict(args) => advise::verdict(args),
            Command::Propose(args) => advise::propose(context, args),
            Command::Solve(args) => work::solve(context, args),
            Command::Swarm(args) => work::swarm(context, args),
            Command::Run(args) => run::run(context, args),
            Command::Runs(args) => review::list(context, args),
            Command::Diff(args) => review::diff(context, args),
            Command::Accept(args) => review::accept(context, args),
            Command::Reject(args) => review::reject(context, args),
            Command::Recheck(args) => review::recheck(context, args),
            Command::Discard(args) => review::discard(context, args),
            Command::Resume(args) => review::resume(context, args),
            Command::Show(args) => record::show(context, args),
            Command::Log(args) => record::log(context, args),
            Command::Search(args) => record::search(context, args),
            Command::Digest(args) => digest::run(context, args),
            Command::Events(args) => events::run(context, args),
            Command::Gc(args) => record::gc(context, args),
            Command::Allow(target) => permission::allow(context, target),
            Command::Deny(args) => permission::deny(context, args),
            Command::Terminal(command) => terminal::run(context, command),
            Command::Attach(args) => attach::run(context, args),
            Command::Channel(command) => channel::run(context, command),
            Command::Projects(format) => projects::run(format),
            Command::Completions { shell } => manual::completions(shell),
            Command::Manual { out_dir } => manual::man_pages(&out_dir),
            Command::Report(args) => own_terminal::report(args),
            Command::Inbox => own_terminal::inbox(),
            Command::Mcp(args) => mcp::run(args),
            Command::Hook(args) => hook::run(args),
            Command::Openapi => daemon::openapi(),
            Command::Coordinate(args) => coordinate::run(context, args),
            Command::Acp { terminal_dir } => inner::acp(terminal_dir),
            Command::Confine { policy_file, command } => inner::confine(&policy_file, command),
            Command::Relay { terminal_dir } => remote::relay(&terminal_dir),
            Command::Outpost(command) => remote::outpost(command),
            Command::Hold { terminal_dir } => Ok(octodeck_terminal::hold(&terminal_dir)?),
        }
    }
}

/// Parses a flag's value as the wire enum of the same name.
fn wire_value<T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl clap::builder::TypedValueParser<Value = T> {
    use clap::builder::TypedValueParser;
    clap::builder::PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

const WORKSPACE_MODES: &[&str] = &["shared", "worktree"];
