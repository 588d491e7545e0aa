//! Reading a planner's draft as its list would have it: its order, and its faults.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use octodeck_api as api;
use octodeck_core::schedule::{DeadEnd, Wait};
use octodeck_core::*;
use octodeck_tentacles::{ChecklistFile, Syntax};
use octodeck_todo::Checklist;

use crate::error::Result;
use crate::words::reasons;
use crate::{clock, view};

const MAX_PROBLEMS: usize = 20;
const MAX_QUOTED_CHARS: usize = 60;

#[derive(Default)]
pub(super) struct Assessment {
    pub(super) order: Vec<api::Turn>,
    pub(super) problems: Vec<String>,
    /// The list has these very lines, as after an approval that was cut short.
    pub(super) is_in_list: bool,
}

/// `under` is the index of the item that is split.
pub(super) fn assess(
    todo: &str,
    (list, syntax): (&Path, Syntax),
    under: Option<usize>,
    terms: &Arc<Terms>,
) -> Result<Assessment> {
    let mut problems = own_problems(todo, syntax);
    if !problems.is_empty() {
        return Ok(Assessment { problems, ..Assessment::default() });
    }
    let (items, new) = ChecklistFile::new(list, syntax).rehearse_append(todo, under)?;
    let items: Vec<Item> = items.iter().map(view::core_item).collect();
    problems.extend(taken_labels(&items, &new));
    if under.is_some_and(|parent| !items[parent].is_group) {
        problems.push("A split needs at least two items in a row that are marked with [P].".to_owned());
    }
    // Once by itself, since what holds up the list's own items would hide the draft's faults.
    for is_alone in [true, false] {
        let is_outside = |item: &Item| !new.contains(&item.index) && !item.is_group;
        let unhindered = |item: &Item| Item {
            done: item.done || is_alone && is_outside(item),
            for_person: false,
            optional: false,
            in_progress: false,
            ..item.clone()
        };
        let turns = turns(List::new(items.iter().map(unhindered).collect()), terms)?;
        for (index, why) in turns.into_iter().filter_map(|turn| Some((turn.index, turn.why?))) {
            let problem = format!("{}: {}", quoted(&items[index]), reasons::unfit(&why));
            if new.contains(&index) && is_fault(&why) && !problems.contains(&problem) {
                problems.push(problem);
            }
        }
    }
    problems.truncate(MAX_PROBLEMS);
    let list = List::new(items);
    let turns = turns(list.clone(), terms)?;
    let order =
        turns.iter().filter(|turn| new.contains(&turn.index)).map(|turn| view::turn(turn, &list)).collect();
    Ok(Assessment { order, problems, is_in_list: new.is_empty() })
}

fn own_problems(todo: &str, syntax: Syntax) -> Vec<String> {
    let Ok(draft) = Checklist::parse(todo.as_bytes(), syntax) else {
        return vec!["It is not text.".to_owned()];
    };
    let warnings =
        draft.warnings.iter().take(MAX_PROBLEMS).map(|it| format!("Line {}: {}", it.line, it.message));
    let is_empty = draft.items.iter().all(|item| item.is_done());
    warnings.chain(is_empty.then(|| "It has no open item, such as `- [ ] Do this`.".to_owned())).collect()
}

fn taken_labels(items: &[Item], new: &Range<usize>) -> Vec<String> {
    let label = |item: &Item| item.label.as_ref().map(|label| label.to_lowercase());
    let old = items.iter().filter(|item| !new.contains(&item.index));
    let mut owners: HashMap<_, _> = old.filter_map(|item| Some((label(item)?, item))).collect();
    let taken = |item| {
        let owner = owners.insert(label(item)?, item)?;
        Some(format!("{}: its label is also that of {}.", quoted(item), quoted(owner)))
    };
    items[new.clone()].iter().filter_map(taken).collect()
}

fn is_fault(why: &Unfit) -> bool {
    match why {
        Unfit::Waits(Wait::Needs { target: None, .. }) | Unfit::UnknownAgent(_) | Unfit::TooLong => true,
        Unfit::Waits(Wait::Needs { dead_end, .. } | Wait::Follows { dead_end, .. }) => {
            *dead_end == Some(DeadEnd::Cycle)
        }
        _ => false,
    }
}

fn quoted(item: &Item) -> String {
    let end = item.text.char_indices().nth(MAX_QUOTED_CHARS).map_or(item.text.len(), |(end, _)| end);
    format!("“{}{}”", &item.text[..end], if end < item.text.len() { "…" } else { "" })
}

/// The order that a job with several workers would take.
fn turns(list: List, terms: &Arc<Terms>) -> Result<Vec<Turn>> {
    let (mut state, tentacle) = (State::default(), TentacleId::new("draft"));
    state.apply(Input::List(tentacle.clone(), Reading::Items(list.into())), clock::now())?;
    let order = JobOrder {
        tentacle: tentacle.clone(),
        terms: terms.clone(),
        home: None,
        parallel: Some(terms.limits.children),
        accepts: false,
        retries_failed: false,
        bounds: Bounds::default(),
        warnings: Vec::new(),
    };
    state.apply(Input::Request(Request::StartJob(order)), clock::now())?;
    Ok(state.order_of(&tentacle, &Survey::default()))
}
