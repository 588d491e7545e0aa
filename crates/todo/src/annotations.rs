//! What an item's text says about the item: its label, its needs, who may do it, and its command.

use crate::checklist::Item;
use crate::steps::split_parents;

/// A leading `T012`, `1.2`, `1.` or `#3`, also in bold or in brackets.
pub fn leading_label(text: &str) -> Option<&str> {
    let word = text.split(char::is_whitespace).next()?;
    let word = word.trim_start_matches(['*', '_', '[']).trim_end_matches(['*', '_', ']', ':']);
    let label = word.strip_suffix('.').unwrap_or(word);
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_label = if let Some(rest) = label.strip_prefix('T') {
        is_number(rest.strip_suffix(|last: char| last.is_ascii_lowercase()).unwrap_or(rest))
    } else if let Some(rest) = label.strip_prefix('#') {
        is_number(rest)
    } else {
        // Without a dot it is a quantity, as in "3 tests fail".
        word.contains('.') && label.split('.').all(is_number)
    };
    (is_label && label.len() <= 32).then_some(label)
}

pub(crate) fn label(text: &str) -> Option<String> {
    let named = fields(text, "id:").into_iter().find(|name| !name.is_empty());
    named.or_else(|| obsidian_id(text)).or_else(|| leading_label(text)).map(str::to_owned)
}

/// The word after `🆔` or `[id::`.
fn obsidian_id(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once('🆔').or_else(|| text.split_once("[id::"))?;
    let mut words = (rest.trim_start_matches([' ', '\u{FE0F}']))
        .split(|next: char| !next.is_ascii_alphanumeric() && !matches!(next, '-' | '_'));
    words.next().filter(|id| !id.is_empty())
}

pub(crate) fn mark_for_person(items: &mut [Item]) {
    let has_no_agent = |text| fields(text, "agent:").iter().any(|agent| agent.eq_ignore_ascii_case("none"));
    let marked: Vec<_> = (items.iter())
        .map(|item| has_person_tag(&item.text) || has_no_agent(&item.text) || has_no_agent(&item.notes))
        .collect();
    for (index, is_marked) in marked.into_iter().enumerate() {
        items[index].for_person =
            is_marked || items[index].parent.is_some_and(|parent| items[parent].for_person);
    }
}

/// A sub-item that names another agent than its parent's goes out by itself.
pub(crate) fn name_agents(items: &mut [Item]) {
    for index in 0..items.len() {
        let named = |text| fields(text, "agent:").into_iter().find(|name| !name.is_empty());
        let own = named(&items[index].text).or_else(|| named(&items[index].notes));
        let own = own.filter(|_| !items[index].for_person).map(str::to_owned);
        let inherited = items[index].parent.and_then(|parent| items[parent].agent.clone());
        if own.is_some() && own != inherited {
            split_parents(items, index);
        }
        items[index].agent = own.or(inherited);
    }
}

/// `[HUMAN]` or `[manual]`, unless it is a link or an index, as in `modes[manual]`.
fn has_person_tag(text: &str) -> bool {
    let has_tag = |prose: &str| {
        let prose = prose.to_ascii_lowercase();
        ["[human]", "[manual]"].iter().flat_map(|tag| prose.match_indices(tag)).any(|(at, tag)| {
            !prose[..at].ends_with(|last: char| last.is_ascii_alphabetic())
                && !prose[at + tag.len()..].starts_with('(')
        })
    };
    text.contains('[')
        && pieces(text).iter().any(|piece| matches!(piece, Piece::Prose(prose) if has_tag(prose)))
}

pub(crate) fn needs(text: &str) -> Vec<String> {
    let labels = fields(text, "needs:").into_iter().flat_map(|list| list.split(',')).map(str::trim);
    labels.filter(|label| !label.is_empty()).map(str::to_owned).collect()
}

/// Whether a line has an id or needs, or starts with needs that go on in the next.
pub(crate) fn has_fields(line: &str) -> bool {
    line.starts_with("(needs:") || ["id:", "needs:"].iter().any(|key| !fields(line, key).is_empty())
}

/// Whether the text has `[P]` or `(P)`, which lets it run beside neighbours that have it too.
pub fn is_marked_parallel(text: &str) -> bool {
    pieces(text)
        .iter()
        .any(|piece| matches!(piece, Piece::Prose(prose) if prose.contains("[P]") || prose.contains("(P)")))
}

/// The command in the first code span that starts with `$ `.
pub fn shell_command(text: &str) -> Option<&str> {
    pieces(text).into_iter().find_map(|piece| match piece {
        Piece::Code(code) => command_in(code),
        Piece::Prose(_) => None,
    })
}

pub(crate) fn command_in(span: &str) -> Option<&str> {
    span.trim_matches('`').trim().strip_prefix("$ ").map(str::trim_start)
}

/// The value of each `(key value)` outside code spans.
fn fields<'a>(text: &'a str, key: &str) -> Vec<&'a str> {
    if !text.contains('(') {
        return Vec::new();
    }
    let prose = pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Prose(prose) => Some(prose),
        Piece::Code(_) => None,
    });
    prose
        .flat_map(|prose| prose.split('(').zip(prose.split('(').skip(1)))
        // Right after a word it is a call, as in `find(id: string)`.
        .filter(|(before, _)| !before.ends_with(|last: char| last.is_ascii_alphanumeric()))
        .map(|(_, opened)| opened)
        .filter_map(|opened| opened.split_once(')')?.0.split_at_checked(key.len()))
        .filter(|(name, _)| name.eq_ignore_ascii_case(key))
        .map(|(_, value)| value.trim())
        .collect()
}

pub(crate) enum Piece<'a> {
    Prose(&'a str),
    /// A code span, with its backticks.
    Code(&'a str),
}

/// Splits at code spans: a run of backticks up to the next run of the same length.
pub(crate) fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for (at, _) in text.match_indices('`') {
        match runs.last_mut() {
            Some((start, length)) if *start + *length == at => *length += 1,
            _ => runs.push((at, 1)),
        }
    }
    let mut next_of_length = std::collections::BTreeMap::new();
    let mut closers: Vec<_> =
        runs.iter().rev().map(|&(start, length)| next_of_length.insert(length, start)).collect();
    closers.reverse();

    let (mut pieces, mut taken) = (Vec::new(), 0);
    for (&(start, length), closer) in runs.iter().zip(closers) {
        if let Some(closer) = closer.filter(|_| start >= taken && !text[taken..start].ends_with('\\')) {
            pieces.extend([Piece::Prose(&text[taken..start]), Piece::Code(&text[start..closer + length])]);
            taken = closer + length;
        }
    }
    pieces.push(Piece::Prose(&text[taken..]));
    pieces
}
