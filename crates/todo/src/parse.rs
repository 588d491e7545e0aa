//! Text to items and warnings, in one pass over the lines.
//!
//! Nesting follows CommonMark, except where people do not: a checkbox is an item at any indent and
//! inside HTML, and two columns are enough to put a line under any list entry.

use std::ops::Range;

use octodeck_text::{DecodeError, Encoding};

use crate::blocks::{self, Hiding};
use crate::checkbox::{self, Checkbox, Reading};
use crate::checklist::{Checklist, Heading, Item, Place, StrayLine, Syntax, Warning, lineage};
use crate::lines::{Cursor, Line, lines};
use crate::wrapping::TextLine;
use crate::{MAX_TEXT_CHARS, annotations, dependencies, numbering, steps};

const MAX_WARNINGS: usize = 200;
/// Each item repeats its heading, so an endless one would multiply the size of the list.
const MAX_SECTION_CHARS: usize = 200;

/// A million items, which fit in a file of 8 MiB, would take over a gigabyte of memory.
pub(crate) const MAX_ITEMS: usize = 100_000;

#[derive(Debug)]
pub enum ParseError {
    NotText(DecodeError),
    TooManyItems,
}

impl Checklist {
    pub fn parse(bytes: &[u8], syntax: Syntax) -> Result<Self, ParseError> {
        let (source, encoding) = octodeck_text::decode(bytes).map_err(ParseError::NotText)?;
        let checklist = Self::from_text(source, encoding, syntax);
        if checklist.items.len() > MAX_ITEMS { Err(ParseError::TooManyItems) } else { Ok(checklist) }
    }

    /// It stops reading at one item over the limit.
    pub(crate) fn from_text(source: String, encoding: Encoding, syntax: Syntax) -> Self {
        let mut parser = Parser { syntax, ..Parser::default() };
        for line in blocks::body(&source) {
            parser.read(line, &source[line.end..]);
            if parser.items.len() > MAX_ITEMS {
                break;
            }
        }
        let unclosed = parser.hidden.as_ref().map(|hidden| (hidden.block, hidden.line));
        parser.close_unfinished_block();
        parser.close_containers(0);
        parser.end_text();
        let Parser { mut items, headings, mut warnings, list_end, checkpoints, .. } = parser;
        numbering::adopt_by_number(&mut items, &headings);
        numbering::extend_strays(&mut warnings, &items);
        for item in items.iter_mut().filter(|item| item.notes.starts_with([' ', '\t'])) {
            item.notes = dedent(&item.notes);
        }
        annotations::mark_for_person(&mut items);
        annotations::name_agents(&mut items);
        let names = dependencies::Names::of(&items);
        dependencies::add_mentioned_needs(&mut items, &names, &warnings);
        steps::assign(&mut items, &headings, &checkpoints, &names, &source);
        Self { items, headings, warnings, source, encoding, syntax, unclosed, list_end }
    }
}

