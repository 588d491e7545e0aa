//! Terminals, as the API sees them.

mod create;
mod follow;
pub(crate) mod program;
pub(crate) mod record;

use std::path::PathBuf;
use std::sync::Arc;

use octodeck_agents::{Answered, TerminalFolder};
use octodeck_api::{
    Event, LifecycleReason, LifecycleState, NameOrigin, PermissionAnswer, PrunedTerminals, Screen,
    TerminalSnapshot,
};
use parking_lot::Mutex;

use crate::error::{Error, Kind, Result};
use crate::runs::machine::Transition;
use crate::state::no_terminal;
use crate::{Engine, clock};
use record::TerminalRecord;

impl Engine {
    pub fn terminals(&self) -> Vec<TerminalSnapshot> {
        self.lock().terminals.iter().map(|terminal| terminal.snapshot.clone()).collect()
    }

    pub fn terminal(&self, id: &str) -> Result<TerminalSnapshot> {
        Ok(self.lock().find_terminal(id)?.snapshot.clone())
    }

    pub fn rename_terminal(&self, id: &str, name: &str) -> Result<TerminalSnapshot> {
        let name = create::checked_name(name, "name")?;
        let mut state = self.lock();
        let key = state.find_terminal(id)?.key.clone();
        let terminal = state.terminals.edit(&key).ok_or_else(|| no_terminal(id))?;
        terminal.snapshot.tentacle_name = name;
        terminal.name_origin = NameOrigin::User;
        Ok(terminal.snapshot.clone())
    }

    /// The folder of a terminal to view. A registered one is started; an ended one is not.
    pub fn attach(&self, id: &str) -> Result<PathBuf> {
        let terminal = self.lock().find_terminal(id)?.clone();
        if terminal.snapshot.lifecycle_state == LifecycleState::Registered {
            if terminal.snapshot.run_id.is_some() {
                let error = Error::new(
                    Kind::Conflict,
                    "terminal_preparing",
                    format!("The workspace of {id} is being prepared"),
                );
                return Err(error.hint("Attach once it is running"));
            }
            self.start_registered(&terminal.key, None)?;
        }
        Ok(self.terminal_dir(&terminal.key))
    }

    pub fn screen(&self, id: &str) -> Result<Screen> {
        let screen = octodeck_terminal::screen_text(&self.terminal_dir(&self.key_of(id)?), false)?;
        Ok(Screen { text: screen.text, cols: screen.cols, rows: screen.rows })
    }

    pub fn type_into(&self, id: &str, data: &str) -> Result<()> {
        Ok(octodeck_terminal::input(&self.attach(id)?, data.as_bytes())?)
    }

