//! Remotes: their addresses, fetching a branch, and pushing through the repository's `pre-push` hook.

use std::path::Path;

use super::error::{PublishError, Result};
use super::{REMOTE, network};
use crate::command::{Git, first_line};
use crate::repo::{branch_ref, ref_in};
use crate::{Error, Repo};

/// The ref that holds what was last fetched of a remote's branch. It can stand for a base.
pub fn fetched_ref(remote: &str, branch: &str) -> crate::Result<String> {
    ref_in("refs/remotes", remote).and_then(|folder| ref_in(&folder, branch))
}

impl Repo {
    pub fn push_remote(&self) -> Result<String> {
        let (is_named, named) = self.git("config --get remote.pushDefault").ask()?;
        let remote = if is_named { first_line(&named) } else { REMOTE.to_owned() };
        if self.remote_urls(&remote)?.is_empty() { Err(PublishError::NoRemote) } else { Ok(remote) }
    }

    /// As git uses it, and as it is written, which `insteadOf` can make two. Either may hold a password.
    pub fn remote_urls(&self, remote: &str) -> crate::Result<Vec<String>> {
        let (is_set, written) = self.git("config --get").arg(format!("remote.{remote}.url")).ask()?;
        let used = is_set.then(|| self.git("remote get-url --").arg(remote).line()).transpose()?;
        Ok(used.map(|used| vec![used, first_line(&written)]).unwrap_or_default())
    }

    /// The branch that a remote's HEAD names.
    pub fn default_branch_of(&self, remote: &str) -> Result<Option<String>> {
        let listed = network::run("git", &["ls-remote", "--symref", "--", remote, "HEAD"], self.top(), "")?;
        Ok(listed
            .lines()
            .find_map(|line| Some(line.strip_prefix("ref: refs/heads/")?.split_once('\t')?.0.to_owned())))
    }

    /// The branch's tip there, which [`fetched_ref`] then has too. `None` if the remote has no such branch.
    pub fn fetch(&self, remote: &str, branch: &str) -> Result<Option<String>> {
        let (fetched, _one_at_a_time) = (fetched_ref(remote, branch)?, self.fetching.lock());
        let refspec = format!("+{}:{fetched}", branch_ref(branch)?);
        let quietly =
            ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
        match network::run(
            "git",
            &[&["fetch"], &quietly[..], &["--", remote, &refspec]].concat(),
            self.top(),
            "",
        ) {
            Ok(_) => Ok(self.objects.id(fetched)?),
            Err(PublishError::Failed { message, .. }) if message.contains("couldn't find remote ref") => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// Moves a remote's branch forward to `commit`. The hook runs in `worktree`, if there is one.
    pub fn push(&self, remote: &str, commit: &str, branch: &str, worktree: Option<&Path>) -> Result<()> {
        self.push_with(&[], remote, &format!("{}:{}", self.commit_id(commit)?, branch_ref(branch)?), worktree)
    }

    /// No checkout has this commit, so the hook could only judge the user's.
    pub fn push_ticks(&self, remote: &str, commit: &str, branch: &str) -> Result<()> {
        self.push_with(
            &["--no-verify"],
            remote,
            &format!("{}:{}", self.commit_id(commit)?, branch_ref(branch)?),
            None,
        )
    }

    /// Deletes a remote's branch, if it is still at `tip`.
    pub fn delete_pushed(&self, remote: &str, branch: &str, tip: &str) -> Result<()> {
        let name = branch_ref(branch)?;
        let lease = format!("--force-with-lease={name}:{tip}");
        let deleted = self.push_with(&["--no-verify", &lease], remote, &format!(":{name}"), None);
        self.run_deleting_refs(self.git("update-ref -d").arg(fetched_ref(remote, branch)?))?;
        deleted
    }

    pub(super) fn push_with(
        &self,
        options: &[&str],
        remote: &str,
        refspec: &str,
        worktree: Option<&Path>,
    ) -> Result<()> {
        let checkout = worktree.map(|path| self.find_worktree(path)).transpose()?.flatten();
        let hooks = checkout.as_ref().map(|checkout| self.hooks_for_push(checkout)).transpose()?;
        let hooks = hooks.map(|folder| format!("core.hooksPath={}", folder.display()));
        // A confined worktree may name settings of the worker's.
        let place = checkout.as_ref().filter(|it| it.enclosure.is_none()).map_or(self.top(), |it| &it.top);
        let mut arguments: Vec<&str> = hooks.iter().flat_map(|setting| ["-c", setting]).collect();
        arguments.extend(["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"]);
        arguments.extend(options.iter().chain(&["--", remote, refspec]));
        let output = network::output("git", &arguments, place, "")?;
        let [listed, said] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).trim().to_owned());
        let refusal =
            listed.lines().find(|line| line.starts_with("!\t")).and_then(|line| line.rsplit('\t').next());
        match (output.status.code(), refusal) {
            (Some(0), _) => Ok(()),
            (_, Some(why)) if why.starts_with("[rejected]") => Err(PublishError::Overtaken),
            (_, Some(why)) if why.starts_with("[remote rejected]") => {
                Err(PublishError::Rejected(format!("{why}\n{said}")))
            }
            (Some(1), None) => {
                Err(Error::HookRefused { hook: "pre-push", output: format!("{listed}\n{said}") }.into())
            }
            _ => Err(PublishError::Failed { command: "git push".to_owned(), message: said }),
        }
    }

    /// `user:password` for a site, from the user's credential helper or from one of these addresses.
    pub fn login_for(top: &Path, site: &str, addresses: &[String]) -> Option<String> {
        let host = site.split('/').nth(2)?;
        let is_of_site = |url: &&String| {
            url.starts_with("http")
                && url.split('/').nth(2).and_then(|it| it.rsplit('@').next()) == Some(host)
        };
        let url = addresses.iter().find(is_of_site).map_or(site, String::as_str);
        let fill = Git::plain(top, "credential fill").input(format!("url={url}\n\n"));
        let filled = String::from_utf8(fill.run_within(network::TIME_LIMIT).ok()??).ok()?;
        let field = |key| filled.lines().find_map(|line| line.strip_prefix(key));
        Some(format!("{}:{}", field("username=")?, field("password=")?))
    }
}
