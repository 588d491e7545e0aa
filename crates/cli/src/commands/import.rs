//! `todo import`: the forge's issues as items.

use std::collections::HashSet;

use octodeck_api::Todos;
use octodeck_tentacles::{ChecklistFile, Edit};

use crate::context::Context;
use crate::failure::{Failure, explained};
use crate::output::{Format, brief, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A tentacle, or the path of a checklist
    target: String,
    /// Only issues with this label; several must all be there
    #[arg(long, required = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label: Vec<String>,
    #[command(flatten)]
    format: Format,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    if context.is_confined() {
        return Err(
            Failure::new("A worker or coordinator may only list and add items.", "Ask the user.").into()
        );
    }
    let (tentacles, target) = (context.tentacles()?, &args.target);
    let path = match tentacles.checklist_path(target) {
        Some(path) => path,
        None if target.ends_with(".md") || context.dir().join(target).is_file() => {
            std::path::absolute(context.dir().join(target))?
        }
        None => {
            let hint = "`octodeck tentacle list` shows the tentacles.";
            return Err(Failure::new(format!("{target:?} is neither a tentacle nor a file."), hint).into());
        }
    };
    let issues = octodeck_engine::open_issues(context.project()?, &context.settings()?, &args.label)
        .map_err(explained)?;
    let mut file = ChecklistFile::new(path.clone(), tentacles.syntax());
    let before: Option<Todos> = path.exists().then(|| file.read()).transpose().map_err(explained)?;

    // An issue that another list has would be done twice. Its number is looked for, since a forge's address can change.
    let others = tentacles.list();
    let items =
        before.iter().flat_map(|list| &list.items).chain(others.iter().flat_map(|card| &card.todo_items));
    let sources = items.filter_map(|item| octodeck_todo::imported_from(item.notes.as_ref()?));
    let known: HashSet<_> = sources.filter_map(octodeck_todo::issue_reference).collect();
    let is_known =
        |url: &str| octodeck_todo::issue_reference(url).is_some_and(|issue| known.contains(&issue));
    let new: Vec<_> = issues.iter().filter(|issue| !is_known(&issue.url)).collect();

    let text: String = new
        .iter()
        .map(|it| octodeck_todo::quoted_issue(it.number, &it.url, &it.author, &it.title, &it.text))
        .collect();
    let after = (!new.is_empty())
        .then(|| file.edit(Edit::Append { text, under: None }))
        .transpose()
        .map_err(explained)?;
    let added =
        after.as_ref().map_or(&[][..], |list| &list.items[list.items.len().saturating_sub(new.len())..]);
    args.format.print(&added, |added| {
        added.iter().for_each(|item| say!("{} [ ] {}", item.index, brief(&item.text, 100)));
        let (labels, old) = (args.label.join(", "), issues.len() - new.len());
        match (issues.len(), old) {
            (0, _) => say!("No open issue is labelled {labels}."),
            (_, 0) => say!("Imported {}.", count(new.len(), "issue")),
            _ => say!("Imported {}; the lists have the other {old}.", count(new.len(), "issue")),
        }
    })
}
