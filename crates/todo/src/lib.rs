//! Checklists as bytes: items, edits and identity, with no I/O.
