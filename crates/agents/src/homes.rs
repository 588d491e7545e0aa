//! Where each built-in agent keeps its own things, and what a sandbox lets it do there.
//!
//! Its state is writable. Its settings are not, since hooks or servers put there would run in the user's next
//! session, unconfined.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use octodeck_sandbox::Access;

use crate::Agent;
use crate::adapters::{self, home_of};

/// Names that end in a slash are folders.
struct Home {
    agent: &'static str,
    /// The variable that moves it, the default of that below the user's home, and its name in there.
    place: (&'static str, &'static str, &'static str),
    is_writable: bool,
    /// Made if they are missing, so that the agent cannot make them.
    settings: &'static [&'static str],
    /// Read-only where they exist.
    programs: &'static [&'static str],
    /// What other sessions run or connect to. The sandbox has empty ones of its own.
    private: &'static [&'static str],
}

const fn state(agent: &'static str, place: (&'static str, &'static str, &'static str)) -> Home {
    Home { agent, place, is_writable: true, settings: &[], programs: &[], private: &[] }
}

const fn settings(agent: &'static str, place: (&'static str, &'static str, &'static str)) -> Home {
    Home { is_writable: false, ..state(agent, place) }
}

const HOMES: [Home; 12] = [
    Home {
        settings: &[
            "settings.json",
            "CLAUDE.md",
            "agents/",
            "commands/",
            "hooks/",
            "plugins/",
            "rules/",
            "skills/",
        ],
        programs: &["local", ".claude.json", ".config.json"],
        private: &["sessions/", "session-env/", "shell-snapshots/", "ide/"],
        ..state("claude-code", ("CLAUDE_CONFIG_DIR", ".claude", ""))
    },
    settings("claude-code", ("HOME", "", ".claude.json")),
    Home {
        settings: &["config.toml", "AGENTS.md", ".env", "agents/", "prompts/", "rules/", "skills/"],
        programs: &["hooks.json", "packages", "plugins", "bin"],
        private: &["shell_snapshots/", "app-server-control/", "tmp/"],
        ..state("codex", ("CODEX_HOME", ".codex", ""))
    },
    Home {
        settings: &[
            "settings.json",
            "trustedFolders.json",
            "GEMINI.md",
            "commands/",
            "extensions/",
            "policies/",
        ],
        programs: &[".env", "agents", "skills"],
        ..state("gemini", ("GEMINI_CLI_HOME", "", ".gemini"))
    },
    Home {
        settings: &["settings.json", "trustedFolders.json", "QWEN.md", "agents/", "commands/", "skills/"],
        programs: &[".env", "extensions"],
        ..state("qwen", ("QWEN_HOME", ".qwen", ""))
    },
    Home {
        settings: &["settings.json", "copilot-instructions.md", "agents/", "hooks/", "installed-plugins/"],
        programs: &["mcp-config.json", "skills"],
        ..state("copilot", ("COPILOT_HOME", ".copilot", ""))
    },
    // It fails if it has to make that file, and cannot.
    Home { settings: &[".gitignore"], ..settings("opencode", ("XDG_CONFIG_HOME", ".config", "opencode")) },
    Home { programs: &["bin"], ..state("opencode", ("XDG_DATA_HOME", ".local/share", "opencode")) },
    state("opencode", ("XDG_STATE_HOME", ".local/state", "opencode")),
    settings("goose", ("XDG_CONFIG_HOME", ".config", "goose")),
    state("goose", ("XDG_DATA_HOME", ".local/share", "goose")),
    state("goose", ("XDG_STATE_HOME", ".local/state", "goose")),
];

impl Home {
    fn path(&self) -> Option<PathBuf> {
        let (variable, default, name) = self.place;
        Some(home_of(variable, default)?.join(name).components().collect())
    }

    fn open_to_its_agent(&self, dir: PathBuf) -> Vec<(PathBuf, Access)> {
        // What cannot be made now, the agent cannot make either.
        let _ = self.is_writable.then(|| fs::create_dir_all(&dir));
        self.settings.iter().chain(self.private).for_each(|name| drop(make_empty(&dir, name)));
        if !self.is_writable {
            return vec![(dir, Access::ReadOnly)];
        }
        let named =
            self.settings.iter().chain(self.programs).map(|name| dir.join(name.trim_end_matches('/')));
        let scripts =
            fs::read_dir(&dir).into_iter().flatten().flatten().map(|it| it.path()).filter(|it| is_script(it));
        let private = self.private.iter().map(|name| (dir.join(name.trim_end_matches('/')), Access::Private));
        let guarded = named.chain(scripts).map(|path| (path, Access::ReadOnly)).chain(private);
        // A link may have been put there by the agent, to have a hidden file shown.
        let mut paths: Vec<_> = guarded.filter(|(path, _)| !path.is_symlink()).collect();
        paths.push((dir, Access::Writable));
        paths
    }
}

fn make_empty(dir: &Path, name: &str) -> std::io::Result<()> {
    match name {
        _ if name.ends_with('/') => fs::create_dir(dir.join(name)),
        ".gitignore" => {
            File::create_new(dir.join(name))?.write_all(b"node_modules\npackage*.json\nbun.lock\n")
        }
        _ if name.ends_with(".json") => File::create_new(dir.join(name))?.write_all(b"{}\n"),
        _ => File::create_new(dir.join(name)).map(drop),
    }
}

/// Such as a status line, which the settings name.
fn is_script(path: &Path) -> bool {
    let has_suffix =
        path.extension().is_some_and(|suffix| ["sh", "py", "js", "mjs", "ts"].iter().any(|it| suffix == *it));
    path.metadata().is_ok_and(|it| it.is_file() && (has_suffix || it.permissions().mode() & 0o111 != 0))
}

/// Every agent's folders, which hold its login, hidden.
pub fn hidden_homes() -> impl Iterator<Item = (PathBuf, Access)> {
    HOMES.iter().filter_map(|home| Some((home.path()?, Access::Hidden)))
}

impl Agent {
    /// The built-in agent whose login a custom one uses, by its program: `opencode acp`, or `claude-code-acp`.
    fn namesake(&self) -> Option<&'static str> {
        let program = Path::new(self.command.first()?).file_name()?.to_str()?;
        HOMES.iter().map(|home| home.agent).find(|name| name.split('-').next() == program.split('-').next())
    }

    /// What it needs of its own folders in a sandbox. Those that are missing are made.
    pub fn own_homes(&self) -> Vec<(PathBuf, Access)> {
        let Some(name) = self.built_in_name().or_else(|| self.namesake()) else { return Vec::new() };
        let own = HOMES.iter().filter(|home| home.agent == name);
        let mut paths: Vec<_> =
            own.filter_map(|home| Some(home.open_to_its_agent(home.path()?))).flatten().collect();
        paths.extend(
            adapters::gemini_extension().filter(|_| name == "gemini").map(|dir| (dir, Access::ReadOnly)),
        );
        paths
    }
}
