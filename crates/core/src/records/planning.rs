//! A goal on its way to becoming items.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ids::ItemId;
use super::reasons::Absence;

/// It is kept with its planner's terminal, and goes with that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Planning {
    pub goal: String,
    /// A document that the goal refers to.
    pub source: Option<String>,
    /// A checklist to link as a tentacle on approval, in place of the terminal's tentacle.
    pub file: Option<PathBuf>,
    /// The item that the draft's items go under.
    pub splits: Option<ItemId>,
    /// Nobody will answer a question.
    pub is_unattended: bool,
    pub draft: Option<Draft>,
    /// Rises with each draft.
    pub version: u32,
    /// What a person has asked to have changed, oldest first.
    pub requests: Vec<String>,
    pub course: Course,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub context: String,
    pub todo: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Course {
    Drafting,
    Proposed,
    /// Its planner is gone. An earlier draft can still be approved.
    Abandoned(Absence),
    /// Approved or discarded. Its terminal is on its way out, even if that fails for now.
    Closed,
}
