//! Keeps workers out of the stash, which all worktrees of a repository share.
//!
//! A worker's `git` is a small script, `stash/git.sh`, that gives `git stash` a list of the worktree's own.
//! It also keeps the worker off others' branches, and its identity, hooks and signing out of the user's settings.
//! It is first on `PATH`, and in `GIT_EXEC_PATH` too, which git puts first for hooks. A git that is started
//! past it, as by a login shell, logs what it does, and [`mend`] repairs that.

mod mend;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::checkout::Checkout;
use crate::error::At;
use crate::{Repo, Result, notes};

const SHIM: &str = include_str!("stash/git.sh");
const SHIM_FOLDER: &str = "git";
/// A repository in the worktree's record, which shares everything but refs. The script knows this name.
const OWN_STASH: &str = "octodeck-stash";
/// The script knows this name too.
const TRACE: &str = "octodeck-git-trace";

impl Repo {
    /// Fills a folder with links to git's helper programs, and the script in place of git itself.
    pub(crate) fn install_stash_shim(&self) -> Result<()> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let Some(folder) = self.shim_folder() else { return Ok(()) };
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let (helpers, real) = (PathBuf::from(self.git("--exec-path").line()?), self.real_git()?);
        let Some(real) = real.as_ref().and_then(|real| shlex::try_quote(real.to_str()?).ok()) else {
            return Ok(());
        };
        fs::create_dir_all(&folder).at(&folder)?;
        for helper in
            fs::read_dir(&helpers).into_iter().flatten().flatten().filter(|it| it.file_name() != "git")
        {
            let link = folder.join(helper.file_name());
            if helpers != folder && fs::read_link(&link).ok() != Some(helper.path()) {
                let _ = fs::remove_file(&link);
                symlink(helper.path(), &link).at(&link)?;
            }
        }
        // Workers that outlived the last daemon may be running it.
        let draft = folder.join("git.draft");
        fs::write(&draft, SHIM.replace("@GIT@", &real))
            .and_then(|()| fs::set_permissions(&draft, Permissions::from_mode(0o755)))
            .and_then(|()| fs::rename(&draft, folder.join("git")))
            .at(&draft)
    }

    /// Git itself, and not the script.
    pub(crate) fn real_git(&self) -> Result<Option<PathBuf>> {
        let (helpers, path) = (self.git("--exec-path").line()?, std::env::var_os("PATH").unwrap_or_default());
        let places = [helpers.into()].into_iter().chain(std::env::split_paths(&path));
        let places = places.filter(|place| Some(place) != self.shim_folder().as_ref());
        Ok(places.map(|place| place.join("git")).find(|git| git.is_file()))
    }

    fn shim_folder(&self) -> Option<PathBuf> {
        let folder = self.state_dir.as_ref()?.join(SHIM_FOLDER);
        folder.to_str().is_some_and(|name| !name.contains(':')).then_some(folder)
    }

    pub(crate) fn set_stash_apart(&self, worktree: &Checkout) -> Result<()> {
        let own = worktree.git_dir.join(OWN_STASH);
        fs::create_dir_all(own.join("refs")).at(&own)?;
        for shared in ["objects", "info", "shallow", "lfs", "git-crypt"] {
            // It is there already if this is repeated.
            let _ = symlink(self.common_dir.join(shared), own.join(shared));
        }
        let format = match self.tree_of("HEAD").or_else(|_| self.head(&worktree.top))?.len() {
            64 => "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256",
            _ => "repositoryFormatVersion = 0",
        };
        let config = format!(
            "[core]\n{format}\n[include]\npath = ../../../config\n\
             [core]\nhooksPath = /dev/null\nfsmonitor = false\nsplitIndex = false\n[gc]\nauto = 0\n"
        );
        notes::replace(&own.join("config"), config.as_bytes())?;
        self.note_stash_at_start(worktree)
    }

    pub(crate) fn add_stash_variables(&self, worktree: &Path, variables: &mut BTreeMap<String, String>) {
        let Some(worktree) = self.worktree(worktree).ok().filter(|it| it.enclosure.is_none()) else { return };
        if !worktree.has(OWN_STASH) && self.set_stash_apart(&worktree).is_err() {
            return;
        }
        let trace = worktree.git_dir.join(TRACE).to_string_lossy().into_owned();
        variables.insert("GIT_TRACE2_EVENT".to_owned(), trace);
        variables.insert("GIT_TRACE2_EVENT_NESTING".to_owned(), "1".to_owned());
        if let Some(folder) = self.shim_folder().filter(|folder| folder.join("git").exists()) {
            let folder = folder.to_string_lossy().into_owned();
            let path = variables.entry("PATH".to_owned()).or_insert_with(|| "/usr/bin:/bin".to_owned());
            *path = format!("{folder}:{path}");
            variables.insert("GIT_EXEC_PATH".to_owned(), folder);
        }
    }

    /// What the worker has stashed and not taken back, oldest first.
    pub(crate) fn own_stash_entries(&self, worktree: &Checkout) -> Result<Vec<String>> {
        let log = fs::read(worktree.git_dir.join(OWN_STASH).join("logs/refs/stash")).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let ids = log.lines().filter_map(|line| line.split(' ').nth(1));
        ids.filter_map(|id| self.objects.id(id).transpose()).collect()
    }
}
