//! `todo`: reading and editing a checklist, with or without the daemon.

use std::path::Path;

use octodeck_agents::TerminalFolder;
use octodeck_api::{
    AddItemRequest, EditItemRequest, Heading, Item, ItemSelector, StrayLine, Tentacle, Todos,
    ToggleItemRequest,
};
use octodeck_tentacles::{ChecklistFile, Edit, Tentacles};

use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::{Failure, explained};
use crate::output::{Format, count, inert};

/// Deeper items are not indented further, which would make the output quadratic.
const MAX_INDENT: usize = 12;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the items, with their numbers
    #[command(alias = "ls")]
    List(Target),
    /// Add an item after the last one; lines after the first become its notes
    Add {
        #[command(flatten)]
        target: Target,
        #[arg(required = true, value_name = "TEXT")]
        words: Vec<String>,
    },
    /// Append the forge's open issues as items, each once
    Import(super::import::Args),
    /// Tick an item
    Done(OneItem),
    /// Untick an item
    Undo(OneItem),
    /// Replace an item's text
    Edit {
        #[command(flatten)]
        item: OneItem,
        #[arg(required = true, value_name = "TEXT")]
        words: Vec<String>,
    },
    /// Delete an item, with its notes and sub-items
    #[command(alias = "rm")]
    Remove(OneItem),
    /// Inside a terminal, print the <current_todos> block of its agent
    Current,
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// A tentacle, or the path of a checklist
    target: String,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(crate) struct OneItem {
    #[command(flatten)]
    target: Target,
    /// The item's number, from 0, or its id
    #[arg(value_name = "ITEM")]
    name: String,
}

pub(crate) fn run(context: &Context, command: Command) -> anyhow::Result<()> {
    let set_done = |item: &OneItem, done| {
        let (todos, index, _) = item.change(context, |item| Edit::Toggle { item, done })?;
        item.target.format.print(&todos, |todos| print_changed(todos, todos.items.get(index)))
    };
    match command {
        Command::List(target) => {
            target.format.print(&List::open(context, &target.target)?.read()?, print_list)
        }
        Command::Add { target, words } => {
            let mut list = List::open(context, &target.target)?;
            list.check_agent_may_add(context)?;
            // A file that is missing is made, and any other fault comes again with the edit.
            let before = list.read().map_or(0, |todos| todos.total);
            let todos = list.edit(Edit::Add { text: words.join(" ") })?;
            let first_added = before.min(todos.total.saturating_sub(1));
            list.note_proposal(context, &todos.items[first_added..])?;
            target.format.print(&todos, |todos| print_changed(todos, &todos.items[first_added..]))
        }
        Command::Import(args) => super::import::run(context, args),
        Command::Current => print_current(),
        Command::Done(item) => set_done(&item, true),
        Command::Undo(item) => set_done(&item, false),
        Command::Edit { item, words } => {
            let (todos, index, _) =
                item.change(context, |item| Edit::Reword { item, text: words.join(" "), replaces: None })?;
            item.target.format.print(&todos, |todos| print_changed(todos, todos.items.get(index)))
        }
        Command::Remove(item) => {
            let (todos, index, before) = item.change(context, |item| Edit::Delete { item })?;
            item.target.format.print(&todos, |todos| {
                let sub_items = match before.total.saturating_sub(todos.total + 1) {
                    0 => String::new(),
                    number => format!(" and {}", count(number, "sub-item")),
                };
                say!("Removed item {index}{sub_items}: {}", before.items[index].text);
            })
        }
    }
}

impl OneItem {
    /// Returns the list after the edit, the item's index, and the list before.
    fn change(
        &self,
        context: &Context,
        edit: impl FnOnce(ItemSelector) -> Edit,
    ) -> anyhow::Result<(Todos, usize, Todos)> {
        if context.is_confined() {
            let hint = "Finish with `octodeck report done`; an item is ticked when its work is accepted.";
            return Err(Failure::new("A worker or coordinator may only list and add items.", hint).into());
        }
        let mut list = List::open(context, &self.target.target)?;
        let before = list.read()?;
        let by_id = before.items.iter().find(|item| item.id == self.name);
        let item = match (by_id, self.name.parse::<usize>()) {
            (Some(item), _) => item,
            (None, Ok(index)) => (before.items.get(index)).ok_or_else(|| {
                explained(octodeck_tentacles::Error::NoItemAt { index, total: before.total })
            })?,
            (None, Err(_)) => {
                let hint = "Give its number, as `octodeck todo list` shows it.";
                return Err(Failure::new(format!("No item has the id {:?}.", self.name), hint).into());
            }
        };
        let (index, item_id) = (item.index, Some(item.id.clone()));
        Ok((list.edit(edit(ItemSelector { item_index: None, item_id }))?, index, before))
    }
}

