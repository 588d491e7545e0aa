//! Which items of a list may start, and why the others may not. Pure; items are given by index.
//!
//! A *unit* is an outermost open item together with the sub-items that its worker is given.

use std::collections::{HashMap, HashSet};

use octodeck_todo::{is_marked_parallel, leading_label};
use serde::{Deserialize, Serialize};

use super::ids::ItemId;
use super::list::{Item, Task};

/// What an item waits for, by lines of the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wait {
    /// `target` is `None` if no item has that label.
    Needs {
        line: usize,
        label: String,
        target: Option<usize>,
        dead_end: Option<DeadEnd>,
    },
    Follows {
        line: usize,
        dead_end: Option<DeadEnd>,
    },
}

/// Why a wait will not end by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeadEnd {
    StartsOnlyByName,
    Cycle,
    CannotFinish,
}

/// The items that start without being named: open, not optional or in progress, and in no other such item.
pub fn outermost_open(items: &[Item]) -> Vec<usize> {
    let units = units(items);
    (0..items.len()).filter(|&index| units[index] == Some(index)).collect()
}

/// The item's parent, that one's parent, and so on.
pub fn ancestors(items: &[Item], index: usize) -> impl Iterator<Item = usize> + '_ {
    std::iter::successors(items[index].parent, |&parent| items[parent].parent)
}

/// For each item, the outermost open item that it would be done as part of.
fn units(items: &[Item]) -> Vec<Option<usize>> {
    let (mut units, mut optional) = (Vec::<Option<usize>>::new(), Vec::<bool>::new());
    for (index, item) in items.iter().enumerate() {
        optional.push(item.optional || item.parent.is_some_and(|parent| optional[parent]));
        let own = (!item.done && !item.in_progress).then_some(index);
        units.push(item.parent.and_then(|parent| units[parent]).or(own).filter(|_| !optional[index]));
    }
    units
}

/// Answers what the items of one list are waiting for.
pub struct Needs<'a> {
    items: &'a [Item],
    /// The items with each label, in order. Labels are compared in lower case.
    labelled: HashMap<String, Vec<usize>>,
}

/// A `needs` that is not met.
#[derive(Clone, Copy)]
struct Need<'a> {
    /// The item that it is written on.
    of: usize,
    label: &'a str,
    /// `None` if no item has that label.
    target: Option<usize>,
}

impl<'a> Needs<'a> {
    pub fn new(items: &'a [Item]) -> Self {
        let mut labelled: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            for label in item.label.as_deref().into_iter().chain(leading_label(&item.text)) {
                labelled.entry(label.to_lowercase()).or_default().push(index);
            }
        }
        Self { items, labelled }
    }

    /// Why an item should not start yet: a need of its own, of its sub-items or of its parents.
    /// To ask this of every item, use [`plan`].
    pub fn unmet(&self, task: &Task) -> Option<Wait> {
        let (index, to_tick) = (task.item.index, HashSet::<ItemId>::from_iter(task.to_tick()));
        let open_parts = task.sub_items.iter().filter(|item| !item.done && to_tick.contains(&item.id));
        let given: Vec<_> = std::iter::once(index).chain(open_parts.map(|item| item.index)).collect();
        let is_outside = |need: &Need| {
            need.target.is_none_or(|target| target == need.of || given.binary_search(&target).is_err())
        };
        let parents = ancestors(self.items, index).filter(|&parent| !self.items[parent].done);
        let need = given.iter().copied().chain(parents).flat_map(|item| self.of(item)).find(is_outside)?;
        Some(self.describe(need, None))
    }

    fn of(&self, index: usize) -> impl Iterator<Item = Need<'a>> + '_ {
        let needs = self.items[index].needs.iter().map(move |label| Need {
            of: index,
            label,
            target: self.find(label, index),
        });
        needs.filter(|need| need.target.is_none_or(|target| !self.items[target].done))
    }

    /// Where numbering starts again under each heading, a label means the nearest one above.
    fn find(&self, label: &str, from: usize) -> Option<usize> {
        let holders = self.labelled.get(label.to_lowercase().trim_end_matches('.'))?;
        let above =
            holders.partition_point(|&holder| holder < from).checked_sub(1).map(|position| holders[position]);
        above.or(holders.iter().copied().find(|&holder| holder != from)).or(Some(from))
    }

    fn describe(&self, Need { of, label, target }: Need, dead_end: Option<DeadEnd>) -> Wait {
        let target = target.map(|target| self.items[target].line);
        Wait::Needs { line: self.items[of].line, label: label.to_owned(), target, dead_end }
    }
}

