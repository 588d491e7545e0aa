//! A worktree whose programs run in a sandbox.
//!
//! Inside, its `.git` leads to a private clone, which borrows the repository's objects and nothing else. We go on
//! using the worktree's real record, and take its files as data. The clone's settings and hooks are the worker's, as
//! are those of any repository that it nests, so no git of ours runs on them outside the sandbox.

mod clone;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::checkout::{Checkout, resolve};
use crate::command::{Git, fields};
use crate::error::At;
use crate::hooks::HooksFolder;
use crate::{Repo, Result, notes, remove_folder};

const ENCLOSURES: &str = ".sandboxes";
/// Filters that write to the repository, and run nothing of the worktree's.
const TRUSTED_FILTERS: [&str; 2] = ["lfs", "git-crypt"];

/// A folder beside the worktrees. Nothing in the sandbox can write to it, but for the clone and the cache.
#[derive(Debug, Clone)]
pub struct Enclosure {
    dir: PathBuf,
}

impl Enclosure {
    /// Neither need exist.
    pub fn beside(worktree: &Path) -> Self {
        Self { dir: worktree.with_file_name(ENCLOSURES).join(worktree.file_name().unwrap_or_default()) }
    }

    pub(crate) fn of(worktree: &Path) -> Option<Self> {
        Some(Self::beside(worktree)).filter(|it| it.runner().exists())
    }

    pub fn clone_dir(&self) -> PathBuf {
        self.dir.join("clone")
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.dir.join("cache")
    }

    pub fn policy_file(&self) -> PathBuf {
        self.dir.join("policy.json")
    }

    /// What the sandbox is to show as the worktree's `.git`.
    pub fn link(&self) -> PathBuf {
        self.dir.join("link")
    }

    /// Runs its arguments in the sandbox.
    pub(crate) fn runner(&self) -> PathBuf {
        self.dir.join("run")
    }

    /// Runs git in the sandbox, unless that is on the worktree's own record.
    pub(crate) fn git(&self) -> PathBuf {
        self.dir.join("git")
    }

    /// Git's own record of the worktree. The worktree's `.git` may have been made to name another.
    pub(crate) fn record(&self) -> Option<PathBuf> {
        fs::read_link(self.dir.join("record")).ok()
    }

    /// Whether the worktree's `.git` itself names the clone, for a sandbox that cannot show one file as another.
    pub(crate) fn is_linked_on_disk(&self) -> bool {
        self.dir.join("linked-on-disk").exists()
    }

    /// For a git that runs outside the sandbox, on the record. What it starts for submodules and filters runs inside.
    pub(crate) fn shield(&self, git: Git, checkout: &Checkout) -> Git {
        git.env("GIT_DIR", &checkout.git_dir)
            .env("GIT_WORK_TREE", &checkout.top)
            .env("GIT_EXEC_PATH", &self.dir)
            .setting("include.path", &self.dir.join("filters").to_string_lossy())
    }

    /// A folder for `core.hooksPath` whose one hook runs `program` in the sandbox.
    pub(crate) fn confined_hook(&self, name: &str, program: &Path, worktree: &Path) -> Result<PathBuf> {
        let folder = self.dir.join("hooks");
        fs::create_dir_all(&folder).at(&folder)?;
        let [program, worktree, run] = [program, worktree, &self.runner()].map(quoted);
        let script = format!(
            "test -x {program} || exit 0\nunset GIT_DIR GIT_WORK_TREE GIT_CONFIG_PARAMETERS\n\
             cd {worktree} && exec {run} sh -c '\"$0\" \"$@\"' {program} \"$1\" \"${{2##*@}}\""
        );
        write_script(&folder.join(name), &script).map(|()| folder)
    }

    /// For a worktree that is about to be made again.
    pub(crate) fn release(&self) -> Result<()> {
        let _ = fs::remove_file(self.dir.join("record"));
        remove_folder(&self.clone_dir())
    }

    pub(crate) fn remove(&self) -> Result<()> {
        remove_folder(&self.dir)
    }
}

impl Repo {
    /// From now on, whatever of the worktree's we run is run by `runner`. The worktree need not exist yet.
    pub fn confine(
        &self,
        worktree: &Path,
        base: &str,
        runner: &[PathBuf],
        links_on_disk: bool,
    ) -> Result<()> {
        let _one_at_a_time = self.confining.lock();
        let (enclosure, found) = (Enclosure::beside(worktree), self.worktree(worktree));
        let (dir, is_new) = (&enclosure.dir, !enclosure.runner().exists());
        fs::create_dir_all(dir).at(dir)?;
        if is_new {
            let (run, record) = (quoted(&enclosure.runner()), quoted(&dir.join("record")));
            let git = quoted(&self.real_git()?.unwrap_or("git".into()));
            let is_on_record = format!("[ \"$GIT_DIR\" = \"$(readlink {record})\" ]");
            let script =
                format!("{is_on_record} && exec {git} \"$@\"\nunset GIT_EXEC_PATH\nexec {run} {git} \"$@\"");
            write_script(&enclosure.git(), &script)?;
            notes::replace(&dir.join("filters"), self.confined_filters(&run)?.as_bytes())?;
            notes::replace(&dir.join(clone::BASE), base.as_bytes())?;
            let link =
                [b"gitdir: ", resolve(&enclosure.clone_dir()).as_os_str().as_encoded_bytes(), b"\n"].concat();
            notes::replace(&enclosure.link(), &link)?;
            // Last, since it marks the worktree as confined.
            let words: Vec<_> = runner.iter().map(|word| quoted(word)).collect();
            write_script(&enclosure.runner(), &format!("exec {} \"$@\"", words.join(" ")))?;
        }
        if links_on_disk {
            notes::replace(&dir.join("linked-on-disk"), b"")?;
        }
        match found.ok().filter(|found| found.has("index")) {
            Some(found) => {
                let found = self.enclosed(found)?;
                if enclosure.clone_dir().exists() { found.link_clone() } else { self.renew_clone(&found) }
            }
            None => Ok(()),
        }
    }

