//! The holder's files in a terminal's folder.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::During;
use crate::system::Process;
use crate::{Error, LastScreen, Result, Screen, ScreenText, Size, Status};

pub(crate) const SOCKET: &str = "holder.sock";
/// Held for as long as the holder lives, so the kernel tells whether it does.
const LOCK: &str = "holder.lock";
pub(crate) const RECORD: &str = "holder.json";
pub(crate) const EXIT: &str = "exit.json";
const SCREEN_TEXT: &str = "screen.json";
const SCREEN_BYTES: &str = "screen.ansi";

const RETRY: Duration = Duration::from_millis(2);

/// Who runs in this terminal, in terms that a reused pid cannot match.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) holder_pid: u32,
    pub(crate) program: Process,
    pub(crate) boot_id: String,
    /// The value of [`crate::system::MARK`] in the environment of the program and its descendants.
    pub(crate) mark: String,
}

#[derive(Serialize, Deserialize)]
struct SavedText {
    size: Size,
    visible: String,
    with_scrollback: String,
}

pub fn status(dir: &Path) -> Status {
    let deadline = Instant::now() + Duration::from_secs(10);
    loop {
        // The lock is looked at first: a holder writes its exit before it lets go.
        let held = is_held(dir);
        if let Some(exit) = read_json(dir, EXIT) {
            return Status::Exited(exit);
        }
        match (held, read_json::<Record>(dir, RECORD)) {
            (true, Some(record)) => return Status::Live { pid: record.program.pid },
            (false, Some(_)) => return Status::Lost,
            // A holder is starting its program just now.
            (true, None) if Instant::now() < deadline => thread::sleep(RETRY),
            (_, None) => return Status::NeverStarted,
        }
    }
}

/// What an ended terminal showed last, if its holder could save it.
pub fn last_screen(dir: &Path) -> Option<LastScreen> {
    let size = read_json::<SavedText>(dir, SCREEN_TEXT)?.size;
    Some(LastScreen { size, bytes: fs::read(dir.join(SCREEN_BYTES)).ok()? })
}

pub(crate) fn last_text(dir: &Path, with_scrollback: bool) -> ScreenText {
    let (text, Size { cols, rows }) = match read_json::<SavedText>(dir, SCREEN_TEXT) {
        Some(saved) if with_scrollback => (saved.with_scrollback, saved.size),
        Some(saved) => (saved.visible, saved.size),
        None => (String::new(), Size::DEFAULT),
    };
    ScreenText { text, cols, rows }
}

pub(crate) fn save_screen(dir: &Path, screen: &mut Screen) -> io::Result<()> {
    write(dir, SCREEN_BYTES, &screen.snapshot())?;
    let (visible, with_scrollback) = (screen.text(false).text, screen.text(true).text);
    write_json(dir, SCREEN_TEXT, &SavedText { size: screen.size(), visible, with_scrollback })
}

/// Takes the holder's lock, waiting out anyone who is only looking at it.
pub(crate) fn lock(dir: &Path) -> Result<File> {
    let file = private_file().open(dir.join(LOCK)).during("open the terminal's lock")?;
    let deadline = Instant::now() + Duration::from_secs(2);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => thread::sleep(RETRY),
            Err(TryLockError::WouldBlock) => return Err(Error::AlreadyRunning),
            Err(TryLockError::Error(error)) => return Err(error).during("lock the terminal's folder"),
        }
    }
}

fn is_held(dir: &Path) -> bool {
    let Ok(file) = File::open(dir.join(LOCK)) else { return false };
    let held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    // Closing is not enough while another thread's fork has a copy of the descriptor.
    let _ = file.unlock();
    held
}

pub(crate) fn read_json<T: DeserializeOwned>(dir: &Path, name: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(dir.join(name)).ok()?).ok()
}

pub(crate) fn write_json(dir: &Path, name: &str, value: &impl Serialize) -> io::Result<()> {
    write(dir, name, &serde_json::to_vec(value)?)
}

/// Takes the room that the exit's record will need, so that a full disk cannot turn an exit into a loss.
pub(crate) fn reserve_exit(dir: &Path) -> io::Result<()> {
    write_draft(dir, EXIT, &[b' '; 512]).map(drop)
}

fn write(dir: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    fs::rename(write_draft(dir, name, bytes)?, dir.join(name))
}

/// Writes over any earlier draft and cuts it afterwards, which needs no new room.
fn write_draft(dir: &Path, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    let draft = dir.join(format!("{name}.new"));
    let mut file = private_file().open(&draft)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    Ok(draft)
}

pub(crate) fn remove(dir: &Path, name: &str) {
    let _ = fs::remove_file(dir.join(name));
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}
