//! Keeps the files of merged worktrees for the next ones, since writing out a large tree takes seconds.
//!
//! A spare is a folder beside the worktrees, with `files` and the `index` that lists exactly those. It has no part
//! in `.git`, and nothing else of its worker's is in it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::command::fields;
use crate::error::At;
use crate::locks::Guard;
use crate::{Repo, Result, remove_folder};

const SPARES: &str = ".spares";
const MAX_SPARES: usize = 9;
/// An index of about a thousand files. Below that, a checkout is as quick as making a spare.
const MIN_INDEX_BYTES: u64 = 80_000;
/// Begins the name of a spare that is being made or taken.
const UNFINISHED: &str = "unfinished-";

fn spares_beside(worktree: &Path) -> PathBuf {
    worktree.with_file_name(SPARES)
}

fn ready_in(spares: &Path) -> impl Iterator<Item = PathBuf> {
    let all = fs::read_dir(spares).into_iter().flatten().flatten();
    all.filter(|it| !it.file_name().to_string_lossy().starts_with(UNFINISHED)).map(|it| it.path())
}

fn unfinished_for(worktree: &Path) -> PathBuf {
    spares_beside(worktree)
        .join(format!("{UNFINISHED}{}", worktree.file_name().unwrap_or_default().display()))
}

impl Repo {
    /// Call it once the worktree's work is safe. It does nothing where a spare would not pay, or not be exact.
    pub(crate) fn remove_and_keep_files(&self, path: &Path) -> Result<()> {
        let Ok(worktree) = self.worktree(path) else { return Ok(()) };
        let (spares, index) = (spares_beside(path), worktree.git_dir.join("index"));
        if !fs::metadata(&index).is_ok_and(|it| it.len() >= MIN_INDEX_BYTES)
            || worktree.enclosure.is_some()
            || ready_in(&spares).count() >= MAX_SPARES
            || !is_plain(&worktree)?
        {
            return Ok(());
        }
        let draft = unfinished_for(path);
        remove_folder(&draft)?;
        fs::create_dir_all(&draft).at(&draft)?;
        worktree.copy_index_to(&draft.join("index"))?;
        // The worktree goes in one step, since a half-emptied one would look like new work.
        let files = draft.join("files");
        fs::rename(path, &files).at(path)?;
        let moved = Checkout { top: files.clone(), ..worktree };
        let is_clean = moved.git("clean -ffdxq").run().is_ok()
            && fs::remove_file(files.join(".git")).is_ok()
            && is_as_checked_out(&files);
        match is_clean {
            true => fs::rename(&draft, spares.join(path.file_name().unwrap_or_default())).at(&draft),
            false => remove_folder(&draft),
        }
    }

    /// Fills a worktree that has no files yet. Returns false if no spare did that.
    pub(crate) fn fill_from_spare(&self, worktree: &Checkout, guard: &Guard) -> Result<bool> {
        // A daemon that died here has left files, which a checkout does not remove.
        let taken = unfinished_for(&worktree.top);
        if taken.exists() {
            empty(worktree)?;
            remove_folder(&taken)?;
        }
        if !ready_in(&spares_beside(&worktree.top)).any(|spare| fs::rename(spare, &taken).is_ok()) {
            return Ok(false);
        }
        let fill = || {
            for file in fs::read_dir(taken.join("files")).at(&taken)?.flatten() {
                fs::rename(file.path(), worktree.top.join(file.file_name())).at(&taken)?;
            }
            // The real index appears last, since it says that the worktree is whole.
            let index = taken.join("index");
            worktree.git("read-tree --reset -u HEAD").index(Some(&index)).holding(guard)?.run()?;
            let (draft, real) = (worktree.git_dir.join("index.spare"), worktree.git_dir.join("index"));
            Checkout { git_dir: taken.clone(), ..worktree.clone() }.copy_index_to(&draft)?;
            fs::rename(&draft, &real).at(&real)
        };
        let is_filled = fill().is_ok();
        if !is_filled {
            empty(worktree)?;
        }
        remove_folder(&taken).map(|()| is_filled)
    }

    pub fn remove_spares(&self, worktrees_dir: &Path) -> Result<()> {
        remove_folder(&worktrees_dir.join(SPARES))
    }
}

/// Whether git sees every change to its files: it has no submodule, and none is marked to be skipped.
fn is_plain(worktree: &Checkout) -> Result<bool> {
    let listed = worktree.git("ls-files -z -v --stage").run()?;
    let is_split = fs::read_dir(&worktree.git_dir)
        .into_iter()
        .flatten()
        .flatten()
        .any(|it| it.file_name().to_string_lossy().starts_with("sharedindex."));
    Ok(!is_split && fields(&listed).all(|entry| entry.starts_with(b"H 1") && !entry.starts_with(b"H 160000")))
}

/// Git takes no notice of a repository in a tracked folder, or of what has been made read-only.
fn is_as_checked_out(folder: &Path) -> bool {
    let is_sound = |entry: fs::DirEntry| {
        entry.file_name() != ".git"
            && entry.metadata().is_ok_and(|it| {
                it.mode() & 0o600 == 0o600 && (!it.is_dir() || is_as_checked_out(&entry.path()))
            })
    };
    fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_sound)))
}

fn empty(worktree: &Checkout) -> Result<()> {
    for entry in
        fs::read_dir(&worktree.top).at(&worktree.top)?.flatten().filter(|it| it.file_name() != ".git")
    {
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => remove_folder(&entry.path())?,
            false => fs::remove_file(entry.path()).at(&entry.path())?,
        }
    }
    Ok(())
}
