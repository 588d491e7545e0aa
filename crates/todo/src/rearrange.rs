//! Edits of an item together with its notes and sub-items: delete, restore and move.

use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use crate::edit::{EditError, Edited, splice};
use crate::encoding::Encoding;
use crate::hash::fingerprint;
use crate::lines::{lacks_final_break, line_ending, lines};
use crate::parse::{Checklist, Item};

/// What a delete took out, and enough about its place to put it back.
#[derive(Debug, Clone)]
pub struct Removal {
    /// The indices that the removed items had, in order.
    pub indices: Vec<usize>,
    /// Each removed block, with its offset in the text that was left.
    blocks: Vec<(usize, String)>,
    /// Of the text that was left, up to the last of those offsets.
    before: u64,
    /// Whether the next item followed with nothing in between.
    touched_next: bool,
    encoding: Encoding,
    /// Of the bytes that were left.
    left: u64,
}

impl Checklist {
    pub fn delete(&self, index: usize) -> Result<(Edited, Removal), EditError> {
        let (in_family, blocks) = self.family(index)?;
        let source = splice(&self.source, blocks.iter().map(|block| (block.clone(), "")).collect());
        let (indices, others): (Vec<_>, Vec<_>) = (0..self.items.len()).partition(|&other| in_family[other]);
        let touched_next =
            others.get(index).is_some_and(|&next| self.items[next].place.block.start == blocks[0].end);
        let (mut removed, mut offset) = (0, 0);
        let blocks = blocks
            .into_iter()
            .map(|block| {
                offset = block.start - removed;
                removed += block.len();
                (offset, self.source[block].to_owned())
            })
            .collect();
        let before = fingerprint(&source[..offset]);
        let edited = self.checked(source, others.into_iter().map(Some).collect(), None)?;
        let left = fingerprint(&edited.bytes);
        Ok((edited, Removal { indices, blocks, before, touched_next, encoding: self.encoding, left }))
    }

    /// Puts a deleted item back: exactly where it was if the text above is the same, and otherwise
    /// beside the items that were `previous` and `next` to it, given by their present indices.
    pub fn restore(
        &self,
        removal: &Removal,
        previous: Option<usize>,
        next: Option<usize>,
    ) -> Result<Edited, EditError> {
        // The item may have held the only bytes that kept the rest of the file from reading as UTF-8.
        if (removal.encoding, self.encoding) == (Encoding::Windows1252, Encoding::Utf8)
            && fingerprint(&self.source) == removal.left
        {
            let text = WINDOWS_1252.decode_without_bom_handling(self.source.as_bytes()).0.into_owned();
            let as_it_was_read = Checklist::from_text(text, removal.encoding, self.syntax);
            if as_it_was_read.items.len() == self.items.len() {
                return as_it_was_read.restore(removal, previous, next);
            }
        }
        let last_offset = removal.blocks.last().map_or(0, |(offset, _)| *offset);
        let mut blocks = removal.blocks.clone();
        if self.source.get(..last_offset).is_none_or(|above| fingerprint(above) != removal.before) {
            let after_previous =
                previous.and_then(|index| self.items.get(index)).map(|item| item.place.block.end);
            let before_next = next.and_then(|index| self.items.get(index)).map(|item| item.place.block.start);
            let offset = if removal.touched_next {
                before_next.or(after_previous)
            } else {
                after_previous.or(before_next)
            };
            blocks = vec![(
                offset.unwrap_or(self.source.len()),
                blocks.into_iter().map(|(_, text)| text).collect(),
            )];
        }

        let ending = line_ending(&self.source);
        let (mut source, mut copied, mut restored) = (String::new(), 0, Vec::new());
        for (offset, text) in &blocks {
            source.push_str(&self.source[copied..*offset]);
            end_line(&mut source, ending);
            restored.push(source.len()..source.len() + text.len());
            source.push_str(text);
            if *offset < self.source.len() {
                end_line(&mut source, ending);
            }
            copied = *offset;
        }
        source.push_str(&self.source[copied..]);

        let is_restored = |item: &Item| {
            let block = restored.partition_point(|block| block.end <= item.place.marker);
            restored.get(block).is_some_and(|block| block.contains(&item.place.marker))
        };
        let trial = Checklist::from_text(source, self.encoding, self.syntax);
        let mut kept = 0..self.items.len();
        let origins: Vec<_> =
            trial.items.iter().map(|item| if is_restored(item) { None } else { kept.next() }).collect();
        if !kept.is_empty() || origins.len() != self.items.len() + removal.indices.len() {
            return Err(EditError::Disturbs);
        }
        // What was left may have been all ASCII, which does not show its encoding.
        let was_legacy = removal.encoding == Encoding::Windows1252
            && self.encoding == Encoding::Utf8
            && self.source.is_ascii();
        let encoding = if was_legacy { removal.encoding } else { self.encoding };
        Self { encoding, ..self.clone() }.checked(trial.source, origins, None)
    }

