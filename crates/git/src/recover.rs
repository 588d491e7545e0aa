//! Clears away what a crash left, when the daemon starts.

use std::fs;
use std::path::{Path, PathBuf};

use crate::checkout::resolve;
use crate::command::path_of;
use crate::locks::{self, PATIENCE};
use crate::remove::{DOOMED_FILES, DOOMED_RECORD};
use crate::trees::SCRATCH_PREFIX;
use crate::worktree::is_whole_record;
use crate::{Repo, remove_folder};

impl Repo {
    /// Call this before anything else. What cannot be cleared now is tried again by the step that meets it.
    pub fn recover(&self, worktrees_dir: &Path) {
        let _ = self.settle_earlier_advance();
        self.unlock_packed_refs();
        let named = |folder: &Path, prefix: &'static str| {
            let is_named = move |path: &PathBuf| {
                path.file_name().unwrap_or_default().to_string_lossy().starts_with(prefix)
            };
            children(folder).filter(is_named)
        };
        let doomed =
            children(worktrees_dir).filter(|path| path.extension().is_some_and(|it| it == DOOMED_FILES));
        for folder in doomed
            .chain(named(&self.home.scratch, SCRATCH_PREFIX))
            .chain(named(&self.common_dir, DOOMED_RECORD))
        {
            let _ = remove_folder(&folder);
        }
        let ours = resolve(worktrees_dir);
        for record in self.worktree_git_dirs().filter(|record| !is_whole_record(record)) {
            let link = fs::read(record.join("gitdir")).unwrap_or_default();
            let is_left_over = match link.trim_ascii_end() {
                // Git would prune it too, unless it is adding it just now.
                [] => !locks::wait_until(
                    PATIENCE.saturating_sub(locks::age(&record).unwrap_or_default()),
                    || is_whole_record(&record),
                ),
                link => resolve(&record.join(path_of(link))).starts_with(&ours),
            };
            if is_left_over {
                let _ = self.forget(&record);
            }
        }
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