    pub fn answer_request(&self, id: &str, request_id: &str, answer: &PermissionAnswer) -> Result<()> {
        let key = self.key_of(id)?;
        let answered = TerminalFolder::new(self.terminal_dir(&key)).answer_request(request_id, answer)?;
        self.read_spool(&key);
        match answered {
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

    pub fn stop_terminal(&self, id: &str) -> Result<TerminalSnapshot> {
        self.end_by_id(id, LifecycleReason::OperatorStop)
    }

    pub fn kill_terminal(&self, id: &str) -> Result<TerminalSnapshot> {
        self.end_by_id(id, LifecycleReason::OperatorKill)
    }

    fn end_by_id(&self, id: &str, reason: LifecycleReason) -> Result<TerminalSnapshot> {
        let key = self.key_of(id)?;
        self.call_off_start(&key);
        self.end_terminal(&key, reason)?;
        self.lock()
            .terminals
            .get(&key)
            .map(|terminal| terminal.snapshot.clone())
            .ok_or_else(|| no_terminal(id))
    }

    /// Returns once the process tree is gone and the end is recorded.
    pub(crate) fn end_terminal(&self, key: &str, reason: LifecycleReason) -> Result<()> {
        let Some(gate) = self.gate_of(key) else { return Ok(()) };
        {
            let _gate = gate.lock();
            let mut state = self.lock();
            let Some(terminal) = state.terminals.edit(key) else { return Ok(()) };
            match terminal.snapshot.lifecycle_state {
                LifecycleState::Running => terminal.ending = Some(reason),
                LifecycleState::Registered => {
                    terminal.enter(LifecycleState::Stopped, Some(reason), clock::now());
                    return Ok(());
                }
                _ => return Ok(()),
            }
        }
        let dir = self.terminal_dir(key);
        let ended = match reason {
            LifecycleReason::OperatorKill => octodeck_terminal::kill(&dir),
            _ => octodeck_terminal::stop(&dir),
        };
        if self.settle(key) { Ok(()) } else { Ok(ended?) }
    }

    /// Deletes a terminal and its descendants, and gives the refs that unmerged work was saved under.
    pub fn delete_terminal(&self, id: &str) -> Result<Vec<String>> {
        let mut family: Vec<TerminalRecord> = Vec::new();
        {
            let state = self.lock();
            family.extend(state.terminal_named(id).cloned());
            // A child is created after its parent.
            for terminal in state.terminals.iter().filter(|terminal| terminal.id() != id) {
                if family
                    .iter()
                    .any(|parent| terminal.snapshot.parent_terminal_id.as_deref() == Some(parent.id()))
                {
                    family.push(terminal.clone());
                }
            }
        }
        let mut saved_refs = Vec::new();
        for terminal in &family {
            if let Some(run_id) = &terminal.snapshot.run_id {
                let discard = Transition::Discard(Some("Its terminal was deleted.".to_owned()));
                if self.lock().transition_if_due(run_id, discard) {
                    saved_refs.extend(self.finish_discarding(run_id)?.saved_ref);
                }
            }
            saved_refs.extend(self.remove_terminal(&terminal.key)?);
        }
        Ok(saved_refs)
    }

    pub fn prune_terminals(&self) -> Result<PrunedTerminals> {
        let ended: Vec<(String, String)> = {
            let state = self.lock();
            let is_restarting = |terminal| state.run_of(terminal).is_some_and(|record| record.owes_work());
            let ended = state
                .terminals
                .iter()
                .filter(|terminal| terminal.snapshot.lifecycle_state.has_ended() && !is_restarting(terminal));
            ended.map(|terminal| (terminal.key.clone(), terminal.id().to_owned())).collect()
        };
        let mut pruned = PrunedTerminals {
            pruned_terminal_ids: Vec::new(),
            kept_terminal_ids: Vec::new(),
            saved_refs: Vec::new(),
        };
        for (key, id) in ended {
            pruned.saved_refs.extend(self.remove_terminal(&key)?);
            pruned.pruned_terminal_ids.push(id);
        }
        Ok(pruned)
    }

    /// Ends and forgets a terminal. Gives the ref that its own worktree's work was saved under.
    pub(crate) fn remove_terminal(&self, key: &str) -> Result<Option<String>> {
        self.end_terminal(key, LifecycleReason::SessionClose)?;
        let Some(terminal) = self.lock().terminals.get(key).cloned() else { return Ok(None) };
        let _gate = terminal.gate.lock();
        let saved_ref = match &terminal.worktree {
            Some(worktree) => self.remove_worktree(&worktree.path, &worktree.branch, None)?,
            None => None,
        };
        let _no_more_writes = terminal.assignment.lock();
        if let Some(terminal) = self.lock().terminals.edit_quietly(key) {
            terminal.is_being_removed = true;
        }
        // The folder goes first: one that no record names is taken for a terminal to adopt.
        let dir = self.terminal_dir(key);
        match std::fs::remove_dir_all(&dir) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(Error::io("remove", &dir, &error));
            }
            _ => {}
        }
        let mut state = self.lock();
        let message_ids: Vec<_> = state.inbox(key).map(|message| message.message_id.clone()).collect();
        message_ids.iter().for_each(|id| drop(state.messages.remove(id)));
        if let Some(removed) = state.terminals.remove(key) {
            state.pending.push(Event::TerminalDeleted { terminal_id: removed.snapshot.terminal_id });
        }
        Ok(saved_ref)
    }

    pub(crate) fn key_of(&self, id: &str) -> Result<String> {
        Ok(self.lock().find_terminal(id)?.key.clone())
    }

    pub(crate) fn gate_of(&self, key: &str) -> Option<Arc<Mutex<()>>> {
        self.lock().terminals.get(key).map(|terminal| terminal.gate.clone())
    }

    pub(crate) fn terminal_dir(&self, key: &str) -> PathBuf {
        self.terminals_dir().join(key)
    }

    pub(crate) fn terminals_dir(&self) -> PathBuf {
        self.project.state_dir().join("terminals")
    }
}
