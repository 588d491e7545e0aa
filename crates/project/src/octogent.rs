//! Finds what Octogent kept about a project. Nothing here writes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::locate::path_digest;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ProjectFile {
    project_id: Option<String>,
    pub(crate) display_name: Option<String>,
}

impl ProjectFile {
    pub(crate) fn read(root: &Path) -> Self {
        let bytes = fs::read(root.join(".octogent/project.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }
}

/// The project's folder under `~/.octogent/projects`, if there is one.
pub(crate) fn project_dir(octogent_home: &Path, root: &Path) -> Option<PathBuf> {
    // The id comes from a file in the repository, so it must not be able to name another folder.
    let is_plain = |id: &String| !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let before_init = format!("workspace-{}", &path_digest(root)[..16]);
    let ids = ProjectFile::read(root).project_id.filter(is_plain).into_iter().chain([before_init]);
    ids.map(|id| octogent_home.join("projects").join(id)).find(|folder| folder.is_dir())
}
