//! What can go wrong with the prompt library.

use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} cannot be a prompt's name")]
    BadName(String),
    #[error("there is no prompt named {0:?}")]
    NotFound(String),
    #[error("there is no prompt of your own named {0:?}")]
    NotOwn(String),
    #[error("the prompt {name:?} is Octogent's, and its files are never changed")]
    Inherited { name: String, path: PathBuf },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("cannot read {}: {source}", path.display())]
    NotText { path: PathBuf, source: octodeck_text::DecodeError },
}

impl Error {
    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadName(_) => "bad_prompt_name",
            Self::NotFound(_) | Self::NotOwn(_) => "prompt_not_found",
            Self::Inherited { .. } => "prompt_read_only",
            Self::NotText { .. } => "file_not_text",
            Self::Io { .. } => "prompt_file_error",
        }
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::BadName(_) => {
                "Use up to 100 letters, digits, `_`, `.` and `-`, starting with a letter, digit or `_`."
                    .into()
            }
            Self::NotFound(_) => "GET /api/prompts lists the names.".into(),
            Self::NotOwn(_) => "A built-in prompt can be overridden, but not deleted.".into(),
            Self::Inherited { path, .. } => format!("Override it, or remove {} yourself.", path.display()),
            Self::NotText { path, source } => source.hint(path),
            Self::Io { .. } => return None,
        })
    }
}
