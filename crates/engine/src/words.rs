//! The core's reasons, refusals and messages, put into words.

pub(crate) mod alerts;
pub(crate) mod commits;
pub(crate) mod jobs;
pub(crate) mod letters;
pub(crate) mod pulls;
pub(crate) mod reasons;
pub(crate) mod refusals;
