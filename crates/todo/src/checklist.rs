//! What a checklist is read into.

use std::ops::Range;
use std::sync::Arc;

use octodeck_text::Encoding;
use serde::{Deserialize, Serialize};

use crate::blocks::Hiding;
use crate::checkbox::Mark;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Lenient,
    /// Only `- [ ]` and `- [x]`, which gives Octogent's numbering.
    Strict,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    /// On one line, also where the file wraps it.
    pub text: String,
    pub mark: Mark,
    pub optional: bool,
    /// From 1.
    pub line: usize,
    /// Always less than the item's own index.
    pub parent: Option<usize>,
    pub section: Option<Arc<str>>,
    pub notes: String,
    pub label: Option<String>,
    pub needs: Vec<String>,
    /// `None` in the plan's first step.
    pub step: Option<Step>,
    /// The plan orders its sub-items, so each goes to a worker of its own.
    pub is_group: bool,
    /// Only a person may do it, by its own mark or a parent's.
    pub for_person: bool,
    /// The agent that it names, or a parent does.
    pub agent: Option<String>,
    pub(crate) heading: Option<usize>,
    /// How much of `text` is on the first line.
    pub(crate) first_line_length: usize,
    pub(crate) place: Place,
}

impl Item {
    pub fn is_done(&self) -> bool {
        self.mark == Mark::Done
    }
}

/// A part of a plan, whose items wait for those of every part with a lower number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub number: usize,
    pub after: Divider,
}

/// What sets a step off from the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Divider {
    Heading,
    Checkpoint,
    Wave,
}

/// Where an item's parts are in the decoded text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    /// The item's line and everything indented under it.
    pub block: Range<usize>,
    pub marker: usize,
    pub mark: Range<usize>,
    pub text: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    pub line: usize,
    pub message: String,
    pub stray: Option<StrayLine>,
}

/// A line that was probably meant as an item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StrayLine {
    /// From its list marker on.
    pub text: String,
    /// The last line that is under it.
    pub end_line: usize,
    /// The item that it is under.
    pub parent: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    pub line: usize,
    /// From 1 to 6.
    pub level: usize,
    pub text: Arc<str>,
    pub(crate) parent: Option<usize>,
    /// Where it is in the decoded text, with any underline.
    pub(crate) lines: Range<usize>,
}

#[derive(Debug, Clone)]
pub struct Checklist {
    pub items: Vec<Item>,
    pub headings: Vec<Heading>,
    pub warnings: Vec<Warning>,
    pub(crate) source: String,
    pub(crate) encoding: Encoding,
    pub(crate) syntax: Syntax,
    /// The fence or comment that the text ends in, and its line.
    pub(crate) unclosed: Option<(Hiding, usize)>,
    /// The end of the outermost list entry or quote that holds the last item.
    pub(crate) list_end: usize,
}

impl Checklist {
    /// These items, and the groups that ticking them would leave with nothing for a worker.
    pub fn with_finished_groups(&self, indices: &[usize]) -> Vec<usize> {
        let count = self.items.len();
        let (mut is_ticked, mut has_tick, mut has_work) =
            (vec![false; count], vec![false; count], vec![false; count]);
        indices.iter().for_each(|&index| is_ticked[index] = true);
        for (index, item) in self.items.iter().enumerate().rev() {
            is_ticked[index] |= item.is_group && !item.for_person && has_tick[index] && !has_work[index];
            if let Some(parent) = item.parent.filter(|_| !item.optional && !item.for_person) {
                has_tick[parent] |= is_ticked[index];
                has_work[parent] |= has_work[index] || !(is_ticked[index] || item.is_done());
            }
        }
        (0..count).filter(|&index| is_ticked[index]).collect()
    }
}

/// A heading and those that it is under, the nearest first.
pub(crate) fn lineage(headings: &[Heading], nearest: Option<usize>) -> impl Iterator<Item = usize> + '_ {
    std::iter::successors(nearest, |&index| headings[index].parent)
}

impl Checklist {
    /// The line on which a git conflict that holds items begins. Its two sides would be read as one list.
    pub fn unresolved_conflict(&self) -> Option<usize> {
        let mut begun = None;
        for line in crate::lines::lines(&self.source) {
            if line.text.starts_with("<<<<<<< ") {
                begun = Some(line.number);
            } else if line.text.starts_with(">>>>>>> ")
                && let Some(first) = begun.take()
                && let Some(next) = self.items.get(self.items.partition_point(|item| item.line < first))
                && next.line < line.number
            {
                return Some(first);
            }
        }
        None
    }
}
