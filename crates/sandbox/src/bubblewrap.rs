//! A policy as bubblewrap's command line.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Access, Policy};

pub(crate) const PROGRAM: &str = "bwrap";
/// Its links name every program on NixOS, and it is under /run.
const NIXOS_SYSTEM: &str = "/run/current-system";

pub(crate) fn command(policy: &Policy, has_terminal: bool) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
    command.args(["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]);
    // A new session gets no resize signals. A holder ends its program's whole tree by itself, and gives it time.
    if !has_terminal {
        command.args(["--new-session", "--die-with-parent"]);
    }
    let rules = policy.rules();
    for (path, access) in &rules {
        match access {
            Access::Hidden | Access::Private if path.is_dir() => command.arg("--tmpfs"),
            Access::Hidden | Access::Private => command.args(["--dev-bind", "/dev/null"]),
            Access::ReadOnly => command.arg("--ro-bind").arg(path),
            Access::Writable => command.arg("--bind").arg(path),
        }
        .arg(path);
    }
    command.args(["--ro-bind-try", NIXOS_SYSTEM, NIXOS_SYSTEM]);
    if let Some((file, place)) = &policy.stand_in {
        command.arg("--ro-bind").args([file, place]);
    }
    for socket in exposed_sockets(policy, &rules) {
        command.args(["--dev-bind", "/dev/null"]).arg(socket);
    }
    // Last, since what is shown inside one needs a place made for it.
    for (folder, _) in rules.iter().filter(|(path, access)| **access == Access::Hidden && path.is_dir()) {
        command.arg("--remount-ro").arg(folder);
    }
    command.args(["--setenv", "TMPDIR", "/tmp", "--"]);
    command
}

/// A read-only mount does not keep a program from connecting to a socket there.
fn exposed_sockets(policy: &Policy, rules: &BTreeMap<PathBuf, Access>) -> BTreeSet<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let bound = table.lines().filter_map(|line| Some(&line[line.find(" /")? + 1..])).collect::<BTreeSet<_>>();
    let open: Vec<_> = policy.socket_dirs.iter().filter_map(|dir| dir.canonicalize().ok()).collect();
    let is_exposed = |socket: &PathBuf| {
        socket.ancestors().find_map(|above| rules.get(above)).is_none_or(|access| *access == Access::ReadOnly)
            && !open.iter().any(|dir| socket.starts_with(dir))
            && socket.metadata().is_ok_and(|found| found.file_type().is_socket())
    };
    bound.into_iter().filter_map(|path| Path::new(path).canonicalize().ok()).filter(is_exposed).collect()
}
