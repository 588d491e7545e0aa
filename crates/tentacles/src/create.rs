//! Making tentacles, linking checklists into them, and moving them to the trash.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use octodeck_api::{CreateTentacleRequest, Tentacle};

use crate::checklist::ChecklistFile;
use crate::error::{Error, Result};
use crate::folder::{CONTEXT, Look, TODO, is_markdown};
use crate::skills;
use crate::tentacles::Tentacles;

const MAX_NAME_CHARS: usize = 100;
const MAX_COLOR_BYTES: usize = 40;
const DEFAULT_COLOR: &str = "#d4a017";

impl Tentacles {
    /// The folder appears whole or not at all.
    pub fn create(&self, request: &CreateTentacleRequest) -> Result<Arc<Tentacle>> {
        let id = checked_name(&request.name)?;
        let color = request.color.as_deref().unwrap_or(DEFAULT_COLOR);
        let is_color = |next: char| next.is_ascii_alphanumeric() || "#(),.% ".contains(next);
        if color.len() > MAX_COLOR_BYTES
            || !color.chars().all(is_color)
            || color.to_lowercase().contains("url")
        {
            return Err(Error::BadName { what: "colour", why: "give one as in CSS, such as #d4a017" });
        }
        let linked = request.todo.as_ref().map(|file| self.linkable(Path::new(file))).transpose()?;
        let description = request.description.as_deref().unwrap_or_default().replace('\0', "");
        let context = format!("{}\n", format!("# {id}\n\n{}", description.trim()).trim_end());
        let context = skills::with_block(&context, &request.suggested_skills)?;

        let (root, parent) = (&self.shared.options.root, &self.shared.options.dir);
        let dir = parent.join(id);
        self.ensure_project()?;
        let build = || {
            fs::create_dir_all(parent)?;
            let draft = tempfile::Builder::new().prefix(".octodeck-").tempdir_in(parent)?;
            fs::write(draft.path().join(CONTEXT), &context)?;
            match &linked {
                Some(file) => symlink(
                    link_text(&fs::canonicalize(parent)?.join(id), file, root),
                    draft.path().join(TODO),
                )?,
                None => fs::write(draft.path().join(TODO), "# Todo\n\n")?,
            }
            fs::rename(draft.path(), &dir)
        };
        build().map_err(|error| match dir.symlink_metadata() {
            Ok(_) => Error::Exists(id.to_owned()),
            Err(_) => Error::io("create", &dir)(error),
        })?;
        let look = Look {
            color: Some(color.to_owned()),
            octopus: request.octopus.clone().unwrap_or_default(),
            ..Look::default()
        };
        self.shared.set_look(id, look);
        self.refresh(id)
    }

    /// The tentacle whose checklist is `file` (absolute, or from the project's root), made if there is none.
    pub fn link(&self, file: &Path) -> Result<Arc<Tentacle>> {
        let file = self.linkable(file)?;
        let _one_at_a_time = self.shared.linking.lock();
        if let Some(id) = self.find_by_checklist(&file) {
            return self.refresh(&id);
        }
        let name = name_for(&file, &self.shared.options.root);
        let is_free = |name: &String| self.shared.options.dir.join(name).symlink_metadata().is_err();
        let name =
            std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}"))).find(is_free);
        let shown = file.strip_prefix(&self.shared.options.root).unwrap_or(&file).display().to_string();
        let card = self.create(&CreateTentacleRequest {
            name: name.unwrap_or_default(),
            description: Some(format!("The checklist in `{shown}`.")),
            todo: Some(shown),
            ..CreateTentacleRequest::default()
        })?;
        // Nobody asked for this folder, so it must not dirty a checkout, or go with `git stash -u`.
        let ignore = self.dir(&card.tentacle_id).join(".gitignore");
        let rule = "# Delete this file to commit the tentacle.\n*\n";
        fs::write(&ignore, rule).map_err(Error::io("write", &ignore)).map(|()| card)
    }

    /// Moves the folder to the trash, and returns where it is now. A linked checklist stays where it is.
    pub fn delete(&self, id: &str) -> Result<PathBuf> {
        let (dir, trash) = (self.folder(id)?.dir, &self.shared.options.trash_dir);
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let discard = || {
            fs::create_dir_all(trash)?;
            let bin = tempfile::Builder::new().prefix(&format!("{seconds}-")).tempdir_in(trash)?;
            match fs::rename(&dir, bin.path().join(id)) {
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                    copy_tree(&dir, &bin.path().join(id))?;
                    let kept = bin.keep().join(id);
                    fs::remove_dir_all(&dir).map(|()| kept)
                }
                moved => moved.map(|()| bin.keep().join(id)),
            }
        };
        let kept = discard().map_err(|error| match dir.symlink_metadata() {
            Ok(_) => Error::io("move to the trash", &dir)(error),
            Err(_) => Error::NoTentacle(id.to_owned()),
        })?;
        self.shared.refresh(id);
        Ok(kept)
    }

    /// The real path of a file that reads as a checklist.
    fn linkable(&self, file: &Path) -> Result<PathBuf> {
        let options = &self.shared.options;
        let real = fs::canonicalize(options.root.join(file)).map_err(|_| Error::NoFile(file.to_owned()))?;
        if !real.starts_with(&options.root) && !is_markdown(&real) {
            return Err(Error::NotLinkable(file.to_owned()));
        }
        ChecklistFile::new(&real, options.syntax).read()?;
        Ok(real)
    }
}

/// The id of a tentacle that is given this name.
pub fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    let why = if name.is_empty() {
        "it is blank"
    } else if name.chars().count() > MAX_NAME_CHARS || name.len() > 255 {
        "it is longer than 100 characters or 255 bytes"
    } else if name.contains(['/', '\\']) || name.contains("..") {
        "it holds a slash or two dots in a row"
    } else if name.starts_with(['.', '-']) {
        "it starts with a dot or a dash"
    } else if name.contains(char::is_control) {
        "it holds a control character"
    } else {
        return Ok(name);
    };
    Err(Error::BadName { what: "tentacle's name", why })
}

/// `specs/001-login/tasks.md` is better known by its folder.
fn name_for(file: &Path, root: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_generic = matches!(stem.as_str(), "todo" | "todos" | "tasks" | "plan" | "checklist" | "readme");
    let folder = file.parent().filter(|parent| is_generic && *parent != root).and_then(Path::file_name);
    let name = folder.map_or(stem, |folder| folder.to_string_lossy().to_lowercase());
    let words: Vec<_> =
        name.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "list".to_owned() } else { words.join("-").chars().take(60).collect() }
}

/// A link within the project is relative, so that it survives a move or a clone.
fn link_text(from_dir: &Path, target: &Path, root: &Path) -> PathBuf {
    match (from_dir.strip_prefix(root), target.strip_prefix(root)) {
        (Ok(from), Ok(to)) => from.iter().map(|_| Path::new("..")).chain([to]).collect(),
        _ => target.to_owned(),
    }
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if kind.is_file() {
        fs::copy(from, to)?;
    } else if kind.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}
