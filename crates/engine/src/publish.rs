//! Octogent's git routes: which branch an id stands for, and taking it to a pull request.

use std::path::PathBuf;

use octodeck_api::{
    GitPullRequest, GitStatus, OpenPullRequest, PullRequest, RunState, TerminalSnapshot, WorkspaceMode,
};
use octodeck_git::{Branch, PublishError};

use crate::Engine;
use crate::error::{Error, Kind, Result};
use crate::state::State;
use crate::terminals::record::TerminalRecord;

/// A branch, copied out of the state so that no lock is held while git or gh runs.
struct Target {
    tentacle_id: String,
    branch: String,
    worktree: Option<PathBuf>,
    base: Option<String>,
    /// Why its worktree must be left alone just now.
    busy: Option<String>,
}

impl Engine {
    /// `id` is a terminal's or a tentacle's, here and below.
    pub fn git_status(&self, id: &str) -> Result<GitStatus> {
        self.status_after(self.target(id)?, |_| Ok(()))
    }

    pub fn git_commit(&self, id: &str, message: &str) -> Result<GitStatus> {
        let message = required("message", message)?;
        self.status_after(self.idle_target(id)?, |branch| branch.commit(message))
    }

    pub fn git_push(&self, id: &str) -> Result<GitStatus> {
        self.status_after(self.target(id)?, |branch| branch.push())
    }

    pub fn git_sync(&self, id: &str, base: Option<&str>) -> Result<GitStatus> {
        let base = base.map(|base| required("baseRef", base)).transpose()?;
        self.status_after(self.idle_target(id)?, |branch| branch.sync(base))
    }

    pub fn pull_request(&self, id: &str) -> Result<GitPullRequest> {
        self.pull_request_from(id, |branch| branch.pull_request())
    }

    pub fn open_pull_request(&self, id: &str, request: &OpenPullRequest) -> Result<GitPullRequest> {
        let title = required("title", &request.title)?;
        let base = request.base_ref.as_deref().map(|base| required("baseRef", base)).transpose()?;
        let body = request.body.as_deref().unwrap_or_default();
        self.pull_request_from(id, |branch| branch.open_pull_request(title, body, base))
    }

    pub fn merge_pull_request(&self, id: &str) -> Result<GitPullRequest> {
        self.pull_request_from(id, |branch| branch.merge_pull_request())
    }

    fn status_after(
        &self,
        target: Target,
        action: impl FnOnce(&Branch) -> Result<(), PublishError>,
    ) -> Result<GitStatus> {
        let branch = self.branch(&target)?;
        action(&branch)?;
        let branch = branch.status()?;
        Ok(GitStatus { tentacle_id: target.tentacle_id, workspace_mode: WorkspaceMode::Worktree, branch })
    }

    fn pull_request_from(
        &self,
        id: &str,
        action: impl FnOnce(&Branch) -> Result<PullRequest, PublishError>,
    ) -> Result<GitPullRequest> {
        let target = self.target(id)?;
        let pull_request = action(&self.branch(&target)?)?;
        Ok(GitPullRequest {
            tentacle_id: target.tentacle_id,
            workspace_mode: WorkspaceMode::Worktree,
            pull_request,
        })
    }

    fn branch<'a>(&'a self, target: &'a Target) -> Result<Branch<'a>> {
        let Target { branch, worktree, base, .. } = target;
        Ok(Branch { repo: self.repo()?, name: branch, worktree: worktree.as_deref(), base: base.as_deref() })
    }

    fn idle_target(&self, id: &str) -> Result<Target> {
        let target = self.target(id)?;
        target
            .busy
            .clone()
            .map_or(Ok(target), |reason| Err(Error::new(Kind::Conflict, "worktree_busy", reason)))
    }