/// How far the work on an item has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    NotStarted,
    /// It will not finish until a person acts.
    Stuck,
    Busy,
}

/// Each outermost open item that has not started is in one of these lists, in file order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    /// These may all start now.
    pub ready: Vec<usize>,
    /// These will become ready as others are accepted.
    pub waiting: Vec<(usize, Wait)>,
    /// These will not, until a person acts.
    pub held_back: Vec<(usize, Wait)>,
}

/// Plans the work through a whole list.
///
/// Items go in *stages*, each after the one before: one item a stage by default; with `parallel`, all in
/// one, unless the file marks neighbours with `[P]`. An item whose needs are not met steps out of that order.
pub fn plan(items: &[Item], parallel: bool, progress: impl Fn(&Item) -> Progress) -> Plan {
    let units = units(items);
    let heads: Vec<_> = (0..items.len()).filter(|&index| units[index] == Some(index)).collect();
    let stages = stages(items, &units, parallel);
    let progress = progress_of_families(items, progress);
    let needs = Needs::new(items);
    let unmet = unmet_by_unit(&needs, &units);

    let is_in_order = |&unit: &usize| progress[unit] != Progress::NotStarted || unmet[unit].is_empty();
    let first = heads.iter().copied().find(is_in_order);
    let first_stuck = heads.iter().copied().find(|&unit| progress[unit] == Progress::Stuck);
    let busy_elsewhere = (heads.iter().copied()).find(|&unit| {
        progress[unit] == Progress::Busy && first.is_some_and(|first| stages[first] != stages[unit])
    });
    let after_stuck = |unit: usize| first_stuck.filter(|&stuck| stages[stuck] < stages[unit]);
    let can_finish = finishable(&heads, &units, &unmet, |unit| match progress[unit] {
        Progress::NotStarted => after_stuck(unit).map(|_| false),
        progress => Some(progress == Progress::Busy),
    });
    let blocker = |unit: usize| {
        let is_blocking = |need: &&Need| {
            !need.target.and_then(|target| units[target]).is_some_and(|other| can_finish[other])
        };
        unmet[unit].iter().find(is_blocking).copied().filter(|_| progress[unit] == Progress::NotStarted)
    };
    let in_cycle = cycles(items.len(), &heads, |unit| units[blocker(unit)?.target?]);

    let mut plan = Plan::default();
    for unit in heads.iter().copied().filter(|&unit| progress[unit] == Progress::NotStarted) {
        let follows = |other: usize, dead_end| Wait::Follows { line: items[other].line, dead_end };
        if let Some(need) = blocker(unit) {
            let dead_end = need.target.map(|target| match units[target] {
                None => DeadEnd::StartsOnlyByName,
                Some(_) if in_cycle[unit] => DeadEnd::Cycle,
                Some(_) => DeadEnd::CannotFinish,
            });
            plan.held_back.push((unit, needs.describe(need, dead_end)));
        } else if let Some(stuck) = after_stuck(unit) {
            plan.held_back.push((unit, follows(stuck, Some(DeadEnd::CannotFinish))));
        } else if let Some(&need) = unmet[unit].first() {
            plan.waiting.push((unit, needs.describe(need, None)));
        } else if let Some(other) = first.filter(|&first| stages[first] != stages[unit]).or(busy_elsewhere) {
            plan.waiting.push((unit, follows(other, None)));
        } else {
            plan.ready.push(unit);
        }
    }
    plan
}

