//! Settings from `OCTODECK_<KEY>` variables, and from Octogent's names for some of them.

use toml::{Table, Value};

use super::layer::{Layer, Source, in_plain_words};
use crate::{Error, Result};

/// Turns a variable's text into a value. Text that does not fit stays text, and is refused by its key.
type Reading = fn(&str) -> Value;

const KEYS: [(&str, Reading); 23] = [
    ("agent", text),
    ("reviewer", text),
    ("fallback_agent", text),
    ("setup", text),
    ("check", text),
    ("check_parallel", number),
    ("check_timeout_minutes", number),
    ("max_children", number),
    ("permissions", text),
    ("sandbox", switch),
    ("land", text),
    ("max_terminals", number),
    ("max_attempts", number),
    ("max_tokens_per_run", number),
    ("stall_minutes", number),
    ("todo_syntax", text),
    ("todo_max_chars", number),
    ("inject_current_todos", switch),
    ("tentacles_dir", text),
    ("runner", text),
    ("port", number),
    ("no_open", switch),
    ("keep_days", number),
];

/// Each counts only while our own variable for its key is unset.
const OCTOGENT_NAMES: [(&str, &str); 3] = [
    ("port", "OCTOGENT_API_PORT"),
    ("no_open", "OCTOGENT_NO_OPEN"),
    ("max_terminals", "OCTOGENT_MAX_TERMINAL_SESSIONS"),
];

/// These say where a daemon listens, how it reads lists and what it keeps, so they are settled when it starts.
const DAEMONS_KEYS: [&str; 5] = ["port", "no_open", "tentacles_dir", "todo_syntax", "keep_days"];

fn variable_of(key: &str) -> String {
    format!("OCTODECK_{}", key.to_uppercase())
}

pub(super) fn work_variables() -> Vec<String> {
    let ours = KEYS.map(|(key, _)| (key, variable_of(key)));
    let all = ours.into_iter().chain(OCTOGENT_NAMES.map(|(key, name)| (key, name.to_owned())));
    all.filter(|(key, _)| !DAEMONS_KEYS.contains(key)).map(|(_, name)| name).collect()
}

/// One layer for each variable that is set and not empty.
pub(super) fn layers(variable: impl Fn(&str) -> Option<String>) -> Result<Vec<Layer>> {
    let lookup = |name: String| variable(&name).filter(|value| !value.is_empty()).map(|value| (name, value));
    let mut layers = Vec::new();
    for (key, reading) in KEYS {
        let octogent_name = OCTOGENT_NAMES.iter().find(|(named, _)| *named == key);
        let found = lookup(variable_of(key)).or_else(|| lookup(octogent_name?.1.to_owned()));
        let Some((name, value)) = found else { continue };
        match Table::from_iter([(key.to_owned(), reading(&value))]).try_into() {
            Ok(keys) => layers.push(Layer { keys, source: Source::Variable(name) }),
            Err(fault) => return Err(Error::Variable { name, message: in_plain_words(fault.message()) }),
        }
    }
    Ok(layers)
}

fn text(value: &str) -> Value {
    Value::String(value.to_owned())
}

fn number(value: &str) -> Value {
    let digits = value.trim();
    digits.parse().map(Value::Integer).or_else(|_| digits.parse().map(Value::Float)).unwrap_or(text(value))
}

fn switch(value: &str) -> Value {
    match value.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Value::Boolean(true),
        "0" | "false" | "no" | "off" => Value::Boolean(false),
        _ => text(value),
    }
}
