//! Finding the checklists that a project already has.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::fs;

use octodeck_api::FoundChecklist;
use octodeck_todo::Checklist;

use crate::disk;
use crate::folder::is_markdown;
use crate::tentacles::Tentacles;

/// The search goes breadth first and stops here, so that a huge project answers quickly.
const MAX_ENTRIES: usize = 50_000;
const MAX_FILES_READ: usize = 2_000;
const NOT_THE_USERS: [&str; 7] = ["node_modules", "target", "vendor", "dist", "build", "venv", "third_party"];

impl Tentacles {
    /// Markdown files with items that no tentacle has yet; those with open items first, then the newest.
    pub fn find_checklists(&self) -> Vec<FoundChecklist> {
        let options = &self.shared.options;
        let linked: HashSet<_> = self.checklist_paths().into_iter().collect();
        let (mut folders, mut files, mut budget) =
            (VecDeque::from([options.root.clone()]), Vec::new(), MAX_ENTRIES);
        while let Some(folder) = folders.pop_front() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(budget) {
                budget -= 1;
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                let is_skipped =
                    (name.starts_with('.') && name != ".kiro") || NOT_THE_USERS.contains(&name.as_str());
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() && !is_skipped && path != options.dir => {
                        folders.push_back(path)
                    }
                    Ok(kind) if kind.is_file() && is_markdown(&path) && !linked.contains(&path) => {
                        files.push(path)
                    }
                    _ => {}
                }
            }
        }
        // In a fresh clone all are equally new, and a later name has the higher number or date.
        files.sort_by_cached_key(|path| {
            Reverse((fs::metadata(path).and_then(|file| file.modified()).ok(), path.clone()))
        });
        let mut found: Vec<_> = (files.iter().take(MAX_FILES_READ))
            .filter_map(|path| {
                let items = Checklist::parse(&disk::read(path).ok()??, options.syntax).ok()?.items;
                let path = path.strip_prefix(&options.root).ok()?.to_str()?.to_owned();
                let done = items.iter().filter(|item| item.is_done()).count();
                (!items.is_empty()).then_some(FoundChecklist { path, total: items.len(), done })
            })
            .collect();
        found.sort_by_key(|list| list.done == list.total);
        found
    }
}
