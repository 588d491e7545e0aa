//! What the routes call. An operation finds the facts that a request needs, asks the loop, and renders.
//!
//! Those that return a `Result` may block. The others only read the published state.

mod choices;
mod drafts;
mod forge;
mod input;

mod messages;
mod project;
mod projects;
mod publish;
mod runs;
mod tentacles;
mod work;

mod diff;
mod digest;
mod plans;
mod preview;
mod record;
mod revert;
mod terminals;
