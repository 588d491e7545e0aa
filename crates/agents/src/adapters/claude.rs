//! Claude Code.

use super::{Adapter, Facts};
use crate::{Launch, Program, Result};

#[derive(Debug)]
pub(super) struct Claude;

impl Adapter for Claude {
    fn facts(&self) -> Facts {
        Facts { name: "claude-code", program: "claude", package: "@anthropic-ai/claude-code" }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        if let Some(prompt) = launch.prompt_argument()? {
            program.args(["--", &prompt]);
        }
        Ok(())
    }
}
