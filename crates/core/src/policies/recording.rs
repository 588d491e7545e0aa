//! When a worker's terminal is copied into its run's record: whenever it comes to a stop with something new.

use crate::records::ids::TerminalKey;
use crate::records::run::{Phase, Run};
use crate::records::terminal::{Launch, Program, Terminal};
use crate::state::State;

pub(crate) fn settle(state: &mut State, before: &State) {
    let now = state.now;
    for run in state.stored.runs.pick(|run| run.attempts.boundaries.len() < run.attempts.spent as usize) {
        let boundary = (now, run.usage());
        state
            .stored
            .runs
            .update(&run.id, |it| it.attempts.boundaries.resize(it.attempts.spent as usize, boundary));
    }
    for terminal in state.stored.terminals.pick(|terminal| terminal.run().is_some()) {
        let Some(run) = state.run_of(&terminal) else { continue };
        let attempt = if is_working(run) { run.attempts.spent + 1 } else { terminal.session.attempt };
        let due = has_news(before, &terminal, run).then(|| state.serial());
        if due.is_some() || attempt != terminal.session.attempt {
            state.stored.terminals.update(&terminal.key, |terminal| {
                (terminal.session.attempt, terminal.session.unrecorded) =
                    (attempt, due.or(terminal.session.unrecorded));
            });
        }
    }
}

fn is_working(run: &Run) -> bool {
    matches!(run.phase, Phase::Working { .. })
}

fn has_news(before: &State, terminal: &Terminal, run: &Run) -> bool {
    let Ok(old) = before.terminal(&terminal.key) else { return false };
    if !old.is_running() {
        // A launch or a removal that is under way cannot be made to wait.
        let is_left_alone = |it: &Terminal| it.launch != Some(Launch::Begun) && it.removal.is_none();
        let has_mail = terminal.session.undelivered.len() > old.session.undelivered.len();
        return has_mail && is_left_alone(old) && is_left_alone(terminal);
    }
    let is_idle = |terminal: &Terminal| terminal.program().is_some_and(Program::is_idle);
    let was_working = before.run(&run.id).is_ok_and(is_working);
    !terminal.is_running() || !is_working(run) && (was_working || is_idle(terminal) && !is_idle(old))
}

pub(crate) fn done(state: &mut State, key: &TerminalKey) {
    state.stored.terminals.update(key, |terminal| terminal.session.unrecorded = None);
}
