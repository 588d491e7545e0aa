//! Trying `setup` and `check` on the base, in a clean checkout as work is checked.

use std::process::{Command, Stdio};

use octodeck_engine::{Error, Kind, Result};
use octodeck_git::Repo;
use octodeck_project::{Project, Settings};

use super::Finding;
use crate::commands::init::proposal::Proposal;
use crate::output::inert;

/// `setup` and `check`.
type Gate = [Option<String>; 2];

pub(super) fn findings(project: &Project, settings: &Settings) -> Vec<Finding> {
    let gate = |settings: &Settings| [settings.setup.clone(), settings.check.clone()];
    let mut gates = vec![("The project's".to_owned(), gate(settings))];
    for area in &settings.areas {
        let own = Settings::load_for(project, area).ok().map(|settings| gate(&settings));
        let own = own.filter(|own| gates.iter().all(|(_, known)| known != own));
        gates.extend(own.map(|own| (format!("{area}'s"), own)));
    }
    gates.retain(|(_, [_, check])| check.is_some());
    if gates.is_empty() {
        let Proposal { setup, check, .. } = Proposal::for_project(project.root());
        gates.push(("The proposed".to_owned(), [settings.setup.clone().or(setup), check]));
    }
    let finding = |(whose, gate): &(String, Gate)| {
        try_on_base(project, whose, gate).unwrap_or_else(|error| Finding::from_error("trial", error))
    };
    gates.iter().map(finding).collect()
}

fn try_on_base(project: &Project, whose: &str, gate: &Gate) -> Result<Finding> {
    let (Some(repo), [_, Some(check)]) = (Repo::open(project.root())?, gate) else {
        return Ok(Finding::warning("trial", "There is nothing to try without a repository and a `check`."));
    };
    project.prepare()?;
    // What an interrupted trial leaves here, the next one takes over.
    let (base, folder) = (repo.resolve_base(None)?, project.worktrees_dir().with_file_name("trial"));
    repo.checkout_clean(&folder, &repo.tip(&base)?)?;
    let (environment, ports) = (
        repo.environment_for(Some(&folder)),
        octodeck_project::port_variables(project.homes().state_dir(), &folder)?,
    );
    let mut finding = Finding::ok("trial", format!("{whose} check passes on {base}: {check}"));
    for (key, script) in
        ["setup", "check"].into_iter().zip(gate).filter_map(|(key, script)| Some((key, script.as_ref()?)))
    {
        eprintln!("$ {}", inert(script));
        let mut command = Command::new("sh");
        command
            .args(["-c", script])
            .current_dir(repo.workdir_in(&folder))
            .stdin(Stdio::null())
            .stdout(std::io::stderr());
        environment.remove.iter().for_each(|name| _ = command.env_remove(name));
        let status = command.envs(environment.set.iter().chain(&ports).cloned()).env("CI", "true").status();
        let status = status
            .map_err(|error| Error::new(Kind::Unavailable, "io", format!("Cannot start sh: {error}")))?;
        if !status.success() {
            finding =
                Finding::problem("trial", format!("{whose} {key} fails on {base} ({status}): {script}")).fix(
                    "Its output is above. It sees only what is committed, and what .worktreeinclude lists.",
                );
            break;
        }
    }
    repo.remove_checkout(&folder)?;
    Ok(finding)
}
