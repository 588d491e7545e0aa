//! When a check's checkout may keep the dependencies that were installed for an earlier commit.

use std::path::Path;

use crate::checkout::Checkout;
use crate::concerns::INSTALL_FOLDERS;
use crate::{Repo, Result};

/// Holds the commit for which an install has run to its end.
const INSTALLED_FOR: &str = "octodeck-installed-for";
/// With one of these in its name, a file may say what to install.
const MANIFEST_WORDS: &[&str] = &[
    "package.json",
    ".lock",
    "-lock.",
    "shrinkwrap",
    ".npmrc",
    ".yarnrc",
    "pnpm-workspace",
    "bower.json",
    "requirements",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pipfile",
    "gemfile",
    "podfile",
    ".patch",
    ".tf",
];

impl Repo {
    pub fn note_installed(&self, checkout: &Path, commit: &str) -> Result<()> {
        self.worktree(checkout)?.write_note(INSTALLED_FOR, &commit)
    }

    /// The names of the folders to keep for `commit`. What is left of a cut-off install or of other manifests goes,
    /// since not every `setup` removes a package that is no longer asked for.
    pub(crate) fn folders_to_keep(&self, checkout: &Checkout, commit: &str) -> &'static [&'static str] {
        let installed_for = checkout.note::<String>(INSTALLED_FOR);
        checkout.drop_note(INSTALLED_FOR);
        let is_manifest = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            MANIFEST_WORDS.iter().any(|word| name.contains(word))
        };
        match installed_for.and_then(|last| self.home.differences(&last, commit).ok()) {
            Some(changes) if !changes.iter().any(|change| is_manifest(&change.path)) => INSTALL_FOLDERS,
            _ => &[],
        }
    }
}
