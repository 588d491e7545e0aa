//! What stands between a holder and its agent. Only Octodeck itself runs these.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use octodeck_agents::TerminalFolder;
use octodeck_sandbox::{Error, Policy};

use crate::failure::explained;

pub(crate) fn acp(terminal_dir: PathBuf) -> anyhow::Result<()> {
    let was_well = octodeck_agents::speak_acp(&TerminalFolder::new(terminal_dir)).map_err(explained)?;
    std::process::exit(i32::from(!was_well))
}

pub(crate) fn confine(policy_file: &Path, argv: Vec<OsString>) -> anyhow::Result<()> {
    let mut command =
        Policy::read(policy_file).map_err(explained)?.command(argv, std::io::stdin().is_terminal());
    let (cause, program) = (command.exec(), command.get_program().to_string_lossy().into_owned());
    Err(explained(Error::CannotRun { program, cause }).into())
}
