//! The first prompt of a swarm's coordinator.

use crate::template::{Area, variables};
use crate::{Library, Result, builtin, text};

/// A coordinator needs to recognise an item; its worker gets the whole text.
const MAX_ITEM_BYTES: usize = 1_000;

#[derive(Debug, Clone, Copy)]
pub struct SwarmMember<'a> {
    pub terminal_id: &'a str,
    pub item_text: &'a str,
}

#[derive(Debug, Clone, Copy)]
pub struct Coordinator<'a> {
    pub area: Area<'a>,
    pub terminal_id: &'a str,
    pub workers: &'a [SwarmMember<'a>],
    /// The branch that work merges into. None in shared mode.
    pub base_branch: Option<&'a str>,
    /// The project's `check` command.
    pub check: Option<&'a str>,
    pub max_children: usize,
}

impl SwarmMember<'_> {
    /// The shell command that starts this worker. It names the queued run, never the item's text.
    pub fn start_command(&self) -> String {
        let separator = if self.terminal_id.starts_with('-') { '=' } else { ' ' };
        format!("octodeck terminal create --run{separator}{}", text::shell_word(self.terminal_id))
    }

    fn listing(&self) -> String {
        format!("- {}: {}", self.terminal_id, text::head(&text::line(self.item_text), MAX_ITEM_BYTES, "..."))
    }
}

impl Library {
    /// Renders `swarm-parent`.
    pub fn coordinator_prompt(&self, coordinator: &Coordinator<'_>) -> Result<String> {
        let workers = coordinator.workers;
        let listing: Vec<String> = workers.iter().map(SwarmMember::listing).collect();
        let commands: Vec<String> = workers.iter().map(SwarmMember::start_command).collect();
        let mut all = coordinator.area.variables();
        all.extend(variables([
            ("terminalId", coordinator.terminal_id.to_owned()),
            ("workerCount", workers.len().to_string()),
            ("maxChildrenPerParent", coordinator.max_children.to_string()),
            ("baseBranch", coordinator.base_branch.unwrap_or_default().to_owned()),
            ("workerListing", listing.join("\n")),
            ("workerSpawnCommands", text::fenced(&commands.join("\n"))),
            ("workerWorkspaceSection", coordinator.workspace_section()),
            ("completionStrategySection", coordinator.completion_strategy()),
        ]));
        self.render_with(builtin::COORDINATOR, &all, &["workerSpawnCommands", "completionStrategySection"])
    }
}

impl Coordinator<'_> {
    fn workspace_section(&self) -> String {
        match self.base_branch {
            Some(base) => {
                format!("Each worker has a git worktree and a branch of its own, which starts from {base}.")
            }
            None => {
                "All workers share this checkout. If two of them need one file, tell them who goes first."
                    .into()
            }
        }
    }

    fn completion_strategy(&self) -> String {
        let checked = match self.check {
            Some(check) => {
                format!("Work reaches review only after this check passes:\n{}", text::fenced(check))
            }
            None => "This project has no check command, so your review is the only test of the work.".into(),
        };
        let effect = match self.base_branch {
            Some(base) => format!(
                "Accepting puts the work in the merge queue, which merges it into {base} and then ticks the item. \
                 A conflict or a failed check there goes back to the worker, and you review again when it reports. \
                 Never merge, rebase or push yourself."
            ),
            None => {
                "The work is already in this checkout, so accepting only ticks the item, and a diff may hold \
                     other workers' changes too. Do not commit or revert anything: that is left to the user."
                    .into()
            }
        };
        format!(
            "## Finishing\n{checked}\n\n\
             When a worker's run is in review, read its diff, then accept it or send it back. ID is the worker's \
             terminal id:\n```\noctodeck diff ID\noctodeck accept ID\noctodeck reject ID \"what must change\"\n```\n\
             {effect}\n\n\
             Do not edit the checklist. Only a person can accept a run whose diff is empty, or whose item was \
             removed, reworded or ticked meanwhile. When every run is accepted, failed or waiting for a person, \
             sum up for the user what was done and what is left."
        )
    }
}
