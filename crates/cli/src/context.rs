//! Where a command runs: its folder, the project around it, and maybe one of that project's terminals.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use octodeck_agents::TerminalFolder;
use octodeck_api::Role;
use octodeck_project::{Project, Settings};
use octodeck_tentacles::Tentacles;

use crate::failure::{Failure, explained};

pub(crate) struct Context {
    /// From `-C`.
    dir: Option<PathBuf>,
    project: OnceCell<Project>,
}

impl Context {
    pub(crate) fn new(dir: Option<PathBuf>) -> Self {
        Self { dir, project: OnceCell::new() }
    }

    pub(crate) fn dir(&self) -> &Path {
        self.dir.as_deref().unwrap_or(Path::new("."))
    }

    pub(crate) fn project(&self) -> Result<&Project, Failure> {
        if let Some(project) = self.project.get() {
            return Ok(project);
        }
        let project = Project::find(self.dir()).map_err(explained)?;
        Ok(self.project.get_or_init(|| project))
    }

    pub(crate) fn settings(&self) -> Result<Settings, Failure> {
        Settings::load(self.project()?).map_err(explained)
    }

    /// A text file that the user has named, in whatever encoding.
    pub(crate) fn read_text(&self, file: &Path) -> anyhow::Result<String> {
        let cannot = || format!("Cannot read {}", file.display());
        let bytes = std::fs::read(self.dir().join(file)).with_context(cannot)?;
        Ok(octodeck_text::decode(&bytes).with_context(cannot)?.0)
    }

    /// The tentacles as they are on disk now. This needs no daemon.
    pub(crate) fn tentacles(&self) -> Result<Tentacles, Failure> {
        Tentacles::read_once(octodeck_engine::tentacle_options(self.project()?, &self.settings()?))
            .map_err(explained)
    }

    /// The terminal that this command runs in, unless the command is about another project.
    pub(crate) fn own_terminal(&self) -> Option<TerminalFolder> {
        let folder = TerminalFolder::from_environment()?;
        let is_elsewhere = self.project().is_ok_and(|project| {
            !folder.dir().starts_with(project.state_dir()) && (self.dir.is_some() || project.has_daemon())
        });
        (!is_elsewhere).then_some(folder)
    }

    /// From a sandbox, the daemon can be neither seen nor done without.
    pub(crate) fn is_sandboxed(&self) -> bool {
        self.own_terminal().is_some_and(|folder| folder.dir().join(octodeck_engine::POLICY_FILE).exists())
    }

    /// Whether this terminal has a role that lacks the owner's rights.
    pub(crate) fn is_confined(&self) -> bool {
        self.own_terminal()
            .and_then(|folder| folder.assignment())
            .is_some_and(|assignment| assignment.role != Role::Free)
    }
}
