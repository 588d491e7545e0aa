//! The project as the engine uses it: its settings, repository, agents and prompts.

use std::sync::Arc;

use octodeck_agents::{Agent, AgentConfig, Catalog};
use octodeck_api::{Item, LifecycleReason, ProjectInfo, ShutdownResult};
use octodeck_git::Repo;
use octodeck_project::{Project, Settings};
use octodeck_prompts::{Area, Library};
use octodeck_todo::MAX_TEXT_CHARS;

use crate::Engine;
use crate::error::{Error, Kind, Result};

/// The agents that these settings make available.
pub fn agent_catalog(project: &Project, settings: &Settings) -> Catalog {
    let configs = settings.agents.iter().map(|(name, agent)| {
        (name.clone(), AgentConfig { command: agent.command.clone(), args: agent.args.clone() })
    });
    Catalog { default: settings.agent.clone(), configs: configs.collect(), root: project.root().to_owned() }
}

pub(crate) fn ensure_can_take(agent: &Agent, item: &Item) -> Result<()> {
    if item.text.chars().count() > MAX_TEXT_CHARS {
        let error = Error::new(
            Kind::BadInput,
            "item_too_long",
            format!("Item {} is over {MAX_TEXT_CHARS} characters", item.index),
        );
        return Err(error.hint("Move the details into notes, indented under it"));
    }
    Ok(agent.can_take(&item.text)?)
}

impl Engine {
    /// Reads the settings afresh, so that an edit needs no restart.
    pub(crate) fn load_settings(&self) -> Result<Arc<Settings>> {
        let settings = Arc::new(Settings::load(&self.project)?);
        *self.settings.lock() = settings.clone();
        Ok(settings)
    }

    /// As last read. Work under way goes on with these while the file has a mistake.
    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.settings.lock().clone()
    }

    pub(crate) fn latest_settings(&self) -> Arc<Settings> {
        self.load_settings().unwrap_or_else(|_| self.settings())
    }

    /// `None` outside a repository. One that is made later is found then.
    pub(crate) fn repo_if_any(&self) -> Result<Option<&Repo>> {
        if let Some(repo) = self.repo.get() {
            return Ok(Some(repo));
        }
        Ok(Repo::open(self.project.root())?.map(|repo| self.repo.get_or_init(|| repo)))
    }

    pub(crate) fn repo(&self) -> Result<&Repo> {
        self.repo_if_any()?.ok_or_else(|| {
            Error::new(
                Kind::BadInput,
                "not_a_repository",
                "Worktree mode needs a git repository, and the project is not in one",
            )
            .hint("Run `git init` and make a first commit, or use shared mode")
        })
    }

    pub(crate) fn agent(&self, name: Option<&str>) -> Result<Agent> {
        Ok(agent_catalog(&self.project, &self.settings()).resolve(name)?)
    }

    pub(crate) fn reports_by_exit(&self, agent_name: &str) -> bool {
        agent_catalog(&self.project, &self.settings())
            .lookup(agent_name)
            .ok()
            .is_none_or(|agent| agent.reports_by_exit())
    }

    pub fn prompts(&self) -> Library {
        Library::new(self.project.prompts_dir(), self.project.octogent_dir())
            .with_default("apiPort", self.port)
            .with_default("tentaclesDir", self.project.tentacles_dir(&self.settings()).display())
    }

    pub(crate) fn with_area<T>(&self, tentacle_id: &str, use_area: impl FnOnce(Area) -> T) -> T {
        let card = self.tentacles.get(tentacle_id);
        let (dir, context) = (self.tentacles.dir(tentacle_id), self.tentacles.context_path(tentacle_id));
        let name = card.as_ref().map_or(tentacle_id, |card| &card.display_name);
        use_area(Area { id: tentacle_id, name, dir: &dir, context: context.as_deref() })
    }

    pub fn project_info(&self) -> ProjectInfo {
        let mut warnings = self.start_up_warnings.clone();
        warnings.extend(self.load_settings().err().map(|error| error.in_full()));
        let settings = self.settings();
        warnings.extend(settings.warnings.iter().cloned().chain(self.tentacles.warnings()));
        warnings.extend(self.restart_warning(&settings));
        warnings.extend(self.lock().ensure_saved().err().map(|error| error.in_full()));
        let repo = self.repo_if_any().unwrap_or_else(|error| {
            warnings.push(error.in_full());
            None
        });
        let catalog = agent_catalog(&self.project, &settings);
        ProjectInfo {
            name: self.project.name().to_owned(),
            root: self.project.root().display().to_string(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            tentacles_dir: self.project.tentacles_dir(&settings).display().to_string(),
            is_git_repository: repo.is_some(),
            branch: repo.and_then(|repo| repo.current_branch().ok()?),
            branches: Vec::new(),
            setup: settings.setup.clone(),
            agents: catalog.list(),
            default_agent: catalog.resolve(None).ok().map(|agent| agent.name().to_owned()),
            runners: settings.runners.keys().cloned().collect(),
            check: settings.check.clone(),
            max_children: settings.max_children,
            permissions: settings.permissions.as_str().to_owned(),
            warnings,
        }
    }

    /// Gets ready for the daemon's exit. With `stop_all`, every job and terminal is stopped first.
    pub fn shut_down(&self, stop_all: bool) -> ShutdownResult {
        let running = || self.lock().terminals.iter().filter(|terminal| terminal.is_running()).count();
        let before = running();
        if stop_all {
            self.stop_everything();
        }
        self.tentacles.flush();
        let running = running();
        ShutdownResult { running, stopped: before.saturating_sub(running) }
    }

    fn stop_everything(&self) {
        let mut state = self.lock();
        state.is_stopping = true;
        state.stop_jobs();
        let keys: Vec<String> = state.terminals.iter().map(|terminal| terminal.key.clone()).collect();
        drop(state);
        // Each may take its whole grace period.
        std::thread::scope(|scope| {
            for key in &keys {
                scope.spawn(move || {
                    self.call_off_start(key);
                    if let Err(error) = self.end_terminal(key, LifecycleReason::OperatorStop) {
                        tracing::warn!(%error, "cannot stop a terminal");
                    }
                });
            }
        });
        self.interrupt_commands("");
    }
}
