//! Checking what a caller sent, and finding what it names.

use octodeck_core::{State, Terminal};

use crate::error::{Error, Kind, Result};
use crate::words::refusals;

const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_NAME_CHARS: usize = 200;

/// The trimmed text, if it is neither blank nor too long. `what` names it in the refusal.
pub(super) fn checked_text(text: &str, what: &str) -> Result<String> {
    let text = text.trim();
    if text.is_empty() {
        return Err(Error::new(Kind::BadInput, "blank_message", format!("The {what} is blank"))
            .hint("Write something"));
    }
    if text.len() > MAX_TEXT_BYTES {
        let error = Error::new(Kind::TooLarge, "message_too_large", format!("The {what} is over 64 KiB"));
        return Err(error.hint("Put it in a file, and send the file's path"));
    }
    Ok(text.to_owned())
}

pub(super) fn checked_name(name: &str, field: &str) -> Result<String> {
    let name = name.trim();
    let is_one_line =
        !name.contains(char::is_control) && (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    if !is_one_line || matches!(name, "." | "..") {
        let error = Error::new(Kind::BadInput, "bad_name", format!("That cannot be a terminal's {field}"));
        return Err(error.hint(format!("Use one line of 1 to {MAX_NAME_CHARS} characters")));
    }
    Ok(name.to_owned())
}

pub(super) fn find_terminal<'a>(state: &'a State, id: &str) -> Result<&'a Terminal> {
    state.terminal_named(id).ok_or_else(|| refusals::no_terminal(id))
}
