//! One shell script in a terminal, as seen through Octodeck or through a peer.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use portable_pty::{CommandBuilder, PtySize};
use serde_json::json;
use tempfile::TempDir;
use tungstenite::Message;

use crate::net::{self, Socket};
use crate::process::{self, Background};

const COLS: u16 = 120;
const ROWS: u16 = 40;
/// Every script prints this first.
const READY: &[u8] = b"READY";

/// A tmux server of our own, with no configuration.
pub(crate) struct Tmux(TempDir);

impl Tmux {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?))
    }

    fn arguments(&self) -> [PathBuf; 4] {
        ["-S".into(), self.0.path().join("socket"), "-f".into(), "/dev/null".into()]
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        command.args(self.arguments()).env_remove("TMUX");
        command
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        let _ = process::run(self.command().arg("kill-server"));
    }
}

pub(crate) fn ttyd_on(port: u16) -> Command {
    let mut command = Command::new("ttyd");
    command.args(["--interface", "127.0.0.1", "--writable", "--port", &port.to_string()]).env_remove("TMUX");
    // While the others are measured nobody answers its pings, and it would hang up.
    command.args(["--ping-interval", "3600"]);
    command
}

pub(crate) enum Tty {
    Octodeck(Socket),
    Ttyd {
        socket: Socket,
        _tmux: Option<Tmux>,
        _server: Background,
    },
    Bare {
        reader: Box<dyn Read + Send>,
        writer: Box<dyn Write + Send>,
        child: Box<dyn portable_pty::Child + Send + Sync>,
    },
}

impl Tty {
    pub(crate) fn octodeck(mut socket: Socket) -> Result<Self> {
        socket.send(Message::text(json!({"type": "resize", "cols": COLS, "rows": ROWS}).to_string()))?;
        Self::Octodeck(socket).when_ready()
    }

    pub(crate) fn ttyd(script: &str, tmux: Option<Tmux>) -> Result<Self> {
        let port = net::free_port()?;
        let mut command = ttyd_on(port);
        if let Some(tmux) = &tmux {
            command.arg("tmux").args(tmux.arguments()).arg("new-session");
        }
        let server = Background::start(command.args(["sh", "-c", script]))?;
        let mut socket = net::socket(port, "/ws", ("sec-websocket-protocol", "tty"))?;
        socket.send(Message::binary(json!({"AuthToken": "", "columns": COLS, "rows": ROWS}).to_string()))?;
        Self::Ttyd { socket, _tmux: tmux, _server: server }.when_ready()
    }

    pub(crate) fn bare(script: &str) -> Result<Self> {
        let size = PtySize { cols: COLS, rows: ROWS, ..PtySize::default() };
        let pty = portable_pty::native_pty_system().openpty(size)?;
        let child = pty
            .slave
            .spawn_command(CommandBuilder::from_argv(["sh", "-c", script].map(Into::into).into()))?;
        Self::Bare { reader: pty.master.try_clone_reader()?, writer: pty.master.take_writer()?, child }
            .when_ready()
    }

    fn when_ready(mut self) -> Result<Self> {
        self.read_until(READY)?;
        Ok(self)
    }

    pub(crate) fn type_in(&mut self, keys: &str) -> Result<()> {
        match self {
            Self::Octodeck(socket) => {
                socket.send(Message::text(json!({"type": "input", "data": keys}).to_string()))?
            }
            Self::Ttyd { socket, .. } => socket.send(Message::binary(format!("0{keys}")))?,
            Self::Bare { writer, .. } => writer.write_all(keys.as_bytes())?,
        }
        Ok(())
    }

    /// Returns how many bytes of output came on the way.
    pub(crate) fn read_until(&mut self, wanted: &[u8]) -> Result<usize> {
        let (mut window, mut total) = (Vec::new(), 0);
        while memchr::memmem::find(&window, wanted).is_none() {
            window.drain(..window.len().saturating_sub(wanted.len()));
            let kept = window.len();
            self.read_into(&mut window)?;
            total += window.len() - kept;
        }
        Ok(total)
    }

    fn read_into(&mut self, output: &mut Vec<u8>) -> Result<()> {
        let (socket, tag): (_, &[u8]) = match self {
            Self::Octodeck(socket) => (socket, b""),
            Self::Ttyd { socket, .. } => (socket, b"0"),
            Self::Bare { reader, .. } => {
                let mut buffer = [0; 4096];
                let count = reader.read(&mut buffer)?;
                ensure!(count > 0, "the program ended");
                output.extend_from_slice(&buffer[..count]);
                return Ok(());
            }
        };
        if let Message::Binary(bytes) = socket.read()? {
            output.extend_from_slice(bytes.strip_prefix(tag).unwrap_or_default());
        }
        Ok(())
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        if let Self::Bare { child, .. } = self {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
