//! One named machine, reached with the user's own ssh settings and keys.

use std::process::Command;

use octodeck_project::SshRunner;

use super::{Host, Presence, last_line};
use crate::link::Link;
use crate::protocol::Call;
use crate::{Error, Result, VERSION};

/// A login shell, since that is where people set PATH and their agents' keys. It holds no variable
/// text, and means the same to sh, fish and csh.
const OUTPOST: &str =
    r#"sh -lc 'export PATH="$PATH:$HOME/.local/bin:$HOME/.cargo/bin"; exec octodeck outpost link'"#;

const OPTIONS: [&str; 6] = [
    // Nobody is there to type a password.
    "BatchMode=yes",
    "ConnectTimeout=10",
    // A shared connection may be used, but one that began here would end with this terminal.
    "ControlMaster=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "EscapeChar=none",
];

fn command(host: &str) -> Command {
    let mut command = Command::new("ssh");
    command.arg("-T").args(OPTIONS.iter().flat_map(|option| ["-o", option])).args(["--", host, OUTPOST]);
    command
}

impl Host for SshRunner {
    fn name(&self) -> String {
        self.host.clone()
    }

    fn find(&self, _id: &str) -> Result<Presence> {
        Ok(Presence::Ready(command(&self.host)))
    }

    /// The machine is there already, and the outpost makes the folder.
    fn create(&self, _id: &str) -> Result<()> {
        Ok(())
    }

    fn remove(&self, _id: &str) -> Result<()> {
        Ok(())
    }

    fn explain(&self, code: Option<i32>, stderr: &str) -> Error {
        let (host, said) = (&self.host, last_line(stderr));
        let is_login = ["Permission denied", "Host key verification", "Too many authentication"]
            .iter()
            .any(|phrase| stderr.contains(phrase));
        match code {
            Some(255) if is_login => Error::refused(
                format!("ssh cannot log in to {host}: {said}"),
                "Make `ssh` to that host work without a question: accept its key, and use a key or an agent.",
            ),
            Some(255) | None => Error::Unreachable(said.to_owned()),
            Some(_) => Error::refused(
                format!("octodeck does not start on {host}: {said}"),
                "Install this version of Octodeck there, on the PATH of a login shell.",
            ),
        }
    }

    fn diagnose(&self) -> Result<String> {
        let git: String = Link::open(self, command(&self.host), None)?.call(Call::Diagnose)?;
        Ok(format!("{} has octodeck {VERSION} and git {git}", self.host))
    }
}
