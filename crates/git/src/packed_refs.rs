//! Keeps a killed git of ours from leaving `packed-refs.lock`, on which the user's rebase would stumble.

use std::fs;

use crate::command::Git;
use crate::error::At;
use crate::{Repo, Result, locks};

/// Exists while a git of ours may hold `packed-refs.lock`.
const DELETING: &str = "octodeck-deleting-branch";

impl Repo {
    /// Git takes that lock to delete any ref, also a worktree's own `AUTO_MERGE` or `CHERRY_PICK_HEAD`.
    pub(crate) fn run_deleting_refs(&self, git: Git) -> Result<()> {
        let _one_at_a_time = self.deleting_refs.lock();
        self.unlock_packed_refs();
        let mark = self.common_dir.join(DELETING);
        fs::write(&mark, "").at(&mark)?;
        let outcome = git.run();
        match outcome {
            Ok(_) => drop(fs::remove_file(mark)),
            Err(_) => self.unlock_packed_refs(),
        }
        outcome.map(drop)
    }

    pub(crate) fn unlock_packed_refs(&self) {
        let mark = self.common_dir.join(DELETING);
        for left in ["packed-refs.new", "packed-refs.lock"] {
            locks::break_if_left_since(&mark, &self.common_dir.join(left));
        }
        let _ = fs::remove_file(mark);
    }
}
