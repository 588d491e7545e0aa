//! Launching and following coding agents.
//!
//! An [`Agent`] turns a [`Launch`] into a command line. From then on the agent and the daemon meet
//! only in the [`TerminalFolder`]: the daemon writes the assignment there, and the agent's hooks and
//! tools keep its plan and append [`Event`]s to a spool. Neither needs the other to be running.

mod adapters;
mod agent;
mod block;
mod error;
mod folder;
mod launch;
mod plan;
mod spool;

pub use agent::{Agent, AgentConfig, Catalog};
pub use block::{Assignment, ListedItem, Mark};
pub use error::{Error, Result};
pub use folder::TerminalFolder;
pub use launch::{Launch, Permissions, Program};
pub use plan::{Plan, PlanAction, PlanError};
pub use spool::{Event, ReportStatus};
