//! What `run --dry-run` shows.

use octodeck_api::{Job, Turn};

use crate::output::table;

const MAX_TEXT_CHARS: usize = 60;

pub(super) fn print(job: &Job) {
    if job.order.is_empty() {
        return say!("The list has no open items.");
    }
    say!("{}", render(&job.order));
    say!("\nNothing was started. Items of one round may run together; those with none would not start.");
}

pub(crate) fn render(order: &[Turn]) -> String {
    table(["ROUND", "LINE", "ITEM", "WHY"], order.iter().map(row))
}

fn row(turn: &Turn) -> [String; 4] {
    let text = match turn.text.char_indices().nth(MAX_TEXT_CHARS) {
        Some((end, _)) => format!("{}…", &turn.text[..end]),
        None => turn.text.clone(),
    };
    let why = match (&turn.reason, turn.for_person) {
        (Some(reason), true) => format!("a person does it; {reason}"),
        (None, true) => "a person does it".to_owned(),
        (reason, false) => reason.clone().unwrap_or_else(|| "it waits for no other item".to_owned()),
    };
    [turn.round.map_or_else(|| "-".to_owned(), |round| round.to_string()), turn.line.to_string(), text, why]
}
