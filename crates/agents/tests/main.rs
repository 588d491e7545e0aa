//! Tests that need no agent program. `scripts/suites/agents` runs the real ones.

mod block;
mod catalog;
mod fixture;
mod hooks;
mod launch;
mod limits;
mod mail;
mod plan;
mod requests;
mod second_sources;
mod spool;
