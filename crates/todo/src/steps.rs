//! The order that a plan gives itself by its phases, checkpoints and waves.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use crate::annotations::{is_marked_parallel, leading_label};
use crate::checkbox::Mark;
use crate::checklist::{Divider, Heading, Item, Step};
use crate::dependencies::Names;

/// Before a number, each makes a heading one of a sequence.
const PHASE_WORDS: [&str; 14] = [
    "phase",
    "stage",
    "step",
    "milestone",
    "wave",
    "sprint",
    "part",
    "task",
    "fase",
    "etapa",
    "阶段",
    "階段",
    "フェーズ",
    "第",
];
/// A file may speak of waves before it lists them.
const MAX_WAVE_TRIES: usize = 8;

/// `checkpoints` are the lines, outside items and headings, that announce one.
pub(crate) fn assign(
    items: &mut [Item],
    headings: &[Heading],
    checkpoints: &[usize],
    names: &Names,
    source: &str,
) {
    let waves = waves(source, names, items.len());
    split_for_parallel_sub_items(items);
    split_items_in_progress(items);
    (0..items.len()).filter(|&index| waves[index].is_some()).for_each(|index| split_parents(items, index));

    let phases = headings.iter().filter(|heading| is_phase(&heading.text)).skip(1);
    let in_headings = headings.iter().filter(|heading| is_checkpoint(&heading.text)).map(|it| &it.line);
    let mut dividers: Vec<_> = phases.map(|heading| (heading.line, Divider::Heading)).collect();
    dividers.extend(checkpoints.iter().chain(in_headings).map(|&line| (line, Divider::Checkpoint)));
    dividers.sort_by_key(|(line, _)| *line);
    let mut dividers = dividers.into_iter().peekable();

    // Waves order the items between two dividers, so the two cannot contradict each other.
    let (mut part, mut divider, mut latest_wave, mut follows_checkpoint) = (0, Divider::Wave, 0, false);
    let mut places: Vec<(usize, usize, Divider)> = Vec::new();
    for (item, wave) in items.iter().zip(waves) {
        if let Some(parent) = item.parent.filter(|&parent| !items[parent].is_group) {
            places.push(places[parent]);
            continue;
        }
        let is_one = is_checkpoint(&item.text);
        let written = std::iter::from_fn(|| dividers.next_if(|(line, _)| *line < item.line)).last();
        let crossed = (is_one || follows_checkpoint).then_some(Divider::Checkpoint);
        if let Some(crossed) = crossed.or(written.map(|(_, kind)| kind)) {
            (part, divider, latest_wave) = (part + 1, crossed, 0);
        }
        follows_checkpoint = is_one;
        latest_wave = latest_wave.max(wave.unwrap_or(0));
        places.push((part, wave.unwrap_or(latest_wave), divider));
    }
    number(items, &places);
}

/// Numbers the places that hold work, from 0. A group stands where the next such place does.
fn number(items: &mut [Item], places: &[(usize, usize, Divider)]) {
    let of_work = items.iter().zip(places).filter(|(item, _)| !item.is_group);
    let used: Vec<_> =
        BTreeSet::from_iter(of_work.map(|(_, &(part, wave, _))| (part, wave))).into_iter().collect();
    for (item, &(part, wave, divider)) in items.iter_mut().zip(places) {
        let number = used.partition_point(|&other| other < (part, wave));
        item.step = number.checked_sub(1).map(|before| Step {
            number,
            after: if used[before].0 == part { Divider::Wave } else { divider },
        });
    }
}

/// Makes groups of the items above `index`, so that it is given out by itself.
pub(crate) fn split_parents(items: &mut [Item], mut index: usize) {
    while let Some(parent) = items[index].parent.filter(|&parent| !items[parent].is_group) {
        (items[parent].is_group, index) = (true, parent);
    }
}

fn split_for_parallel_sub_items(items: &mut [Item]) {
    let mut is_last_marked = HashMap::new();
    for index in 0..items.len() {
        let Some(parent) = items[index].parent else { continue };
        let is_marked = is_marked_parallel(&items[index].text);
        if is_last_marked.insert(parent, is_marked) == Some(true) && is_marked {
            split_parents(items, index);
        }
    }
}

