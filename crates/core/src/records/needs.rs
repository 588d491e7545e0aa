//! What items say that they need, and which of that is not done.

use std::collections::{HashMap, HashSet};

use octodeck_todo::leading_label;

use super::ids::ItemId;
use super::list::{Item, Task, ancestors};

/// A need that is not met.
#[derive(Clone, Copy)]
pub(super) struct Need<'a> {
    /// The item that it is written on.
    pub(super) of: usize,
    pub(super) label: &'a str,
    /// `None` if no item has that label.
    pub(super) target: Option<usize>,
}

pub(super) struct Needs<'a> {
    items: &'a [Item],
    /// The items with each label, in order. Labels are compared in lower case.
    labelled: HashMap<String, Vec<usize>>,
}

impl<'a> Needs<'a> {
    pub(super) fn new(items: &'a [Item]) -> Self {
        let mut labelled: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            for label in item.label.as_deref().into_iter().chain(leading_label(&item.text)) {
                labelled.entry(label.to_lowercase()).or_default().push(index);
            }
        }
        Self { items, labelled }
    }

    /// A need of the item's own, of its sub-items or of its parents.
    pub(super) fn unmet(&self, task: &Task) -> Option<Need<'a>> {
        let (index, to_tick) = (task.item.index, HashSet::<ItemId>::from_iter(task.to_tick()));
        let open_parts = task.sub_items.iter().filter(|item| !item.done && to_tick.contains(&item.id));
        let given: Vec<_> = std::iter::once(index).chain(open_parts.map(|item| item.index)).collect();
        let is_own = |target| task.sub_items.binary_search_by_key(&target, |item| item.index).is_ok();
        let is_outside = |need: &Need| {
            need.target.is_none_or(|target| target == need.of || (target != index && !is_own(target)))
        };
        let parents = ancestors(self.items, index).filter(|&parent| !self.items[parent].done);
        given.iter().copied().chain(parents).flat_map(|item| self.of(item)).find(is_outside)
    }

    /// For each unit, its needs of items outside it. Of its parents' needs, the first stands for all.
    pub(super) fn by_unit(&self, units: &[Option<usize>]) -> Vec<Vec<Need<'a>>> {
        let mut unmet = vec![Vec::new(); units.len()];
        let mut inherited: Vec<Option<Need>> = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            let from_parents = item.parent.and_then(|parent| inherited[parent]);
            inherited.push(from_parents.or_else(|| self.of(index).next().filter(|_| !item.done)));
            let is_its_work = |&unit: &usize| !item.done && item.for_person == self.items[unit].for_person;
            let Some(unit) = units[index].filter(is_its_work) else { continue };
            let is_outside = |need: &Need| {
                need.target.is_none_or(|target| target == need.of || units[target] != Some(unit))
            };
            unmet[unit]
                .extend(self.of(index).chain(from_parents.filter(|_| unit == index)).filter(is_outside));
        }
        unmet
    }

    /// For each item, those that name it as a need.
    pub(super) fn needers(&self) -> Vec<Vec<usize>> {
        let mut needers = vec![Vec::new(); self.items.len()];
        for item in self.items {
            let targets = item.needs.iter().filter_map(|label| self.find(label, item.index));
            targets.for_each(|target| needers[target].push(item.index));
        }
        needers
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
}
