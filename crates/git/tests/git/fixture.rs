//! A scratch repository with one commit on the branch `trunk`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use octodeck_git::{Repo, Squash};
use tempfile::TempDir;

pub(crate) struct Fixture {
    pub(crate) repo: Repo,
    pub(crate) home: PathBuf,
    pub(crate) scratch: PathBuf,
    _folder: TempDir,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        let fixture = Self::unborn();
        write(&fixture.home, ".gitignore", ".env\ncache/\n");
        write(&fixture.home, "todo.md", "- [ ] one\n- [ ] two\n");
        write(&fixture.home, "b.txt", "b\n");
        commit(&fixture.home, "a.txt", "a\n");
        fixture
    }

    pub(crate) fn unborn() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scratch = folder.path().canonicalize().unwrap();
        let home = init(&scratch.join("my project"));
        // An empty name hides any identity in the settings of whoever runs the tests.
        git(&home, &["config", "user.name", ""]);
        Self { repo: Repo::open(&home).unwrap().unwrap(), home, scratch, _folder: folder }
    }

    pub(crate) fn tip(&self) -> String {
        self.repo.tip("trunk").unwrap()
    }

    pub(crate) fn worktree(&self, name: &str) -> PathBuf {
        let path = self.scratch.join("worktrees").join(name);
        self.repo.add_worktree(&path, &format!("octodeck/{name}"), &self.tip()).unwrap();
        path
    }

    /// A pinned commit that writes `files`, in a new worktree.
    pub(crate) fn work(&self, name: &str, files: &[(&str, &str)]) -> String {
        let path = self.worktree(name);
        for (file, text) in files {
            write(&path, file, text);
        }
        self.repo.pin(&path, name).unwrap()
    }

    pub(crate) fn checklists(&self) -> [PathBuf; 2] {
        [self.home.join("todo.md"), self.scratch.join("outside.md")]
    }

    pub(crate) fn squash(&self, work: &str) -> String {
        match self.repo.squash(&self.tip(), work, &self.checklists(), "Squashed").unwrap() {
            Squash::Commit(commit) => commit,
            other => panic!("expected a commit, got {other:?}"),
        }
    }

    pub(crate) fn remove(&self, name: &str, merged: Option<&str>) -> Option<String> {
        let path = self.scratch.join("worktrees").join(name);
        self.repo.remove_worktree(&path, &format!("octodeck/{name}"), merged, name).unwrap()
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
