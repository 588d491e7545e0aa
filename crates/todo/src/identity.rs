//! Which item of a new version of a list is which item of the last.
//!
//! Equal text decides first, with the surroundings to tell twins apart; then clear rewordings. What is
//! still unsure gets a new id. The ids of items that have gone are kept, and return with their text; so do
//! former wordings, and the ids of the last few versions as a whole.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::annotations::leading_label;
use crate::checklist::Item;
use crate::edit::Edited;
use crate::hash::{combine, fingerprint};
use crate::rewording::clear_pairs;

/// How many vanished items are kept beyond the longest that the list has been.
const SPARE_MEMORY: usize = 2_000;
/// How many earlier versions get exactly their ids back, as after a visit to other branches.
const MAX_VERSIONS: usize = 8;

/// The ids of one list's items.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identities {
    seed: u64,
    present: Vec<Known>,
    /// Items that have gone, and former wordings of any item. The latest first.
    vanished: Vec<Known>,
    longest: usize,
    /// The latest first.
    #[serde(default)]
    versions: Vec<Version>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Version {
    /// A hash of the items, whatever their marks.
    outline: u64,
    ids: Vec<u64>,
}

fn outline(items: &[Known]) -> u64 {
    items.iter().map(TWINS).fold(0, combine)
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Known {
    id: u64,
    text: String,
    done: bool,
    /// Hashes of: the text's first line; the heading and parents; the rest of the text and the notes; the
    /// nearest different texts on each side.
    wording: u64,
    place: u64,
    notes: u64,
    above: u64,
    below: u64,
}

type Key = fn(&Known) -> u64;

const TWINS: Key = |item| combine(combine(item.wording, item.place), item.notes);
const MARKED_TWINS: Key = |item| combine(TWINS(item), item.done.into());

/// From the most telling to the least. Each includes the text.
const SAME_TEXT: [Key; 8] = [
    |item| combine(TWINS(item), combine(item.above, item.below)),
    MARKED_TWINS,
    TWINS,
    |item| combine(TWINS(item), item.above),
    |item| combine(TWINS(item), item.below),
    |item| combine(item.wording, item.place),
    |item| combine(item.wording, item.notes),
    |item| item.wording,
];

impl Identities {
    /// `name` keeps the ids of different lists apart. A new id depends only on it and on the item's text,
    /// so a list that is read with no memory gets the ids that it was first given.
    pub fn new(name: &str) -> Self {
        Self { seed: fingerprint(name), ..Self::default() }
    }

    /// The ids of the items last given, in their order.
    pub fn ids(&self) -> impl Iterator<Item = String> + '_ {
        self.present.iter().map(|item| format!("{:016x}", item.id))
    }

    /// Follows a change made by someone else. Returns whether there is anything new to remember.
    pub fn follow(&mut self, items: &[Item]) -> bool {
        let new = describe(items);
        let is_same = |(old, new): (&Known, &Known)| MARKED_TWINS(old) == MARKED_TWINS(new);
        if self.present.len() == new.len() && self.present.iter().zip(&new).all(is_same) {
            return false;
        }
        if self.differs_only_in_marks(&new) {
            self.present.iter_mut().zip(new).for_each(|(old, new)| old.done = new.done);
        } else {
            let origins = self.origins(&new);
            self.adopt(new, &origins);
        }
        true
    }

    /// The ids of the items of another version, such as a commit's, which is not remembered.
    pub fn ids_in_copy(&self, items: &[Item]) -> Vec<String> {
        let mut new = describe(items);
        if self.differs_only_in_marks(&new) {
            return self.ids().collect();
        }
        let mut unmarked = self.clone();
        // Copies differ in what is ticked, so a mark says nothing about which twin is which.
        for item in unmarked.present.iter_mut().chain(&mut unmarked.vanished).chain(&mut new) {
            item.done = false;
        }
        let origins = unmarked.origins(&new);
        unmarked.adopt(new, &origins);
        unmarked.ids().collect()
    }

    /// The commonest change, which needs no matching: unless there are twins, whose marks tell them apart.
    fn differs_only_in_marks(&self, new: &[Known]) -> bool {
        let mut seen = HashSet::with_capacity(new.len());
        self.present.len() == new.len()
            && self
                .present
                .iter()
                .zip(new)
                .all(|(old, new)| TWINS(old) == TWINS(new) && seen.insert(TWINS(new)))
    }

    /// For each item, its position among the present items followed by the vanished ones.
    fn origins(&self, new: &[Known]) -> Vec<Option<usize>> {
        if let Some(origins) = self.origins_in_earlier_version(new) {
            return origins;
        }
        let mut matching = Matching::new(self, new);
        matching.by_text(true);
        matching.by_text(false);
        matching.by_key(true, TWINS, |old, new| old < new);
        matching.by_rewording();
        matching.origins
    }

    fn origins_in_earlier_version(&self, new: &[Known]) -> Option<Vec<Option<usize>>> {
        let wanted = outline(new);
        let version = self.versions.iter().find(|version| version.outline == wanted)?;
        let positions = self.positions();
        let origins: Vec<_> = version.ids.iter().map(|id| positions.get(id).copied()).collect();
        // An item was reworded since, and another has its old text: that one is meant.
        let wordings: HashSet<_> = self.present.iter().map(|item| item.wording).collect();
        let is_superseded = |(item, origin): (&Known, &Option<usize>)| {
            let holder = origin.and_then(|origin| self.present.get(origin));
            holder.is_some_and(|holder| holder.wording != item.wording) && wordings.contains(&item.wording)
        };
        (!new.iter().zip(&origins).any(is_superseded)).then_some(origins)
    }

    /// Where each id is first found among the present items followed by the vanished ones.
    fn positions(&self) -> HashMap<u64, usize> {
        let mut positions = HashMap::new();
        for (position, item) in self.present.iter().chain(&self.vanished).enumerate() {
            positions.entry(item.id).or_insert(position);
        }
        positions
    }

    /// Follows an edit of the version last given, for which nothing has to be inferred.
    /// New items take their ids from `returning`, as far as those have vanished and are remembered.
    pub fn follow_edit(&mut self, edited: &Edited, returning: &[String]) {
        let positions = self.positions();
        let mut returning = returning.iter().map(|id| {
            let position = *positions.get(&u64::from_str_radix(id, 16).ok()?)?;
            (position >= self.present.len()).then_some(position)
        });
        let origins: Vec<_> =
            edited.origins.iter().map(|origin| origin.or_else(|| returning.next()?)).collect();
        self.adopt(describe(&edited.checklist.items), &origins);
    }

    /// `origins` index the present items followed by the vanished ones.
    fn adopt(&mut self, mut new: Vec<Known>, origins: &[Option<usize>]) {
        let last = Version {
            outline: outline(&self.present),
            ids: self.present.iter().map(|item| item.id).collect(),
        };
        let outlines = [last.outline, outline(&new)];
        self.versions.retain(|version| !outlines.contains(&version.outline));
        if outlines[0] != outlines[1] {
            self.versions.insert(0, last);
            self.versions.truncate(MAX_VERSIONS);
        }

        let mut old: Vec<_> = self.present.drain(..).chain(self.vanished.drain(..)).collect();
        let mut used: HashSet<_> = old.iter().map(|item| item.id).collect();
        let mut tries: HashMap<u64, u64> = HashMap::new();
        for (item, origin) in new.iter_mut().zip(origins) {
            item.id = match origin.and_then(|origin| old.get(origin)) {
                Some(known) => known.id,
                None => loop {
                    let attempt = tries.entry(item.wording).or_default();
                    *attempt += 1;
                    let id = combine(combine(self.seed, item.wording), *attempt);
                    if used.insert(id) {
                        break id;
                    }
                },
            };
        }
        self.longest = self.longest.max(new.len());
        let mut known: HashSet<_> = new.iter().map(|item| (item.id, item.wording)).collect();
        old.retain(|item| known.insert((item.id, item.wording)));
        old.truncate(2 * self.longest + SPARE_MEMORY);
        self.vanished = old;
        self.present = new;
    }
}

