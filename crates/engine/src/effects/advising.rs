//! The first prompts of reviewers and planners.

use octodeck_core::{Feedback, Planning, Run, Terminal};
use octodeck_prompts::{Planner, Reviewer};
use octodeck_tentacles::ChecklistFile;

use super::context::{Context, interrupted};
use super::documents;
use crate::error::Result;
use crate::view;
use crate::words::{letters, reasons};

pub(super) fn reviewer_prompt(context: &Context, terminal: &Terminal, run: &Run) -> Result<String> {
    let (host, (item, sub_items)) = (&context.host, letters::prompt_items(&run.task));
    let change = run.change().ok_or_else(interrupted)?;
    let diff = host.repo()?.diff(&change.start, &change.commit, &host.checklists(&run.terms))?;
    let documents = documents::provide(host, terminal, run)?;
    let list = context.state.list(&run.tentacle);
    let parent = list.and_then(|list| Some(&list.items()[list.get(run.item_id())?.parent?]));
    let dismissed: Vec<_> =
        run.appraisals.findings.iter().filter(|it| it.is_dismissed).map(|it| &it.finding).collect();
    let request = |feedback: &Feedback| match feedback {
        Feedback::Rejected(words) | Feedback::Advice(words) => Some(words.clone()),
        Feedback::Reviewed { text, findings } => {
            Some(reasons::review(text, findings.iter().filter(|finding| !dismissed.contains(finding))))
        }
        _ => None,
    };
    let requests: Vec<_> =
        run.attempts.remarks.iter().rev().filter_map(|remark| request(&remark.feedback)).collect();
    Ok(host.with_area(&run.tentacle, |area| {
        host.prompts().reviewer_prompt(&Reviewer {
            area,
            item: &item,
            sub_items: &sub_items,
            part_of: parent.map(|parent| (parent.text.as_str(), parent.notes.as_deref())),
            documents: &documents,
            start: &change.start,
            diff: &diff,
            summary: run.summary.as_deref(),
            undone: &run.task.undone_texts(),
            check: run.terms.check.as_deref(),
            requests: &requests,
            dismissed: &dismissed.iter().copied().map(reasons::finding).collect::<Vec<_>>(),
        })
    })?)
}

pub(super) fn planner_prompt(context: &Context, terminal: &Terminal, planning: &Planning) -> Result<String> {
    let (host, card) = (&context.host, context.host.tentacles.get(&terminal.tentacle));
    let in_file =
        planning.file.as_ref().and_then(|file| ChecklistFile::new(file, host.tentacles.syntax()).read().ok());
    let items = in_file.as_ref().map(|todos| &todos.items).or(card.as_ref().map(|card| &card.todo_items));
    let items = items.map_or(&[][..], Vec::as_slice);
    let split = planning.splits.as_ref().and_then(|id| items.iter().find(|item| item.id == **id));
    let parts: Vec<_> =
        items.iter().filter(|item| split.is_some_and(|it| item.parent == Some(it.index))).cloned().collect();
    Ok(host.with_area(&terminal.tentacle, |area| {
        host.prompts().planner_prompt(&Planner {
            area: card.is_some().then_some(area),
            goal: &planning.goal,
            source: planning.source.as_deref(),
            items,
            splits: split.map(|item| (item, &*parts)),
            may_ask: !planning.is_unattended,
            draft: planning.draft.as_ref().map(view::draft).as_ref(),
            requests: &planning.requests,
        })
    })?)
}