    /// Ties the enclosure, if there is one, to the worktree's record.
    pub(crate) fn enclosed(&self, worktree: Checkout) -> Result<Checkout> {
        let Some(enclosure) = Enclosure::of(&worktree.top) else { return Ok(worktree) };
        if enclosure.record().is_none() {
            symlink(&worktree.git_dir, enclosure.dir.join("record")).at(&enclosure.dir)?;
        }
        Ok(Checkout { enclosure: Some(enclosure), ..worktree })
    }

    /// What a sandbox must be able to read of the repository. The rest of its `.git` is to be hidden.
    pub fn lent_paths(&self) -> Result<Vec<PathBuf>> {
        let mut paths =
            ["objects", "lfs/objects", "modules", "git-crypt"].map(|it| self.common_dir.join(it)).to_vec();
        paths.extend(self.submodule_sources());
        if let HooksFolder::Shared(folder) = self.hooks_folder()? {
            paths.push(folder);
        }
        Ok(paths)
    }

    /// Each has its remote's address, which may hold a password.
    pub fn submodule_settings(&self) -> Vec<PathBuf> {
        let (mut found, mut folders) = (Vec::new(), vec![self.common_dir.join("modules")]);
        while let Some(folder) = folders.pop() {
            if folder.join("HEAD").is_file() {
                found.push(folder.join("config"));
                folders.push(folder.join("modules"));
            } else {
                folders.extend(std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()));
            }
        }
        found
    }

    /// A filter runs in the worktree, where its command may find the worker's files, as `python -m` does.
    fn confined_filters(&self, run: &str) -> Result<String> {
        let mut config = String::new();
        for (key, command) in self.settings_like(None, r"^filter\..*\.(clean|smudge|process)$")? {
            let is_trusted = TRUSTED_FILTERS.iter().any(|name| key.starts_with(&format!("filter.{name}.")));
            if !is_trusted && !command.is_empty() {
                let (script, file) = match key.ends_with(".process") {
                    true => (command, ""),
                    false => (command.replace("%f", "\"$1\""), " %f"),
                };
                let script = quoted(Path::new(&script));
                let outside =
                    "-u GIT_DIR -u GIT_WORK_TREE -u GIT_EXEC_PATH -u GIT_INDEX_FILE -u GIT_CONFIG_PARAMETERS";
                config += &config_entry(&key, &format!("env {outside} {run} sh -c {script} sh{file}"));
            }
        }
        Ok(config)
    }

    /// The keys and values that match, in one scope such as `--local`, or in all.
    fn settings_like(&self, scope: Option<&str>, pattern: &str) -> Result<Vec<(String, String)>> {
        let git = Git::plain(self.top(), "config -z --includes").args(scope);
        let (_, listed) = git.args(["--get-regexp", pattern]).ask()?;
        let pair = |entry| {
            let entry = String::from_utf8_lossy(entry);
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            (key.to_owned(), value.to_owned())
        };
        Ok(fields(&listed).map(pair).collect())
    }
}

/// One setting, as a file of git's has it.
fn config_entry(key: &str, value: &str) -> String {
    let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let (path, name) = key.rsplit_once('.').unwrap_or_default();
    let heading = match path.split_once('.') {
        Some((section, subsection)) => format!("{section} \"{}\"", escaped(subsection)),
        None => path.to_owned(),
    };
    format!("[{heading}]\n{name} = \"{}\"\n", escaped(value))
}

fn quoted(word: &Path) -> String {
    // Only a NUL cannot be quoted, and neither a path nor a setting holds one.
    shlex::try_quote(&word.to_string_lossy()).map(String::from).unwrap_or_default()
}

fn write_script(file: &Path, script: &str) -> Result<()> {
    let draft = file.with_added_extension("draft");
    // Through a child: a file that we had open for writing may still be open in another thread's fork, and could
    // then not be run.
    let mut writer = std::process::Command::new("sh");
    writer
        .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#])
        .arg(&draft)
        .arg(script)
        .status()
        .at(&draft)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o755))
        .and_then(|()| fs::rename(&draft, file))
        .at(file)
}
