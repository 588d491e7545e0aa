//! Launching and following coding agents.
//!
//! An [`Agent`] turns a [`Launch`] into a command line. From then on the agent and the daemon meet
//! only in the [`TerminalFolder`], so neither needs the other to be running. The daemon writes the
//! assignment and the inbox there. Three things on the agent's side read those, keep its plan and append
//! [`Event`]s to a spool: its hooks ([`answer_hook`]), its tools, and the [`Companion`], which notices
//! what hooks miss. A request for permission keeps its hook waiting ([`ask_person`]) for the answer that
//! the daemon leaves there ([`TerminalFolder::answer_request`]). For an agent that speaks the Agent Client Protocol,
//! a client of ours ([`speak_acp`]) does the work of the hooks and the companion.

mod acp;
mod adapters;
mod agent;
mod asking;
mod block;
mod companion;
mod conversation;
mod error;
mod folder;
mod homes;
mod hooks;
mod installed;
mod instructions;
mod launch;
mod limits;
mod mail;
mod meter;
mod notes;
mod own_commands;
mod plan;
mod requests;
mod spool;
mod typing;

pub use acp::speak_acp;
pub use adapters::{link_gemini, reports_cost, startup_dialog};
pub use agent::{Agent, AgentConfig, Catalog};
pub use asking::ask_person;
pub use block::{Assignment, ListedItem, Mark};
pub use companion::Companion;
pub use conversation::{Turn, read_conversation};
pub use error::{Error, Result};
pub use folder::TerminalFolder;
pub use homes::hidden_homes;
pub use hooks::{answer_hook, record_posted_hook, wait_for_mail};
pub use installed::Installed;
pub use instructions::mcp_instructions;
pub use launch::{Launch, Permissions, Program};
pub use limits::{limit_at_end, reset_in};
pub use mail::Letter;
pub use own_commands::OWN_TOOLS;
pub use plan::{Plan, PlanAction, PlanError};
pub use requests::Answered;
pub use spool::{Event, Finding, ReportStatus};
pub use typing::{type_draft, type_mail};
