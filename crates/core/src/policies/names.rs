//! The ids of terminals, which are names that get reused, and the names of branches.

use crate::records::ids::{Branch, TerminalId};
use crate::records::run::Run;
use crate::records::terminal::Terminal;
use crate::records::terms::Base;
use crate::state::State;

const MAX_SLUG_BYTES: usize = 32;

pub(crate) fn is_taken(state: &State, id: &str) -> bool {
    let is_spent = |terminal: &Terminal| {
        terminal.run().is_some() && !state.run_of(terminal).is_some_and(Run::is_unfinished)
    };
    state.terminal_named(id).is_some_and(|terminal| !is_spent(terminal))
        || state.stored.runs.values().any(|run| run.is_unfinished() && *run.terminal_id == *id)
}

/// `wanted`, or else `wanted-2` and so on.
pub(crate) fn first_free(state: &State, wanted: &str) -> TerminalId {
    let (mut id, mut number) = (wanted.to_owned(), 1);
    while is_taken(state, &id) {
        number += 1;
        id = format!("{wanted}-{number}");
    }
    TerminalId::new(id)
}

/// A finished run gives its id up, and what it keeps is then named after the run.
pub(crate) fn claim(state: &mut State, wanted: &str) -> TerminalId {
    let id = first_free(state, wanted);
    for run in state.stored.runs.pick(|run| run.is_open() && run.terminal_id == id) {
        state
            .stored
            .runs
            .update(&run.id, |run| run.terminal_id = TerminalId::new(format!("{id}-{}", run.id)));
    }
    for terminal in state.stored.terminals.pick(|terminal| terminal.id == id && !terminal.is_removed()) {
        let Some(run) = terminal.run() else { continue };
        state
            .stored
            .terminals
            .update(&terminal.key, |terminal| terminal.id = TerminalId::new(format!("{id}-{run}")));
    }
    id
}

/// Its last part is safe as a folder's name too.
pub(crate) fn branch(base: &Base, text: &str, unique: &str) -> Branch {
    let mut slug = String::new();
    for word in text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.len() + word.len() >= MAX_SLUG_BYTES {
            break;
        }
        slug += &word.to_ascii_lowercase();
        slug += "-";
    }
    Branch::new(format!("{}{}{unique}", base.prefix, if slug.is_empty() { "item-" } else { &slug }))
}