fn describe(items: &[Item]) -> Vec<Known> {
    let mut known: Vec<Known> = Vec::with_capacity(items.len());
    for item in items {
        let (first_line, rest) = item.text.split_at(item.first_line_length);
        let wording = fingerprint(first_line);
        let place = match item.parent {
            Some(parent) => combine(known[parent].place, known[parent].wording),
            None => fingerprint(item.section.as_deref().unwrap_or("")),
        };
        let above =
            known.last().map_or(0, |last| if last.wording == wording { last.above } else { last.wording });
        let (text, notes) = (item.text.clone(), fingerprint([rest, &item.notes].concat()));
        known.push(Known { id: 0, text, done: item.is_done(), wording, place, notes, above, below: 0 });
    }
    for index in (1..known.len()).rev() {
        let Known { wording, below, .. } = known[index];
        known[index - 1].below = if known[index - 1].wording == wording { below } else { wording };
    }
    known
}

struct Matching<'a> {
    /// The present items, then the vanished ones.
    old: Vec<&'a Known>,
    present: usize,
    new: &'a [Known],
    /// Ids, since an item and its former wordings share one.
    taken: HashSet<u64>,
    origins: Vec<Option<usize>>,
}

/// Positions of unmatched old and new items that share a key.
type Group = (Vec<usize>, Vec<usize>);

