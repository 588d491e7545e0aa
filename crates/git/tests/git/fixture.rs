//! A scratch repository with one commit on the branch `trunk`.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use octodeck_git::{Advance, Candidate, Change, Message, Pinned, Repo, Result, Site, Staged, Staging, Tick};
use tempfile::TempDir;

pub(crate) const MESSAGE: Message =
    Message { subject: "Do the item", body: None, trailers: &[("Octodeck-Run", "r1")] };
pub(crate) const LIMIT: Duration = Duration::from_secs(120);

pub(crate) struct Fixture {
    pub(crate) repo: Repo,
    pub(crate) home: PathBuf,
    pub(crate) scratch: PathBuf,
    /// Where each run began.
    starts: Mutex<HashMap<String, String>>,
    _folder: TempDir,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::made_with(&[])
    }

    /// `options` are for `git init`.
    pub(crate) fn made_with(options: &[&str]) -> Self {
        let fixture = Self::unborn_with(options);
        write(&fixture.home, ".gitignore", ".env\ncache/\n");
        write(&fixture.home, "todo.md", "- [ ] one\n- [ ] two\n");
        write(&fixture.home, "b.txt", "b\n");
        commit(&fixture.home, "a.txt", "a\n");
        fixture
    }

    pub(crate) fn unborn() -> Self {
        Self::unborn_with(&[])
    }

    fn unborn_with(options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scratch = folder.path().canonicalize().unwrap();
        git(&scratch, &[&["init", "--initial-branch=trunk", "my project"], options].concat());
        let home = scratch.join("my project");
        // An empty name hides any identity in the settings of whoever runs the tests.
        git(&home, &["config", "user.name", ""]);
        Self { repo: open(&home), home, scratch, starts: Mutex::default(), _folder: folder }
    }

    pub(crate) fn tip(&self) -> String {
        self.repo.tip("trunk").unwrap()
    }

    /// A worktree whose `setup` did nothing.
    pub(crate) fn worktree(&self, name: &str) -> PathBuf {
        self.set_up(name, "")
    }

    pub(crate) fn set_up(&self, name: &str, setup: &str) -> PathBuf {
        let path = self.with_site(name, |site| {
            self.repo.add_worktree(site.worktree, site.branch, &self.start(name)).unwrap();
            site.worktree.to_owned()
        });
        if !setup.is_empty() {
            self.sh(&path, setup);
        }
        self.repo.note_set_up(&path).unwrap();
        path
    }

    pub(crate) fn start(&self, name: &str) -> String {
        self.starts.lock().unwrap().entry(name.to_owned()).or_insert_with(|| self.tip()).clone()
    }

    pub(crate) fn with_site<T>(&self, name: &str, act: impl FnOnce(&Site) -> T) -> T {
        let (worktree, branch) = (self.scratch.join("worktrees").join(name), format!("octodeck/{name}"));
        act(&Site { worktree: &worktree, branch: &branch, base: "trunk" })
    }

    pub(crate) fn try_pin(&self, name: &str) -> Result<Pinned> {
        self.with_site(name, |site| self.repo.pin(site, &self.start(name), &MESSAGE, LIMIT))
    }

    #[track_caller]
    pub(crate) fn pin(&self, name: &str) -> Change {
        self.try_pin(name).unwrap().change
    }

    /// A pinned change that writes `files`, in a new worktree.
    pub(crate) fn work(&self, name: &str, files: &[(&str, &str)]) -> Change {
        let path = self.worktree(name);
        for (file, text) in files {
            write(&path, file, text);
        }
        self.pin(name)
    }

    pub(crate) fn changed(&self, change: &Change) -> Vec<String> {
        let diff = self.repo.diff(&change.start, &change.commit, &[]).unwrap();
        diff.files.into_iter().map(|file| file.path).collect()
    }

    pub(crate) fn checklists(&self) -> [PathBuf; 2] {
        [self.home.join("todo.md"), self.scratch.join("outside.md")]
    }

    pub(crate) fn try_stage(&self, change: &Change, tick: Option<&Tick>) -> Result<Staged> {
        let (onto, checklists) = (&self.tip(), &self.checklists());
        self.repo.stage(&Staging { onto, change, checklists, tick, message: "Staged", signs: true })
    }

    #[track_caller]
    pub(crate) fn candidate(&self, change: &Change, tick: Option<&Tick>) -> Candidate {
        match self.try_stage(change, tick).unwrap() {
            Staged::Commit(candidate) => candidate,
            other => panic!("expected a commit, got {other:?}"),
        }
    }

    #[track_caller]
    pub(crate) fn stage(&self, change: &Change) -> String {
        self.candidate(change, None).commit
    }

    #[track_caller]
    pub(crate) fn land(&self, change: &Change, tick: Option<&Tick>) -> String {
        let Candidate { parent, commit, .. } = self.candidate(change, tick);
        assert_eq!(self.repo.advance("trunk", &parent, &commit, tick).unwrap(), Advance::Moved);
        commit
    }

    pub(crate) fn catch_up(&self, name: &str) -> String {
        let (start, lists) = (self.start(name), self.checklists());
        self.with_site(name, |site| self.repo.catch_up(site, &start, &self.tip(), &lists).unwrap())
    }

    pub(crate) fn remove(&self, name: &str, landed: Option<&Change>) -> Option<String> {
        let start = self.start(name);
        self.with_site(name, |site| self.repo.remove_worktree(site, Some(&start), landed, name).unwrap())
    }

    /// Runs a script as a worker would, in the environment that a worker gets.
    pub(crate) fn try_sh(&self, worktree: &Path, script: &str) -> Output {
        let environment = self.repo.environment_for(Some(worktree));
        let mut command = Command::new("sh");
        for name in environment.remove {
            command.env_remove(name);
        }
        command.args(["-ec", script]).current_dir(worktree).envs(environment.set);
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Worker")
                .env(format!("GIT_{role}_EMAIL"), "w@example.com");
        }
        command.output().unwrap()
    }

    #[track_caller]
    pub(crate) fn sh(&self, worktree: &Path, script: &str) -> String {
        let output = self.try_sh(worktree, script);
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// Makes git run `script` before it checks out `file`.
    pub(crate) fn on_checkout_of(&self, file: &str, script: &str) {
        let filter = self.scratch.join("smudge");
        program(&filter, &format!("{script}\ncat"));
        write(&self.home, ".git/info/attributes", &format!("{file} filter=slow\n"));
        git(&self.home, &["config", "filter.slow.smudge", &format!("exec '{}'", filter.display())]);
    }

    pub(crate) fn status(&self) -> String {
        git(&self.home, &["status", "--porcelain"])
    }

    pub(crate) fn show(&self, commit: &str, file: &str) -> String {
        git(&self.home, &["show", &format!("{commit}:{file}")])
    }

    pub(crate) fn files_in(&self, commit: &str) -> Vec<String> {
        let listed = git(&self.home, &["ls-tree", "-r", "--name-only", commit]);
        listed.lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub(crate) fn assert_nothing_left(&self) {
        assert_eq!(git(&self.home, &["worktree", "list"]).lines().count(), 1);
        assert_eq!(git(&self.home, &["branch", "--list", "octodeck/*"]), "");
        assert_eq!(fs::read_dir(self.scratch.join("worktrees")).map_or(0, Iterator::count), 0);
    }
}

pub(crate) fn open(home: &Path) -> Repo {
    Repo::open(home).unwrap().unwrap().with_store(&home.with_file_name("our state")).unwrap()
}

pub(crate) fn program(path: &Path, script: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
pub(crate) fn wait_for(path: &Path) {
    let began = Instant::now();
    while !path.exists() {
        assert!(began.elapsed() < LIMIT, "{} never appeared", path.display());
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A lock file as a git that was killed a while ago leaves it.
pub(crate) fn stale_lock(path: &Path) {
    let long_ago = std::time::SystemTime::now() - Duration::from_secs(60);
    fs::File::create(path).unwrap().set_modified(long_ago).unwrap();
}

/// Ticks the item "one".
pub(crate) fn tick_one(text: &[u8]) -> Option<Vec<u8>> {
    let text = std::str::from_utf8(text).ok().filter(|text| text.contains("[ ] one"))?;
    Some(text.replace("[ ] one", "[x] one").into_bytes())
}

pub(crate) fn init(dir: &Path) -> PathBuf {
    fs::create_dir_all(dir).unwrap();
    git(dir, &["init", "--initial-branch=trunk"]);
    dir.to_owned()
}

pub(crate) fn git_command(dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(args);
    command
}

#[track_caller]
pub(crate) fn git(dir: &Path, args: &[&str]) -> String {
    let output = git_command(dir, args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

pub(crate) fn write(dir: &Path, file: &str, text: &str) {
    let path = dir.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub(crate) fn read(dir: &Path, file: &str) -> String {
    fs::read_to_string(dir.join(file)).unwrap()
}

pub(crate) fn commit(dir: &Path, file: &str, text: &str) -> String {
    write(dir, file, text);
    git(dir, &["add", "--all"]);
    git(dir, &["commit", "--message", "Change a file"]);
    git(dir, &["rev-parse", "HEAD"])
}
