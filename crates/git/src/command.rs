//! The one place where git is started.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::At;
use crate::{Error, Result, limit, locks};

/// Settings that would make git run other programs, do more than asked or change its output.
const OVERRIDES: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.useReplaceRefs=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.warnAmbiguousRefs=false",
    "color.ui=false",
    "diff.suppressBlankEmpty=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
];

/// Inherited from a git hook or alias, these would point git at other files.
pub(crate) const FOREIGN_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_AUTHOR_DATE",
    "GIT_REFLOG_ACTION",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
];

/// Who commits when git knows no user.
pub(crate) const ANONYMOUS: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Octodeck"),
    ("GIT_AUTHOR_EMAIL", "octodeck@localhost"),
    ("GIT_COMMITTER_NAME", "Octodeck"),
    ("GIT_COMMITTER_EMAIL", "octodeck@localhost"),
];

const LOCK_RETRY: Duration = Duration::from_millis(25);

pub(crate) struct Git {
    command: Command,
    dir: PathBuf,
    verb: &'static str,
    input: Option<Vec<u8>>,
    guard: Option<File>,
}

impl Git {
    /// `words` is the fixed part of the command line, split at spaces.
    pub(crate) fn new(dir: &Path, words: &'static str) -> Self {
        Self::through(Path::new("git"), dir, words)
    }

    /// With another program in place of git.
    pub(crate) fn through(program: &Path, dir: &Path, words: &'static str) -> Self {
        Self::with_settings(program, dir, OVERRIDES, words)
    }

