//! What agents are told: the prompt templates, the library that overrides them, and follow-ups.
//!
//! Template and variable names are Octogent's, so that overrides written for it still work.
//! Filling a template is one pass: text that a variable brings in is never read as a template.

mod builtin;
mod coordinator;
mod error;
mod follow_up;
mod library;
mod planner;
mod reviewer;
mod template;
mod text;
mod worker;

pub use coordinator::{Coordinator, SwarmMember};
pub use error::{Error, Result};
pub use follow_up::{FollowUp, follow_up_message, nudge, prompt_again};
pub use library::Library;
pub use planner::{Planner, revision};
pub use reviewer::{Reviewer, reminder};
pub use template::{Area, Variables};
pub use text::fenced;
pub use worker::{Documents, Worker, Workspace};
