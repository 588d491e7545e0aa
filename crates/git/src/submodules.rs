//! Fills a worktree's submodules from the user's own copies, with no network and no login.

use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::command::{Git, fields, path_of};
use crate::status::Status;
use crate::work::Work;
use crate::{Error, Repo, Result};

impl Repo {
    /// The user's checkout, and then our own copies of what workers have added or moved on.
    pub(crate) fn submodule_sources(&self) -> Vec<PathBuf> {
        std::iter::once(self.top().to_owned()).chain(self.kept_submodules()).collect()
    }

    fn kept_submodules(&self) -> Option<PathBuf> {
        self.state_dir.as_ref().map(|dir| dir.join("submodules"))
    }

    /// The check and later workers need a submodule's new commit, which the user's copy may lack.
    pub(crate) fn keep_submodule_commits(&self, checkout: &Checkout, work: &Work) -> Result<()> {
        let Some(kept) = self.kept_submodules().filter(|_| checkout.top.join(".gitmodules").exists()) else {
            return Ok(());
        };
        for change in checkout.differences(&work.start, &work.tree)? {
            let link = change.new.filter(|new| new.is_submodule());
            let Some((link, inner)) = link.zip(checkout.nested(&change.path)) else {
                continue;
            };
            if inner.has_commit(&link.id)? {
                let fetch = inner
                    .copy_at(&kept.join(&change.path), checkout.enclosure.is_some())?
                    .git("fetch --quiet --no-tags --update-shallow --");
                fetch.arg(&inner.top).arg(format!("{0}:refs/octodeck/{0}", link.id)).run()?;
            }
        }
        Ok(())
    }
}

impl Checkout {
    /// The path and commit of each submodule in the index.
    fn gitlinks(&self) -> Result<Vec<(PathBuf, String)>> {
        let listed = self.git("ls-files -z --stage").run()?;
        let gitlink = |record: &[u8]| {
            let record = record.strip_prefix(b"160000 ")?;
            let commit = record.split(|&byte| byte == b' ').next()?;
            let path = record.splitn(2, |&byte| byte == b'\t').nth(1)?;
            Some((path_of(path), String::from_utf8_lossy(commit).into_owned()))
        };
        Ok(fields(&listed).filter_map(gitlink).collect())
    }

    /// Those that are checked out.
    pub(crate) fn submodules(&self) -> Result<Vec<Self>> {
        let links = if self.top.join(".gitmodules").exists() { self.gitlinks()? } else { Vec::new() };
        Ok(links.iter().filter_map(|(path, _)| self.nested(path)).collect())
    }

    /// Checks out each submodule that is checked out under one of `sources`. The others stay empty, as
    /// they are for the user.
    pub(crate) fn fill_submodules(&self, sources: &[PathBuf]) -> Result<()> {
        if !self.top.join(".gitmodules").exists() {
            return Ok(());
        }
        for (path, commit) in self.gitlinks()? {
            let originals: Vec<_> =
                sources.iter().filter_map(|source| Self::at(&source.join(&path))).collect();
            let Some(first) = originals.first() else { continue };
            first.copy_at(&self.top.join(&path), self.enclosure.is_some())?;
            let Some(copy) = self.nested(&path) else { continue };
            if !copy.has_commit(&commit)? {
                let Some(original) = originals.iter().find(|it| it.has_commit(&commit).unwrap_or(false))
                else {
                    let path = path.display();
                    return Err(Error::Failed {
                        command: "submodule".to_owned(),
                        message: format!("{path} lacks commit {commit}; run git fetch in {path}"),
                    });
                };
                copy.git("fetch --quiet --no-tags --").arg(&original.top).arg(&commit).run()?;
            }
            copy.git("checkout --quiet --force --detach").arg(&commit).run()?;
            // The commit may be on no branch of the original; it is not the worker's all the same.
            copy.git("update-ref refs/remotes/octodeck/given").arg(&commit).run()?;
            copy.fill_submodules(std::slice::from_ref(&first.top))?;
        }
        Ok(())
    }

    /// The repository at `folder`, which is cloned from this one, with no files, if it is missing.
    /// Across a sandbox's wall, the two must share no file.
    fn copy_at(&self, folder: &Path, crosses_sandbox: bool) -> Result<Self> {
        if Self::at(folder).is_none() {
            let clone = Git::new(Path::new("/"), "clone --quiet --no-checkout");
            clone.args(crosses_sandbox.then_some("--no-local")).arg("--").args([&self.top, folder]).run()?;
        }
        Self::at(folder).ok_or_else(|| Error::NotAWorktree(folder.to_owned()))
    }

    fn has_commit(&self, commit: &str) -> Result<bool> {
        Ok(self.git("cat-file -e").arg(commit).ask()?.0)
    }

    /// The repositories inside this one that hold work which exists nowhere else. A merge carries
    /// only a submodule's commit id, so that work would be lost with the worktree.
    pub(crate) fn nested_work(&self, status: &Status) -> Result<Vec<PathBuf>> {
        let mut found = status.nested.clone();
        for (path, _) in self.gitlinks()?.into_iter().filter(|(path, _)| !status.leavings.is_untouched(path))
        {
            let Some(inner) = self.nested(&path) else { continue };
            let own_commits = inner.git("rev-list -1 --ignore-missing HEAD --not --remotes --");
            if !found.contains(&path) && !own_commits.run()?.is_empty() {
                found.push(path);
            }
        }
        Ok(found)
    }
}
