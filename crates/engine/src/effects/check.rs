//! Running the check: in a clean checkout here or on a runner, or in place for shared work.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Instant;

use octodeck_core::{Outcome, Run, Serial, Slot, Terms, Verdict};
use octodeck_remote::Task;

use super::command::{Command, Finished, script_spec, shell_script};
use super::context::Context;
use super::workspace::{restore, site_of};
use super::{record, remote};
use crate::confinement;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::listeners::LOOK_EVERY;

/// With a slot's number, it names that slot's checkout. Those stay warm until work ends.
const CHECKOUT: &str = "integration";

/// What a check in a sandbox leaves warm is never run outside one.
fn checkout(host: &Host, terms: &Terms, Slot(number): Slot) -> PathBuf {
    let kind =
        terms.sandbox.as_ref().map_or("", |it| if it.command.is_some() { "-wrapped" } else { "-confined" });
    host.project.worktrees_dir().join(format!("{CHECKOUT}.{number}{kind}"))
}

pub(super) fn check(context: &Context, run: &Run, serial: Serial) -> Result<Outcome> {
    let (host, terms, place) = (&context.host, &run.terms, site_of(&context.host, run));
    let ([setup, check], script) =
        (Command::of_trial(host, &run.id, serial), terms.check.as_deref().unwrap_or_default());
    let run_in = |command: &Command, script, folder: Option<&Path>| {
        command.run(context, terms.limits.check_timeout, |dir| script_spec(host, terms, script, folder, dir))
    };
    let began = Instant::now();
    let clean = run.trial().and_then(|trial| trial.candidate.as_ref().zip(trial.slot));
    let (command, finished) = match (clean, &place) {
        (Some((candidate, slot)), _) => {
            let folder = checkout(host, terms, slot);
            if !setup.has_begun() && !check.has_begun() {
                confinement::enclose(host, terms, &folder)?;
                host.repo()?.checkout_clean(&folder, &candidate.commit)?;
            }
            // Every time, since this tree may want other dependencies than the last one.
            let set_up = terms.setup.as_deref().filter(|_| !check.has_begun());
            let set_up = set_up
                .map(|script| run_in(&setup, script, Some(&folder)).map(|it| (script, it)))
                .transpose()?;
            match set_up.filter(|(_, finished)| !finished.has_passed()) {
                Some(failed) => failed,
                None => {
                    let installed =
                        || host.repo()?.note_installed(&folder, &candidate.commit).map_err(Error::from);
                    terms.setup.as_ref().map(|_| installed()).transpose()?;
                    let finished = watching_ports(host, run, || run_in(&check, script, Some(&folder)))?;
                    // With no `setup`, the check itself has installed whatever is there.
                    if terms.setup.is_none() && finished.has_passed() {
                        installed()?;
                    }
                    (script, finished)
                }
            }
        }
        (None, Some(place)) => {
            restore(host, run, place)?;
            let relay = |dir: &Path| remote::relay(host, run, dir, check_on_runner(run, script));
            let limit = terms.limits.check_timeout * if terms.setup.is_some() { 2 } else { 1 };
            (script, check.run(context, limit, relay)?)
        }
        (None, None) => (script, run_in(&check, script, None)?),
    };
    let lacking = place.filter(|_| !finished.has_passed());
    let ignored =
        lacking.and_then(|place| host.repo().ok()?.ignored_additions(&place.path).ok()).unwrap_or_default();
    record::record_check(host, run, serial, command, &finished);
    let Finished { exit, output, .. } = finished;
    let verdict = Verdict {
        command: command.to_owned(),
        exit,
        output,
        is_on_latest_base: run.is_checked_on_newer_base(),
        saw_fixed_port: clean.is_some() && host.listeners.saw_fixed_port_since(began),
    };
    Ok(Outcome::Checked { verdict, ignored })
}

fn watching_ports<T>(host: &Host, run: &Run, check: impl FnOnce() -> T) -> T {
    let worktrees = host.project.worktrees_dir();
    let checkouts = worktrees.canonicalize().unwrap_or(worktrees).join(format!("{CHECKOUT}."));
    let (done, is_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        if run.terms.limits.checks > 1 {
            scope.spawn(move || {
                while is_done.recv_timeout(LOOK_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                    host.listeners.look(&checkouts);
                }
                // This check may have ended so soon because another's server answered it.
                host.listeners.look(&checkouts);
            });
        }
        let outcome = check();
        drop(done);
        outcome
    })
}

/// In the worker's own folder, whatever the check wrote would come home as work.
/// A clone would need git's helper programs, which a small image may lack.
fn check_on_runner(run: &Run, check: &str) -> Task {
    const IN_CLEAN_CHECKOUT: &str = r#"set -e
top=$(git rev-parse --show-toplevel) below=$(git rev-parse --show-prefix)
rm -rf "$top.check"
common=$(cd "$(git rev-parse --git-common-dir)" && pwd)
git init --quiet --template= --object-format="$(git rev-parse --show-object-format)" "$top.check"
echo "$common/objects" >"$top.check/.git/objects/info/alternates"
test ! -f "$common/shallow" || cp "$common/shallow" "$top.check/.git"
git -C "$top.check" checkout --quiet --detach "$1"
mkdir -p "$top.check/$below"
cd "$top.check/$below"
sh -c "$2" >"$top.setup" 2>&1 || { status=$?; cat "$top.setup"; echo '`setup` failed.'; exit $status; }
exec sh -c "$3""#;
    let commit = run.change().map_or("HEAD", |change| &change.commit);
    let mut script = shell_script(IN_CLEAN_CHECKOUT);
    script
        .argv
        .extend(["sh", commit, run.terms.setup.as_deref().unwrap_or_default(), check].map(str::to_owned));
    Task::Script(script)
}

pub(super) fn tidy(context: &Context) -> Result<Outcome> {
    let Some(repo) = context.host.repo_if_any()? else { return Ok(Outcome::Done) };
    let folders = std::fs::read_dir(context.host.project.worktrees_dir()).into_iter().flatten().flatten();
    for folder in folders.map(|entry| entry.path()) {
        if folder.file_stem().is_some_and(|stem| stem == CHECKOUT) {
            repo.remove_checkout(&folder)?;
        }
    }
    repo.remove_spares(&context.host.project.worktrees_dir())?;
    repo.clear_store()?;
    Ok(Outcome::Done)
}
