//! The one daemon of a project: its lock, its address and its token.

use std::fs::{self, File, TryLockError};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Error, Project, Result, private_files};

const LOCK: &str = "daemon.lock";
const RECORD: &str = "daemon.json";
const LAST_PORT: &str = "port";
const TOKEN: &str = "token";
const TOKEN_VARIABLE: &str = "OCTODECK_TOKEN";

/// A command that asks whether a daemon runs holds the lock for an instant, and so does a child
/// of a dying daemon between fork and exec. A starting daemon waits that out.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// How to reach the running daemon.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DaemonRecord {
    pub pid: u32,
    /// What it listens on, which may be a wildcard.
    pub address: SocketAddr,
    /// The token that it wants; none under `--no-auth`.
    pub token: Option<String>,
}

impl DaemonRecord {
    /// The address to connect to from this machine.
    pub fn local_address(&self) -> SocketAddr {
        let ip = match self.address.ip() {
            IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        SocketAddr::new(ip, self.address.port())
    }

    /// Such as `http://127.0.0.1:8787`.
    pub fn url(&self) -> String {
        format!("http://{}", self.local_address())
    }
}

/// Leaves the token out, so that it cannot reach a log.
impl std::fmt::Debug for DaemonRecord {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "daemon {} at {}", self.pid, self.address)
    }
}

/// The right to be the project's daemon. It ends when dropped, or when the process dies.
#[derive(Debug)]
pub struct DaemonLock {
    state_dir: PathBuf,
    _file: File,
}

impl DaemonLock {
    /// Also prepares the project's folders.
    pub fn acquire(project: &Project) -> Result<Self> {
        project.prepare()?;
        let state_dir = project.state_dir();
        let path = state_dir.join(LOCK);
        let file = File::options().create(true).append(true).open(&path).map_err(Error::io("open", &path))?;
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path)(cause)),
                Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                    return Err(Error::AlreadyRunning(project.running_daemon()));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        let lock = Self { state_dir, _file: file };
        lock.withdraw_record();
        Ok(lock)
    }

    /// Tells commands where the daemon listens, and remembers the port for its next start.
    pub fn publish(&self, address: SocketAddr, token: Option<&str>) -> Result<DaemonRecord> {
        let record = DaemonRecord { pid: std::process::id(), address, token: token.map(str::to_owned) };
        let json = serde_json::to_vec(&record).expect("a record has only numbers and strings");
        private_files::replace(&self.state_dir.join(LAST_PORT), address.port().to_string().as_bytes())?;
        private_files::replace(&self.state_dir.join(RECORD), &json)?;
        Ok(record)
    }

    fn withdraw_record(&self) {
        // A record that stays behind does no harm: it counts only while the lock is held.
        let _ = fs::remove_file(self.state_dir.join(RECORD));
    }
}

impl Drop for DaemonLock {
    fn drop(&mut self) {
        self.withdraw_record();
    }
}

impl Project {
    /// Whether a daemon holds the lock. It may not be listening yet.
    pub fn has_daemon(&self) -> bool {
        File::open(self.state_dir().join(LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The daemon that is alive and listening. The record of one that crashed is never returned,
    /// so the token is not sent to whoever has its port now.
    pub fn running_daemon(&self) -> Option<DaemonRecord> {
        let json = self.has_daemon().then(|| fs::read(self.state_dir().join(RECORD)))?.ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Starts one in the background, without these variables, and returns once it listens.
    pub fn start_daemon(&self, exe: &Path, withheld: impl IntoIterator<Item = String>) -> Result<()> {
        if self.running_daemon().is_some() {
            return Ok(());
        }
        self.prepare()?;
        let errors = self.state_dir().join("start-up-errors.txt");
        let mut command = Command::new(exe);
        command.args(["serve", "--no-open", "--detached"]).current_dir(self.root());
        withheld.into_iter().for_each(|name| _ = command.env_remove(name));
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(&errors).map_err(Error::io("write", &errors))?);
        let mut child = command.spawn().map_err(Error::io("run", exe))?;
        while self.running_daemon().is_none() {
            // If it lost a race for the lock, the winner will do.
            if !matches!(child.try_wait(), Ok(None)) && !self.has_daemon() {
                return Err(Error::DidNotStart(
                    fs::read_to_string(&errors).unwrap_or_default().trim_end().to_owned(),
                ));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        std::thread::spawn(move || child.wait());
        Ok(())
    }

    pub fn last_port(&self) -> Option<u16> {
        fs::read_to_string(self.state_dir().join(LAST_PORT)).ok()?.trim().parse().ok()
    }

    /// The token for a starting daemon: `OCTODECK_TOKEN`, or else the kept one.
    pub fn token(&self) -> Result<String> {
        let given = std::env::var_os(TOKEN_VARIABLE).filter(|token| !token.is_empty());
        match given.map(|token| token.to_string_lossy().into_owned()) {
            None => self.kept_token(),
            Some(token) if fits_a_header(&token) => Ok(token),
            Some(_) => Err(Error::Variable {
                name: TOKEN_VARIABLE.to_owned(),
                message: "a token must be printable ASCII without spaces".to_owned(),
            }),
        }
    }

    /// The project's own token, made on first use and again if its file is damaged.
    pub fn kept_token(&self) -> Result<String> {
        let path = self.state_dir().join(TOKEN);
        let read = || {
            let token = fs::read_to_string(&path).ok()?;
            fits_a_header(token.trim()).then(|| token.trim().to_owned())
        };
        if let Some(token) = read() {
            return Ok(token);
        }
        self.prepare()?;
        let fresh = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        private_files::create_once(&path, fresh.as_bytes())?;
        match read() {
            Some(token) => Ok(token),
            None => private_files::replace(&path, fresh.as_bytes()).map(|()| fresh),
        }
    }
}

fn fits_a_header(token: &str) -> bool {
    !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())
}
