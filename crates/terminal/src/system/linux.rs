use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{self, Pid, PidfdFlags, Signal};

use super::{Listed, MARK, Process};

/// Makes descendants that lose their parent, as daemons do, children of this process. Returns whether it could.
pub(crate) fn adopt_orphans() -> bool {
    process::set_child_subreaper(Some(process::getpid())).is_ok()
}

pub(crate) fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

pub(crate) fn start_time(pid: u32) -> Option<u64> {
    read_stat(pid).map(|(listed, _)| listed.process.started)
}

pub(super) fn processes() -> Vec<Listed> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let stats = entries.filter_map(|entry| read_stat(entry.file_name().to_str()?.parse().ok()?));
    stats.filter_map(|(listed, running)| running.then_some(listed)).collect()
}

fn read_stat(pid: u32) -> Option<(Listed, bool)> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name, in brackets, may hold any byte.
    let after_name = str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
    let fields: Vec<&str> = after_name.split_ascii_whitespace().collect();
    let process = Process { pid, started: fields.get(19)?.parse().ok()? };
    // A process whose first thread has ended shows as a zombie while its other threads run.
    let running = fields[0] != "Z" || fields[17].parse::<u32>().is_ok_and(|threads| threads > 1);
    Some((Listed { process, parent: fields[1].parse().ok()? }, running))
}

pub(crate) fn has_mark(pid: u32, mark: &str) -> bool {
    let wanted = format!("{MARK}={mark}");
    fs::read(format!("/proc/{pid}/environ"))
        .is_ok_and(|all| all.split(|&byte| byte == 0).any(|entry| entry == wanted.as_bytes()))
}

/// Signals `target` only if its pid still names it.
pub(crate) fn send_signal(target: Process, signal: Signal) {
    let Some(pid) = Pid::from_raw(target.pid as i32) else { return };
    // Opened before the check, the descriptor pins the process that was checked.
    let pinned = process::pidfd_open(pid, PidfdFlags::empty());
    if start_time(target.pid) != Some(target.started) {
        return;
    }
    let _ = match pinned {
        Ok(pinned) => process::pidfd_send_signal(pinned, signal),
        Err(Errno::SRCH) => return,
        Err(_) => process::kill_process(pid, signal),
    };
}

/// Connects to a socket whose whole path may be too long for a socket address.
pub(crate) fn connect_in(dir: &Path, name: &str) -> io::Result<UnixStream> {
    match UnixStream::connect(dir.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            let folder = File::open(dir)?;
            UnixStream::connect(format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()))
        }
        other => other,
    }
}
