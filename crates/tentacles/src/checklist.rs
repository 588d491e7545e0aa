//! One checklist file, and the edits that can be made to it.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::{Path, PathBuf};

use octodeck_api::{Item, ItemSelector, Todos};
use octodeck_todo::{Checklist, Edited, Identities, ParseError, Removal, Syntax, fingerprint};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::{disk, wire};

const MAX_UNDOS: usize = 100;

#[derive(Debug, Clone)]
pub enum Edit {
    /// Lines after the first become notes. Text that is a list already adds several items.
    Add {
        text: String,
    },
    Toggle {
        item: ItemSelector,
        done: bool,
    },
    /// Ticks those of these item ids that are still in the list and not a person's, and the groups that
    /// they finish, in one write.
    Tick {
        ids: Vec<String>,
    },
    Reopen(Reopening),
    /// Adds markdown as it is: at the end, or under the item with this id. It is safe to repeat.
    Append {
        text: String,
        under: Option<String>,
    },
    /// With `replaces`, only if that is still the item's text.
    Reword {
        item: ItemSelector,
        text: String,
        replaces: Option<String>,
    },
    /// With no `before_id`, to the end.
    Move {
        item: ItemSelector,
        before_id: Option<String>,
    },
    /// Takes the notes and sub-items along, and answers with an `undo_id`.
    Delete {
        item: ItemSelector,
    },
    Restore {
        undo_id: String,
    },
}

/// What takes a tick back. It is safe to repeat, and ids that the list has lost are passed over.
#[derive(Debug, Clone)]
pub struct Reopening {
    pub ids: Vec<String>,
    /// The item that gets `why` as a note.
    pub item_id: String,
    pub why: Option<String>,
}

impl Reopening {
    /// `ids` are those of the checklist's items.
    pub(crate) fn apply(&self, checklist: &Checklist, ids: &[String]) -> Result<Edited> {
        let wanted: HashSet<_> = self.ids.iter().collect();
        let indices: Vec<_> = (0..ids.len()).filter(|&index| wanted.contains(&ids[index])).collect();
        Ok(checklist.reopen(&indices, ids.iter().position(|id| *id == self.item_id), self.why.as_deref())?)
    }
}

/// A checklist at any path. Edits are safe beside the daemon's and an editor's.
#[derive(Debug)]
pub struct ChecklistFile {
    pub(crate) path: PathBuf,
    syntax: Syntax,
    pub(crate) identities: Identities,
    /// Whether `identities` or `undos` has changed since it was last stored.
    pub(crate) has_news: bool,
    /// Of the bytes that were last read.
    pub(crate) fingerprint: u64,
    pub(crate) undos: VecDeque<Undo>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Undo {
    id: String,
    removal: Removal,
    item_ids: Vec<String>,
    /// The ids of the removal's landmarks.
    landmark_ids: BTreeMap<usize, String>,
}

impl ChecklistFile {
    pub fn new(path: impl Into<PathBuf>, syntax: Syntax) -> Self {
        Self::remembering(path.into(), syntax, Identities::new(""), VecDeque::new())
    }

