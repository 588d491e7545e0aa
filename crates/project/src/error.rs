//! What can go wrong in finding, locking and configuring a project.

use std::io;
use std::path::{Path, PathBuf};

use crate::DaemonRecord;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("cannot read {}: {source}", path.display())]
    NotText { path: PathBuf, source: octodeck_text::DecodeError },
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("cannot tell where your home folder is")]
    NoHome,
    #[error("{}:{line}: {message}", path.display())]
    SettingsFile { path: PathBuf, line: usize, message: String },
    #[error("{name}: {message}")]
    Variable { name: String, message: String },
    #[error("a daemon already serves this project{}", whereabouts(.0.as_ref()))]
    AlreadyRunning(Option<DaemonRecord>),
    #[error("The daemon did not start.\n{0}")]
    DidNotStart(String),
}

impl Error {
    /// What to do about it.
    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Io { cause, .. } => match cause.kind() {
                io::ErrorKind::StorageFull => "Free some disk space and try again.",
                io::ErrorKind::PermissionDenied => "Check who owns that path, and its mode.",
                _ => return None,
            },
            Self::NotText { path, source } => return Some(source.hint(path)),
            Self::DidNotStart(_) => return None,
            Self::NotAFolder(_) => "Give the project's folder, or any folder inside it.",
            Self::NoHome => "Set HOME to an absolute path.",
            Self::SettingsFile { .. } => "Fix or remove that line. `octodeck doctor` checks the settings.",
            Self::Variable { .. } => "Fix or unset that environment variable.",
            Self::AlreadyRunning(_) => "`octodeck status` shows it, and `octodeck shutdown` ends it.",
        };
        Some(hint.to_owned())
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

fn whereabouts(record: Option<&DaemonRecord>) -> String {
    record.map(|record| format!(", at {} (pid {})", record.url(), record.pid)).unwrap_or_default()
}
