//! Starts and stops a workspace's programs, each under a holder that outlives the link.

use std::env;
use std::path::{Path, PathBuf};

use octodeck_agents::{Catalog, Plan, TerminalFolder};
use octodeck_terminal::{Exit, Spec, Status, status};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::protocol::{Launch, Slot, TENTACLE, WORKTREE};
use crate::{AgentTask, Result, Task, files};

const STARTED: &str = "started.json";
const ON_RUNNER: &str = "OCTODECK_ON_RUNNER";

#[derive(Serialize, Deserialize)]
struct Started {
    token: String,
    /// Where this program's part of the spool begins.
    spool_offset: u64,
}

/// Whether this process runs in a worker's terminal on a runner.
pub fn is_on_runner() -> bool {
    env::var_os(ON_RUNNER).is_some()
}

pub(super) fn is_set_up(workspace: &Path) -> bool {
    let setup = status(&workspace.join(Slot::Setup.folder()));
    matches!(setup, Status::Exited(Exit { code: Some(0), stopped: false, .. }))
}

/// Gives the offset at which the program's events begin.
pub(super) fn start_once(workspace: &Path, git_dirs: &[PathBuf], launch: &Launch) -> Result<u64> {
    let _only = files::lock(&workspace.join("lock"))?;
    let dir = workspace.join(launch.slot.folder());
    let earlier: Option<Started> = files::read_json(&dir.join(STARTED));
    if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.token == launch.token) {
        return Ok(earlier.spool_offset);
    }
    // A worker and a check may both find the workspace new, and then share its setup.
    if launch.slot == Slot::Setup && (is_set_up(workspace) || matches!(status(&dir), Status::Live { .. })) {
        return Ok(0);
    }
    octodeck_terminal::stop(&dir)?;

    let folder = TerminalFolder::new(&dir);
    let events = folder.read_from(0)?;
    let spool_offset = events.last().map_or(0, |(_, offset)| *offset);
    let cwd = workspace.join(WORKTREE).components().chain(launch.subfolder.components()).collect();
    let (cols, rows) = (launch.size.cols, launch.size.rows);
    let mut spec = Spec { cwd, cols, rows, ..Spec::default() };
    files::make_dir(&spec.cwd)?;
    let exe = env::current_exe().at("octodeck")?;
    match &launch.task {
        Task::Script(script) => {
            // Its output is read afterwards, so it must not begin with an earlier screen.
            octodeck_git::remove_folder(&dir)?;
            (spec.argv, spec.env) = (script.argv.clone(), script.env.clone());
        }
        Task::Agent(agent) => {
            files::make_dir(&dir)?;
            folder.change_plan(|_| Ok(Plan::new(&launch.plan)))?;
            let is_known = |session: &str| {
                let mut events = events.iter();
                events
                    .any(|(it, _)| matches!(it, octodeck_agents::Event::Session { id, .. } if id == session))
            };
            let resume = agent.resume.clone().filter(|resume| is_known(&resume.session));
            describe_agent(&mut spec, &AgentTask { resume, ..(**agent).clone() }, workspace, git_dirs, &exe)?;
        }
    }
    let owner = if launch.slot == Slot::Check { &dir } else { workspace };
    files::make_dir(owner)?;
    // The project's repository goes with its last workspace, and so do the claims in it.
    let ports = octodeck_project::port_variables(&workspace.with_file_name(".git"), owner);
    spec.env.extend(ports.into_iter().flatten());
    octodeck_terminal::spawn(&exe, &dir, &spec)?;
    files::write_json(&dir.join(STARTED), &Started { token: launch.token.clone(), spool_offset })?;
    Ok(spool_offset)
}

fn describe_agent(
    spec: &mut Spec,
    agent: &AgentTask,
    workspace: &Path,
    git_dirs: &[PathBuf],
    exe: &Path,
) -> Result<()> {
    let (dir, tentacle_dir) = (workspace.join(Slot::Worker.folder()), workspace.join(TENTACLE));
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let prompt = agent.resume.as_ref().map_or(&agent.prompt, |resume| &resume.prompt);
    let documents_dir = TerminalFolder::new(&dir).documents_dir();
    let copies = [(&agent.tentacle_dir, &tentacle_dir), (&agent.documents_dir, &documents_dir)];
    let name_copy = |prompt: String, (at_home, here): (&Option<PathBuf>, &PathBuf)| match at_home {
        Some(at_home) => prompt.replace(&text(at_home), &text(here)),
        None => prompt,
    };
    let [prompt, whole_prompt] =
        [prompt, &agent.prompt].map(|it| it.clone().map(|it| copies.into_iter().fold(it, name_copy)));
    let prompt_file = dir.join("prompt.md");
    files::replace(&prompt_file, prompt.as_deref().unwrap_or_default().as_bytes())?;

    let configs = [(agent.name.clone(), agent.config.clone())].into();
    let catalog = Catalog { default: None, configs, root: spec.cwd.clone() };
    let program = catalog.resolve(Some(&agent.name))?.launch(&octodeck_agents::Launch {
        folder: &TerminalFolder::new(&dir),
        exe,
        cwd: &spec.cwd,
        tentacle_dir: Some(&tentacle_dir),
        git_dirs,
        project_root: git_dirs.first().and_then(|dir| dir.parent()),
        is_sandboxed: false,
        prompt: prompt.as_deref(),
        whole_prompt: whole_prompt.as_deref(),
        prompt_file: Some(&prompt_file),
        item_text: agent.item_text.as_deref(),
        role: agent.role,
        permissions: agent.permissions,
        resume: agent.resume.as_ref().map(|resume| resume.session.as_str()),
    })?;
    let ours = [
        (ON_RUNNER, "1".to_owned()),
        ("OCTODECK_TERMINAL_ID", agent.terminal_id.clone()),
        ("OCTOGENT_SESSION_ID", agent.terminal_id.clone()),
        (TerminalFolder::VARIABLE, text(&dir)),
        ("OCTODECK_TENTACLE_DIR", text(&tentacle_dir)),
        ("OCTODECK_TODO_TEXT", agent.item_text.clone().unwrap_or_default()),
        ("OCTODECK_PROMPT_FILE", text(&prompt_file)),
    ];
    spec.env = ours.map(|(name, value)| (name.to_owned(), value)).into_iter().chain(program.env).collect();
    (spec.argv, spec.env_remove) = (program.argv, program.env_remove);
    Ok(())
}

/// Stops the programs that were started with `token`, or all of them.
pub(super) fn stop(workspace: &Path, token: Option<&str>) -> Result<()> {
    let _only = files::lock(&workspace.join("lock"))?;
    for dir in Slot::ALL.map(|slot| workspace.join(slot.folder())) {
        let started: Option<Started> = files::read_json(&dir.join(STARTED));
        if token.is_none() || started.is_some_and(|started| Some(started.token.as_str()) == token) {
            octodeck_terminal::stop(&dir)?;
        }
    }
    Ok(())
}

/// For a workspace whose worktree is new: what ran in an earlier one, `setup` included, does not count.
pub(super) fn clear(workspace: &Path) -> Result<()> {
    stop(workspace, None)?;
    Ok(octodeck_git::remove_folder(&workspace.join(Slot::Setup.folder()))?)
}
