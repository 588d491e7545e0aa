//! Checklists as bytes: items, edits and identity, with no I/O.
//!
//! [`Checklist::parse`] reads any text into items and warnings. An edit splices that text and parses
//! the result, so that one which would disturb another item is refused. [`Identities`] follows items
//! from one version of a list to the next, since nothing is written into the file to mark them.

mod annotations;
mod appending;
mod blocks;
mod checkbox;
mod checklist;
mod dependencies;
mod edit;
mod hash;
mod identity;
mod lines;
mod mentions;
mod numbering;
mod parse;
mod quoting;
mod rearrange;
mod removal;
mod rewording;
mod steps;
mod subject;
mod typed;
mod wrapping;

pub use annotations::{is_marked_parallel, leading_label, shell_command};
pub use blocks::title_and_description;
pub use checkbox::{Mark, open_work_in};
pub use checklist::{Checklist, Divider, Heading, Item, Step, StrayLine, Syntax, Warning};
pub use edit::{EditError, Edited};
pub use hash::fingerprint;
pub use identity::Identities;
pub use lines::line_ending;
pub use parse::ParseError;
pub use quoting::{imported_from, issue_reference, quoted_issue};
pub use removal::Removal;
pub use subject::without_annotations;

/// The longest text that can be added as an item, in characters.
pub const MAX_TEXT_CHARS: usize = 10_000;
