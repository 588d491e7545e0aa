//! Keeps a worktree at home and a repository on another machine the same, by bundles.
//!
//! What travels is a *parcel*: a commit of all working files, whose first parent is the sender's
//! HEAD and whose second is the last parcel that both sides *agreed* on. So a bundle holds only
//! what is new, and changes made on both sides at once can be merged. Home drives each exchange:
//! the far side packs, home takes that in and packs its own changes, and the far side unpacks them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::command::{Git, names};
use crate::error::At;
use crate::include::INCLUDED;
use crate::leavings::BEFORE_SETUP;
use crate::pin::CONFLICTED;
use crate::repo::{branch_ref, ref_in};
use crate::status::Keep;
use crate::trees::Difference;
use crate::{Error, Repo, Result, remove_folder};

/// One side of the pair.
#[derive(Debug)]
pub struct Mirror {
    repo: Repo,
    /// The folder of this pair's refs.
    refs: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Packed {
    /// `None` if nothing has changed.
    pub parcel: Option<String>,
    /// Nested repositories, whose work does not travel.
    pub left_out: Vec<String>,
}

/// What a repository needs to take another's history.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shape {
    /// Where the history of a shallow clone is cut off.
    shallow: String,
    is_sha256: bool,
}

/// What a bundle does not carry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Untravelled {
    Lfs,
    Submodules,
    /// The files that `.worktreeinclude` lists.
    Included,
}

impl Repo {
    /// The first thing that a worktree here has, and that its mirror would lack.
    pub fn untravelled(&self, minds_included: bool) -> Result<Option<Untravelled>> {
        let lfs = self.git("grep --quiet --cached -E -e").args(["^[^#]*filter=lfs", "--", "*.gitattributes"]);
        Ok(match () {
            () if lfs.ask()?.0 => Some(Untravelled::Lfs),
            () if !self.home.submodules()?.is_empty() => Some(Untravelled::Submodules),
            () => (minds_included && !self.included()?.is_empty()).then_some(Untravelled::Included),
        })
    }
}

impl Mirror {
    /// Opens the checkout whose top is `dir`, as a side of the pair called `name`.
    pub fn open(dir: &Path, name: &str) -> Result<Self> {
        let missing = || Error::NotAWorktree(dir.to_owned());
        Checkout::at(dir).ok_or_else(missing)?;
        let refs = ref_in("refs/octodeck/remote", name)?;
        Ok(Self { repo: Repo::open(dir)?.ok_or_else(missing)?, refs })
    }

    /// Makes the far side if it is missing, as a worktree of the repository at `project`, which is
    /// made too. Agents remember their trust by repository, so they then ask once and not for each run.
    ///
    /// Call this for one worktree at a time.
    pub fn create(project: &Path, dir: &Path, name: &str, branch: &str, home: &Shape) -> Result<Self> {
        let Shape { shallow, is_sha256 } = home;
        if Checkout::at(project).is_none() {
            fs::create_dir_all(project).at(project)?;
            Git::new(project, "init --quiet --template= --object-format")
                .arg(if *is_sha256 { "sha256" } else { "sha1" })
                .run()?;
            // Workers commit, and a fresh machine knows nobody.
            if Git::new(project, "var GIT_COMMITTER_IDENT").run().is_err() {
                Git::new(project, "config user.name Octodeck").run()?;
                Git::new(project, "config user.email octodeck@localhost").run()?;
            }
        }
        if Checkout::at(dir).is_none() {
            let Self { repo, .. } = Self::open(project, name)?;
            Self::drop_worktree(&repo, dir, branch)?;
            // Before 2.42, git cannot add a worktree that has no commit.
            let nothing = repo.home.commit_tree(&repo.git("mktree").line()?, &[], "Nothing yet")?;
            repo.git("worktree add --quiet --no-checkout --detach --").arg(dir).arg(nothing).run()?;
            Git::new(dir, "symbolic-ref HEAD").arg(branch_ref(branch)?).run()?;
        }
        if !shallow.is_empty() {
            fs::write(project.join(".git/shallow"), shallow).at(project)?;
        }
        Self::open(dir, name)
    }

