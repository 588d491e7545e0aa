//! Starting a terminal's program under a holder, exactly once.

use std::path::{Path, PathBuf};

use octodeck_agents::{Launch, Permissions, Program, TerminalFolder};
use octodeck_api::{AgentRuntimeState, LifecycleState};
use octodeck_terminal::{Spec, Status};
use serde::{Deserialize, Serialize};

use super::record::{BUILTIN, TerminalRecord};
use crate::error::{Error, Kind, Result};
use crate::runs::record::RunRecord;
use crate::state::State;
use crate::{Engine, clock};

/// Never inherited: the token, and what describes a terminal that the daemon itself may have been started in.
pub(crate) const NOT_INHERITED: [&str; 7] = [
    "OCTODECK_TOKEN",
    "OCTODECK_TERMINAL_ID",
    "OCTOGENT_SESSION_ID",
    "OCTODECK_TERMINAL_DIR",
    "OCTODECK_TENTACLE_DIR",
    "OCTODECK_TODO_TEXT",
    "OCTODECK_PROMPT_FILE",
];

#[derive(Default)]
pub(crate) struct Start<'a> {
    pub(crate) worktree: Option<&'a Path>,
    pub(crate) prompt: Option<&'a str>,
    pub(crate) item_text: Option<&'a str>,
    /// The agent's conversation to continue.
    pub(crate) resume: Option<&'a str>,
    /// For a remote worker, whose conversation may turn out to be gone: the prompt for starting afresh.
    pub(crate) whole_prompt: Option<&'a str>,
}

/// Kept in the terminal's folder, so that it can be adopted without the database.
#[derive(Serialize, Deserialize)]
pub(crate) struct LaunchNote {
    pub(crate) terminal: TerminalRecord,
    pub(crate) run: Option<RunRecord>,
}

impl LaunchNote {
    const FILE: &str = "launch.json";

    pub(crate) fn read(dir: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(dir.join(Self::FILE)).ok()?).ok()
    }

    fn write(&self, dir: &Path) -> Result<()> {
        let path = dir.join(Self::FILE);
        let json = serde_json::to_vec(self).map_err(|error| Error::io("write", &path, &error))?;
        std::fs::write(&path, json).map_err(|error| Error::io("write", &path, &error))
    }
}

impl TerminalRecord {
    fn record_start(&mut self, start: &Start, pid: Option<u32>, has_turns: bool) {
        let now = clock::now();
        self.enter(LifecycleState::Running, None, now.clone());
        self.launches += 1;
        self.spawning_since_ms = None;
        self.snapshot.started_at = Some(now);
        self.snapshot.process_id = pid;
        self.snapshot.has_user_prompt |= start.prompt.is_some();
        let is_at_work = start.prompt.is_some() && (has_turns || start.item_text.is_some());
        self.snapshot.agent_runtime_state =
            Some(if is_at_work { AgentRuntimeState::Processing } else { AgentRuntimeState::Idle });
    }
}

impl Engine {
    /// Starts the program unless `is_wanted` says no, and lets `on_started` record that in the same save.
    pub(crate) fn start_program(
        &self,
        key: &str,
        start: &Start,
        is_wanted: impl Fn(&State, &TerminalRecord) -> bool,
        on_started: impl FnOnce(&mut State),
    ) -> Result<()> {
        let Some(gate) = self.gate_of(key) else { return Ok(()) };
        let _gate = gate.lock();
        let (terminal, run) = {
            let mut state = self.lock();
            let Some(terminal) =
                state.terminals.get(key).filter(|terminal| is_wanted(&state, terminal)).cloned()
            else {
                return Ok(());
            };
            if state.is_stopping {
                return Err(Error::new(Kind::Unavailable, "shutting_down", "The daemon was being shut down"));
            }
            state.terminals.update(key, |terminal| {
                terminal.spawning_since_ms.get_or_insert_with(clock::now_ms);
            });
            let run = state.run_of(&terminal).cloned();
            (terminal, run)
        };
        let dir = self.terminal_dir(key);
        let has_turns = !self.reports_by_exit(&terminal.snapshot.agent_provider);
        let started = match (terminal.spawning_since_ms, octodeck_terminal::status(&dir)) {
            // The last daemon started it, and died before it could record that.
            (Some(_), Status::Live { pid }) => Ok(Some(pid)),
            (Some(since), Status::Exited(exit)) if exit.at_ms >= since => Ok(None),
            _ => self.spec(&terminal, run.as_ref(), start).and_then(|spec| {
                let mut note = LaunchNote { terminal, run };
                note.terminal.record_start(start, None, has_turns);
                note.write(&dir)?;
                match octodeck_terminal::spawn(&self.exe, &dir, &spec) {
                    Err(octodeck_terminal::Error::AlreadyRunning) => Ok(None),
                    started => Ok(Some(started?.pid)),
                }
            }),
        };
        let mut state = self.lock();
        let Some(terminal) = state.terminals.edit(key) else { return Ok(()) };
        terminal.spawning_since_ms = None;
        terminal.record_start(start, started?, has_turns);
        tracing::info!(
            terminal = terminal.id(),
            agent = terminal.snapshot.agent_provider,
            "terminal started"
        );
        self.follow(key.to_owned(), terminal.launches);
        on_started(&mut state);
        Ok(())
    }

