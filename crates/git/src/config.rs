//! The user's git settings. Landing one item reads them five times, and each read would start a git.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use crate::command::{Git, fields, first_line, path_of};
use crate::{Repo, Result};

/// Answers that hold for as long as these files have these contents.
#[derive(Debug, Default)]
pub(crate) struct KnownSettings {
    files: Vec<(PathBuf, Option<Vec<u8>>)>,
    values: HashMap<&'static str, Option<String>>,
}

impl Repo {
    /// One of the user's settings, read as `kind`: `bool` or `path`.
    pub(crate) fn setting(&self, kind: &str, key: &'static str) -> Result<Option<String>> {
        let mut known = self.known_settings.lock();
        if known.files.is_empty() || known.files.iter().any(|(file, bytes)| fs::read(file).ok() != *bytes) {
            let files = self.settings_files()?.into_iter().map(|file| (file.clone(), fs::read(file).ok()));
            *known = KnownSettings { files: files.collect(), values: HashMap::new() };
        }
        if let Some(value) = known.values.get(key) {
            return Ok(value.clone());
        }
        let (is_set, value) = Git::plain(self.top(), "config --get --type").args([kind, key]).ask()?;
        Ok(known.values.entry(key).or_insert(is_set.then(|| first_line(&value))).clone())
    }

    /// Those that git reads, or would read if they were there. None where one includes others, which may hang on
    /// the branch or on a file that is missing: nothing is remembered then.
    fn settings_files(&self) -> Result<Vec<PathBuf>> {
        let listed = Git::plain(self.top(), "config --list --show-origin --name-only -z").run()?;
        if fields(&listed).any(|field| field.starts_with(b"include")) {
            return Ok(Vec::new());
        }
        let variable = |name| std::env::var_os(name).map(PathBuf::from);
        let home = variable("HOME").unwrap_or_default();
        let mut files = vec![
            self.common_dir.join("config"),
            self.home.git_dir.join("config.worktree"),
            variable("GIT_CONFIG_GLOBAL").unwrap_or(home.join(".gitconfig")),
            variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git/config"),
            variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into()),
        ];
        let origins = fields(&listed).filter_map(|field| field.strip_prefix(b"file:"));
        files.extend(origins.map(|file| self.top().join(path_of(file))));
        files.sort();
        files.dedup();
        Ok(files)
    }
}
