//! Why something was refused, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use octodeck_text::DecodeError;
use octodeck_todo::EditError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    BadInput,
    NotFound,
    /// The state of a file stands in the way.
    Conflict,
    Precondition,
    TooLarge,
    Io,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("There is no tentacle {0:?}.")]
    NoTentacle(String),
    #[error("The project's folder {} is gone.", .0.display())]
    ProjectGone(PathBuf),
    #[error("There is no item {index}: {}.", numbering(*total))]
    NoItemAt { index: usize, total: usize },
    #[error("That item is no longer in the list.")]
    ItemGone,
    #[error("That item was reworded meanwhile.")]
    Reworded,
    #[error("No item is named.")]
    NoSelector,
    #[error("That delete can no longer be undone.")]
    NoUndo,
    #[error("There is no file {}.", .0.display())]
    NoFile(PathBuf),
    #[error("{} is a link to a file that does not exist.", .0.display())]
    DanglingLink(PathBuf),
    #[error("Cannot change the list: {0}.")]
    Edit(#[from] EditError),
    #[error("That cannot be a {what}: {why}.")]
    BadName { what: &'static str, why: &'static str },
    #[error("The tentacle {0:?} already exists.")]
    Exists(String),
    #[error("{} is outside the project and is not a markdown file.", .0.display())]
    NotLinkable(PathBuf),
    #[error("Cannot read {}: {source}.", path.display())]
    NotText { path: PathBuf, source: DecodeError },
    #[error("{} has an unresolved git conflict at line {line}.", path.display())]
    GitConflict { path: PathBuf, line: usize },
    #[error("The new content is not text: {0}.")]
    ContentNotText(DecodeError),
    #[error("{} is not a regular file.", .0.display())]
    NotAFile(PathBuf),
    #[error("{} is over the limit of 8 MiB.", .0.display())]
    TooLarge(PathBuf),
    #[error("That change would take {} over the limit of 8 MiB.", .0.display())]
    WouldBeTooLarge(PathBuf),
    #[error("{} is over the limit of 100,000 items.", .0.display())]
    TooManyItems(PathBuf),
    #[error("{} is read-only.", .0.display())]
    ReadOnly(PathBuf),
    #[error("{} has changed since it was read.", .0.display())]
    Stale(PathBuf),
    #[error("{} exists, and the request does not say which version it replaces.", .0.display())]
    NoVersion(PathBuf),
    #[error("Another program keeps changing or locking {}.", .0.display())]
    Busy(PathBuf),
    #[error("Cannot {action} {}: {cause}.", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

fn numbering(total: usize) -> String {
    match total {
        0 => "the list is empty".to_owned(),
        1 => "the list has only item 0".to_owned(),
        _ => format!("the list has items 0 to {}", total - 1),
    }
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }

    pub fn kind(&self) -> ErrorKind {
        self.describe().0
    }

    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        self.describe().1
    }

    pub fn hint(&self) -> Option<String> {
        match self {
            Self::NotText { path, source } => Some(source.hint(path)),
            _ => Some(self.describe().2.to_owned()).filter(|hint| !hint.is_empty()),
        }
    }

    fn describe(&self) -> (ErrorKind, &'static str, &'static str) {
        use ErrorKind::{BadInput, Conflict, Io, NotFound, Precondition, TooLarge};
        match self {
            Self::NoTentacle(_) => {
                (NotFound, "tentacle_not_found", "`octodeck tentacle list` shows the tentacles.")
            }
            Self::NoItemAt { .. } | Self::ItemGone | Self::Edit(EditError::NoSuchItem(_)) => {
                (NotFound, "item_not_found", "`octodeck todo list` shows the items and their numbers.")
            }
            Self::ProjectGone(_) => (Conflict, "project_gone", "Put it back; work goes on from there."),
            Self::Reworded => (Precondition, "item_changed", "Make the change to its new text."),
            Self::NoSelector => (BadInput, "item_required", "Send `itemId` or `itemIndex`."),
            Self::NoUndo => (NotFound, "undo_not_found", "Add the item again."),
            Self::NoFile(_) => (NotFound, "file_not_found", ""),
            Self::DanglingLink(_) => (Conflict, "dangling_link", "Bring that file back, or remove the link."),
            Self::Edit(EditError::TooLong(_)) => {
                (BadInput, "text_too_long", "Put the details in a file, and name it in the item.")
            }
            Self::Edit(EditError::Unclosed { .. } | EditError::Disturbs) => {
                (Conflict, "edit_not_safe", "Make this change in an editor.")
            }
            Self::Edit(EditError::IntoItself) => (BadInput, "invalid_move", ""),
            Self::Edit(EditError::Blank | EditError::Nul) | Self::ContentNotText(_) => {
                (BadInput, "invalid_text", "")
            }
            Self::BadName { .. } => (BadInput, "invalid_name", ""),
            // Octogent's scripts expect 400 here.
            Self::Exists(_) => (BadInput, "tentacle_exists", "Choose another name."),
            Self::NotLinkable(_) => (BadInput, "not_linkable", "Name a checklist inside the project."),
            Self::NotText { .. } => (Conflict, "file_not_text", ""),
            Self::GitConflict { .. } => {
                (Conflict, "git_conflict", "Keep each item once, ticked if its work is in the result.")
            }
            Self::NotAFile(_) => (Conflict, "not_a_file", ""),
            Self::TooLarge(_)
            | Self::WouldBeTooLarge(_)
            | Self::TooManyItems(_)
            | Self::Edit(EditError::TooManyItems) => {
                (TooLarge, "file_too_large", "Move finished items to another file.")
            }
            Self::ReadOnly(_) => (Conflict, "file_read_only", "Make it writable, then try again."),
            Self::Stale(_) => {
                (Precondition, "file_changed", "Read it again, and make the change to that version.")
            }
            Self::NoVersion(_) => (Precondition, "if_match_required", "Send the file's ETag as If-Match."),
            Self::Busy(_) => (Conflict, "file_busy", "Try again when it has finished."),
            Self::Io { cause, .. } => match cause.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    (Io, "disk_full", "Free some space, then try again.")
                }
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    (Conflict, "permission_denied", "Check its owner and permissions.")
                }
                _ => (Io, "io_error", ""),
            },
        }
    }
}
