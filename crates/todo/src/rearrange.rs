//! Moving an item together with its notes and sub-items.

use std::ops::Range;

use crate::checklist::Checklist;
use crate::edit::{EditError, Edited, splice};
use crate::lines::{end_line, lacks_final_break, line_ending, lines};

impl Checklist {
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
    pub(crate) fn family(&self, index: usize) -> Result<(Vec<bool>, Vec<Range<usize>>), EditError> {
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

pub(crate) fn reindent(block: &str, from: &str, to: &str) -> String {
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
