//! A throwaway home and project, and the daemon that serves it.

mod daemon;
mod process;
mod sandbox;
mod scripted;
mod viewer;

use std::time::{Duration, Instant};

pub(crate) use daemon::{Daemon, Response, Socket};
pub(crate) use process::Process;
pub(crate) use sandbox::{Outcome, Sandbox};

/// Only a failing test waits this long.
pub(crate) const DEADLINE: Duration = Duration::from_secs(90);

/// For conditions that no event announces, such as a file's content.
#[track_caller]
pub(crate) fn until<T>(what: &str, mut outcome: impl FnMut() -> Option<T>) -> T {
    let since = Instant::now();
    loop {
        if let Some(value) = outcome() {
            return value;
        }
        assert!(since.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub(crate) fn assert_contains(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}
