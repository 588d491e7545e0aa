//! A pod's main process. The pod must outlast each agent's exit, for the check and the next attempt.
//!
//! The keeper and the outposts meet in two locks. It holds `alive` until it is told to stop, and each
//! outpost shares `linked`, so that the keeper can wait while home fetches the last of the work.

use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{WaitOptions, wait};
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::root;
use crate::error::At;
use crate::protocol::{FromOutpost, Notice};
use crate::wire::Sender;
use crate::{Result, files};

const ALIVE: &str = ".alive";
const LINKED: &str = ".linked";
/// Less than the 30 seconds that Kubernetes grants by default.
const LINGER: Duration = Duration::from_secs(25);

/// Reaps the pod's orphans until the pod is told to stop.
pub fn keep_pod() -> Result<()> {
    let root = root()?;
    files::make_dir(&root)?;
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGTERM]).at("signals")?;
    let alive = files::lock(&root.join(ALIVE))?;
    let linked = File::create(root.join(LINKED)).at(&root)?;
    while signals.forever().next() == Some(SIGCHLD) {
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    }
    drop(alive);
    let deadline = Instant::now() + LINGER;
    while linked.try_lock().is_err() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

/// In a pod, tells home when the keeper has been told to stop.
pub(super) fn announce_leaving(home: Sender) {
    let open = |name| File::open(root().ok()?.join(name)).ok();
    let Some((linked, alive)) = open(LINKED).zip(open(ALIVE)) else { return };
    thread::spawn(move || {
        if linked.lock_shared().and_then(|()| alive.lock_shared()).is_ok() {
            let _ = home.send(&FromOutpost::Notice(Notice::Leaving), &[]);
        }
        // The lock is held for as long as this outpost lives.
        std::mem::forget(linked);
    });
}
