//! `channel send` and `channel list`.

use octodeck_agents::TerminalFolder;
use octodeck_api::{Channel, Message, SendMessageRequest};

use super::own_terminal::{describe_sending, send_or_spool};
use crate::client::{Client, segment};
use crate::context::Context;
use crate::output::Format;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Send a message to a terminal's agent
    Send {
        terminal_id: String,
        #[arg(required = true)]
        words: Vec<String>,
        /// The sender. Inside a terminal it is that terminal
        #[arg(long, value_name = "TERMINAL_ID")]
        from: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// List a terminal's messages
    #[command(alias = "ls")]
    List {
        terminal_id: String,
        #[command(flatten)]
        format: Format,
    },
}

pub(crate) fn run(context: &Context, command: Command) -> anyhow::Result<()> {
    let client = Client::new(context)?;
    let path = |terminal_id: &str| format!("/api/channels/{}/messages", segment(terminal_id));
    match command {
        Command::Send { terminal_id, words, from, format } => {
            let from_terminal_id = from.or_else(|| std::env::var("OCTOGENT_SESSION_ID").ok());
            let request =
                SendMessageRequest { content: words.join(" "), from_terminal_id, idempotency_key: None };
            let message: Option<Message> = match &client {
                Client::Holder(dir) => send_or_spool(&TerminalFolder::new(dir), &terminal_id, request)?,
                Client::Http { .. } => client.post(&path(&terminal_id), &request)?,
            };
            format.print(&message, |message| say!("{}", describe_sending(message.as_ref(), &terminal_id)))
        }
        Command::List { terminal_id, format } => {
            format.print(&client.get(&path(&terminal_id))?, print_channel)
        }
    }
}

fn print_channel(channel: &Channel) {
    if channel.messages.is_empty() {
        say!("No messages for {}.", channel.terminal_id);
    }
    for message in &channel.messages {
        let from = if message.from_terminal_id.is_empty() { "a person" } else { &message.from_terminal_id };
        let state = if message.delivered { "delivered" } else { "waiting" };
        say!("{} from {from}, {state}: {}", message.timestamp, message.content);
    }
}
