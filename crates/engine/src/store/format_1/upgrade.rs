//! What version 0.1 did not store, since it looked it up each time.

use std::sync::OnceLock;

use octodeck_core::{Base, Branch, Change, ObjectId, Terms};
use octodeck_git::Repo;
use octodeck_project::{Project, Settings};

use crate::settings;

pub(crate) struct Upgrade<'a> {
    project: &'a Project,
    settings: &'a Settings,
    repo: OnceLock<Option<Repo>>,
}

impl<'a> Upgrade<'a> {
    pub(crate) fn new(project: &'a Project, settings: &'a Settings) -> Self {
        Self { project, settings, repo: OnceLock::new() }
    }

    /// Its work went by the settings of the moment, so it goes on with those of this one.
    pub(super) fn terms(
        &self,
        agent: &str,
        tentacle: &str,
        base: Option<&str>,
        runner: Option<String>,
    ) -> Terms {
        let builtin = Some(settings::builtin_coordinator()).filter(|builtin| builtin.name == agent);
        let catalog = settings::agent_catalog(self.project, self.settings);
        let list = self.project.tentacles_dir(self.settings).join(tentacle).join("todo.md");
        Terms {
            base: base.map(|base| Base { branch: Branch::new(base), prefix: "octodeck/".to_owned() }),
            runner,
            sandbox: None,
            list_path: list.canonicalize().ok(),
            ..settings::terms(
                self.settings,
                builtin.unwrap_or_else(|| settings::named_agent(&catalog, agent)),
            )
        }
    }

    /// The work's start is later than the recorded one if the base was merged into it.
    pub(super) fn change(&self, start: &str, commit: &str, open_on: Option<&str>) -> Change {
        let later_start = open_on.and_then(|base| {
            let repo = self.repo.get_or_init(|| Repo::open(self.project.root()).ok().flatten()).as_ref()?;
            let fork = repo.merge_base(&repo.tip(base).ok()?, commit).ok()?;
            repo.is_ancestor(start, &fork).ok()?.then_some(fork)
        });
        Change {
            start: ObjectId::new(later_start.as_deref().unwrap_or(start)),
            commit: ObjectId::new(commit),
        }
    }
}
