//! Printing. Text from files and agents never reaches the user's terminal as an escape sequence.

use std::fmt::Write as _;
use std::io::Write as _;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

/// `println!`, but control characters are made visible and a closed pipe is no panic.
macro_rules! say {
    ($($format:tt)*) => {
        $crate::output::write_line(&$crate::output::inert(&format!($($format)*)))
    };
}

/// The `--json` flag of the commands that print data.
#[derive(clap::Args, Clone, Copy)]
pub(crate) struct Format {
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

impl Format {
    /// Prints `value` as JSON if that was asked for, and otherwise as `for_people` does.
    pub(crate) fn print<T: Serialize + ?Sized>(
        self,
        value: &T,
        for_people: impl FnOnce(&T),
    ) -> anyhow::Result<()> {
        if !self.json {
            for_people(value);
            return Ok(());
        }
        write_line(&inert_json(&serde_json::to_string_pretty(value)?)?);
        Ok(())
    }
}

/// JSON escapes the C0 controls, but not DEL or the C1 ones.
pub(crate) fn inert_json(json: &str) -> anyhow::Result<String> {
    let mut escaped = String::new();
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => write!(escaped, "\\u{:04x}", u32::from(character))?,
            _ => escaped.push(character),
        }
    }
    Ok(escaped)
}

pub(crate) fn write_line(line: &str) {
    // The reader may have left, as `head` does.
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Asks on stderr, and gives the line that is typed. `None` at the end of the input.
pub(crate) fn ask(question: &str) -> std::io::Result<Option<String>> {
    eprint!("{question} ");
    let mut line = String::new();
    Ok((std::io::stdin().read_line(&mut line)? > 0).then(|| line.trim().to_owned()))
}

/// Replaces control characters, other than newline and tab, with pictures of them.
pub(crate) fn inert(text: &str) -> String {
    let picture = |character: char| match character {
        '\n' | '\t' => character,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(picture).collect()
}

/// The first line of `text`, cut to `max_chars`.
pub(crate) fn brief(text: &str, max_chars: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    match line.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line.to_owned(),
    }
}

/// Rows as lines, with their columns aligned.
pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = std::iter::once(heading.map(str::to_owned))
        .chain(rows)
        .map(|row| row.map(|cell| inert(&cell).replace(['\n', '\t'], " ")))
        .collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or_default());
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width())));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The name that a wire enum has in JSON.
pub(crate) fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_shown_and_not_obeyed() {
        assert_eq!(inert("a\x1b]0;x\x07\r\u{9b}b\n"), "a␛]0;x␇␍\u{fffd}b\n");
    }

    #[test]
    fn columns_align_by_display_width() {
        let rows = [["日本".to_owned(), "x".to_owned()], ["a".to_owned(), "y\nz".to_owned()]];
        assert_eq!(table(["A", "B"], rows), "A     B\n日本  x\na     y z");
    }
}
