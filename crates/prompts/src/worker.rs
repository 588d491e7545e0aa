//! The first prompt of a worker.

use std::collections::HashMap;
use std::path::PathBuf;

use octodeck_api::Item;

use crate::template::{Area, variables};
use crate::{Library, Result, builtin, text};

/// Linux allows one argument 128 KiB, and the prompt may have to carry a follow-up too.
const MAX_DETAILS_BYTES: usize = 48 * 1024;

const MAX_PARENT_BYTES: usize = 4 * 1024;

/// Deeper sub-items are shown at this depth, so that indents do not crowd out text.
const MAX_DEPTH: usize = 8;

const REPORT_SECTION: &str = "\
## When you finish
Report once, with the `report` tool of the `octodeck` MCP server or with one of these commands:
```
octodeck report done \"what you changed, and how you know that it works\"
octodeck report blocked \"what you need in order to go on\"
```
Nothing is reviewed until you report. Then stop: feedback, if there is any, comes to you here.
Do not tick the item or edit the checklist. A reviewer does that by accepting your work.";

const UNDONE_SECTION: &str = "
Accepting ticks the sub-items too. If you leave any undone, name each by its number or text, in the tool's `undone` or:
```
octodeck report done --undone \"the sub-item\" \"what you changed, and why that is left\"
```";

#[derive(Debug, Clone, Copy)]
pub enum Workspace<'a> {
    /// The user's own checkout.
    Shared,
    Worktree {
        branch: &'a str,
        base: &'a str,
    },
}

/// The documents beside a worker's list.
#[derive(Debug, Clone, Default)]
pub struct Documents {
    /// Where the worker can read them.
    pub dir: PathBuf,
    pub names: Vec<PathBuf>,
    /// If they are copies: the originals' folder, from the project's.
    pub copied_from: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy)]
pub struct Worker<'a> {
    pub area: Area<'a>,
    pub item: &'a Item,
    /// All of the item's descendants, in file order.
    pub sub_items: &'a [Item],
    /// The text and notes of the item that this is a sub-item of.
    pub part_of: Option<(&'a str, Option<&'a str>)>,
    pub documents: &'a Documents,
    pub terminal_id: &'a str,
    /// The coordinator's terminal.
    pub parent_terminal_id: Option<&'a str>,
    pub workspace: Workspace<'a>,
    /// The project's `check` command.
    pub check: Option<&'a str>,
}

impl Library {
    /// Renders `swarm-worker`, which serves solve and run as well.
    pub fn worker_prompt(&self, worker: &Worker<'_>) -> Result<String> {
        let mut all = worker.area.variables();
        all.extend(worker.workspace.variables());
        let parts = [
            details(worker.item, worker.sub_items),
            worker.part_of.map(part_of).unwrap_or_default(),
            worker.documents.section(),
        ];
        let has_parts = worker.sub_items.iter().any(|item| !item.done && !item.optional && !item.for_person);
        all.extend(variables([
            ("todoItemText", text::line(&worker.item.text)),
            ("todoItemDetails", text::paragraphs(parts)),
            ("terminalId", worker.terminal_id.to_owned()),
            ("parentTerminalId", worker.parent_terminal_id.unwrap_or_default().to_owned()),
            ("parentSection", worker.parent_terminal_id.map(parent_section).unwrap_or_default()),
            ("checkSection", worker.check.map(check_section).unwrap_or_default()),
            ("addItemCommand", format!("octodeck todo add -- {} \"TEXT\"", text::shell_word(worker.area.id))),
            ("reportSection", [REPORT_SECTION, if has_parts { UNDONE_SECTION } else { "" }].concat()),
        ]));
        self.render_with(builtin::WORKER, &all, &["todoItemText", "todoItemDetails", "reportSection"])
    }
}

pub(crate) fn details(item: &Item, sub_items: &[Item]) -> String {
    let section = item.section.iter().map(|heading| format!("It is under the heading: {heading}"));
    let notes = item.notes.iter().map(|notes| format!("Its notes:\n{notes}"));
    let sub_items = (!sub_items.is_empty()).then(|| {
        format!("Its sub-items, of which the open ones are part of your work:\n{}", sub_item_list(sub_items))
    });
    let details: Vec<String> = section.chain(notes).chain(sub_items).collect();
    let notice = format!("\n[The rest is in the checklist, below line {}.]", item.line);
    text::head(&details.join("\n\n"), MAX_DETAILS_BYTES, &notice)
}

