//! OpenCode.

use super::{Adapter, Facts};
use crate::{Launch, Program, Result};

#[derive(Debug)]
pub(super) struct OpenCode;

impl Adapter for OpenCode {
    fn facts(&self) -> Facts {
        Facts { name: "opencode", program: "opencode", package: "opencode-ai" }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        if let Some(prompt) = launch.prompt_argument()? {
            program.args([format!("--prompt={prompt}")]);
        }
        Ok(())
    }
}
