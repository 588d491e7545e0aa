//! Terminals that a person or a script asks for, outside any run.

use octodeck_api::{
    CreateTerminalRequest, LifecycleState, NameOrigin, Role, RunState, TerminalSnapshot, WorkspaceMode,
};

use super::program::Start;
use super::record::{OwnWorktree, TerminalRecord};
use crate::Engine;
use crate::caller::{Caller, beyond_role};
use crate::error::{Error, Kind, Result};
use crate::runs::places::slug;
use crate::state::no_terminal;

const MAX_NAME_CHARS: usize = 200;

pub(super) fn checked_name(name: &str, field: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty()
        || name.chars().count() > MAX_NAME_CHARS
        || name.contains(char::is_control)
        || matches!(name, "." | "..")
    {
        let error = Error::new(Kind::BadInput, "bad_name", format!("That cannot be a terminal's {field}"));
        return Err(error.hint(format!("Use one line of 1 to {MAX_NAME_CHARS} characters")));
    }
    Ok(name.to_owned())
}

impl Engine {
    pub fn create_terminal(
        &self,
        caller: &Caller,
        request: CreateTerminalRequest,
    ) -> Result<TerminalSnapshot> {
        // Octogent's coordinators and scripts start a swarm's worker by creating its planned terminal.
        let is_queued =
            |id: &&String| self.lock().find_run(id).is_ok_and(|record| record.run.state == RunState::Queued);
        if let Some(run) = request.run.as_ref().or(request.terminal_id.as_ref().filter(is_queued)) {
            return self.start_queued(caller, run);
        }
        if !caller.has_owners_rights() {
            return Err(beyond_role("A coordinator starts only its own swarm's runs, with --run"));
        }
        let checked = |value: &Option<String>, field| {
            value.as_deref().map(|value| checked_name(value, field)).transpose()
        };
        let name = checked(&request.name, "name")?;
        let wanted_id = checked(&request.terminal_id, "terminalId")?;
        let tentacle_id = checked(&request.tentacle_id, "tentacleId")?;
        let parent_id = checked(&request.parent_terminal_id, "parentTerminalId")?;
        let worktree_id = checked(&request.worktree_id, "worktreeId")?;
        let settings = self.load_settings()?;
        let agent = self.agent(request.agent_provider.as_deref())?;
        let base = match request.workspace_mode {
            Some(WorkspaceMode::Worktree) => {
                let base_branch = self.repo()?.resolve_base(None)?;
                Some((self.repo()?.tip(&base_branch)?, base_branch))
            }
            _ => None,
        };
        let prompt = self.first_prompt(&request, tentacle_id.as_deref())?;
        if prompt.is_some() {
            self.make_room();
        }

        let mut state = self.lock();
        state.ensure_saved()?;
        if prompt.is_some() {
            state.ensure_room(&settings)?;
        }
        if let Some(parent_id) = &parent_id {
            state.ensure_room_for_child(parent_id, &settings)?;
        }
        let number =
            (1..).find(|number| !state.is_terminal_id_taken(&format!("terminal-{number}"))).unwrap_or(1);
        let id = wanted_id.unwrap_or_else(|| format!("terminal-{number}"));
        if state.is_terminal_id_taken(&id) {
            let error = Error::new(
                Kind::Conflict,
                "terminal_id_taken",
                format!("There is already a terminal {id:?}"),
            );
            return Err(error.hint("Choose another id, or prune that terminal once it has ended"));
        }
        let id = state.claim_terminal_id(&id);
        let mut terminal =
            TerminalRecord::new(&id, tentacle_id.as_deref().unwrap_or(&id), agent.name(), Role::Free);
        terminal.name_origin = request.name_origin.unwrap_or(if name.is_some() {
            NameOrigin::User
        } else {
            NameOrigin::Generated
        });
        terminal.snapshot.tentacle_name = name.unwrap_or_else(|| format!("Terminal {number}"));
        terminal.snapshot.parent_terminal_id = parent_id;
        terminal.auto_rename = request.auto_rename_prompt_context;
        terminal.first_prompt.clone_from(&prompt);
        if let Some((start, base_branch)) = base {
            let name = format!("{}-{}", slug(worktree_id.as_deref().unwrap_or(&id)), &terminal.key[..8]);
            let (path, branch) = (self.project.worktrees_dir().join(&name), format!("octodeck/{name}"));
            terminal.snapshot.workspace_mode = WorkspaceMode::Worktree;
            terminal.worktree = Some(OwnWorktree { path, branch, base_branch, start });
        }
        let (key, worktree) = (terminal.key.clone(), terminal.worktree.clone());
        state.terminals.insert(key.clone(), terminal);
        drop(state);

        let prepared = worktree.map_or(Ok(()), |worktree| self.prepare_own_worktree(&key, &worktree));
        if let Err(error) =
            prepared.and_then(|()| prompt.as_ref().map_or(Ok(()), |_| self.start_registered(&key, None)))
        {
            self.remove_terminal(&key)?;
            return Err(error);
        }
        let snapshot = self.lock().terminals.get(&key).ok_or_else(|| no_terminal(&id))?.snapshot.clone();
        Ok(TerminalSnapshot { initial_prompt: prompt, ..snapshot })
    }

    fn prepare_own_worktree(&self, key: &str, worktree: &OwnWorktree) -> Result<()> {
        self.repo()?.add_worktree(&worktree.path, &worktree.branch, &worktree.start)?;
        self.set_up(key, &worktree.path)
    }

    /// As in Octogent, a template wins over a prompt.
    fn first_prompt(
        &self,
        request: &CreateTerminalRequest,
        tentacle_id: Option<&str>,
    ) -> Result<Option<String>> {
        let Some(template) = &request.prompt_template else {
            return Ok(request.initial_prompt.clone().filter(|prompt| !prompt.trim().is_empty()));
        };
        let tentacle_id = tentacle_id.filter(|id| self.tentacles.get(id).is_some());
        let mut variables =
            tentacle_id.map(|id| self.with_area(id, |area| area.variables())).unwrap_or_default();
        let existing: Vec<String> = self
            .tentacles
            .list()
            .iter()
            .map(|card| format!("- {}: {}", card.tentacle_id, card.description))
            .collect();
        variables.insert(
            "existingTerminals".to_owned(),
            if existing.is_empty() { "None yet.".to_owned() } else { existing.join("\n") },
        );
        variables.insert("userPromptsDir".to_owned(), self.project.prompts_dir().display().to_string());
        variables.extend(
            request.terminal_id.clone().or(request.name.clone()).map(|id| ("terminalId".to_owned(), id)),
        );
        variables.extend(request.prompt_variables.clone().unwrap_or_default());
        Ok(Some(self.prompts().render(template, &variables)?))
    }

    /// Starts a terminal that has no run and has not run yet, with `prompt` or else the one it was created with.
    pub(crate) fn start_registered(&self, key: &str, prompt: Option<&str>) -> Result<()> {
        let Some(terminal) = self.lock().terminals.get(key).cloned() else { return Ok(()) };
        let prompt = prompt.or(terminal.first_prompt.as_deref());
        if prompt.is_none() {
            self.make_room();
            self.lock().ensure_room(&self.latest_settings())?;
        }
        let worktree = terminal.worktree.as_ref().map(|worktree| worktree.path.as_path());
        let is_registered = |_: &_, terminal: &TerminalRecord| {
            terminal.snapshot.lifecycle_state == LifecycleState::Registered
        };
        self.start_program(key, &Start { worktree, prompt, ..Start::default() }, is_registered, |_| {})
    }
}