pub(crate) fn part_of((text, notes): (&str, Option<&str>)) -> String {
    let whole = format!("{text}\n{}", notes.unwrap_or_default());
    let whole = text::head(whole.trim_end(), MAX_PARENT_BYTES, "…");
    format!("It is one part of this larger item, whose other parts are not yours: {whole}")
}

impl Documents {
    pub(crate) fn section(&self) -> String {
        if self.names.is_empty() {
            return String::new();
        }
        let paths: String =
            self.names.iter().map(|name| format!("\n- {}", self.dir.join(name).display())).collect();
        let origin = self.copied_from.as_ref().map(|folder| {
            format!(
                "\nThey are copies of the files in {}, which your workspace may lack. Do not edit the copies, or add \
                 them to your work.",
                folder.display()
            )
        });
        format!(
            "These documents are beside the checklist. Read those that bear on your item:{paths}{}",
            origin.unwrap_or_default()
        )
    }
}

fn sub_item_list(sub_items: &[Item]) -> String {
    let mut depths = HashMap::new();
    let mut lines = Vec::new();
    for item in sub_items {
        let depth = item.parent.and_then(|parent| depths.get(&parent)).map_or(0, |depth| depth + 1);
        depths.insert(item.index, depth);
        let indent = "  ".repeat(MAX_DEPTH.min(depth));
        let mark = if item.done { 'x' } else { ' ' };
        let aside = match item {
            Item { done: false, for_person: true, .. } => " (a person does this: leave it)",
            Item { done: false, optional: true, .. } => " (optional: leave it)",
            _ => "",
        };
        lines.push(format!("{indent}- [{mark}] {}{aside}", item.text));
        lines.extend(
            item.notes.iter().flat_map(|notes| notes.lines()).map(|note| format!("{indent}  {note}")),
        );
    }
    lines.join("\n")
}

impl Workspace<'_> {
    fn variables(self) -> crate::Variables {
        let (intro, guidelines, commits, last_step, reminder) = match self {
            Self::Shared => (
                "You are in the user's own checkout. Other people and agents may be working in it too."
                    .into(),
                "Change only the files that the item needs, and leave others' changes as you find them.",
                "Do not commit, stash, reset or switch branches: that would take others' work along.",
                "Leave your changes uncommitted.",
                "This checkout is shared.",
            ),
            Self::Worktree { branch, base } => (
                format!(
                    "You are in a git worktree of your own, on the branch {branch}, which starts from {base}."
                ),
                "Make every change here, not in the project's main checkout. Do not switch branches, push or \
                 merge: accepted work is merged for you. Never use `git stash`: its entries are shared with the \
                 user and the other workers. To set work aside, commit it.",
                "Your work lands as one commit, through the repository's hooks. If you commit, its message is \
                 yours, so follow the repository's conventions. Whatever is uncommitted when you report is \
                 included, so remove scratch files first; what git ignores is not.",
                "Leave only the item's changes in the worktree.",
                "Stay in your worktree.",
            ),
        };
        variables([
            ("workspaceContextIntro", intro),
            ("workspaceGuidelines", guidelines.to_owned()),
            ("commitGuidance", commits.to_owned()),
            ("definitionOfDoneCommitStep", last_step.to_owned()),
            ("workspaceReminder", reminder.to_owned()),
        ])
    }
}

fn parent_section(parent: &str) -> String {
    format!(
        "## Your coordinator\nOther workers have the other items. Your report reaches the coordinator by itself. \
         To ask it something, use the `send_message` tool or:\n{}",
        text::fenced(&format!("octodeck channel send -- {} \"TEXT\"", text::shell_word(parent)))
    )
}

fn check_section(check: &str) -> String {
    format!(
        "This check runs when you report, and sends the work back if it fails. Run it yourself first:\n{}",
        text::fenced(check)
    )
}
