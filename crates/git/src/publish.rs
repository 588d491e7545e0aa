//! Takes a branch to `origin` and to a pull request.
//!
//! Unlike the rest of the crate, this uses the network, and a push runs the user's hooks.

mod error;
mod network;
mod pull_request;
mod remote;

use std::path::Path;

use octodeck_api::BranchStatus;

pub use self::error::PublishError;
use self::error::Result;
pub use self::remote::fetched_ref;
use crate::command::{first_line, names};
use crate::hooks::PRE_COMMIT;
use crate::message::printable;
use crate::pin::Move;
use crate::repo::{branch_ref, ref_in};
use crate::status::Keep;
use crate::{Error, Repo};

const REMOTE: &str = "origin";
const REMOTE_REFS: &str = "refs/remotes/origin";

#[derive(Debug, Clone, Copy)]
pub struct Branch<'a> {
    pub repo: &'a Repo,
    pub name: &'a str,
    /// Where it is checked out. Without one it can be pushed, but not committed to or rebased.
    pub worktree: Option<&'a Path>,
    /// The branch that it was started from.
    pub base: Option<&'a str>,
    /// The owner of `origin`, if that is a fork.
    pub fork_owner: Option<&'a str>,
}

impl Repo {
    /// The default branch of `origin` if git knows it, else whichever of `main` and `master` exists.
    pub fn default_branch(&self) -> crate::Result<Option<String>> {
        let (_, head) = self.git("symbolic-ref --quiet").arg(format!("{REMOTE_REFS}/HEAD")).ask()?;
        if let Some(branch) = first_line(&head).strip_prefix(&format!("{REMOTE_REFS}/")) {
            return Ok(Some(branch.to_owned()));
        }
        for branch in ["main", "master"] {
            if self.find_tip(branch)?.is_some() {
                return Ok(Some(branch.to_owned()));
            }
        }
        Ok(None)
    }
}

