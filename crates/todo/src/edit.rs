//! Edits of single items, and the check that every edit passes.

use std::ops::Range;

use crate::MAX_TEXT_CHARS;
use crate::checkbox::Mark;
use crate::encoding::{Encoding, Unencodable};
use crate::lines::{lacks_final_break, line_ending, lines};
use crate::parse::{Checklist, Item, Syntax};

const NOTE_INDENT: &str = "  ";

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
    #[error(transparent)]
    Unencodable(#[from] Unencodable),
    #[error("the {block} on line {line} is never closed, and would hide the item")]
    Unclosed { block: &'static str, line: usize },
    #[error("an item cannot be moved in among its own sub-items")]
    IntoItself,
    #[error("that change would alter how other lines of the file are read")]
    Disturbs,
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

    /// Appends an open item. Lines after the first become its notes.
    pub fn add(&self, text: &str) -> Result<Edited, EditError> {
        let (text, notes) = text_and_notes(text)?;
        let ending = line_ending(&self.source);
        let mut source = self.source.clone();
        if lacks_final_break(&source) {
            source.push_str(ending);
        }
        let start = source.len();
        source.push_str(&format!("{} [ ] {text}{ending}", self.bullet()));
        source.extend(notes.iter().flat_map(|note| [note, ending]));
        let mut origins = self.same_order();
        origins.push(None);
        let is_added = |edited: &Edited| edited.checklist.items[self.items.len()].place.marker == start;
        match (self.checked(source, origins, None), self.unclosed) {
            (Ok(edited), _) if is_added(&edited) => Ok(edited),
            (Ok(_) | Err(EditError::Disturbs), Some((block, line))) => {
                Err(EditError::Unclosed { block: block.name(), line })
            }
            (Ok(_), None) => Err(EditError::Disturbs),
            (Err(error), _) => Err(error),
        }
    }

    /// Replaces an item's text. Lines after the first go above the notes that it already has.
    pub fn reword(&self, index: usize, text: &str) -> Result<Edited, EditError> {
        let item = self.item(index)?;
        let (text, mut notes) = text_and_notes(text)?;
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
        let splices = vec![(item.place.text.clone(), text), (line_end..line_end, notes.as_str())];
        self.checked(splice(&self.source, splices), self.same_order(), Some(index))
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
        let bytes = self.encoding.encode(&source)?;
        let checklist = Checklist::parse(&bytes, self.syntax).map_err(|_| EditError::Disturbs)?;
        let is_kept = |(item, &origin): (&Item, &Option<usize>)| {
            origin == reworded || origin.is_none_or(|origin| self.items[origin].text == item.text)
        };
        // What comes first after the edit must not pass for a byte order mark.
        let keeps_encoding = checklist.encoding == self.encoding || checklist.encoding == Encoding::Utf8;
        if keeps_encoding
            && checklist.items.len() == origins.len()
            && checklist.items.iter().zip(&origins).all(is_kept)
        {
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

/// Splits typed text into an item's line and indented notes that can be nothing but notes.
fn text_and_notes(typed: &str) -> Result<(&str, Vec<String>), EditError> {
    let typed = typed.trim();
    match typed.chars().count() {
        length if length > MAX_TEXT_CHARS => return Err(EditError::TooLong(length)),
        _ if typed.contains('\0') => return Err(EditError::Nul),
        _ => {}
    }
    let mut typed_lines = lines(typed).map(|line| line.text.trim_end());
    let text = typed_lines.next().ok_or(EditError::Blank)?;
    let mut notes: Vec<_> =
        typed_lines.map(|line| format!("{NOTE_INDENT}{line}").trim_end().to_owned()).collect();

    let trial =
        Checklist::from_text(format!("- [ ] item\n{}", notes.join("\n")), Encoding::Utf8, Syntax::Lenient);
    let flawed = trial.warnings.iter().map(|warning| warning.line);
    for line in trial.items.iter().skip(1).map(|item| item.line).chain(flawed) {
        if let Some(note) = line.checked_sub(2).and_then(|index| notes.get_mut(index)) {
            *note = note.replacen('[', "\\[", 1);
        }
    }
    notes.extend(trial.unclosed.map(|(block, _)| block.closer(NOTE_INDENT.len())));
    Ok((text, notes))
}
