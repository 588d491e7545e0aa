//! The spool: what an agent's hooks and tools tell the daemon, one JSON line each.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use octodeck_api::{AgentRuntimeState, PermissionRequest, Severity, Usage};
use serde::{Deserialize, Serialize};

use crate::folder::agents_file;

/// Lines are read by later versions too, so only add to this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Report {
        status: ReportStatus,
        summary: String,
        /// The texts of the sub-items that are left undone.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        undone: Vec<String>,
    },
    /// A reviewer's.
    Verdict {
        approves: bool,
        text: String,
        findings: Vec<Finding>,
    },
    State {
        state: AgentRuntimeState,
        /// The tool that waits for permission.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tool: Option<String>,
        /// The command to permit, or the question to answer.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        waiting_on: Option<String>,
    },
    /// Every request for permission that is open, each time that changes.
    Requests {
        requests: Vec<PermissionRequest>,
    },
    /// The conversation that `resume` continues.
    Session {
        id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        transcript: Option<PathBuf>,
    },
    /// The start of a prompt that the agent was given.
    Prompt {
        text: String,
    },
    /// The agent has this message.
    Receipt {
        message_id: String,
    },
    /// A message that the agent sent while no daemon was there to take it.
    Message {
        to: String,
        content: String,
        /// A daemon may have stored the message, and died before it answered.
        idempotency_key: Option<String>,
    },
    /// The total of the terminal so far.
    Usage {
        usage: Usage,
    },
    PlanChanged,
    /// Items that the agent added to a list while no daemon was there to know whose they are.
    Proposed {
        tentacle_id: String,
        texts: Vec<String>,
    },
    /// The turn has ended, or is held up, because the account is out of quota.
    UsageLimit {
        message: String,
        /// In milliseconds since 1970, where the agent tells.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        resets_at_ms: Option<u64>,
    },
    /// The turn that a limit held up goes on, with no new prompt.
    PastLimit,
    /// The turn ended on another error from the model's provider.
    ApiError {
        message: String,
    },
    /// Our client of the Agent Client Protocol is about to exit, for this reason.
    BrokeDown {
        message: String,
    },
}

impl Event {
    pub fn state(state: AgentRuntimeState) -> Self {
        Self::State { state, tool: None, waiting_on: None }
    }

    /// Whether losing it to a power cut would lose work, and not only delay a status.
    fn is_precious(&self) -> bool {
        matches!(
            self,
            Self::Report { .. } | Self::Verdict { .. } | Self::Message { .. } | Self::Proposed { .. }
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportStatus {
    Done,
    Blocked,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub file: String,
    pub line: Option<u32>,
    pub severity: Severity,
    pub text: String,
}

pub(crate) fn append(path: &Path, events: &[Event]) -> io::Result<()> {
    let mut file = agents_file().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut lines = Vec::new();
    if ends_mid_line(&file)? {
        lines.push(b'\n');
    }
    for event in events {
        serde_json::to_writer(&mut lines, event)?;
        lines.push(b'\n');
    }
    file.write_all(&lines)?;
    if events.iter().any(Event::is_precious) {
        file.sync_data()?;
    }
    Ok(())
}

/// A writer that was killed, or ran out of disk, leaves half a line, which must not swallow the next.
fn ends_mid_line(file: &File) -> io::Result<bool> {
    let Some(last) = file.metadata()?.len().checked_sub(1) else { return Ok(false) };
    let mut byte = [0];
    file.read_exact_at(&mut byte, last)?;
    Ok(byte != *b"\n")
}

pub(crate) fn read_from(path: &Path, mut offset: u64) -> io::Result<Vec<(Event, u64)>> {
    let mut file = match agents_file().read(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        opened => opened?,
    };
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let whole_lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    Ok(whole_lines
        .filter_map(|line| {
            offset += line.len() as u64;
            Some((serde_json::from_slice(line).ok()?, offset))
        })
        .collect())
}
