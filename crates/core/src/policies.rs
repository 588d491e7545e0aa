//! The rules, one subject to a module.
//!
//! A policy's functions answer one input each. Its `settle` is called after every input, and acts on
//! whatever has become true. A policy uses only those in the groups above its own.

// What the others build on.
pub(crate) mod seats;
pub(crate) mod ticks;

pub(crate) mod holds;
pub(crate) mod lists;
pub(crate) mod mail;
pub(crate) mod names;
pub(crate) mod programs;

// Limits, and a run's two ends.
pub(crate) mod advisers;
pub(crate) mod checks;
pub(crate) mod closing;
pub(crate) mod places;

pub(crate) mod attempts;

// From an item to a check.
pub(crate) mod admission;
pub(crate) mod reports;

// From a check to a tick.
pub(crate) mod merge_queue;
pub(crate) mod review;

pub(crate) mod line_up;
pub(crate) mod pulls;

pub(crate) mod polling;

// What goes on beside the workers.
pub(crate) mod appraising;
pub(crate) mod drafting;
pub(crate) mod previews;
pub(crate) mod reverts;

// What makes a job wait.
pub(crate) mod bounds;
pub(crate) mod common_faults;
pub(crate) mod red_base;
pub(crate) mod usage_limits;

pub(crate) mod job_gate;

pub(crate) mod planning;

// What starts runs by itself, or watches them.
pub(crate) mod conflicts;
pub(crate) mod jobs;
pub(crate) mod supervision;

// What comes from agents, and starts terminals of its own.
pub(crate) mod agents;
pub(crate) mod job_course;
pub(crate) mod swarms;

pub(crate) mod terminals;

// What leaves word of it all.
pub(crate) mod alerts;
pub(crate) mod recording;
