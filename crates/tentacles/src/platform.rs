//! What only some systems can do, each with a fallback for the others.

use std::fs::File;
use std::io;
use std::path::Path;

/// Swaps two files in one step. Returns false where the system or the file system cannot.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(crate) fn exchange(first: &Path, second: &Path) -> io::Result<bool> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(errno) => Err(errno.into()),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(crate) fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

/// Copies extended attributes, ACLs among them. Security labels are the system's to give.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(crate) fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};
    // The most that Linux allows for the names, and for one value.
    let (mut names, mut value) = (vec![0; 64 << 10], vec![0; 64 << 10]);
    // A file system that has none may refuse the question.
    let length = flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|&byte| byte == 0) {
        if !name.is_empty() && !name.starts_with(b"security.") {
            let length = fgetxattr(from, name, &mut value[..])?;
            fsetxattr(to, name, &value[..length], XattrFlags::empty())?;
        }
    }
    Ok(())
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(crate) fn copy_attributes(_: &File, _: &File) -> io::Result<()> {
    Ok(())
}

/// Whether any process has this file open for writing, if that can be known. `file` must be read-only.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe wrapper has file leases")]
pub(crate) fn has_writer(file: &File) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    let control = |command, argument: libc::c_int| {
        // SAFETY: the descriptor is open, and each command used here takes one integer.
        let status = unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, argument) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    if is_remote(rustix::fs::fstatfs(file).ok()?) {
        return None;
    }
    // The kernel refuses a read lease while there is a writer. One that arrives while we hold the
    // lease raises a signal, which must not be the default SIGIO, since that would end the process.
    control(F_SETSIG, libc::SIGURG).ok()?;
    match control(libc::F_SETLEASE, libc::F_RDLCK) {
        Ok(()) => control(libc::F_SETLEASE, libc::F_UNLCK).ok().map(|()| false),
        Err(error) => (error.kind() == io::ErrorKind::WouldBlock).then_some(true),
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn has_writer(_: &File) -> Option<bool> {
    None
}

/// Whether files here can change with no event, as on network shares and the Windows drives of WSL.
#[cfg(target_os = "linux")]
pub(crate) fn changes_silently(dir: &Path) -> bool {
    rustix::fs::statfs(dir).is_ok_and(is_remote)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn changes_silently(_: &Path) -> bool {
    false
}

#[cfg(target_os = "linux")]
fn is_remote(file_system: rustix::fs::StatFs) -> bool {
    const NFS: u32 = 0x6969;
    const PLAN_9: u32 = 0x0102_1997;
    const CIFS: u32 = 0xFF53_4D42;
    const SMB2: u32 = 0xFE53_4D42;
    const FUSE: u32 = 0x6573_5546;
    matches!(file_system.f_type as u32, NFS | PLAN_9 | CIFS | SMB2 | FUSE)
}
