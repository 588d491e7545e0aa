//! The core's records as the API shows them.

mod changes;
mod inward;
mod jobs;
mod overlay;
mod pulls;
mod queue;
mod reviews;
mod runs;
mod terminals;

pub(crate) use changes::Shown;
pub(crate) use inward::{core_activity, core_finding, core_item, core_usage};
pub(crate) use jobs::{branch_name, job, turn};
pub(crate) use overlay::Overlay;
pub(crate) use runs::{item_text, run, status, usage, worktree_path};
pub(crate) use terminals::{draft, message, message_id, parse_message_id, plan_progress, role, terminal};
