//! From the settings and a request's choices to the terms that work keeps.

use std::collections::BTreeMap;

use octodeck_agents::{AgentConfig, Catalog};
use octodeck_api::WorkOptions;
use octodeck_core::{Agent, AgentKind, Limits, Permissions, Terms};
use octodeck_project::{Project, Settings, TodoSyntax};
use octodeck_tentacles::{Options, Syntax};

use crate::error::{Error, Kind, Result};

/// The agent name of the built-in coordinator.
const BUILTIN: &str = "builtin";

/// The agents that these settings make available.
pub fn agent_catalog(project: &Project, settings: &Settings) -> Catalog {
    let configs = settings.agents.iter().map(|(name, agent)| {
        (name.clone(), AgentConfig { command: agent.command.clone(), args: agent.args.clone() })
    });
    Catalog { default: settings.agent.clone(), configs: configs.collect(), root: project.root().to_owned() }
}

/// How a project's tentacles are read, by the daemon or by a command without it.
pub fn tentacle_options(project: &Project, settings: &Settings) -> Options {
    Options {
        root: project.root().to_owned(),
        dir: project.tentacles_dir(settings),
        syntax: if settings.todo_syntax == TodoSyntax::Strict { Syntax::Strict } else { Syntax::Lenient },
        trash_dir: project.trash_dir(),
        octogent_deck: project.octogent_dir().map(|dir| dir.join("state/deck.json")),
    }
}

/// The settings for one piece of work: its flags, over its caller's variables, over the daemon's own.
pub(crate) fn for_work(project: &Project, options: &WorkOptions) -> Result<Settings> {
    let known = Settings::work_variables();
    if let Some(name) = options.environment.keys().find(|name| !known.contains(name)) {
        let error = Error::new(Kind::BadInput, "bad_settings", format!("{name:?} is not a setting of work"));
        return Err(error.hint(format!("`environment` takes {}", known.join(", "))));
    }
    if options.check.iter().chain(options.environment.values()).any(|value| value.contains('\0')) {
        return Err(
            Error::new(Kind::BadInput, "bad_settings", "A setting holds a NUL character").hint("Take it out")
        );
    }
    let variable = |name: &str| {
        let callers = options.environment.get(name).filter(|value| !value.is_empty()).cloned();
        callers.or_else(|| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    };
    let mut settings = Settings::load_with(project, variable)?;
    if let Some(check) = &options.check {
        settings.check = Some(check.clone()).filter(|check| !check.trim().is_empty());
    }
    settings.permissions = match options.permissions {
        None => settings.permissions,
        Some(octodeck_api::Permissions::Ask) => octodeck_project::Permissions::Ask,
        Some(octodeck_api::Permissions::Edits) => octodeck_project::Permissions::Edits,
        Some(octodeck_api::Permissions::All) => octodeck_project::Permissions::All,
    };
    Ok(settings)
}

/// In shared mode, on this machine, and with no list.
pub(crate) fn terms(settings: &Settings, agent: Agent) -> Terms {
    Terms {
        agent,
        fallback: None,
        base: None,
        runner: None,
        list_path: None,
        check: settings.check.clone(),
        setup: settings.setup.clone(),
        permissions: match settings.permissions {
            octodeck_project::Permissions::Ask => Permissions::Ask,
            octodeck_project::Permissions::Edits => Permissions::Edits,
            octodeck_project::Permissions::All => Permissions::All,
        },
        review_paths: settings.review_paths.clone(),
        shows_live_list: settings.inject_current_todos,
        limits: Limits {
            attempts: settings.max_attempts,
            checks: settings.check_parallel,
            children: settings.max_children,
            terminals: settings.max_terminals,
            tokens: settings.max_tokens_per_run,
            plan_chars: settings.todo_max_chars,
            check_timeout: settings.check_timeout,
            stall: settings.stall,
        },
    }
}

/// The named agent, or the default one. On a runner, its program need not be installed here.
pub(crate) fn agent(
    project: &Project,
    settings: &Settings,
    name: Option<&str>,
    is_remote: bool,
) -> Result<Agent> {
    let catalog = agent_catalog(project, settings);
    let found = match name.or(catalog.default.as_deref()).filter(|_| is_remote) {
        Some(name) => catalog.lookup(name)?,
        None => catalog.resolve(name)?,
    };
    Ok(named_agent(&catalog, found.name()))
}

/// As the settings have it, whether or not it could be started.
pub(crate) fn named_agent(catalog: &Catalog, name: &str) -> Agent {
    let AgentConfig { command, args } = catalog.configs.get(name).cloned().unwrap_or_default();
    let kind = match catalog.lookup(name) {
        Ok(agent) if agent.runs_items_command() => AgentKind::Command,
        Ok(agent) if !agent.reports_by_exit() => AgentKind::Conversing,
        _ => AgentKind::Program,
    };
    Agent { name: name.to_owned(), kind, command, args }
}

pub(crate) fn builtin_coordinator() -> Agent {
    Agent { name: BUILTIN.to_owned(), kind: AgentKind::Builtin, command: None, args: Vec::new() }
}

pub(crate) fn agent_config(agent: &Agent) -> AgentConfig {
    AgentConfig { command: agent.command.clone(), args: agent.args.clone() }
}

/// The program of an agent as some terms have it.
pub(crate) fn resolve(project: &Project, agent: &Agent) -> Result<octodeck_agents::Agent> {
    let configs = BTreeMap::from([(agent.name.clone(), agent_config(agent))]);
    Ok(Catalog { default: None, configs, root: project.root().to_owned() }.resolve(Some(&agent.name))?)
}

pub(crate) fn agent_permissions(terms: &Terms) -> octodeck_agents::Permissions {
    match terms.permissions {
        Permissions::Ask => octodeck_agents::Permissions::Ask,
        Permissions::Edits => octodeck_agents::Permissions::Edits,
        Permissions::All => octodeck_agents::Permissions::All,
    }
}

pub(crate) fn unknown_runner(name: &str) -> Error {
    Error::new(Kind::BadInput, "unknown_runner", format!("There is no runner {name:?}"))
        .hint("Define it as [runners.NAME] in the settings")
}
