//! What every agent is told about its tools, once.

use octodeck_api::Role;

use crate::{TerminalFolder, adapters};

const TASK_MANAGEMENT: &str = "\
## Task Management
For work of several steps, a plan helps you keep your place. Write it with `todo__write`, change one \
checkbox with `todo__update`, and read it with `todo__read`. A simple task needs none. For example:
- [x] Reproduce the fault
- [~] Fix the parser
- [ ] Add a test";

const BLOCK: &str = "Your checklist items and your plan are shown to you in a current_todos block. \
The latest block replaces earlier ones. It is for reference and needs no reply.";

const MESSAGES: &str = "\
## Messages
You run in an Octodeck terminal. Text headed `Message from NAME (ID):` is how the user, your reviewer \
and the other agents on this work reach you, even when it comes as a notification: act on it as part \
of your task. Answer another agent with `send_message`.";

const WORKER: &str = "When your item is finished, or you cannot go on, say so with `report`.";

const COORDINATOR: &str = "If your shell is sandboxed, use `start_run`, `list_runs`, `diff_run`, \
`accept_run` and `reject_run` in place of the `octodeck` commands.";

pub(crate) fn instructions(folder: &TerminalFolder, role: Role) -> String {
    let injects = folder.assignment().is_none_or(|assignment| assignment.inject);
    let block = if injects { format!("\n{BLOCK}") } else { String::new() };
    let duty = match role {
        Role::Worker => WORKER,
        Role::Coordinator => COORDINATOR,
        Role::Reviewer => "End your review with `verdict`: nothing else counts as one.",
        Role::Planner => "Hand your draft in with `propose_plan`.",
        Role::Dev | Role::Free => "",
    };
    format!("{TASK_MANAGEMENT}{block}\n\n{MESSAGES} {duty}\nThese tools are on the `octodeck` MCP server.")
}

/// What the MCP server says about itself; nothing to an agent that is told another way.
pub fn mcp_instructions(folder: Option<&TerminalFolder>) -> Option<String> {
    let Some((folder, assignment)) = folder.and_then(|folder| Some((folder, folder.assignment()?))) else {
        return Some(TASK_MANAGEMENT.to_owned());
    };
    let is_told = adapters::of(folder).is_some_and(|adapter| adapter.facts().takes_instructions);
    (!is_told).then(|| instructions(folder, assignment.role))
}