    /// Undoes [`Mirror::create`], but for the repository. Nothing is saved.
    pub fn remove(project: &Path, dir: &Path, name: &str, branch: &str) -> Result<()> {
        let shared = Self::open(project, name)?;
        Self::drop_worktree(&shared.repo, dir, branch)?;
        shared.forget()
    }

    /// Git's record goes first: a half-deleted worktree would look like deletions to be fetched.
    fn drop_worktree(repo: &Repo, dir: &Path, branch: &str) -> Result<()> {
        repo.git_dir_for(dir).map(|git_dir| repo.forget(&git_dir)).transpose()?;
        repo.run_deleting_refs(repo.git("update-ref -d").arg(branch_ref(branch)?))?;
        remove_folder(dir)
    }

    /// The folders outside this side's files that a commit writes to.
    pub fn git_dirs(&self) -> [PathBuf; 2] {
        [self.repo.common_dir.clone(), self.repo.home.git_dir.clone()]
    }

    pub fn shape(&self) -> Result<Shape> {
        let shallow = fs::read_to_string(self.repo.common_dir.join("shallow")).unwrap_or_default();
        Ok(Shape { shallow, is_sha256: self.repo.commit_id("HEAD")?.len() == 64 })
    }

    /// At home: the ignored files that were copied into the worktree, relative to its top.
    pub fn included(&self) -> Vec<PathBuf> {
        self.repo.home.recall(INCLUDED)
    }

    /// Whether the first parcel has been unpacked here.
    pub fn is_filled(&self) -> Result<bool> {
        Ok(self.repo.objects.id("HEAD")?.is_some())
    }

    /// Changes whenever git commits, merges or resets here. It costs no process.
    pub fn stamp(&self) -> Option<SystemTime> {
        fs::metadata(self.repo.home.git_dir.join("index")).and_then(|index| index.modified()).ok()
    }

    /// On the far side, before `setup` starts: what it writes from now on is not work.
    pub fn begin_setup(&self) -> Result<()> {
        let checkout = &self.repo.home;
        let _writing = checkout.lock()?;
        if self.is_setting_up() {
            return Ok(());
        }
        checkout.write_note(BEFORE_SETUP, &checkout.write_tree(&checkout.status()?, Keep::All)?)
    }

    /// Meanwhile this side has nothing to pack.
    pub fn is_setting_up(&self) -> bool {
        self.repo.home.has(BEFORE_SETUP)
    }

    /// Before any other program starts there.
    pub fn end_setup(&self) -> Result<()> {
        self.repo.note_set_up_in(&self.repo.home)
    }

    pub fn agreed(&self) -> Result<Option<String>> {
        self.repo.objects.id(format!("{}/agreed", self.refs))
    }

    pub fn agree(&self, parcel: &str) -> Result<()> {
        self.set_ref("agreed", parcel).map(drop)
    }

    /// Makes a parcel of this side, unless it is as in `since`.
    pub fn pack(&self, since: Option<&str>) -> Result<Packed> {
        let (repo, checkout) = (&self.repo, &self.repo.home);
        let _writing = checkout.lock()?;
        let since = since.map(|since| repo.commit_id(since)).transpose()?;
        let status = checkout.status()?;
        let (head, tree) = (repo.commit_id("HEAD")?, checkout.write_tree(&status, Keep::All)?);
        let left_out = names(checkout.nested_work(&status)?);
        if let Some(since) = &since
            && !self.differs(&head, &tree, since)?
        {
            return Ok(Packed { parcel: None, left_out });
        }
        let parents: Vec<&str> = [head.as_str()].into_iter().chain(since.as_deref()).collect();
        let parcel = checkout.commit_tree(&tree, &parents, "Working files")?;
        Ok(Packed { parcel: Some(parcel), left_out })
    }

    /// Writes a bundle of `parcel` for a side that has `since`.
    pub fn write_bundle(&self, parcel: &str, since: Option<&str>, file: &Path) -> Result<()> {
        let since = since.map(|since| self.repo.commit_id(since)).transpose()?;
        let bundle = self.repo.git("bundle create --quiet").arg(file);
        let bundle = bundle.arg(self.set_ref("outgoing", parcel)?);
        bundle.args(since.map(|since| format!("^{since}"))).run().map(drop)
    }

    pub fn read_bundle(&self, file: &Path) -> Result<()> {
        self.repo.git("bundle unbundle").arg(file).run().map(drop)
    }

