//! The daemon's events, followed across its restarts.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use octodeck_api::Event;
use tungstenite::{Message, WebSocket};

use crate::client::Client;
use crate::context::Context;

/// Nothing announces a new daemon, so a lost one is looked for this often.
const RETRY_EVERY: Duration = Duration::from_millis(250);
const TELL_AFTER: Duration = Duration::from_secs(2);

pub(crate) struct Feed<'a> {
    context: &'a Context,
    socket: Option<WebSocket<TcpStream>>,
    /// How long the daemon may be away; `None` is for ever.
    patience: Option<Duration>,
}

impl<'a> Feed<'a> {
    pub(crate) fn new(context: &'a Context, patience: Option<Duration>) -> Self {
        Self { context, socket: None, patience }
    }

    /// Each connection begins with a snapshot.
    pub(crate) fn next(&mut self) -> anyhow::Result<Event> {
        loop {
            let socket = match &mut self.socket {
                Some(socket) => socket,
                None => self.socket.insert(connect(self.context, self.patience)?),
            };
            match socket.read() {
                Ok(Message::Text(json)) => {
                    // A newer daemon may send kinds of event that this binary does not know.
                    if let Ok(event) = serde_json::from_str(&json) {
                        return Ok(event);
                    }
                }
                Ok(_) => {}
                Err(_) => self.socket = None,
            }
        }
    }
}

fn connect(context: &Context, patience: Option<Duration>) -> anyhow::Result<WebSocket<TcpStream>> {
    let (since, mut has_told) = (Instant::now(), false);
    loop {
        match Client::as_owner(context).and_then(|client| client.socket("/api/events/ws?changes=1")) {
            Err(_) if patience.is_none_or(|patience| since.elapsed() < patience) => {
                if patience.is_some()
                    && since.elapsed() > TELL_AFTER
                    && !std::mem::replace(&mut has_told, true)
                {
                    eprintln!("The daemon is away. Waiting for it; `octodeck` starts it again.");
                }
                std::thread::sleep(RETRY_EVERY)
            }
            result => return result,
        }
    }
}
