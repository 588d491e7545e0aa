//! Text to items and warnings, in one pass over the lines.
//!
//! Nesting follows CommonMark, except where people do not: a checkbox is an item at any indent and
//! inside HTML, and two columns are enough to put a line under any list entry.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::blocks::{self, Hiding};
use crate::checkbox::{self, Checkbox, Mark, Reading};
use crate::encoding::{DecodeError, Encoding};
use crate::lines::{Cursor, Line};
use crate::{MAX_TEXT_CHARS, annotations};

const MAX_WARNINGS: usize = 200;
/// Each item repeats its heading, so an endless one would multiply the size of the list.
const MAX_SECTION_CHARS: usize = 200;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Lenient,
    /// Only `- [ ]` and `- [x]`, which gives Octogent's numbering.
    Strict,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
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
    pub(crate) place: Place,
}

impl Item {
    pub fn is_done(&self) -> bool {
        self.mark == Mark::Done
    }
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
}

#[derive(Debug, Clone)]
pub struct Checklist {
    pub items: Vec<Item>,
    pub warnings: Vec<Warning>,
    pub(crate) source: String,
    pub(crate) encoding: Encoding,
    pub(crate) syntax: Syntax,
    /// The fence or comment that the text ends in, and its line.
    pub(crate) unclosed: Option<(Hiding, usize)>,
}

impl Checklist {
    /// Fails only for bytes that are not text.
    pub fn parse(bytes: &[u8], syntax: Syntax) -> Result<Self, DecodeError> {
        let (source, encoding) = Encoding::decode(bytes)?;
        Ok(Self::from_text(source, encoding, syntax))
    }

    pub(crate) fn from_text(source: String, encoding: Encoding, syntax: Syntax) -> Self {
        let mut parser = Parser { syntax, ..Parser::default() };
        for line in blocks::body(&source) {
            parser.read(line, &source[line.end..]);
        }
        let unclosed = parser.hidden.as_ref().map(|hidden| (hidden.block, hidden.line));
        parser.close_unfinished_block();
        parser.close_containers(0);
        let Parser { mut items, warnings, .. } = parser;
        adopt_by_label(&mut items);
        for item in items.iter_mut().filter(|item| item.notes.starts_with([' ', '\t'])) {
            item.notes = dedent(&item.notes);
        }
        Self { items, warnings, source, encoding, syntax, unclosed }
    }
}

enum Container {
    Quote,
    Entry { column: usize, item: Option<usize>, owner: Option<Owner> },
}

/// The nearest item around a line, and how to take that item's indent off it.
#[derive(Clone, Copy)]
struct Owner {
    index: usize,
    content_column: usize,
    quotes: usize,
}

struct Hidden {
    block: Hiding,
    line: usize,
    checkboxes: usize,
}

#[derive(Default)]
struct Parser<'a> {
    syntax: Syntax,
    items: Vec<Item>,
    warnings: Vec<Warning>,
    containers: Vec<Container>,
    /// The positions in `containers` of each kind, so that no line has to search for them.
    quotes: Vec<usize>,
    entries: Vec<usize>,
    hidden: Option<Hidden>,
    section: Option<Arc<str>>,
    /// The line before, if it could be an underlined heading.
    paragraph: Option<&'a str>,
    /// The end and the number of the last line that was not blank.
    content_end: usize,
    content_line: usize,
}

impl<'a> Parser<'a> {
    fn read(&mut self, line: Line<'a>, below: &str) {
        let mut at = Cursor::new(line.text);
        let kept = self.continued_containers(&mut at);
        if kept < self.containers.len() {
            self.close_unfinished_block();
            self.close_containers(kept);
        }
        let paragraph = self.paragraph.take();
        if at.rest.is_empty() {
            return;
        }
        let is_item = match self.hidden.take() {
            Some(hidden) => {
                self.read_hidden(hidden, at);
                false
            }
            None => self.read_visible(line, at, paragraph),
        };
        if !is_item {
            self.add_note(line);
        }
        if self.hidden.is_none() && self.entries.is_empty() && blocks::opens_comment_within(at.rest, below) {
            self.hidden = Some(Hidden { block: Hiding::Comment, line: line.number, checkboxes: 0 });
        }
        (self.content_end, self.content_line) = (line.end, line.number);
    }

    /// Counts the open containers that go on in this line, and moves `at` past their indent.
    fn continued_containers(&self, at: &mut Cursor) -> usize {
        let mut quotes = 0;
        at.skip_space();
        for (depth, container) in self.containers.iter().enumerate() {
            if at.rest.is_empty() {
                return self.quotes.get(quotes).copied().unwrap_or(self.containers.len());
            }
            match container {
                Container::Entry { column, .. } if at.column >= column + 2 => {}
                Container::Quote if at.eat(|next| next == '>') => {
                    quotes += 1;
                    at.skip_space();
                }
                _ => return depth,
            }
        }
        self.containers.len()
    }

    fn close_containers(&mut self, kept: usize) {
        for container in self.containers.drain(kept..) {
            match container {
                Container::Quote => _ = self.quotes.pop(),
                Container::Entry { item, .. } => {
                    self.entries.pop();
                    if let Some(index) = item {
                        self.items[index].place.block.end = self.content_end;
                    }
                }
            }
        }
    }

    fn close_unfinished_block(&mut self) {
        if let Some(Hidden { block, line, checkboxes: count @ 1.. }) = self.hidden.take() {
            let boxes = if count == 1 { "checkbox" } else { "checkboxes" };
            self.warn(line, format!("This {} is never closed, and hides {count} {boxes}.", block.name()));
        }
    }

