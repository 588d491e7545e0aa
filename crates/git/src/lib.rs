//! Worktrees, diffs and merges, through the git program (2.38 or later).
//!
//! Start from [`Repo::open`]. Every call blocks, and may be made from any thread.
//!
//! - Work lands in three steps: [`Repo::pin`], which runs the hooks, [`Repo::stage`], which signs, and
//!   [`Repo::advance`].
//! - No call prompts, and reads take no lock and add nothing to the user's `.git`.
//! - The user's checkout is written by [`Repo::advance`] alone.
//! - Whatever changes something is safe to repeat after a crash.
//! - Commits and trees are full object ids. Branches are names without `refs/heads/`. A base may
//!   also be a [`fetched_ref`].
//! - `checklists` are files whose changes are never merged: absolute, or relative to the
//!   repository's top. Those outside the repository are ignored.

mod advance;
mod amend;
mod catch_up;
mod checkout;
mod command;
mod concerns;
mod config;
mod create;
mod diff;
mod enclosure;
mod environment;
mod error;
mod history;
mod hooks;
mod ignored;
mod include;
mod landed;
mod leavings;
mod limit;
mod locks;
mod merge;
mod message;
mod mirror;
mod notes;
mod objects;
mod packed_refs;
mod pin;
mod publish;
mod recover;
mod remove;
mod repo;
mod save;
mod side_branch;
mod spares;
mod stage;
mod stash;
mod status;
mod store;
mod submodules;
mod trees;
mod warm;
mod work;
mod worktree;

pub use advance::Advance;
pub use amend::Amendment;
pub use catch_up::{Joined, Joining};
pub use concerns::{Concern, ConcernKind, Gate};
pub use create::create_repository;
pub use enclosure::Enclosure;
pub use environment::Environment;
pub use error::{Error, Result};
pub use limit::capture;
pub use message::Message;
pub use mirror::{Mirror, Packed, Shape, Untravelled};
pub use pin::Pinned;
pub use publish::{Branch, PublishError, fetched_ref};
pub use remove::remove_folder;
pub use repo::{Repo, check_version};
pub use side_branch::{Lag, OwnWork};
pub use stage::{Candidate, Staged, Staging, Tick};
pub use work::{Change, Site};
