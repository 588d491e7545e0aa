//! The user's git commands that are under way in a checkout, whether or not they hold a lock.

use std::collections::HashSet;
use std::ffi::OsString;
use std::iter::successors;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::checkout::Checkout;
use crate::locks::{self, PATIENCE};

/// These read HEAD or the index before they lock it, and go wrong if an advance comes in between: most
/// would write back what they read. `commit` and `add` lock first.
const READ_FIRST: &[&str] = &[
    "am",
    "checkout",
    "cherry-pick",
    "merge",
    "pull",
    "rebase",
    "reset",
    "restore",
    "revert",
    "stash",
    "switch",
];
/// Git's own options whose value is the next word.
const TAKE_A_VALUE: &[&str] = &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
/// An older one is taken as forgotten at a prompt, and must not hold up a night's work.
const MAX_AGE_SECONDS: u64 = 10 * 60;

/// Waits a little for them to end. Names one that has not.
pub(super) fn wait_for(checkout: &Checkout) -> Option<String> {
    let mut found = None;
    locks::wait_until(PATIENCE, || {
        found = find(checkout);
        found.is_none()
    });
    found
}

fn find(checkout: &Checkout) -> Option<String> {
    let mut system = System::new().ok()?;
    let names = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, names);
    let callers = our_callers(&system);
    let gits = system.processes_by_exact_name("git".as_ref()).map(|git| git.pid());
    let gits: Vec<_> = gits.filter(|pid| !callers.contains(pid)).collect();
    let details = names.with_cwd(UpdateKind::Always).with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&gits), true, details);
    // Git moves to the checkout's top before it reads anything.
    let gits = gits.into_iter().filter_map(|pid| system.process(pid));
    gits.filter(|git| git.cwd() == Some(&checkout.top) && git.run_time() < MAX_AGE_SECONDS)
        .find_map(|git| Some(format!("git {} (process {})", verb_at_risk(git.cmd())?, git.pid())))
}

/// What is above any process of this program. A git whose hook runs a list is waiting for us.
fn our_callers(system: &System) -> HashSet<Pid> {
    let own_name = system.process(Pid::from_u32(std::process::id())).map(|own| own.name());
    let mut callers = HashSet::new();
    for process in system.processes_by_exact_name(own_name.unwrap_or_default()) {
        let mut above = successors(process.parent(), |pid| system.process(*pid)?.parent());
        above.all(|pid| callers.insert(pid));
    }
    callers
}

fn verb_at_risk(command: &[OsString]) -> Option<&'static str> {
    let mut words = command.iter().skip(1).map(|word| word.to_str().unwrap_or_default());
    let verb = loop {
        match words.next()? {
            option if TAKE_A_VALUE.contains(&option) => _ = words.next(),
            option if option.starts_with('-') => {}
            verb => break verb,
        }
    };
    let only_reads = verb == "stash" && matches!(words.next(), Some("list" | "show"));
    READ_FIRST.iter().copied().find(|known| *known == verb && !only_reads)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_writes_is_at_risk() {
        for (line, expected) in [
            ("git pull --rebase", Some("pull")),
            ("git -C log --no-pager -c a=b merge topic", Some("merge")),
            ("git stash", Some("stash")),
            ("git stash show -p", None),
            ("git log --grep revert", None),
            ("git -C merge status", None),
            ("git --version", None),
        ] {
            let command: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(verb_at_risk(&command), expected, "{line}");
        }
    }
}
