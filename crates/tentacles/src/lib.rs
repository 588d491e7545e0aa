//! Tentacle folders on disk: safe writes and watching.
//!
//! The files are the truth. [`Tentacles`] keeps a reading of each folder, which a watcher renews, and
//! every edit starts from the file as it is at that moment. [`ChecklistFile`] makes the same edits on
//! any path. All calls block.

mod checklist;
mod copy;
mod create;
mod discover;
mod disk;
mod documents;
mod error;
mod folder;
mod notes;
mod octogent;
mod platform;
mod skills;
mod tentacles;
mod watcher;
mod watches;
mod wire;

pub use checklist::{ChecklistFile, Edit, Reopening};
pub use copy::ListCopy;
pub use create::checked_name;
pub use documents::documents_beside;
pub use error::{Error, ErrorKind, Result};
pub use notes::FileContent;
pub use octodeck_todo::Syntax;
pub use tentacles::{Change, Memory, Options, Tentacles};
