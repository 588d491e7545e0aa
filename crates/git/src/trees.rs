//! Reads, compares and edits trees, with no checkout's own index involved.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use crate::checkout::Checkout;
use crate::command::{Git, fields, path_of};
use crate::error::At;
use crate::{Repo, Result};

pub(crate) const SCRATCH_PREFIX: &str = "octodeck-scratch-";
const MAX_LINK_HOPS: usize = 8;

/// A file as a tree or an index has it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Entry {
    pub(crate) mode: String,
    pub(crate) id: String,
}

impl Entry {
    /// `None` for the mode by which git says that there is no file.
    pub(crate) fn new(mode: &str, id: &str) -> Option<Self> {
        (mode != "000000").then(|| Self { mode: mode.to_owned(), id: id.to_owned() })
    }

    pub(crate) fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    pub(crate) fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

/// What a path is to become; `None` deletes it.
pub(crate) type Edit = (PathBuf, Option<Entry>);

#[derive(Debug)]
pub(crate) struct Difference {
    pub(crate) path: PathBuf,
    pub(crate) old: Option<Entry>,
    pub(crate) new: Option<Entry>,
}

/// An index of our own, which is deleted when dropped.
pub(crate) struct Index<'a> {
    checkout: &'a Checkout,
    pub(crate) file: PathBuf,
    pub(crate) folder: TempDir,
}

impl Index<'_> {
    pub(crate) fn git(&self, words: &'static str) -> Git {
        self.checkout.git(words).index(Some(&self.file))
    }

    pub(crate) fn edit(&self, edits: &[Edit]) -> Result<()> {
        self.checkout.edit_index(&self.file, edits)
    }
}

impl Checkout {
    pub(crate) fn edit_index(&self, index: &Path, edits: &[Edit]) -> Result<()> {
        let (mut written, mut deleted) = (Vec::new(), Vec::new());
        for (path, entry) in edits {
            let Some(Entry { mode, id }) = entry else {
                deleted.push(path);
                continue;
            };
            written.extend(format!("{mode} {id}\t").bytes());
            written.extend(path.as_os_str().as_encoded_bytes().iter().chain(&[0]));
        }
        if !deleted.is_empty() {
            self.git("update-index --force-remove -z --stdin")
                .index(Some(index))
                .input_paths(deleted)
                .run()?;
        }
        if !written.is_empty() {
            self.git("update-index -z --index-info").index(Some(index)).input(written).run()?;
        }
        Ok(())
    }

    pub(crate) fn empty_index(&self) -> Result<Index<'_>> {
        let folder = TempDir::with_prefix_in(SCRATCH_PREFIX, &self.scratch).at(&self.scratch)?;
        Ok(Index { checkout: self, file: folder.path().join("index"), folder })
    }

    pub(crate) fn copy_of_index(&self) -> Result<Index<'_>> {
        let index = self.empty_index()?;
        self.copy_index_to(&index.file)?;
        Ok(index)
    }

    pub(crate) fn copy_index_to(&self, copy: &Path) -> Result<()> {
        let real = self.git_dir.join("index");
        let Ok(written_at) = fs::metadata(&real).and_then(|it| it.modified()) else { return Ok(()) };
        fs::copy(&real, copy).at(&real)?;
        // Git trusts the timestamps of only those files that are older than the index.
        File::open(copy).and_then(|file| file.set_modified(written_at)).at(copy)
    }

    pub(crate) fn edit_tree(&self, tree: &str, edits: &[Edit]) -> Result<String> {
        if edits.is_empty() {
            return Ok(tree.to_owned());
        }
        let index = self.empty_index()?;
        index.git("-c core.splitIndex=false -c index.sparse=false read-tree").arg(tree).run()?;
        index.edit(edits)?;
        index.git("write-tree --missing-ok").line()
    }

    pub(crate) fn differences(&self, from: &str, to: &str) -> Result<Vec<Difference>> {
        if from == to {
            return Ok(Vec::new());
        }
        let git = self.git("diff-tree -r -z --raw --no-renames --ignore-submodules=none");
        let listed = git.args([from, to]).run()?;
        let mut fields = fields(&listed);
        let mut found = Vec::new();
        while let (Some(record), Some(path)) = (fields.next(), fields.next()) {
            let record = String::from_utf8_lossy(&record[1..]);
            if let [old_mode, new_mode, old, new, _] = record.split(' ').collect::<Vec<_>>()[..] {
                let (old, new) = (Entry::new(old_mode, old), Entry::new(new_mode, new));
                found.push(Difference { path: path_of(path), old, new });
            }
        }
        Ok(found)
    }

    /// A blob as it would be checked out at `path`.
    pub(crate) fn checked_out(&self, blob: &str, path: &Path) -> Result<Vec<u8>> {
        self.git("cat-file --filters --path").arg(path).arg(blob).run()
    }

    /// Stores `text` as it would be if it were added at `path`.
    pub(crate) fn check_in(&self, text: Vec<u8>, path: &Path) -> Result<String> {
        self.git("hash-object -w --stdin --path").arg(path).input(text).line()
    }
}

