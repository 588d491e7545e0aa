//! Whether there is an agent to give work to.

use octodeck_project::{Project, Settings};

use super::Finding;

pub(super) fn findings(project: &Project, settings: &Settings) -> Vec<Finding> {
    let catalog = octodeck_engine::agent_catalog(project, settings);
    let default = match catalog.resolve(None) {
        Ok(agent) => Finding::ok("agents", format!("{} is the default", agent.name())),
        Err(error) => Finding::from_error("agents", error),
    };
    let others = settings.agents.keys().filter(|name| Some(*name) != settings.agent.as_ref());
    let faults = others.filter_map(|name| catalog.resolve(Some(name)).err());
    let faults =
        faults.map(|error| Finding { level: super::Level::Warning, ..Finding::from_error("agents", error) });
    [default].into_iter().chain(faults).collect()
}
