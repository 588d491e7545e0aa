//! Edits that add whole lines as they were written: a plan's draft, and the note on an item that is taken back.

use crate::checklist::{Checklist, Item};
use crate::edit::{EditError, Edited};
use crate::lines::{end_line, line_ending, lines};
use crate::parse::dedent;

impl Checklist {
    /// Adds markdown at the end of the file, or at the end of an item's own lines. It is safe to repeat.
    pub fn append(&self, text: &str, under: Option<usize>) -> Result<Edited, EditError> {
        if text.contains('\0') {
            return Err(EditError::Nul);
        }
        let parent = under.map(|index| self.item(index)).transpose()?;
        let (indent, ending) =
            (parent.map(|it| self.inner_indent(it)).unwrap_or_default(), line_ending(&self.source));
        let own_lines =
            lines(text.trim_end()).map(|line| line.text.trim_end()).skip_while(|line| line.is_empty());
        let text = dedent(&own_lines.collect::<Vec<_>>().join("\n"));
        let block: String =
            text.lines().map(|line| [[&indent, line].concat().trim_end(), ending].concat()).collect();

        let around = parent.map_or(0..self.source.len(), |parent| parent.place.block.clone());
        let mut source = self.source[..around.end].to_owned();
        end_line(&mut source, ending);
        let starts_line = |at: usize| at == 0 || source[..at].ends_with(['\n', '\r']);
        if source[around.start..].match_indices(&block).any(|(at, _)| starts_line(around.start + at)) {
            return self.set_done(&[], true);
        }
        if parent.is_none() && lines(&source).last().is_some_and(|last| !last.text.trim().is_empty()) {
            source.push_str(ending);
        }
        source.extend([&block, &self.source[around.end..]]);

        let added = Self::from_text(text, self.encoding, self.syntax).items.len();
        let position = self.items.partition_point(|item| item.place.marker < around.end);
        let mut origins = self.same_order();
        origins.splice(position..position, vec![None; added]);
        self.checked(source, origins, None).map_err(|error| match self.unclosed {
            Some((block, line)) => EditError::Unclosed { block: block.name(), line },
            None => error,
        })
    }

    /// Opens these boxes and their groups', and notes under `item` why. It is safe to repeat.
    pub fn reopen(
        &self,
        indices: &[usize],
        item: Option<usize>,
        why: Option<&str>,
    ) -> Result<Edited, EditError> {
        let parents =
            std::iter::successors(item.and_then(|it| self.items[it].parent), |&it| self.items[it].parent);
        let boxes = indices.iter().copied().chain(parents.filter(|&parent| self.items[parent].is_group));
        let opened =
            self.set_done(&boxes.filter(|&it| self.items[it].is_done()).collect::<Vec<_>>(), false)?;
        let Some((index, why)) = item.zip(why) else { return Ok(opened) };
        let why = why.split_whitespace().collect::<Vec<_>>().join(" ");
        // A reason such as "(needs: T3)" must not be taken for an order.
        let orders = |item: &Item| (item.needs.clone(), item.agent.clone(), item.for_person);
        let noted = [why.clone(), format!("`{}`", why.replace('`', "'"))].into_iter().find_map(|why| {
            let noted = opened.checklist.append(&format!("- Reverted: {why}"), Some(index)).ok()?;
            (orders(&noted.checklist.items[index]) == orders(&self.items[index])).then_some(noted)
        });
        Ok(noted.unwrap_or(opened))
    }

    /// What a line needs before it to be under the item.
    fn inner_indent(&self, item: &Item) -> String {
        let marker = self.source[item.place.marker..].split(char::is_whitespace).next().unwrap_or("-");
        [self.indent_of(item), &" ".repeat(marker.len() + 1)].concat()
    }
}
