//! The built-in agents, one file each.

mod claude;
mod codex;
mod gemini;
mod opencode;

use crate::{Launch, Program, Result};

/// In the order in which a default is chosen.
pub(crate) const ALL: [&dyn Adapter; 4] =
    [&claude::Claude, &codex::Codex, &opencode::OpenCode, &gemini::Gemini];

pub(crate) struct Facts {
    pub(crate) name: &'static str,
    pub(crate) program: &'static str,
    /// On npm.
    pub(crate) package: &'static str,
}

pub(crate) trait Adapter: std::fmt::Debug + Sync {
    fn facts(&self) -> Facts;

    /// Completes a command line that so far holds the program and the user's own arguments.
    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()>;
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Adapter> {
    ALL.into_iter().find(|adapter| adapter.facts().name == name)
}
