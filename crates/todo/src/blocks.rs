//! The markdown blocks that matter to a checklist: those that hide lines, and headings.

use crate::lines::{Cursor, Line, lines};

/// A block whose lines are not read as markdown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hiding {
    Fence { symbol: char, length: usize, column: usize },
    Comment,
}

impl Hiding {
    /// The block that starts at `at` and is still open at the end of its line.
    pub(crate) fn opened_by(at: Cursor) -> Option<Self> {
        if at.rest.starts_with("<!--") {
            return (!Self::Comment.is_closed_by(at)).then_some(Self::Comment);
        }
        let symbol = at.rest.chars().next().filter(|symbol| matches!(symbol, '`' | '~'))?;
        let info = at.rest.trim_start_matches(symbol);
        let length = at.rest.len() - info.len();
        let is_code_span = symbol == '`' && info.contains('`');
        (length >= 3 && !is_code_span).then_some(Self::Fence { symbol, length, column: at.column })
    }

    pub(crate) fn is_closed_by(self, at: Cursor) -> bool {
        match self {
            Self::Comment => at.rest.rsplit_once("-->").is_some_and(|(_, after)| !after.contains("<!--")),
            Self::Fence { symbol, length, column } => {
                let run = at.rest.trim_end();
                at.column < column + 4 && run.len() >= length && run.chars().all(|next| next == symbol)
            }
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Fence { .. } => "code fence",
            Self::Comment => "comment",
        }
    }

    /// A line that would close it.
    pub(crate) fn closer(self, column_of_comment: usize) -> String {
        match self {
            Self::Fence { symbol, length, column } => " ".repeat(column) + &symbol.to_string().repeat(length),
            Self::Comment => " ".repeat(column_of_comment) + "-->",
        }
    }
}

/// Whether a comment starts in the middle of `line` and ends `below`, before any blank line.
/// With no such end, it is only a mention.
pub(crate) fn opens_comment_within(line: &str, below: &str) -> bool {
    line.rsplit_once("<!--").is_some_and(|(before, after)| {
        let is_open =
            before.matches('`').count() % 2 == 0 && !after.contains("-->") && !after.starts_with('>');
        let paragraph = lines(below).map(|line| line.text).take_while(|text| !text.trim().is_empty());
        is_open && paragraph.take_while(|text| !text.contains("<!--")).any(|text| text.contains("-->"))
    })
}

/// The lines after any front matter.
pub(crate) fn body(source: &str) -> impl Iterator<Item = Line<'_>> {
    let mut rest = lines(source).map(|line| line.text.trim_end());
    let closers: &[&str] = match (rest.next(), rest.clone().next()) {
        // A rule at the top of a file is followed by a blank line; front matter is not.
        (_, None | Some("")) => &[],
        (Some("---"), _) => &["---", "..."],
        (Some("+++"), _) => &["+++"],
        _ => &[],
    };
    let closed_at = if closers.is_empty() { None } else { rest.position(|text| closers.contains(&text)) };
    lines(source).skip(closed_at.map_or(0, |position| position + 2))
}

/// The level and text of a `#` heading.
pub(crate) fn heading(line: &str) -> Option<(usize, &str)> {
    let after = line.trim_start_matches('#');
    let level = line.len() - after.len();
    if !(1..=6).contains(&level) || after.starts_with(|next: char| !next.is_whitespace()) {
        return None;
    }
    let unclosed = after.trim_end().trim_end_matches('#');
    Some((level, if unclosed.ends_with(char::is_whitespace) { unclosed.trim() } else { after.trim() }))
}

/// Whether the line would make a heading of a paragraph above it.
pub(crate) fn is_underline(line: &str) -> bool {
    let run = line.trim_end();
    run.len() >= 2 && ['=', '-'].iter().any(|&symbol| run.chars().all(|next| next == symbol))
}

/// The first `#` heading of a document, and the paragraph after it (or the first one, if it has no such
/// heading) as one line.
pub fn title_and_description(source: &str) -> (Option<String>, String) {
    let mut hiding: Option<Hiding> = None;
    let visible: Vec<&str> = body(source)
        .map(|line| {
            let mut at = Cursor::new(line.text);
            at.skip_space();
            let was_hidden = hiding.is_some();
            hiding = match hiding {
                Some(block) => (!block.is_closed_by(at)).then_some(block),
                None => Hiding::opened_by(at),
            };
            if was_hidden || hiding.is_some() || at.rest.starts_with("<!--") {
                ""
            } else {
                at.rest.trim_end()
            }
        })
        .collect();
    let title = visible.iter().enumerate().find_map(|(index, line)| match heading(line) {
        Some((1, text)) if !text.is_empty() => Some((index + 1, text.to_owned())),
        _ => None,
    });
    let is_prose = |line: &str| !line.is_empty() && heading(line).is_none() && !is_underline(line);
    let after_title = visible[title.as_ref().map_or(0, |(next, _)| *next)..].iter().copied();
    let paragraph: Vec<_> =
        after_title.skip_while(|line| !is_prose(line)).take_while(|line| is_prose(line)).collect();
    (title.map(|(_, text)| text), paragraph.join(" "))
}
