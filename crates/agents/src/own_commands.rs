//! The `octodeck` commands and tools that an agent may run unasked.

use octodeck_api::Role;

use crate::{TerminalFolder, adapters};

/// The tools of our MCP server, for all roles.
pub const OWN_TOOLS: [&str; 12] = [
    "todo__read",
    "todo__write",
    "todo__update",
    "report",
    "send_message",
    "start_run",
    "list_runs",
    "diff_run",
    "accept_run",
    "reject_run",
    "verdict",
    "propose_plan",
];

/// The starts of those commands.
pub(crate) fn own_commands(role: Role) -> impl Iterator<Item = String> {
    let readers = ["todo current", "todo list", "channel list"];
    let doers: &[&str] = &["report", "todo add", "channel send"];
    let more: [&[&str]; 2] = match role {
        Role::Worker | Role::Free => [doers, &[]],
        Role::Coordinator => {
            [doers, &["terminal create --run", "terminal list", "runs", "diff", "accept", "reject"]]
        }
        Role::Reviewer => [&["verdict"], &[]],
        Role::Planner => [&["propose"], &[]],
        Role::Dev => [&[], &[]],
    };
    readers.into_iter().chain(more.concat()).map(|command| format!("octodeck {command}"))
}

/// Whether a shell line is one such command, with literal arguments and nothing else.
pub(crate) fn is_own_command(role: Role, line: &str) -> bool {
    let arguments = own_commands(role).find_map(|start| line.trim().strip_prefix(&start));
    arguments.is_some_and(|rest| (rest.is_empty() || rest.starts_with(' ')) && is_literal(rest))
}

/// No operator, redirection or expansion, in any of the usual shells.
fn is_literal(words: &str) -> bool {
    let (mut quote, mut characters) = (None, words.chars());
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some('"'), '\\') => drop(characters.next()),
            // Shells differ on whether it can escape a single quote.
            (Some('\''), '\\') if characters.as_str().starts_with(['\'', '\\']) => return false,
            (Some('"'), '$' | '`') => return false,
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(character),
            (None, _) if character.is_alphanumeric() || " -_./:=,@+".contains(character) => {}
            (None, _) => return false,
        }
    }
    quote.is_none()
}

impl TerminalFolder {
    /// Whether the terminal's agent runs some `octodeck` commands unasked.
    pub fn has_own_commands(&self) -> bool {
        adapters::of(self).is_some()
    }
}
