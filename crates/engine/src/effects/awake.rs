//! Keeping the machine awake while a job works, where the system offers a way.

use std::process::{Command, Stdio};
use std::sync::mpsc;

use octodeck_core::Outcome;

use super::context::Context;
use crate::error::Result;

/// Each holds its lock for as long as `cat` reads from us, so a daemon that dies leaves none behind.
/// systemd may refuse the first to a user with no session.
const INHIBITORS: [&[&str]; 3] = [
    &["systemd-inhibit", "--what=idle:sleep", "--who=Octodeck", "--why=Working through a list", "cat"],
    &["systemd-inhibit", "--what=idle", "--who=Octodeck", "--why=Working through a list", "cat"],
    &["caffeinate", "-i", "cat"],
];

pub(super) fn stay_awake(context: &Context) -> Result<Outcome> {
    for inhibitor in INHIBITORS {
        let mut command = Command::new(inhibitor[0]);
        command.args(&inhibitor[1..]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        context.halt.ensure_wanted()?;
        if let Ok(mut child) = command.spawn() {
            let pipe = child.stdin.take();
            context.halt.on_raise(move || drop(pipe));
            let _ = child.wait();
        }
    }
    let (wake, woken) = mpsc::channel::<()>();
    context.halt.on_raise(move || drop(wake));
    let _ = woken.recv();
    Ok(Outcome::Done)
}
