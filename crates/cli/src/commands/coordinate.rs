//! The built-in coordinator: starts a swarm's workers and shows them, and leaves accepting to a person.

use std::process::Command;

use octodeck_api::{Event, Run, RunState};

use crate::context::Context;
use crate::feed::Feed;
use crate::output::{inert, write_line};
use crate::run_table;

/// Cursor home, erase below, and no wrapping of long rows.
const REDRAW: &str = "\x1b[H\x1b[J\x1b[?7l";

#[derive(clap::Args)]
pub(crate) struct Args {
    swarm_id: String,
}

pub(crate) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let mut feed = Feed::new(context, None);
    let mut runs: Vec<Run> = Vec::new();
    let is_ours = |run: &Run| run.swarm_id.as_ref() == Some(&args.swarm_id);
    let mut started: Vec<String> = Vec::new();
    let mut commands: Vec<String> = Vec::new();
    loop {
        match feed.next()? {
            Event::Snapshot { runs: all, .. } => runs = all.into_iter().filter(is_ours).collect(),
            Event::RunUpdated { run } if is_ours(&run) => {
                runs.iter_mut()
                    .filter(|known| known.run_id == run.run_id)
                    .for_each(|known| *known = (*run).clone());
            }
            // A place under `max_terminals` may have come free.
            Event::TerminalUpdated { .. } | Event::TerminalDeleted { .. } if started.len() < runs.len() => {}
            _ => continue,
        }
        let mut refusal = None;
        for run in runs.iter().filter(|run| run.state == RunState::Queued) {
            if started.contains(&run.run_id) {
                continue;
            }
            let arguments = ["terminal", "create", "--run", &run.terminal_id];
            let output = Command::new(std::env::current_exe()?).args(arguments).output();
            let output = output.or_else(|_| Command::new("octodeck").args(arguments).output())?;
            if !output.status.success() {
                refusal = Some(String::from_utf8_lossy(&output.stderr).into_owned());
                break;
            }
            started.push(run.run_id.clone());
            commands.push(format!("$ octodeck {}", shlex::try_join(arguments)?));
        }
        let is_finished = runs.iter().all(|run| run.state.is_finished());
        let footer = refusal.as_deref().unwrap_or(if is_finished {
            "The swarm has finished."
        } else {
            "Review on the deck, or with `octodeck diff ID` and `octodeck accept ID`."
        });
        let screen = format!("{}\n\n{}\n\n{footer}", commands.join("\n"), run_table::render(&runs));
        write_line(&format!("{REDRAW}{}", inert(&screen)));
        if is_finished {
            return Ok(());
        }
    }
}
