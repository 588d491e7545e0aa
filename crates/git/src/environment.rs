//! Keeps inherited variables from leading a program in a worktree back into the user's checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Repo;
use crate::checkout::resolve;
use crate::command::FOREIGN_VARIABLES;

/// These name the user's own things, wherever those are kept.
const KEPT: &[&str] = &[
    "_",
    "HOME",
    "SHELL",
    "TMPDIR",
    "TMP",
    "TEMP",
    "GNUPGHOME",
    "KUBECONFIG",
    "NODE_EXTRA_CA_CERTS",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
];
const KEPT_PREFIXES: &[&str] =
    &["XDG_", "OCTODECK_", "OCTOGENT_", "OPENCODE_", "SSH_", "SSL_CERT_", "GIT_CONFIG_"];
/// What may stand between the paths in a value, such as a list, an option or an address.
const SEPARATORS: &str = ":;,= \t\n\"'?";

/// Changes to the variables that a program inherits. No name is in both lists.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Environment {
    pub set: Vec<(String, String)>,
    pub remove: Vec<String>,
}

impl Repo {
    /// What to change in our own environment for a worker, `setup`, `check` or hook.
    ///
    /// In a worker's worktree `PATH` is among `set`, and gives git a stash of its own. Add to that value.
    pub fn environment_for(&self, worktree: Option<&Path>) -> Environment {
        let ours = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        self.environment_from(ours.collect(), worktree)
    }

    /// Like [`Repo::environment_for`], for a program that would inherit `inherited`.
    pub fn environment_from(
        &self,
        inherited: BTreeMap<String, String>,
        worktree: Option<&Path>,
    ) -> Environment {
        let mut remove: Vec<String> = FOREIGN_VARIABLES.iter().map(|&name| name.to_owned()).collect();
        let Some(worktree) = worktree else { return Environment { set: Vec::new(), remove } };
        remove.extend(["PWD", "OLDPWD"].map(str::to_owned));
        let home = inherited.get("HOME").map(|home| resolve(Path::new(home)));
        let redirect = Redirect {
            repo: self,
            worktree: resolve(worktree),
            holds_home: home.is_some_and(|home| home.starts_with(self.top())),
        };
        let mut wanted = inherited.clone();
        for (name, value) in &mut wanted {
            if !KEPT.contains(&name.as_str()) && !KEPT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            {
                *value =
                    value.split(':').map(|element| redirect.element(element)).collect::<Vec<_>>().join(":");
            }
        }
        self.add_stash_variables(worktree, &mut wanted);
        wanted.retain(|name, value| inherited.get(name) != Some(value) && !remove.contains(name));
        Environment { set: wanted.into_iter().collect(), remove }
    }
}

struct Redirect<'a> {
    repo: &'a Repo,
    worktree: PathBuf,
    holds_home: bool,
}

impl Redirect<'_> {
    fn element(&self, text: &str) -> String {
        let top = self.repo.top().to_string_lossy();
        if !text.contains(&*top) {
            // It may name the checkout through a link.
            let path = Path::new(text);
            let link = path.ancestors().find(|above| path.is_absolute() && resolve(above) == self.repo.top());
            let inside = link.and_then(|link| self.place_of(path.strip_prefix(link).ok()?));
            return inside.map_or_else(|| text.to_owned(), |place| place.to_string_lossy().into_owned());
        }
        let (mut done, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once(&*top) {
            let word = before.rsplit(|letter| SEPARATORS.contains(letter)).next().unwrap_or_default();
            let begins_path =
                word.chars().all(|it| it == '/') || word.starts_with('-') && !word.contains('/');
            let below = after.split(|letter| SEPARATORS.contains(letter)).next().unwrap_or_default();
            let is_inside = begins_path
                && (below.is_empty() || below.starts_with('/'))
                && self.place_of(Path::new(below.trim_start_matches('/'))).is_some();
            done += before;
            done += &if is_inside { self.worktree.to_string_lossy() } else { top.clone() };
            rest = after;
        }
        done + rest
    }

    /// Where a path below the checkout's top is in the worktree, if it is part of the project.
    fn place_of(&self, below: &Path) -> Option<PathBuf> {
        let (users, ours) =
            (self.repo.top().join(below), self.worktree.components().chain(below.components()));
        let ours: PathBuf = ours.collect();
        let is_elsewhere = users.starts_with(&self.worktree) || users.starts_with(&self.repo.common_dir);
        // A home folder has programs and settings in it that no worktree has.
        (!is_elsewhere && (!self.holds_home || ours.exists())).then_some(ours)
    }
}