/// An item in progress starts only when named, so its sub-items go out by themselves.
fn split_items_in_progress(items: &mut [Item]) {
    for index in 0..items.len() {
        let Some(parent) = items[index].parent else { continue };
        let is_outermost = items[parent].parent.is_none_or(|outer| items[outer].is_group);
        items[parent].is_group |= is_outermost && items[parent].mark == Mark::InProgress;
    }
}

/// The wave of each item that Kiro's `{"waves": [{"tasks": ["1.1"]}]}` names.
fn waves(source: &str, names: &Names, count: usize) -> Vec<Option<usize>> {
    #[derive(Deserialize)]
    struct Wave {
        tasks: Vec<Value>,
    }
    let read = |after: &str| {
        let list = after.trim_start().strip_prefix(':')?;
        Vec::<Wave>::deserialize(&mut serde_json::Deserializer::from_str(list)).ok()
    };
    let mut keys = source.match_indices("\"waves\"").take(MAX_WAVE_TRIES);
    let listed = keys.find_map(|(at, key)| read(&source[at + key.len()..])).unwrap_or_default();
    let mut waves = vec![None; count];
    for (number, wave) in listed.iter().enumerate() {
        for task in &wave.tasks {
            let name = task.as_str().map_or_else(|| task.to_string(), str::to_lowercase);
            if let Some(index) = names.find(name.trim_end_matches('.'), 0) {
                waves[index] = Some(number);
            }
        }
    }
    waves
}

fn without_decoration(text: &str) -> &str {
    text.trim_start_matches(|next: char| !next.is_alphanumeric())
}

/// As in "Phase 2: Routes", "Step B" and "2. Routes", but not "2025 plans", "3 bugs" or "1.2.0".
fn is_phase(heading: &str) -> bool {
    let heading = without_decoration(heading);
    let lower = heading.to_lowercase();
    if let Some(rest) = PHASE_WORDS.iter().find_map(|word| lower.strip_prefix(word)) {
        let name = without_decoration(rest).split(|next: char| !next.is_alphanumeric()).next().unwrap_or("");
        let is_lettered = rest.starts_with(' ')
            && (name.len() == 1 || ["ii", "iii", "iv", "vi", "one", "two", "three", "four"].contains(&name));
        return is_lettered
            || name.starts_with(|next: char| next.is_numeric() || "一二三四五六七八九十".contains(next));
    }
    let title = heading.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
    let number = &heading[..heading.len() - title.len()];
    let is_short = number.split('.').all(|digits| digits.len() <= 2);
    let is_set_off = number.ends_with('.') || title.starts_with([')', ':', '、']);
    let is_titled = title.starts_with(' ')
        && title.trim_start().starts_with(|next: char| next.is_alphabetic() && !next.is_lowercase());
    !number.is_empty() && is_short && (is_set_off || is_titled)
}

/// As in "**Checkpoint**: it builds" and "6. Final checkpoint - tests pass", but not "Checkpoint the log".
pub(crate) fn is_checkpoint(text: &str) -> bool {
    let text = leading_label(text).and(text.split_once(' ')).map_or(text, |(_, rest)| rest);
    let text = without_decoration(text);
    let start = text[..text.char_indices().nth(40).map_or(text.len(), |(end, _)| end)].to_ascii_lowercase();
    let start = ["final ", "最终", "最終"].iter().find_map(|word| start.strip_prefix(word)).unwrap_or(&start);
    let rest = ["checkpoint", "检查点", "チェックポイント"].iter().find_map(|word| start.strip_prefix(word));
    rest.is_some_and(|rest| {
        let after =
            rest.trim_start_matches(|next: char| matches!(next, ' ' | '*' | '_') || next.is_ascii_digit());
        after.is_empty() || after.starts_with([':', '：', '–', '—', '(']) || after.starts_with("- ")
    })
}
