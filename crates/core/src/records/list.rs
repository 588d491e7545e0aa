//! A checklist as it was last read, and the part of it that a worker is given.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use octodeck_todo::Step;
use serde::{Deserialize, Serialize};

use super::ids::{ItemId, ObjectId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: ItemId,
    pub index: usize,
    pub line: usize,
    pub text: String,
    pub done: bool,
    pub in_progress: bool,
    pub optional: bool,
    /// The index of the item that this is a sub-item of.
    pub parent: Option<usize>,
    pub section: Option<String>,
    pub notes: Option<String>,
    pub label: Option<String>,
    pub needs: Vec<String>,
    /// `None` in the plan's first step.
    pub step: Option<Step>,
    /// Each of its sub-items goes to a worker of its own.
    pub is_group: bool,
    pub for_person: bool,
    /// The agent that it names, or a parent does.
    pub agent: Option<String>,
}

/// The item's parent, that one's parent, and so on.
pub fn ancestors(items: &[Item], index: usize) -> impl Iterator<Item = usize> + '_ {
    std::iter::successors(items[index].parent, |&parent| items[parent].parent)
}

#[derive(Debug, Clone, Default)]
pub struct List {
    items: Vec<Item>,
    indices: HashMap<ItemId, usize>,
    /// For each item, its last descendant or itself.
    last_below: Vec<usize>,
    pub strays: Vec<Stray>,
}

/// A line that holds open work, but is written so that it is no item.
#[derive(Debug, Clone)]
pub struct Stray {
    pub line: usize,
    pub text: String,
    pub flaw: String,
}

impl List {
    pub fn new(items: Vec<Item>) -> Self {
        let mut last_below: Vec<_> = (0..items.len()).collect();
        for (index, parent) in items.iter().rev().filter_map(|item| Some((item.index, item.parent?))) {
            last_below[parent] = last_below[parent].max(last_below[index]);
        }
        let indices = items.iter().map(|item| (item.id.clone(), item.index)).collect();
        Self { indices, items, last_below, strays: Vec::new() }
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn get(&self, id: &ItemId) -> Option<&Item> {
        self.indices.get(id).map(|index| &self.items[*index])
    }

    pub fn task(&self, item: &Item) -> Task {
        let mut family = HashSet::from([item.index]);
        let is_below = |other: &&Item| {
            other.parent.is_some_and(|parent| family.contains(&parent)) && family.insert(other.index)
        };
        let sub_items =
            self.items[item.index..=self.last_below[item.index]].iter().filter(is_below).cloned().collect();
        Task { item: item.clone(), sub_items, undone: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub enum Reading {
    Items(Arc<List>),
    /// The file is there, but says nothing about its items.
    Unreadable,
    Gone,
}

/// An item as it was given to a worker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub item: Item,
    /// All of its descendants, in file order.
    pub sub_items: Vec<Item>,
    /// The sub-items that its worker has reported as left undone.
    pub undone: Vec<ItemId>,
}

impl Task {
    /// The boxes that accepting ticks: the item and its sub-items. Those that are optional, a person's or
    /// left undone stay open with what is below them, and the last kind also keeps open what is above it.
    pub fn to_tick(&self) -> Vec<ItemId> {
        let undone: HashSet<_> = self.undone.iter().collect();
        let (mut required, mut unfinished) = (HashSet::from([self.item.index]), HashSet::new());
        for item in &self.sub_items {
            let Some(parent) = item.parent.filter(|parent| required.contains(parent)) else { continue };
            match (item.optional || item.for_person, undone.contains(&item.id)) {
                (true, _) => {}
                (false, true) => _ = unfinished.insert(parent),
                (false, false) => _ = required.insert(item.index),
            }
        }
        for item in self.sub_items.iter().rev() {
            if unfinished.contains(&item.index) {
                unfinished.extend(item.parent);
            }
        }
        let is_finished = |item: &&Item| required.contains(&item.index) && !unfinished.contains(&item.index);
        self.items().filter(is_finished).map(|item| item.id.clone()).collect()
    }

    /// The boxes that accepting ticked, without those that were ticked before.
    pub fn to_reopen(&self) -> Vec<ItemId> {
        let were_done: HashSet<_> = self.items().filter(|item| item.done).map(|item| &item.id).collect();
        self.to_tick().into_iter().filter(|id| !were_done.contains(id)).collect()
    }

    /// Whether accepting leaves the item itself open.
    pub fn stays_open(&self) -> bool {
        !self.undone.is_empty() && self.to_tick().first() != Some(&self.item.id)
    }

    pub fn undone_texts(&self) -> Vec<String> {
        let undone: HashSet<_> = self.undone.iter().collect();
        self.sub_items.iter().filter(|item| undone.contains(&item.id)).map(|item| item.text.clone()).collect()
    }

    pub(crate) fn covers(&self, id: &ItemId) -> bool {
        self.item.id == *id || self.sub_items.iter().any(|item| item.id == *id)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let own: HashSet<_> = self.items().map(|item| &item.id).collect();
        other.items().any(|item| own.contains(&item.id))
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        std::iter::once(&self.item).chain(&self.sub_items)
    }

    /// Whether the two ask for the same work, wherever they stand in the file.
    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        fn words(task: &Task) -> impl Iterator<Item = (&str, Option<&str>, bool)> {
            task.items().map(|item| (item.text.as_str(), item.notes.as_deref(), item.optional))
        }
        words(self).eq(words(other))
    }
}

/// What git says about a list's items on a base branch.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Survey {
    pub tip: Option<ObjectId>,
    /// Open in the working file, although the base has their work.
    pub merged: HashSet<ItemId>,
    /// Those of them whose tick is lost, and not just on the base alone, as with a side branch.
    pub unticked: HashSet<ItemId>,
    pub visit: Option<Visit>,
}

/// The user's checkout is on some other branch for now, whose version of the list is not the job's.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Visit {
    /// Items that only that version has.
    pub foreign: HashSet<ItemId>,
    /// Whether the base has open items that are missing or ticked in that version.
    pub hides_items: bool,
}
