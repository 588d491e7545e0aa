//! Makes people's and programs' text safe to put in a prompt, which is passed as an argument,
//! pasted into terminals and shown in them.

/// Without control characters, but for line breaks and tabs.
pub(crate) fn plain(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}

pub(crate) fn line(text: &str) -> String {
    plain(text).replace('\n', " ")
}

/// The first `limit` bytes, and then `notice` if there was more.
pub(crate) fn head(text: &str, limit: usize, notice: &str) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}{notice}", &text[..text.floor_char_boundary(limit)])
}

/// The last `limit` bytes: the end of a program's output is where it says what failed.
pub(crate) fn tail(text: &str, limit: usize) -> String {
    match text.len().saturating_sub(limit) {
        0 => text.to_owned(),
        cut => format!("[earlier output left out]\n{}", &text[text.ceil_char_boundary(cut)..]),
    }
}

/// A code block that nothing inside it can close.
pub fn fenced(text: &str) -> String {
    let text = plain(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_matches('\n'))
}

/// One word of a shell command.
pub(crate) fn shell_word(word: &str) -> String {
    shlex::try_quote(&line(word)).expect("only NUL cannot be quoted, and `line` removes it").into_owned()
}

/// Those that are not empty, with a blank line between them.
pub(crate) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
