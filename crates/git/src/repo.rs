//! A repository, its branches and its history.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::advance::OUR_LOCK;
use crate::checkout::{Checkout, resolve};
use crate::command::{Git, first_line, path_of};
use crate::config::KnownSettings;
use crate::error::At;
use crate::objects::Objects;
use crate::side_branch::MADE_FROM;
use crate::stage::LastTick;
use crate::{Error, Result};

/// The first git with `merge-tree --write-tree`.
const OLDEST_GIT: (u32, u32) = (2, 38);

/// How far [`Repo::is_ancestor`] walks by itself before it starts git.
const NEARBY_COMMITS: usize = 8;

/// Git cannot have both a branch `octodeck` and branches under `octodeck/`.
pub(crate) const BRANCH_PREFIXES: [&str; 3] = ["octodeck/", "octodeck-runs/", "octodeck-runs-2/"];

const FETCHED: &str = "refs/remotes/";

#[derive(Debug)]
pub struct Repo {
    /// The user's own checkout.
    pub(crate) home: Checkout,
    /// The same checkout for looking: it reads our store too, and writes objects only there.
    pub(crate) view: Checkout,
    /// Our own folder, if one was given.
    pub(crate) state_dir: Option<PathBuf>,
    pub(crate) common_dir: PathBuf,
    /// The project's folder below the top.
    pub(crate) prefix: PathBuf,
    pub(crate) objects: Objects,
    /// Git reads every worktree's record when it adds or lists one, and dies on a half-made one.
    pub(crate) worktree_records: Mutex<()>,
    /// Held while the repository's hooks run.
    pub(crate) hook_turn: Mutex<()>,
    pub(crate) confining: Mutex<()>,
    /// Two fetches of one branch would fight over its ref.
    pub(crate) fetching: Mutex<()>,
    /// One mark stands for the git of ours that may hold `packed-refs.lock`.
    pub(crate) deleting_refs: Mutex<()>,
    pub(crate) last_tick: Mutex<Option<LastTick>>,
    pub(crate) known_settings: Mutex<KnownSettings>,
}

/// The installed git's version, or why it will not do.
pub fn check_version() -> Result<String> {
    let line = Git::new(Path::new("/"), "version").line()?;
    let version = line.trim_start_matches("git version ").to_owned();
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    let found = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    if found < OLDEST_GIT { Err(Error::TooOld(version)) } else { Ok(version) }
}

