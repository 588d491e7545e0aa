//! The documents that belong to a plan, such as the `spec.md` and `design.md` beside its checklist.

use std::fs;
use std::path::{Path, PathBuf};

/// Where spec-kit and OpenSpec keep more of a plan. Any other folder may be source code, or private.
const PLAN_FOLDERS: [&str; 3] = ["checklists", "contracts", "specs"];
const CONTRACT_FORMATS: [&str; 5] = ["graphql", "json", "proto", "yaml", "yml"];
/// An agent would take these for orders about the folder that they are in.
const INSTRUCTIONS: [&str; 4] = ["agents.md", "claude.md", "claude.local.md", "gemini.md"];
const MAX_FILES: usize = 100;
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_DEPTH: usize = 3;

/// Their paths from the list's folder, the nearest first. Hidden files and links are left out.
/// In the project's `root`, a folder such as `specs` is not one plan's.
pub fn documents_beside(list: &Path, root: &Path) -> Vec<PathBuf> {
    let Some(dir) = list.parent() else { return Vec::new() };
    let is_root = fs::canonicalize(root).is_ok_and(|root| root == dir);
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    for depth in 0..MAX_DEPTH {
        for folder in std::mem::take(&mut folders) {
            let mut entries: Vec<_> =
                fs::read_dir(dir.join(&folder)).into_iter().flatten().flatten().collect();
            entries.sort_by_key(fs::DirEntry::file_name);
            for entry in entries {
                let name = entry.file_name().to_str().map(str::to_lowercase);
                let name = name.filter(|name| !name.starts_with('.') && !name.contains(char::is_control));
                let Some((name, kind)) = name.zip(entry.metadata().ok()) else { continue };
                let (path, format) =
                    (folder.join(entry.file_name()), name.rsplit_once('.').map_or("", |it| it.1));
                let is_document = (format == "md" && !INSTRUCTIONS.contains(&&*name))
                    || (folder.starts_with("contracts") && CONTRACT_FORMATS.contains(&format));
                if kind.is_dir() && !is_root && (depth > 0 || PLAN_FOLDERS.contains(&&*name)) {
                    folders.push(path);
                } else if kind.is_file()
                    && is_document
                    && kind.len() <= MAX_FILE_BYTES
                    && entry.path() != list
                {
                    found.push(path);
                }
            }
        }
    }
    found.truncate(MAX_FILES);
    found
}
