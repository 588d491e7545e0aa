//! The tentacles of one project.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use octodeck_api::{Tentacle, Todos};
use octodeck_todo::{Identities, Syntax};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use crate::checklist::{ChecklistFile, Edit};
use crate::copy::ListCopy;
use crate::error::{Error, Result};
use crate::folder::{CONTEXT, Folder, Look, TODO, blank_card, explain, is_plain_name, visible_names};
use crate::octogent;
use crate::watcher::{self, Signal};

#[derive(Debug, Clone)]
pub struct Options {
    /// The project's folder.
    pub root: PathBuf,
    /// The folder of tentacles, which need not exist yet.
    pub dir: PathBuf,
    pub syntax: Syntax,
    pub trash_dir: PathBuf,
    /// Octogent's `state/deck.json` for this project, for its colours.
    pub octogent_deck: Option<PathBuf>,
}

impl Options {
    /// Events name real paths, so links in the root are resolved.
    fn resolved(self) -> Self {
        let root = fs::canonicalize(&self.root).unwrap_or_else(|_| self.root.clone());
        Self { dir: root.join(self.dir.strip_prefix(&self.root).unwrap_or(&self.dir)), root, ..self }
    }
}

/// Keeps what the files do not, such as item ids, as one opaque value for each tentacle.
pub trait Memory: Send + Sync {
    /// May be called from within any method of [`Tentacles`].
    fn load(&self, tentacle_id: &str) -> Option<Vec<u8>>;
    /// Returns whether it was stored; if not, it is offered again later.
    fn save(&self, tentacle_id: &str, value: &[u8]) -> bool;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// Also for a new tentacle.
    Updated(String),
    Deleted(String),
}

pub struct Tentacles {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub options: Options,
    memory: Option<Arc<dyn Memory>>,
    octogent_looks: HashMap<String, Look>,
    cards: RwLock<BTreeMap<String, Arc<Tentacle>>>,
    /// A tentacle's lock is held from reading its files until its card is stored.
    states: Mutex<HashMap<String, Arc<Mutex<State>>>>,
    pub unsaved: Mutex<BTreeSet<String>>,
    pub warnings: Mutex<Vec<String>>,
    pub linking: Mutex<()>,
    signals: mpsc::Sender<Signal>,
}

struct State {
    checklist: ChecklistFile,
    look: Option<Look>,
}

#[derive(Serialize, Deserialize)]
struct Remembered<I, U> {
    identities: I,
    #[serde(default)]
    undos: U,
    look: Option<Look>,
}

impl Tentacles {
    /// Reads every tentacle and starts watching. `on_change` hears of each later change, ours included.
    /// It is called only on the watcher's thread and with no lock held, so it may take the caller's locks.
    pub fn open(
        options: Options,
        memory: Arc<dyn Memory>,
        on_change: impl Fn(Change) + Send + 'static,
    ) -> Result<Self> {
        let (signals, inbox) = mpsc::channel();
        let shared = Shared::new(options, Some(memory), signals.clone());
        watcher::start(shared.clone(), signals, inbox, Box::new(on_change))?;
        Ok(Self { shared })
    }

    /// Reads every tentacle once, for a command that runs without the daemon.
    pub fn read_once(options: Options) -> Result<Self> {
        let shared = Shared::new(options, None, mpsc::channel().0);
        for id in visible_names(&shared.options.dir)? {
            shared.refresh(&id);
        }
        Ok(Self { shared })
    }

    /// In the byte order of their ids.
    pub fn list(&self) -> Vec<Arc<Tentacle>> {
        self.shared.cards.read().values().cloned().collect()
    }

    /// Calls `then`, on the watcher's thread, once [`list`](Self::list) shows what has been saved so far.
    /// It does not block. With no watcher, `then` is dropped.
    pub fn when_current(&self, then: impl FnOnce() + Send + 'static) {
        _ = self.shared.signals.send(Signal::CatchUp(Box::new(then)));
    }

    /// The last reading, with no I/O.
    pub fn get(&self, id: &str) -> Option<Arc<Tentacle>> {
        self.shared.cards.read().get(id).cloned()
    }

