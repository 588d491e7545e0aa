//! The user's git commands that are under way in a checkout, whether or not they hold a lock.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::checkout::Checkout;
use crate::locks::{self, PATIENCE};

/// These read HEAD or the index before they lock it, and may write back what they read. That would undo
/// an advance made in between. `commit` and `add` lock first, and `pull` runs one of these.
const READ_FIRST: &[&str] =
    &["am", "checkout", "cherry-pick", "merge", "rebase", "reset", "restore", "revert", "stash", "switch"];
/// An older one waits for a person or a pager, or for us if it is a hook that has started the work.
const MAX_AGE_SECONDS: u64 = 30;

/// Waits a little for them to end. Returns whether they have.
pub(super) fn wait_for(checkout: &Checkout) -> bool {
    locks::wait_until(PATIENCE, || !are_at_work(checkout))
}

fn are_at_work(checkout: &Checkout) -> bool {
    let Ok(mut system) = System::new() else { return false };
    let names = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, names);
    let gits: Vec<_> = system.processes_by_exact_name("git".as_ref()).map(|git| git.pid()).collect();
    let details = names.with_cwd(UpdateKind::Always).with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&gits), true, details);
    // Git moves to the checkout's top before it reads anything.
    gits.into_iter().filter_map(|pid| system.process(pid)).any(|git| {
        git.cwd() == Some(&checkout.top)
            && git.run_time() < MAX_AGE_SECONDS
            && git.cmd().iter().any(|word| READ_FIRST.iter().any(|verb| word == *verb))
    })
}
