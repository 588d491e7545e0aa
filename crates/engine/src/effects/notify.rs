//! Starting the user's `notify` command. Nothing waits for it, so a restart does not have it run again.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use octodeck_core::{Outcome, Serial};
use rustix::process::{Pid, Signal, kill_process_group};

use super::context::Context;
use crate::error::{Error, Kind, Result};
use crate::words::alerts;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub(super) fn notify(context: &Context, serial: Serial) -> Result<Outcome> {
    let (project, settings) = (&context.host.project, context.host.settings());
    let Some([program, args @ ..]) = settings.notify.as_deref() else { return Ok(Outcome::Done) };
    let deck = project.running_daemon().map(|daemon| daemon.url()).unwrap_or_default();
    let alert = context.state.stored.alerts.values().find(|alert| alert.serial == serial);
    let notification =
        alert.and_then(|it| alerts::notification(&context.state, &it.cause, project.name(), &deck));
    let Some(json) = notification.and_then(|it| serde_json::to_string(&it).ok()) else {
        return Ok(Outcome::Done);
    };

    // Not in the project's folder, where a relative path would name the repository's file and not the user's.
    let config = project.homes().config_file();
    let mut child = Command::new(program)
        .args(args)
        .current_dir(config.parent().unwrap_or(&config))
        .env_remove("OCTODECK_TOKEN")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .map_err(|error| {
            Error::new(
                Kind::BadInput,
                "cannot_notify",
                format!("Cannot start the `notify` command {program}: {error}"),
            )
        })?;
    // The command need not read it.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(format!("{json}\n").as_bytes()));
    if let Err(error) = std::thread::Builder::new().name("notify".to_owned()).spawn(move || see_out(child)) {
        tracing::warn!(%error, "cannot wait for the `notify` command");
    }
    Ok(Outcome::Done)
}

fn see_out(mut child: Child) {
    let deadline = Instant::now() + TIME_LIMIT;
    while matches!(child.try_wait(), Ok(None)) {
        if Instant::now() >= deadline {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            break;
        }
        std::thread::sleep(LOOK_EVERY);
    }
    if let Some(status) = child.wait().ok().filter(|status| !status.success()) {
        tracing::warn!(%status, "the `notify` command failed");
    }
}
