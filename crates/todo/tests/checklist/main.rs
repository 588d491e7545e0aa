mod appending;
mod edits;
mod identity;
mod issues;
mod order;
mod properties;
mod reading;
mod restoring;
mod subjects;
mod wrapping;

use octodeck_todo::{Checklist, Syntax};

fn parse(text: &str) -> Checklist {
    Checklist::parse(text.as_bytes(), Syntax::Lenient).unwrap()
}

fn texts(list: &Checklist) -> Vec<&str> {
    list.items.iter().map(|item| item.text.as_str()).collect()
}
