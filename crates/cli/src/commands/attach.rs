//! `octodeck attach`: a terminal of the deck inside the user's own.

mod console;

use std::io::ErrorKind;
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::bail;
use octodeck_api::{TerminalClientMessage, TerminalServerMessage};
use octodeck_terminal::Size;
use tungstenite::{Message, WebSocket};

use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::has_code;
use crate::output::inert;
use console::{Console, Happened};

const RECONNECT_EVERY: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The terminal's id
    id: String,
    /// Watch without typing or resizing
    #[arg(long)]
    view: bool,
    /// The key that, with Ctrl, detaches and leaves the terminal running
    #[arg(long, value_name = "KEY", default_value = "]", value_parser = control_key)]
    detach_key: char,
}

fn control_key(key: &str) -> Result<char, &'static str> {
    match key.to_ascii_lowercase().parse() {
        Ok('h' | 'i' | 'j' | 'm' | '[') => Err("with Ctrl, that is Backspace, Tab, Enter or Escape"),
        Ok(key @ ('a'..='z' | '\\' | ']' | '^' | '_')) => Ok(key),
        _ => Err(r"give one letter, or one of \ ] ^ _"),
    }
}

enum End {
    Detached,
    Exited,
    Disconnected,
}

pub(crate) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    if context.is_confined() {
        bail!("A worker or coordinator may not attach; `octodeck channel send` reaches another terminal.");
    }
    if context.own_terminal().is_some()
        && std::env::var("OCTODECK_TERMINAL_ID").is_ok_and(|own| own == args.id)
    {
        bail!("This is {} already; attaching would echo it into itself.", args.id);
    }
    Console::require()?;
    let path = format!("/api/terminals/{}/ws?format=binary&view={}", segment(&args.id), u8::from(args.view));
    let connect = || Client::as_owner(context)?.socket(&path);
    let mut socket = Some(connect()?);
    eprintln!("Attached to {}. Ctrl-{} detaches.", inert(&args.id), args.detach_key);

    let mut console = Console::take_over(args.detach_key)?;
    let outcome = loop {
        let end = match socket.take().map_or_else(connect, Ok) {
            Ok(socket) => relay(socket, &mut console)?,
            Err(error) if has_code(&error, "terminal_not_found") => End::Exited,
            Err(_) => match console.wait(None, Some(RECONNECT_EVERY))? {
                Happened::Detach => End::Detached,
                _ => continue,
            },
        };
        match end {
            End::Detached => break "Detached from {id}, which keeps running.",
            End::Exited => break "{id} has ended.",
            End::Disconnected => {
                console.notify("Waiting for the daemon to come back; the terminal keeps running.")?
            }
        }
    };
    drop(console);
    eprintln!("{}", outcome.replace("{id}", &inert(&args.id)));
    Ok(())
}

fn relay(mut socket: WebSocket<TcpStream>, console: &mut Console) -> anyhow::Result<End> {
    let (mut far_size, mut happened) = (Size::DEFAULT, Happened::Resize);
    loop {
        let outgoing = match happened {
            Happened::Detach => return Ok(End::Detached),
            Happened::Keys(keys) => Some(Message::binary(keys)),
            Happened::Resize => {
                let Size { cols, rows } = Console::size();
                Some(Message::text(serde_json::to_string(&TerminalClientMessage::Resize { cols, rows })?))
            }
            Happened::Nothing => None,
        };
        // A failure to send shows when reading, after what the daemon said last.
        socket.get_ref().set_nonblocking(false)?;
        outgoing.into_iter().for_each(|message| drop(socket.send(message)));
        socket.get_ref().set_nonblocking(true)?;

        // One message a turn, so that a flood cannot keep the detach key waiting.
        let mut patience = Some(Duration::ZERO);
        match socket.read() {
            Ok(Message::Binary(bytes)) if console.is_redraw(&bytes) => console.redraw(&bytes, far_size)?,
            Ok(Message::Binary(bytes)) => console.show(&bytes)?,
            Ok(Message::Text(json)) => match serde_json::from_str(&json) {
                Ok(TerminalServerMessage::Size { cols, rows }) => far_size = Size { cols, rows },
                Ok(TerminalServerMessage::Exit) => return Ok(End::Exited),
                _ => {}
            },
            Ok(_) => {}
            Err(tungstenite::Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => patience = None,
            Err(_) => return Ok(End::Disconnected),
        }
        happened = console.wait(Some(socket.get_ref().as_fd()), patience)?;
    }
}