    /// On the far side: makes the changes from `since` to `parcel`, and takes the parcel's HEAD.
    /// It fails, changing nothing, if one of those files has been edited since.
    pub fn unpack(&self, parcel: &str, since: Option<&str>) -> Result<()> {
        let (repo, parcel) = (&self.repo, self.repo.commit_id(parcel)?);
        let _writing = repo.home.lock()?;
        match since {
            Some(since) => self.change_files(&repo.tree_of(since)?, &parcel)?,
            None => drop(repo.git("read-tree --reset -u").arg(&parcel).run()?),
        }
        if self.is_setting_up() {
            repo.home.write_note(BEFORE_SETUP, &repo.tree_of(&parcel)?)?;
        }
        self.take_head_of(&parcel)
    }

    /// At home: brings in the far side's parcel, and agrees on it. Changes made here meanwhile are
    /// merged with it and stay to be packed; a conflict is left for the worker, as markers.
    pub fn take_in(&self, parcel: &str) -> Result<()> {
        let (repo, checkout) = (&self.repo, &self.repo.home);
        let _writing = checkout.lock()?;
        let parcel = repo.commit_id(parcel)?;
        let agreed = repo.commit_id(&format!("{}/agreed", self.refs))?;
        let tree = checkout.write_tree(&checkout.status()?, Keep::All)?;
        let changed_here = self.differs(&repo.commit_id("HEAD")?, &tree, &agreed)?;
        let mut wanted = parcel.clone();
        if tree != repo.tree_of(&agreed)? {
            let side = |tree: &str| checkout.commit_tree(tree, &[&agreed], "One side");
            let merged = checkout.merge_tree(&side(&tree)?, &side(&repo.tree_of(&parcel)?)?)?;
            checkout.remember(CONFLICTED, &[checkout.recall(CONFLICTED), merged.conflicted].concat())?;
            wanted = merged.tree;
        }
        self.change_files(&tree, &wanted)?;
        // A merge that waits here is concluded by the next pin, from the files alone.
        if !changed_here && !checkout.has("MERGE_HEAD") {
            self.take_head_of(&parcel)?;
        }
        self.agree(&parcel)
    }

    /// Deletes this pair's refs.
    pub fn forget(&self) -> Result<()> {
        let deletions = format!("delete {0}/agreed\ndelete {0}/outgoing\n", self.refs);
        self.repo.git("update-ref --stdin").input(deletions).run().map(drop)
    }

    fn differs(&self, head: &str, tree: &str, parcel: &str) -> Result<bool> {
        Ok(tree != self.repo.tree_of(parcel)? || !self.repo.is_ancestor(head, parcel)?)
    }

    fn change_files(&self, from: &str, to: &str) -> Result<()> {
        let checkout = &self.repo.home;
        let files = checkout.write_tree(&checkout.status()?, Keep::All)?;
        checkout.git("read-tree --reset").arg(&files).run()?;
        // What `setup` left never travelled, so it gives way where the other side has a change.
        let (is_leaving, mut outdated) = (checkout.is_noted_leaving(), HashSet::new());
        for Difference { path, old, .. } in checkout.differences(from, to)? {
            if is_leaving(&path) && self.repo.entry(&files, &path)? == old {
                match old {
                    Some(_) => drop(checkout.git("checkout-index --force --").arg(&path).run()?),
                    None => drop(fs::remove_file(checkout.top.join(&path))),
                }
                outdated.insert(path);
            }
        }
        checkout.forget_leavings(|path| outdated.contains(path))?;
        // Without this, a file that was saved again unchanged would count as edited.
        checkout.git("update-index -q --refresh").ask()?;
        checkout.git("read-tree -m -u").args([from, to]).run().map(drop)
    }

    fn take_head_of(&self, parcel: &str) -> Result<()> {
        let head = self.repo.commit_id(&format!("{parcel}^1"))?;
        self.repo.git("update-ref HEAD").arg(head).run().map(drop)
    }

    fn set_ref(&self, name: &str, commit: &str) -> Result<String> {
        let reference = format!("{}/{name}", self.refs);
        self.repo.git("update-ref").args([&reference, &self.repo.commit_id(commit)?]).run()?;
        Ok(reference)
    }
}
