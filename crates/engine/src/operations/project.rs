//! The project as a whole, and the daemon's exit.

use octodeck_api::{self as api, AreaSettings, ProjectInfo, ShutdownResult};
use octodeck_core::Request;
use octodeck_project::{Land, Settings};
use octodeck_prompts::Library;

use crate::engine::Engine;
use crate::error::Result;
use crate::settings;
use crate::words::reasons;

impl Engine {
    pub fn prompts(&self) -> Library {
        self.host.prompts()
    }

    pub fn project_info(&self) -> Result<ProjectInfo> {
        let (host, project) = (&self.host, &self.host.project);
        let mut warnings = self.start_up_warnings.clone();
        warnings.extend(host.load_settings().err().map(|error| error.in_full()));
        let settings = host.settings();
        warnings.extend(settings.warnings.iter().cloned().chain(host.tentacles.warnings()));
        if !host.tentacles.is_opened_with(settings::tentacle_options(project, &settings)) {
            warnings.push(
                "The tentacles' folder or todo_syntax has changed. Restart the daemon; agents keep running."
                    .into(),
            );
        }
        warnings.extend(self.board.state().storage_fault().map(reasons::fault));
        let repo = host.repo_if_any().unwrap_or_else(|error| {
            warnings.push(error.in_full());
            None
        });
        let catalog = settings::agent_catalog(project, &settings);
        let area = |id: &String| {
            let Settings { agent, reviewer, setup, check, dev, .. } = Settings::load_for(project, id).ok()?;
            Some(AreaSettings { tentacle_id: id.clone(), agent, reviewer, setup, check, dev })
        };
        Ok(ProjectInfo {
            name: project.name().to_owned(),
            root: project.root().display().to_string(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            tentacles_dir: project.tentacles_dir(&settings).display().to_string(),
            is_git_repository: repo.is_some(),
            branch: repo.and_then(|repo| repo.current_branch().ok()?),
            branches: repo.and_then(|repo| repo.branches().ok()).unwrap_or_default(),
            agents: catalog.list(),
            default_agent: catalog.resolve(None).ok().map(|agent| agent.name().to_owned()),
            runners: settings.runners.keys().cloned().collect(),
            check: settings.check.clone(),
            setup: settings.setup.clone(),
            reviewer: settings.reviewer.clone(),
            dev: settings.dev.clone(),
            areas: settings.areas.iter().filter_map(area).collect(),
            max_children: settings.max_children,
            permissions: settings.permissions.as_str().to_owned(),
            land: if settings.land == Land::Pr { api::Land::Pr } else { api::Land::Local },
            sandbox: settings.sandbox.is_on,
            warnings,
        })
    }

    pub fn running_terminals(&self) -> usize {
        self.board.state().terminals().filter(|terminal| terminal.is_running()).count()
    }

    /// Gets ready for the daemon's exit. With `stop_all`, every job and terminal is stopped.
    pub fn shut_down(&self, stop_all: bool) -> Result<ShutdownResult> {
        let before = self.running_terminals();
        if stop_all && let Err(error) = self.request(Request::StopEverything) {
            tracing::warn!(%error, "cannot stop a terminal");
        }
        let running = self.running_terminals();
        Ok(ShutdownResult { running, stopped: before.saturating_sub(running) })
    }
}
