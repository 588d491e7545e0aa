//! Runs `git` or `gh` against a remote: unattended, and not for ever.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::error::{PublishError, Result};
use crate::command::unattended;
use crate::limit::capture;

/// Long enough for a large push and its hooks.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(300);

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
    let finished = capture(&mut command, input.as_bytes(), limit)
        .map_err(|cause| PublishError::CannotStart { program, cause })?;

    let verbs = arguments.iter().copied().take(2).take_while(|word| !word.starts_with('-'));
    let command = [program].into_iter().chain(verbs).collect::<Vec<_>>().join(" ");
    let Some(output) = finished else { return Err(PublishError::TimedOut(command)) };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        return Ok(text(&output.stdout));
    }
    let said = [text(&output.stderr), text(&output.stdout)].into_iter().find(|text| !text.is_empty());
    Err(PublishError::Failed { command, message: said.unwrap_or_else(|| output.status.to_string()) })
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
