//! Lines that end in LF, CRLF or CR, and columns within them.

const TAB_STOP: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub start: usize,
    /// After the line break.
    pub end: usize,
    /// Without the line break.
    pub text: &'a str,
}

pub(crate) fn lines(source: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let (mut number, mut end) = (0, 0);
    std::iter::from_fn(move || {
        let start = end;
        let rest = source.get(start..).filter(|rest| !rest.is_empty())?;
        let length = rest.bytes().position(|byte| byte == b'\n' || byte == b'\r').unwrap_or(rest.len());
        let break_length = if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        number += 1;
        end = source.len().min(start + length + break_length);
        Some(Line { number, start, end, text: &rest[..length] })
    })
}

/// The line break that most of `text` uses.
pub fn line_ending(text: &str) -> &'static str {
    let crlf = text.matches("\r\n").count();
    let (lf, cr) = (text.matches('\n').count() - crlf, text.matches('\r').count() - crlf);
    if lf >= crlf.max(cr) {
        "\n"
    } else if crlf >= cr {
        "\r\n"
    } else {
        "\r"
    }
}

pub(crate) fn lacks_final_break(text: &str) -> bool {
    !text.is_empty() && !text.ends_with(['\n', '\r'])
}

pub(crate) fn end_line(text: &mut String, ending: &str) {
    if lacks_final_break(text) {
        text.push_str(ending);
    }
}

/// What is left of a line, and the column at which that starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub rest: &'a str,
    pub column: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(line: &'a str) -> Self {
        Self { rest: line, column: 0 }
    }

    /// Steps over one character, if `wanted` accepts it.
    pub(crate) fn eat(&mut self, wanted: impl FnOnce(char) -> bool) -> bool {
        let Some(next) = self.rest.chars().next().filter(|&next| wanted(next)) else { return false };
        self.rest = &self.rest[next.len_utf8()..];
        self.column += match next {
            '\t' => TAB_STOP - self.column % TAB_STOP,
            '\u{FEFF}' => 0,
            _ => 1,
        };
        true
    }

    /// Joining files with `cat` leaves byte order marks at the start of lines, so those count as space.
    pub(crate) fn skip_space(&mut self) {
        while self.eat(|next| next.is_whitespace() || next == '\u{FEFF}') {}
    }
}