impl Branch<'_> {
    /// Uses no network: ahead and behind are as of the last push or fetch.
    pub fn status(&self) -> Result<BranchStatus> {
        let tip = self.repo.tip(self.name)?;
        let mut status = BranchStatus {
            branch_name: self.name.to_owned(),
            default_base_branch_name: self.default_base()?,
            ..BranchStatus::default()
        };
        if let Some(upstream) = self.upstream()? {
            let range = format!("{tip}...{upstream}");
            let counts = self.repo.git("rev-list --left-right --count").arg(range).line()?;
            let mut counts = counts.split_whitespace().map(|count| count.parse().unwrap_or(0));
            status.ahead_count = counts.next().unwrap_or(0);
            status.behind_count = counts.next().unwrap_or(0);
            status.upstream_branch_name = upstream.splitn(3, '/').nth(2).map(str::to_owned);
        }
        if let Some(worktree) = self.worktree {
            let checkout = self.repo.looking_at(&self.repo.worktree(worktree)?);
            let (changes, head) = (checkout.status()?, self.repo.head(worktree)?);
            let tree = self.repo.tree_in(&checkout, &head, &changes, Keep::Small)?;
            status.is_dirty = tree != self.repo.tree_of(&head)?;
            status.has_conflicts = !changes.unmerged.is_empty();
            if status.is_dirty {
                let files = self.repo.diff(&tip, &tree, &[])?.files;
                status.inserted_line_count = files.iter().map(|file| file.additions).sum();
                status.deleted_line_count = files.iter().map(|file| file.deletions).sum();
                status.changed_files = files.into_iter().map(|file| file.path).collect();
            }
        }
        Ok(status)
    }

    /// Commits every change in the worktree, new files included, as the repository's hooks and settings ask.
    pub fn commit(&self, message: &str) -> Result<()> {
        let (repo, checkout) = (self.repo, self.repo.worktree(self.own_worktree()?)?);
        let _writing = checkout.lock()?;
        let (status, head) = (checkout.status()?, repo.head(&checkout.top)?);
        checkout.refuse_unfinished(&status)?;
        let merging = checkout.merge_heads();
        let tree = repo.tree_in(&checkout, &head, &status, Keep::All)?;
        if tree == repo.tree_of(&head)? && merging.is_empty() {
            return Err(PublishError::NothingToCommit);
        }
        checkout.git("read-tree --reset").arg(tree).run()?;
        checkout.git("update-index -q --refresh").ask()?;
        let mut message = printable(message);
        if let Some(hooks) = repo.hooks(&checkout, network::TIME_LIMIT)? {
            hooks.run(PRE_COMMIT, None)?;
            message = hooks.accepted_message(&[message])?;
        }
        let parents: Vec<&str> = [&head].into_iter().chain(&merging).map(String::as_str).collect();
        let commit = repo.commit_as_user_would(&checkout.git("write-tree").line()?, &parents, &message)?;
        checkout.move_branch(self.name, &commit, Move::ToOwnCommit)?;
        Ok(checkout.end_operations()?)
    }

    /// Pushes to the same name on `origin`, which becomes the upstream.
    pub fn push(&self) -> Result<()> {
        self.require_remote()?;
        let full_name = branch_ref(self.name)?;
        let fetched = ref_in(REMOTE_REFS, self.name)?;
        // `sync` rewrites a worktree's branch. This replaces what it once held, never another's commits.
        let pushed = self.repo.objects.id(&fetched)?.filter(|_| self.worktree.is_some());
        let once_held = self.repo.git("rev-list --walk-reflogs").args([&full_name, "--"]).run()?;
        let mut lease = None;
        for held in String::from_utf8_lossy(&once_held).lines() {
            if let Some(pushed) = pushed.as_ref().filter(|_| lease.is_none())
                && self.repo.is_ancestor(pushed, held)?
            {
                lease = Some(format!("--force-with-lease={full_name}:{pushed}"));
            }
        }
        let tip = self.repo.tip(self.name)?;
        let options: Vec<_> = lease.as_deref().into_iter().chain(["--set-upstream"]).collect();
        self.repo.push_with(&options, REMOTE, &format!("{full_name}:{full_name}"), self.worktree)?;
        // A clone of one branch, as `--depth` makes, keeps no note of the others.
        Ok(self.repo.git("update-ref").args([fetched, tip]).run().map(drop)?)
    }

    /// Fetches `base` from `origin` and rebases onto it. A conflict leaves the branch as it was.
    pub fn sync(&self, base: Option<&str>) -> Result<()> {
        let base = self.choose_base(base)?;
        let checkout = self.repo.worktree(self.own_worktree()?)?;
        self.require_remote()?;
        if checkout.is_rebasing() {
            return Err(Error::UnfinishedRebase.into());
        }
        if checkout.status()?.has_changes() {
            return Err(PublishError::Dirty);
        }
        let fetched = self.repo.fetch(REMOTE, &base)?.ok_or_else(|| PublishError::Failed {
            command: "git fetch".to_owned(),
            message: format!("couldn't find remote ref refs/heads/{base}"),
        })?;

        let has_identity = checkout.git("var GIT_COMMITTER_IDENT").output()?.status.success();
        let rebase =
            checkout.git("rebase --quiet --no-autostash --no-update-refs --no-gpg-sign").arg(fetched);
        let rebase = if has_identity { rebase } else { rebase.anonymous() };
        let Err(failure) = self.repo.run_deleting_refs(rebase) else {
            checkout.lead_clone()?;
            return Ok(self.repo.follow_submodules(&checkout)?);
        };
        let conflicted = checkout.status().map(|status| names(status.unmerged)).unwrap_or_default();
        if checkout.is_rebasing() {
            self.repo.run_deleting_refs(checkout.git("rebase --abort"))?;
        }
        if conflicted.is_empty() {
            return Err(failure.into());
        }
        Err(PublishError::RebaseConflict { base, files: conflicted })
    }

    /// The worktree, provided that this branch is the one checked out there.
    fn own_worktree(&self) -> Result<&Path> {
        let not_checked_out = || PublishError::NotCheckedOut(self.name.to_owned());
        let worktree = self.worktree.ok_or_else(not_checked_out)?;
        let branch = self.repo.worktree(worktree)?.branch()?;
        if branch.as_deref() == Some(self.name) { Ok(worktree) } else { Err(not_checked_out()) }
    }

    /// The full name of the upstream branch, if it is set and still exists.
    fn upstream(&self) -> Result<Option<String>> {
        let name = self.repo.git("for-each-ref --format=%(upstream)").arg(branch_ref(self.name)?).line()?;
        // Git names none in a clone of one branch.
        let name = if name.is_empty() { ref_in(REMOTE_REFS, self.name)? } else { name };
        Ok((self.repo.objects.id(&name)?.is_some()).then_some(name))
    }

    /// Its own base if `origin` has that branch, else the repository's default.
    fn default_base(&self) -> Result<Option<String>> {
        let own = self.base.map(str::to_owned);
        if let Some(fetched) = self.base.and_then(|base| base.strip_prefix("refs/remotes/")) {
            return Ok(fetched.split_once('/').map(|(_, base)| base.to_owned()));
        }
        if let Some(base) = self.base
            && self.repo.objects.id(ref_in(REMOTE_REFS, base)?)?.is_some()
        {
            return Ok(own);
        }
        Ok(self.repo.default_branch()?.or(own))
    }

    fn choose_base(&self, named: Option<&str>) -> Result<String> {
        match named {
            Some(base) => Ok(branch_ref(base).map(|_| base.to_owned())?),
            None => self.default_base()?.ok_or(PublishError::NoBase),
        }
    }

    fn require_remote(&self) -> Result<()> {
        let (is_set, _) = self.repo.git("config --get").arg(format!("remote.{REMOTE}.url")).ask()?;
        if is_set { Ok(()) } else { Err(PublishError::NoRemote) }
    }
}
