//! Settings: the environment, over a tentacle's table, over the project's file, over the user's file, over the defaults.
//!
//! Loading them runs no command.

mod environment;
mod layer;
mod runners;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use self::layer::Layer;
pub use self::runners::{KubernetesRunner, Runner, SshRunner};
use crate::{Project, Result};

/// The name of the runner that is this machine.
const LOCAL_RUNNER: &str = "local";

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    /// None means the first built-in agent on PATH.
    pub agent: Option<String>,
    /// Takes over a list while `agent` is at its usage limit.
    pub fallback_agent: Option<String>,
    /// The agent that reads each checked commit.
    pub reviewer: Option<String>,
    /// Serves the project, for trying a run's work.
    pub dev: Option<String>,
    pub setup: Option<String>,
    pub check: Option<String>,
    pub check_parallel: usize,
    /// From `check_timeout_minutes`.
    pub check_timeout: Duration,
    /// Changes to these always wait for a person. In the syntax of `.gitignore`.
    pub review_paths: Vec<String>,
    pub max_children: usize,
    pub permissions: Permissions,
    pub sandbox: Sandbox,
    pub land: Land,
    /// By host.
    pub forges: BTreeMap<String, ForgeSettings>,
    /// In all of the user's projects together.
    pub max_workers: Option<usize>,
    pub max_terminals: usize,
    pub max_attempts: u32,
    pub max_tokens_per_run: Option<u64>,
    /// From `stall_minutes`.
    pub stall: Duration,
    /// Strict by default where Octogent's tentacles are used.
    pub todo_syntax: TodoSyntax,
    /// Zero is unlimited.
    pub todo_max_chars: usize,
    pub inject_current_todos: bool,
    /// As written; `Project::tentacles_dir` gives the folder to use.
    pub tentacles_dir: Option<PathBuf>,
    /// A key of `runners`; none is this machine.
    pub runner: Option<String>,
    pub agents: BTreeMap<String, AgentSettings>,
    pub runners: BTreeMap<String, Runner>,
    /// The tentacles that have a `[tentacles.NAME]` table.
    pub areas: BTreeSet<String>,
    /// The port to serve on, where `--port` is not given.
    pub port: Option<u16>,
    /// Do not open a browser.
    pub no_open: bool,
    /// The program and arguments that tell the user of an event; never empty.
    pub notify: Option<Vec<String>>,
    /// How long a closed run's record is kept.
    pub keep_days: u32,
    /// Settings that were read and deliberately not applied.
    pub warnings: Vec<String>,
}

/// What agents may do without asking.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permissions {
    #[default]
    Ask,
    Edits,
    All,
}

impl Permissions {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::Edits => "edits",
            Self::All => "all",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TodoSyntax {
    #[default]
    Lenient,
    Strict,
}

/// What accepting does with work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Land {
    Local,
    Pr,
}

/// One `[forges."HOST"]` table.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `kind`, and perhaps `url`")]
pub struct ForgeSettings {
    pub kind: ForgeKind,
    /// Where its pages are.
    #[serde(default, deserialize_with = "values::site")]
    pub url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    Github,
    Gitea,
    Forgejo,
}

/// The `sandbox` setting, and those whose names begin with it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sandbox {
    pub is_on: bool,
    /// In place of bubblewrap; never empty.
    pub command: Option<Vec<String>>,
    pub writable: Vec<String>,
    /// Paths, and variables as `$NAME`.
    pub readable: Vec<String>,
    pub hidden: Vec<String>,
}

/// One `[agents.NAME]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AgentSettings {
    /// Added to the launch line.
    pub args: Vec<String>,
    /// The program and arguments of a custom agent; never empty.
    pub command: Option<Vec<String>>,
    /// The agent that this one is a preset of.
    pub extends: Option<String>,
    /// `command` was given as `acp`.
    pub is_acp: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            agent: None,
            fallback_agent: None,
            reviewer: None,
            dev: None,
            setup: None,
            check: None,
            // Most checks keep more than one core busy.
            check_parallel: (std::thread::available_parallelism().map_or(1, usize::from) / 2).clamp(2, 8),
            check_timeout: Duration::from_secs(30 * 60),
            review_paths: Vec::new(),
            max_children: 9,
            permissions: Permissions::Ask,
            sandbox: Sandbox::default(),
            land: Land::Local,
            forges: BTreeMap::new(),
            max_workers: None,
            max_terminals: 64,
            max_attempts: 3,
            max_tokens_per_run: None,
            stall: Duration::from_secs(10 * 60),
            todo_syntax: TodoSyntax::Lenient,
            todo_max_chars: 50_000,
            inject_current_todos: true,
            tentacles_dir: None,
            runner: None,
            agents: BTreeMap::new(),
            runners: BTreeMap::new(),
            areas: BTreeSet::new(),
            port: None,
            no_open: false,
            notify: None,
            keep_days: 30,
            warnings: Vec::new(),
        }
    }
}

impl Settings {
    pub fn load(project: &Project) -> Result<Self> {
        Self::load_with(project, own_variable)
    }

    /// As they are for the work of one tentacle.
    pub fn load_for(project: &Project, tentacle: &str) -> Result<Self> {
        Self::load_for_with(project, Some(tentacle), own_variable)
    }

    /// The variables whose settings can differ from one piece of work to the next.
    pub fn work_variables() -> Vec<String> {
        environment::work_variables()
    }

    /// As `load`, with the environment given.
    pub fn load_with(project: &Project, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        Self::load_for_with(project, None, variable)
    }

    pub fn load_for_with(
        project: &Project,
        tentacle: Option<&str>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let user_file = project.homes().config_file();
        let mut settings = Self::default();
        let mut layers = Vec::from_iter(Layer::read(&user_file)?);
        if let Some(mut layer) = Layer::read(&project.config_file())? {
            for (key, has_variable) in layer.take_users_own_keys() {
                let (place, file) = (layer.place_of(key), user_file.display());
                let or_variable = if has_variable {
                    format!(" or as OCTODECK_{}", key.to_uppercase())
                } else {
                    String::new()
                };
                settings.warnings.push(format!(
                    "{place}: `{key}` is ignored in a project's file; set it in {file}{or_variable}"
                ));
            }
            layers.push(layer);
        }
        let variables = environment::layers(variable)?;

        layers.iter().for_each(|layer| layer.apply_to(&mut settings));
        if let Some(tentacle) = tentacle {
            layers.iter().for_each(|layer| layer.apply_area_to(tentacle, &mut settings));
        }
        variables.iter().for_each(|layer| layer.apply_to(&mut settings));
        layers.extend(variables);
        let syntax_is_chosen = layers.iter().any(|layer| layer.keys.todo_syntax.is_some());
        if !syntax_is_chosen && project.uses_octogent_tentacles(settings.tentacles_dir.as_deref()) {
            settings.todo_syntax = TodoSyntax::Strict;
        }
        settings.require_known_runner(&layers)?;
        Ok(settings)
    }

    fn require_known_runner(&self, layers: &[Layer]) -> Result<()> {
        let unknown = self.runner.as_ref().filter(|name| !self.runners.contains_key(*name));
        match (unknown, layers.iter().rfind(|layer| layer.keys.runner.is_some())) {
            (Some(name), Some(layer)) => {
                Err(layer.fault("runner", format!("no [runners.{name}] table describes the runner `{name}`")))
            }
            _ => Ok(()),
        }
    }
}

fn own_variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().into_owned())
}
