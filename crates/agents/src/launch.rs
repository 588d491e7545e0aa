//! What goes into starting an agent, and the command line that comes out.

use std::path::{Path, PathBuf};

use octodeck_api::Role;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Result, TerminalFolder};

/// Linux refuses a single argument of 128 KiB.
pub(crate) const MAX_ARGUMENT_BYTES: usize = 120_000;
/// Holds a longer prompt, for the agent to read.
const TASK_DIR: &str = "task";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Permissions {
    /// The agent asks as it usually does.
    #[default]
    Ask,
    /// It edits files in its workspace without asking.
    Edits,
    /// It never asks.
    All,
}

#[derive(Debug, Clone, Copy)]
pub struct Launch<'a> {
    pub folder: &'a TerminalFolder,
    /// The `octodeck` binary, for hooks and tools.
    pub exe: &'a Path,
    pub cwd: &'a Path,
    pub tentacle_dir: Option<&'a Path>,
    /// In a worktree: the repository's git folder and the worktree's own, which a commit writes to.
    pub git_dirs: &'a [PathBuf],
    /// In a worktree: the project's own folder, whose trust the worktree inherits.
    pub project_root: Option<&'a Path>,
    pub is_sandboxed: bool,
    pub prompt: Option<&'a str>,
    /// In place of `prompt`, should the conversation to resume turn out to be gone.
    pub whole_prompt: Option<&'a str>,
    /// A file that holds `prompt`.
    pub prompt_file: Option<&'a Path>,
    pub item_text: Option<&'a str>,
    pub role: Role,
    pub permissions: Permissions,
    /// The id from the terminal's last [`Event::Session`](crate::Event::Session), to continue that conversation.
    pub resume: Option<&'a str>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Program {
    pub argv: Vec<String>,
    /// To set on top of the terminal's environment.
    pub env: Vec<(String, String)>,
    pub env_remove: Vec<String>,
}

impl Program {
    pub(crate) fn new<S: Into<String>>(argv: impl IntoIterator<Item = S>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub(crate) fn args<S: Into<String>>(&mut self, args: impl IntoIterator<Item = S>) {
        self.argv.extend(args.into_iter().map(Into::into));
    }

    pub(crate) fn has_option(&self, flags: &[&str]) -> bool {
        flags.iter().any(|flag| self.position_of(flag).is_some())
    }

    /// Removes `--flag value` or `--flag=value`, and gives the value.
    pub(crate) fn take_option(&mut self, flag: &str) -> Option<String> {
        let index = self.position_of(flag)?;
        match self.argv.remove(index).split_once('=') {
            Some((_, value)) => Some(value.to_owned()),
            None => (index < self.argv.len()).then(|| self.argv.remove(index)),
        }
    }

    fn position_of(&self, flag: &str) -> Option<usize> {
        self.argv.iter().position(|argument| argument.split('=').next() == Some(flag))
    }
}

impl Launch<'_> {
    /// The folders outside its workspace that the agent may read unasked.
    pub(crate) fn readable_dirs(&self) -> impl Iterator<Item = PathBuf> {
        let task_dir = Some(self.folder.dir().join(TASK_DIR)).filter(|_| self.has_long_prompt());
        let documents = Some(self.folder.documents_dir()).filter(|dir| dir.is_dir());
        self.tentacle_dir.map(Path::to_owned).into_iter().chain(task_dir).chain(documents)
    }

    fn has_long_prompt(&self) -> bool {
        self.prompt.is_some_and(|prompt| prompt.len() > MAX_ARGUMENT_BYTES)
    }

    /// The prompt as one argument that no agent takes for a subcommand, a `/` command or a `!` command.
    pub(crate) fn prompt_argument(&self) -> Result<Option<String>> {
        let Some(prompt) = self.prompt.filter(|prompt| !prompt.trim().is_empty()) else { return Ok(None) };
        let prompt = prompt.replace('\0', "");
        if self.has_long_prompt() {
            let dir = self.folder.dir().join(TASK_DIR);
            std::fs::create_dir_all(&dir).at(&dir)?;
            let file = self.folder.write(&format!("{TASK_DIR}/task.md"), prompt.as_bytes())?;
            return Ok(Some(format!("Task: read all of {} and do what it says.", file.display())));
        }
        Ok(as_prose(&prompt))
    }
}

/// `None` for a blank prompt.
pub(crate) fn as_prose(prompt: &str) -> Option<String> {
    let is_prose = prompt.starts_with(char::is_alphanumeric) && prompt.trim().contains(' ');
    (!prompt.trim().is_empty()).then(|| if is_prose { prompt.to_owned() } else { format!("Task: {prompt}") })
}

/// A folder and those above it, up to the top of its repository.
pub(crate) fn up_to_top(dir: &Path) -> impl Iterator<Item = &Path> {
    let below_top = dir.ancestors().position(|above| above.join(".git").exists()).unwrap_or(0);
    dir.ancestors().take(below_top + 1)
}
