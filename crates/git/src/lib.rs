//! Worktrees, diffs and merges, through the git program (2.38 or later).
//!
//! Start from [`Repo::open`]. Every call blocks, and may be made from any thread.
//!
//! - No call prompts, runs the user's hooks or signs, and reads take no lock.
//! - The user's checkout is written by [`Repo::advance`] alone.
//! - Whatever changes something is safe to repeat after a crash.
//! - Commits and trees are full object ids. Branches are names without `refs/heads/`.
//! - `checklists` are files whose changes are never merged: absolute, or relative to the
//!   repository's top. Those outside the repository are ignored.

mod advance;
mod checkout;
mod command;
mod create;
mod diff;
mod error;
mod include;
mod merge;
mod mirror;
mod objects;
mod pin;
mod publish;
mod remove;
mod repo;
mod status;
mod submodules;
mod worktree;

pub use advance::Advance;
pub use create::create_repository;
pub use error::{Error, Result};
pub use merge::Squash;
pub use mirror::{Mirror, Packed};
pub use publish::{Branch, PublishError};
pub use remove::remove_folder;
pub use repo::{Repo, check_version};
