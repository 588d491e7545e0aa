//! Reading and changing a file that editors and scripts change too.
//!
//! Our own processes take turns by a lock. Others do not know of it, so each write is the smallest that
//! will do, goes ahead only if the file is still what was read, and keeps lines appended meanwhile.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::platform;

const MAX_FILE_BYTES: usize = 8 << 20;
/// How long to keep trying while another program locks or rewrites the file.
const PATIENCE: Duration = Duration::from_secs(20);
/// A program that has had the file open for this long means to keep it open.
const BRIEF_WRITER: Duration = Duration::from_millis(250);
/// How long a writer of a replaced file gets to finish, if we can tell when it has and if we cannot.
const LATE_WRITER: Duration = Duration::from_secs(3);
const UNSEEN_WRITER: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_millis(1);

/// Returns `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let Some(file) = open(path)? else { return Ok(None) };
    match contents(&file).map_err(Error::io("read", path))? {
        bytes if bytes.len() > MAX_FILE_BYTES => Err(Error::TooLarge(path.to_owned())),
        bytes => Ok(Some(bytes)),
    }
}

fn open(path: &Path) -> Result<Option<File>> {
    // Opening a named pipe would otherwise wait for its writer.
    let no_waiting = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
    let file = match OpenOptions::new().read(true).custom_flags(no_waiting).open(path) {
        Ok(file) => file,
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return if path.is_symlink() { Err(Error::DanglingLink(path.to_owned())) } else { Ok(None) };
        }
        Err(error) => return Err(Error::io("read", path)(error)),
    };
    match file.metadata().map_err(Error::io("read", path))? {
        metadata if !metadata.is_file() => Err(Error::NotAFile(path.to_owned())),
        metadata if metadata.len() > MAX_FILE_BYTES as u64 => Err(Error::TooLarge(path.to_owned())),
        _ => Ok(Some(file)),
    }
}

