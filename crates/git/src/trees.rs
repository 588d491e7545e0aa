//! Reads, compares and edits trees, with no checkout's own index involved.

use std::fs::{self, File};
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
        // Each entry is "<mode> <name>\0" and then the id's raw bytes.
        let mut rest = listing.as_slice();
        while let Some(end) = rest.iter().position(|&byte| byte == 0) {
            let Some((id, after)) = rest[end + 1..].split_at_checked(folder.len() / 2) else { break };
            if rest[..end].get(6..).and_then(|it| it.strip_prefix(b" ")) == Some(name.as_encoded_bytes())
                && !rest.starts_with(b"40000 ")
            {
                return Ok(Entry::new(&String::from_utf8_lossy(&rest[..6]), &hex(id)));
            }
            rest = after;
        }
        Ok(None)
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
