//! Where pull requests go, and the one for a whole side branch.

use std::collections::HashSet;

use octodeck_api::{BranchPullRequest, OpenBranchPullRequest};
use octodeck_core::{Base, Branch, Fate, Forge, Run};
use octodeck_git::fetched_ref;

use crate::effects::Passage;
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::words::commits::{self, RUN_TRAILER};
use crate::words::pulls;
use crate::{clock, forges};

impl Engine {
    /// Fetches the base: the one named, as `BRANCH` or `REMOTE/BRANCH`; else the remote's branch of the `usual` name;
    /// else its default branch.
    pub(super) fn forge_base(
        &self,
        named: Option<&str>,
        usual: Option<String>,
        merges: bool,
    ) -> Result<(Base, Forge)> {
        let (host, repo) = (&self.host, self.host.repo()?);
        let is_remote =
            |(remote, _): &(&str, &str)| repo.remote_urls(remote).is_ok_and(|urls| !urls.is_empty());
        let (remote, named) = match named.and_then(|named| named.split_once('/')).filter(is_remote) {
            Some((remote, branch)) => (remote.to_owned(), Some(branch)),
            None => (host.forges.home_remote(repo, &host.settings())?, named),
        };
        host.forge(&remote)?.parent()?;
        let fetched = |branch: Option<String>| -> Result<_> {
            let tip = branch.as_ref().map(|branch| repo.fetch(&remote, branch)).transpose()?.flatten();
            Ok(tip.and(branch))
        };
        let target = match fetched(named.map(str::to_owned).or(usual))? {
            None if named.is_none() => fetched(repo.default_branch_of(&remote)?)?,
            found => found,
        };
        let target = target.ok_or_else(|| {
            let message = format!("The remote {remote} has no branch {}", named.unwrap_or("to start from"));
            Error::new(Kind::BadInput, "no_base", message)
                .hint("Name another with --base. For a side branch of your own, add --land local")
        })?;
        let base = Base {
            branch: Branch::new(fetched_ref(&remote, &target)?),
            prefix: repo.branch_prefix()?.to_owned(),
        };
        Ok((base, Forge { remote, push_remote: repo.push_remote()?, target, merges }))
    }

    /// What a person should know before anything is pushed.
    pub(super) fn forge_warnings(
        &self,
        base: &Branch,
        Forge { remote, target, .. }: &Forge,
    ) -> Result<Vec<String>> {
        let (repo, mut warnings) = (self.host.repo()?, Vec::new());
        if *remote != repo.push_remote()? || repo.current_branch()?.as_ref() != Some(target) {
            let address = forges::address_of(repo, remote)?;
            warnings.push(format!("Pull requests go to {target} of {}/{}.", address.owner, address.name));
        } else if !repo.is_ancestor("HEAD", base)? {
            warnings.push(format!(
                "Work starts from {remote}/{target}, without the commits that you have not pushed."
            ));
        }
        Ok(warnings)
    }

    /// Pushes the branch, and opens its pull request or brings that up to date.
    pub fn open_branch_pull_request(&self, request: &OpenBranchPullRequest) -> Result<BranchPullRequest> {
        let (host, repo, branch) = (&self.host, self.host.repo()?, &request.branch);
        if !repo.has_branch(branch)? {
            let error =
                Error::new(Kind::NotFound, "branch_not_found", format!("There is no branch {branch:?}"));
            return Err(error.hint("Name the one that `run --base` merged into"));
        }
        let usual = repo.current_branch()?.filter(|current| current != branch);
        let (base, terms) = self.forge_base(request.base.as_deref(), usual, false)?;
        let is_main =
            terms.target == *branch || repo.default_branch_of(&terms.remote)?.as_ref() == Some(branch);
        if is_main && terms.remote == terms.push_remote {
            let error = Error::new(
                Kind::BadInput,
                "bad_branch_name",
                format!("The branch {branch} is no side branch"),
            );
            return Err(error.hint("Name the one that has the work. Its base goes in --base"));
        }
        let (passage, tip) = (Passage::new(host, &terms, branch)?, repo.tip(branch)?);
        let (open, over): (Vec<_>, Vec<_>) = passage.find()?.into_iter().partition(|found| found.is_open);
        let ended = passage.forge.look(&over.iter().map(|it| it.number).collect::<Vec<_>>())?;
        let merged = ended.into_iter().find(|it| matches!(it.fate, Fate::Merged(_))).map(|it| it.head);
        if merged.as_ref() == Some(&tip) || repo.is_ancestor(&tip, &base.branch)? {
            let message = format!("{}/{} has all of {branch} already", terms.remote, terms.target);
            return Err(Error::new(Kind::Conflict, "nothing_to_submit", message));
        }
        // An earlier night's branch may have been squashed, and left there.
        if let Some(head) = merged.filter(|_| open.is_empty()) {
            drop(repo.delete_pushed(&terms.push_remote, branch, &head));
        }
        repo.push(&terms.push_remote, &tip, branch, None)?;
        let (title, digest) = self.describe(branch, &base.branch)?;
        let (named, is_new) = (request.title.as_deref().filter(|it| !it.trim().is_empty()), open.is_empty());
        let found = match open.into_iter().next() {
            Some(open) => {
                passage.forge.reword(open.number, named, &pulls::with_digest(&open.body, &digest))?;
                open
            }
            None => passage.open(named.unwrap_or(&title), &pulls::with_digest("", &digest))?,
        };
        Ok(BranchPullRequest { number: found.number, url: found.url, is_new })
    }

    /// The digest of the work that `branch` has and `base` lacks, and of what its jobs have left.
    fn describe(&self, branch: &str, base: &Branch) -> Result<(String, String)> {
        let (repo, state) = (self.host.repo()?, self.board.state());
        let (on_base, on_branch) =
            (repo.landed_runs(base, RUN_TRAILER, 0)?, repo.landed_runs(branch, RUN_TRAILER, 0)?);
        let own = on_branch.keys().filter(|id| !on_base.contains_key(*id));
        let mut runs: Vec<Run> = own.filter_map(|id| self.find_run(&state, id).ok()).collect();
        let (count, closed) = (runs.len(), runs.iter().filter_map(commits::closed_issue).collect::<Vec<_>>());
        let is_on_it = |base: Option<&Branch>| base.is_some_and(|base| **base == *branch);
        runs.extend(
            state
                .stored
                .runs
                .values()
                .filter(|run| run.is_open() && is_on_it(run.terms.base_branch()))
                .cloned(),
        );
        let since = runs.iter().filter_map(|run| run.timeline.first()).map(|entry| entry.at).min();
        let mut digest = self.digest(Some(&clock::text(since.unwrap_or_else(clock::now))))?;
        let ids: HashSet<_> = runs.iter().map(|run| &*run.id).collect();
        digest.items.retain(|item| match &item.run_id {
            Some(id) => ids.contains(&**id),
            None => {
                digest.jobs.iter().any(|job| job.tentacle_id == item.tentacle_id && job.base_branch == branch)
            }
        });
        let title = match count {
            0 => branch.to_owned(),
            1 => pulls::title(&runs[0]),
            _ => format!("{count} items from {branch}"),
        };
        Ok((title, pulls::body_of_digest(&digest, &closed)))
    }
}
