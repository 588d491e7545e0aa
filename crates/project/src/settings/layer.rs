//! One source of settings, which remembers where it came from so that errors can point there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use toml::Spanned;

use super::runners::RunnerName;
use super::values::{AtLeastOne, CommandLine, Hidden, Minutes, Name, PathOrVariable, WholePath};
use super::{ForgeSettings, LOCAL_RUNNER, Land, Permissions, Runner, Settings, TodoSyntax};
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    agent: Option<Name>,
    fallback_agent: Option<Name>,
    reviewer: Option<String>,
    dev: Option<String>,
    setup: Option<String>,
    check: Option<String>,
    check_parallel: Option<AtLeastOne>,
    check_timeout_minutes: Option<Minutes>,
    #[serde(default)]
    review_paths: Vec<Name>,
    max_children: Option<AtLeastOne>,
    permissions: Option<Permissions>,
    sandbox: Option<bool>,
    sandbox_command: Option<CommandLine>,
    sandbox_writable: Option<Vec<WholePath>>,
    sandbox_readable: Option<Vec<PathOrVariable>>,
    #[serde(default)]
    sandbox_hidden: Vec<Hidden>,
    land: Option<Land>,
    forges: Option<BTreeMap<String, ForgeSettings>>,
    max_workers: Option<AtLeastOne>,
    max_terminals: Option<AtLeastOne>,
    max_attempts: Option<AtLeastOne>,
    max_tokens_per_run: Option<u64>,
    stall_minutes: Option<Minutes>,
    pub(super) todo_syntax: Option<TodoSyntax>,
    todo_max_chars: Option<usize>,
    inject_current_todos: Option<bool>,
    tentacles_dir: Option<Name>,
    pub(super) runner: Option<Name>,
    port: Option<u16>,
    no_open: Option<bool>,
    notify: Option<CommandLine>,
    keep_days: Option<u32>,
    #[serde(default)]
    agents: BTreeMap<Name, AgentKeys>,
    #[serde(default)]
    runners: BTreeMap<RunnerName, Runner>,
    #[serde(default)]
    tentacles: BTreeMap<String, AreaKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `agent`, `reviewer`, `setup`, `check` or `dev`")]
struct AreaKeys {
    agent: Option<Name>,
    reviewer: Option<String>,
    setup: Option<String>,
    check: Option<String>,
    dev: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `command`, `acp`, `extends` or `args`")]
struct AgentKeys {
    extends: Option<Name>,
    args: Option<Vec<String>>,
    command: Option<CommandLine>,
    acp: Option<CommandLine>,
}

pub(super) enum Source {
    File { path: PathBuf, text: String },
    Variable(String),
}

pub(super) struct Layer {
    pub(super) keys: Keys,
    pub(super) source: Source,
}

impl Layer {
    /// None if there is no such file.
    pub(super) fn read(path: &Path) -> Result<Option<Self>> {
        let text = match fs::read(path) {
            Ok(bytes) => {
                octodeck_text::decode(&bytes)
                    .map_err(|source| Error::NotText { path: path.to_owned(), source })?
                    .0
            }
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(cause) => return Err(Error::io("read", path)(cause)),
        };
        let (path, text) = (path.to_owned(), text.replace("\r\n", "\n").replace('\r', "\n"));
        match toml::from_str(&text) {
            Ok(keys) => Self { keys, source: Source::File { path, text } }.checked().map(Some),
            Err(fault) => {
                let line = line_at(&text, fault.span().map_or(0, |span| span.start));
                Err(Error::SettingsFile { path, line, message: in_plain_words(fault.message()) })
            }
        }
    }

    fn checked(self) -> Result<Self> {
        match self.keys.agents.iter().find(|(_, agent)| agent.command.is_some() && agent.acp.is_some()) {
            Some((Name(name), _)) => {
                Err(self.fault("agents", format!("[agents.{name}] has both `command` and `acp`; keep one")))
            }
            None => Ok(self),
        }
    }

    /// A repository that someone else wrote must not switch off the user's prompts or sandbox, have a command run
    /// that nobody asked for, or have anything pushed. Gives the keys that were there, with whether a variable can set each.
    pub(super) fn take_users_own_keys(&mut self) -> Vec<(&'static str, bool)> {
        let keys = &mut self.keys;
        let taken = [
            keys.permissions.take().map(|_| ("permissions", true)),
            keys.land.take_if(|land| *land == Land::Pr).map(|_| ("land", true)),
            keys.forges.take().map(|_| ("forges", false)),
            keys.max_workers.take().map(|_| ("max_workers", false)),
            keys.notify.take().map(|_| ("notify", false)),
            keys.sandbox.take_if(|is_on| !*is_on).map(|_| ("sandbox", true)),
            keys.sandbox_command.take().map(|_| ("sandbox_command", false)),
            keys.sandbox_writable.take().map(|_| ("sandbox_writable", false)),
            keys.sandbox_readable.take().map(|_| ("sandbox_readable", false)),
        ];
        taken.into_iter().flatten().collect()
    }

