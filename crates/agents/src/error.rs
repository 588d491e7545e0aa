//! What can go wrong around an agent.

use std::io;
use std::path::{Path, PathBuf};

use crate::PlanError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("There is no agent named {name:?}.")]
    UnknownAgent { name: String, known: Vec<String> },
    #[error("The agent {name} needs the program {program:?}, which was not found.")]
    MissingProgram { name: String, program: String, package: Option<&'static str> },
    #[error("No coding agent was found on PATH.")]
    NoAgent,
    #[error("The agent {name} has an empty command.")]
    EmptyCommand { name: String },
    #[error("The agent {name} extends itself, directly or through others.")]
    ExtendsItself { name: String },
    #[error("The shell agent cannot take this item, because it names no command.")]
    NoShellCommand,
    #[error("The prompt is too long to pass to {name} as an argument.")]
    PromptTooLong { name: String },
    #[error("Gemini CLI does not have Octodeck's extension.")]
    GeminiNotLinked,
    #[error("Could not link the Gemini CLI extension: {0}")]
    GeminiLink(String),
    #[error("This folder holds no agent to start.")]
    NoAcpOrder,
    /// Why an agent that speaks the Agent Client Protocol cannot go on.
    #[error("{0}")]
    Breakdown(String),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Terminal(#[from] octodeck_terminal::Error),
    #[error("Could not use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl Error {
    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownAgent { .. } | Self::ExtendsItself { .. } => "unknown_agent",
            Self::MissingProgram { .. } | Self::NoAgent | Self::EmptyCommand { .. } => "agent_missing",
            Self::NoShellCommand => "no_shell_command",
            Self::PromptTooLong { .. } => "prompt_too_long",
            Self::GeminiNotLinked | Self::GeminiLink(_) => "gemini_not_linked",
            Self::NoAcpOrder | Self::Breakdown(_) => "agent_failed",
            Self::Plan(_) => "bad_plan",
            Self::Terminal(_) | Self::Io { .. } => "io",
        }
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::UnknownAgent { known, .. } => {
                format!("Use one of {}, or add an [agents.NAME] table to config.toml.", known.join(", "))
            }
            Self::MissingProgram { package: Some(package), .. } => {
                format!("Install it with `npm install -g {package}`, or choose another agent.")
            }
            Self::MissingProgram { name, .. } | Self::EmptyCommand { name } => {
                format!("Check `command` or `acp` under [agents.{name}] in config.toml.")
            }
            Self::ExtendsItself { name } => format!("Check `extends` under [agents.{name}] in config.toml."),
            Self::NoAgent => {
                "Install one, such as Claude Code, Codex, OpenCode or Gemini CLI, or choose the agent `shell`.".into()
            }
            Self::NoShellCommand => {
                "Add a code span that starts with `$ `, as in: - [ ] Format `$ cargo fmt`".into()
            }
            Self::PromptTooLong { .. } => "Use {prompt_file} in place of {prompt} in its command.".into(),
            Self::GeminiNotLinked => "Run `octodeck init --gemini` once.".into(),
            _ => return None,
        })
    }
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source })
    }
}
