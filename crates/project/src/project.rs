//! One project and the places of its files.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::locate::{self, ROOT_MARKER};
use crate::{Error, Homes, Result, Settings, octogent, private_files};

const NAME: &str = "name";
const TENTACLES: &str = ".octodeck/tentacles";
const OCTOGENT_TENTACLES: &str = ".octogent/tentacles";

/// Finding a project and asking for its paths writes nothing; `prepare` makes its outside folders.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
    name: String,
    key: String,
    homes: Homes,
}

impl Project {
    /// The project that `dir` is in, or in a worktree of. Failing that, the top of its git
    /// repository; failing that, `dir` itself.
    pub fn find(dir: &Path) -> Result<Self> {
        Self::find_with(dir, Homes::from_env()?)
    }

    /// As `find`, with the user's folders given.
    pub fn find_with(dir: &Path, homes: Homes) -> Result<Self> {
        let start = dir.canonicalize().map_err(Error::io("open", dir))?;
        if !start.is_dir() {
            return Err(Error::NotAFolder(start));
        }
        Ok(Self::at(locate::root_of(&start), homes))
    }

    pub(crate) fn at(root: PathBuf, homes: Homes) -> Self {
        let folder_name = || root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
        let key = locate::key_of(&root);
        let given_name = std::fs::read_to_string(homes.state.join(&key).join(NAME)).ok();
        let given_name = given_name.or_else(|| octogent::ProjectFile::read(&root).display_name);
        let name = given_name.filter(|name| !name.trim().is_empty()).unwrap_or_else(folder_name);
        Self { key, root, name, homes }
    }

    /// Makes the state and data folders, private to the user. Safe to repeat.
    pub fn prepare(&self) -> Result<()> {
        for folder in [self.state_dir(), self.data_dir()] {
            private_files::create_dir(&folder)?;
            private_files::replace(&folder.join(ROOT_MARKER), self.root.as_os_str().as_bytes())?;
        }
        Ok(())
    }

    /// Keeps a name to show in place of the folder's, from the next `find` on.
    pub fn keep_name(&self, name: &str) -> Result<()> {
        self.prepare()?;
        private_files::replace(&self.state_dir().join(NAME), name.trim().as_bytes())
    }

    /// Absolute, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Names the project's folders outside the checkout, such as `shop-3f9a1c07be`.
    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn homes(&self) -> &Homes {
        &self.homes
    }

    /// Holds the token, the database, terminal folders and logs.
    pub fn state_dir(&self) -> PathBuf {
        self.homes.state.join(&self.key)
    }

    /// Holds worktrees and the trash. From any folder under it, `find` leads back to this project.
    pub fn data_dir(&self) -> PathBuf {
        self.homes.data.join(&self.key)
    }

    /// The file by which `find` gets from a worktree back to this project.
    pub fn data_marker(&self) -> PathBuf {
        self.data_dir().join(ROOT_MARKER)
    }

    pub fn worktrees_dir(&self) -> PathBuf {
        self.data_dir().join("worktrees")
    }

    pub fn trash_dir(&self) -> PathBuf {
        self.data_dir().join("trash")
    }

    pub fn config_file(&self) -> PathBuf {
        self.root.join(".octodeck/config.toml")
    }

    /// Overrides of the built-in prompt templates.
    pub fn prompts_dir(&self) -> PathBuf {
        self.root.join(".octodeck/prompts")
    }

    /// The `tentacles_dir` setting; else Octogent's folder while ours does not exist; else ours.
    pub fn tentacles_dir(&self, settings: &Settings) -> PathBuf {
        self.root.join(settings.tentacles_dir.as_deref().unwrap_or(self.default_tentacles_dir()))
    }

    pub(crate) fn uses_octogent_tentacles(&self, configured: Option<&Path>) -> bool {
        let folder = self.root.join(configured.unwrap_or(self.default_tentacles_dir()));
        folder == self.root.join(OCTOGENT_TENTACLES)
    }

    fn default_tentacles_dir(&self) -> &'static Path {
        let inherited = !self.root.join(TENTACLES).exists() && self.root.join(OCTOGENT_TENTACLES).is_dir();
        Path::new(if inherited { OCTOGENT_TENTACLES } else { TENTACLES })
    }

    /// Octogent's own folder for this project, if it has one: `state/deck.json` and `prompts/`
    /// are under it. It is only ever read.
    pub fn octogent_dir(&self) -> Option<PathBuf> {
        octogent::project_dir(self.homes.octogent.as_deref()?, &self.root)
    }
}
