//! Deleting an item with its notes and sub-items, and putting it back in a list that may have changed.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::checklist::{Checklist, Item, lineage};
use crate::edit::{EditError, Edited, splice};
use crate::hash::fingerprint;
use crate::lines::{end_line, line_ending, lines};
use crate::rearrange::reindent;

/// How many siblings on each side can show a deleted item its place.
const MAX_SIBLINGS: usize = 8;

/// What a delete took out, and enough about its place to put it back. Indices are those before the delete.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Removal {
    /// Of the removed items, in order.
    pub indices: Vec<usize>,
    /// Each removed block, with its offset in the text that was left.
    blocks: Vec<(usize, String)>,
    /// A hash of the text that was left, whatever its marks.
    left: u64,
    indent: String,
    /// With the indent that the item had beyond its parent's.
    parent: Option<(usize, String)>,
    /// Those in its section, the nearest first.
    siblings: Vec<usize>,
    /// Level and text, the nearest first.
    headings: Vec<(usize, String)>,
    /// The last line above it that was not blank.
    line_above: String,
}

impl Removal {
    /// The items that [`Checklist::restore`] asks after.
    pub fn landmarks(&self) -> impl Iterator<Item = usize> + '_ {
        self.parent.iter().map(|(parent, _)| *parent).chain(self.siblings.iter().copied())
    }
}

/// Where to try a deleted item, with which indent, and the parent that it must then have.
struct Spot {
    offset: usize,
    indent: String,
    parent: Option<usize>,
}

impl Checklist {
    pub fn delete(&self, index: usize) -> Result<(Edited, Removal), EditError> {
        let (in_family, blocks) = self.family(index)?;
        let source = splice(&self.source, blocks.iter().map(|block| (block.clone(), "")).collect());
        let (indices, others): (Vec<_>, Vec<_>) = (0..self.items.len()).partition(|&other| in_family[other]);
        let (item, mut removed) = (&self.items[index], 0);
        let blocks = blocks.into_iter().map(|block| {
            removed += block.len();
            (block.end - removed, self.source[block].to_owned())
        });
        let indent = self.indent_of(item);
        let step_from =
            |parent: usize| indent.strip_prefix(self.indent_of(&self.items[parent])).unwrap_or("  ");
        let above = self.source[..item.place.block.start].trim_end();
        let edited = self.checked(source, others.into_iter().map(Some).collect(), None)?;
        let removal = Removal {
            indices,
            blocks: blocks.collect(),
            left: edited.checklist.unmarked_hash(),
            indent: indent.to_owned(),
            parent: item.parent.map(|parent| (parent, step_from(parent).to_owned())),
            siblings: self.nearest_siblings(index),
            headings: self.path_of(item.heading),
            line_above: above.rsplit(['\n', '\r']).next().unwrap_or_default().to_owned(),
        };
        Ok((edited, removal))
    }

    /// Puts a deleted item back under its parent, or else in its section, beside the nearest sibling that
    /// is still there. `find` gives the present index of each of the removal's landmarks.
    pub fn restore(
        &self,
        removal: &Removal,
        find: impl Fn(usize) -> Option<usize>,
    ) -> Result<Edited, EditError> {
        if self.unmarked_hash() == removal.left {
            return Ok(self.with_blocks(&removal.blocks, removal)?.0);
        }
        let text: String = removal.blocks.iter().map(|(_, text)| text.as_str()).collect();
        let fits = |spot: Spot| {
            let blocks = [(spot.offset, reindent(&text, &removal.indent, &spot.indent))];
            let (edited, ranges) = self.with_blocks(&blocks, removal).ok()?;
            let restored = edited.checklist.items.iter().zip(&edited.origins);
            let restored: Vec<_> =
                restored.filter(|(_, origin)| origin.is_none()).map(|(item, _)| item).collect();
            let takes_nothing = restored.iter().all(|item| item.place.block.end <= ranges[0].end);
            // A parent that only its number gives is as the author sees it.
            let has_parent = restored[0].parent == spot.parent || spot.indent.is_empty();
            (takes_nothing && has_parent).then_some(edited)
        };
        if let Some(edited) = self.spots(removal, find).into_iter().find_map(fits) {
            return Ok(edited);
        }
        // Its section is gone, and comes back with it.
        let ending = line_ending(&self.source);
        let heading = removal
            .headings
            .first()
            .map(|(level, title)| format!("{ending}{} {title}{ending}{ending}", "#".repeat(*level)));
        let text = heading.unwrap_or_default() + &reindent(&text, &removal.indent, "");
        Ok(self.with_blocks(&[(self.source.len(), text)], removal)?.0)
    }

