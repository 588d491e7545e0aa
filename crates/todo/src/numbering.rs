//! Sub-items that their numbers show, as `1.2` under `1.`, where indentation does not.

use std::collections::HashMap;

use crate::annotations::leading_label;
use crate::checklist::{Heading, Item, StrayLine, Warning, lineage};

/// How far a number may jump ahead of its last sibling, as after deletions. `3.12` after `3.` is a version.
const MAX_STEP: u64 = 5;

/// The latest item with some number, and the highest number directly under it so far.
struct Numbered {
    index: usize,
    last_child: u64,
}

/// Makes `1.2` a sub-item of the nearest `1` above it in its section, unless either number is only prose.
pub(crate) fn adopt_by_number(items: &mut [Item], headings: &[Heading]) {
    let mut numbered: HashMap<&str, Numbered> = HashMap::new();
    let mut adoptions = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let Some(label) = leading_label(&item.text).or_else(|| bare_number(&item.text)) else { continue };
        let mut outer_labels = label.rmatch_indices('.').map(|(dot, _)| &label[..dot]);
        if let Some(outer_label) = outer_labels.find(|outer| numbered.contains_key(outer))
            && let Some(outer) = numbered.get_mut(outer_label)
        {
            let own = label[outer_label.len() + 1..].split('.').next();
            let number = own.and_then(|own| own.parse().ok()).unwrap_or(u64::MAX);
            let is_odd_one_out =
                reads_as_quantity(&item.text) && !reads_as_quantity(&items[outer.index].text);
            let max_step = if is_odd_one_out { 1 } else { MAX_STEP };
            let is_in_section = items[outer.index]
                .heading
                .is_none_or(|heading| lineage(headings, item.heading).any(|above| above == heading));
            if item.parent == Some(outer.index)
                || (is_in_section && number.saturating_sub(outer.last_child) <= max_step)
            {
                outer.last_child = outer.last_child.max(number);
                adoptions.push((index, outer.index, outer_label.to_owned()));
            }
        }
        numbered.insert(label, Numbered { index, last_child: 0 });
    }
    for (index, parent, outer_label) in adoptions {
        items[index].parent.get_or_insert(parent);
        // A bare number proves to be a label when there are items numbered under it.
        items[parent].label.get_or_insert(outer_label);
    }
}

/// Extends each stray line such as `- [-] 8.` over the items `8.1`, `8.2` that follow it.
pub(crate) fn extend_strays(warnings: &mut [Warning], items: &[Item]) {
    for StrayLine { text, end_line, .. } in warnings.iter_mut().filter_map(|warning| warning.stray.as_mut()) {
        let Some(label) = text.split_once(']').and_then(|(_, rest)| leading_label(rest.trim_start())) else {
            continue;
        };
        let first = items.partition_point(|item| item.line <= *end_line);
        let is_under = |item: &&Item| {
            let rest = leading_label(&item.text).and_then(|own| own.strip_prefix(label));
            rest.is_some_and(|rest| rest.starts_with('.'))
                || item.parent.is_some_and(|parent| parent >= first)
        };
        *end_line = items[first..].iter().take_while(is_under).last().map_or(*end_line, |last| last.line);
    }
}

fn bare_number(text: &str) -> Option<&str> {
    let (word, _) = text.split_once(' ')?;
    (word.bytes().all(|byte| byte.is_ascii_digit()) && !reads_as_quantity(text)).then_some(word)
}

/// As in "3 tests fail" and "2.5 hours".
fn reads_as_quantity(text: &str) -> bool {
    text.split_whitespace().nth(1).is_some_and(|word| word.starts_with(char::is_lowercase))
}
