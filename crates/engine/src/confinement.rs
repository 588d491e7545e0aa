//! What work in a sandbox may reach, and starting its programs there.

use std::path::{Path, PathBuf};

use octodeck_agents::{Agent, TerminalFolder};
use octodeck_core::{AgentKind, Sandbox, Terms};
use octodeck_git::Enclosure;
use octodeck_project::{Project, Settings};
use octodeck_sandbox::{Access, Policy};
use octodeck_terminal::Spec;

use crate::error::{Error, Kind, Result};
use crate::host::Host;

/// In the folder of a terminal or a command.
pub const POLICY_FILE: &str = "sandbox.json";

pub(crate) fn terms_of(settings: &Settings) -> Option<Sandbox> {
    let octodeck_project::Sandbox { is_on, command, writable, readable, hidden } = settings.sandbox.clone();
    is_on.then_some(Sandbox { command, writable, readable, hidden })
}

/// Whether a sandbox can start on this machine, by these settings.
pub fn try_sandbox(project: &Project, settings: &Settings) -> Result<()> {
    ensure_token(project)?;
    let scratch = tempfile::tempdir().map_err(|error| Error::io("create", &std::env::temp_dir(), &error))?;
    Ok(Policy::new(scratch.path().to_owned(), settings.sandbox.command.clone()).try_out()?)
}

/// The network stays open, and with it the way to this daemon's port.
fn ensure_token(project: &Project) -> Result<()> {
    match project.running_daemon().is_some_and(|daemon| daemon.token.is_none()) {
        true => Err(Error::new(
            Kind::BadInput,
            "no_sandbox",
            "A sandbox is no use under a daemon that asks for no token",
        )
        .hint("Start the daemon without --no-auth")),
        false => Ok(()),
    }
}

/// Call it before anything of the worker's is checked out or run in `worktree`, which need not exist yet.
pub(crate) fn enclose(host: &Host, terms: &Terms, worktree: &Path) -> Result<()> {
    let Some((sandbox, base)) = terms.sandbox.as_ref().zip(terms.base_branch()) else { return Ok(()) };
    let file = Enclosure::beside(worktree).policy_file();
    policy(host, sandbox, Place::Worktree(worktree), |_| {})?.write(&file)?;
    Ok(host.repo()?.confine(worktree, base, &runner(host, file), sandbox.command.is_some())?)
}

/// Whose program it is, if a terminal's.
pub(crate) struct Occupant<'a> {
    pub(crate) agent: Option<&'a Agent>,
    pub(crate) tentacle_dir: Option<&'a Path>,
}

/// `spec`, to run in the sandbox if the terms have one. `dir` is the folder of its terminal or command.
pub(crate) fn confine(
    host: &Host,
    terms: &Terms,
    (worktree, dir): (Option<&Path>, &Path),
    occupant: Option<Occupant>,
    spec: Spec,
) -> Result<Spec> {
    // Our own coordinator runs nothing of a worker's.
    let is_ours = occupant.is_some() && terms.agent.kind == AgentKind::Builtin;
    let Some(sandbox) = terms.sandbox.as_ref().filter(|_| !is_ours) else { return Ok(spec) };
    ensure_token(&host.project)?;
    let policy = policy(host, sandbox, worktree.map_or(Place::Checkout(dir), Place::Worktree), |policy| {
        let Some(Occupant { agent, tentacle_dir }) = occupant else { return };
        policy.is_agent = agent.is_some_and(|agent| !agent.runs_items_command());
        policy.paths.extend(agent.map(Agent::own_homes).unwrap_or_default());
        policy.allow(Access::ReadOnly, tentacle_dir.into_iter().chain([dir]));
        policy.allow(Access::Writable, [TerminalFolder::new(dir).agent_dir()]);
    })?;
    let file = dir.join(POLICY_FILE);
    policy.write(&file)?;
    let words = runner(host, file).into_iter().map(|word| word.to_string_lossy().into_owned());
    Ok(Spec { argv: words.chain(spec.argv).collect(), ..spec })
}

fn runner(host: &Host, policy_file: PathBuf) -> Vec<PathBuf> {
    vec![host.linked_binary(), "confine".into(), policy_file, "--".into()]
}

enum Place<'a> {
    Worktree(&'a Path),
    /// The user's own, which a coordinator may only read. With its terminal's folder.
    Checkout(&'a Path),
}

fn policy(host: &Host, sandbox: &Sandbox, place: Place, add: impl FnOnce(&mut Policy)) -> Result<Policy> {
    let (project, repo) = (&host.project, host.repo()?);
    let cache = match place {
        Place::Worktree(worktree) => Enclosure::beside(worktree).cache_dir(),
        Place::Checkout(terminal_dir) => terminal_dir.join("cache"),
    };
    let mut policy = Policy::new(cache, sandbox.command.clone());
    policy.paths.extend(octodeck_agents::hidden_homes());
    policy.allow(Access::Hidden, project.homes().all().into_iter().chain([repo.common_dir()]));
    policy.allow(Access::ReadOnly, [repo.top(), &host.exe, &host.state_path("bin"), &project.data_marker()]);
    policy.allow(Access::ReadOnly, repo.lent_paths()?);
    policy.allow(Access::Hidden, repo.submodule_settings());
    if let Place::Worktree(worktree) = place {
        let enclosure = Enclosure::beside(worktree);
        policy.allow(Access::Writable, [worktree, &enclosure.clone_dir()]);
        policy.stand_in = Some((enclosure.link(), worktree.join(".git")));
    }
    add(&mut policy);

    let variables =
        |list: &[String]| list.iter().filter_map(|it| Some(it.strip_prefix('$')?.to_owned())).collect();
    let paths = |list: &[String]| -> Vec<_> {
        list.iter()
            .filter(|it| !it.starts_with('$'))
            .map(|path| project.root().join(expanded(path)))
            .collect()
    };
    (policy.kept_variables, policy.hidden_variables) =
        (variables(&sandbox.readable), variables(&sandbox.hidden));
    policy.socket_dirs = paths(&sandbox.readable);
    policy.allow(Access::ReadOnly, policy.socket_dirs.clone());
    // Only what exists can be opened, and a package cache may not yet.
    for folder in paths(&sandbox.writable).iter().filter(|path| !path.exists() && path.extension().is_none())
    {
        std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, &error))?;
    }
    policy.allow(Access::Writable, paths(&sandbox.writable));
    policy.allow(Access::Hidden, paths(&sandbox.hidden));
    Ok(policy)
}

fn expanded(path: &str) -> PathBuf {
    let in_home = Path::new(path).strip_prefix("~").ok().zip(std::env::home_dir());
    in_home.map_or_else(|| path.into(), |(below, home)| home.join(below))
}
