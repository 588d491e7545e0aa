//! Whether the line under an item goes on with its sentence, or is a note.
//!
//! Markdown renders both alike, so only the words tell. A line that could be either is a note.

use crate::annotations;
use crate::blocks::Hiding;
use crate::checkbox::{self, Reading};
use crate::lines::Cursor;

/// Text that is wrapped at 72 columns or more leaves at least this much room beside indent and box.
const FULL_LINE_CHARS: usize = 60;
/// No sentence ends in one of these.
const CONNECTIVES: [&str; 16] = [
    "an", "and", "as", "at", "but", "by", "for", "from", "into", "of", "or", "than", "the", "to", "when",
    "with",
];

/// The last line so far of an item's text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TextLine<'a> {
    pub text: &'a str,
    pub is_first: bool,
}

impl TextLine<'_> {
    /// `is_outdented` is for a line that is too far left to be a note.
    pub(crate) fn goes_on_in(self, next: &str, is_outdented: bool) -> bool {
        let Some(word) = next.split_whitespace().next().filter(|_| !starts_block(next)) else { return false };
        if annotations::has_fields(next) || self.is_closed_by(next) {
            return true;
        }
        // As in `Files: a.rs` and `_Requirements: 1.1_`.
        if word.trim_end_matches(['*', '_']).ends_with(':') || word.starts_with(['*', '_']) && !self.is_cut()
        {
            return false;
        }
        let is_full = self.text.chars().count() + 1 + word.chars().count() > FULL_LINE_CHARS;
        let has_ended = self.text.ends_with(['.', '!', '?', ':', '。']);
        let starts_small = word.starts_with(char::is_lowercase);
        let starts_midway = starts_small || word.starts_with(['`', '(']);
        self.is_cut()
            || (is_full && !self.is_first)
            || (!has_ended && ((is_full && starts_midway) || (is_outdented && starts_small)))
    }

    fn is_cut(self) -> bool {
        self.text.ends_with([',', '，', '、'])
            || self.text.rsplit_once(char::is_whitespace).is_some_and(|(_, last)| CONNECTIVES.contains(&last))
    }

    /// Whether a bracket or a code span opens here and closes in `next`.
    fn is_closed_by(self, next: &str) -> bool {
        let count = |text: &str, symbol: char| text.matches(symbol).count();
        (count(self.text, '(') > count(self.text, ')') && count(next, ')') > count(next, '('))
            || (count(self.text, '`') % 2 == 1 && count(next, '`') % 2 == 1)
    }
}

fn starts_block(line: &str) -> bool {
    line.starts_with(['#', '>', '<', '|', '='])
        || line.contains("<!--")
        || ["---", "***", "___"].iter().any(|rule| line.starts_with(rule))
        || checkbox::list_marker(line).is_some()
        || !matches!(checkbox::read(line), Reading::Other)
        || Hiding::opened_by(Cursor::new(line)).is_some()
}