    /// A terminal stands for its worktree. A tentacle stands for the worktree of a terminal opened
    /// in it, as in Octogent; else for the side branch that its work landed on; else for its first worker's.
    fn target(&self, id: &str) -> Result<Target> {
        let side_branch = self.side_branch(id)?;
        let state = self.lock();
        let named = |snapshot: &TerminalSnapshot| snapshot.terminal_id == id;
        let mut terminals: Vec<_> = (state.terminals.iter())
            .filter(|terminal| named(&terminal.snapshot) || terminal.snapshot.tentacle_id == id)
            .collect();
        terminals.sort_by_key(|terminal| !named(&terminal.snapshot));
        let is_direct =
            |terminal: &&&TerminalRecord| named(&terminal.snapshot) || terminal.worktree.is_some();
        let worktree = |terminal: &&TerminalRecord| self.worktree_target(&state, terminal);
        let found = terminals.iter().filter(is_direct).find_map(worktree).or(side_branch);
        found
            .or_else(|| terminals.iter().find_map(worktree))
            .ok_or_else(|| no_branch(id, !terminals.is_empty()))
    }

    fn worktree_target(&self, state: &State, terminal: &TerminalRecord) -> Option<Target> {
        let tentacle_id = terminal.snapshot.tentacle_id.clone();
        if let Some(own) = terminal.worktree.clone() {
            let (worktree, base) = (Some(own.path), Some(own.base_branch));
            return Some(Target { tentacle_id, branch: own.branch, worktree, base, busy: None });
        }
        let run = &state.run_of(terminal)?.run;
        let busy = match (&run.runner, run.state) {
            (Some(runner), _) => Some(format!("The worker's files are on the runner {runner}")),
            (None, state @ (RunState::Checking | RunState::Merging)) => {
                Some(format!("The run is {state}; try again when that is over"))
            }
            _ => None,
        };
        let (worktree, base) = (self.worktree_of(run), run.base_branch.clone());
        Some(Target { tentacle_id, branch: run.branch.clone()?, worktree, base, busy })
    }

    /// Where the tentacle's latest merge went, unless that is the user's own branch or the default one.
    fn side_branch(&self, tentacle_id: &str) -> Result<Option<Target>> {
        let landed_on = {
            let state = self.lock();
            let runs = state.runs.iter().map(|record| &record.run);
            let merged = runs.filter(|run| run.tentacle_id == tentacle_id && run.merged_commit.is_some());
            merged.max_by_key(|run| &run.ended_at).and_then(|run| run.base_branch.clone())
        };
        let Some(branch) = landed_on else { return Ok(None) };
        let (current, default) = (self.repo()?.current_branch()?, self.repo()?.default_branch()?);
        let is_aside = Some(&branch) != current.as_ref() && Some(&branch) != default.as_ref();
        let (tentacle_id, base) = (tentacle_id.to_owned(), default.or(current));
        Ok(is_aside.then_some(Target { tentacle_id, branch, worktree: None, base, busy: None }))
    }
}

fn no_branch(id: &str, has_terminal: bool) -> Error {
    let (kind, code, message) = if has_terminal {
        (
            Kind::Conflict,
            "shared_workspace",
            format!("{id:?} works in the shared checkout, with no branch of its own"),
        )
    } else {
        (Kind::NotFound, "branch_not_found", format!("No terminal or tentacle named {id:?} has a branch"))
    };
    let hint = "Name a terminal in worktree mode, or a tentacle whose work was accepted with --base";
    Error::new(kind, code, message).hint(hint)
}

fn required<'a>(field: &str, text: &'a str) -> Result<&'a str> {
    if text.trim().is_empty() || text.contains('\0') {
        return Err(Error::new(Kind::BadInput, "bad_text", format!("`{field}` must be text, and not blank")));
    }
    Ok(text.trim())
}

impl From<PublishError> for Error {
    fn from(error: PublishError) -> Self {
        let is_bad_name = matches!(error, PublishError::Git(octodeck_git::Error::BadBranchName(_)));
        let kind = if is_bad_name { Kind::BadInput } else { Kind::Conflict };
        Self::new(kind, error.code(), &error).maybe_hint(error.hint())
    }
}
