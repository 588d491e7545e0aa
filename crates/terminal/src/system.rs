//! Calls into the operating system: processes, the PTY and the socket's address.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "on Linux it is only tested"))]
mod portable;
mod unix;

use std::collections::HashMap;

#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::*;
use serde::{Deserialize, Serialize};
pub use unix::share_heaps;
pub(crate) use unix::{Pty, detach, release_memory};

/// An environment variable by which a terminal's processes are known once their holder is gone.
pub(crate) const MARK: &str = "OCTODECK_HOLDER";

/// A pid can be used again; a pid with its start time cannot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Process {
    pub(crate) pid: u32,
    pub(crate) started: u64,
}

/// A running process and its parent's pid.
pub(crate) struct Listed {
    pub(crate) process: Process,
    pub(crate) parent: u32,
}

/// The running processes that `is_root` picks and all their descendants, but never this process.
pub(crate) fn trees(is_root: impl Fn(&Listed) -> bool) -> Vec<Process> {
    let mut found = Vec::new();
    let mut children: HashMap<u32, Vec<Process>> = HashMap::new();
    for listed in processes().into_iter().filter(|listed| listed.process.pid != std::process::id()) {
        if is_root(&listed) {
            found.push(listed.process);
        } else {
            children.entry(listed.parent).or_default().push(listed.process);
        }
    }
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(children.remove(&process.pid).unwrap_or_default());
        next += 1;
    }
    found
}
