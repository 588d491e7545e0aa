//! Checks of this machine: room for state, file watching, the sandbox, and the running daemon.

use std::fs;
use std::path::Path;

use octodeck_project::{Project, Settings};

use super::Finding;
use crate::logging;

/// Less than a worktree with its build products is likely to take.
const LOW_SPACE_MIB: u64 = 500;

/// Linux's limits for each user, which editors and dev servers share, and the least that is comfortable.
const INOTIFY_LIMITS: [(&str, u64); 2] = [("max_user_watches", 16_384), ("max_user_instances", 128)];

pub(super) fn findings(project: &Project) -> Vec<Finding> {
    let mut findings = vec![
        storage("state", &project.state_dir(), "XDG_STATE_HOME"),
        storage("worktrees", &project.worktrees_dir(), "XDG_DATA_HOME"),
    ];
    findings.extend(inotify(Path::new("/proc/sys/fs/inotify")));
    findings.push(daemon(project));
    findings
}

pub(super) fn sandbox(project: &Project, settings: &Settings) -> Finding {
    match (octodeck_engine::try_sandbox(project, settings), settings.sandbox.is_on) {
        (Ok(()), true) => Finding::ok("sandbox", "on, and it starts"),
        (Ok(()), false) => Finding::ok("sandbox", "off; --sandbox would work"),
        (Err(error), true) => Finding::from_error("sandbox", error),
        (Err(error), false) => Finding::ok("sandbox", format!("off. {}", error.body.error)),
    }
}

/// Tries the folder, or the nearest one above it that exists, without leaving anything there.
fn storage(topic: &'static str, folder: &Path, variable: &str) -> Finding {
    let existing = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    let space = tempfile::tempfile_in(existing).and_then(|file| Ok(rustix::fs::fstatvfs(file)?));
    let shown = folder.display();
    match space.map(|space| space.f_bavail.saturating_mul(space.f_frsize) >> 20) {
        Err(error) => Finding::problem(topic, format!("Cannot write to {shown}: {error}."))
            .fix(format!("Make {} a writable folder, or set {variable} to one.", existing.display())),
        Ok(free) if free < LOW_SPACE_MIB => Finding::warning(topic, format!("{shown} has {free} MiB free."))
            .fix(format!("Free some space, or set {variable} to a folder on another disk.")),
        Ok(_) => Finding::ok(topic, shown),
    }
}

/// Nothing where there is no inotify.
fn inotify(limits_dir: &Path) -> Vec<Finding> {
    let finding = |(name, comfortable): (&str, u64)| {
        let limit: u64 = fs::read_to_string(limits_dir.join(name)).ok()?.trim().parse().ok()?;
        if limit >= comfortable {
            return Some(Finding::ok("inotify", format!("{name} is {limit}")));
        }
        let message =
            format!("{name} is only {limit}. When it runs out, edits are found by polling, and later.");
        let fix = format!("sudo sysctl fs.inotify.{name}={}", comfortable * 8);
        Some(Finding::warning("inotify", message).fix(fix))
    };
    INOTIFY_LIMITS.into_iter().filter_map(finding).collect()
}

fn daemon(project: &Project) -> Finding {
    let log = logging::file(project);
    let state = match project.running_daemon() {
        Some(daemon) => format!("running at {} (pid {})", daemon.url(), daemon.pid),
        None => "not running; `octodeck` starts it".to_owned(),
    };
    Finding::ok("daemon", format!("{state}\nits log is {}", log.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_low_inotify_limit_comes_with_the_command_that_raises_it() {
        let limits = tempfile::tempdir().unwrap();
        assert!(inotify(limits.path()).is_empty());
        fs::write(limits.path().join("max_user_watches"), "8192\n").unwrap();
        fs::write(limits.path().join("max_user_instances"), "128\n").unwrap();
        let fixes: Vec<_> = inotify(limits.path()).into_iter().map(|finding| finding.fix).collect();
        assert_eq!(fixes, [Some("sudo sysctl fs.inotify.max_user_watches=131072".to_owned()), None]);
    }
}
