//! Runs programs that may hang, for a limited time. Each must lead a process group of its own.
//!
//! Output goes through files, since a helper that stays behind, such as an ssh master, would keep a
//! pipe open.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::{Child, Command, ExitStatus, Output};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

/// Runs a program that leads a process group of its own. `None` if it had to be killed.
pub fn capture(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Option<Output>> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let Some(status) = wait(child, limit)? else { return Ok(None) };
    Ok(Some(Output { status, stdout: tail(stdout, u64::MAX)?, stderr: tail(stderr, u64::MAX)? }))
}

/// `None` if the child's process group had to be killed.
pub(crate) fn wait(mut child: Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let group = Pid::from_child(&child);
    let (ended, watch) = mpsc::channel::<()>();
    let watchdog = thread::spawn(move || {
        watch.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout)
            && kill_process_group(group, Signal::KILL).is_ok()
    });
    let status = child.wait();
    drop(ended);
    if watchdog.join().unwrap_or(false) { Ok(None) } else { status.map(Some) }
}

/// The last `most` bytes of a file.
pub(crate) fn tail(mut file: File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most)))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
