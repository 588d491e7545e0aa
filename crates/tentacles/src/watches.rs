//! Which folders are watched, and whom an event in one concerns.
//!
//! No watch is recursive. A path is followed by watching each folder on the way to it, so it is seen
//! to appear, and to go when any of those folders or links is replaced.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};

use notify::{Config, EventHandler, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::folder::is_markdown;
use crate::platform;

const MAX_LINKS: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Subject {
    /// The folder of tentacles.
    All,
    Tentacle(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Interest {
    /// One entry of a folder.
    Entry(PathBuf),
    /// Whatever is in a folder.
    Contents(PathBuf),
}

impl Interest {
    fn folder(&self) -> &Path {
        match self {
            Self::Entry(path) => path.parent().unwrap_or(path),
            Self::Contents(path) => path,
        }
    }
}

#[derive(Default)]
struct Watched {
    users: usize,
    is_live: bool,
}

pub(crate) struct Watches {
    root: PathBuf,
    watcher: Option<RecommendedWatcher>,
    folders: BTreeMap<PathBuf, Watched>,
    interests: HashMap<Subject, BTreeSet<Interest>>,
    subjects: BTreeMap<Interest, BTreeSet<Subject>>,
    /// Why events cannot be relied on.
    pub fault: Option<String>,
}

impl Watches {
    pub(crate) fn new(root: PathBuf) -> Self {
        let (folders, interests, subjects) = Default::default();
        Self { root, watcher: None, folders, interests, subjects, fault: None }
    }

    /// Forgets any fault, and makes the system's watcher if there is none yet.
    pub(crate) fn retry(&mut self, handler: impl EventHandler) {
        self.fault = None;
        if self.watcher.is_none() {
            let config =
                Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
            match RecommendedWatcher::new(handler, config) {
                Ok(watcher) => self.watcher = Some(watcher),
                Err(error) => {
                    self.fault = Some(format!(
                        "No file watcher can be made ({error}; see fs.inotify.max_user_instances)"
                    ))
                }
            }
        }
        if platform::changes_silently(&self.root) {
            self.fault = Some("The project is on a file system that may not report changes".to_owned());
        }
    }

    /// Makes `subject` hear of what is in `dir`, and of the files behind `links`.
    /// Returns whether a watch was added, before which changes went unseen.
    pub(crate) fn follow(&mut self, subject: &Subject, dir: &Path, links: &[PathBuf]) -> bool {
        let mut wanted = BTreeSet::new();
        let real_dir = self.trace(dir, &mut wanted);
        if real_dir.is_dir() {
            wanted.insert(Interest::Contents(real_dir));
        }
        for link in links {
            self.trace(link, &mut wanted);
        }
        self.set_interests(subject, wanted)
    }

    /// Has the system's pending events handed over, which inotify's watcher does with any update. Returns false
    /// where that cannot be done, as with FSEvents.
    pub(crate) fn drain(&mut self) -> bool {
        if let Some(watcher) = &mut self.watcher {
            _ = watcher.update_paths(Vec::new());
        }
        cfg!(target_os = "linux")
    }

    pub(crate) fn forget(&mut self, subject: &Subject) {
        self.set_interests(subject, BTreeSet::new());
    }

    pub(crate) fn tentacle_ids(&self) -> impl Iterator<Item = String> + '_ {
        self.interests.keys().filter_map(|subject| match subject {
            Subject::Tentacle(id) => Some(id.clone()),
            Subject::All => None,
        })
    }

    /// Resolves `path` a step at a time, noting each entry that the result depends on.
    fn trace(&self, path: &Path, wanted: &mut BTreeSet<Interest>) -> PathBuf {
        let (mut real, mut links) = (self.root.clone(), 0);
        let mut rest = path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        loop {
            let mut components = rest.components();
            let Some(step) = components.next() else { return real };
            let mut after = components.as_path().to_owned();
            if step == Component::ParentDir {
                real.pop();
            } else if step != Component::CurDir {
                real.push(step);
                let target = fs::read_link(&real).ok().filter(|_| links < MAX_LINKS);
                let is_passed_through = target.is_none() && real.is_dir();
                // Folders above and beside the project, such as /tmp and the home folder, are too busy.
                if !is_passed_through || real.parent().is_some_and(|parent| parent.starts_with(&self.root)) {
                    wanted.insert(Interest::Entry(real.clone()));
                }
                if let Some(target) = target {
                    real.pop();
                    (after, links) = (target.join(after), links + 1);
                } else if !is_passed_through {
                    return real;
                }
            }
            rest = after;
        }
    }

    fn set_interests(&mut self, subject: &Subject, wanted: BTreeSet<Interest>) -> bool {
        let had = self.interests.remove(subject).unwrap_or_default();
        for interest in wanted.difference(&had) {
            self.subjects.entry(interest.clone()).or_default().insert(subject.clone());
            self.folders.entry(interest.folder().to_owned()).or_default().users += 1;
        }
        for interest in had.difference(&wanted) {
            self.release(subject, interest);
        }
        let added = wanted.iter().filter(|interest| self.make_live(interest.folder())).count();
        if !wanted.is_empty() {
            self.interests.insert(subject.clone(), wanted);
        }
        added > 0
    }

    fn release(&mut self, subject: &Subject, interest: &Interest) {
        if self
            .subjects
            .get_mut(interest)
            .is_some_and(|subjects| subjects.remove(subject) && subjects.is_empty())
        {
            self.subjects.remove(interest);
        }
        let Some(watched) = self.folders.get_mut(interest.folder()) else { return };
        watched.users -= 1;
        if watched.users == 0 {
            self.folders.remove(interest.folder());
            _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(interest.folder()));
        }
    }

    /// Returns whether a watch was added.
    fn make_live(&mut self, folder: &Path) -> bool {
        let (Some(watcher), Some(watched)) = (&mut self.watcher, self.folders.get_mut(folder)) else {
            return false;
        };
        if watched.is_live {
            return false;
        }
        match watcher.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => watched.is_live = true,
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                self.fault = Some("No file watch is left (see fs.inotify.max_user_watches)".to_owned());
            }
            Err(_) if !folder.is_dir() => {}
            Err(error) => self.fault = Some(format!("A folder cannot be watched ({error})")),
        }
        watched.is_live
    }

    /// A watch stays with the folder that it was put on, so those at and below a replaced path are dropped.
    /// Returns the subjects that relied on one at the path itself.
    pub(crate) fn invalidate(&mut self, path: &Path) -> Vec<Subject> {
        let below =
            self.folders.range_mut(path.to_owned()..).take_while(|(folder, _)| folder.starts_with(path));
        for (folder, watched) in below.filter(|(_, watched)| watched.is_live) {
            watched.is_live = false;
            _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(folder));
        }
        let is_within =
            |interest: &Interest| matches!(interest, Interest::Entry(entry) if entry.starts_with(path));
        let entries =
            self.subjects.range(Interest::Entry(path.to_owned())..).take_while(|(key, _)| is_within(key));
        let contents = self.subjects.get(&Interest::Contents(path.to_owned()));
        entries.map(|(_, subjects)| subjects).chain(contents).flatten().cloned().collect()
    }

    pub(crate) fn concerned_by(&self, path: &Path) -> Vec<Subject> {
        let of = |interest| self.subjects.get(&interest).into_iter().flatten();
        let name = path.file_name().and_then(|name| name.to_str()).filter(|name| !name.starts_with('.'));
        let beside = of(Interest::Contents(path.parent().unwrap_or(path).to_owned())).filter_map(|subject| {
            match subject {
                Subject::All => name.map(|name| Subject::Tentacle(name.to_owned())),
                Subject::Tentacle(_) => (name.is_some() && is_markdown(path)).then(|| subject.clone()),
            }
        });
        of(Interest::Entry(path.to_owned())).cloned().chain(beside).collect()
    }
}
