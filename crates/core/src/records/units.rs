//! How a list falls into *units*, each the work of one worker, and where each stands in the order.

use std::collections::HashMap;

use octodeck_todo::is_marked_parallel;

use super::list::Item;

/// Units go in the order of their places. Those with the same place may run together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    /// Among the plan's phases, checkpoints and waves.
    pub(super) step: usize,
    stage: usize,
}

/// For each item, the outermost open item that it would be done as part of.
/// A group is no unit for as long as it has units below it.
pub(super) fn units(items: &[Item]) -> Vec<Option<usize>> {
    let is_open = |item: &Item| !item.done && !item.in_progress;
    let mut has_work_below = vec![false; items.len()];
    for (index, item) in items.iter().enumerate().rev().filter(|(_, item)| !item.optional) {
        if let Some(parent) = item.parent {
            has_work_below[parent] |= is_open(item) || has_work_below[index];
        }
    }
    let (mut units, mut optional) = (Vec::<Option<usize>>::new(), Vec::<bool>::new());
    for (index, item) in items.iter().enumerate() {
        optional.push(item.optional || item.parent.is_some_and(|parent| optional[parent]));
        let is_split = item.is_group && has_work_below[index];
        let own = (is_open(item) && !is_split).then_some(index);
        units.push(item.parent.and_then(|parent| units[parent]).or(own).filter(|_| !optional[index]));
    }
    units
}

/// Within a step, each unit has a stage of its own. With `parallel` they share one, unless the file
/// says with `[P]` which neighbours may.
pub(super) fn places(items: &[Item], units: &[Option<usize>], parallel: bool) -> Vec<Place> {
    let marked: Vec<_> = items.iter().map(|item| parallel && is_marked_parallel(&item.text)).collect();
    let is_free = parallel && !marked.contains(&true);
    let mut stages: Vec<_> = (0..items.len()).map(|index| if is_free { 0 } else { index }).collect();
    let mut last_child: HashMap<Option<usize>, usize> = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        if let Some(unit) = units[index].filter(|&unit| unit != index) {
            stages[index] = stages[unit];
            continue;
        }
        // The first sub-item of a marked group starts when that group may.
        let before = last_child.insert(item.parent, index).or(item.parent);
        if let Some(before) =
            before.filter(|&other| marked[other] && marked[index] && items[other].section == item.section)
        {
            stages[index] = stages[before];
        }
    }
    let place =
        |(item, stage): (&Item, usize)| Place { step: item.step.map_or(0, |step| step.number), stage };
    items.iter().zip(stages).map(place).collect()
}
