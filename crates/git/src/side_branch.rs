//! A side branch that is used again, after the branch that it was made from has moved on.

use std::path::PathBuf;

use crate::command::first_line;
use crate::repo::branch_ref;
use crate::trees::name_in;
use crate::{Advance, Repo, Result};

/// With the name of the branch, it is the first entry in the reflog of a base that we made.
pub(crate) const MADE_FROM: &str = "octodeck: a base made from ";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lag {
    /// The branch that it was made from, or else the checked-out one.
    pub behind: String,
    /// Only a branch that we made may be moved without being asked.
    pub is_ours: bool,
    pub own_work: OwnWork,
}

/// What the side branch has that the other lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnWork {
    None,
    /// Commits, but no changes: it was squashed or rebased in.
    Absorbed,
    Unmerged,
}

impl Repo {
    /// `None` unless the other branch has commits that `branch` lacks.
    pub fn lag_of(&self, branch: &str) -> Result<Option<Lag>> {
        let reflog = self.git("log --walk-reflogs --format=%gs").args([&branch_ref(branch)?, "--"]).run()?;
        let reflog = String::from_utf8_lossy(&reflog);
        let origin = reflog.lines().find_map(|entry| entry.strip_prefix(MADE_FROM));
        let origin = origin.filter(|origin| self.has_branch(origin).unwrap_or(false)).map(str::to_owned);
        let is_ours = origin.is_some();
        let Some(behind) = origin.or(self.current_branch()?) else { return Ok(None) };
        let (tip, theirs) = (self.tip(branch)?, self.tip(&behind)?);
        if self.is_ancestor(&theirs, &tip)? {
            return Ok(None);
        }
        let own_work = match self.is_ancestor(&tip, &theirs)? {
            true => OwnWork::None,
            false if self.has_absorbed(&theirs, &tip)? => OwnWork::Absorbed,
            false => OwnWork::Unmerged,
        };
        Ok(Some(Lag { behind, is_ours, own_work }))
    }

    /// Whether each file that `side` changed is, or once was, exactly so on `main`.
    fn has_absorbed(&self, main: &str, side: &str) -> Result<bool> {
        let Ok(fork) = self.merge_base(main, side) else { return Ok(false) };
        let later = self
            .git("rev-list --first-parent --max-count=200")
            .args([main, &format!("^{fork}"), "--"])
            .run()?;
        let changed: Vec<_> = self.home.differences(&fork, side)?.into_iter().map(|it| it.path).collect();
        for commit in later.split(|byte| *byte == b'\n').map(first_line).filter(|commit| !commit.is_empty()) {
            if self.agree_on(&changed, &commit, side)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn agree_on(&self, files: &[PathBuf], one: &str, other: &str) -> Result<bool> {
        for file in files {
            if self.objects.id(name_in(one, file))? != self.objects.id(name_in(other, file))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Puts `branch` at the tip of the one that it lags behind. It must have no unmerged work, and its
    /// reflog keeps the commits that it had.
    pub fn bring_up_to_date(&self, branch: &str, lag: &Lag) -> Result<Advance> {
        let (tip, theirs) = (self.tip(branch)?, self.tip(&lag.behind)?);
        if lag.own_work == OwnWork::None {
            return self.advance(branch, &tip, &theirs, None);
        }
        // Unlike `update-ref`, this refuses a branch that is checked out or being rebased.
        Ok(match self.git("branch --force --no-track --").args([branch, &theirs]).run() {
            Ok(_) => Advance::Moved,
            Err(error) => Advance::InTheWay(error.to_string()),
        })
    }
}
