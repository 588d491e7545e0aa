//! Terminals.

use std::path::PathBuf;
use std::sync::Weak;

use octodeck_agents::{Answered, TerminalFolder};
use octodeck_api::{
    CreateTerminalRequest, NameOrigin, PermissionAnswer, PrunedTerminals, Screen, TerminalSnapshot,
    TerminalTodos, WorkspaceMode,
};
use octodeck_core::*;

use super::input::{checked_name, find_terminal};
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::mailbox::{Caller, Response};
use crate::words::refusals;
use crate::{effects, settings, view};

impl Engine {
    pub fn terminals(&self) -> Vec<TerminalSnapshot> {
        self.board.state().terminals().map(view::terminal).collect()
    }

    pub fn terminal(&self, id: &str) -> Result<TerminalSnapshot> {
        find_terminal(&self.board.state(), id).map(view::terminal)
    }

    /// Whether a swarm's run with this id, or this terminal id, waits to be started.
    pub fn is_queued(&self, id: &str) -> bool {
        self.board.state().find_run(id).is_some_and(|run| run.status() == Status::Queued)
    }

    fn record(&self, id: &str) -> Result<Terminal> {
        find_terminal(&self.board.state(), id).cloned()
    }

    pub fn create_terminal(
        &self,
        caller: &Caller,
        request: CreateTerminalRequest,
    ) -> Result<TerminalSnapshot> {
        if let Some(name) = &request.run {
            let run = self.find_run(&self.board.state(), name)?;
            let response = self.request(Request::StartRun(run.id.clone(), caller.authority()?));
            let response = response
                .map_err(|error| if run.is_open() { error } else { run.wrong_state(Action::Start).into() })?;
            let key = response.run(&run.id)?.1.terminal.clone().ok_or(Refusal::NoTerminal)?;
            return response.terminal(&key).map(view::terminal);
        }
        if caller.authority()? != Authority::Person {
            return Err(refusals::beyond_role("A coordinator starts only its own swarm's runs, with --run"));
        }
        let order = self.terminal_order(request)?;
        let initial_prompt = order.prompt.clone();
        let response = self.request(Request::CreateTerminal(order))?;
        let Answer::Terminal(key) = &response.answer else {
            unreachable!("a creation is answered with its terminal")
        };
        Ok(TerminalSnapshot { initial_prompt, ..view::terminal(response.terminal(key)?) })
    }

    fn terminal_order(&self, request: CreateTerminalRequest) -> Result<TerminalOrder> {
        let checked = |value: &Option<String>, field| {
            value.as_deref().map(|value| checked_name(value, field)).transpose()
        };
        let (name, id) = (checked(&request.name, "name")?, checked(&request.terminal_id, "terminalId")?);
        let (tentacle, parent) = (
            checked(&request.tentacle_id, "tentacleId")?,
            checked(&request.parent_terminal_id, "parentTerminalId")?,
        );
        let worktree_name = checked(&request.worktree_id, "worktreeId")?;
        let mut terms = self.free_terms(request.agent_provider.as_deref())?;
        terms.base =
            (request.workspace_mode == Some(WorkspaceMode::Worktree)).then(|| self.base(None)).transpose()?;
        let start = terms
            .base_branch()
            .map(|base| self.host.repo().and_then(|repo| Ok(repo.tip(base)?)))
            .transpose()?;
        let is_provisional =
            request.name_origin.map_or(name.is_none(), |origin| origin == NameOrigin::Generated);
        Ok(TerminalOrder {
            prompt: self.first_prompt(&request, tentacle.as_deref())?,
            id: id.map(TerminalId::new),
            name,
            naming: if is_provisional {
                Naming::Provisional(request.auto_rename_prompt_context)
            } else {
                Naming::Chosen
            },
            tentacle: tentacle.map(TentacleId::new),
            parent: parent.map(TerminalId::new),
            terms: terms.into(),
            worktree: start.map(|start| (ObjectId::new(start), worktree_name)),
        })
    }

    fn free_terms(&self, agent: Option<&str>) -> Result<Terms> {
        let settings = self.host.load_settings()?;
        let terms = settings::terms(&settings, settings::agent(&self.host.project, &settings, agent, false)?);
        // A person's own terminal has no sandbox, so it does not get the freedom that was given for one.
        let is_for_sandbox = terms.sandbox.is_some() && terms.permissions == Permissions::All;
        let permissions = if is_for_sandbox { Permissions::Ask } else { terms.permissions };
        Ok(Terms { sandbox: None, permissions, ..terms })
    }

    /// A template wins over a prompt.
    fn first_prompt(
        &self,
        request: &CreateTerminalRequest,
        tentacle: Option<&str>,
    ) -> Result<Option<String>> {
        let Some(template) = &request.prompt_template else {
            return Ok(request.initial_prompt.clone().filter(|prompt| !prompt.trim().is_empty()));
        };
        let host = &self.host;
        let tentacle = tentacle.filter(|id| host.tentacles.get(id).is_some());
        let mut variables =
            tentacle.map(|id| host.with_area(id, |area| area.variables())).unwrap_or_default();
        let existing: Vec<String> = host
            .tentacles
            .list()
            .iter()
            .map(|card| format!("- {}: {}", card.tentacle_id, card.description))
            .collect();
        let existing = if existing.is_empty() { "None yet.".to_owned() } else { existing.join("\n") };
        variables.insert("existingTerminals".to_owned(), existing);
        variables.insert("userPromptsDir".to_owned(), host.project.prompts_dir().display().to_string());
        variables.extend(
            request.terminal_id.clone().or(request.name.clone()).map(|id| ("terminalId".to_owned(), id)),
        );
        variables.extend(request.prompt_variables.clone().unwrap_or_default());
        Ok(Some(host.prompts().render(template, &variables)?))
    }

