//! Moves the base branch forward, and the user's files with it, but never over their edits.

use std::fs;

use crate::checkout::Checkout;
use crate::command::{fields, first_line, names, path_of};
use crate::repo::branch_ref;
use crate::{Repo, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Advance {
    Moved,
    /// The branch is no longer at `from`: squash again.
    BaseMoved,
    /// Nothing was changed, for the reason given. Try again later.
    InTheWay(String),
}

/// What git keeps while an operation waits for the user.
const OPERATIONS: &[(&str, &str)] = &[
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-apply", "rebase or am"),
];

impl Repo {
    /// Moves `branch` from `from` to its descendant `to`. If it has `to` already, that is `Moved`.
    pub fn advance(&self, branch: &str, from: &str, to: &str) -> Result<Advance> {
        let (from, to) = (self.commit_id(from)?, self.commit_id(to)?);
        if let Some(outcome) = self.moved_away(branch, &from, &to)? {
            return Ok(outcome);
        }
        let attempt = match self.checkout_of(branch)? {
            // Moving only the ref would make the user's next commit undo the merge.
            Some(checkout) => fast_forward(&checkout, &from, &to),
            None if self.is_being_rebased(branch) => {
                Ok(Advance::InTheWay(format!("{branch} is being rebased")))
            }
            None => {
                let swap = self.git("update-ref -m").args(["octodeck", &branch_ref(branch)?]);
                swap.args([&to, &from]).run().map(|_| Advance::Moved)
            }
        };
        // The branch has the last word: someone may have committed while git was at work.
        self.moved_away(branch, &from, &to)?.map_or(attempt, Ok)
    }

    fn moved_away(&self, branch: &str, from: &str, to: &str) -> Result<Option<Advance>> {
        let tip = self.tip(branch)?;
        if tip == from {
            return Ok(None);
        }
        Ok(Some(if self.is_ancestor(to, &tip)? { Advance::Moved } else { Advance::BaseMoved }))
    }

    fn checkout_of(&self, branch: &str) -> Result<Option<Checkout>> {
        if self.current_branch()?.as_deref() == Some(branch) {
            return Ok(Some(self.home.clone()));
        }
        let listed = {
            let _records = self.worktree_records.lock();
            self.git("worktree list --porcelain -z").run()?
        };
        let wanted = format!("branch {}", branch_ref(branch)?);
        let before = fields(&listed).take_while(|field| *field != wanted.as_bytes());
        let top = before.filter_map(|field| field.strip_prefix(b"worktree ")).last();
        let found = fields(&listed).any(|field| field == wanted.as_bytes());
        Ok(top.filter(|_| found).and_then(|top| Checkout::at(&path_of(top))))
    }

    /// A rebase detaches HEAD, and fails at its end if the branch has moved meanwhile.
    fn is_being_rebased(&self, branch: &str) -> bool {
        self.worktree_git_dirs().chain([self.common_dir.clone()]).any(|git_dir| {
            ["rebase-merge/head-name", "rebase-apply/head-name"].iter().any(|file| {
                let name = first_line(&fs::read(git_dir.join(file)).unwrap_or_default());
                name.strip_prefix("refs/heads/") == Some(branch)
            })
        })
    }
}

fn fast_forward(checkout: &Checkout, from: &str, to: &str) -> Result<Advance> {
    let place = checkout.top.display();
    if let Some((_, operation)) = OPERATIONS.iter().find(|(file, _)| checkout.has(file)) {
        return Ok(Advance::InTheWay(format!("a {operation} is unfinished in {place}")));
    }
    let mut files = deleted_by_user(checkout, from, to)?;
    if files.is_empty() {
        let mut merge = checkout
            .git("merge --quiet --ff-only --no-overwrite-ignore --no-autostash --no-squash")
            .args(["--commit", "--no-verify-signatures", "--strategy=ort", to]);
        let output = merge.output()?;
        if output.status.success() {
            return Ok(Advance::Moved);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        files = said.lines().filter_map(|line| line.strip_prefix('\t')).map(Into::into).collect();
        if files.is_empty() {
            let why = said.lines().next().unwrap_or("git gave no reason");
            let why = why.trim_start_matches("error: ").trim_start_matches("fatal: ");
            return Ok(Advance::InTheWay(format!("git cannot update {place}: {why}")));
        }
    }
    let files = files.join(", ");
    Ok(Advance::InTheWay(format!(
        "uncommitted changes to {files} in {place} are in the way; commit, stash or move them"
    )))
}

/// Git guards edited files, but would silently bring back one that the user has deleted.
fn deleted_by_user(checkout: &Checkout, from: &str, to: &str) -> Result<Vec<String>> {
    let modified = checkout.git("diff-tree -r -z --name-only --no-renames --diff-filter=MT");
    let modified = modified.args([from, to]).run()?;
    let missing: Vec<_> = fields(&modified)
        .map(path_of)
        .filter(|file| fs::symlink_metadata(checkout.top.join(file)).is_err())
        .collect();
    if missing.is_empty() {
        return Ok(Vec::new());
    }
    // Files outside a sparse checkout are missing too, but git does not list them as deleted.
    let deleted = checkout.git("ls-files -z --deleted").run()?;
    Ok(names(fields(&deleted).map(path_of).filter(|file| missing.contains(file))))
}
