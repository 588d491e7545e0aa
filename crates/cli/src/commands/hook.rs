//! `hook`: what an agent runs at each of its events. It never fails, and waits only where it is told to.

use std::io::{Read, Write};
use std::time::Duration;

use octodeck_agents::{TerminalFolder, answer_hook, ask_person, wait_for_mail};

/// Even a hook whose input never ends, or whose disk hangs, is over by then.
const PATIENCE: Duration = Duration::from_secs(10);
/// The exit code by which a background hook wakes Claude Code, with its stderr as the prompt.
const WAKE: i32 = 2;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent whose event is on stdin, as JSON
    #[arg(default_value = "claude-code")]
    agent: String,
    /// On a PermissionRequest, wait for a person's answer and print the decision
    #[arg(long)]
    ask: bool,
    /// Wait until the idle agent has messages, then print them to stderr and exit 2
    #[arg(long, hide = true)]
    wait: bool,
    /// Copy the event to stdout, for the user's own status line
    #[arg(long, hide = true)]
    echo: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    if !args.wait && !args.ask {
        std::thread::spawn(|| {
            std::thread::sleep(PATIENCE);
            std::process::exit(0);
        });
    }
    let mut input = Vec::new();
    let _ = std::io::stdin().read_to_end(&mut input);
    if args.echo {
        let _ = std::io::stdout().write_all(&input);
    }
    let Some(folder) = TerminalFolder::from_environment() else { return Ok(()) };
    let answer = if args.ask { ask_person } else { answer_hook };
    if args.wait {
        if let Ok(Some(messages)) = wait_for_mail(&folder) {
            let _ = std::io::stderr().write_all(messages.as_bytes());
            std::process::exit(WAKE);
        }
    } else if let Ok(event) = serde_json::from_slice(&input)
        && let Ok(Some(reply)) = answer(&folder, &args.agent, &event)
    {
        let _ = writeln!(std::io::stdout(), "{reply}");
    }
    Ok(())
}
