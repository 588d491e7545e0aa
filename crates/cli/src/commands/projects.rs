//! `projects`: every project that the user has opened.

use octodeck_project::{Homes, KnownProject};
use serde::Serialize;

use crate::failure::explained;
use crate::output::{Format, table};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: String,
    name: String,
    path: String,
    /// False once the folder has been moved or removed.
    exists: bool,
    /// Of its daemon, if one is running.
    url: Option<String>,
}

impl From<KnownProject> for Listed {
    fn from(KnownProject { project, daemon }: KnownProject) -> Self {
        Self {
            id: project.key().to_owned(),
            name: project.name().to_owned(),
            path: project.root().display().to_string(),
            exists: project.root().is_dir(),
            url: daemon.map(|daemon| daemon.url()),
        }
    }
}

pub(crate) fn run(format: Format) -> anyhow::Result<()> {
    let known = Homes::from_env().map_err(explained)?.known_projects();
    let projects: Vec<Listed> = known.into_iter().map(Listed::from).collect();
    format.print(&projects, |projects| {
        if projects.is_empty() {
            return say!("No projects yet. Run `octodeck init` in one, or try `octodeck demo`.");
        }
        let row = |project: &Listed| {
            let gone = if project.exists { "" } else { " (gone)" };
            let daemon = project.url.clone().unwrap_or_else(|| "-".to_owned());
            [project.name.clone(), daemon, format!("{}{gone}", project.path)]
        };
        say!("{}", table(["NAME", "DAEMON", "PATH"], projects.iter().map(row)));
    })
}
