//! The core's records as the API shows them.

mod changes;
mod inward;
mod jobs;
mod overlay;
mod queue;
mod runs;
mod terminals;

pub(crate) use changes::Shown;
pub(crate) use inward::{core_activity, core_item, core_usage};
pub(crate) use jobs::{job, turn};
pub(crate) use overlay::Overlay;
pub(crate) use runs::{run, status, usage, worktree_path};
pub(crate) use terminals::{message, message_id, parse_message_id, role, terminal};