    /// Moves an item before another, or after the last, and gives it that one's indent.
    pub fn move_before(&self, index: usize, before: Option<usize>) -> Result<Edited, EditError> {
        let (in_family, blocks) = self.family(index)?;
        let (neighbour, offset) = match before {
            Some(before) => (self.item(before)?, self.items[before].place.block.start),
            None => {
                // Of the blocks that end last, this finds the outermost.
                let last = self
                    .items
                    .iter()
                    .rev()
                    .max_by_key(|item| item.place.block.end)
                    .unwrap_or(&self.items[index]);
                (last, last.place.block.end)
            }
        };
        if before == Some(index) {
            return self.checked(self.source.clone(), self.same_order(), None);
        }
        if before.is_some_and(|before| in_family[before]) {
            return Err(EditError::IntoItself);
        }

        let ending = line_ending(&self.source);
        let mut source = self.source.clone();
        let was_unended = lacks_final_break(&source);
        end_line(&mut source, ending);
        let widen = |offset: usize| if offset == self.source.len() { source.len() } else { offset };
        let blocks: Vec<_> = blocks.iter().map(|block| block.start..widen(block.end)).collect();
        let (from, to) = (self.indent_of(&self.items[index]), self.indent_of(neighbour));
        let moved: String = blocks.iter().map(|block| reindent(&source[block.clone()], from, to)).collect();
        let mut splices: Vec<_> = blocks.into_iter().map(|block| (block, "")).collect();
        splices.push((widen(offset)..widen(offset), &moved));
        let mut source = splice(&source, splices);
        if was_unended && let Some(last) = lines(&source).last() {
            source.truncate(last.start + last.text.len());
        }

        let mut origins = self.same_order();
        let split = before.unwrap_or(self.items.len());
        origins.sort_by_key(|origin| {
            origin.map(|old| if in_family[old] { 1 } else { 2 * usize::from(old >= split) })
        });
        self.checked(source, origins, None)
    }

    /// Which items are `index` or below it, and their blocks. Sub-items by label have blocks of their own.
    fn family(&self, index: usize) -> Result<(Vec<bool>, Vec<Range<usize>>), EditError> {
        self.item(index)?;
        let mut in_family = vec![false; self.items.len()];
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for (other, item) in self.items.iter().enumerate().skip(index) {
            in_family[other] = other == index || item.parent.is_some_and(|parent| in_family[parent]);
            if in_family[other] && blocks.last().is_none_or(|last| last.end <= item.place.block.start) {
                blocks.push(item.place.block.clone());
            }
        }
        Ok((in_family, blocks))
    }
}

fn end_line(text: &mut String, ending: &str) {
    if lacks_final_break(text) {
        text.push_str(ending);
    }
}

fn reindent(block: &str, from: &str, to: &str) -> String {
    if from == to {
        return block.to_owned();
    }
    let mut result = String::new();
    for line in lines(block) {
        let whole = &block[line.start..line.end];
        match whole.strip_prefix(from) {
            _ if from.starts_with(line.text.trim_end()) => {
                result.extend([to.trim_end(), &whole[line.text.len()..]])
            }
            Some(rest) => result.extend([to, rest]),
            // Tabs here and spaces there: it stays under the item, at the least indent that does so.
            None => result.extend([to, "  ", whole.trim_start_matches([' ', '\t', '>'])]),
        }
    }
    result
}
