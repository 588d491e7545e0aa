//! An item's text as the subject of a commit.

use crate::annotations::{Piece, command_in, leading_label, pieces};

/// What opens a remark that is meant for a scheduler, in lower case, and what closes it.
const REMARKS: [(&str, char); 9] = [
    ("(agent:", ')'),
    ("(id:", ')'),
    ("(needs:", ')'),
    ("(depends:", ')'),
    ("(depends on:", ')'),
    ("(depends on ", ')'),
    ("_depends:", '_'),
    ("_depends on:", '_'),
    ("_requirements:", '_'),
];
/// Obsidian's signs for an id and for needs, each followed by one word.
const SIGNS: [&str; 3] = ["🆔", "⛔", "⛔\u{FE0F}"];

/// The text without its label, tags, needs and command. If that is all it has, the command's program is
/// named, or else the whole text stays.
pub fn without_annotations(text: &str) -> String {
    let (mut kept, mut command) = (String::new(), None);
    for piece in pieces(text) {
        match piece {
            Piece::Code(span) if command.is_none() && command_in(span).is_some() => command = Some(span),
            Piece::Code(span) => kept.push_str(span),
            Piece::Prose(prose) => push_without_remarks(&mut kept, prose),
        }
    }
    let mut words = Vec::new();
    let mut all = kept.split_whitespace();
    while let Some(word) = all.next() {
        match word {
            "[P]" | "(P)" => {}
            _ if SIGNS.contains(&word) => _ = all.next(),
            _ => words.push(word),
        }
    }
    let mut words = words.as_slice();
    let mut emphasis = "";
    while let [first, rest @ ..] = words
        && is_tag(first)
    {
        words = rest;
    }
    if let [first, rest @ ..] = words
        && is_label(first, rest.first().copied())
    {
        // As in `**1.2 Add the route**`.
        if first.starts_with("**") && !first[2..].contains("**") {
            emphasis = "**";
        }
        words = rest;
    }
    let is_filler = |word: &&str| is_tag(word) || matches!(*word, "-" | "–" | "—" | ":");
    let start = words.iter().position(|word| !is_filler(word)).unwrap_or(words.len());
    let end = words.iter().rposition(|word| !is_filler(word)).map_or(start, |last| last + 1);
    let subject = [emphasis, &words[start..end].join(" ")].concat();
    let plain = subject.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    match plain.filter(|plain| !plain.contains("**")).unwrap_or(&subject).trim_end_matches(':') {
        "" | "." | "**" => command.and_then(command_in).map_or_else(|| text.trim().to_owned(), name_of),
        subject => subject.to_owned(),
    }
}

/// A command line may hold a password.
fn name_of(command: &str) -> String {
    let is_name = |word: &&str| word.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it));
    format!("Run {}", command.split_whitespace().next().filter(is_name).unwrap_or("a command"))
}

fn push_without_remarks(kept: &mut String, prose: &str) {
    let mut rest = prose;
    while let Some(at) = rest.find(['(', '_']) {
        kept.push_str(&rest[..at]);
        rest = &rest[at..];
        // Right after a word it is code, as in `find(id: string)`.
        let stands_alone = !kept.ends_with(|last: char| last.is_ascii_alphanumeric());
        match after_remark(rest).filter(|_| stands_alone) {
            Some(after) => {
                kept.truncate(kept.trim_end().len());
                rest = after;
            }
            None => {
                kept.push_str(&rest[..1]);
                rest = &rest[1..];
            }
        }
    }
    kept.push_str(rest);
}

fn after_remark(text: &str) -> Option<&str> {
    REMARKS.iter().find_map(|&(opener, closer)| {
        let (_, rest) =
            text.split_at_checked(opener.len()).filter(|(start, _)| start.eq_ignore_ascii_case(opener))?;
        rest[rest.find([closer, '('])?..].strip_prefix(closer)
    })
}

/// A version before a word in lower case is prose, as in "3.12 support".
fn is_label(word: &str, next: Option<&str>) -> bool {
    let is_version = word.chars().all(|next| next.is_ascii_digit() || next == '.') && !word.ends_with('.');
    leading_label(word).is_some()
        && !(is_version && next.is_some_and(|next| next.starts_with(char::is_lowercase)))
}

/// `[US1]`, `[FR-002]` or `[US1,US2]`, or several of them and `[P]` with no space between.
fn is_tag(word: &str) -> bool {
    let is_code = |code: &str| {
        let number = code.trim_start_matches(|next: char| next.is_ascii_uppercase());
        let digits = number.strip_prefix('-').unwrap_or(number);
        code == "P" || (number.len() < code.len() && digits.starts_with(|next: char| next.is_ascii_digit()))
    };
    let inside = word.trim_matches('*').strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|inside| inside.split("][").flat_map(|tag| tag.split(',')).all(is_code))
}
