//! What Linux tells about a process.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Process(pub(crate) u32);

impl Process {
    pub(crate) fn of_terminal(snapshot: &Value) -> Self {
        Self(snapshot["processId"].as_u64().unwrap() as u32)
    }

    /// A number from its status file, such as `Threads` or `VmHWM` (in KiB).
    pub(crate) fn status(self, field: &str) -> u32 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap();
        value.split_whitespace().next().unwrap().parse().unwrap()
    }

    pub(crate) fn parent(self) -> Self {
        Self(self.status("PPid"))
    }

    pub(crate) fn is_running(self) -> bool {
        fs::read_to_string(format!("/proc/{}/stat", self.0)).is_ok_and(|stat| !stat.contains(") Z "))
    }

    pub(crate) fn descriptors(self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.0)).unwrap().count()
    }

    pub(crate) fn children(self) -> Vec<Self> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten().flatten();
        let lists: String = threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
        lists.split_whitespace().flat_map(str::parse).map(Self).collect()
    }

    /// Zombies included.
    pub(crate) fn has_children(self) -> bool {
        let stats = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .flat_map(|entry| fs::read_to_string(entry.path().join("stat")));
        let mut parents = stats.filter_map(|stat| stat.rsplit(") ").next()?.split(' ').nth(1)?.parse().ok());
        parents.any(|parent: u32| parent == self.0)
    }

    pub(crate) fn signal(self, signal: Signal) {
        kill_process(Pid::from_raw(self.0 as i32).unwrap(), signal).unwrap();
    }
}
