//! Runs `git` or `gh` against a remote: unattended, and not for ever.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use super::error::{PublishError, Result};
use crate::command::unattended;

/// Long enough for a large push and its hooks.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Returns what the command printed.
pub(super) fn run(program: &'static str, arguments: &[&str], dir: &Path, input: &str) -> Result<String> {
    run_within(TIME_LIMIT, program, arguments, dir, input)
}

fn run_within(
    limit: Duration,
    program: &'static str,
    arguments: &[&str],
    dir: &Path,
    input: &str,
) -> Result<String> {
    let mut command = Command::new(program);
    unattended(&mut command).args(arguments).current_dir(dir);
    command.envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("NO_COLOR", "1")]);
    command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY").env_remove("OCTODECK_TOKEN");
    let finished = capture(command, input, limit);
    let (status, output, complaint) =
        finished.map_err(|cause| PublishError::CannotStart { program, cause })?;

    let verbs = arguments.iter().copied().take(2).take_while(|word| !word.starts_with('-'));
    let command = [program].into_iter().chain(verbs).collect::<Vec<_>>().join(" ");
    match status {
        Some(status) if status.success() => Ok(output),
        Some(status) => {
            let said = [complaint, output].into_iter().find(|text| !text.is_empty());
            Err(PublishError::Failed { command, message: said.unwrap_or_else(|| status.to_string()) })
        }
        None => Err(PublishError::TimedOut(command)),
    }
}

/// Through files, since an ssh master or a credential cache would keep a pipe open after git ends.
fn capture(
    mut command: Command,
    input: &str,
    limit: Duration,
) -> io::Result<(Option<ExitStatus>, String, String)> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    Ok((wait(child, limit)?, text_of(stdout)?, text_of(stderr)?))
}

/// None if the child's process group had to be killed.
fn wait(mut child: Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let group = Pid::from_child(&child);
    let (ended, watch) = mpsc::channel::<()>();
    let watchdog = thread::spawn(move || {
        watch.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout)
            && kill_process_group(group, Signal::KILL).is_ok()
    });
    let status = child.wait();
    drop(ended);
    if watchdog.join().unwrap_or(false) { Ok(None) } else { status.map(Some) }
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_hangs_is_stopped() {
        let outcome = run_within(Duration::from_millis(50), "sleep", &["3600"], Path::new("/"), "");
        assert!(matches!(outcome, Err(PublishError::TimedOut(_))), "{outcome:?}");
    }
}