    pub(crate) fn remembering(
        path: PathBuf,
        syntax: Syntax,
        identities: Identities,
        undos: VecDeque<Undo>,
    ) -> Self {
        Self { path, syntax, identities, has_news: false, fingerprint: 0, undos }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read(&mut self) -> Result<Todos> {
        let bytes = disk::read(&self.path)?.ok_or_else(|| Error::NoFile(self.path.clone()))?;
        self.fingerprint = fingerprint(&bytes);
        let checklist = self.follow(&bytes)?;
        Ok(wire::todos(checklist, self.identities.ids()))
    }

    /// Applies `edit` to the file as it is now. Adding to a missing file creates it.
    pub fn edit(&mut self, edit: Edit) -> Result<Todos> {
        let mut edit = edit;
        if self.identities.ids().next().is_some() {
            disk::wait_for_return(&self.path);
        }
        let (edited, undo) = disk::update(&self.path.clone(), |bytes| {
            let checklist = self.follow(bytes.unwrap_or_default())?;
            let (mut edited, undo) = self.apply(&checklist, &mut edit)?;
            if bytes.is_none() && edited.bytes.is_empty() {
                return Err(Error::NoFile(self.path.clone()));
            }
            Ok((std::mem::take(&mut edited.bytes), (edited, undo)))
        })?;
        let undone = match &edit {
            Edit::Restore { undo_id } => self.undos.iter().position(|undo| undo.id == *undo_id),
            _ => None,
        };
        let returning = undone.and_then(|position| self.undos.remove(position)).map(|undo| undo.item_ids);
        self.identities.follow_edit(&edited, &returning.unwrap_or_default());
        self.has_news = true;
        let undo_id = undo.as_ref().map(|undo| undo.id.clone());
        self.undos.extend(undo);
        self.undos.drain(..self.undos.len().saturating_sub(MAX_UNDOS));
        Ok(Todos { undo_id, ..wire::todos(edited.checklist, self.identities.ids()) })
    }

    /// The items that the file would have after an [`Edit::Append`], and which of them would be new.
    pub fn rehearse_append(mut self, text: &str, under: Option<usize>) -> Result<(Vec<Item>, Range<usize>)> {
        let edited = self.follow(&disk::read(&self.path)?.unwrap_or_default())?.append(text, under)?;
        self.identities.follow_edit(&edited, &[]);
        let first = edited.origins.iter().take_while(|origin| origin.is_some()).count();
        let added = edited.origins.iter().filter(|origin| origin.is_none()).count();
        Ok((wire::items(edited.checklist.items, self.identities.ids()), first..first + added))
    }

    pub(crate) fn parse(&self, bytes: &[u8]) -> Result<Checklist> {
        Checklist::parse(bytes, self.syntax).map_err(|error| match error {
            ParseError::NotText(source) => Error::NotText { path: self.path.clone(), source },
            ParseError::TooManyItems => Error::TooManyItems(self.path.clone()),
        })
    }

    fn follow(&mut self, bytes: &[u8]) -> Result<Checklist> {
        let checklist = self.parse(bytes)?;
        if let Some(line) = checklist.unresolved_conflict() {
            return Err(Error::GitConflict { path: self.path.clone(), line });
        }
        self.has_news |= self.identities.follow(&checklist.items);
        Ok(checklist)
    }

    fn apply(&self, checklist: &Checklist, edit: &mut Edit) -> Result<(Edited, Option<Undo>)> {
        let ids: Vec<_> = self.identities.ids().collect();
        let position = |id: &String| ids.iter().position(|other| other == id);
        // An index is turned into an id, so that another attempt means the same item.
        let pin = |item: &mut ItemSelector| {
            let index = match (&item.item_id, item.item_index) {
                (Some(id), _) => position(id).ok_or(Error::ItemGone)?,
                (None, Some(index)) if index < ids.len() => index,
                (None, Some(index)) => return Err(Error::NoItemAt { index, total: ids.len() }),
                (None, None) => return Err(Error::NoSelector),
            };
            item.item_id = Some(ids[index].clone());
            Ok(index)
        };
        let edited = match edit {
            Edit::Add { text } => checklist.add(text)?,
            Edit::Toggle { item, done } => checklist.set_done(&[pin(item)?], *done)?,
            Edit::Tick { ids: wanted } => {
                let wanted: HashSet<_> = wanted.iter().collect();
                let is_wanted =
                    |&index: &usize| wanted.contains(&ids[index]) && !checklist.items[index].for_person;
                let indices: Vec<_> = (0..ids.len()).filter(is_wanted).collect();
                checklist.set_done(&checklist.with_finished_groups(&indices), true)?
            }
            Edit::Reopen(reopening) => reopening.apply(checklist, &ids)?,
            Edit::Append { text, under } => checklist
                .append(text, under.as_ref().map(|id| position(id).ok_or(Error::ItemGone)).transpose()?)?,
            Edit::Reword { item, text, replaces } => {
                let index = pin(item)?;
                if replaces.as_ref().is_some_and(|old| *old != checklist.items[index].text) {
                    return Err(Error::Reworded);
                }
                checklist.reword(index, text)?
            }
            Edit::Move { item, before_id } => {
                let before = before_id.as_ref().map(|id| position(id).ok_or(Error::ItemGone)).transpose()?;
                checklist.move_before(pin(item)?, before)?
            }
            Edit::Delete { item } => {
                let index = pin(item)?;
                let (edited, removal) = checklist.delete(index)?;
                let undo = Undo {
                    id: format!(
                        "{:016x}",
                        fingerprint(format!("{}{:?}", ids[index], std::time::SystemTime::now()))
                    ),
                    item_ids: removal.indices.iter().map(|&index| ids[index].clone()).collect(),
                    landmark_ids: removal.landmarks().map(|index| (index, ids[index].clone())).collect(),
                    removal,
                };
                return Ok((edited, Some(undo)));
            }
            Edit::Restore { undo_id } => {
                let undo = self.undos.iter().find(|undo| undo.id == *undo_id).ok_or(Error::NoUndo)?;
                // The item may have come back by other means, such as an editor's own undo.
                if undo.item_ids.first().and_then(position).is_some() {
                    checklist.set_done(&[], true)?
                } else {
                    checklist.restore(&undo.removal, |old| position(undo.landmark_ids.get(&old)?))?
                }
            }
        };
        Ok((edited, None))
    }
}
