//! One line as a list entry: its marker, its box and its text.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Open,
    InProgress,
    Done,
}

/// Ranges are relative to the list marker.
#[derive(Debug)]
pub(crate) struct Checkbox {
    pub mark: Mark,
    pub optional: bool,
    /// Written exactly as strict syntax asks.
    pub strict: bool,
    pub mark_range: Range<usize>,
    pub text_range: Range<usize>,
}

#[derive(Debug)]
pub(crate) enum Reading {
    Item(Checkbox),
    /// Probably meant as an item; holds what is wrong with it.
    Flawed(String),
    Other,
}

fn marker_length(text: &str) -> Option<usize> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    match (digits, text.as_bytes().get(digits)?) {
        (0, b'-' | b'*' | b'+') | (1..=9, b'.' | b')') => Some(digits + 1),
        _ => None,
    }
}

/// The length of the list marker that `text` starts with, if it is a list entry.
pub(crate) fn list_marker(text: &str) -> Option<usize> {
    marker_length(text).filter(|&length| text[length..].chars().next().is_none_or(char::is_whitespace))
}

/// Reads a line from its first character after any indent and quote marks.
pub(crate) fn read(line: &str) -> Reading {
    let Some(marker) = marker_length(line) else { return Reading::Other };
    let offset = |rest: &str| line.len() - rest.len();
    let content = line[marker..].trim_start();
    let Some(inside) = content.strip_prefix('[') else {
        let inner = list_marker(line).and(list_marker(content)).map(|length| content[length..].trim_start());
        return match inner {
            Some(inner) if inner.starts_with("[ ] ") || inner.starts_with("[x] ") => {
                Reading::Flawed("the line has more than one list marker".to_owned())
            }
            _ => Reading::Other,
        };
    };
    let Some((length, _)) = inside.char_indices().take(4).find(|&(_, next)| next == ']') else {
        return Reading::Other;
    };
    let (symbol, after) = (&inside[..length], &inside[length + 1..]);
    let starred =
        after.strip_prefix('*').filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace));
    let tail = starred.unwrap_or(after);
    let is_link = after.starts_with('(') || (after.starts_with(['[', ':']) && !symbol.trim().is_empty());
    if is_link || tail.trim().is_empty() {
        return Reading::Other;
    }
    let is_wide = symbol.chars().count() > 1;
    let mark = match symbol.trim() {
        "" | "x" | "X" if is_wide => {
            return Reading::Flawed("the box has more than one character".to_owned());
        }
        _ if is_wide => return Reading::Other,
        "" => Mark::Open,
        "x" | "X" => Mark::Done,
        "~" | "/" => Mark::InProgress,
        _ => {
            let symbol = symbol.escape_debug();
            return Reading::Flawed(format!("[{symbol}] is not a known mark; use [ ], [x] or [~]"));
        }
    };
    if list_marker(line).is_none() {
        return Reading::Flawed(format!("a space is missing between `{}` and the box", &line[..marker]));
    }
    if !tail.starts_with(char::is_whitespace) {
        return Reading::Flawed("a space is missing between the box and the text".to_owned());
    }
    let text_start = offset(tail.trim_start());
    Reading::Item(Checkbox {
        mark,
        optional: starred.is_some(),
        strict: line.starts_with("- [") && matches!(symbol, " " | "x" | "X") && starred.is_none(),
        mark_range: offset(inside)..offset(inside) + length,
        text_range: text_start..line.trim_end().len(),
    })
}

/// The text of a line that is almost an item, unless that is plainly done or called off.
pub fn open_work_in(stray: &str) -> Option<&str> {
    let (mark, text) = stray.split_once('[')?.1.split_once(']')?;
    let is_over = mark.trim().eq_ignore_ascii_case("x") || text.contains('❌') || text.contains("~~");
    // Spec-kit's lists end with a legend: "- [P] tasks = different files".
    let is_legend = mark == "P" && crate::leading_label(text.trim()).is_none();
    (!is_over && !is_legend && !text.starts_with("* ")).then(|| text.trim())
}