enum List {
    /// A running daemon makes the edit, since it then knows which item a run's has become.
    Served {
        client: Client,
        route: String,
    },
    Tentacle {
        tentacles: Tentacles,
        id: String,
    },
    File(ChecklistFile),
}

impl List {
    fn open(context: &Context, target: &str) -> anyhow::Result<Self> {
        let file = std::path::absolute(context.dir().join(target))?;
        // A runner has only copies; the tentacles are at home.
        if octodeck_remote::is_on_runner() && !file.is_file() {
            return Self::served(context, target);
        }
        let tentacles = context.tentacles()?;
        let by_folder = || tentacles.find_by_checklist(&file.join("todo.md"));
        let id = tentacles.get(target).map(|_| target.to_owned());
        // A worktree's copy of a list is no part of its worker's commit, so an edit to it would be lost.
        let by_original = || {
            let (project, file) = (context.project().ok()?, file.canonicalize().ok()?);
            let mut in_worktree =
                file.strip_prefix(project.worktrees_dir().canonicalize().ok()?).ok()?.components();
            in_worktree.next();
            project
                .root()
                .ancestors()
                .find_map(|top| tentacles.find_by_checklist(&top.join(in_worktree.as_path())))
        };
        match id.or_else(|| tentacles.find_by_checklist(&file)).or_else(by_folder).or_else(by_original) {
            Some(id) if context.project()?.running_daemon().is_some() || context.is_sandboxed() => {
                Self::served(context, &id)
            }
            Some(id) => Ok(Self::Tentacle { tentacles, id }),
            None if file.is_file()
                || Path::new(target).extension().is_some_and(|extension| extension == "md") =>
            {
                Ok(Self::File(ChecklistFile::new(file, tentacles.syntax())))
            }
            None => {
                let hint = "`octodeck tentacle list` shows the tentacles.";
                Err(Failure::new(format!("{target:?} is neither a tentacle nor a file."), hint).into())
            }
        }
    }

    /// An agent runs `todo add` unasked, so that must not be a way to write any file.
    fn check_agent_may_add(&self, context: &Context) -> Result<(), Failure> {
        let Some(folder) = TerminalFolder::from_environment().filter(TerminalFolder::has_own_commands) else {
            return Ok(());
        };
        let is_own_project =
            context.project().is_ok_and(|project| folder.dir().starts_with(project.state_dir()));
        match self {
            Self::Served { client: Client::Holder(_), .. } => Ok(()),
            Self::Served { .. } | Self::Tentacle { .. } if is_own_project => Ok(()),
            _ => Err(Failure::new(
                "An agent may add items only to this project's tentacles.",
                "Name a tentacle, or edit the file with your own tools.",
            )),
        }
    }

    /// With no daemon to see whose the items are, a worker leaves word for the next one.
    fn note_proposal(&self, context: &Context, added: &[Item]) -> Result<(), Failure> {
        let (Self::Tentacle { id, .. }, Some(folder)) =
            (self, context.own_terminal().filter(|_| context.is_confined()))
        else {
            return Ok(());
        };
        let texts = added.iter().map(|item| item.text.clone()).collect();
        folder.append(&octodeck_agents::Event::Proposed { tentacle_id: id.clone(), texts }).map_err(explained)
    }

    fn served(context: &Context, id: &str) -> anyhow::Result<Self> {
        Ok(Self::Served {
            client: Client::new(context)?,
            route: format!("/api/deck/tentacles/{}", segment(id)),
        })
    }

    fn read(&mut self) -> anyhow::Result<Todos> {
        let card: Tentacle = match self {
            Self::Served { client, route } => client.get(route)?,
            Self::Tentacle { tentacles, id } => Tentacle::clone(&*tentacles.refresh(id).map_err(explained)?),
            Self::File(file) => return Ok(file.read().map_err(explained)?),
        };
        if let Some(error) = card.error {
            anyhow::bail!(error);
        }
        let Tentacle { todo_total: total, todo_done: done, todo_items: items, headings, warnings, .. } = card;
        Ok(Todos { total, done, items, headings, warnings, error: None, undo_id: None })
    }

