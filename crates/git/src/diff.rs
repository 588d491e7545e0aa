//! What changed between two commits or trees, file by file and bounded in size.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use octodeck_api::{Diff, FileDiff, FileStatus};
use rustix::process::Signal;

use crate::checkout::Checkout;
use crate::error::At;
use crate::{Change, Error, Repo, Result};

/// A longer patch is a generated file, which nobody reads and which would crowd out the others.
const MAX_FILE_PATCH: usize = 512 << 10;
const MAX_ALL_PATCHES: usize = 4 << 20;
const MAX_BLOB: u64 = 2 << 20;
const MAX_FILES: usize = 5_000;

const DIFF: &str = "-c core.attributesFile=/dev/null -c core.bigFileThreshold=512m \
    diff-tree -r --find-renames -l1000 --no-ext-diff --no-textconv --ignore-submodules=none";

impl Repo {
    /// Compares two commits or trees. `commit` and `note` are left for the caller to fill in.
    pub fn diff(&self, from: &str, to: &str, checklists: &[PathBuf]) -> Result<Diff> {
        let trees = [self.tree_of(from)?, self.tree_of(to)?];
        // An attribute such as `-diff` would hide a text file from review, so git is shown no checkout.
        let index = self.view.empty_index()?;
        let nowhere = Checkout { top: index.folder.path().to_owned(), ..self.view.clone() };
        let diff = || {
            let git = nowhere.git(DIFF).index(Some(&index.file));
            git.env("GIT_DIR", &nowhere.git_dir).env("GIT_WORK_TREE", &nowhere.top)
        };
        let listed = diff().args(["-z", "--raw", "--numstat"]).args(&trees).run()?;
        let mut files = parse_listing(&listed);
        let too_many = files.len() > MAX_FILES;
        files.truncate(MAX_FILES);
        let checklists = self.tracked_names(checklists);
        for file in &mut files {
            file.not_merged = checklists.iter().any(|list| list == Path::new(&file.path));
        }

        let mut git = diff().args(["--patch", "--unified=3"]).args(&trees).spawn()?;
        let patches = BufReader::new(git.stdout.take().expect("stdout is piped"));
        // If this returns early, the closed pipe ends git.
        let read = attach_patches(patches, &mut files);
        let status = git.wait().and_then(|status| read.map(|()| status)).at(self.top())?;
        if status.signal().is_some_and(|signal| signal != Signal::PIPE.as_raw()) {
            return Err(Error::Failed { command: "diff-tree".to_owned(), message: status.to_string() });
        }
        let truncated = too_many || files.iter().any(|file| file.patch.is_empty());
        Ok(Diff { commit: None, files, truncated, note: None })
    }

    /// The text of the blob that a patch's `index` line names. `None` if there is none, or it is too large to show.
    pub fn blob_text(&self, id: &str) -> Result<Option<String>> {
        let name = format!("{id}^{{blob}}");
        if id.is_empty()
            || !id.bytes().all(|byte| byte.is_ascii_hexdigit())
            || self.objects.size(&name)? > MAX_BLOB
        {
            return Ok(None);
        }
        Ok(self.objects.contents(name)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// What the worker has changed since an earlier review, without what the base brought.
    pub fn diff_between(&self, earlier: &Change, later: &Change, checklists: &[PathBuf]) -> Result<Diff> {
        let then = self.apply(&self.view, earlier, &self.commit_id(&later.start)?)?;
        self.diff(&then.tree, &later.commit, checklists)
    }
}

/// Reads the output of `--raw --numstat -z`: every file's status, then every file's counts.
fn parse_listing(output: &[u8]) -> Vec<FileDiff> {
    let mut fields = output.split(|&byte| byte == 0).map(String::from_utf8_lossy).peekable();
    let mut files = Vec::new();
    while let Some(record) = fields.next_if(|field| field.starts_with(':')) {
        let status = match record.rsplit(' ').next().and_then(|letters| letters.chars().next()) {
            Some('A') => FileStatus::Added,
            Some('D') => FileStatus::Deleted,
            Some('R') => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let mut path = || fields.next().unwrap_or_default().into_owned();
        files.push(FileDiff {
            old_path: (status == FileStatus::Renamed).then(&mut path),
            path: path(),
            status,
            additions: 0,
            deletions: 0,
            binary: false,
            not_merged: false,
            patch: String::new(),
        });
    }
    for file in &mut files {
        let record = fields.next().unwrap_or_default();
        let mut counts = record.split('\t').map(|count| count.parse().unwrap_or(0));
        file.binary = record.starts_with('-');
        file.additions = counts.next().unwrap_or(0);
        file.deletions = counts.next().unwrap_or(0);
        if file.old_path.is_some() {
            fields.nth(1);
        }
    }
    files
}

/// Gives each file its patch, whole or not at all. They come in the order of the listing.
fn attach_patches(mut patches: impl BufRead, files: &mut [FileDiff]) -> io::Result<()> {
    let mut line = next_line(&mut patches)?;
    let mut room = MAX_ALL_PATCHES;
    for file in files {
        let header = line.clone();
        let mut patch = Vec::new();
        // A file that became a link has two patches under the same header.
        while !line.is_empty() && (line == header || !line.starts_with(b"diff --git ")) {
            if patch.len() <= MAX_FILE_PATCH {
                patch.extend(line);
            }
            line = next_line(&mut patches)?;
        }
        if patch.len() <= MAX_FILE_PATCH {
            let Some(left) = room.checked_sub(patch.len()) else { break };
            room = left;
            file.patch = String::from_utf8_lossy(&patch).into_owned();
        }
    }
    Ok(())
}

/// The next line, cut short once it is too long for any patch. Empty at the end.
fn next_line(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    reader.by_ref().take(MAX_FILE_PATCH as u64 + 1).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    Ok(line)
}
