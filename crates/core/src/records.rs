//! The values that the state is made of. What is stored has a format version: see the engine's `store`.

pub(crate) mod alert;
pub(crate) mod appraisal;
pub(crate) mod ids;
pub(crate) mod job;
pub(crate) mod landing;
pub(crate) mod list;
pub(crate) mod message;
mod needs;
pub(crate) mod planning;
pub(crate) mod pull;
pub(crate) mod reasons;
pub(crate) mod run;
pub mod schedule;
pub(crate) mod terminal;
pub(crate) mod terms;
mod units;
pub(crate) mod work;
