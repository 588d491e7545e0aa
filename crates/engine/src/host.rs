//! The project as effects and operations find it: its folders, repository, lists, prompts and history.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use octodeck_core::{Branch, Change, TerminalKey, Terms, Timestamp};
use octodeck_git::Repo;
use octodeck_project::{Project, Settings};
use octodeck_prompts::{Area, Library};
use octodeck_tentacles::Tentacles;
use parking_lot::Mutex;

use crate::error::{Error, Kind, Result};
use crate::forges::Forges;
use crate::listeners::Listeners;
use crate::store::{Archive, Store};
use crate::view;

/// The fingerprint of some item ids and a list, and that list with those ticked.
pub(crate) type LastTick = (u64, Vec<u8>);

pub(crate) struct Host {
    pub(crate) project: Project,
    /// The `octodeck` binary, as it was found at start-up.
    pub(crate) exe: PathBuf,
    pub(crate) tentacles: Tentacles,
    pub(crate) store: Arc<Store>,
    /// Held from a worker's adding an item until the core knows whose it is. A survey, and so a start, waits for it.
    pub(crate) proposing: Mutex<()>,
    pub(crate) archive: Archive,
    /// When the records that have expired were last removed.
    pub(crate) swept_at: Mutex<Timestamp>,
    pub(crate) last_tick: Mutex<Option<LastTick>>,
    pub(crate) listeners: Listeners,
    pub(crate) forges: Forges,
    port: u16,
    /// The last that could be read. Work goes by its own terms, and not by these.
    settings: Mutex<Arc<Settings>>,
    repo: OnceLock<Repo>,
    /// Opening the repository writes files, so only one thread may be at it.
    opening: Mutex<()>,
}

impl Host {
    pub(crate) fn new(
        project: Project,
        settings: Settings,
        (exe, port): (PathBuf, u16),
        tentacles: Tentacles,
        store: Arc<Store>,
    ) -> Self {
        Self {
            archive: Archive::new(project.state_dir().join("records.db")),
            swept_at: Mutex::default(),
            last_tick: Mutex::default(),
            listeners: Listeners::default(),
            forges: Forges::default(),
            project,
            exe,
            tentacles,
            store,
            port,
            proposing: Mutex::default(),
            settings: Mutex::new(settings.into()),
            repo: OnceLock::new(),
            opening: Mutex::new(()),
        }
    }

    /// Reads the settings afresh, so that an edit needs no restart.
    pub(crate) fn load_settings(&self) -> Result<Arc<Settings>> {
        let settings = Arc::new(Settings::load(&self.project)?);
        *self.settings.lock() = settings.clone();
        Ok(settings)
    }

    /// As they are now or, while the file has a mistake, as they were last read.
    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.load_settings().unwrap_or_else(|_| self.settings.lock().clone())
    }

    /// `None` outside a repository. One that is made later is found then.
    pub(crate) fn repo_if_any(&self) -> Result<Option<&Repo>> {
        let _only = self.opening.lock();
        if let Some(repo) = self.repo.get() {
            return Ok(Some(repo));
        }
        let Some(repo) = Repo::open(self.project.root())? else { return Ok(None) };
        let repo = repo.with_store(&self.state_path("objects"))?;
        Ok(Some(self.repo.get_or_init(|| {
            repo.recover(&self.project.worktrees_dir());
            repo
        })))
    }

    pub(crate) fn repo(&self) -> Result<&Repo> {
        self.repo_if_any()?.ok_or_else(|| {
            let message = "Worktree mode needs a git repository, and the project is not in one";
            Error::new(Kind::BadInput, "not_a_repository", message)
                .hint("Run `git init` and make a first commit, or use shared mode")
        })
    }

    pub(crate) fn forge(&self, remote: &str) -> Result<Arc<dyn octodeck_forge::Forge>> {
        self.forges.of(self.repo()?, &self.settings(), remote)
    }

    pub(crate) fn prompts(&self) -> Library {
        Library::new(self.project.prompts_dir(), self.project.octogent_dir())
            .with_default("apiPort", self.port)
            .with_default("tentaclesDir", self.project.tentacles_dir(&self.settings.lock()).display())
    }

    pub(crate) fn with_area<T>(&self, tentacle: &str, use_area: impl FnOnce(Area) -> T) -> T {
        let card = self.tentacles.get(tentacle);
        let (dir, context) = (self.tentacles.dir(tentacle), self.tentacles.context_path(tentacle));
        let name = card.as_ref().map_or(tentacle, |card| &card.display_name);
        use_area(Area { id: tentacle, name, dir: &dir, context: context.as_deref() })
    }

    /// `None` unless there is such a tentacle.
    pub(crate) fn tentacle_dir(&self, tentacle: &str) -> Option<PathBuf> {
        self.tentacles.get(tentacle).map(|_| self.tentacles.dir(tentacle))
    }

    /// The files whose changes are never merged.
    pub(crate) fn checklists(&self, terms: &Terms) -> Vec<PathBuf> {
        let mut paths = self.tentacles.checklist_paths();
        paths.extend(terms.list_path.clone().filter(|own| !paths.contains(own)));
        paths
    }

    pub(crate) fn worktree(&self, branch: &Branch) -> PathBuf {
        view::worktree_path(&self.project.worktrees_dir(), branch)
    }

    pub(crate) fn state_path(&self, name: &str) -> PathBuf {
        self.project.state_dir().join(name)
    }

    pub(crate) fn terminal_dir(&self, key: &TerminalKey) -> PathBuf {
        self.state_path("terminals").join(&**key)
    }

    /// Terminals reach `octodeck` through this link, which each daemon points at its own binary.
    pub(crate) fn linked_binary(&self) -> PathBuf {
        self.state_path("bin").join("octodeck")
    }

    pub(crate) fn link_binary(&self) -> Result<()> {
        let link = self.linked_binary();
        if std::fs::read_link(&link).is_ok_and(|target| target == self.exe) {
            return Ok(());
        }
        let replace = |link: &Path| {
            let fresh = link.with_extension("new");
            std::fs::create_dir_all(self.state_path("bin"))?;
            let _ = std::fs::remove_file(&fresh);
            std::os::unix::fs::symlink(&self.exe, &fresh)?;
            std::fs::rename(fresh, link)
        };
        replace(&link).map_err(|error| Error::io("write", &link, &error))
    }
}

pub(crate) fn git_change(change: &Change) -> octodeck_git::Change {
    octodeck_git::Change { start: change.start.to_string(), commit: change.commit.to_string() }
}
