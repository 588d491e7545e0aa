//! Turns what items mention into their needs. A mention that could never be met is only prose.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::annotations::leading_label;
use crate::checkbox::open_work_in;
use crate::checklist::{Item, Warning};
use crate::mentions::{Mention, mentions};

/// Of a longer range only the end counts, so that needs cannot grow with the square of the list.
const MAX_RANGE: usize = 50;

/// The items that go by each name, in order. Names are in lower case.
pub(crate) struct Names(HashMap<String, Vec<usize>>);

impl Names {
    pub(crate) fn of(items: &[Item]) -> Self {
        let mut names: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            for name in name(item).into_iter().chain(leading_label(&item.text)) {
                names.entry(name.to_lowercase()).or_default().push(index);
            }
        }
        Self(names)
    }

    /// The nearest one above `from`, or else the first.
    pub(crate) fn find(&self, name: &str, from: usize) -> Option<usize> {
        let holders = self.0.get(name).or_else(|| self.0.get(name.strip_prefix('#')?))?;
        Some(holders[holders.partition_point(|&holder| holder < from).saturating_sub(1)])
    }

    fn targets(&self, mention: &Mention, from: usize) -> Option<RangeInclusive<usize>> {
        let range = |first, last| Some(self.find(first, from)?..=self.find(last, from)?);
        let label = mention.label.as_str();
        let mut halves = label.match_indices('-').map(|(at, _)| (&label[..at], &label[at + 1..]));
        (mention.up_to.as_deref().and_then(|last| range(label, last)))
            .or_else(|| range(label, label))
            .or_else(|| halves.find_map(|(first, last)| range(first, last)))
    }
}

/// Its label, or a first word such as `TASK-001`, which proves to be one when another item names it.
fn name(item: &Item) -> Option<&str> {
    item.label.as_deref().or_else(|| {
        let word = item.text.split(' ').next()?.trim_matches(['*', '_', '[', ']', ':', '.']);
        let number = word.trim_start_matches(|next: char| next.is_ascii_uppercase() || next == '-');
        let is_number =
            !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        (is_number && number.len() < word.len()).then_some(word)
    })
}

pub(crate) fn add_mentioned_needs(items: &mut [Item], names: &Names, warnings: &[Warning]) {
    let strays = warnings.iter().filter_map(|warning| open_work_in(&warning.stray.as_ref()?.text));
    let stray_labels: HashMap<_, _> =
        strays.filter_map(leading_label).map(|label| (label.to_lowercase(), label)).collect();
    let (mut roots, mut is_optional) = (Vec::<usize>::new(), Vec::<bool>::new());
    for (index, item) in items.iter().enumerate() {
        roots.push(item.parent.map_or(index, |parent| roots[parent]));
        is_optional.push(item.optional || item.parent.is_some_and(|parent| is_optional[parent]));
    }
    let mut last_below: Vec<usize> = (0..items.len()).collect();
    for (index, item) in items.iter().enumerate().rev() {
        if let Some(parent) = item.parent {
            last_below[parent] = last_below[parent].max(last_below[index]);
        }
    }
    let holds = |outer: usize, inner: usize| {
        roots[outer] == roots[inner] && (outer..=last_below[outer]).contains(&inner)
    };
    for index in 0..items.len() {
        let mut found = mentions(&items[index].text);
        found.extend(mentions(&items[index].notes));
        let mut known: HashSet<_> = items[index].needs.iter().map(|need| need.to_lowercase()).collect();
        for mention in found {
            let Some(range) = names.targets(&mention, index) else {
                // That need is met once the line is mended and done.
                let stray = stray_labels.get(&mention.label).filter(|_| known.insert(mention.label.clone()));
                items[index].needs.extend(stray.map(|label| (*label).to_owned()));
                continue;
            };
            for target in (*range.start()).max(range.end().saturating_sub(MAX_RANGE))..=*range.end() {
                let is_prose = (target > index && !mention.is_field)
                    || is_optional[target]
                    || holds(target, index)
                    || holds(index, target);
                let Some(label) = name(&items[target]).filter(|_| !is_prose).map(str::to_owned) else {
                    continue;
                };
                if !known.insert(label.to_lowercase()) {
                    continue;
                }
                items[target].label.get_or_insert_with(|| label.clone());
                items[index].needs.push(label);
                // Its siblings may have to come before that later item, so they cannot all wait with it.
                if target > index && roots[target] != roots[index] && items[index].label.is_some() {
                    crate::steps::split_parents(items, index);
                }
            }
        }
    }
}