fn contents(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(MAX_FILE_BYTES.min(file.metadata()?.len() as usize) + 1);
    file.rewind()?;
    file.take(2 * MAX_FILE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Makes the file what `change` returns for its present bytes (`None` if it is missing).
/// `change` is called again whenever someone else got in between.
pub(crate) fn update<T>(
    path: &Path,
    mut change: impl FnMut(Option<&[u8]>) -> Result<(Vec<u8>, T)>,
) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let _lock = FolderLock::take(&real, deadline)?;
    while Instant::now() < deadline {
        let file = open(&real)?;
        // An editor that saves in place has emptied the file until it closes it.
        let is_held_open =
            file.as_ref().is_some_and(|file| wait_for_writers(file, BRIEF_WRITER) == Some(false));
        let old = file.as_ref().map(contents).transpose().map_err(Error::io("read", path))?;
        let (new, outcome) = change(old.as_deref())?;
        if old.as_ref() == Some(&new) {
            return Ok(outcome);
        }
        if new.len() > MAX_FILE_BYTES {
            return Err(Error::WouldBeTooLarge(path.to_owned()));
        }
        let written = match file.zip(old) {
            Some((file, old)) => {
                let metadata = file.metadata().map_err(Error::io("read", path))?;
                if metadata.permissions().readonly() {
                    return Err(Error::ReadOnly(path.to_owned()));
                }
                Version { path: &real, file, metadata, bytes: old }.change_to(&new, is_held_open)
            }
            None => create(&real, &new),
        };
        match written {
            Ok(true) => return Ok(outcome),
            Ok(false) => {}
            // An editor has moved the file aside to save it.
            Err(error) if error.kind() == io::ErrorKind::NotFound && folder_of(&real).is_dir() => {
                sleep(PAUSE)
            }
            Err(error) => return Err(Error::io("write", path)(error)),
        }
    }
    Err(Error::Busy(path.to_owned()))
}

/// Some editors move a file aside while they save it. One made in that gap would be overwritten.
pub(crate) fn wait_for_return(path: &Path) {
    let deadline = Instant::now() + BRIEF_WRITER;
    while !path.exists() && Instant::now() < deadline {
        sleep(PAUSE);
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The lock is on the file's folder: that outlives a replaced file, and leaves nothing behind.
struct FolderLock(Option<File>);

impl FolderLock {
    fn take(path: &Path, deadline: Instant) -> Result<Self> {
        let folder = File::open(folder_of(path)).map_err(Error::io("open the folder of", path))?;
        loop {
            match folder.try_lock() {
                Ok(()) => return Ok(Self(Some(folder))),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(PAUSE),
                Err(TryLockError::WouldBlock) => return Err(Error::Busy(path.to_owned())),
                // Some network file systems lock no folders. The checks made for other programs still apply.
                Err(TryLockError::Error(_)) => return Ok(Self(None)),
            }
        }
    }
}

impl Drop for FolderLock {
    /// Closing would not do while a forked child still has a copy of the descriptor.
    fn drop(&mut self) {
        _ = self.0.as_ref().map(File::unlock);
    }
}

/// Returns whether all writers closed the file in time, if that can be known.
fn wait_for_writers(file: &File, limit: Duration) -> Option<bool> {
    let deadline = Instant::now() + limit;
    while platform::has_writer(file)? {
        if Instant::now() > deadline {
            return Some(false);
        }
        sleep(PAUSE);
    }
    Some(true)
}

/// Writes `bytes` beside `path`, and returns that file's path, which is removed when dropped.
fn draft(path: &Path, bytes: &[u8], like: Option<&Version>) -> io::Result<tempfile::TempPath> {
    let create = |name: &Path| OpenOptions::new().write(true).create_new(true).open(name);
    let (mut file, name) = tempfile::Builder::new()
        .prefix(".octodeck-")
        .suffix(".tmp")
        .make_in(folder_of(path), create)?
        .into_parts();
    if let Some(like) = like {
        fchown(&file, Some(like.metadata.uid()), Some(like.metadata.gid()))?;
        file.set_permissions(like.metadata.permissions())?;
        // A file whose attributes cannot be copied is written in place, which keeps them.
        platform::copy_attributes(&like.file, &file).map_err(|error| match error.kind() {
            io::ErrorKind::StorageFull => error,
            _ => io::Error::new(io::ErrorKind::PermissionDenied, error),
        })?;
    }
    file.write_all(bytes)?;
    file.sync_data()?;
    Ok(name)
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    match draft(path, bytes, None)?.persist_noclobber(PathBuf::from(path)) {
        Ok(()) => Ok(true),
        Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error),
    }
}

/// A file as it was read. Each way of writing returns false if it found the file changed and did nothing.
struct Version<'a> {
    path: &'a Path,
    file: File,
    metadata: Metadata,
    bytes: Vec<u8>,
}

impl Version<'_> {
    fn change_to(&self, new: &[u8], is_held_open: bool) -> io::Result<bool> {
        if let Some(added) = new.strip_prefix(self.bytes.as_slice()) {
            return self.append(added);
        }
        let differing = || (0..new.len()).filter(|&offset| new[offset] != self.bytes[offset]);
        let is_mark = |byte: u8| b" xX~/".contains(&byte);
        if new.len() == self.bytes.len()
            && differing().all(|offset| is_mark(new[offset]) && is_mark(self.bytes[offset]))
        {
            return self.set_marks(new, &differing().collect::<Vec<_>>());
        }
        // A new file would cut off whoever holds this one open, and its other names.
        if is_held_open || self.metadata.nlink() > 1 {
            return self.overwrite(new);
        }
        // Replacing needs only the folder's permission, so the file's own is tried first.
        rustix::fs::access(self.path, rustix::fs::Access::WRITE_OK)?;
        match self.replace(new) {
            // The folder is not ours to write, the owner not ours to give, or the file is a mount point.
            Err(error)
                if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ResourceBusy) =>
            {
                self.overwrite(new)
            }
            outcome => outcome,
        }
    }

    fn is_at_path(&self) -> bool {
        fs::metadata(self.path)
            .is_ok_and(|now| (now.dev(), now.ino()) == (self.metadata.dev(), self.metadata.ino()))
    }

    /// What others have appended since it was read, or `None` if they did more than append.
    fn appended_since(&self) -> io::Result<Option<Vec<u8>>> {
        let now = contents(&self.file)?;
        Ok(now.strip_prefix(self.bytes.as_slice()).filter(|_| self.is_at_path()).map(<[u8]>::to_vec))
    }

    fn append(&self, added: &[u8]) -> io::Result<bool> {
        let mut file = OpenOptions::new().append(true).open(self.path)?;
        // Ours may follow other whole lines, but not half of one, nor a break that we were to supply.
        let is_after_line =
            |text: &[u8]| text.iter().rfind(|&&byte| byte != 0).is_some_and(|byte| b"\r\n".contains(byte));
        let length = match self.appended_since()? {
            Some(theirs) if theirs.is_empty() || (is_after_line(&theirs) && is_after_line(&self.bytes)) => {
                self.bytes.len() + theirs.len()
            }
            _ => return Ok(false),
        };
        if let Err(error) = file.write_all(added) {
            // A full disk may have taken half of the line.
            if contents(&self.file)?.get(length..).is_some_and(|tail| added.starts_with(tail)) {
                file.set_len(length as u64)?;
            }
            return Err(error);
        }
        file.sync_data()?;
        Ok(self.is_at_path()
            || fs::read(self.path)?.windows(added.len()).skip(length / 2).any(|window| window == added))
    }

    fn set_marks(&self, new: &[u8], offsets: &[usize]) -> io::Result<bool> {
        let file = OpenOptions::new().write(true).open(self.path)?;
        if self.appended_since()?.is_none() {
            return Ok(false);
        }
        for &offset in offsets {
            file.write_all_at(&new[offset..=offset], offset as u64)?;
        }
        file.sync_data()?;
        // Marks are safe to set again, so any doubt is settled by starting over.
        Ok(fs::read(self.path)?.starts_with(new))
    }

    fn overwrite(&self, new: &[u8]) -> io::Result<bool> {
        let file = OpenOptions::new().write(true).open(self.path)?;
        let Some(theirs) = self.appended_since()? else { return Ok(false) };
        let (whole, length) = ([new, &theirs].concat(), self.bytes.len() + theirs.len());
        // Growing comes first, so that a full disk stops us before any old byte is lost.
        if let Err(error) = file.write_all_at(whole.get(length..).unwrap_or_default(), length as u64) {
            file.set_len(length as u64)?;
            return Err(error);
        }
        file.write_all_at(&whole, 0)?;
        if whole.len() < length {
            let late = contents(&self.file)?.split_off(length.min(file.metadata()?.len() as usize));
            file.write_all_at(&late, whole.len() as u64)?;
            file.set_len((whole.len() + late.len()) as u64)?;
        }
        file.sync_data().map(|()| true)
    }

    fn replace(&self, new: &[u8]) -> io::Result<bool> {
        let draft = draft(self.path, new, Some(self))?;
        let Some(early) = self.appended_since()? else { return Ok(false) };
        append_to(&draft, &early)?;
        let displaced = if platform::exchange(&draft, self.path)? {
            File::open(&draft)?
        } else {
            fs::rename(&draft, self.path)?;
            self.file.try_clone()?
        };
        // Whoever opened the old file before the swap still writes to it.
        sleep(PAUSE);
        if wait_for_writers(&displaced, LATE_WRITER).is_none() {
            sleep(UNSEEN_WRITER);
        }
        let theirs = contents(&displaced)?;
        match theirs.strip_prefix([&self.bytes[..], &early].concat().as_slice()) {
            Some(late) => append_to(self.path, late).map(|()| true),
            // Someone saved at the last instant. Their version goes back, unless a newer one has come.
            None => {
                if let Some(appended) = fs::read(self.path)?.strip_prefix([new, &early].concat().as_slice()) {
                    let restored = self::draft(self.path, &[&theirs, appended].concat(), Some(self))?;
                    fs::rename(&restored, self.path)?;
                }
                Ok(false)
            }
        }
    }
}

fn append_to(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if bytes.is_empty() { Ok(()) } else { OpenOptions::new().append(true).open(path)?.write_all(bytes) }
}
