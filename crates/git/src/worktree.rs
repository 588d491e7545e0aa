//! Makes the worktrees of workers, and the clean checkouts that checks run in.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use crate::catch_up::CATCHING_UP;
use crate::checkout::Checkout;
use crate::command::{fields, path_of};
use crate::error::At;
use crate::ignored::CACHE_TAG;
use crate::leavings::{BEFORE_SETUP, OF_HOOKS, OF_SETUP};
use crate::locks::Guard;
use crate::pin::{CONFLICTED, LAST_PIN, Move};
use crate::remove::remove_folder;
use crate::repo::branch_ref;
use crate::work::STARTS;
use crate::{Enclosure, Error, Repo, Result, Site};

/// Present in git's folder for a worktree once that is complete.
const READY: &str = "octodeck-ready";
/// How long a checkout that outlived the daemon may go on.
const EARLIER_GIT_LIMIT: Duration = Duration::from_secs(600);

impl Repo {
    /// Makes a worktree on `branch`, which is made at the commit `start` if it is missing.
    ///
    /// Returns whether the files are new, so that `setup` has yet to run. An existing worktree is
    /// left as it is, and one that was deleted by hand comes back from its branch.
    pub fn add_worktree(&self, path: &Path, branch: &str, start: &str) -> Result<bool> {
        let reference = branch_ref(branch)?;
        if self.find_worktree(path)?.is_some_and(|worktree| worktree.has(READY)) {
            return Ok(false);
        }
        let new_at = match self.find_tip(branch)? {
            Some(_) => None,
            None => Some(self.commit_id(start)?),
        };
        let options: &[&str] = if new_at.is_some() { &["--no-track", "-b", branch] } else { &[] };
        let made = self.create(path, options, new_at.as_deref().unwrap_or(branch), |worktree| {
            self.copy_hooks(worktree)?;
            self.set_stash_apart(worktree)?;
            worktree.write_note(BEFORE_SETUP, &self.tree_of(&self.head(&worktree.top)?)?)
        });
        if let (Err(_), Some(start)) = (&made, &new_at) {
            // The first error is the one to tell.
            let _ = self.delete_branch(&reference, start);
        }
        made.map(|()| true)
    }

    /// Puts exactly `commit` at `path`, with the files that `.worktreeinclude` lists. Nothing that an
    /// earlier check wrote stays, but for dependencies that are still current and folders that their tool has tagged as a cache.
    pub fn checkout_clean(&self, path: &Path, commit: &str) -> Result<()> {
        let commit = self.commit_id(commit)?;
        if let Some(worktree) = self.worktree(path).ok().filter(|it| it.has(READY)) {
            let guard = worktree.wait_for_earlier_git()?;
            let kept = self.folders_to_keep(&worktree, &commit);
            if worktree.detach_at(&commit, &guard).is_ok() && self.tidy(&worktree, kept).is_ok() {
                return self.renew_clone(&worktree);
            }
        }
        // It holds nothing of value, so whatever is wrong with it is mended by starting over.
        self.remove_files(path)?;
        self.create(path, &["--detach"], &commit, |_| Ok(()))
    }

    /// Saves the work, if there is any, and puts the worktree and its branch at `tip` as if they were new.
    pub fn start_afresh(&self, site: &Site, tip: &str, save_name: &str) -> Result<()> {
        let (worktree, tip) = (self.existing_worktree(site.worktree)?, self.commit_id(tip)?);
        let _writing = worktree.lock()?;
        self.save(site, None, None, save_name)?;
        worktree.write_note(BEFORE_SETUP, &self.tree_of(&tip)?)?;
        for note in [LAST_PIN, CATCHING_UP, STARTS, CONFLICTED, OF_SETUP, OF_HOOKS] {
            worktree.drop_note(note);
        }
        let guard = worktree.wait_for_earlier_git()?;
        worktree.end_operations()?;
        worktree.move_real_branch(site.branch, &tip, Move::ToOthersCommit)?;
        worktree.git("read-tree --reset -u HEAD").holding(&guard)?.run()?;
        self.tidy(&worktree, &[])?;
        self.copy_hooks(&worktree)?;
        self.renew_clone(&worktree)
    }

    fn tidy(&self, worktree: &Checkout, kept: &[&str]) -> Result<()> {
        worktree.delete_untracked(kept)?;
        self.furnish(worktree)
    }

    /// Adds what a commit does not hold.
    fn furnish(&self, worktree: &Checkout) -> Result<()> {
        worktree.fill_submodules(&self.submodule_sources())?;
        self.copy_included(worktree)?;
        // A project folder with no tracked file is not in the commit.
        let workdir = self.workdir_in(&worktree.top);
        fs::create_dir_all(&workdir).at(&workdir)
    }

    pub(crate) fn existing_worktree(&self, path: &Path) -> Result<Checkout> {
        self.find_worktree(path)?.ok_or_else(|| Error::NotAWorktree(path.to_owned()))
    }

