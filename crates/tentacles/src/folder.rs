//! One tentacle's folder: which files it has, and what they say.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use octodeck_api::{Octopus, Scope, Tentacle, TentacleStatus, Todos};
use octodeck_text::Encoding;
use octodeck_todo::{fingerprint, title_and_description};
use serde::{Deserialize, Serialize};

use crate::checklist::ChecklistFile;
use crate::error::{Error, Result};
use crate::{disk, skills};

pub(crate) const TODO: &str = "todo.md";
pub(crate) const CONTEXT: &str = "CONTEXT.md";
const MAX_TITLE_CHARS: usize = 200;
const MAX_DESCRIPTION_CHARS: usize = 2_000;

/// How a tentacle's card is drawn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Look {
    pub color: Option<String>,
    pub octopus: Octopus,
    pub scope: Scope,
}

#[derive(Debug)]
pub(crate) struct Folder {
    pub dir: PathBuf,
    /// Sorted.
    markdown_files: Vec<String>,
}

/// Whether `name` can only mean an entry of the folder that it is joined to.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\0']) && name.len() <= 255
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// The names in a folder that are not hidden, sorted; none if it is missing.
pub(crate) fn visible_names(dir: &Path) -> Result<Vec<String>> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let entries = match fs::read_dir(dir) {
        Ok(entries) => entries,
        Err(error)
            if matches!(error.kind(), NotFound | NotADirectory) || (dir.is_symlink() && !dir.exists()) =>
        {
            return Ok(Vec::new());
        }
        Err(error) => return Err(Error::io("list", dir)(error)),
    };
    let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort_unstable();
    Ok(names)
}

/// A text file's content, or nothing if it is missing.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(decode(path, &disk::read(path)?.unwrap_or_default())?.0)
}

pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<(String, Encoding)> {
    octodeck_text::decode(bytes).map_err(|source| Error::NotText { path: path.to_owned(), source })
}

impl Folder {
    pub(crate) fn list(dir: PathBuf) -> Result<Self> {
        let mut markdown_files = visible_names(&dir)?;
        markdown_files.retain(|name| is_markdown(Path::new(name)));
        Ok(Self { dir, markdown_files })
    }

    /// A file's name as it is spelled here: exactly so, or else in any letter case.
    fn find(&self, name: &str) -> Option<&String> {
        let files = || self.markdown_files.iter();
        files().find(|file| *file == name).or_else(|| files().find(|file| file.eq_ignore_ascii_case(name)))
    }

    /// Where that file is, or would be made.
    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        self.dir.join(self.find(name).map_or(name, String::as_str))
    }

    pub(crate) fn is_tentacle(&self) -> bool {
        self.find(TODO).or(self.find(CONTEXT)).is_some()
    }

    /// Whether a file may be served. Only the two files that make a tentacle may be links out of it.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let is_inside = || Some(fs::canonicalize(path).ok()?.starts_with(fs::canonicalize(&self.dir).ok()?));
        !path.is_symlink()
            || [TODO, CONTEXT].iter().any(|name| self.path_of(name) == path)
            || is_inside() == Some(true)
    }

    /// The file that `todo.md` links to, from `root` if it is inside.
    fn linked_path(&self, root: &Path) -> Option<String> {
        let link = self.path_of(TODO);
        let target = fs::read_link(&link).ok()?;
        let real = fs::canonicalize(link).unwrap_or(target);
        Some(real.strip_prefix(root).unwrap_or(&real).display().to_string())
    }

    /// Whether reading would give `card` again. It spares the parsing, since a job asks several times for each item.
    pub(crate) fn is_as_in(&self, card: &Tentacle, root: &Path, look: &Look) -> bool {
        let Ok(Some(list)) = disk::read(&self.path_of(TODO)) else { return false };
        let now = self.read_but_for_list(&card.tentacle_id, root, look);
        card.error.is_none()
            && card.files_version == self.version(fingerprint(&list))
            && (&now.display_name, &now.description, &now.suggested_skills, &now.context_error)
                == (&card.display_name, &card.description, &card.suggested_skills, &card.context_error)
            && (&now.vault_files, &now.linked_path) == (&card.vault_files, &card.linked_path)
    }

    fn read_but_for_list(&self, id: &str, root: &Path, look: &Look) -> Tentacle {
        let mut tentacle = Tentacle { linked_path: self.linked_path(root), ..blank_card(id, look) };
        match read_text(&self.path_of(CONTEXT)) {
            Ok(context) => {
                let (title, description) = title_and_description(&skills::without_block(&context));
                tentacle.display_name =
                    title.as_deref().unwrap_or(id).chars().take(MAX_TITLE_CHARS).collect();
                tentacle.description = description.chars().take(MAX_DESCRIPTION_CHARS).collect();
                tentacle.suggested_skills = skills::suggested(&context);
            }
            Err(error) => {
                (tentacle.description, tentacle.context_error) = (error.to_string(), Some(explain(&error)));
            }
        }
        let (todo, context) = (self.find(TODO), self.find(CONTEXT));
        let is_note = |name: &&String| {
            let path = self.dir.join(name);
            Some(*name) != todo && Some(*name) != context && path.is_file() && self.holds(&path)
        };
        tentacle.vault_files =
            todo.into_iter().chain(self.markdown_files.iter().filter(is_note)).cloned().collect();
        tentacle
    }

    pub(crate) fn read(&self, id: &str, root: &Path, checklist: &mut ChecklistFile, look: &Look) -> Tentacle {
        let mut tentacle = self.read_but_for_list(id, root, look);
        checklist.path = self.path_of(TODO);
        match checklist.read() {
            Ok(Todos { total, done, items, headings, warnings, .. }) => {
                (tentacle.todo_total, tentacle.todo_done) = (total, done);
                (tentacle.todo_items, tentacle.headings, tentacle.warnings) = (items, headings, warnings);
            }
            Err(Error::NoFile(_)) => {}
            Err(error) => tentacle.error = Some(explain(&error)),
        }
        tentacle.files_version = self.version(checklist.fingerprint);
        tentacle
    }

    /// Notes are not read for this, since they may be many and long.
    fn version(&self, checklist_fingerprint: u64) -> String {
        let mut hasher = DefaultHasher::new();
        checklist_fingerprint.hash(&mut hasher);
        let todo = self.find(TODO);
        for name in self.markdown_files.iter().filter(|name| Some(*name) != todo) {
            let stamp = fs::metadata(self.dir.join(name)).map(|file| (file.len(), file.modified().ok()));
            stamp.ok().hash(&mut hasher);
        }
        format!("{:016x}", hasher.finish())
    }
}

pub(crate) fn explain(error: &Error) -> String {
    format!("{error} {}", error.hint().unwrap_or_default()).trim_end().to_owned()
}

pub(crate) fn blank_card(id: &str, look: &Look) -> Tentacle {
    Tentacle {
        owed_ticks: None,
        tentacle_id: id.to_owned(),
        display_name: id.to_owned(),
        description: String::new(),
        status: TentacleStatus::Idle,
        color: look.color.clone(),
        octopus: look.octopus.clone(),
        scope: look.scope.clone(),
        vault_files: Vec::new(),
        files_version: String::new(),
        todo_total: 0,
        todo_done: 0,
        todo_items: Vec::new(),
        headings: Vec::new(),
        linked_path: None,
        suggested_skills: Vec::new(),
        warnings: Vec::new(),
        error: None,
        context_error: None,
    }
}
