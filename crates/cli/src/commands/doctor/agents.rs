//! Whether there is an agent to give work to, and which versions are installed.

use octodeck_agents::{Catalog, Installed};
use octodeck_project::{Project, Settings};

use super::Finding;

pub(super) fn findings(project: &Project, settings: &Settings) -> Vec<Finding> {
    let catalog = octodeck_engine::agent_catalog(project, settings);
    let default = match catalog.resolve(None) {
        Ok(agent) => Finding::ok("agents", format!("{} is the default", agent.name())),
        Err(error) => Finding::from_error("agents", error),
    };
    // Asking for a version starts the program, and `doctor` must be safe in a project that is not trusted.
    let usual = Catalog { configs: Default::default(), ..catalog.clone() };
    let mut installed = usual.installed();
    installed.retain(|agent| settings.agents.get(agent.name).is_none_or(|own| own.command.is_none()));
    let is_described = |name: &String| installed.iter().any(|agent| agent.name == name);
    let others =
        settings.agents.keys().filter(|name| Some(*name) != settings.agent.as_ref() && !is_described(name));
    let faults: Vec<_> = others.filter_map(|name| catalog.resolve(Some(name)).err()).map(warning).collect();
    let reviewer = settings.reviewer.as_deref().map(|name| match catalog.resolve(Some(name)) {
        Ok(_) => Finding::ok("reviewer", name),
        Err(error) => Finding::from_error("reviewer", error),
    });
    [default]
        .into_iter()
        .chain(reviewer)
        .chain(installed.into_iter().flat_map(describe))
        .chain(faults)
        .collect()
}

fn describe(agent: Installed) -> impl Iterator<Item = Finding> {
    let Installed { name, program, version, tested_version, obstacle } = agent;
    let found = match version {
        Some(version) if version == tested_version => {
            Finding::ok("agents", format!("{name} {version}, tested ({program})"))
        }
        // Agents release every few days, so another version is the usual case and no fault.
        Some(version) => {
            Finding::ok("agents", format!("{name} {version}, not tested: {tested_version} was ({program})"))
        }
        None => Finding::warning("agents", format!("{name} did not say its version"))
            .fix(format!("See whether `{program} --version` works.")),
    };
    std::iter::once(found).chain(obstacle.map(warning))
}

fn warning(error: octodeck_agents::Error) -> Finding {
    Finding { level: super::Level::Warning, ..Finding::from_error("agents", error) }
}