    /// The worktree at `path`, with its link to git mended if that was deleted. `None` if there is
    /// nothing, and an error if there is something else.
    pub(crate) fn find_worktree(&self, path: &Path) -> Result<Option<Checkout>> {
        if let Ok(worktree) = self.worktree(path) {
            return Ok(Some(worktree));
        }
        // A `git worktree add` that is cut off leaves at most its link.
        let is_link = |entry: fs::DirEntry| entry.file_name() == ".git" && entry.path().is_file();
        if !path.exists() || fs::read_dir(path).at(path)?.flatten().all(is_link) {
            return Ok(None);
        }
        let link = path.join(".git");
        match self.git_dir_for(path) {
            Some(git_dir) if !link.exists() => {
                let text = [b"gitdir: ", git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat();
                fs::write(&link, text).at(&link)?;
                self.worktree(path).map(Some)
            }
            _ => Err(Error::NotAWorktree(path.to_owned())),
        }
    }

    /// Makes a worktree, or completes one that a crash left half made.
    fn create(
        &self,
        path: &Path,
        options: &[&str],
        revision: &str,
        finish: impl FnOnce(&Checkout) -> Result<()>,
    ) -> Result<()> {
        let path = std::path::absolute(path).at(path)?;
        let registered = self.register(&path, options, revision)?;
        let worktree = self.enclosed(self.worktree(&path)?)?;
        let filled =
            self.fill(&worktree).and_then(|()| finish(&worktree)).and_then(|()| self.renew_clone(&worktree));
        if filled.is_err() && registered {
            let _ = self.remove_checkout(&path);
        }
        filled.and_then(|()| worktree.remember(READY, &[]))
    }

    /// The quick step that cannot run in parallel. Returns whether it was needed.
    fn register(&self, path: &Path, options: &[&str], revision: &str) -> Result<bool> {
        let _records = self.worktree_records.lock();
        if let Ok(found) = self.worktree(path)
            && is_whole_record(&found.git_dir)
            && self.head_of(&found.git_dir)?.is_some()
        {
            return Ok(false);
        }
        let clear = || {
            let _ = fs::remove_file(path.join(".git"));
            Enclosure::beside(path).release()?;
            self.git_dir_for(path).map_or(Ok(()), |stale| self.drop_record(&stale))
        };
        clear()?;
        let add = self.git("worktree add --quiet --no-checkout").args(options);
        add.arg("--").arg(path).arg(revision).run().map(|_| true).inspect_err(|_| drop(clear()))
    }

    fn fill(&self, worktree: &Checkout) -> Result<()> {
        let _writing = worktree.lock()?;
        let guard = worktree.wait_for_earlier_git()?;
        // Git-crypt looks for its key in each worktree's own record.
        let (keys, link) = (self.home.git_dir.join("git-crypt"), worktree.git_dir.join("git-crypt"));
        if keys.exists() && !link.exists() {
            symlink(keys, &link).at(&link)?;
        }
        if !worktree.has("index") && !self.fill_from_spare(worktree, &guard)? {
            worktree.git("read-tree --reset -u HEAD").holding(&guard)?.run()?;
        }
        self.furnish(worktree)
    }
}

impl Checkout {
    /// Waits for a checkout that a dead daemon started. A git that holds the guard is waited for in turn.
    pub(crate) fn wait_for_earlier_git(&self) -> Result<Guard> {
        let running = self.git_dir.join("octodeck-checking-out");
        let guard = Guard::within(EARLIER_GIT_LIMIT, &running)?.ok_or_else(|| Error::Failed {
            command: "checkout".to_owned(),
            message: format!("an earlier git still runs in {}", self.top.display()),
        })?;
        ["index.lock", "HEAD.lock"].iter().for_each(|lock| self.drop_note(lock));
        Ok(guard)
    }

    /// `git checkout` would take `packed-refs.lock`, which the user's git shares, and leave it if killed.
    fn detach_at(&self, commit: &str, guard: &Guard) -> Result<()> {
        self.end_operations()?;
        self.git("read-tree --reset -u").arg(commit).holding(guard)?.run()?;
        self.git("update-ref --no-deref HEAD").arg(commit).holding(guard)?.run().map(drop)
    }

    /// Ignored files go too: a check must not pass on what an earlier commit built.
    pub(crate) fn delete_untracked(&self, kept: &[&str]) -> Result<()> {
        for name in fields(&self.git("ls-files -z --others --directory").run()?) {
            let path = self.top.join(path_of(name));
            if !name.ends_with(b"/") {
                fs::remove_file(&path).at(&path)?;
            } else if !path.join(CACHE_TAG).exists() && !kept.iter().any(|name| path.ends_with(name)) {
                remove_folder(&path)?;
            }
        }
        self.submodules()?.iter().try_for_each(|inner| inner.delete_untracked(kept))
    }
}

pub(crate) fn is_whole_record(git_dir: &Path) -> bool {
    ["HEAD", "commondir", "gitdir"]
        .iter()
        .all(|file| fs::metadata(git_dir.join(file)).is_ok_and(|it| it.len() > 0))
}