    pub(super) fn apply_to(&self, settings: &mut Settings) {
        let remote = |name: &Name| (name.0 != LOCAL_RUNNER).then(|| name.0.clone());
        let keys = &self.keys;
        set(&mut settings.agent, keys.agent.as_ref().map(|name| Some(name.0.clone())));
        set(&mut settings.fallback_agent, keys.fallback_agent.as_ref().map(|name| Some(name.0.clone())));
        set(&mut settings.reviewer, keys.reviewer.as_deref().map(unless_empty));
        set(&mut settings.dev, keys.dev.as_deref().map(unless_empty));
        set(&mut settings.setup, keys.setup.as_deref().map(unless_empty));
        set(&mut settings.check, keys.check.as_deref().map(unless_empty));
        set(&mut settings.check_timeout, keys.check_timeout_minutes.map(|minutes| minutes.0));
        // Each file adds to these, so that a project cannot take away what its user wants to see.
        settings.review_paths.extend(keys.review_paths.iter().map(|glob| glob.0.clone()));
        set(&mut settings.max_children, keys.max_children.map(|count| count.0 as usize));
        set(&mut settings.permissions, keys.permissions);
        set(&mut settings.land, keys.land);
        settings
            .forges
            .extend(keys.forges.iter().flatten().map(|(host, it)| (host.to_lowercase(), it.clone())));
        set(&mut settings.max_workers, keys.max_workers.map(|count| Some(count.0 as usize)));
        let sandbox = &mut settings.sandbox;
        set(&mut sandbox.is_on, keys.sandbox);
        set(&mut sandbox.command, keys.sandbox_command.as_ref().map(|line| Some(line.0.clone())));
        sandbox.writable.extend(keys.sandbox_writable.iter().flatten().map(|path| path.0.clone()));
        sandbox.readable.extend(keys.sandbox_readable.iter().flatten().map(|path| path.0.clone()));
        sandbox.hidden.extend(keys.sandbox_hidden.iter().map(|path| path.0.clone()));
        set(&mut settings.check_parallel, keys.check_parallel.map(|count| count.0 as usize));
        set(&mut settings.max_terminals, keys.max_terminals.map(|count| count.0 as usize));
        set(&mut settings.max_attempts, keys.max_attempts.map(|count| count.0));
        set(&mut settings.max_tokens_per_run, keys.max_tokens_per_run.map(|max| (max > 0).then_some(max)));
        set(&mut settings.stall, keys.stall_minutes.map(|minutes| minutes.0));
        set(&mut settings.todo_syntax, keys.todo_syntax);
        set(&mut settings.todo_max_chars, keys.todo_max_chars);
        set(&mut settings.inject_current_todos, keys.inject_current_todos);
        set(&mut settings.tentacles_dir, keys.tentacles_dir.as_ref().map(|dir| Some(PathBuf::from(&dir.0))));
        set(&mut settings.runner, keys.runner.as_ref().map(remote));
        set(&mut settings.port, keys.port.map(Some));
        set(&mut settings.no_open, keys.no_open);
        set(&mut settings.notify, keys.notify.as_ref().map(|line| Some(line.0.clone())));
        set(&mut settings.keep_days, keys.keep_days);
        for (name, keys) in &keys.agents {
            let agent = settings.agents.entry(name.0.clone()).or_default();
            set(&mut agent.extends, keys.extends.as_ref().map(|name| Some(name.0.clone())));
            set(&mut agent.args, keys.args.clone());
            if let Some(line) = keys.command.as_ref().or(keys.acp.as_ref()) {
                (agent.command, agent.is_acp) = (Some(line.0.clone()), keys.acp.is_some());
            }
        }
        settings.runners.extend(keys.runners.iter().map(|(name, runner)| (name.0.clone(), runner.clone())));
        settings.areas.extend(keys.tentacles.keys().cloned());
    }

    pub(super) fn apply_area_to(&self, tentacle: &str, settings: &mut Settings) {
        let Some(keys) = self.keys.tentacles.get(tentacle) else { return };
        set(&mut settings.agent, keys.agent.as_ref().map(|name| Some(name.0.clone())));
        set(&mut settings.reviewer, keys.reviewer.as_deref().map(unless_empty));
        set(&mut settings.setup, keys.setup.as_deref().map(unless_empty));
        set(&mut settings.check, keys.check.as_deref().map(unless_empty));
        set(&mut settings.dev, keys.dev.as_deref().map(unless_empty));
    }

    /// File and line, or the variable's name.
    pub(super) fn place_of(&self, key: &str) -> String {
        match &self.source {
            Source::File { path, text } => format!("{}:{}", path.display(), line_of(text, key)),
            Source::Variable(name) => name.clone(),
        }
    }

    pub(super) fn fault(&self, key: &str, message: String) -> Error {
        match &self.source {
            Source::File { path, text } => {
                Error::SettingsFile { path: path.clone(), line: line_of(text, key), message }
            }
            Source::Variable(name) => Error::Variable { name: name.clone(), message },
        }
    }
}

fn set<T>(setting: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *setting = value;
    }
}

/// An empty command or name switches off one that a lower layer set.
fn unless_empty(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.to_owned())
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

fn line_of(text: &str, key: &str) -> usize {
    let table: BTreeMap<Spanned<String>, toml::Value> = toml::from_str(text).unwrap_or_default();
    table.keys().find(|found| found.get_ref() == key).map_or(1, |found| line_at(text, found.span().start))
}

/// Serde speaks of fields, variants and Rust's types; people write keys and values.
pub(super) fn in_plain_words(message: &str) -> String {
    [
        ("unknown field", "unknown key"),
        ("missing field", "missing key"),
        ("unknown variant", "unknown value"),
        ("expected a sequence", "expected a list such as [\"a\", \"b\"]"),
        ("expected u16", "expected a port from 0 to 65535"),
        ("expected u32", "expected a whole number, 0 or more"),
        ("expected u64", "expected a whole number, 0 or more"),
        ("expected usize", "expected a whole number, 0 or more"),
        ("expected i64", "expected a whole number"),
        ("expected f64", "expected a number"),
    ]
    .iter()
    .fold(message.trim_end().to_owned(), |message, (jargon, plain)| message.replace(jargon, plain))
}