    /// Reads the tentacle's files now.
    pub fn refresh(&self, id: &str) -> Result<Arc<Tentacle>> {
        self.shared.refresh(id).ok_or_else(|| self.missing(id))
    }

    /// Whether `options` name the folder and the syntax that are in use.
    pub fn is_opened_with(&self, options: Options) -> bool {
        let Options { dir, syntax, .. } = options.resolved();
        (&dir, syntax) == (&self.shared.options.dir, self.syntax())
    }

    pub fn syntax(&self) -> Syntax {
        self.shared.options.syntax
    }

    pub fn dir(&self, id: &str) -> PathBuf {
        self.shared.options.dir.join(id)
    }

    /// `CONTEXT.md` as it is spelled there, if the tentacle has one.
    pub fn context_path(&self, id: &str) -> Option<PathBuf> {
        Some(self.folder(id).ok()?.path_of(CONTEXT)).filter(|path| path.exists())
    }

    /// The real file behind the tentacle's `todo.md`, if it has one.
    pub fn checklist_path(&self, id: &str) -> Option<PathBuf> {
        fs::canonicalize(self.folder(id).ok()?.path_of(TODO)).ok()
    }

    /// The real file behind each `todo.md`.
    pub fn checklist_paths(&self) -> Vec<PathBuf> {
        self.shared.ids().iter().filter_map(|id| self.checklist_path(id)).collect()
    }

    /// The id of the tentacle whose checklist is `file`.
    pub fn find_by_checklist(&self, file: &Path) -> Option<String> {
        let real = fs::canonicalize(self.shared.options.root.join(file)).ok()?;
        let ids = visible_names(&self.shared.options.dir).ok()?;
        ids.into_iter().find(|id| self.checklist_path(id).as_ref() == Some(&real))
    }

    /// Fails while the project's folder is missing, which says nothing about any one tentacle or item.
    pub fn ensure_project(&self) -> Result<()> {
        self.shared.ensure_project()
    }

    /// Faults that concern all tentacles, such as having to poll.
    pub fn warnings(&self) -> Vec<String> {
        self.shared.warnings.lock().clone()
    }

    /// Applies `edit` to the checklist as it is on disk now.
    pub fn edit(&self, id: &str, edit: Edit) -> Result<Todos> {
        let folder = self.folder(id)?;
        let state = self.shared.state(id);
        let mut state = state.lock();
        state.checklist.path = folder.path_of(TODO);
        let todos = state.checklist.edit(edit);
        self.shared.read(id, &mut state);
        todos
    }

    /// Ticks those of the items that are still there. It is safe to repeat.
    pub fn tick(&self, id: &str, item_ids: &[String]) -> Result<Todos> {
        self.edit(id, Edit::Tick { ids: item_ids.to_vec() })
    }

    /// Reads another version of the tentacle's checklist, such as a commit's. The tentacle stays as it is,
    /// and its folder may be missing.
    pub fn copy_of(&self, id: &str, bytes: &[u8]) -> Result<ListCopy> {
        ListCopy::read(&self.shared.state(id).lock().checklist, bytes)
    }

    /// Stores now what would be stored shortly: before an exit, or before an item's id is kept elsewhere.
    pub fn flush(&self) {
        let ids = self.shared.unsaved.lock().clone();
        ids.iter().for_each(|id| _ = self.shared.save(id));
    }

    pub(crate) fn folder(&self, id: &str) -> Result<Folder> {
        self.shared.folder(id)?.ok_or_else(|| self.missing(id))
    }

    fn missing(&self, id: &str) -> Error {
        self.ensure_project().err().unwrap_or_else(|| Error::NoTentacle(id.to_owned()))
    }
}

impl Drop for Tentacles {
    fn drop(&mut self) {
        self.flush();
        _ = self.shared.signals.send(Signal::Stop);
    }
}

impl Shared {
    fn new(options: Options, memory: Option<Arc<dyn Memory>>, signals: mpsc::Sender<Signal>) -> Arc<Self> {
        let options = options.resolved();
        Arc::new(Self {
            octogent_looks: options.octogent_deck.as_deref().map(octogent::looks).unwrap_or_default(),
            options,
            memory,
            cards: RwLock::default(),
            states: Mutex::default(),
            unsaved: Mutex::default(),
            warnings: Mutex::default(),
            linking: Mutex::default(),
            signals,
        })
    }