fn stages(items: &[Item], units: &[Option<usize>], parallel: bool) -> Vec<usize> {
    let marked: Vec<_> = items.iter().map(|item| parallel && is_marked_parallel(&item.text)).collect();
    if parallel && !marked.contains(&true) {
        return vec![0; items.len()];
    }
    let mut stages: Vec<_> = (0..items.len()).collect();
    let mut last_sibling: HashMap<Option<usize>, usize> = HashMap::new();
    for (index, item) in
        items.iter().enumerate().filter(|&(index, _)| units[index].is_none_or(|unit| unit == index))
    {
        let neighbour = last_sibling.insert(item.parent, index);
        if let Some(neighbour) =
            neighbour.filter(|&other| marked[other] && marked[index] && items[other].section == item.section)
        {
            stages[index] = stages[neighbour];
        }
    }
    stages
}

/// An item and its sub-item never run at once, so each takes on the progress of the other.
fn progress_of_families(items: &[Item], progress: impl Fn(&Item) -> Progress) -> Vec<Progress> {
    let mut downward: Vec<_> = items.iter().map(progress).collect();
    let mut upward = downward.clone();
    let pairs = || items.iter().enumerate().filter_map(|(index, item)| Some((index, item.parent?)));
    pairs().for_each(|(index, parent)| downward[index] = downward[index].max(downward[parent]));
    pairs().rev().for_each(|(index, parent)| upward[parent] = upward[parent].max(upward[index]));
    downward.into_iter().zip(upward).map(|(down, up)| down.max(up)).collect()
}

/// For each unit, its needs of items outside it. Of its parents' needs, the first stands for all.
fn unmet_by_unit<'a>(needs: &Needs<'a>, units: &[Option<usize>]) -> Vec<Vec<Need<'a>>> {
    let mut unmet = vec![Vec::new(); units.len()];
    let mut inherited: Vec<Option<Need>> = Vec::new();
    for (index, item) in needs.items.iter().enumerate() {
        let from_parents = item.parent.and_then(|parent| inherited[parent]);
        inherited.push(from_parents.or_else(|| needs.of(index).next().filter(|_| !item.done)));
        let Some(unit) = units[index].filter(|_| !item.done) else { continue };
        let is_outside =
            |need: &Need| need.target.is_none_or(|target| target == need.of || units[target] != Some(unit));
        unmet[unit].extend(needs.of(index).chain(from_parents.filter(|_| unit == index)).filter(is_outside));
    }
    unmet
}

/// Which units can finish with no help: those `decided` so, and those whose needs all can.
fn finishable(
    heads: &[usize],
    units: &[Option<usize>],
    unmet: &[Vec<Need>],
    decided: impl Fn(usize) -> Option<bool>,
) -> Vec<bool> {
    let mut missing: Vec<_> = unmet.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); units.len()];
    let mut queue = Vec::new();
    for &unit in heads {
        match decided(unit) {
            Some(false) => {}
            None if missing[unit] > 0 => {
                unmet[unit]
                    .iter()
                    .filter_map(|need| units[need.target?])
                    .for_each(|other| dependents[other].push(unit));
            }
            _ => queue.push(unit),
        }
    }
    let mut can_finish = vec![false; units.len()];
    while let Some(unit) = queue.pop() {
        can_finish[unit] = true;
        for &dependent in &dependents[unit] {
            missing[dependent] -= 1;
            if missing[dependent] == 0 {
                queue.push(dependent);
            }
        }
    }
    can_finish
}

/// Which units come back to themselves by following `next`.
fn cycles(count: usize, heads: &[usize], next: impl Fn(usize) -> Option<usize>) -> Vec<bool> {
    let (mut reached_from, mut in_cycle) = (vec![None; count], vec![false; count]);
    for &start in heads {
        let mut at = Some(start);
        while let Some(unit) = at.filter(|&unit| reached_from[unit].is_none()) {
            reached_from[unit] = Some(start);
            at = next(unit);
        }
        while let Some(unit) = at.filter(|&unit| reached_from[unit] == Some(start) && !in_cycle[unit]) {
            in_cycle[unit] = true;
            at = next(unit);
        }
    }
    in_cycle
}