    fn spec(&self, terminal: &TerminalRecord, record: Option<&RunRecord>, start: &Start) -> Result<Spec> {
        if let Some(record) = record.filter(|record| record.run.runner.is_some()) {
            return self.remote_worker(&record.run, terminal, start);
        }
        let dir = self.terminal_dir(&terminal.key);
        self.write_assignment(&terminal.key)?;
        let prompt_file = start.prompt.map(|prompt| {
            let path = dir.join("prompt.md");
            std::fs::write(&path, prompt).map_err(|error| Error::io("write", &path, &error)).map(|()| path)
        });
        let prompt_file = prompt_file.transpose()?;
        let tentacle_id = &terminal.snapshot.tentacle_id;
        let tentacle_dir = self.tentacles.get(tentacle_id).map(|_| self.tentacles.dir(tentacle_id));
        let (cwd, git_dirs) = match start.worktree {
            Some(worktree) => (self.repo()?.workdir_in(worktree), self.git_dirs(worktree)?),
            None => (self.project.root().to_owned(), Vec::new()),
        };
        let exe = self.linked_binary();
        let program = match (terminal.snapshot.agent_provider.as_str(), &terminal.swarm_id) {
            (BUILTIN, Some(swarm_id)) => Program {
                argv: vec![text(&exe), "coordinate".to_owned(), swarm_id.clone()],
                ..Program::default()
            },
            (name, _) => self.agent(Some(name))?.launch(&Launch {
                folder: &TerminalFolder::new(&dir),
                exe: &exe,
                cwd: &cwd,
                tentacle_dir: tentacle_dir.as_deref(),
                git_dirs: &git_dirs,
                prompt: start.prompt,
                prompt_file: prompt_file.as_deref(),
                item_text: start.item_text,
                role: terminal.snapshot.role,
                permissions: self.permissions(),
                resume: start.resume,
            })?,
        };
        let inherited_path =
            std::env::var("PATH").unwrap_or_else(|_| "/usr/local/bin:/usr/bin:/bin".to_owned());
        let ours = [
            ("PATH", Some(format!("{}:{inherited_path}", text(&self.bin_dir())))),
            ("OCTODECK_TERMINAL_ID", Some(terminal.id().to_owned())),
            ("OCTOGENT_SESSION_ID", Some(terminal.id().to_owned())),
            ("OCTODECK_TERMINAL_DIR", Some(text(&dir))),
            ("OCTODECK_TENTACLE_DIR", tentacle_dir.as_deref().map(text)),
            ("OCTODECK_TODO_TEXT", start.item_text.map(str::to_owned)),
            ("OCTODECK_PROMPT_FILE", prompt_file.as_deref().map(text)),
        ];
        let env = ours
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?)))
            .chain(program.env)
            .collect();
        let env_remove = NOT_INHERITED.map(str::to_owned).into_iter().chain(program.env_remove).collect();
        Ok(Spec { argv: program.argv, cwd, env, env_remove, ..Spec::default() })
    }

    pub(crate) fn permissions(&self) -> Permissions {
        match self.settings().permissions {
            octodeck_project::Permissions::Ask => Permissions::Ask,
            octodeck_project::Permissions::Edits => Permissions::Edits,
            octodeck_project::Permissions::All => Permissions::All,
        }
    }

    /// The folders outside a worktree that a commit in it writes to.
    fn git_dirs(&self, worktree: &Path) -> Result<Vec<PathBuf>> {
        let pointer = std::fs::read_to_string(worktree.join(".git")).unwrap_or_default();
        let own = pointer.strip_prefix("gitdir: ").map(|path| worktree.join(path.trim_end_matches('\n')));
        Ok(std::iter::once(self.repo()?.common_dir().to_owned()).chain(own).collect())
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
