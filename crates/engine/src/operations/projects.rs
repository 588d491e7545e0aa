//! The user's other projects.

use octodeck_api::ProjectListing;
use octodeck_project::{DaemonRecord, KnownProject};

use crate::engine::Engine;
use crate::error::{Error, Kind, Result};

impl Engine {
    /// Those whose folders are still there.
    pub fn projects(&self) -> Vec<ProjectListing> {
        let listing = |KnownProject { project, daemon }| ProjectListing {
            id: project.key().to_owned(),
            name: project.name().to_owned(),
            path: project.root().display().to_string(),
            running: daemon.is_some(),
            current: project.key() == self.host.project.key(),
        };
        let known = self.host.project.homes().known_projects().into_iter();
        known.filter(|it| it.project.root().is_dir()).map(listing).collect()
    }

    fn known_project(&self, id: &str) -> Result<KnownProject> {
        let mut known = self.host.project.homes().known_projects().into_iter();
        known.find(|it| it.project.key() == id && it.project.root().is_dir()).ok_or_else(|| {
            Error::new(Kind::NotFound, "project_not_found", format!("There is no project {id:?}"))
                .hint("`octodeck projects` lists them")
        })
    }

    pub fn daemon_of(&self, id: &str) -> Result<DaemonRecord> {
        let KnownProject { project, daemon } = self.known_project(id)?;
        daemon.ok_or_else(|| {
            Error::new(
                Kind::Conflict,
                "project_stopped",
                format!("The daemon of {} is stopped", project.name()),
            )
            .hint("Start it")
        })
    }

    pub fn start_project(&self, id: &str) -> Result<()> {
        // This daemon's port, token and other settings are its own.
        let is_setting = |name: &String| name.starts_with("OCTODECK_") || name.starts_with("OCTOGENT_");
        let settings = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_setting);
        Ok(self.known_project(id)?.project.start_daemon(&self.host.exe, settings)?)
    }
}
