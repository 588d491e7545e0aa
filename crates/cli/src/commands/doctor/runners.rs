//! Whether each remote runner can be reached, and would take work.

use std::thread;

use octodeck_project::{Runner, Settings};

use super::Finding;

/// All at once, since one that is down takes its whole time limit.
pub(super) fn findings(settings: &Settings) -> Vec<Finding> {
    thread::scope(|scope| {
        let start = |(name, runner)| scope.spawn(move || finding(name, runner));
        let checks: Vec<_> =
            settings.runners.iter().map(|(name, runner)| (name.as_str(), runner)).map(start).collect();
        checks.into_iter().map(|check| check.join().expect("a runner's check does not panic")).collect()
    })
}

fn finding(name: &str, runner: &Runner) -> Finding {
    match octodeck_remote::diagnose(runner) {
        Ok(found) => Finding::ok("runners", format!("{name}: {found}")),
        Err(error) => Finding::problem("runners", format!("{name}: {error}"))
            .fix(error.hint().unwrap_or("Put that right there, or remove the runner from the settings.")),
    }
}
