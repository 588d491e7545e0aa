mod daemon;
mod locate;
mod settings;

use std::fs;
use std::path::PathBuf;

use octodeck_project::{Homes, Project};
use tempfile::TempDir;

/// A scratch folder that is a user's home, with a project in `shop`.
struct Home {
    root: PathBuf,
    _scratch: TempDir,
}

impl Home {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let home = Self { root: scratch.path().canonicalize().unwrap(), _scratch: scratch };
        home.write("shop/.git/HEAD", "ref: refs/heads/main\n");
        home
    }

    fn folder(&self, path: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(&path).unwrap();
        path
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn homes(&self) -> Homes {
        Homes::under(&self.root)
    }

    fn project_from(&self, path: &str) -> Project {
        Project::find_with(&self.folder(path), self.homes()).unwrap()
    }

    fn shop(&self) -> Project {
        self.project_from("shop")
    }
}
