//! The SQLite file that the state is saved to, the notes that stand in for it when it is lost, and the archive.

mod archive;
mod database;
mod format_1;
mod history;
mod launch_notes;
mod schema;

pub(crate) use archive::{Archive, Entry};
pub(crate) use database::Store;
pub(crate) use format_1::Upgrade;
pub(crate) use history::Merge;
pub use history::RunQuery;
pub(crate) use launch_notes::{LaunchNote, adopt_unknown_terminals};
