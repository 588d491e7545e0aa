//! Runs `git` or `gh` against a remote: unattended, and not for ever.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use super::error::{PublishError, Result};
use crate::command::unattended;
use crate::limit::capture;

/// Long enough for a large push and its hooks.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Returns what the command printed.
pub(super) fn run(program: &'static str, arguments: &[&str], dir: &Path, input: &str) -> Result<String> {
    let output = output(program, arguments, dir, input)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        return Ok(text(&output.stdout));
    }
    let said = [text(&output.stderr), text(&output.stdout)].into_iter().find(|text| !text.is_empty());
    let message = said.unwrap_or_else(|| output.status.to_string());
    Err(PublishError::Failed { command: name_of(program, arguments), message })
}

pub(super) fn output(program: &'static str, arguments: &[&str], dir: &Path, input: &str) -> Result<Output> {
    run_within(TIME_LIMIT, program, arguments, dir, input)
}

fn run_within(
    limit: Duration,
    program: &'static str,
    arguments: &[&str],
    dir: &Path,
    input: &str,
) -> Result<Output> {
    let mut command = Command::new(program);
    unattended(&mut command).args(arguments).current_dir(dir);
    command.envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("NO_COLOR", "1")]);
    command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY").env_remove("OCTODECK_TOKEN");
    let finished = capture(&mut command, input.as_bytes(), limit)
        .map_err(|cause| PublishError::CannotStart { program, cause })?;
    finished.ok_or_else(|| PublishError::TimedOut(name_of(program, arguments)))
}

fn name_of(program: &str, arguments: &[&str]) -> String {
    let verbs = arguments.iter().copied().take(2).take_while(|word| !word.starts_with('-'));
    [program].into_iter().chain(verbs).collect::<Vec<_>>().join(" ")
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
