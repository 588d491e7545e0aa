//! Codex.

use super::{Adapter, Facts};
use crate::{Launch, Program, Result};

#[derive(Debug)]
pub(super) struct Codex;

impl Adapter for Codex {
    fn facts(&self) -> Facts {
        Facts { name: "codex", program: "codex", package: "@openai/codex" }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        if let Some(prompt) = launch.prompt_argument()? {
            program.args(["--", &prompt]);
        }
        Ok(())
    }
}
