//! A scratch project with a real watcher.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use octodeck_api::{Item, ItemSelector, Tentacle};
use octodeck_tentacles::{Change, Memory, Options, Syntax, Tentacles};
use parking_lot::Mutex;
use tempfile::TempDir;

const DEADLINE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct InMemory(Mutex<HashMap<String, Vec<u8>>>);

impl Memory for InMemory {
    fn load(&self, id: &str) -> Option<Vec<u8>> {
        self.0.lock().get(id).cloned()
    }

    fn save(&self, id: &str, value: &[u8]) -> bool {
        self.0.lock().insert(id.to_owned(), value.to_vec());
        true
    }
}

pub(crate) struct Project {
    pub tentacles: Tentacles,
    pub root: PathBuf,
    changes: mpsc::Receiver<Change>,
    /// While a test holds this, the watcher stops at its next change.
    pub gate: Arc<Mutex<()>>,
    memory: Arc<InMemory>,
    scratch: TempDir,
}

impl Project {
    /// Tentacles are in `deck/all`.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().join("project");
        fs::create_dir(&root).unwrap();
        files.iter().for_each(|(path, text)| write(root.join(path), text));
        Self::open(scratch, Arc::default())
    }

    fn open(scratch: TempDir, memory: Arc<InMemory>) -> Self {
        let root = scratch.path().canonicalize().unwrap().join("project");
        let options = Options {
            dir: root.join("deck/all"),
            syntax: Syntax::Lenient,
            trash_dir: scratch.path().join("trash"),
            octogent_deck: Some(root.join("deck.json")),
            root: root.clone(),
        };
        let (sender, changes) = mpsc::channel();
        let gate = Arc::new(Mutex::new(()));
        let watchers_gate = gate.clone();
        let on_change = move |change| {
            _ = sender.send(change);
            drop(watchers_gate.lock());
        };
        let tentacles = Tentacles::open(options, memory.clone(), on_change).unwrap();
        Self { tentacles, root, changes, gate, memory, scratch }
    }

    pub(crate) fn restart(self, meanwhile: impl FnOnce(PathBuf)) -> Self {
        drop(self.tentacles);
        meanwhile(self.root);
        Self::open(self.scratch, self.memory)
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        write(self.root.join(path), text);
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.root.join(from), self.root.join(to)).unwrap();
    }

    pub(crate) fn link(&self, path: &str, target: &str) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    pub(crate) fn items(&self, id: &str) -> Vec<Item> {
        self.tentacles.get(id).unwrap().todo_items.clone()
    }

    /// Waits to be told of a change after which the tentacle is as `expected` says.
    #[track_caller]
    pub(crate) fn hears(&self, id: &str, expected: impl Fn(Option<&Tentacle>) -> bool) {
        let deadline = Instant::now() + DEADLINE;
        while let Ok(Change::Updated(changed) | Change::Deleted(changed)) =
            self.changes.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            if changed == id && expected(self.tentacles.get(id).as_deref()) {
                return;
            }
        }
        panic!("no such change came; {id} is {:?}", self.tentacles.get(id));
    }

    #[track_caller]
    pub(crate) fn hears_item(&self, id: &str, text: &str) {
        self.hears(id, |card| card.is_some_and(|card| card.todo_items.iter().any(|item| item.text == text)));
    }
}

fn write(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub(crate) fn at(index: usize) -> ItemSelector {
    ItemSelector { item_index: Some(index), item_id: None }
}

pub(crate) fn by_id(item: &Item) -> ItemSelector {
    ItemSelector { item_index: None, item_id: Some(item.id.clone()) }
}
