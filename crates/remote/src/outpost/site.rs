//! A workspace as the far machine has it: a folder inside its project's repository.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use octodeck_git::{Mirror, remove_folder};

use super::{programs, root};
use crate::error::At;
use crate::protocol::{Address, Opened, TENTACLE, WORKTREE};
use crate::{Error, Result, files};

const INSTANCE: &str = "instance";

pub(super) struct Site {
    pub(super) dir: PathBuf,
    pub(super) mirror: Mirror,
    project: PathBuf,
    address: Address,
}

impl Site {
    /// Makes whatever is missing.
    pub(super) fn open(address: Address) -> Result<Self> {
        octodeck_git::check_version()?;
        let _only = lock_all_sites()?;
        let project = inside(&root()?, Path::new(&address.project))?;
        let dir = inside(&project, Path::new(&address.id))?;
        files::make_dir(&dir.join(TENTACLE))?;
        let Address { id, branch, shape, .. } = &address;
        let mirror = Mirror::create(&project, &dir.join(WORKTREE), id, branch, shape)?;
        if !mirror.is_filled()? {
            programs::clear(&dir)?;
            files::replace(&dir.join(INSTANCE), uuid::Uuid::new_v4().to_string().as_bytes())?;
        }
        Ok(Self { dir, mirror, project, address })
    }

    pub(super) fn describe(&self) -> Result<Opened> {
        let instance = fs::read_to_string(self.dir.join(INSTANCE)).at(&self.dir)?;
        Ok(Opened {
            instance,
            is_filled: self.mirror.is_filled()?,
            is_set_up: programs::is_set_up(&self.dir),
        })
    }

    pub(super) fn put(&self, name: &Path, bytes: &[u8]) -> Result<()> {
        let path = inside(&self.dir, name)?;
        files::make_dir(path.parent().unwrap_or(&self.dir))?;
        files::replace(&path, bytes)
    }

    pub(super) fn delete(&self, name: &Path) -> Result<()> {
        // The worker may have deleted its copy already.
        let _ = fs::remove_file(inside(&self.dir, name)?);
        Ok(())
    }

    /// The project's last workspace takes the repository with it.
    pub(super) fn remove(&self) -> Result<()> {
        let _only = lock_all_sites()?;
        Mirror::remove(&self.project, &self.dir.join(WORKTREE), &self.address.id, &self.address.branch)?;
        remove_folder(&self.dir)?;
        let mut entries = fs::read_dir(&self.project).at(&self.project)?;
        if entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git")) {
            remove_folder(&self.project)?;
        }
        Ok(())
    }
}

/// The folder itself is the lock, so that no file is left behind.
fn lock_all_sites() -> Result<File> {
    let root = root()?;
    files::make_dir(&root)?;
    File::open(&root).and_then(|folder| folder.lock().map(|()| folder)).at(&root)
}

fn inside(dir: &Path, name: &Path) -> Result<PathBuf> {
    match name.file_name().is_some() && name.components().all(|part| matches!(part, Component::Normal(_))) {
        true => Ok(dir.join(name)),
        false => Err(Error::Far(format!("{name:?} is not inside {}", dir.display()))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_of_its_folder_or_is_the_folder_itself() {
        let join = |name| inside(Path::new("/site"), Path::new(name)).ok();
        assert_eq!(join("tentacle/a.md"), Some("/site/tentacle/a.md".into()));
        assert_eq!(["", ".", "..", "/etc", "a/../../b"].map(join), [const { None }; 5]);
    }
}