    fn edit(&mut self, edit: Edit) -> anyhow::Result<Todos> {
        let (client, route) = match self {
            Self::Served { client, route } => (client, route),
            Self::Tentacle { tentacles, id } => return Ok(tentacles.edit(id, edit).map_err(explained)?),
            Self::File(file) => return Ok(file.edit(edit).map_err(explained)?),
        };
        match edit {
            Edit::Add { text } => client.post(&format!("{route}/todo"), &AddItemRequest { text }),
            Edit::Toggle { item, done } => {
                client.patch(&format!("{route}/todo/toggle"), &ToggleItemRequest { item, done })
            }
            Edit::Reword { item, text, replaces } => {
                client.patch(&format!("{route}/todo/edit"), &EditItemRequest { item, text, replaces })
            }
            Edit::Delete { item } => client.post(&format!("{route}/todo/delete"), &item),
            Edit::Tick { .. }
            | Edit::Reopen(_)
            | Edit::Append { .. }
            | Edit::Move { .. }
            | Edit::Restore { .. } => {
                unreachable!("no command makes that edit")
            }
        }
    }
}

fn print_current() -> anyhow::Result<()> {
    let block =
        TerminalFolder::from_environment().map(|folder| folder.block()).transpose().map_err(explained)?;
    if let Some(block) = block.filter(|block| !block.is_empty()) {
        say!("{}", block.trim_end());
    }
    Ok(())
}

fn mark(item: &Item) -> String {
    let symbol = match (item.done, item.in_progress) {
        (true, _) => 'x',
        (_, true) => '~',
        _ => ' ',
    };
    format!("[{symbol}]{}", if item.optional { "*" } else { "" })
}

fn print_changed<'a>(todos: &Todos, items: impl IntoIterator<Item = &'a Item>) {
    for item in items {
        say!("{} {} {}", item.index, mark(item), item.text);
    }
    say!("{} of {} done", todos.done, todos.total);
}

enum Row<'a> {
    Heading(&'a Heading),
    Item(&'a Item),
    Stray(&'a StrayLine),
}

/// In file order, each with its line.
fn rows(todos: &Todos) -> Vec<(usize, Row<'_>)> {
    let headings = todos.headings.iter().map(|heading| (heading.line, Row::Heading(heading)));
    let items = todos.items.iter().map(|item| (item.line, Row::Item(item)));
    let strays =
        todos.warnings.iter().filter_map(|warning| Some((warning.line, Row::Stray(warning.stray.as_ref()?))));
    let mut rows: Vec<_> = headings.chain(items).chain(strays).collect();
    rows.sort_by_key(|(line, _)| *line);
    rows
}

fn print_list(todos: &Todos) {
    let width = todos.total.saturating_sub(1).to_string().len();
    let top_level = todos.headings.iter().map(|heading| heading.level).min().unwrap_or(1);
    let (mut depths, mut stray_ends, mut needs_gap) = (Vec::<usize>::new(), Vec::new(), false);
    for (line, row) in rows(todos) {
        stray_ends.retain(|&end| end >= line);
        let depth_under = |parent: Option<usize>| parent.map_or(0, |parent| depths[parent] + 1);
        let indent = |depth: usize| "  ".repeat((depth + stray_ends.len()).min(MAX_INDENT));
        match row {
            Row::Heading(heading) => {
                let gap = if needs_gap { "\n" } else { "" };
                say!("{gap}{}{}", "  ".repeat(heading.level - top_level), heading.text);
            }
            Row::Item(item) => {
                let depth = depth_under(item.parent);
                let run = item.run_id.as_ref().map(|run| format!("  (run {run})"));
                let merged = item.merged_on.as_ref().map(|branch| format!("  (merged on {branch})"));
                let remark = run.or(merged).unwrap_or_default();
                say!("{:>width$} {}{} {}{remark}", item.index, indent(depth), mark(item), item.text);
                depths.push(depth);
            }
            Row::Stray(stray) => {
                say!("{:width$} {}{}  (not an item)", "", indent(depth_under(stray.parent)), stray.text);
                stray_ends.push(stray.end_line);
            }
        }
        needs_gap = !matches!(row, Row::Heading(_));
    }
    say!("{} of {} done", todos.done, todos.total);
    for warning in &todos.warnings {
        eprintln!("warning: line {}: {}", warning.line, inert(&warning.message));
    }
}