    fn read_hidden(&mut self, mut hidden: Hidden, at: Cursor) {
        if !hidden.block.is_closed_by(at) {
            let unquoted = at.rest.trim_start_matches(['>', ' ']);
            hidden.checkboxes += usize::from(matches!(checkbox::read(unquoted), Reading::Item(_)));
            self.hidden = Some(hidden);
        }
    }

    /// Returns whether the line is an item.
    fn read_visible(&mut self, line: Line<'a>, mut at: Cursor<'a>, paragraph: Option<&'a str>) -> bool {
        while at.eat(|next| next == '>') {
            self.quotes.push(self.containers.len());
            self.containers.push(Container::Quote);
            at.skip_space();
        }
        let marker = line.start + line.text.len() - at.rest.len();
        let item = self.checkbox(line.number, at.rest).map(|found| self.add_item(line, marker, found));
        if let Some(length) = checkbox::list_marker(at.rest) {
            let column = at.column;
            at = Cursor { rest: &at.rest[length..], column: column + length };
            at.skip_space();
            let own = item.map(|index| Owner { index, content_column: at.column, quotes: self.quotes.len() });
            let owner = own.or(self.owner());
            self.entries.push(self.containers.len());
            self.containers.push(Container::Entry { column, item, owner });
        }
        if let Some(block) = Hiding::opened_by(at) {
            self.hidden = Some(Hidden { block, line: line.number, checkboxes: 0 });
        } else if self.entries.is_empty() {
            self.read_heading(at.rest, paragraph);
        }
        item.is_some()
    }

    fn read_heading(&mut self, text: &'a str, paragraph: Option<&'a str>) {
        let title = match blocks::heading(text) {
            Some((_, title)) => Some(title),
            None if blocks::is_underline(text) => paragraph,
            None => {
                self.paragraph =
                    Some(text.trim_end()).filter(|text| !text.is_empty() && !text.starts_with('<'));
                None
            }
        };
        if let Some(title) = title {
            let shortened: String = title.chars().take(MAX_SECTION_CHARS).collect();
            self.section = (!shortened.is_empty()).then(|| shortened.into());
        }
    }

    fn checkbox(&mut self, line: usize, text: &str) -> Option<Checkbox> {
        let flaw = match checkbox::read(text) {
            Reading::Other => return None,
            Reading::Flawed(flaw) => flaw,
            Reading::Item(found) => {
                if self.syntax == Syntax::Lenient || (found.strict && self.quotes.is_empty()) {
                    return Some(found);
                }
                "strict syntax reads only `- [ ]` and `- [x]`; set todo_syntax = \"lenient\" to read this"
                    .to_owned()
            }
        };
        self.warn(line, format!("Not an item: {flaw}."));
        None
    }

    fn add_item(&mut self, line: Line, marker: usize, found: Checkbox) -> usize {
        let absolute = |range: Range<usize>| marker + range.start..marker + range.end;
        let text = &line.text[marker - line.start..][found.text_range.clone()];
        if text.len() > MAX_TEXT_CHARS && text.chars().count() > MAX_TEXT_CHARS {
            let message =
                format!("This item is over {MAX_TEXT_CHARS} characters; indent the details under it.");
            self.warn(line.number, message);
        }
        self.items.push(Item {
            text: text.to_owned(),
            mark: found.mark,
            optional: found.optional,
            line: line.number,
            parent: self.owner().map(|owner| owner.index),
            section: self.section.clone(),
            notes: String::new(),
            label: annotations::label(text),
            needs: annotations::needs(text),
            place: Place {
                block: line.start..line.end,
                marker,
                mark: absolute(found.mark_range),
                text: absolute(found.text_range),
            },
        });
        self.items.len() - 1
    }

    fn owner(&self) -> Option<Owner> {
        match self.containers[*self.entries.last()?] {
            Container::Entry { owner, .. } => owner,
            Container::Quote => None,
        }
    }

    fn add_note(&mut self, line: Line) {
        let Some(Owner { index, content_column, mut quotes }) = self.owner() else { return };
        let mut at = Cursor::new(line.text);
        while at.column < content_column || quotes > 0 {
            if quotes > 0 && at.eat(|next| next == '>') {
                quotes -= 1;
            } else if !at.eat(char::is_whitespace) {
                break;
            }
        }
        let notes = &mut self.items[index].notes;
        if !notes.is_empty() {
            notes.extend(std::iter::repeat_n('\n', line.number - self.content_line));
        }
        notes.push_str(at.rest.trim_end());
    }

    fn warn(&mut self, line: usize, message: String) {
        match self.warnings.len() {
            ..MAX_WARNINGS => self.warnings.push(Warning { line, message }),
            MAX_WARNINGS => {
                let message = "More warnings from here on are not shown.".to_owned();
                self.warnings.push(Warning { line, message });
            }
            _ => {}
        }
    }
}

/// Makes `1.2` a sub-item of the nearest `1` above it, where indentation gave it no parent.
fn adopt_by_label(items: &mut [Item]) {
    let mut numbered: HashMap<&str, usize> = HashMap::new();
    let mut adoptions = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let first_word =
            item.text.split(' ').next().filter(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        let Some(label) = annotations::leading_label(&item.text).or(first_word) else { continue };
        let mut outer_labels = label.rmatch_indices('.').map(|(dot, _)| &label[..dot]);
        if let Some((outer, &parent)) = outer_labels.find_map(|outer| numbered.get_key_value(outer)) {
            adoptions.push((index, parent, outer.to_string()));
        }
        numbered.insert(label, index);
    }
    for (index, parent, outer_label) in adoptions {
        items[index].parent.get_or_insert(parent);
        // A bare number proves to be a label when there are items numbered under it.
        items[parent].label.get_or_insert(outer_label);
    }
}

fn dedent(notes: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = notes.lines().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    notes.lines().map(|line| line.get(common..).unwrap_or("")).collect::<Vec<_>>().join("\n")
}
