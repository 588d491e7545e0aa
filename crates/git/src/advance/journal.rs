//! The record of an advance under way, from which it is completed or undone.
//!
//! One fact decides which: whether the checkout's HEAD has the new commit.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Advance, Step, list, other_gits};
use crate::checkout::Checkout;
use crate::command::{fields, path_of};
use crate::error::At;
use crate::locks::{self, Guard, PATIENCE};
use crate::repo::branch_ref;
use crate::trees::Difference;
use crate::{Error, Repo, Result, Tick, notes, remove_folder};

/// What our `index.lock` holds, by which it is told from any other.
pub(crate) const OUR_LOCK: &[u8] = b"Octodeck is merging. Start it again if this file stays.\n";

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    reference: String,
    from: String,
    to: String,
    /// The checkout whose index is locked.
    top: Vec<u8>,
    /// Stored once writing begins.
    pub(super) list: Option<list::Plan>,
    has_begun_writing: bool,
}

impl Journal {
    /// In `.git`, since the copy of the index must be on the same file system as the real one.
    fn folder(repo: &Repo) -> PathBuf {
        repo.common_dir.join("octodeck-advance")
    }

    pub(super) fn index(repo: &Repo) -> PathBuf {
        Self::folder(repo).join("index")
    }

    fn file(repo: &Repo) -> PathBuf {
        Self::folder(repo).join("journal.json")
    }

    /// Written just before git is asked to move the ref.
    fn swap_mark(repo: &Repo) -> PathBuf {
        Self::folder(repo).join("swapping")
    }

    pub(super) fn read(repo: &Repo) -> Option<Self> {
        notes::read(&Self::file(repo))
    }

    pub(super) fn begin(repo: &Repo, step: Step, checkout: &Checkout) -> Result<Self> {
        let journal = Self {
            reference: branch_ref(step.branch)?,
            from: step.from.to_owned(),
            to: step.to.to_owned(),
            top: checkout.top.as_os_str().as_encoded_bytes().to_vec(),
            list: None,
            has_begun_writing: false,
        };
        let folder = Self::folder(repo);
        remove_folder(&folder)?;
        fs::create_dir(&folder).at(&folder)?;
        notes::write(&Self::file(repo), &journal).map(|()| journal)
    }

    pub(super) fn note_writing(&mut self, repo: &Repo, has_begun: bool) -> Result<()> {
        self.has_begun_writing = has_begun;
        notes::write(&Self::file(repo), self)
    }

    /// Locks the index at a moment when HEAD has followed it and no git of the user's is under way. Theirs
    /// fails on our lock, so the waiting is done before that is taken, unless the index is written meanwhile.
    /// Gives the reason if it could not.
    pub(super) fn lock_settled_index(&self, repo: &Repo, checkout: &Checkout) -> Result<Option<String>> {
        let version = || {
            let found = fs::metadata(checkout.git_dir.join("index")).ok()?;
            Some((found.ino(), found.modified().ok()?))
        };
        let before = version();
        checkout.wait_for_head_to_follow()?;
        let place = checkout.top.display();
        if let Some(git) = other_gits::wait_for(checkout) {
            return Ok(Some(format!("{git} has yet to end in {place}")));
        }
        if !self.lock_index(repo, checkout)? {
            return Ok(Some(format!("git is at work in {place}")));
        }
        if version() != before {
            checkout.wait_for_head_to_follow()?;
        }
        Ok(None)
    }

