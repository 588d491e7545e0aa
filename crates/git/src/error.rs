//! What can go wrong, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git could not be started: {0}")]
    NotInstalled(io::Error),
    #[error("git {0} is too old; worktrees need 2.38 or later")]
    TooOld(String),
    #[error("this repository has no commits yet")]
    NoCommits,
    #[error("no branch is checked out (detached HEAD), so there is nothing to merge into")]
    DetachedHead,
    #[error("{0:?} is not a valid branch name")]
    BadBranchName(String),
    #[error("the branch {0} does not exist")]
    NoSuchBranch(String),
    #[error("{0:?} is not a commit or tree of this repository")]
    NoSuchObject(String),
    #[error("{} is not a worktree of this repository", .0.display())]
    NotAWorktree(PathBuf),
    #[error("conflict markers remain in {}", .0.join(", "))]
    UnresolvedConflicts(Vec<String>),
    #[error("a rebase is unfinished in the worktree")]
    UnfinishedRebase,
    #[error("work inside a submodule or nested repository cannot be merged: {}", .0.join(", "))]
    NestedWork(Vec<String>),
    #[error("the worktree has left its branch {0}, which holds commits that it now lacks")]
    LeftBranch(String),
    #[error("the repository's {hook} hook refused the commit:\n{output}")]
    HookRefused { hook: &'static str, output: String },
    #[error("commit.gpgsign is on, but git cannot sign: {0}")]
    CannotSign(String),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::NotInstalled(_) | Self::TooOld(_) => "Install git 2.38 or later.",
            Self::NoCommits => "Make a first commit, or use --workspace-mode shared.",
            Self::DetachedHead => "Check out a branch, or name one with --base.",
            Self::BadBranchName(_) => "Use a name such as octodeck-night.",
            Self::NoSuchBranch(_) => "Create the branch again, or discard the run.",
            Self::NotAWorktree(_) => "Move that folder away and try again.",
            Self::UnresolvedConflicts(_) => "Resolve the conflicts, then report again.",
            Self::UnfinishedRebase => "Finish or abort the rebase, then report again.",
            Self::NestedWork(_) => {
                "Undo the changes in a submodule. Ignore a nested repository, or delete its .git."
            }
            Self::LeftBranch(_) => "Switch back to that branch, bring all your work there, and report again.",
            Self::HookRefused { hook: "commit-msg", .. } => {
                "Commit with a message that the hook accepts (git commit --allow-empty, if nothing is \
                 left to commit), then report again."
            }
            Self::HookRefused { .. } => "Fix what the hook names, then report again.",
            Self::CannotSign(_) => "Unlock the signing key, or mend user.signingKey.",
            Self::NoSuchObject(_) | Self::Failed { .. } | Self::Io { .. } => return None,
        })
    }

    /// Whether the request or the repository's state is at fault, and not git or the disk.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::Failed { .. } | Self::Io { .. })
    }
}

/// Names the path of a failed file operation.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
