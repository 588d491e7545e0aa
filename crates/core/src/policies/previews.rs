//! The project's `dev` command in a run's worktree, for as long as the run is open.

use std::sync::Arc;

use super::{names, places, programs};
use crate::input::{Answer, Awaited, Reply};
use crate::records::ids::RunId;
use crate::records::reasons::Refusal;
use crate::records::run::Run;
use crate::records::terminal::{Purpose, Terminal};
use crate::records::terms::{Agent, AgentKind, Terms};
use crate::state::State;

/// Safe to repeat: one that runs the same command is kept.
pub(crate) fn start(state: &mut State, id: &RunId, command: String) -> Result<Reply, Refusal> {
    let run = state.run(id)?.clone();
    if !run.has_worktree() {
        return Err(Refusal::NoWorktree(run.terminal_id));
    }
    let purpose = Purpose::Preview { run: id.clone(), command };
    let earlier = state.stored.terminals.pick(|it| it.previewed_run() == Some(id) && it.removal.is_none());
    let is_good = |it: &&Arc<Terminal>| {
        it.purpose == purpose && it.stop.is_none() && (it.is_live() || it.launch.is_some())
    };
    let key = match earlier.iter().find(is_good) {
        Some(running) => running.key.clone(),
        None => {
            state.ensure_can_take_work()?;
            earlier.iter().for_each(|terminal| programs::remove(state, &terminal.key));
            places::ensure_room(state, &run.terms.limits)?;
            let agent = Agent::without_settings("dev", AgentKind::Command);
            let terms = Arc::new(Terms { agent, runner: None, ..Terms::clone(&run.terms) });
            let id = names::claim(state, &format!("{}-dev", run.terminal_id));
            let key = programs::register(state, id, run.tentacle, purpose, terms.clone(), None, |_| {});
            programs::start(state, &key, terms);
            key
        }
    };
    Ok(Reply { awaited: vec![Awaited::TerminalReady(key.clone())], answer: Answer::Terminal(key) })
}

pub(crate) fn settle(state: &mut State) {
    let is_over = |it: &Terminal| {
        let has_ended = it.previewed_run().is_some_and(|run| !state.run(run).is_ok_and(Run::is_open));
        has_ended && it.removal.is_none() && it.trouble.is_none()
    };
    for terminal in state.stored.terminals.pick(is_over) {
        programs::remove(state, &terminal.key);
    }
}
