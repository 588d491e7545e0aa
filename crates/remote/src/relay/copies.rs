//! Keeps far copies of what a worker reads at home: its assignment, mail, answers, tentacle and documents.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use octodeck_agents::TerminalFolder;

use crate::Result;
use crate::link::Link;
use crate::protocol::{Call, Slot, TENTACLE};

/// As large as a checklist may be.
const MAX_FILE_BYTES: u64 = 8 << 20;
/// A tentacle holds notes. These bound the cost of one that holds something else.
const MAX_TENTACLE_BYTES: u64 = 64 << 20;
const MAX_TENTACLE_FILES: usize = 1_000;

/// The inode, the size and the time of the last change.
type Version = (u64, u64, i64, i64);

/// Files that differ from their far copies, by far path; `None` for a deleted one.
pub(super) type Changes = Vec<(PathBuf, Option<Vec<u8>>)>;

/// One far folder, and what has been sent to it over this link.
pub(super) struct Copies {
    home: PathBuf,
    far: PathBuf,
    list: fn(&Path) -> Vec<(PathBuf, Metadata)>,
    sent: HashMap<PathBuf, Version>,
}

impl Copies {
    pub(super) fn of_terminal(dir: &Path) -> Self {
        Self {
            home: dir.to_owned(),
            far: Slot::Worker.folder().into(),
            list: daemons_files,
            sent: HashMap::new(),
        }
    }

    pub(super) fn of_tentacle(dir: &Path) -> Self {
        Self { home: dir.to_owned(), far: TENTACLE.into(), list: notes, sent: HashMap::new() }
    }

    pub(super) fn of_documents(dir: &Path) -> Self {
        let far = TerminalFolder::new(Slot::Worker.folder()).documents_dir();
        Self { home: dir.to_owned(), far, list: notes, sent: HashMap::new() }
    }

    pub(super) fn changes(&mut self) -> Changes {
        let far = &self.far;
        let mut before = std::mem::take(&mut self.sent);
        let mut changes = Vec::new();
        for (name, file) in (self.list)(&self.home) {
            let version = (file.ino(), file.len(), file.ctime(), file.ctime_nsec());
            if before.remove(&name) != Some(version) {
                let Ok(bytes) = fs::read(self.home.join(&name)) else { continue };
                changes.push((far.join(&name), Some(bytes)));
            }
            self.sent.insert(name, version);
        }
        changes.extend(before.into_keys().map(|name| (far.join(name), None)));
        changes
    }
}

pub(super) fn send(link: &Link, changes: Changes) -> Result<()> {
    changes.into_iter().try_for_each(|(path, bytes)| match bytes {
        Some(bytes) => link.call_with(Call::Put { path }, &bytes).map(|((), _)| ()),
        None => link.call(Call::Delete { path }),
    })
}

fn daemons_files(dir: &Path) -> Vec<(PathBuf, Metadata)> {
    let found = |name: &str| Some((name.into(), fs::metadata(dir.join(name)).ok()?));
    TerminalFolder::FROM_DAEMON.into_iter().filter_map(found).collect()
}

/// Hidden files stay at home, and so does what a link points to, unless it is markdown.
fn notes(dir: &Path) -> Vec<(PathBuf, Metadata)> {
    let (mut files, mut folders, mut room) = (Vec::new(), vec![PathBuf::new()], MAX_TENTACLE_BYTES);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(dir.join(&folder)).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_none_or(|name| name.starts_with('.')) {
                continue;
            }
            let name = folder.join(entry.file_name());
            let is_markdown = name.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
            match if is_markdown { fs::metadata(entry.path()) } else { entry.metadata() } {
                Ok(found) if found.is_dir() && !is_markdown => folders.push(name),
                Ok(found) if found.is_file() && found.len() <= MAX_FILE_BYTES.min(room) => {
                    room -= found.len();
                    files.push((name, found));
                }
                _ => {}
            }
            if files.len() == MAX_TENTACLE_FILES {
                return files;
            }
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn notes_travel_when_they_change_but_hidden_and_linked_files_never() {
        let scratch = tempfile::tempdir().unwrap();
        let (outside, dir) = (scratch.path().join("outside"), scratch.path().join("area"));
        fs::create_dir_all(dir.join("notes")).unwrap();
        for file in [&outside, &dir.join(".env"), &dir.join("notes/a.txt")] {
            fs::write(file, "1").unwrap();
        }
        symlink(&outside, dir.join("todo.md")).unwrap();
        symlink(&outside, dir.join("key")).unwrap();
        let copy = |name: &str, text: Option<&str>| (Path::new(TENTACLE).join(name), text.map(Vec::from));

        let mut copies = Copies::of_tentacle(&dir);
        assert_eq!(copies.changes(), [copy("todo.md", Some("1")), copy("notes/a.txt", Some("1"))]);
        assert_eq!(copies.changes(), []);
        fs::write(&outside, "22").unwrap();
        fs::remove_file(dir.join("notes/a.txt")).unwrap();
        assert_eq!(copies.changes(), [copy("todo.md", Some("22")), copy("notes/a.txt", None)]);
    }
}