impl<'a> Matching<'a> {
    fn new(identities: &'a Identities, new: &'a [Known]) -> Self {
        let old: Vec<_> = identities.present.iter().chain(&identities.vanished).collect();
        let (taken, origins) = (HashSet::new(), vec![None; new.len()]);
        Self { old, present: identities.present.len(), new, taken, origins }
    }

    fn pair(&mut self, old: usize, new: usize) {
        if self.taken.insert(self.old[old].id) {
            self.origins[new] = Some(old);
        }
    }

    fn is_taken(&self, old: usize) -> bool {
        self.taken.contains(&self.old[old].id)
    }

    fn groups(
        &self,
        present: bool,
        old_key: impl Fn(usize) -> Option<u64>,
        new_key: impl Fn(usize) -> Option<u64>,
    ) -> Vec<Group> {
        let pool = if present { 0..self.present } else { self.present..self.old.len() };
        let mut groups: HashMap<u64, Group> = HashMap::new();
        for (old, key) in pool.filter(|&old| !self.is_taken(old)).filter_map(|old| Some((old, old_key(old)?)))
        {
            groups.entry(key).or_default().0.push(old);
        }
        if groups.is_empty() {
            return Vec::new();
        }
        for new in (0..self.new.len()).filter(|&new| self.origins[new].is_none()) {
            if let Some(group) = new_key(new).and_then(|key| groups.get_mut(&key)) {
                group.1.push(new);
            }
        }
        let mut groups: Vec<_> = groups.into_values().filter(|(_, new)| !new.is_empty()).collect();
        // Of two wordings of one item that are both back, the later one always gets the id.
        groups.sort_unstable_by_key(|(old, _)| old[0]);
        groups
    }

    /// Pairs, in order, the items that share a key, where `is_sure` of how many there were and are.
    fn by_key(&mut self, present: bool, key: Key, is_sure: fn(usize, usize) -> bool) {
        for (old, new) in
            self.groups(present, |old| Some(key(self.old[old])), |new| Some(key(&self.new[new])))
        {
            if is_sure(old.len(), new.len()) {
                old.into_iter().zip(new).for_each(|(old, new)| self.pair(old, new));
            }
        }
    }

    fn by_text(&mut self, present: bool) {
        for key in SAME_TEXT {
            self.by_key(present, key, |old, new| old == new);
        }
    }

    fn by_rewording(&mut self) {
        // Inserting a task into a numbered list renumbers those after it.
        let unnumbered: Key = |item| match leading_label(&item.text).and(item.text.split_once(' ')) {
            Some((_, rest)) => fingerprint(rest),
            None => fingerprint(&item.text),
        };
        // A formatter changes emphasis, escapes, spacing and wrapping in any number of items at once.
        let unformatted: Key = |item| fingerprint(item.text.replace(['*', '_', '\\', ' ', '\t'], ""));
        for key in [unnumbered, unformatted] {
            self.by_key(true, key, |old, new| (old, new) == (1, 1));
        }

        for from_above in [true, false] {
            let old_anchors =
                anchors((0..self.present).map(|old| self.is_taken(old).then_some(old)), from_above);
            let kept = self.origins.iter().map(|origin| origin.filter(|&old| old < self.present));
            let new_anchors = anchors(kept, from_above);
            self.pair_alike(self.groups(true, |old| Some(old_anchors[old]), |new| Some(new_anchors[new])));
        }
        let label = |item: &Known| leading_label(&item.text).map(fingerprint);
        self.pair_alike(self.groups(true, |old| label(self.old[old]), |new| label(&self.new[new])));
    }

    fn pair_alike(&mut self, groups: Vec<Group>) {
        for (old, new) in groups {
            let old_texts: Vec<_> = old.iter().map(|&old| self.old[old].text.as_str()).collect();
            let new_texts: Vec<_> = new.iter().map(|&new| self.new[new].text.as_str()).collect();
            for (row, column) in clear_pairs(&old_texts, &new_texts) {
                // Equal texts that are still unmatched are twins that could not be told apart.
                if old_texts[row] != new_texts[column] {
                    self.pair(old[row], new[column]);
                }
            }
        }
    }
}

/// For each position, the nearest matched item above or below it, which names the gap that it is in.
fn anchors(matched: impl Iterator<Item = Option<usize>>, from_above: bool) -> Vec<u64> {
    let mut anchors: Vec<_> = matched.map(|old| old.map_or(0, |old| old as u64 + 1)).collect();
    let mut nearest = 0;
    let mut fill = |anchor: &mut u64| if *anchor == 0 { *anchor = nearest } else { nearest = *anchor };
    if from_above {
        anchors.iter_mut().for_each(&mut fill);
    } else {
        anchors.iter_mut().rev().for_each(&mut fill);
    }
    anchors
}
