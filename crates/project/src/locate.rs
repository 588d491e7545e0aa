//! From any folder to the root of the project that it belongs to.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use sha1::{Digest, Sha1};

/// A file in a project's state and data folders that holds the path of its root.
pub(crate) const ROOT_MARKER: &str = "project-root";

/// `start` must be canonical.
pub(crate) fn root_of(start: &Path) -> PathBuf {
    // A worktree has its own `.git` and a copy of `.octodeck`, so its owner is looked for first.
    start.ancestors().find_map(owner_of).unwrap_or_else(|| nearest_root(start).to_owned())
}

/// The project whose state or data folder this is. Needs no XDG variable, which agents may scrub.
pub(crate) fn marked_root(folder: &Path) -> Option<PathBuf> {
    if folder.parent()?.file_name()? != "octodeck" {
        return None;
    }
    let root = PathBuf::from(OsString::from_vec(fs::read(folder.join(ROOT_MARKER)).ok()?));
    (folder.file_name()? == OsStr::new(&key_of(&root))).then_some(root)
}

/// A folder name that is readable and unique to the root.
pub(crate) fn key_of(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").chars().take(20).collect();
    let slug = if slug.is_empty() { "project" } else { slug.trim_end_matches('-') };
    format!("{slug}-{}", &path_digest(root)[..10])
}

pub(crate) fn path_digest(path: &Path) -> String {
    Sha1::digest(path.as_os_str().as_bytes()).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn owner_of(folder: &Path) -> Option<PathBuf> {
    if folder.ends_with(".octogent/worktrees") {
        return folder.ancestors().nth(2).map(Path::to_owned);
    }
    marked_root(folder)
}

/// The nearest folder that is set up as a project, looking no further than the repository's top.
fn nearest_root(start: &Path) -> &Path {
    let mut submodule = None;
    for folder in start.ancestors() {
        if is_set_up(folder) {
            return folder;
        }
        let git = folder.join(".git");
        if is_submodule_link(&git) {
            submodule.get_or_insert(folder);
        } else if git.is_file() || git.join("HEAD").exists() {
            return submodule.unwrap_or(folder);
        }
    }
    submodule.unwrap_or(start)
}

fn is_set_up(folder: &Path) -> bool {
    // A bare `.octogent` proves nothing: Octogent keeps its own state in `~/.octogent`.
    folder.join(".octodeck").is_dir()
        || folder.join(".octogent/tentacles").is_dir()
        || folder.join(".octogent/project.json").is_file()
}

fn is_submodule_link(git: &Path) -> bool {
    git.is_file() && fs::read_to_string(git).is_ok_and(|link| link.contains(".git/modules/"))
}
