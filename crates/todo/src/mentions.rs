//! Words that may name a dependency, as planning tools and people write them.
//!
//! Whether a mention counts is decided in `dependencies`, which knows the list's labels.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::annotations::{Piece, pieces};

/// Each with whether it can mean anything but a dependency. Of two that start alike, the longer is first.
const KEYWORDS: [(&str, Sense); 19] = [
    ("depends on", Sense::Plain),
    ("depends upon", Sense::Plain),
    ("depends-on", Sense::Plain),
    ("dependson", Sense::Plain),
    ("depends", Sense::Plain),
    ("dependent on", Sense::Plain),
    ("dependencies", Sense::Plain),
    ("dependency", Sense::Plain),
    ("deps", Sense::Plain),
    ("blocked by", Sense::Plain),
    ("blocked-by", Sense::Plain),
    ("prerequisites", Sense::Plain),
    ("prerequisite", Sense::Plain),
    ("依赖", Sense::Plain),
    ("依存", Sense::Plain),
    ("⛔", Sense::Sign),
    ("after", Sense::Loose),
    ("requires", Sense::Loose),
    ("needs", Sense::Loose),
];
static ANY_KEYWORD: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(KEYWORDS.map(|(word, _)| word)).expect("the keywords are few"));
const NEGATIONS: [&str; 5] = ["no", "not", "never", "nothing", "longer"];
const SEPARATORS: [&str; 9] = [", and ", ",", ";", "and ", "&", "+", "/", "、", "，"];
const RANGE_SIGNS: [&str; 5] = ["–", "~", "〜", "through ", "to "];
const MAX_LABEL_BYTES: usize = 80;
const MAX_ADDRESS_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq)]
enum Sense {
    Plain,
    Loose,
    /// Obsidian's, which is followed by ids and then by anything.
    Sign,
}

/// In lower case.
pub(crate) struct Mention {
    /// It may also be a range with a hyphen, which only the list's labels can tell.
    pub label: String,
    pub up_to: Option<String>,
    /// It stands apart from the sentence, as in `(after T007)` or `_Depends: 1.2_`.
    pub is_field: bool,
}

pub(crate) fn mentions(text: &str) -> Vec<Mention> {
    let (prose, mut found, mut at) = (prose(text), Vec::new(), 0);
    // Most items have none, and each parse asks this of every item.
    if !ANY_KEYWORD.is_match(&prose) {
        return found;
    }
    while let Some(next) = prose[at..].chars().next() {
        let (before, rest) = prose.split_at(at);
        let is_word_start = !next.is_ascii() || !before.ends_with(|last: char| last.is_ascii_alphanumeric());
        let opens = |(word, _): &&(&str, Sense)| {
            rest.strip_prefix(word).is_some_and(|after| {
                !word.is_ascii() || !after.starts_with(|next: char| next.is_ascii_alphanumeric())
            })
        };
        at = match is_word_start.then(|| KEYWORDS.iter().find(opens)).flatten() {
            Some(&(word, sense)) if !is_negated(before) => {
                prose.len() - read_labels(before, sense, &rest[word.len()..], &mut found).len()
            }
            _ => at + next.len_utf8(),
        };
    }
    found
}

/// In lower case, and without code, except for a span that is only a label.
fn prose(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    for piece in pieces(text) {
        prose.push_str(match piece {
            Piece::Prose(words) => words,
            Piece::Code(span) => {
                let code = span.trim_matches('`');
                if code.trim_start_matches("Task ").chars().all(is_in_label) { code } else { "…" }
            }
        });
    }
    prose.make_ascii_lowercase();
    prose
}

fn is_in_label(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '.' | '#' | '-' | '_')
}