    pub(crate) fn ensure_project(&self) -> Result<()> {
        if self.options.root.is_dir() { Ok(()) } else { Err(Error::ProjectGone(self.options.root.clone())) }
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.cards.read().keys().cloned().collect()
    }

    fn folder(&self, id: &str) -> Result<Option<Folder>> {
        if !is_plain_name(id) || id.starts_with('.') {
            return Ok(None);
        }
        Ok(Some(Folder::list(self.options.dir.join(id))?).filter(Folder::is_tentacle))
    }

    fn state(&self, id: &str) -> Arc<Mutex<State>> {
        if let Some(state) = self.states.lock().get(id) {
            return state.clone();
        }
        let stored = self.memory.as_ref().and_then(|memory| serde_json::from_slice(&memory.load(id)?).ok());
        let Remembered { identities, undos, look } = stored.unwrap_or_else(|| Remembered {
            identities: Identities::new(id),
            undos: VecDeque::new(),
            look: None,
        });
        let path = self.options.dir.join(id).join(TODO);
        let state = State {
            checklist: ChecklistFile::remembering(path, self.options.syntax, identities, undos),
            look,
        };
        self.states.lock().entry(id.to_owned()).or_insert_with(|| Arc::new(Mutex::new(state))).clone()
    }

    pub(crate) fn set_look(&self, id: &str, look: Look) {
        let state = self.state(id);
        let mut state = state.lock();
        (state.look, state.checklist.has_news) = (Some(look), true);
    }

    pub(crate) fn refresh(&self, id: &str) -> Option<Arc<Tentacle>> {
        // Asking for names that do not exist must not leave a state behind for each.
        if !self.cards.read().contains_key(id) && matches!(self.folder(id), Ok(None)) {
            return None;
        }
        self.read(id, &mut self.state(id).lock())
    }

    fn read(&self, id: &str, state: &mut State) -> Option<Arc<Tentacle>> {
        let look = state.look.as_ref().or(self.octogent_looks.get(id)).cloned().unwrap_or_default();
        let (last, root) = (self.cards.read().get(id).cloned(), &self.options.root);
        let card = match self.folder(id) {
            // An edit or a new look is news that the files need not show.
            Ok(Some(folder))
                if !state.checklist.has_news
                    && last.as_ref().is_some_and(|it| folder.is_as_in(it, root, &look)) =>
            {
                return last;
            }
            Ok(folder) => folder.map(|folder| folder.read(id, root, &mut state.checklist, &look)),
            Err(error) => Some(Tentacle { error: Some(explain(&error)), ..blank_card(id, &look) }),
        };
        if std::mem::take(&mut state.checklist.has_news) && self.unsaved.lock().insert(id.to_owned()) {
            _ = self.signals.send(Signal::Unsaved);
        }
        if last.as_deref() == card.as_ref() {
            return last;
        }
        let card = card.map(Arc::new);
        let change = match &card {
            Some(card) => {
                self.cards.write().insert(id.to_owned(), card.clone());
                Change::Updated(id.to_owned())
            }
            None => {
                self.cards.write().remove(id);
                Change::Deleted(id.to_owned())
            }
        };
        _ = self.signals.send(Signal::Changed(change));
        card
    }

    /// Returns whether the tentacle's memory is now stored.
    pub(crate) fn save(&self, id: &str) -> bool {
        let Some(memory) = &self.memory else { return true };
        let state = self.state(id);
        // The lock is kept, so that an older value cannot be stored after a newer one.
        let state = state.lock();
        let ChecklistFile { identities, undos, .. } = &state.checklist;
        let remembered = Remembered { identities, undos, look: state.look.clone() };
        let is_stored = serde_json::to_vec(&remembered).is_ok_and(|value| memory.save(id, &value));
        if is_stored {
            self.unsaved.lock().remove(id);
        }
        is_stored
    }
}
