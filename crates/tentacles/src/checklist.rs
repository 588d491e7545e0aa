//! One checklist file, and the edits that can be made to it.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use octodeck_api::{Item, ItemSelector, Todos, Warning};
use octodeck_todo::{Checklist, Edited, Identities, Mark, Removal, Syntax, fingerprint};

use crate::disk;
use crate::error::{Error, Result};

const MAX_UNDOS: usize = 20;

#[derive(Debug, Clone)]
pub enum Edit {
    /// Lines after the first become notes.
    Add {
        text: String,
    },
    Toggle {
        item: ItemSelector,
        done: bool,
    },
    /// Ticks those of these item ids that are still in the list, in one write.
    Tick {
        ids: Vec<String>,
    },
    Reword {
        item: ItemSelector,
        text: String,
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

/// A checklist at any path. Edits are safe beside the daemon's and an editor's.
#[derive(Debug)]
pub struct ChecklistFile {
    pub(crate) path: PathBuf,
    syntax: Syntax,
    pub(crate) identities: Identities,
    /// Whether `identities` has changed since it was last stored.
    pub(crate) has_news: bool,
    /// Of the bytes that were last read.
    pub(crate) fingerprint: u64,
    undos: VecDeque<Undo>,
}

#[derive(Debug)]
struct Undo {
    id: String,
    removal: Removal,
    item_ids: Vec<String>,
    previous_id: Option<String>,
    next_id: Option<String>,
}

impl ChecklistFile {
    pub fn new(path: impl Into<PathBuf>, syntax: Syntax) -> Self {
        Self::remembering(path.into(), syntax, Identities::new(""))
    }

    pub(crate) fn remembering(path: PathBuf, syntax: Syntax, identities: Identities) -> Self {
        Self { path, syntax, identities, has_news: false, fingerprint: 0, undos: VecDeque::new() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read(&mut self) -> Result<Todos> {
        let bytes = disk::read(&self.path)?.ok_or_else(|| Error::NoFile(self.path.clone()))?;
        self.fingerprint = fingerprint(&bytes);
        let checklist = self.follow(&bytes)?;
        Ok(self.present(checklist))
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
        Ok(Todos { undo_id, ..self.present(edited.checklist) })
    }

    pub(crate) fn parse(&self, bytes: &[u8]) -> Result<Checklist> {
        Checklist::parse(bytes, self.syntax)
            .map_err(|source| Error::NotText { path: self.path.clone(), source })
    }

    fn follow(&mut self, bytes: &[u8]) -> Result<Checklist> {
        let checklist = self.parse(bytes)?;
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
                let indices: Vec<_> = (0..ids.len()).filter(|&index| wanted.contains(&ids[index])).collect();
                checklist.set_done(&indices, true)?
            }
            Edit::Reword { item, text } => checklist.reword(pin(item)?, text)?,
            Edit::Move { item, before_id } => {
                let before = before_id.as_ref().map(|id| position(id).ok_or(Error::ItemGone)).transpose()?;
                checklist.move_before(pin(item)?, before)?
            }
            Edit::Delete { item } => {
                let index = pin(item)?;
                let (edited, removal) = checklist.delete(index)?;
                let survivor = |index: usize| Some(ids[(*edited.origins.get(index)?)?].clone());
                let undo = Undo {
                    id: format!(
                        "{:016x}",
                        fingerprint(format!("{}{:?}", ids[index], std::time::SystemTime::now()))
                    ),
                    item_ids: removal.indices.iter().map(|&index| ids[index].clone()).collect(),
                    previous_id: index.checked_sub(1).and_then(survivor),
                    next_id: survivor(index),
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
                    let find = |id: &Option<String>| id.as_ref().and_then(position);
                    checklist.restore(&undo.removal, find(&undo.previous_id), find(&undo.next_id))?
                }
            }
        };
        Ok((edited, None))
    }

    fn present(&self, checklist: Checklist) -> Todos {
        let items = wire_items(checklist.items, self.identities.ids());
        let warnings =
            checklist.warnings.into_iter().map(|found| Warning { line: found.line, message: found.message });
        Todos {
            total: items.len(),
            done: items.iter().filter(|item| item.done).count(),
            items,
            warnings: warnings.collect(),
            error: None,
            undo_id: None,
        }
    }
}

pub(crate) fn wire_items(items: Vec<octodeck_todo::Item>, ids: impl Iterator<Item = String>) -> Vec<Item> {
    (items.into_iter().zip(ids).enumerate())
        .map(|(index, (item, id))| Item {
            id,
            index,
            done: item.is_done(),
            in_progress: item.mark == Mark::InProgress,
            text: item.text,
            line: item.line,
            optional: item.optional,
            parent: item.parent,
            section: item.section.as_deref().map(str::to_owned),
            notes: Some(item.notes).filter(|notes| !notes.is_empty()),
            label: item.label,
            needs: item.needs,
            run_id: None,
            merged_on: None,
        })
        .collect()
}
