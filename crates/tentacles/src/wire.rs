//! A parsed checklist as the API shows it.

use octodeck_api::{Divider, Heading, Item, PlanStep, StrayLine, Todos, Warning};
use octodeck_todo::{Checklist, Mark};

pub(crate) fn todos(checklist: Checklist, ids: impl Iterator<Item = String>) -> Todos {
    let headings = headings_in_use(&checklist);
    let items = items(checklist.items, ids);
    let warnings = checklist.warnings.into_iter().map(|found| Warning {
        line: found.line,
        message: found.message,
        stray: found.stray.map(|stray| StrayLine {
            text: stray.text,
            end_line: stray.end_line,
            parent: stray.parent,
        }),
    });
    Todos {
        total: items.len(),
        done: items.iter().filter(|item| item.done).count(),
        items,
        headings,
        warnings: warnings.collect(),
        error: None,
        undo_id: None,
    }
}

pub(crate) fn items(items: Vec<octodeck_todo::Item>, ids: impl Iterator<Item = String>) -> Vec<Item> {
    (items.into_iter().zip(ids).enumerate())
        .map(|(index, (item, id))| Item {
            id,
            index,
            done: item.is_done(),
            in_progress: item.mark == Mark::InProgress,
            text: item.text,
            line: item.line,
            optional: item.optional,
            parent: item.parent,
            section: item.section.as_deref().map(str::to_owned),
            notes: Some(item.notes).filter(|notes| !notes.is_empty()),
            label: item.label,
            needs: item.needs,
            step: item.step.map(step),
            group: item.is_group,
            for_person: item.for_person,
            agent: item.agent,
            run_id: None,
            merged_on: None,
        })
        .collect()
}

fn step(step: octodeck_todo::Step) -> PlanStep {
    let after = match step.after {
        octodeck_todo::Divider::Heading => Divider::Heading,
        octodeck_todo::Divider::Checkpoint => Divider::Checkpoint,
        octodeck_todo::Divider::Wave => Divider::Wave,
    };
    PlanStep { number: step.number, after }
}

/// The headings with an item or a stray line somewhere under them.
fn headings_in_use(checklist: &Checklist) -> Vec<Heading> {
    let strays = checklist.warnings.iter().filter(|warning| warning.stray.is_some());
    let mut lines: Vec<_> =
        checklist.items.iter().map(|item| item.line).chain(strays.map(|warning| warning.line)).collect();
    lines.sort_unstable();
    // For each level, the line on which a section of that level would end.
    let mut ends = [usize::MAX; 6];
    let mut used = Vec::new();
    for heading in checklist.headings.iter().rev() {
        let first_below = lines.get(lines.partition_point(|&line| line < heading.line));
        if first_below.is_some_and(|&line| line < ends[heading.level - 1]) {
            used.push(Heading { line: heading.line, level: heading.level, text: heading.text.to_string() });
        }
        ends[heading.level - 1..].fill(heading.line);
    }
    used.reverse();
    used
}
