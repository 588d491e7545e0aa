//! Edits of single items, and the check that every edit passes.

use std::ops::Range;

use crate::checkbox::Mark;
use crate::checklist::{Checklist, Item};
use crate::lines::{end_line, line_ending, lines};
use crate::{MAX_TEXT_CHARS, ParseError, typed};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("there is no item {0}")]
    NoSuchItem(usize),
    #[error("an item needs some text")]
    Blank,
    #[error("the text has {0} characters, and an item may have {MAX_TEXT_CHARS}")]
    TooLong(usize),
    #[error("the text holds a NUL character")]
    Nul,
    #[error("the {block} on line {line} is never closed, and would hide the item")]
    Unclosed { block: &'static str, line: usize },
    #[error("an item cannot be moved in among its own sub-items")]
    IntoItself,
    #[error("that change would alter how other lines of the file are read")]
    Disturbs,
    #[error("it would have over 100,000 items")]
    TooManyItems,
}

/// A checklist after an edit.
#[derive(Debug, Clone)]
pub struct Edited {
    /// The whole file.
    pub bytes: Vec<u8>,
    pub checklist: Checklist,
    /// For each item, its index before the edit.
    pub origins: Vec<Option<usize>>,
}

/// Text to put in place of a range.
pub(crate) type Splice<'a> = (Range<usize>, &'a str);

impl Checklist {
    /// Items that are already so are left as they are.
    pub fn set_done(&self, indices: &[usize], done: bool) -> Result<Edited, EditError> {
        let mut splices = Vec::new();
        for &index in indices {
            let item = self.item(index)?;
            if item.mark != if done { Mark::Done } else { Mark::Open } {
                splices.push((item.place.mark.clone(), if done { "x" } else { " " }));
            }
        }
        self.checked(splice(&self.source, splices), self.same_order(), None)
    }

    /// Adds an open item after all others; lines after the first become its notes. Text that is a list
    /// already is added as that list.
    pub fn add(&self, text: &str) -> Result<Edited, EditError> {
        let new_lines = typed::new_lines(text, self.bullet(), self.syntax)?;
        let ending = line_ending(&self.source);
        let block = new_lines.join(ending) + ending;
        let new_items = Self::from_text(block.clone(), self.encoding, self.syntax).items;
        let insert = |offset: usize, gap: &str| {
            let mut source = self.source[..offset].to_owned();
            end_line(&mut source, ending);
            let start = source.len();
            source.extend([&block, gap, &self.source[offset..]]);
            let origins = [self.same_order(), vec![None; new_items.len()]].concat();
            let edited = self.checked(source, origins, None).ok()?;
            let is_added = |(item, new): (&Item, &Item)| {
                item.place.marker == start + new.place.marker && item.text == new.text
            };
            edited.checklist.items[self.items.len()..].iter().zip(&new_items).all(is_added).then_some(edited)
        };
        let above_closing_text = || {
            let offset = self.has_closing_text().then_some(self.list_end)?;
            insert(offset, "").or_else(|| insert(offset, ending))
        };
        above_closing_text().or_else(|| insert(self.source.len(), "")).ok_or(match self.unclosed {
            Some((block, line)) => EditError::Unclosed { block: block.name(), line },
            None => EditError::Disturbs,
        })
    }

    /// Whether the file ends in a section with text but no item, such as "Notes". An empty one awaits items.
    fn has_closing_text(&self) -> bool {
        self.items.last().zip(self.headings.last()).is_some_and(|(item, heading)| {
            heading.line > item.line && !self.source[heading.lines.end..].trim().is_empty()
        })
    }

    /// Replaces an item's text. Lines after the first go above the notes that it already has.
    pub fn reword(&self, index: usize, text: &str) -> Result<Edited, EditError> {
        let item = self.item(index)?;
        let (text, mut notes) = typed::text_and_notes(text)?;
        if notes.iter().map(|note| note.trim()).eq(item.notes.lines().map(str::trim)) {
            notes.clear();
        }
        let (ending, indent) = (line_ending(&self.source), self.indent_of(item));
        let marker = self.source[item.place.marker..].split(char::is_whitespace).next().unwrap_or("-");
        let padding = " ".repeat(marker.len() - 1);
        let notes: String = notes
            .iter()
            .map(|note| format!("{ending}{}", format!("{indent}{padding}{note}").trim_end()))
            .collect();
        let trailing_space =
            lines(&self.source[item.place.text.end..]).next().map_or(0, |line| line.text.len());
        let line_end = item.place.text.end + trailing_space;
        let reworded = |gap: &str| {
            let below = [gap, &notes].concat();
            let splices = vec![(item.place.text.clone(), text), (line_end..line_end, below.as_str())];
            let edited = self.checked(splice(&self.source, splices), self.same_order(), Some(index))?;
            if edited.checklist.items[index].text == text { Ok(edited) } else { Err(EditError::Disturbs) }
        };
        // A blank line keeps what follows from reading as the rest of the new text.
        reworded("").or_else(|_| reworded(&[ending, indent.trim_end()].concat()))
    }

    pub(crate) fn item(&self, index: usize) -> Result<&Item, EditError> {
        self.items.get(index).ok_or(EditError::NoSuchItem(index))
    }

    /// The spaces and quote marks before an item's list marker.
    pub(crate) fn indent_of(&self, item: &Item) -> &str {
        &self.source[item.place.block.start..item.place.marker]
    }

    pub(crate) fn same_order(&self) -> Vec<Option<usize>> {
        (0..self.items.len()).map(Some).collect()
    }

    /// Another bullet would start a new list when the file is rendered.
    fn bullet(&self) -> char {
        let last = self.items.iter().rfind(|item| self.indent_of(item).is_empty());
        let marker = last.and_then(|item| self.source[item.place.marker..].chars().next());
        marker.filter(|marker| matches!(marker, '*' | '+')).unwrap_or('-')
    }

    /// Reads the edited file as the next reader will, and refuses it unless its items are those of `origins`.
    pub(crate) fn checked(
        &self,
        source: String,
        origins: Vec<Option<usize>>,
        reworded: Option<usize>,
    ) -> Result<Edited, EditError> {
        let bytes = self.encoding.encode(&source);
        let checklist = Checklist::parse(&bytes, self.syntax).map_err(|error| match error {
            ParseError::NotText(_) => EditError::Disturbs,
            ParseError::TooManyItems => EditError::TooManyItems,
        })?;
        let is_kept = |(item, &origin): (&Item, &Option<usize>)| {
            origin == reworded || origin.is_none_or(|origin| self.items[origin].text == item.text)
        };
        if checklist.items.len() == origins.len() && checklist.items.iter().zip(&origins).all(is_kept) {
            Ok(Edited { bytes, checklist, origins })
        } else {
            Err(EditError::Disturbs)
        }
    }
}

/// Applies splices that do not overlap; one that is given twice counts once.
pub(crate) fn splice(source: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    splices.dedup();
    let (mut result, mut copied) = (String::with_capacity(source.len()), 0);
    for (range, text) in splices {
        result.push_str(&source[copied..range.start]);
        result.push_str(text);
        copied = range.end;
    }
    result + &source[copied..]
}
