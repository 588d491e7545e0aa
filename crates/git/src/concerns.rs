//! Finds the changes that always wait for a person.

mod gate;
mod new_files;
mod recipes;
mod shell;

use std::path::{Path, PathBuf};

pub(crate) use self::new_files::INSTALL_FOLDERS;
use crate::command::{fields, names, path_of};
use crate::trees::{Difference, Entry};
use crate::{Repo, Result};

const MAX_PATHS: usize = 20;
/// With one of these in its path a file is only a list, in which workers leave notes.
const PLAIN_LISTS: [&str; 4] = ["todo", "task", "plan", "backlog"];

/// What decides whether work may land.
#[derive(Debug, Clone, Copy)]
pub struct Gate<'a> {
    /// `check` and `setup`, which run in the project's folder.
    pub commands: &'a [String],
    /// Our settings file and prompts folders, as absolute paths.
    pub own_paths: &'a [PathBuf],
    /// Patterns as in `.gitignore`, relative to the project.
    pub review_paths: &'a [String],
    pub checklists: &'a [PathBuf],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConcernKind {
    Gate,
    Secret,
    Installed,
    Large,
    ReviewPath,
    /// Changes to a document that holds a checklist, which are not merged.
    LeftOut,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Concern {
    pub kind: ConcernKind,
    /// The first few, relative to the repository's top. For installed files, their folders.
    pub paths: Vec<String>,
}

impl Repo {
    /// Judges the change between two commits or trees, by the gate as it stands at `from`.
    pub fn concerns(&self, from: &str, to: &str, gate: &Gate) -> Result<Vec<Concern>> {
        let (from, to) = (self.tree_of(from)?, self.tree_of(to)?);
        let checklists = self.tracked_names(gate.checklists);
        let mut changes = self.view.differences(&from, &to)?;
        let lists: Vec<_> = changes.extract_if(.., |change| checklists.contains(&change.path)).collect();
        let mut found = vec![(ConcernKind::LeftOut, self.edited_documents(lists)?)];
        if !changes.is_empty() {
            found.push((ConcernKind::Gate, self.gate_changes(&from, &to, gate, &changes)?));
            found.extend(self.odd_new_files(&from, &changes)?);
            found.push((ConcernKind::ReviewPath, self.matching(gate.review_paths, &changes)?));
        }
        found.retain(|(_, paths)| !paths.is_empty());
        Ok(found
            .into_iter()
            .map(|(kind, paths)| Concern { kind, paths: names(paths.iter().take(MAX_PATHS)) })
            .collect())
    }

    /// No change to a checklist is merged. Where that is a document too, such as a README, its prose may be the work.
    fn edited_documents(&self, lists: Vec<Difference>) -> Result<Vec<PathBuf>> {
        let prose = |entry: Option<Entry>| -> Result<Vec<String>> {
            let bytes =
                entry.map(|it| self.objects.contents(it.id)).transpose()?.flatten().unwrap_or_default();
            let has_box = |line: &&str| ["[ ]", "[x]", "[X]", "[~]"].iter().any(|it| line.contains(it));
            Ok(String::from_utf8_lossy(&bytes)
                .lines()
                .filter(|line| !has_box(line))
                .map(str::to_owned)
                .collect())
        };
        let mut edited = Vec::new();
        for Difference { path, old, new } in lists {
            let name = path.to_string_lossy().to_lowercase();
            if !PLAIN_LISTS.iter().any(|word| name.contains(word)) && prose(old)? != prose(new)? {
                edited.push(path);
            }
        }
        Ok(edited)
    }

    /// Git does the matching, on an index of just the changed paths.
    fn matching(&self, patterns: &[String], changes: &[Difference]) -> Result<Vec<PathBuf>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let in_project = |change: &Difference| {
            let path = change.path.strip_prefix(&self.prefix).ok().map(Path::to_owned)?;
            Some((path, change.new.clone().or(change.old.clone())))
        };
        let index = self.view.empty_index()?;
        index.edit(&changes.iter().filter_map(in_project).collect::<Vec<_>>())?;
        let patterns = patterns.iter().map(|it| {
            format!("--exclude={}", it.strip_prefix('.').filter(|it| it.starts_with('/')).unwrap_or(it))
        });
        let listed = index.git("ls-files -z --cached --ignored").args(patterns).run()?;
        Ok(fields(&listed).map(|name| self.prefix.join(path_of(name))).collect())
    }
}