    /// The best first.
    fn spots(&self, removal: &Removal, find: impl Fn(usize) -> Option<usize>) -> Vec<Spot> {
        let find = |old: usize| find(old).filter(|&index| index < self.items.len());
        let beside_siblings = |belongs: &dyn Fn(&Item) -> bool| -> Vec<Spot> {
            let siblings = removal.siblings.iter().filter_map(|&old| Some((old, find(old)?)));
            let spot = |(old, index): (usize, usize)| {
                let sibling = &self.items[index];
                let is_above = old < removal.indices[0];
                let offset = if is_above { self.family_end(index) } else { sibling.place.block.start };
                Spot { offset, indent: self.indent_of(sibling).to_owned(), parent: sibling.parent }
            };
            siblings.filter(|&(_, index)| belongs(&self.items[index])).map(spot).collect()
        };
        let mut spots = Vec::new();
        if let Some((old, step)) = &removal.parent
            && let Some(parent) = find(*old)
        {
            spots = beside_siblings(&|sibling| sibling.parent == Some(parent));
            let indent = [self.indent_of(&self.items[parent]), step].concat();
            spots.push(Spot { offset: self.items[parent].place.block.end, indent, parent: Some(parent) });
        }
        let Some(section) = self.section_like(&removal.headings) else {
            // The heading was renamed, or its items were moved.
            spots.extend(beside_siblings(&|sibling| sibling.parent.is_none()));
            return spots;
        };
        spots.extend(beside_siblings(&|sibling| sibling.parent.is_none() && sibling.heading == section));

        let body = self.body_of(section);
        let mut body_lines = lines(&self.source[body.clone()]);
        let after_line_above = body_lines.find(|line| line.text.trim_end() == removal.line_above);
        let last_item = self.items.iter().rposition(|item| item.heading == section && item.parent.is_none());
        let offsets = [
            after_line_above.map(|line| self.past_blank_line(body.start + line.end)),
            last_item.map(|index| self.family_end(index)),
            section.map(|_| self.past_blank_line(body.start)),
            Some(body.end),
        ];
        let indents = [removal.indent.as_str(), ""];
        let indents = &indents[usize::from(removal.parent.is_some())..];
        for offset in offsets.into_iter().flatten() {
            spots.extend(indents.iter().map(|&indent| Spot {
                offset,
                indent: indent.to_owned(),
                parent: None,
            }));
        }
        spots
    }

    /// Inserts text that holds the removed items, and returns where each block of it now is.
    fn with_blocks(
        &self,
        blocks: &[(usize, String)],
        removal: &Removal,
    ) -> Result<(Edited, Vec<Range<usize>>), EditError> {
        let ending = line_ending(&self.source);
        let (mut source, mut copied, mut ranges) = (String::new(), 0, Vec::new());
        for (offset, text) in blocks {
            source.push_str(&self.source[copied..*offset]);
            end_line(&mut source, ending);
            let start = source.len();
            source.push_str(text);
            if *offset < self.source.len() {
                end_line(&mut source, ending);
            }
            ranges.push(start..source.len());
            copied = *offset;
        }
        source.push_str(&self.source[copied..]);

        let is_restored = |item: &Item| {
            let block = ranges.partition_point(|range| range.end <= item.place.marker);
            ranges.get(block).is_some_and(|range| range.contains(&item.place.marker))
        };
        let trial = Checklist::from_text(source, self.encoding, self.syntax);
        let mut kept = 0..self.items.len();
        let origins: Vec<_> =
            trial.items.iter().map(|item| if is_restored(item) { None } else { kept.next() }).collect();
        if !kept.is_empty() || origins.len() != self.items.len() + removal.indices.len() {
            return Err(EditError::Disturbs);
        }
        Ok((self.checked(trial.source, origins, None)?, ranges))
    }

    fn unmarked_hash(&self) -> u64 {
        let mut bytes = self.source.clone().into_bytes();
        self.items.iter().for_each(|item| bytes[item.place.mark.clone()].fill(0));
        fingerprint(bytes)
    }

    fn nearest_siblings(&self, index: usize) -> Vec<usize> {
        let item = &self.items[index];
        let is_sibling = |&other: &usize| {
            (self.items[other].parent, self.items[other].heading) == (item.parent, item.heading)
        };
        let above = (0..index).rev().filter(is_sibling).take(MAX_SIBLINGS);
        let below = (index + 1..self.items.len()).filter(is_sibling).take(MAX_SIBLINGS);
        let mut siblings: Vec<_> = below.chain(above).collect();
        siblings.sort_by_key(|&other| {
            let (own, theirs) = (&item.place.block, &self.items[other].place.block);
            theirs.start.saturating_sub(own.end) + own.start.saturating_sub(theirs.end)
        });
        siblings
    }

    fn path_of(&self, heading: Option<usize>) -> Vec<(usize, String)> {
        let headings = lineage(&self.headings, heading).map(|index| &self.headings[index]);
        headings.map(|heading| (heading.level, heading.text.to_string())).collect()
    }

    /// The section with this path of headings, or else the only one with its title. `Some(None)` is the
    /// part above every heading.
    fn section_like(&self, path: &[(usize, String)]) -> Option<Option<usize>> {
        let Some((_, title)) = path.first() else { return Some(None) };
        let namesakes: Vec<_> =
            (0..self.headings.len()).filter(|&index| *self.headings[index].text == **title).collect();
        let exact = namesakes.iter().find(|&&index| self.path_of(Some(index)) == path);
        exact.or(namesakes.first().filter(|_| namesakes.len() == 1)).map(|&index| Some(index))
    }

    /// From a heading to the next one of any level.
    fn body_of(&self, section: Option<usize>) -> Range<usize> {
        let next = self.headings.get(section.map_or(0, |index| index + 1));
        let start = section.map_or(0, |index| self.headings[index].lines.end);
        start..next.map_or(self.source.len(), |next| next.lines.start)
    }

    fn past_blank_line(&self, offset: usize) -> usize {
        let blank = lines(&self.source[offset..]).next().filter(|line| line.text.trim().is_empty());
        offset + blank.map_or(0, |line| line.end)
    }

    fn family_end(&self, index: usize) -> usize {
        let last = self.family(index).ok().and_then(|(_, blocks)| blocks.last().cloned());
        last.map_or(self.source.len(), |block| block.end)
    }
}