impl Repo {
    /// What a commit or tree has at `path`, unless that is a folder. It starts no process.
    pub(crate) fn entry(&self, tree: &str, path: &Path) -> Result<Option<Entry>> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(None) };
        let Some(folder) = self.objects.id(name_in(tree, folder))? else { return Ok(None) };
        let listing = self.objects.contents(format!("{folder}^{{tree}}"))?.unwrap_or_default();
        let found = entries(&listing, folder.len() / 2)
            .find(|(mode, own, _)| *own == name.as_encoded_bytes() && mode.len() == 6);
        Ok(found.and_then(|(mode, _, id)| Entry::new(&String::from_utf8_lossy(mode), &hex(&listing[id]))))
    }

    /// `tree` with another blob in a file that it has. Only the folders above that file are read and written.
    pub(crate) fn with_contents(&self, tree: &str, file: &Path, blob: &str) -> Result<String> {
        let scratch = self.home.empty_index()?;
        let hash = self.home.git("hash-object -t tree -w --literally --no-filters --stdin-paths");
        let mut git = hash.env("GIT_FLUSH", "1").spawn()?;
        let mut paths = git.stdin.take().expect("stdin is piped");
        let mut ids = BufReader::new(git.stdout.take().expect("stdout is piped")).lines();
        let mut replace = |id: String, path: &Path| -> io::Result<String> {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            let folder = name_in(tree, path.parent().unwrap_or(path));
            let mut listing = self.objects.contents(folder).map_err(io::Error::other)?.unwrap_or_default();
            let place =
                entries(&listing, id.len() / 2).find(|(_, own, _)| *own == name).map(|(.., place)| place);
            let raw = (0..id.len()).step_by(2).filter_map(|at| u8::from_str_radix(&id[at..at + 2], 16).ok());
            listing.splice(place.ok_or(io::ErrorKind::NotFound)?, raw);
            fs::write(&scratch.file, listing)?;
            paths.write_all(&[scratch.file.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
            ids.next().unwrap_or_else(|| Err(io::Error::other("git cannot store a tree")))
        };
        let top = file
            .ancestors()
            .filter(|path| path.file_name().is_some())
            .try_fold(blob.to_owned(), &mut replace);
        drop(paths);
        git.wait().and(top).at(self.top())
    }

    /// The plain file that the absolute `path` leads to in a commit, through any links.
    pub(crate) fn file_behind(&self, commit: &str, path: &Path) -> Result<Option<(PathBuf, Entry)>> {
        for mut name in self.tracked_names(&[path.to_owned()]) {
            for _ in 0..MAX_LINK_HOPS {
                let Some(entry) = self.entry(commit, &name)?.filter(|it| !it.is_submodule()) else { break };
                if entry.is_file() {
                    return Ok(Some((name, entry)));
                }
                let target = path_of(&self.objects.contents(&entry.id)?.unwrap_or_default());
                let Some(next) = within_top(&name.with_file_name("").join(target)) else { break };
                name = next;
            }
        }
        Ok(None)
    }

    /// A file of `commit` as it would be checked out. `None` if it is not tracked there.
    pub fn file_at(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>> {
        let found = self.file_behind(&self.tree_of(commit)?, path)?;
        found.map(|(name, entry)| self.view.checked_out(&entry.id, &name)).transpose()
    }

    /// Whether `commit` has another version of a file than its first parent.
    pub fn changes_file(&self, commit: &str, path: &Path) -> Result<bool> {
        let version = |commit: &str| self.file_behind(&self.tree_of(commit)?, path);
        Ok(version(commit)? != version(&format!("{commit}^"))?)
    }

    /// The edits that make `paths` in `tree` as they are in `model`.
    pub(crate) fn edits_to_match(&self, tree: &str, model: &str, paths: &[PathBuf]) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for path in paths {
            let wanted = self.entry(model, path)?;
            if wanted != self.entry(tree, path)? {
                edits.push((path.clone(), wanted));
            }
        }
        Ok(edits)
    }
}

/// The mode and name of each entry of a stored tree, and where its id is. An entry is "<mode> <name>\0" and then
/// the id's raw bytes.
fn entries(listing: &[u8], id_length: usize) -> impl Iterator<Item = (&[u8], &[u8], Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let head = listing.get(start..)?.split(|&byte| byte == 0).next()?;
        let space = head.iter().position(|&byte| byte == b' ')?;
        let id = start + head.len() + 1;
        start = id + id_length;
        (start <= listing.len()).then(|| (&head[..space], &head[space + 1..], id..start))
    })
}

/// Git's name for what `tree` has at `path`.
pub(crate) fn name_in(tree: &str, path: &Path) -> Vec<u8> {
    [tree.as_bytes(), b":", path.as_os_str().as_encoded_bytes()].concat()
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A relative path without its `.` and `..`, unless it leads out of the repository.
pub(crate) fn within_top(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain)
}
