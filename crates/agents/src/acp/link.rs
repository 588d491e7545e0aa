//! The agent's process, and JSON-RPC over its standard streams.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use agent_client_protocol_schema::v1 as acp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Input;
use crate::block::clip;
use crate::installed::command_of;
use crate::{Error, Result};

/// A longer line is taken in pieces, none of which is a message.
const MAX_LINE_BYTES: u64 = 64 << 20;
const KEPT_ERROR_LINES: usize = 6;
const MAX_QUOTED_CHARS: usize = 200;
/// How long an agent that has closed its output has to exit.
const LAST_MOMENT: Duration = Duration::from_secs(2);

/// A request has a method and an id, a notification only a method, and a response only an id.
#[derive(Deserialize)]
pub(super) struct Message {
    #[serde(rename = "jsonrpc")]
    _version: String,
    pub(super) id: Option<Value>,
    pub(super) method: Option<String>,
    #[serde(default)]
    pub(super) params: Value,
    #[serde(default)]
    pub(super) result: Value,
    pub(super) error: Option<acp::Error>,
}

pub(super) struct Link {
    child: Child,
    outgoing: mpsc::Sender<String>,
    last_errors: Arc<Mutex<VecDeque<String>>>,
    last_id: u64,
}

impl Link {
    pub(super) fn start(argv: &[String], inputs: mpsc::Sender<Input>) -> Result<Self> {
        let cannot = |why: String| Error::Breakdown(format!("The agent could not be started: {why}"));
        let mut command = command_of(argv).ok_or_else(|| cannot("its command is empty".to_owned()))?;
        // In a group of its own, the terminal's Ctrl-C does not reach it.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().map_err(|error| cannot(error.to_string()))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are pipes")
        };

        // An agent that does not read must not keep us from reading.
        let (outgoing, to_write) = mpsc::channel::<String>();
        thread::spawn(move || to_write.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        thread::spawn(move || {
            let input = |line: String| match serde_json::from_str(&line) {
                Ok(message) => Input::Message(Box::new(message)),
                Err(fault) if line.contains("\"jsonrpc\"") && line.contains("\"id\"") => {
                    Input::Garbled(format!("{fault}: {}", clip(&line, MAX_QUOTED_CHARS)))
                }
                Err(_) => Input::Noise(clip(&line, MAX_QUOTED_CHARS)),
            };
            lines(stdout).map(input).chain([Input::OutputEnded]).try_for_each(|input| inputs.send(input).ok())
        });
        let last_errors = Arc::new(Mutex::new(VecDeque::new()));
        let kept = Arc::clone(&last_errors);
        thread::spawn(move || {
            for line in lines(stderr) {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.push_back(clip(&line, MAX_QUOTED_CHARS));
                if kept.len() > KEPT_ERROR_LINES {
                    kept.pop_front();
                }
            }
        });
        Ok(Self { child, outgoing, last_errors, last_id: 0 })
    }

    /// Gives the id that the response will have.
    pub(super) fn request(&mut self, method: &str, params: impl Serialize) -> u64 {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub(super) fn notify(&self, method: &str, params: impl Serialize) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub(super) fn respond(&self, id: &Value, result: impl Serialize) {
        self.send(json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }

    pub(super) fn refuse(&self, id: &Value, error: acp::Error) {
        self.send(json!({"jsonrpc": "2.0", "id": id, "error": error}));
    }

    /// An agent that has gone shows by the end of its output.
    fn send(&self, message: Value) {
        let _ = self.outgoing.send(format!("{message}\n"));
    }

    pub(super) fn exit(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub(super) fn wait_for_exit(&mut self) -> Option<ExitStatus> {
        let deadline = Instant::now() + LAST_MOMENT;
        loop {
            // Its last errors, too, are still on their way.
            thread::sleep(LAST_MOMENT / 40);
            match self.exit() {
                None if Instant::now() < deadline => {}
                exit => return exit,
            }
        }
    }

    pub(super) fn last_errors(&self) -> Vec<String> {
        self.last_errors.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

/// Those that hold anything.
fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let mut reader = BufReader::new(stream);
    let next = move || {
        let mut line = Vec::new();
        reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
        Some(String::from_utf8_lossy(&line).trim().to_owned())
    };
    std::iter::from_fn(next).filter(|line| !line.is_empty())
}
