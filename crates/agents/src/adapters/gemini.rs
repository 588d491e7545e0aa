//! Gemini CLI.

use super::{Adapter, Facts};
use crate::{Launch, Program, Result};

#[derive(Debug)]
pub(super) struct Gemini;

impl Adapter for Gemini {
    fn facts(&self) -> Facts {
        Facts { name: "gemini", program: "gemini", package: "@google/gemini-cli" }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        if let Some(prompt) = launch.prompt_argument()? {
            program.args([format!("--prompt-interactive={prompt}")]);
        }
        Ok(())
    }
}
