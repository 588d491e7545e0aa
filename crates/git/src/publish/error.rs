//! Why a branch cannot be published, and what to do about it.

use std::io;

pub(super) type Result<T> = std::result::Result<T, PublishError>;

#[derive(Debug, thiserror::Error)]
pub enum PublishError {
    #[error(transparent)]
    Git(#[from] crate::Error),
    #[error("this repository has no remote named origin")]
    NoRemote,
    #[error("cannot tell which branch is the base")]
    NoBase,
    #[error("the branch {0} is not checked out in a worktree of its own")]
    NotCheckedOut(String),
    #[error("there is nothing to commit")]
    NothingToCommit,
    #[error("the worktree has uncommitted changes")]
    Dirty,
    #[error("the branch conflicts with origin/{base} in {}, and was left as it was", files.join(", "))]
    RebaseConflict { base: String, files: Vec<String> },
    #[error("{program} could not be started: {cause}")]
    CannotStart { program: &'static str, cause: io::Error },
    #[error("{command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("the branch has commits on the remote that this one lacks")]
    Overtaken,
    #[error("the remote refused the push: {0}")]
    Rejected(String),
    #[error("{0} did not finish in time, and was stopped")]
    TimedOut(String),
    #[error("gh would take the branch name {0:?} for the number of a pull request")]
    NumericBranch(String),
    #[error("pull request #{0} is already open for this branch")]
    AlreadyOpen(u64),
    #[error("no pull request is open for this branch")]
    NoneOpen,
    #[error("pull request #{0} is a draft")]
    Draft(u64),
    #[error("pull request #{0} conflicts with its base")]
    Conflicting(u64),
}

impl PublishError {
    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        self.code_and_hint().0
    }

    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Git(error) => error.hint(),
            _ => Some(self.code_and_hint().1).filter(|hint| !hint.is_empty()),
        }
    }

    fn code_and_hint(&self) -> (&'static str, &'static str) {
        match self {
            Self::Git(crate::Error::BadBranchName(_)) => ("bad_branch_name", ""),
            Self::Git(crate::Error::HookRefused { .. }) | Self::Rejected(_) => ("remote_failed", ""),
            Self::Overtaken => ("remote_failed", "Fetch them, and merge them in."),
            Self::Git(_) => ("git_failed", ""),
            Self::NoRemote => ("no_remote", "Add one with `git remote add origin URL`."),
            Self::NoBase => ("no_base", "Name it in `baseRef`."),
            Self::NotCheckedOut(_) => ("not_checked_out", "Check it out, and use git there."),
            Self::NothingToCommit => ("nothing_to_commit", ""),
            Self::Dirty => ("worktree_dirty", "Commit them first."),
            Self::RebaseConflict { .. } => {
                ("rebase_conflict", "Rebase in the worktree and resolve them there.")
            }
            Self::CannotStart { program: "gh", .. } => {
                ("gh_missing", "Install the GitHub CLI, and run `gh auth login`.")
            }
            Self::CannotStart { .. } => ("git_failed", "Install git."),
            Self::Failed { .. } | Self::TimedOut(_) => (
                "remote_failed",
                "The daemon cannot prompt: see that the same command works in a shell unattended.",
            ),
            Self::NumericBranch(_) => ("numeric_branch", "Rename the branch."),
            Self::AlreadyOpen(_) => ("pull_request_open", "Push to add commits to it."),
            Self::NoneOpen => ("no_pull_request", "Open one first."),
            Self::Draft(_) => ("pull_request_draft", "Mark it ready with `gh pr ready`."),
            Self::Conflicting(_) => ("pull_request_conflicts", "Sync the branch, and push it again."),
        }
    }
}
