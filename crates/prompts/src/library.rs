//! Prompts by name: the project's own, then those inherited from Octogent, then the built-in ones.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use octodeck_api::{Prompt, PromptEntry, PromptSource};

use crate::template::{self, Variables};
use crate::{Error, Result, builtin, text};

const MAX_NAME_LENGTH: usize = 100;

/// Reads its files on every call, so an edit applies to the next launch.
#[derive(Debug, Clone)]
pub struct Library {
    own_dir: PathBuf,
    inherited_dir: Option<PathBuf>,
    defaults: Variables,
}

impl Library {
    /// `own_dir` is made by the first `put`. The `prompts` folder under `octogent_dir` is only read.
    pub fn new(own_dir: PathBuf, octogent_dir: Option<PathBuf>) -> Self {
        let defaults = template::variables([("userPromptsDir", own_dir.display().to_string())]);
        Self { own_dir, inherited_dir: octogent_dir.map(|dir| dir.join("prompts")), defaults }
    }

    /// Gives every template a variable that its caller may override, such as `apiPort` or `tentaclesDir`.
    #[must_use]
    pub fn with_default(mut self, name: &str, value: impl ToString) -> Self {
        self.defaults.insert(name.to_owned(), value.to_string());
        self
    }

    /// The user's prompts, then the built-in ones that they do not override, each by name.
    pub fn list(&self) -> Vec<PromptEntry> {
        let own: BTreeSet<String> = self.user_dirs().flat_map(names_in).collect();
        let builtins = builtin::TEMPLATES.iter().filter(|(name, _)| !own.contains(*name));
        let entry = |name: &str, source| PromptEntry { name: name.to_owned(), source };
        let builtins = builtins.map(|(name, _)| entry(name, PromptSource::Builtin));
        own.iter().map(|name| entry(name, PromptSource::User)).chain(builtins).collect()
    }

    pub fn get(&self, name: &str) -> Result<Prompt> {
        let not_found = || Error::NotFound(name.to_owned());
        let file_name = file_name(name).map_err(|_| not_found())?;
        let file = self.user_dirs().map(|dir| dir.join(&file_name)).find(|path| path.is_file());
        let (source, content) = match file {
            Some(path) => (PromptSource::User, read(&path)?),
            None => (PromptSource::Builtin, builtin::find(name).ok_or_else(not_found)?.to_owned()),
        };
        Ok(Prompt { name: name.to_owned(), source, content: content.trim_end().to_owned() })
    }

    /// Makes or replaces one of the project's own prompts.
    pub fn put(&self, name: &str, content: &str) -> Result<Prompt> {
        let path = self.own_dir.join(file_name(name)?);
        // Nobody has seen what such a file says.
        if let Err(error @ Error::NotText { .. }) = read(&path) {
            return Err(error);
        }
        let write = || {
            fs::create_dir_all(&self.own_dir)?;
            let mode = fs::Permissions::from_mode(0o644);
            let mut draft = tempfile::Builder::new().permissions(mode).tempfile_in(&self.own_dir)?;
            draft.write_all(content.as_bytes())?;
            draft.persist(&path).map_err(io::Error::from)
        };
        write().map_err(|cause| Error::Io { action: "write", path: path.clone(), cause })?;
        Ok(Prompt { name: name.to_owned(), source: PromptSource::User, content: content.to_owned() })
    }

    /// Removes one of the project's own prompts, which uncovers any that it overrode.
    pub fn delete(&self, name: &str) -> Result<()> {
        let not_own = || Error::NotOwn(name.to_owned());
        let file_name = file_name(name).map_err(|_| not_own())?;
        let path = self.own_dir.join(&file_name);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let inherited = self.inherited_dir.as_ref().map(|dir| dir.join(file_name));
                let inherited = inherited.filter(|path| path.is_file());
                Err(inherited.map_or_else(not_own, |path| Error::Inherited { name: name.to_owned(), path }))
            }
            removed => removed.map_err(|cause| Error::Io { action: "remove", path, cause }),
        }
    }

    /// The named prompt with its variables filled in, and no control characters.
    pub fn render(&self, name: &str, variables: &Variables) -> Result<String> {
        Ok(self.fill(&self.get(name)?.content, variables))
    }

    /// As `render`, for a prompt that Octodeck depends on. An override that leaves out one of the
    /// `essentials` gets it at the end, or its agent could never finish.
    pub(crate) fn render_with(
        &self,
        name: &str,
        variables: &Variables,
        essentials: &[&str],
    ) -> Result<String> {
        let mut content = self.get(name)?.content;
        for placeholder in essentials.iter().map(|variable| format!("{{{{{variable}}}}}")) {
            if !content.contains(&placeholder) {
                content = format!("{content}\n\n{placeholder}");
            }
        }
        Ok(self.fill(&content, variables))
    }

    fn fill(&self, content: &str, variables: &Variables) -> String {
        let mut all = self.defaults.clone();
        all.extend(variables.clone());
        text::plain(template::fill(&text::plain(content), &all).trim_end())
    }

    fn user_dirs(&self) -> impl Iterator<Item = &Path> {
        [Some(self.own_dir.as_path()), self.inherited_dir.as_deref()].into_iter().flatten()
    }
}

fn file_name(name: &str) -> Result<String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_valid = name.len() <= MAX_NAME_LENGTH
        && name.starts_with(is_word)
        && name.chars().all(|c| is_word(c) || matches!(c, '.' | '-'))
        && !name.contains("..");
    if is_valid { Ok(format!("{name}.md")) } else { Err(Error::BadName(name.to_owned())) }
}

fn names_in(dir: &Path) -> impl Iterator<Item = String> {
    let files = fs::read_dir(dir).into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
    files
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".md")?.to_owned()))
        .filter(|name| file_name(name).is_ok())
}

fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|cause| Error::Io { action: "read", path: path.to_owned(), cause })?;
    Ok(octodeck_text::decode(&bytes).map_err(|source| Error::NotText { path: path.to_owned(), source })?.0)
}
