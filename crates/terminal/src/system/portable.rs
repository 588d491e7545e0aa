//! The same calls for systems without `/proc`, through `ps`. A descendant that has lost its parent is
//! found only while it stays in the program's process group.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{self, Pid, Signal};

use super::{Listed, Process};

pub(crate) fn adopt_orphans() -> bool {
    false
}

/// Start times here are dates, which a restart does not repeat.
pub(crate) fn boot_id() -> String {
    String::new()
}

pub(crate) fn start_time(pid: u32) -> Option<u64> {
    list(&["-p", &pid.to_string()]).first().map(|listed| listed.process.started)
}

pub(super) fn processes() -> Vec<Listed> {
    list(&["-A"])
}

fn list(selection: &[&str]) -> Vec<Listed> {
    let mut ps = Command::new("ps");
    ps.args(selection).args(["-o", "pid=,ppid=,pgid=,state=,lstart="]).stdout(Stdio::piped());
    let Ok((own, output)) = ps.spawn().and_then(|ps| Ok((ps.id(), ps.wait_with_output()?))) else {
        return Vec::new();
    };
    // It would pass for a child that has yet to end.
    let is_other = |listed: &Listed| listed.process.pid != own;
    String::from_utf8_lossy(&output.stdout).lines().filter_map(parse_line).filter(is_other).collect()
}

fn parse_line(line: &str) -> Option<Listed> {
    let fields: Vec<&str> = line.split_ascii_whitespace().collect();
    let [pid, parent, group, state, date @ ..] = &fields[..] else { return None };
    let mut started = DefaultHasher::new();
    date.hash(&mut started);
    let parent = if *parent == "1" { group } else { parent };
    let process = Process { pid: pid.parse().ok()?, started: started.finish() };
    (!state.starts_with('Z')).then_some(Listed { process, parent: parent.parse().ok()? })
}

pub(crate) fn has_mark(_pid: u32, _mark: &str) -> bool {
    false
}

pub(crate) fn send_signal(target: Process, signal: Signal) {
    if let Some(pid) = Pid::from_raw(target.pid as i32)
        && start_time(target.pid) == Some(target.started)
    {
        let _ = process::kill_process(pid, signal);
    }
}

pub(crate) fn connect_in(dir: &Path, name: &str) -> io::Result<UnixStream> {
    static LINKS: AtomicU64 = AtomicU64::new(0);
    match UnixStream::connect(dir.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            let number = LINKS.fetch_add(1, Ordering::Relaxed);
            let short = std::env::temp_dir().join(format!("octodeck-{}-{number}", std::process::id()));
            symlink(std::path::absolute(dir)?, &short)?;
            let connected = UnixStream::connect(short.join(name));
            let _ = std::fs::remove_file(short);
            connected
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_child_is_listed_and_signalled_only_as_the_process_that_it_is() {
        let mut child = Command::new("sleep").arg("600").spawn().unwrap();
        let listed = processes().into_iter().find(|listed| listed.process.pid == child.id());
        let Listed { process, parent } = listed.expect("ps lists it");
        send_signal(Process { started: process.started ^ 1, ..process }, Signal::KILL);
        send_signal(process, Signal::TERM);
        assert_eq!(
            (parent, child.wait().unwrap().signal()),
            (std::process::id(), Some(Signal::TERM.as_raw()))
        );
        assert_eq!(start_time(process.pid), None);
    }

    #[test]
    fn a_socket_is_reached_in_a_folder_whose_path_is_too_long_for_an_address() {
        let top = tempfile::tempdir().unwrap();
        let (short, long) = (top.path().join("s"), top.path().join("l".repeat(200)));
        std::fs::create_dir(&short).unwrap();
        let _listener = UnixListener::bind(short.join("socket")).unwrap();
        std::fs::rename(short, &long).unwrap();
        connect_in(&long, "socket").unwrap();
    }
}
