use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Sandbox {
    /// The project's folder.
    pub(crate) root: PathBuf,
    pub(crate) home: PathBuf,
    /// Set for every command, the daemon included.
    pub(crate) env: Vec<(String, String)>,
    scratch: Arc<TempDir>,
}

pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Its stdout, given that it succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Its stderr, given that it exited with 1.
    #[track_caller]
    pub(crate) fn failed(self) -> String {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Sandbox {
    /// A repository with one commit on `trunk`, whose agent is `shell`. Its `.octodeck` is not tracked.
    pub(crate) fn new() -> Self {
        Self::without_git().begin()
    }

    /// Another such project of the same user.
    pub(crate) fn neighbour(&self, name: &str) -> Self {
        let (root, home) = (self.root.with_file_name(name), self.home.clone());
        Self { root, home, env: Vec::new(), scratch: self.scratch.clone() }.begin()
    }

    fn begin(self) -> Self {
        self.write("README.md", "# Project\n");
        self.git(&["init", "-q", "-b", "trunk"]);
        self.commit("Begin");
        self
    }

    pub(crate) fn without_git() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let sandbox = Self {
            root: top.join("project"),
            home: top.join("home"),
            env: Vec::new(),
            scratch: scratch.into(),
        };
        fs::create_dir_all(&sandbox.root).unwrap();
        sandbox.write(sandbox.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
        sandbox.write(sandbox.home.join(".config/octodeck/config.toml"), "agent = \"shell\"\n");
        sandbox
    }

    /// A relative path is taken from the project's root.
    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub(crate) fn todo_path(&self, tentacle: &str) -> PathBuf {
        self.root.join(".octodeck/tentacles").join(tentacle).join("todo.md")
    }

    /// Saves a tentacle's list by rename, as a careful editor does.
    pub(crate) fn set_todos(&self, tentacle: &str, content: &str) {
        let path = self.todo_path(tentacle);
        self.write(path.with_extension("tmp"), content);
        fs::rename(path.with_extension("tmp"), path).unwrap();
    }

    #[track_caller]
    pub(crate) fn todos(&self, tentacle: &str) -> String {
        self.read(self.todo_path(tentacle))
    }

    pub(crate) fn configure(&self, toml: &str) {
        self.write(".octodeck/config.toml", toml);
    }

    /// Puts a shell script on the PATH of every command.
    pub(crate) fn program(&self, name: &str, script: &str) {
        let path = self.home.join("bin").join(name);
        // Through a child, since a file that this process has had open for writing may still be open in
        // another test's fork, and could then not be run.
        self.write(path.with_extension("text"), format!("#!/bin/sh\n{script}\n"));
        Outcome::of(Command::new("cp").arg(path.with_extension("text")).arg(&path)).ok();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Any program, in the project and with none of the user's environment but its PATH.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}/bin:{}", self.home.display(), std::env::var("PATH").unwrap());
        command.current_dir(&self.root).stdin(Stdio::null()).env_clear();
        command.env("HOME", &self.home).env("PATH", path).env("SHELL", "/bin/sh").env("LANG", "C.UTF-8");
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("OCTODECK_PORT", "0").envs(self.env.iter().cloned());
        command
    }

    pub(crate) fn octodeck_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_octodeck"));
        command.args(args);
        command
    }

    pub(crate) fn octodeck(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.octodeck_command(args))
    }

    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> String {
        Outcome::of(self.command("git").args(args)).ok().trim_end().to_owned()
    }

    /// Commits every file but those under `.octodeck`.
    pub(crate) fn commit(&self, message: &str) {
        self.git(&["add", "-A", "--", ".", ":!.octodeck"]);
        self.git(&["commit", "-q", "-m", message]);
    }

    pub(crate) fn project(&self) -> octodeck_project::Project {
        octodeck_project::Project::find_with(&self.root, octodeck_project::Homes::under(&self.home)).unwrap()
    }

    /// The folders of the terminals, or of the `commands`, that have holders.
    pub(crate) fn holder_dirs(&self, kind: &str) -> Vec<PathBuf> {
        let projects = fs::read_dir(self.home.join(".local/state/octodeck")).into_iter().flatten().flatten();
        let dirs = projects
            .flat_map(|project| fs::read_dir(project.path().join(kind)).into_iter().flatten().flatten());
        dirs.map(|dir| dir.path()).collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // One that `octodeck run` started is nobody's child.
        if self.root.exists() && self.project().has_daemon() {
            self.octodeck(&["shutdown", "--all"]);
        }
        for dir in ["terminals", "commands"].into_iter().flat_map(|kind| self.holder_dirs(kind)) {
            let _ = octodeck_terminal::kill(&dir);
            octodeck_terminal::clean_up_lost(&dir);
        }
        if std::thread::panicking() && self.root.exists() {
            let log = fs::read_to_string(self.project().state_dir().join("octodeck.log")).unwrap_or_default();
            eprintln!("The daemon's log:\n{log}");
        }
    }
}
