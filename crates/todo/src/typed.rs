//! What a person typed or pasted, as lines for a checklist.

use octodeck_text::Encoding;

use crate::MAX_TEXT_CHARS;
use crate::checkbox::{self, Reading};
use crate::checklist::{Checklist, Syntax};
use crate::edit::EditError;
use crate::lines::lines;

const NOTE_INDENT: &str = "  ";

/// The lines of one new item with its notes, or of a pasted list.
pub(crate) fn new_lines(typed: &str, bullet: char, syntax: Syntax) -> Result<Vec<String>, EditError> {
    let (text, mut notes) = text_and_notes(typed)?;
    if let Some(pasted) = pasted_list(typed, bullet, syntax) {
        return Ok(pasted);
    }
    notes.insert(0, format!("{bullet} [ ] {text}"));
    // A blank line keeps the first note from reading as the rest of the text.
    if trial(&notes, syntax).items.first().is_some_and(|item| item.text != text) {
        notes.insert(1, String::new());
    }
    Ok(notes)
}

/// Splits typed text into an item's line and indented notes that can be nothing but notes.
pub(crate) fn text_and_notes(typed: &str) -> Result<(&str, Vec<String>), EditError> {
    let typed = typed.trim();
    match typed.chars().count() {
        length if length > MAX_TEXT_CHARS => return Err(EditError::TooLong(length)),
        _ if typed.contains('\0') => return Err(EditError::Nul),
        _ => {}
    }
    let mut typed_lines = lines(typed).map(|line| line.text.trim_end());
    let text = typed_lines.next().ok_or(EditError::Blank)?;
    let mut notes: Vec<_> =
        typed_lines.map(|line| format!("{NOTE_INDENT}{line}").trim_end().to_owned()).collect();

    let trial = trial(&[&["- [ ] item".to_owned()], &notes[..]].concat(), Syntax::Lenient);
    let flawed = trial.warnings.iter().map(|warning| warning.line);
    for line in trial.items.iter().skip(1).map(|item| item.line).chain(flawed) {
        if let Some(note) = line.checked_sub(2).and_then(|index| notes.get_mut(index)) {
            *note = note.replacen('[', "\\[", 1);
        }
    }
    notes.extend(trial.unclosed.map(|(block, _)| block.closer(NOTE_INDENT.len())));
    Ok((text, notes))
}

/// Text that starts with a checkbox or a bullet is a list already. Its outer entries get the file's bullet,
/// and a box if the first has none.
fn pasted_list(typed: &str, bullet: char, syntax: Syntax) -> Option<Vec<String>> {
    let typed_lines: Vec<_> =
        lines(typed.trim_end()).map(|line| line.text.trim_end()).skip_while(|line| line.is_empty()).collect();
    let first = typed_lines.first()?;
    let indent = &first[..first.len() - first.trim_start().len()];
    let needs_boxes = matches!(checkbox::read(first.trim_start()), Reading::Other);
    let adapt = |line: &&str| {
        let line = line.strip_prefix(indent).unwrap_or(line.trim_start());
        let rest = checkbox::list_marker(line).filter(|&length| length == 1).map(|_| line[1..].trim_start());
        match (rest, checkbox::read(line)) {
            (Some(rest), Reading::Item(_)) => format!("{bullet} {rest}"),
            (Some(rest), Reading::Other) if needs_boxes => format!("{bullet} [ ] {rest}"),
            _ => line.to_owned(),
        }
    };
    let mut pasted: Vec<_> = typed_lines.iter().map(adapt).collect();
    let trial = trial(&pasted, syntax);
    pasted.extend(trial.unclosed.map(|(block, _)| block.closer(NOTE_INDENT.len())));
    (trial.items.first()?.line == 1).then_some(pasted)
}

fn trial(lines: &[String], syntax: Syntax) -> Checklist {
    Checklist::from_text(lines.join("\n"), Encoding::Utf8, syntax)
}