impl Repo {
    /// Opens the repository that `dir` is in, if any. Keep it: it holds a reader process.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        let dir = dir.canonicalize().at(dir)?;
        let mut git = Git::new(&dir, "rev-parse --show-toplevel --absolute-git-dir --git-common-dir");
        let output = git.output()?;
        if String::from_utf8_lossy(&output.stderr).contains("not a git repository") {
            return Ok(None);
        }
        let lines: Vec<_> = output.stdout.split(|&byte| byte == b'\n').map(path_of).collect();
        let (true, [top, git_dir, common_dir, _]) = (output.status.success(), &lines[..]) else {
            return Err(git.failure(&output));
        };
        let home = Checkout::new(top.clone(), git_dir.clone());
        Ok(Some(Self {
            prefix: dir.strip_prefix(top).unwrap_or(Path::new("")).to_owned(),
            common_dir: dir.join(common_dir).canonicalize().at(common_dir)?,
            objects: Objects::new(home.clone()),
            view: home.clone(),
            home,
            state_dir: None,
            hook_turn: Mutex::new(()),
            confining: Mutex::new(()),
            fetching: Mutex::new(()),
            deleting_refs: Mutex::new(()),
            last_tick: Mutex::new(None),
            known_settings: Mutex::default(),
            worktree_records: Mutex::new(()),
        }))
    }

    /// The top of the user's checkout.
    pub fn top(&self) -> &Path {
        &self.home.top
    }

    /// The `.git` folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The project's folder in a worktree, which is its top unless the project is a subfolder.
    pub fn workdir_in(&self, worktree: &Path) -> PathBuf {
        worktree.components().chain(self.prefix.components()).collect()
    }

    /// The branch of the user's checkout; `None` on a detached HEAD.
    pub fn current_branch(&self) -> Result<Option<String>> {
        self.home.branch()
    }

    /// Whether some git of the user's is writing to their checkout, or died doing so.
    pub fn is_index_locked(&self) -> bool {
        let lock = std::fs::metadata(self.home.git_dir.join("index.lock"));
        lock.is_ok_and(|lock| lock.len() != OUR_LOCK.len() as u64)
    }

    /// The branch that work starts from and merges into: the one named, or else the checked-out one.
    /// One that is missing is made at a remote's branch of that name, or else at the checked-out commit.
    pub fn resolve_base(&self, named: Option<&str>) -> Result<String> {
        check_version()?;
        if let Some(branch) = named
            && self.find_tip(branch)?.is_some()
        {
            return Ok(branch.to_owned());
        }
        let head = self.objects.id("HEAD")?.ok_or(Error::NoCommits)?;
        let Some(branch) = named else { return self.current_branch()?.ok_or(Error::DetachedHead) };
        let (head, reason) = match self.remote_namesake(branch)? {
            Some(remote) => {
                (self.commit_id(&format!("refs/remotes/{remote}"))?, format!("branch: Created from {remote}"))
            }
            None => (head, format!("{MADE_FROM}{}", self.current_branch()?.as_deref().unwrap_or("HEAD"))),
        };
        let made = self
            .git("update-ref --create-reflog -m")
            .arg(reason)
            .args([&branch_ref(branch)?, &head, ""])
            .run();
        // Another thread may have made it in the meantime.
        if self.find_tip(branch)?.is_none() {
            made?;
        }
        Ok(branch.to_owned())
    }

    /// Such as `origin/develop`. Of several, that of `origin` is taken, or else the first.
    pub fn remote_namesake(&self, branch: &str) -> Result<Option<String>> {
        let pattern = ref_in("refs/remotes/*", branch)?;
        let listed = self.git("for-each-ref --format=%(refname:lstrip=2)").arg(pattern).run()?;
        let listed = String::from_utf8_lossy(&listed);
        Ok(listed.lines().min_by_key(|name| !name.starts_with("origin/")).map(str::to_owned))
    }

    /// The local branches, less those of runs.
    pub fn branches(&self) -> Result<Vec<String>> {
        let listed = self.git("for-each-ref --format=%(refname:lstrip=2) refs/heads").run()?;
        let is_users = |name: &&str| !BRANCH_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        Ok(String::from_utf8_lossy(&listed).lines().filter(is_users).map(str::to_owned).collect())
    }

    /// Of the local ones.
    pub fn has_branch(&self, name: &str) -> Result<bool> {
        Ok(self.objects.id(branch_ref(name)?)?.is_some())
    }

    /// What the names of runs' branches begin with.
    pub fn branch_prefix(&self) -> Result<&'static str> {
        for prefix in BRANCH_PREFIXES {
            if !self.has_branch(prefix.trim_end_matches('/'))? {
                return Ok(prefix);
            }
        }
        Err(Error::BadBranchName(BRANCH_PREFIXES[0].to_owned()))
    }

    pub fn tip(&self, branch: &str) -> Result<String> {
        self.find_tip(branch)?.ok_or_else(|| Error::NoSuchBranch(branch.to_owned()))
    }

    pub(crate) fn find_tip(&self, branch: &str) -> Result<Option<String>> {
        self.objects.id(base_ref(branch)?)
    }

    /// The tree of a commit. A tree is its own.
    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.peel(commit, "tree")
    }

    /// The full id of a commit. Names from outside pass through here, so none becomes an option.
    pub fn commit_id(&self, name: &str) -> Result<String> {
        self.peel(name, "commit")
    }

    fn peel(&self, name: &str, kind: &str) -> Result<String> {
        let id = self.objects.id(format!("{name}^{{{kind}}}"))?;
        id.ok_or_else(|| Error::NoSuchObject(name.to_owned()))
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Result<String> {
        let commits = [self.commit_id(one)?, self.commit_id(other)?];
        match self.view.git("merge-base").args(&commits).ask()? {
            (true, output) => Ok(first_line(&output)),
            (false, _) => Err(Error::Failed {
                command: "merge-base".to_owned(),
                message: format!("{one} and {other} have no history in common"),
            }),
        }
    }

    /// Whether `descendant` is `ancestor` or comes from it.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        let (ancestor, descendant) = (self.commit_id(ancestor)?, self.commit_id(descendant)?);
        Ok(self.is_near_ancestor(&ancestor, &descendant)?
            || self.view.git("merge-base --is-ancestor").args([ancestor, descendant]).ask()?.0)
    }

    /// A cheap test that can miss an ancestor but never invents one.
    pub(crate) fn is_near_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        let mut generation = vec![descendant.to_owned()];
        for _ in 0..NEARBY_COMMITS {
            if generation.iter().any(|commit| commit == ancestor) {
                return Ok(true);
            }
            let Some(first) = generation.first() else { break };
            generation = self.objects.parents(first)?;
        }
        Ok(false)
    }

    pub(crate) fn git(&self, words: &'static str) -> Git {
        self.home.git(words)
    }

    /// A path as git names it, unless it is outside the repository. Links above it are resolved.
    pub(crate) fn tracked_name(&self, path: &Path) -> Option<PathBuf> {
        let path = self.top().join(path);
        let real = resolve(path.parent()?).join(path.file_name()?);
        real.strip_prefix(self.top()).ok().map(Path::to_owned)
    }

    /// The names of `paths` and, for those that are links, of what they lead to.
    pub(crate) fn tracked_names(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let both = paths.iter().flat_map(|path| [path.clone(), resolve(&self.top().join(path))]);
        let mut names: Vec<_> = both.filter_map(|path| self.tracked_name(&path)).collect();
        names.dedup();
        names
    }
}

pub(crate) fn branch_ref(branch: &str) -> Result<String> {
    match branch.starts_with(FETCHED) {
        true => Err(Error::BadBranchName(branch.to_owned())),
        false => ref_in("refs/heads", branch),
    }
}

pub(crate) fn base_ref(base: &str) -> Result<String> {
    base.strip_prefix(FETCHED).map_or_else(|| branch_ref(base), |name| ref_in("refs/remotes", name))
}

/// Applies the rules of `git check-ref-format --branch`.
pub(crate) fn ref_in(folder: &str, name: &str) -> Result<String> {
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let bad = name.split('/').any(bad_part)
        || name.chars().any(|letter| letter.is_ascii_control() || " ~^:?*[\\".contains(letter))
        || name.contains("..")
        || name.contains("@{")
        || name.starts_with('-')
        || name.ends_with('.')
        || matches!(name, "HEAD" | "@");
    if bad { Err(Error::BadBranchName(name.to_owned())) } else { Ok(format!("{folder}/{name}")) }
}