fn is_negated(before: &str) -> bool {
    let Some(before) = before.strip_suffix(' ') else { return false };
    let word = before.rsplit(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
    NEGATIONS.contains(&word) || before.ends_with("n't")
}

/// Reads the labels after a keyword, and returns the text that follows them.
fn read_labels<'a>(before: &str, sense: Sense, after: &'a str, found: &mut Vec<Mention>) -> &'a str {
    let mut rest = after.trim_start_matches([' ', '*', '_', ':', '：', '\u{FE0F}']);
    let has_colon = after[..after.len() - rest.len()].contains([':', '：']);
    let opener = before.trim_end_matches([' ', '*', '_', '-']);
    let is_bracketed = opener.ends_with(['(', '[', '（']);
    let starts_line = opener.is_empty() || opener.ends_with('\n');
    let is_apart =
        has_colon || is_bracketed || sense == Sense::Sign || (starts_line && sense == Sense::Plain);
    let (first, mut is_named) = (found.len(), false);
    // "Depends on:" may end its line, with the labels as a list under it.
    let bullet = (has_colon && starts_line).then(|| bullet_under(before, rest)).flatten();
    rest = bullet.map_or(rest, |bullet| &rest[bullet.len()..]);
    loop {
        if let Some(number) = ["tasks ", "task "].iter().find_map(|word| rest.strip_prefix(word)) {
            (rest, is_named) = (number, true);
        }
        let Some((label, after)) = label_at(rest) else { break };
        let range =
            RANGE_SIGNS.iter().find_map(|sign| label_at(spaceless(spaceless(after).strip_prefix(sign)?)));
        let range = range.filter(|(last, _)| has_digit(last));
        rest = past_aside(range.map_or(after, |(_, after)| after));
        let next_line = bullet.and_then(|bullet| rest[rest.find('\n')?..].strip_prefix(bullet));
        let next = (SEPARATORS.iter().find_map(|separator| rest.strip_prefix(separator)))
            .or(next_line)
            .or(Some(rest).filter(|rest| is_apart && is_lettered_code(label) && starts_with_code(rest)));
        let stands_alone = sense == Sense::Sign
            || next.is_some()
            || !rest.starts_with(|next: char| next.is_alphanumeric() || matches!(next, '\'' | '%'));
        // "after 3 retries" and "needs tests" name no item.
        let is_code = is_lettered_code(label) || (is_named && has_digit(label));
        if !is_code && !(stands_alone && (is_apart || (sense == Sense::Plain && has_digit(label)))) {
            break;
        }
        let up_to = range.map(|(last, _)| last.to_owned());
        found.push(Mention { label: label.to_owned(), up_to, is_field: is_apart && stands_alone });
        let Some(next) = next else { break };
        rest = spaceless(next);
    }
    // "(after T009, this test passes)" is a remark.
    if sense == Sense::Loose && !has_colon && !rest.starts_with([')', ']', '）']) {
        found[first..].iter_mut().for_each(|mention| mention.is_field = false);
    }
    rest
}

/// The line break, indent and bullet that `rest` starts with, if that is deeper than the line that `before` ends in.
fn bullet_under<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let own = before.rsplit('\n').next().unwrap_or_default();
    let entry = rest.strip_prefix('\n')?.trim_start_matches([' ', '\t']);
    let text = entry.strip_prefix(['-', '*', '+'])?.strip_prefix(' ')?;
    let (indent, own_indent) = (rest.len() - 1 - entry.len(), own.len() - own.trim_start().len());
    let is_under = indent > own_indent || !own.trim_start().starts_with(['-', '+']) && !own.contains("* ");
    is_under.then(|| &rest[..rest.len() - text.len()])
}

/// A label, plain or as the text of a link, and what follows it.
fn label_at(text: &str) -> Option<(&str, &str)> {
    fn bare(text: &str) -> Option<(&str, &str)> {
        let length = text.bytes().take(MAX_LABEL_BYTES).take_while(|&byte| is_in_label(byte.into())).count();
        let label = text[..length].trim_end_matches(['.', '-', '_']);
        (!label.is_empty()).then(|| text.split_at(label.len()))
    }
    let Some(link) = text.strip_prefix('[') else { return bare(text) };
    let (label, after) = bare(link)?;
    let address = after.strip_prefix("](")?;
    let end = address.bytes().take(MAX_ADDRESS_BYTES).position(|byte| byte == b')')?;
    Some((label, &address[end + 1..]))
}

fn is_lettered_code(label: &str) -> bool {
    label.starts_with(char::is_alphabetic) && has_digit(label)
}

fn starts_with_code(text: &str) -> bool {
    label_at(text).is_some_and(|(label, _)| is_lettered_code(label))
}

/// Skips the brackets in "T001 (the parser) and T002".
fn past_aside(text: &str) -> &str {
    let text = spaceless(text);
    let end = text.bytes().take(MAX_LABEL_BYTES).position(|byte| byte == b')');
    let after = end.filter(|_| text.starts_with('(')).map(|end| spaceless(&text[end + 1..]));
    after.filter(|after| SEPARATORS.iter().any(|separator| after.starts_with(separator))).unwrap_or(text)
}

fn spaceless(text: &str) -> &str {
    text.trim_start_matches(' ')
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}
