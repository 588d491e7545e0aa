//! From the settings and a request's choices to the terms that work keeps.

use std::collections::BTreeMap;

use octodeck_agents::{AgentConfig, Catalog};
use octodeck_api::WorkOptions;
use octodeck_core::{Agent, AgentKind, Limits, Permissions, Terms};
use octodeck_project::{Land, Project, Settings, TodoSyntax};
use octodeck_tentacles::{Options, Syntax};

use crate::confinement;
use crate::error::{Error, Kind, Result};

/// The agent name of the built-in coordinator.
const BUILTIN: &str = "builtin";

/// The agents that these settings make available.
pub fn agent_catalog(project: &Project, settings: &Settings) -> Catalog {
    let configs = settings.agents.iter().map(|(name, agent)| {
        (
            name.clone(),
            AgentConfig {
                command: agent.command.clone(),
                args: agent.args.clone(),
                extends: agent.extends.clone(),
                is_acp: agent.is_acp,
            },
        )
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
pub(crate) fn for_work(project: &Project, tentacle: &str, options: &WorkOptions) -> Result<Settings> {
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
    let mut settings = Settings::load_for_with(project, Some(tentacle), variable)?;
    if let Some(reviewer) = &options.reviewer {
        settings.reviewer = Some(reviewer.clone()).filter(|name| !name.trim().is_empty());
    }
    if let Some(check) = &options.check {
        settings.check = Some(check.clone()).filter(|check| !check.trim().is_empty());
    }
    settings.sandbox.is_on = options.sandbox.unwrap_or(settings.sandbox.is_on);
    settings.land = match options.land {
        None => settings.land,
        Some(octodeck_api::Land::Local) => Land::Local,
        Some(octodeck_api::Land::Pr) => Land::Pr,
    };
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
        reviewer: None,
        roster: Vec::new(),
        base: None,
        forge: None,
        runner: None,
        list_path: None,
        check: settings.check.clone(),
        setup: settings.setup.clone(),
        permissions: match settings.permissions {
            octodeck_project::Permissions::Ask => Permissions::Ask,
            octodeck_project::Permissions::Edits => Permissions::Edits,
            octodeck_project::Permissions::All => Permissions::All,
        },
        sandbox: confinement::terms_of(settings),
        review_paths: settings.review_paths.clone(),
        shows_live_list: settings.inject_current_todos,
        limits: Limits {
            attempts: settings.max_attempts,
            checks: settings.check_parallel,
            children: settings.max_children,
            terminals: settings.max_terminals,
            workers: settings.max_workers,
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
    let AgentConfig { command, args, extends, is_acp } = catalog.whole_config(name).unwrap_or_default();
    let kind = match catalog.lookup(name) {
        Ok(agent) if agent.runs_items_command() => AgentKind::Command,
        Ok(agent) if !agent.reports_by_exit() => AgentKind::Conversing,
        _ => AgentKind::Program,
    };
    Agent { name: name.to_owned(), kind, command, args, extends, is_acp }
}

/// The agents that an item may name.
pub(crate) fn roster(project: &Project, settings: &Settings) -> Vec<Agent> {
    let catalog = agent_catalog(project, settings);
    catalog
        .names()
        .iter()
        .filter(|name| catalog.lookup(name).is_ok())
        .map(|name| named_agent(&catalog, name))
        .collect()
}

/// An agent that is to review or to plan, which it does on this machine.
pub(crate) fn adviser(
    project: &Project,
    settings: &Settings,
    name: Option<&str>,
    duty: &str,
) -> Result<Agent> {
    let found = agent(project, settings, name, false).map_err(|mut error| {
        error.body.error = format!("There is nobody to {duty}. {}", error.body.error);
        error
    })?;
    if found.kind == AgentKind::Command {
        let error =
            Error::new(Kind::BadInput, "bad_agent", format!("The agent {} cannot {duty}", found.name));
        return Err(
            error.hint("It only runs an item's command. Choose a coding agent, or one from the settings")
        );
    }
    Ok(found)
}

pub(crate) fn builtin_coordinator() -> Agent {
    Agent::without_settings(BUILTIN, AgentKind::Builtin)
}

pub(crate) fn agent_config(agent: &Agent) -> AgentConfig {
    let Agent { command, args, extends, is_acp, .. } = agent.clone();
    AgentConfig { command, args, extends, is_acp }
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
