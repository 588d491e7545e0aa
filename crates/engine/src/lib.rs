//! The daemon's work, with no HTTP in it: `octodeck_core` decides, and this crate does.
//!
//! One loop owns the core's state. It takes an input, saves, publishes, and starts the effects that are
//! wanted, whose outcomes are inputs again. Everyone else reads the state that was last published.
//!
//! Each group of modules below uses only the groups above it.

// Errors, time, and the core's values in words and wire types.
mod clock;
mod error;
mod view;
mod words;

// What is on disk.
mod confinement;
mod forges;
mod garbage;
mod host;
mod listeners;
mod lists;
mod settings;
mod store;

// The loop, with what goes into it and comes out.
mod board;
mod effects;
mod mailbox;
mod main_loop;

// What the server calls.
mod engine;
mod operations;
mod subscription;

pub use confinement::{POLICY_FILE, try_sandbox};
pub use effects::Edge;
pub use engine::Engine;
pub use error::{Error, Kind, Result};
pub use forges::open_issues;
pub use mailbox::Caller;
pub use octodeck_core::Report;
pub use settings::{agent_catalog, tentacle_options};
pub use store::RunQuery;
pub use subscription::{Scope, Subscription};
pub use words::refusals::{no_items, no_worktree};
