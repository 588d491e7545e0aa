//! A checklist in the owner's checkout.

use std::sync::Arc;

use octodeck_core::*;
use octodeck_todo::{Divider, Step};

#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub(crate) id: ItemId,
    pub(crate) text: String,
    pub(crate) done: bool,
    /// It is indented under the last line that is not.
    pub(crate) is_sub_item: bool,
    pub(crate) needs: Option<ItemId>,
    /// A phase's heading stands above it.
    pub(crate) starts_phase: bool,
    pub(crate) for_person: bool,
    pub(crate) agent: Option<String>,
}

impl Line {
    /// The name is its id and its label. Each line has a command, so that any kind of agent can take it.
    pub(crate) fn new(name: &str) -> Self {
        let text = format!("Do {name} `$ make`");
        Self {
            id: ItemId::new(name),
            text,
            done: false,
            is_sub_item: false,
            needs: None,
            starts_phase: false,
            for_person: false,
            agent: None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ListFile {
    /// As it is on `main`, with the owner's edits.
    home: Vec<Line>,
    /// During a visit: the other branch's version, if it has one.
    visited: Option<Option<Vec<Line>>>,
    is_unreadable: bool,
    /// Rises with each write, as the watcher would notice.
    pub(crate) version: u32,
}

impl ListFile {
    pub(crate) fn new(home: Vec<Line>) -> Self {
        Self { home, ..Self::default() }
    }

    pub(crate) fn home(&self) -> &[Line] {
        &self.home
    }

    pub(crate) fn edit_home(&mut self) -> &mut Vec<Line> {
        self.version += 1;
        &mut self.home
    }

    pub(crate) fn switch(&mut self, visited: Option<Option<Vec<Line>>>) {
        (self.visited, self.version) = (visited, self.version + 1);
    }

    pub(crate) fn set_unreadable(&mut self, is_unreadable: bool) {
        (self.is_unreadable, self.version) = (is_unreadable, self.version + 1);
    }

    pub(crate) fn mark_at_home(&mut self, items: &[ItemId], done: bool) {
        self.edit_home().iter_mut().filter(|line| items.contains(&line.id)).for_each(|line| line.done = done);
    }

    /// In the working file. `None` if that is unreadable, or else whether it has `item`.
    pub(crate) fn tick(&mut self, item: &ItemId, (items, done): (Vec<ItemId>, bool)) -> Option<bool> {
        (!self.is_unreadable).then_some(())?;
        let lines = self.visited.as_mut().map_or(Some(&mut self.home), Option::as_mut);
        let Some(lines) = lines.filter(|lines| lines.iter().any(|line| line.id == *item)) else {
            return Some(false);
        };
        lines.iter_mut().filter(|line| items.contains(&line.id)).for_each(|line| line.done = done);
        self.version += 1;
        Some(true)
    }

    pub(crate) fn read(&self) -> Reading {
        let Some(lines) = self.visited.as_ref().map_or(Some(&self.home), Option::as_ref) else {
            return Reading::Gone;
        };
        if self.is_unreadable {
            return Reading::Unreadable;
        }
        let item = |(index, line): (usize, &Line)| Item {
            id: line.id.clone(),
            index,
            line: index + 1,
            text: line.text.clone(),
            done: line.done,
            in_progress: false,
            optional: false,
            parent: lines[..index].iter().rposition(|above| line.is_sub_item && !above.is_sub_item),
            section: None,
            notes: None,
            label: Some(line.id.to_string()),
            needs: line.needs.iter().map(ItemId::to_string).collect(),
            step: Some(
                lines[..=index].iter().filter(|above| above.starts_phase && !above.is_sub_item).count(),
            )
            .filter(|&number| number > 0)
            .map(|number| Step { number, after: Divider::Heading }),
            is_group: false,
            for_person: line.for_person,
            agent: line.agent.clone(),
        };
        Reading::Items(Arc::new(List::new(lines.iter().enumerate().map(item).collect())))
    }

    pub(crate) fn visit(&self, items: &[Item]) -> Option<Visit> {
        self.visited.as_ref()?;
        let is_foreign = |item: &&Item| !self.home.iter().any(|line| line.id == item.id);
        let is_hidden =
            |line: &Line| !line.done && !items.iter().any(|item| item.id == line.id && !item.done);
        Some(Visit {
            foreign: items.iter().filter(is_foreign).map(|item| item.id.clone()).collect(),
            hides_items: self.home.iter().any(is_hidden),
        })
    }
}
