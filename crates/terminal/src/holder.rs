//! The holder process: one thread around one `poll`, in which nothing else blocks.

mod peer;
mod peers;
mod program;
mod session;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::During;
use crate::{Error, Result, Spec, Started, system};
use session::Session;

/// The one line that a holder prints for [`crate::spawn`].
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Started(Started),
    AlreadyRunning,
    Failed(String),
}

/// The holder's main. It reads a [`Spec`] as a line of JSON from stdin, detaches, and returns when the
/// program's process tree has ended.
///
/// It forks and closes every descriptor but the standard three, so call it first thing in `main`.
pub fn hold(dir: &Path) -> Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line).during("read what to run")?;
    let spec: Spec = serde_json::from_str(&line).during("read what to run")?;
    system::detach().during("detach")?;

    let session = Session::start(dir, &spec);
    let outcome = match &session {
        Ok(session) => Outcome::Started(Started { pid: session.pid() }),
        Err(Error::AlreadyRunning) => Outcome::AlreadyRunning,
        Err(error) => Outcome::Failed(error.to_string()),
    };
    // If the daemon has died meanwhile, the next one adopts us.
    let _ = writeln!(io::stdout(), "{}", serde_json::json!(outcome));
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        let _ = rustix::stdio::dup2_stdin(&null);
        let _ = rustix::stdio::dup2_stdout(&null);
        let _ = rustix::stdio::dup2_stderr(&null);
    }
    session?.run()
}