enum Container {
    Quote,
    /// `item` and `warning` index what the entry's own line gave.
    Entry {
        column: usize,
        item: Option<usize>,
        warning: Option<usize>,
        owner: Option<Owner>,
    },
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
    headings: Vec<Heading>,
    /// The lines outside any list that announce a checkpoint.
    checkpoints: Vec<usize>,
    /// The line before and its start, if it could be an underlined heading.
    paragraph: Option<(&'a str, usize)>,
    /// The line before, if the last item's text could go on from it.
    text_line: Option<TextLine<'a>>,
    list_end: usize,
    /// The end and the number of the last line that was not blank.
    content_end: usize,
    content_line: usize,
}

impl<'a> Parser<'a> {
    fn read(&mut self, line: Line<'a>, below: &str) {
        let mut at = Cursor::new(line.text);
        let kept = self.continued_containers(&mut at);
        if self.extend_text(line, at, kept, below) {
            (self.content_end, self.content_line) = (line.end, line.number);
            return;
        }
        self.end_text();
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

    /// Returns whether the line is the rest of the last item's text.
    fn extend_text(&mut self, line: Line, at: Cursor<'a>, kept: usize, below: &str) -> bool {
        let Some((above, item)) = self.text_line.zip(self.items.last_mut()) else { return false };
        let (text, is_outdented) = (at.rest.trim_end(), kept < self.containers.len());
        let is_heading =
            is_outdented && lines(below).next().is_some_and(|next| blocks::is_underline(next.text));
        if is_heading || !above.goes_on_in(text, is_outdented) {
            return false;
        }
        item.text.extend([" ", text]);
        item.place.text.end = line.start + line.text.trim_end().len();
        self.text_line = Some(TextLine { text, is_first: false });
        true
    }

    /// Reads what the last item's text says, now that it is whole.
    fn end_text(&mut self) {
        let Some((_, item)) = self.text_line.take().zip(self.items.last_mut()) else { return };
        (item.label, item.needs) = (annotations::label(&item.text), annotations::needs(&item.text));
        if item.text.len() > MAX_TEXT_CHARS && item.text.chars().count() > MAX_TEXT_CHARS {
            let message =
                format!("This item is over {MAX_TEXT_CHARS} characters; indent the details under it.");
            let line = item.line;
            self.warn(line, message, None);
        }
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
        if kept == 0 && self.items.last().is_some_and(|last| last.place.marker >= self.list_end) {
            self.list_end = self.content_end;
        }
        for container in self.containers.drain(kept..) {
            match container {
                Container::Quote => _ = self.quotes.pop(),
                Container::Entry { item, warning, .. } => {
                    self.entries.pop();
                    if let Some(index) = item {
                        self.items[index].place.block.end = self.content_end;
                    }
                    if let Some(stray) =
                        warning.and_then(|index| self.warnings.get_mut(index)?.stray.as_mut())
                    {
                        stray.end_line = self.content_line;
                    }
                }
            }
        }
    }

    fn close_unfinished_block(&mut self) {
        if let Some(Hidden { block, line, checkboxes: count @ 1.. }) = self.hidden.take() {
            let boxes = if count == 1 { "checkbox" } else { "checkboxes" };
            self.warn(
                line,
                format!("This {} is never closed, and hides {count} {boxes}.", block.name()),
                None,
            );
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
    fn read_visible(
        &mut self,
        line: Line<'a>,
        mut at: Cursor<'a>,
        paragraph: Option<(&'a str, usize)>,
    ) -> bool {
        while at.eat(|next| next == '>') {
            self.quotes.push(self.containers.len());
            self.containers.push(Container::Quote);
            at.skip_space();
        }
        let marker = line.start + line.text.len() - at.rest.len();
        let warned = self.warnings.len();
        let item = self.checkbox(line.number, at.rest).map(|found| self.add_item(line, marker, found));
        if let Some(length) = checkbox::list_marker(at.rest) {
            let column = at.column;
            at = Cursor { rest: &at.rest[length..], column: column + length };
            at.skip_space();
            let own = item.map(|index| Owner { index, content_column: at.column, quotes: self.quotes.len() });
            let owner = own.or(self.owner());
            self.entries.push(self.containers.len());
            let warning = (self.warnings.len() > warned).then_some(warned);
            self.containers.push(Container::Entry { column, item, warning, owner });
        }
        if let Some(block) = Hiding::opened_by(at) {
            self.hidden = Some(Hidden { block, line: line.number, checkboxes: 0 });
        } else if self.entries.is_empty() {
            self.read_heading(line, at.rest, paragraph);
        }
        item.is_some()
    }

    fn read_heading(&mut self, line: Line, text: &'a str, paragraph: Option<(&'a str, usize)>) {
        let (level, title, number, start) = match (blocks::heading(text), paragraph) {
            (Some((level, title)), _) => (level, title, line.number, line.start),
            (None, Some((title, start))) if blocks::is_underline(text) => {
                (if text.starts_with('=') { 1 } else { 2 }, title, line.number - 1, start)
            }
            (None, _) => {
                self.checkpoints.extend(steps::is_checkpoint(text).then_some(line.number));
                let is_prose = !text.is_empty() && !text.starts_with('<') && !blocks::is_underline(text);
                self.paragraph = is_prose.then_some((text.trim_end(), line.start));
                return;
            }
        };
        let parent =
            lineage(&self.headings, self.heading()).find(|&index| self.headings[index].level < level);
        let text = title.chars().take(MAX_SECTION_CHARS).collect::<String>().into();
        self.headings.push(Heading { line: number, level, text, parent, lines: start..line.end });
    }

    fn heading(&self) -> Option<usize> {
        self.headings.len().checked_sub(1)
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
        let text = text.trim_end().chars().take(MAX_TEXT_CHARS).collect();
        let stray = StrayLine { text, end_line: line, parent: self.owner().map(|owner| owner.index) };
        self.warn(line, format!("Not an item: {flaw}."), Some(stray));
        None
    }

    fn add_item(&mut self, line: Line<'a>, marker: usize, found: Checkbox) -> usize {
        let absolute = |range: Range<usize>| marker + range.start..marker + range.end;
        let text = &line.text[marker - line.start..][found.text_range.clone()];
        self.text_line = Some(TextLine { text, is_first: true });
        self.items.push(Item {
            text: text.to_owned(),
            mark: found.mark,
            optional: found.optional,
            line: line.number,
            parent: self.owner().map(|owner| owner.index),
            section: self.headings.last().map(|heading| heading.text.clone()).filter(|text| !text.is_empty()),
            notes: String::new(),
            label: None,
            needs: Vec::new(),
            step: None,
            is_group: false,
            for_person: false,
            agent: None,
            heading: self.heading(),
            first_line_length: text.len(),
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

    fn warn(&mut self, line: usize, message: String, stray: Option<StrayLine>) {
        match self.warnings.len() {
            ..MAX_WARNINGS => self.warnings.push(Warning { line, message, stray }),
            MAX_WARNINGS => {
                let message = "More warnings from here on are not shown.".to_owned();
                self.warnings.push(Warning { line, message, stray: None });
            }
            _ => {}
        }
    }
}

pub(crate) fn dedent(notes: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = notes.lines().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    notes.lines().map(|line| line.get(common..).unwrap_or("")).collect::<Vec<_>>().join("\n")
}
