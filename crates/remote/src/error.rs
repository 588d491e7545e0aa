//! Failures, sorted by what should happen next.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Trying again may help.
    #[error("{0}")]
    Unreachable(String),
    /// The far workspace or its program is gone. A new one may do better.
    #[error("{0}")]
    Lost(String),
    /// A person must put something right first.
    #[error("{message}")]
    Refused { message: String, hint: &'static str },
    /// The outpost could not do what it was asked.
    #[error("on the runner: {0}")]
    Far(String),
    #[error(transparent)]
    Git(#[from] octodeck_git::Error),
    #[error(transparent)]
    Terminal(#[from] octodeck_terminal::Error),
    #[error(transparent)]
    Agent(#[from] octodeck_agents::Error),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Unreachable(_) => Some("Check the network, and the runner's settings."),
            Self::Refused { hint, .. } => Some(hint),
            Self::Git(error) => error.hint(),
            Self::Terminal(error) => error.hint(),
            Self::Lost(_) | Self::Far(_) | Self::Agent(_) | Self::Io { .. } => None,
        }
    }

    pub(crate) fn refused(message: impl Into<String>, hint: &'static str) -> Self {
        Self::Refused { message: message.into(), hint }
    }

    pub(crate) fn link_broke() -> Self {
        Self::Unreachable("the link was cut".to_owned())
    }
}

/// Names the path of a failed file operation.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.as_ref().to_owned(), cause: cause.into() })
    }
}
