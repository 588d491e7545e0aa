//! Notices a check that listens on a fixed port. Beside another such check it may test the other's server, and pass.
//!
//! It reads Linux's `/proc`, and sees nothing on other systems.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(100);
/// From here on are the ports that we give out, and then those that the system picks.
const FIRST_UNFIXED_PORT: u16 = 20_000;
const LISTENING: &str = "0A";

/// Shared by all checks, so that one look serves them all.
#[derive(Default)]
pub(crate) struct Listeners(Mutex<Looks>);

#[derive(Default)]
struct Looks {
    last: Option<Instant>,
    last_with_fixed_port: Option<Instant>,
}

impl Listeners {
    /// `checkouts` is how the paths of the checks' folders begin.
    pub(crate) fn look(&self, checkouts: &Path) {
        let mut looks = self.0.lock();
        if looks.last.is_none_or(|last| last.elapsed() >= LOOK_EVERY / 2) {
            looks.last = Some(Instant::now());
            if ports_of_programs_in(checkouts).iter().any(|port| *port < FIRST_UNFIXED_PORT) {
                looks.last_with_fixed_port = Some(Instant::now());
            }
        }
    }

    pub(crate) fn saw_fixed_port_since(&self, since: Instant) -> bool {
        self.0.lock().last_with_fixed_port >= Some(since)
    }
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Their inode numbers.
fn sockets_of_programs_in(checkouts: &Path) -> HashSet<String> {
    let is_inside = |process: &fs::DirEntry| {
        let folder = fs::read_link(process.path().join("cwd")).unwrap_or_default();
        folder.as_os_str().as_encoded_bytes().starts_with(checkouts.as_os_str().as_encoded_bytes())
    };
    let files = entries("/proc").filter(is_inside).flat_map(|process| entries(process.path().join("fd")));
    let inode = |file: fs::DirEntry| {
        Some(
            fs::read_link(file.path())
                .ok()?
                .to_str()?
                .strip_prefix("socket:[")?
                .strip_suffix(']')?
                .to_owned(),
        )
    };
    files.filter_map(inode).collect()
}

/// Those that are listened on by programs whose folder's path begins like this.
pub(crate) fn ports_of_programs_in(folders: &Path) -> Vec<u16> {
    let sockets = sockets_of_programs_in(folders);
    let port = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, address, _, LISTENING, _, _, _, _, _, inode, ..] if sockets.contains(inode) => {
            u16::from_str_radix(address.rsplit(':').next()?, 16).ok()
        }
        _ => None,
    };
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
        .iter()
        .filter(|_| !sockets.is_empty())
        .flat_map(fs::read_to_string);
    tables.collect::<String>().lines().filter_map(port).collect()
}
