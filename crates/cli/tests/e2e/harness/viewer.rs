//! A client of a terminal's socket that keeps the screen, as a browser would.

use octodeck_terminal::{Screen, Size};
use serde_json::{Value, json};
use tungstenite::Message;

use super::{Daemon, Socket};

pub(crate) struct Viewer {
    pub(crate) socket: Socket,
    pub(crate) screen: Screen,
    /// The type of each message so far; `binary` for a binary frame.
    pub(crate) kinds: Vec<String>,
    /// All history and output.
    pub(crate) bytes: Vec<u8>,
}

impl Daemon {
    /// Registers a terminal of this agent. It starts when something attaches.
    pub(crate) fn register(&self, id: &str, agent: &str) {
        self.post("/api/terminals", json!({"terminalId": id, "agentProvider": agent})).expect(201);
    }

    pub(crate) fn view(&self, id: &str, query: &str) -> Viewer {
        let socket = self.socket(&format!("/api/terminals/{id}/ws?{query}"));
        Viewer { socket, screen: Screen::new(Size::DEFAULT), kinds: Vec::new(), bytes: Vec::new() }
    }
}

impl Viewer {
    pub(crate) fn send(&mut self, message: Value) {
        self.socket.0.send(Message::text(message.to_string())).unwrap();
    }

    pub(crate) fn type_in(&mut self, data: &str) {
        self.send(json!({"type": "input", "data": data}));
    }

    /// Reads until the screen shows `wanted`, and gives the screen with its scrollback.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, wanted: &str) -> String {
        while !self.screen.text(false).text.contains(wanted) {
            assert!(self.read(), "closed without {wanted:?}:\n{}", self.screen.text(false).text);
        }
        self.screen.text(true).text
    }

    /// Reads until the socket closes, and gives the screen with its scrollback.
    pub(crate) fn read_to_end(&mut self) -> String {
        while self.read() {}
        self.screen.text(true).text
    }

    fn read(&mut self) -> bool {
        let (kind, bytes) = match self.socket.read() {
            Ok(Message::Binary(bytes)) => ("binary".to_owned(), bytes.to_vec()),
            Ok(Message::Text(json)) => {
                let message: Value = serde_json::from_str(&json).unwrap();
                if message["type"] == "size" {
                    self.screen.resize(serde_json::from_value(message.clone()).unwrap());
                }
                (message["type"].as_str().unwrap().to_owned(), message["data"].as_str().unwrap_or("").into())
            }
            _ => return false,
        };
        self.screen.feed(&bytes, |_| {});
        self.kinds.push(kind);
        self.bytes.extend(bytes);
        true
    }
}
