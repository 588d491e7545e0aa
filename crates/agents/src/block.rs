//! The `<current_todos>` block: a terminal's items, then its plan.

use octodeck_api::Role;
use serde::{Deserialize, Serialize};

use crate::Plan;
use crate::plan::Checkbox;

const TAG: &str = "current_todos";
/// Claude Code and Codex cut what a hook returns at 10,000 characters, so the block stays under 9,000.
/// The difference is for the tags and the last line.
const BUDGET: usize = 8_800;
/// One long line must not push out all the others.
const MAX_LINE_CHARS: usize = 1_000;
const MAX_OWN_ITEM_CHARS: usize = 3_000;

/// What the daemon tells a terminal's hooks and tools.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub terminal_id: String,
    pub role: Role,
    /// A worker's item with its sub-items, a coordinator's items, or else the tentacle's.
    pub items: Vec<ListedItem>,
    /// `todo_max_chars`; 0 is unlimited.
    pub plan_limit: usize,
    /// `inject_current_todos`.
    pub inject: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ListedItem {
    pub mark: Mark,
    pub text: String,
    /// 0 for an outermost item.
    pub depth: usize,
    /// The item that this terminal's run is for.
    pub own: bool,
    /// Who has the item and how far they are, such as `api-swarm-2: review`.
    pub worker: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    #[default]
    Open,
    InProgress,
    Done,
}

impl Mark {
    pub(crate) fn boxed(self) -> &'static str {
        match self {
            Self::Open => "[ ]",
            Self::InProgress => "[~]",
            Self::Done => "[x]",
        }
    }
}

/// When not everything fits, earlier kinds of line are kept first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Own,
    OpenStep,
    OpenItem,
    Note,
    Done,
}

/// The block, or nothing if it would have no lines.
pub(crate) fn render(items: &[ListedItem], plan: &Plan) -> String {
    let steps = plan.text().lines().filter(|line| !line.trim().is_empty()).map(plan_line);
    let lines: Vec<_> = items.iter().map(item_line).chain(steps).collect();
    if lines.is_empty() {
        return String::new();
    }
    let kept = choose(&lines);
    let mut body: String = lines
        .iter()
        .zip(&kept)
        .filter(|(_, kept)| **kept)
        .map(|((_, line), _)| format!("{line}\n"))
        .collect();
    let left_out = |kept: &[bool]| kept.iter().filter(|kept| !**kept).count();
    let (items_kept, steps_kept) = kept.split_at(items.len());
    match (left_out(items_kept), left_out(steps_kept)) {
        (0, 0) => {}
        (0, steps) => body += &format!("({steps} more lines: todo__read has them)\n"),
        (items, 0) => body += &format!("({items} more items: todo.md has them)\n"),
        (items, steps) => {
            body += &format!("({steps} more lines: todo__read has them; {items} more items in todo.md)\n")
        }
    }
    wrap(&body)
}

pub(crate) fn wrap(body: &str) -> String {
    format!("<{TAG}>\n{body}</{TAG}>")
}

fn choose(lines: &[(Rank, String)]) -> Vec<bool> {
    let mut order: Vec<usize> = (0..lines.len()).collect();
    order.sort_by_key(|&index| lines[index].0);
    let mut kept = vec![false; lines.len()];
    let mut used = 0;
    for index in order {
        // The agents measure as JavaScript does, where an emoji counts twice.
        used += lines[index].1.encode_utf16().count() + 1;
        if used > BUDGET {
            break;
        }
        kept[index] = true;
    }
    kept
}

fn item_line(item: &ListedItem) -> (Rank, String) {
    let (rank, limit, suffix) = match (&item.worker, item.mark) {
        _ if item.own => (Rank::Own, MAX_OWN_ITEM_CHARS, " (yours)".to_owned()),
        (Some(worker), _) => (Rank::Own, MAX_LINE_CHARS / 2, format!(" ({})", tame(worker, 200))),
        (None, Mark::Done) => (Rank::Done, MAX_LINE_CHARS, String::new()),
        (None, _) => (Rank::OpenItem, MAX_LINE_CHARS, String::new()),
    };
    let indent = "  ".repeat(item.depth.min(8));
    (rank, format!("{indent}{} {}{suffix}", item.mark.boxed(), tame(&item.text, limit)))
}

fn plan_line(line: &str) -> (Rank, String) {
    let (rank, line) = match Checkbox::parse(line) {
        Some(Checkbox { indent, mark, text, .. }) => (
            if mark == Mark::Done { Rank::Done } else { Rank::OpenStep },
            format!("{indent}{} {text}", mark.boxed()),
        ),
        None => (Rank::Note, line.to_owned()),
    };
    (rank, tame(&line, MAX_LINE_CHARS))
}

/// One bounded line with no control characters, which can neither open nor close the tag.
fn tame(text: &str, limit: usize) -> String {
    disarm(&clip(text, limit).replace(|c: char| c.is_control() && c != '\t', " "))
}

/// Escapes whatever looks like the block's own tags.
pub(crate) fn disarm(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = piece.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        let is_tag = name.get(..TAG.len()).is_some_and(|name| name.eq_ignore_ascii_case(TAG));
        safe += if is_tag { "&lt;" } else { "<" };
        safe += piece;
    }
    safe
}

/// The first `limit` characters, and an ellipsis if there were more.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