    pub fn rename_terminal(&self, id: &str, name: &str) -> Result<TerminalSnapshot> {
        let (name, key) = (checked_name(name, "name")?, self.record(id)?.key);
        self.request(Request::RenameTerminal(key.clone(), name))?.terminal(&key).map(view::terminal)
    }

    /// The folder of a terminal to view. A registered one is started; an ended one is not.
    pub fn attach(&self, id: &str) -> Result<PathBuf> {
        let Terminal { key, life, terms, .. } = self.record(id)?;
        if life == Life::Registered {
            let now =
                self.free_terms(Some(&terms.agent.name)).map(|now| Terms { base: terms.base.clone(), ..now });
            self.request(Request::StartTerminal(key.clone(), now.map(Into::into).map_err(Into::into)))?;
        }
        Ok(self.host.terminal_dir(&key))
    }

    pub fn screen(&self, id: &str) -> Result<Screen> {
        let screen = octodeck_terminal::screen_text(&self.host.terminal_dir(&self.record(id)?.key), false)?;
        Ok(Screen { text: screen.text, cols: screen.cols, rows: screen.rows })
    }

    pub fn type_into(&self, id: &str, data: &str) -> Result<()> {
        Ok(octodeck_terminal::input(&self.attach(id)?, data.as_bytes())?)
    }

    pub fn terminal_todos(&self, id: &str) -> Result<TerminalTodos> {
        let state = self.board.state();
        let terminal = find_terminal(&state, id)?;
        if terminal.removal.is_none() {
            effects::write_assignment(&self.host, &state, terminal)?;
        }
        let folder = TerminalFolder::new(self.host.terminal_dir(&terminal.key));
        Ok(TerminalTodos { plan: folder.plan()?.text().to_owned(), block: folder.block()? })
    }

    pub fn answer_request(&self, id: &str, request_id: &str, answer: &PermissionAnswer) -> Result<()> {
        let terminal = self.record(id)?;
        match self.write_to_folder(&terminal, |folder| folder.answer_request(request_id, answer))? {
            Answered::Taken => Ok(()),
            Answered::NotOpen => {
                Err(Error::new(Kind::Conflict, "request_not_open", "That request is no longer open")
                    .hint("`octodeck status` lists those that are"))
            }
            Answered::TerminalOnly => {
                let message = "The agent takes an answer to that request only in its terminal";
                Err(Error::new(Kind::Conflict, "request_terminal_only", message)
                    .hint(format!("Run `octodeck attach {id}`")))
            }
        }
    }

    /// Takes a hook in Claude Code's shape that came over HTTP. One of an unknown terminal is dropped.
    pub fn take_posted_hook(&self, id: &str, event: &str, input: &serde_json::Value) -> Result<()> {
        // A remote worker's spool is a copy, which only its runner may write.
        let terminal = self.record(id).ok().filter(|it| it.is_running() && it.terms.runner.is_none());
        let Some(terminal) = terminal else { return Ok(()) };
        self.request(Request::NoteOneWayHooks(terminal.key.clone()))?;
        self.write_to_folder(&terminal, |folder| octodeck_agents::record_posted_hook(folder, event, input))
    }

    /// What that adds to the spool is applied before this returns.
    fn write_to_folder<T>(
        &self,
        terminal: &Terminal,
        write: impl FnOnce(&TerminalFolder) -> octodeck_agents::Result<T>,
    ) -> Result<T> {
        let dir = self.host.terminal_dir(&terminal.key);
        let written = write(&TerminalFolder::new(&dir))?;
        if let Some(edge) = self.edge.get().and_then(Weak::upgrade) {
            self.mailbox
                .ask(Input::Agent(terminal.key.clone(), effects::read_spool(&dir, terminal, &*edge)))?;
        }
        Ok(written)
    }

    /// Returns once the process tree is gone and the end is recorded.
    pub fn stop_terminal(&self, id: &str, force: bool) -> Result<TerminalSnapshot> {
        let key = self.record(id)?.key;
        self.request(Request::StopTerminal { terminal: key.clone(), force })?
            .terminal(&key)
            .map(view::terminal)
    }

    /// Deletes a terminal and its descendants, and gives the refs that unmerged work was saved under.
    pub fn delete_terminal(&self, id: &str) -> Result<Vec<String>> {
        let Ok(terminal) = self.record(id) else { return Ok(Vec::new()) };
        Ok(saved_refs(&self.request(Request::DeleteTerminal(terminal.key))?))
    }

    pub fn prune_terminals(&self) -> Result<PrunedTerminals> {
        let response = self.request(Request::PruneTerminals)?;
        let Answer::Pruned { kept } = &response.answer else {
            unreachable!("a prune is answered with what it kept")
        };
        let pruned = response.awaited.iter().filter_map(|awaited| match awaited {
            Awaited::Removed(key) => Some(response.terminal(key).ok()?.id.to_string()),
            _ => None,
        });
        Ok(PrunedTerminals {
            pruned_terminal_ids: pruned.collect(),
            kept_terminal_ids: kept.iter().map(ToString::to_string).collect(),
            saved_refs: saved_refs(&response),
        })
    }
}

fn saved_refs(response: &Response) -> Vec<String> {
    let saved_ref = |awaited: &Awaited| match awaited {
        Awaited::CleanedUp(run) => response.run(run).ok()?.1.saved_ref().map(str::to_owned),
        Awaited::Removed(key) => response.terminal(key).ok()?.session.saved_ref.clone(),
        _ => None,
    };
    response.awaited.iter().filter_map(saved_ref).collect()
}
