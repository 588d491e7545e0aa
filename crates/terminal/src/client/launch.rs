//! Starting a holder, and tidying up after one that was lost.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::error::During;
use crate::folder::{self, Record};
use crate::holder::Outcome;
use crate::{Error, Result, Spec, Started, Status, status, system};

/// Starts `<exe> hold <dir>`, which must call [`crate::hold`], and returns once the program runs.
///
/// After an exit it can be called again on the same folder; the earlier screen becomes scrollback.
pub fn spawn(exe: &Path, dir: &Path, spec: &Spec) -> Result<Started> {
    match status(dir) {
        Status::Live { .. } => return Err(Error::AlreadyRunning),
        Status::Lost => clean_up_lost(dir),
        Status::Exited(_) | Status::NeverStarted => {}
    }
    DirBuilder::new().recursive(true).mode(0o700).create(dir).during("create the terminal's folder")?;
    fs::set_permissions(dir, Permissions::from_mode(0o700)).during("make the terminal's folder private")?;
    let cwd = path::absolute(&spec.cwd).during("find the working directory")?;
    // The spec goes through a pipe, since its environment may hold secrets.
    let mut request = serde_json::to_vec(&Spec { cwd, ..spec.clone() }).during("describe the program")?;
    request.push(b'\n');

    let mut holder = Command::new(exe)
        .arg("hold")
        .arg(path::absolute(dir).during("find the terminal's folder")?)
        .env_remove(system::MARK)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| Error::CannotStart(format!("cannot run {}: {error}", exe.display())))?;
    let mut answer = String::new();
    if let Some((mut stdin, stdout)) = holder.stdin.take().zip(holder.stdout.take()) {
        // Any failure here shows as a missing answer.
        let _ = stdin.write_all(&request);
        drop(stdin);
        let _ = BufReader::new(stdout).read_line(&mut answer);
    }
    let _ = holder.wait();
    match serde_json::from_str(&answer) {
        Ok(Outcome::Started(started)) => Ok(started),
        Ok(Outcome::AlreadyRunning) => Err(Error::AlreadyRunning),
        Ok(Outcome::Failed(reason)) => Err(Error::CannotStart(reason)),
        Err(_) => Err(Error::CannotStart(format!("`{} hold` ended without an answer", exe.display()))),
    }
}

/// If the holder was lost, kills what is left of its process tree and removes its socket. A pid that now
/// names another process is left alone.
pub fn clean_up_lost(dir: &Path) {
    if status(dir) != Status::Lost {
        return;
    }
    folder::remove(dir, folder::SOCKET);
    let Some(record) = folder::read_json::<Record>(dir, folder::RECORD) else { return };
    if record.boot_id != system::boot_id() {
        return;
    }
    let deadline = Instant::now() + Duration::from_secs(5);
    while Instant::now() < deadline {
        let left = system::trees(|listed| {
            let process = listed.process;
            process == record.program
                || (process.started >= record.program.started && system::has_mark(process.pid, &record.mark))
        });
        if left.is_empty() {
            break;
        }
        left.into_iter().for_each(|process| system::send_signal(process, Signal::KILL));
        thread::sleep(Duration::from_millis(5));
    }
}