    /// Whether the index's lock could be had.
    fn lock_index(&self, repo: &Repo, checkout: &Checkout) -> Result<bool> {
        let (ours, lock) = (Self::folder(repo).join("lock"), checkout.git_dir.join("index.lock"));
        notes::replace(&ours, OUR_LOCK)?;
        // A link appears with its content. Some file systems have none.
        let take = || match fs::hard_link(&ours, &lock) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                File::create_new(&lock)?.write_all(OUR_LOCK)
            }
            linked => linked,
        };
        Ok(locks::wait_until(PATIENCE, || take().is_ok()))
    }

    pub(super) fn swap_ref(&self, repo: &Repo, checkout: &Checkout, guard: &Guard) -> Result<Advance> {
        notes::replace(&Self::swap_mark(repo), &[])?;
        let swap = checkout.git("update-ref -m octodeck").arg(&self.reference);
        let mut swap = swap.args([&self.to, &self.from]).holding(guard)?;
        let output = swap.output()?;
        // A git that ended by itself has left no lock.
        let _ = fs::remove_file(Self::swap_mark(repo));
        match locks::that_stopped(&output) {
            _ if output.status.success() => Ok(Advance::Moved),
            Some(lock) => Ok(Advance::InTheWay(format!("git has locked {}", lock.display()))),
            None => Err(swap.failure(&output)),
        }
    }

    /// Leaves the checkout matching its HEAD, and ends the journal. False if that must wait for the index.
    pub(super) fn settle(&self, repo: &Repo, guard: &Guard, tick: Option<&Tick>) -> Result<bool> {
        let mark = Self::swap_mark(repo);
        locks::break_if_left_since(&mark, &repo.common_dir.join(format!("{}.lock", self.reference)));
        if let Some(checkout) = Checkout::at(&path_of(&self.top)) {
            locks::break_if_left_since(&mark, &checkout.git_dir.join("HEAD.lock"));
            let lock = checkout.git_dir.join("index.lock");
            let is_ours = || fs::read(&lock).is_ok_and(|text| text == OUR_LOCK);
            let was_held = is_ours();
            let mut settled = Ok(());
            // After a long time git may have pruned a commit that never landed.
            if self.has_begun_writing && repo.objects.id(&self.to)?.is_some() {
                if !was_held && !self.lock_index(repo, &checkout)? {
                    return Ok(false);
                }
                let attempt = || {
                    let _ = fs::remove_file(Self::index(repo).with_added_extension("lock"));
                    self.match_head(repo, &checkout, was_held, guard, tick)
                };
                // A git may be killed here too, and the user must not meet a half-changed checkout.
                settled = attempt().or_else(|_| attempt()).or_else(|_| attempt());
            }
            // Even after a failure, so that the user's git works.
            if is_ours() {
                // A git that began under our lock has read the old state, so it must meet the lock and fail.
                if repo.commit_id(&self.reference).is_ok_and(|tip| tip == self.to) {
                    other_gits::wait_for(&checkout);
                }
                fs::remove_file(&lock).at(&lock)?;
            }
            settled?;
        }
        remove_folder(&Self::folder(repo)).map(|()| true)
    }

    fn match_head(
        &self,
        repo: &Repo,
        checkout: &Checkout,
        was_held: bool,
        guard: &Guard,
        tick: Option<&Tick>,
    ) -> Result<()> {
        let head = match checkout.git_dir == repo.home.git_dir {
            true => repo.commit_id("HEAD")?,
            false => checkout.git("rev-parse HEAD").line()?,
        };
        if !repo.is_ancestor(&self.to, &head)? {
            return self.undo_files(repo, checkout);
        }
        let (index, real) = (Self::index(repo), checkout.git_dir.join("index"));
        if !index.exists() {
            return Ok(());
        }
        if let Some(list) = &self.list {
            let file = checkout.top.join(list.name());
            // The commit has the tick, so a file that cannot be written must not hold up the index.
            let _ =
                list::tick_file(&file, &|text| tick.map_or_else(|| list.replay(text), |it| (it.apply)(text)));
        }
        if !was_held {
            // The user has deleted our lock and may have staged more, so our copy is out of date.
            checkout.copy_index_to(&index)?;
            self.bring_forward(repo, checkout)?;
        }
        if self.list.is_some() || !was_held {
            // Only a courtesy to programs that trust the index's timestamps.
            let _ = checkout
                .git("update-index -q --unmerged --refresh")
                .index(Some(&index))
                .holding(guard)?
                .ask();
        }
        fs::rename(&index, &real).at(&real)
    }

    /// Updates those entries of the copy that are still as they were before the advance.
    fn bring_forward(&self, repo: &Repo, checkout: &Checkout) -> Result<()> {
        let touched = differing_in_index(checkout, &self.from)?;
        let changes = repo.home.differences(&self.from, &self.to)?.into_iter();
        let edits: Vec<_> =
            changes.filter(|it| !touched.contains(&it.path)).map(|it| (it.path, it.new)).collect();
        checkout.edit_index(&Self::index(repo), &edits)
    }

    /// Puts back, as the real index has them, the files that git has written, begun to write or deleted.
    /// Any other content is the user's, and stays.
    fn undo_files(&self, repo: &Repo, checkout: &Checkout) -> Result<()> {
        let list = self.list.as_ref().map(list::Plan::name);
        let mut changes = repo.home.differences(&self.from, &self.to)?;
        changes.retain(|it| Some(&it.path) != list.as_ref());
        let listed = checkout.git("ls-files -z -t").run()?;
        // "S" marks a file outside a sparse checkout.
        let tracked: HashSet<_> =
            fields(&listed).filter(|it| it[0] != b'S').map(|it| path_of(&it[2..])).collect();
        for change in &changes {
            let file = checkout.top.join(&change.path);
            if is_as_git_wrote_it(repo, checkout, change)? {
                fs::remove_file(&file).at(&file)?;
                let _ = change
                    .path
                    .ancestors()
                    .skip(1)
                    .try_for_each(|above| fs::remove_dir(checkout.top.join(above)));
            }
        }
        let is_missing = |path: &&PathBuf| fs::symlink_metadata(checkout.top.join(path)).is_err();
        let missing =
            changes.iter().map(|it| &it.path).filter(|path| tracked.contains(*path)).filter(is_missing);
        checkout.git("checkout-index --quiet -z --stdin").input_paths(missing).run().map(drop)
    }
}

fn differing_in_index(checkout: &Checkout, commit: &str) -> Result<HashSet<PathBuf>> {
    let listed =
        checkout.git("diff-index --cached --name-only -z --no-renames").args([commit, "--"]).run()?;
    Ok(fields(&listed).map(path_of).collect())
}

fn is_as_git_wrote_it(repo: &Repo, checkout: &Checkout, change: &Difference) -> Result<bool> {
    let file = checkout.top.join(&change.path);
    let (Some(new), Ok(found)) = (&change.new, fs::symlink_metadata(&file)) else { return Ok(false) };
    if found.is_dir() || new.is_submodule() {
        return Ok(false);
    }
    let text = match fs::read_link(&file) {
        Ok(target) => target.into_os_string().into_encoded_bytes(),
        Err(_) => fs::read(&file).at(&file)?,
    };
    // The old text may well be the beginning of the new.
    let old = change.old.as_ref().filter(|old| old.id != new.id).map(|old| repo.objects.contents(&old.id));
    if old.transpose()?.flatten().as_ref() == Some(&text) {
        return Ok(false);
    }
    if repo.objects.contents(&new.id)?.is_some_and(|stored| stored.starts_with(&text)) {
        return Ok(true);
    }
    match checkout.checked_out(&new.id, &change.path) {
        Ok(whole) => Ok(whole.starts_with(&text)),
        // A filter that fails has written nothing.
        Err(Error::Failed { .. }) => Ok(false),
        Err(other) => Err(other),
    }
}
