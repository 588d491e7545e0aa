//! The git routes: which branch an id stands for, and taking it to a pull request.

use std::path::PathBuf;

use octodeck_api::{GitPullRequest, GitStatus, OpenPullRequest, PullRequest, WorkspaceMode};
use octodeck_core::{State, Status, Terminal};
use octodeck_git::{Branch, PublishError};

use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::forges;
use crate::store::Merge;
use crate::words::refusals;

struct Target {
    tentacle_id: String,
    branch: String,
    worktree: Option<PathBuf>,
    base: Option<String>,
    fork_owner: Option<String>,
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
        Ok(Branch {
            repo: self.host.repo()?,
            name: branch,
            worktree: worktree.as_deref(),
            base: base.as_deref(),
            fork_owner: target.fork_owner.as_deref(),
        })
    }

    fn idle_target(&self, id: &str) -> Result<Target> {
        let target = self.target(id)?;
        target
            .busy
            .clone()
            .map_or(Ok(target), |reason| Err(Error::new(Kind::Conflict, "worktree_busy", reason)))
    }

    /// A terminal stands for its worktree. A tentacle stands for the worktree of a terminal opened
    /// in it; else for the side branch that its work landed on; else for its first worker's.
    fn target(&self, id: &str) -> Result<Target> {
        let state = self.board.state();
        let side_branch = self.side_branch(&state, id)?;
        let is_named = |terminal: &Terminal| *terminal.id == *id;
        let mut terminals: Vec<_> = state
            .terminals()
            .filter(|it| !it.is_adviser() && (is_named(it) || *it.tentacle == *id))
            .collect();
        terminals.sort_by_key(|terminal| !is_named(terminal));
        let is_direct = |terminal: &&&Terminal| is_named(terminal) || terminal.own_worktree().is_some();
        let worktree = |terminal: &&Terminal| self.worktree_target(&state, terminal);
        let found = terminals.iter().filter(is_direct).find_map(worktree).or(side_branch);
        let found = found.or_else(|| terminals.iter().find_map(worktree));
        let found = found.ok_or_else(|| no_branch(id, !terminals.is_empty()))?;
        Ok(Target { fork_owner: forges::fork_owner(self.host.repo()?), ..found })
    }

    fn worktree_target(&self, state: &State, terminal: &Terminal) -> Option<Target> {
        let run = state.run_of(terminal);
        let branch =
            terminal.own_worktree().map(|own| &own.branch).or_else(|| run?.workspace.branch.as_ref())?;
        let busy = run.and_then(|run| match (&run.terms.runner, run.status()) {
            (Some(runner), _) => Some(format!("The worker's files are on the runner {runner}")),
            (None, status @ (Status::Checking | Status::Merging)) => {
                Some(format!("The run is {}; try again when that is over", refusals::status(status)))
            }
            _ => None,
        });
        Some(Target {
            tentacle_id: terminal.tentacle.to_string(),
            branch: branch.to_string(),
            worktree: Some(self.host.worktree(branch)),
            base: terminal.terms.base_branch().map(ToString::to_string),
            fork_owner: None,
            busy,
        })
    }

    /// Where the tentacle's latest merge went, unless that is the user's own branch or the default one.
    fn side_branch(&self, state: &State, tentacle_id: &str) -> Result<Option<Target>> {
        let in_memory =
            state.stored.runs.values().filter(|run| *run.tentacle == *tentacle_id).filter_map(Merge::of);
        let merges = self.host.store.merges(tentacle_id)?.into_iter().chain(in_memory);
        let landed_on = merges.max_by_key(|merge| merge.created_at).map(|merge| merge.base);
        let local = landed_on.filter(|base| crate::view::branch_name(base) == &**base);
        let Some(branch) = local.map(|base| base.to_string()) else { return Ok(None) };
        let (current, default) = (self.host.repo()?.current_branch()?, self.host.repo()?.default_branch()?);
        let is_aside = Some(&branch) != current.as_ref() && Some(&branch) != default.as_ref();
        let (tentacle_id, base) = (tentacle_id.to_owned(), default.or(current));
        Ok(is_aside.then_some(Target {
            tentacle_id,
            branch,
            worktree: None,
            base,
            fork_owner: None,
            busy: None,
        }))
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