    /// A shell script of several gits, which `runner` runs. The first argument is its `$0`.
    pub(crate) fn script(runner: &Path, dir: &Path, script: &'static str) -> Self {
        let mut command = Command::new(runner);
        unattended(&mut command).args(["sh", "-c", script]).current_dir(dir);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, dir: dir.to_owned(), verb: "script", input: None, guard: None }
    }

    /// For reading the settings that [`Git::new`] overrides.
    pub(crate) fn plain(dir: &Path, words: &'static str) -> Self {
        Self::with_settings(Path::new("git"), dir, &[], words)
    }

    fn with_settings(program: &Path, dir: &Path, settings: &[&str], words: &'static str) -> Self {
        let mut command = Command::new(program);
        command.arg("-C").arg(dir);
        for setting in settings {
            command.args(["-c", setting]);
        }
        unattended(&mut command).args(words.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped());
        let verb =
            words.split(' ').find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(words);
        Self { command, dir: dir.to_owned(), verb, input: None, guard: None }
    }

    pub(crate) fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn index(mut self, file: Option<&Path>) -> Self {
        self.command.envs(file.map(|file| ("GIT_INDEX_FILE", file)));
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Like `-c`, after the words have been given.
    pub(crate) fn setting(self, key: &str, value: &str) -> Self {
        const VARIABLE: &str = "GIT_CONFIG_PARAMETERS";
        let earlier = self.command.get_envs().find_map(|(name, value)| value.filter(|_| name == VARIABLE));
        let earlier = earlier.unwrap_or_default().to_string_lossy();
        let all = format!("{earlier} '{key}={}'", value.replace('\'', r"'\''"));
        self.env(VARIABLE, all.trim_start())
    }

    /// Makes git hold `guard` for as long as it lives, should it outlive us. Not for use with input.
    pub(crate) fn holding(mut self, guard: &locks::Guard) -> Result<Self> {
        self.guard = Some(guard.share().at(&self.dir)?);
        Ok(self)
    }

    /// Keeps git from using a repository further up, should this one's `.git` be deleted.
    pub(crate) fn only_here(mut self) -> Self {
        self.command.envs(self.dir.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)));
        self
    }

    /// For a sandbox, which cannot start in our own folder.
    pub(crate) fn in_own_dir(mut self) -> Self {
        self.command.current_dir(&self.dir);
        self
    }

    pub(crate) fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Passes paths on standard input, for a command given `-z`.
    pub(crate) fn input_paths(self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.input(join_paths(paths))
    }

    pub(crate) fn anonymous(mut self) -> Self {
        self.command.envs(ANONYMOUS);
        self
    }

    /// Runs a command that makes a commit: as the user, or as Octodeck if git knows no user.
    pub(crate) fn commit(mut self) -> Result<String> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(first_line(&output.stdout));
        }
        if knows_user(&self.dir)? {
            return Err(self.failure(&output));
        }
        self.anonymous().line()
    }

    /// Runs a command that waits for other programs. `None` if it had to be killed.
    pub(crate) fn run_within(mut self, limit: Duration) -> Result<Option<Vec<u8>>> {
        // Or gpg would ask for a passphrase on the terminal that started the daemon.
        self.command.env_remove("GPG_TTY");
        let input = self.input.as_deref().unwrap_or_default();
        match limit::capture(&mut self.command, input, limit).at(&self.dir)? {
            Some(output) if !output.status.success() => Err(self.failure(&output)),
            output => Ok(output.map(|output| output.stdout)),
        }
    }

    pub(crate) fn run(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    pub(crate) fn line(self) -> Result<String> {
        Ok(first_line(&self.run()?))
    }

    /// Runs a command whose exit code 1 means "no".
    pub(crate) fn ask(mut self) -> Result<(bool, Vec<u8>)> {
        let output = self.output()?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok((code == 0, output.stdout)),
            _ => Err(self.failure(&output)),
        }
    }

    /// Runs to the end whatever the exit code, waiting a little for locks that others hold.
    pub(crate) fn output(&mut self) -> Result<Output> {
        let deadline = Instant::now() + locks::PATIENCE;
        loop {
            let output = self.output_once()?;
            // A git that was killed has given no answer, not the answer "no".
            if output.status.code().is_none() {
                return Err(self.failure(&output));
            }
            let Some(lock) = locks::that_stopped(&output) else { return Ok(output) };
            if !locks::break_if_ours(&lock) && Instant::now() > deadline {
                return Ok(output);
            }
            thread::sleep(LOCK_RETRY);
        }
    }

    fn output_once(&mut self) -> Result<Output> {
        let stdin = match (&self.input, &self.guard) {
            (Some(_), _) => Stdio::piped(),
            (None, Some(guard)) => guard.try_clone().at(&self.dir)?.into(),
            (None, None) => Stdio::null(),
        };
        let mut child = self.command.stdin(stdin).spawn().map_err(Error::NotInstalled)?;
        let feed = child.stdin.take().zip(self.input.as_deref());
        thread::scope(|scope| {
            if let Some((mut stdin, input)) = feed {
                // A git that stops reading has failed, and its own message says why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })
        .map_err(|cause| Error::Io { path: self.dir.clone(), cause })
    }

    /// Starts a command whose input and output the caller handles as streams.
    pub(crate) fn spawn(mut self) -> Result<Child> {
        let command = self.command.stdin(Stdio::piped()).stderr(Stdio::null());
        command.spawn().map_err(Error::NotInstalled)
    }

    pub(crate) fn failure(&self, output: &Output) -> Error {
        let was_killed = output.status.code().is_none();
        let said = if output.stderr.is_empty() && !was_killed { &output.stdout } else { &output.stderr };
        let message = match String::from_utf8_lossy(said).trim() {
            "" => output.status.to_string(),
            text => text.trim_start_matches("fatal: ").to_owned(),
        };
        Error::Failed { command: self.verb.to_owned(), message }
    }
}

pub(crate) fn knows_user(dir: &Path) -> Result<bool> {
    Ok(Git::new(dir, "var GIT_COMMITTER_IDENT").output()?.status.success()
        && Git::new(dir, "var GIT_AUTHOR_IDENT").output()?.status.success())
}

/// Keeps git, or a program that starts it, from prompting and from following foreign variables.
pub(crate) fn unattended(command: &mut Command) -> &mut Command {
    for name in FOREIGN_VARIABLES {
        command.env_remove(name);
    }
    command.envs([
        ("LC_ALL", "C"),
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_EDITOR", "true"),
        ("GIT_ASKPASS", "false"),
        ("SSH_ASKPASS", "false"),
        ("SSH_ASKPASS_REQUIRE", "force"),
    ]);
    // Ctrl-C on the daemon must not stop git halfway through the user's checkout.
    command.process_group(0)
}

pub(crate) fn first_line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).lines().next().unwrap_or_default().to_owned()
}

/// The fields of output that was asked for with `-z`.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub(crate) fn join_paths(paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<u8> {
    let mut joined = Vec::new();
    for path in paths {
        joined.extend(path.as_ref().as_os_str().as_bytes());
        joined.push(0);
    }
    joined
}

pub(crate) fn names(paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<String> {
    paths.into_iter().map(|path| path.as_ref().display().to_string()).collect()
}
