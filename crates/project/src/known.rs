//! The projects that a user has opened. Their state folders are the list, so it cannot go stale.

use std::fs;

use crate::{DaemonRecord, Homes, Project, locate};

#[derive(Debug, Clone)]
pub struct KnownProject {
    pub project: Project,
    pub daemon: Option<DaemonRecord>,
}

impl Homes {
    /// By path. A project whose folder is gone is still listed: it may have left work behind.
    pub fn known_projects(&self) -> Vec<KnownProject> {
        let folders = fs::read_dir(&self.state).into_iter().flatten().flatten();
        let mut roots: Vec<_> = folders.filter_map(|folder| locate::marked_root(&folder.path())).collect();
        roots.sort();
        roots
            .into_iter()
            .map(|root| Project::at(root, self.clone()))
            .map(|project| KnownProject { daemon: project.running_daemon(), project })
            .collect()
    }
}
