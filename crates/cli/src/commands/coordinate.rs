//! The built-in coordinator: starts a swarm's workers and shows them, and leaves accepting to a person.

use std::process::Command;

use octodeck_api::{Channel, Event, Message, Run, RunState};

use crate::client::{Client, segment};
use crate::context::Context;
use crate::feed::Feed;
use crate::output::{brief, inert, write_line};
use crate::run_table;

/// Cursor home, erase below, and no wrapping of long rows.
const REDRAW: &str = "\x1b[H\x1b[J\x1b[?7l";
const MESSAGES_SHOWN: usize = 5;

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
    let own_id = std::env::var("OCTODECK_TERMINAL_ID").ok();
    loop {
        match feed.next()? {
            Event::Snapshot { runs: all, .. } => runs = all.into_iter().filter(is_ours).collect(),
            Event::RunUpdated { run } if is_ours(&run) => {
                runs.iter_mut()
                    .filter(|known| known.run_id == run.run_id)
                    .for_each(|known| *known = (*run).clone());
            }
            Event::Message { message } if Some(&message.to_terminal_id) == own_id.as_ref() => {}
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
        let messages = own_id.as_deref().and_then(|id| latest_messages(context, id).ok()).unwrap_or_default();
        let screen = format!("{}\n\n{}\n\n{messages}{footer}", commands.join("\n"), run_table::render(&runs));
        write_line(&format!("{REDRAW}{}", inert(&screen)));
        if is_finished {
            return Ok(());
        }
    }
}

/// The lines to show of its channel. Showing a message is this program's receipt.
fn latest_messages(context: &Context, own_id: &str) -> anyhow::Result<String> {
    let channel: Channel =
        Client::new(context)?.get(&format!("/api/channels/{}/messages", segment(own_id)))?;
    if let Some(folder) = context.own_terminal() {
        for message in channel.messages.iter().filter(|message| !message.delivered) {
            folder.append(&octodeck_agents::Event::Receipt { message_id: message.message_id.clone() })?;
        }
    }
    let latest = &channel.messages[channel.messages.len().saturating_sub(MESSAGES_SHOWN)..];
    let line =
        |message: &Message| format!("{}: {}\n", message.from_terminal_id, brief(&message.content, 200));
    Ok(latest.iter().map(line).chain(latest.first().map(|_| "\n".to_owned())).collect())
}
