//! The thread that reads tentacles again when their files change, and tells the owner.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use notify::event::{CreateKind, ModifyKind, RenameMode};
use notify::{Event, EventKind};

use crate::error::{Error, Result};
use crate::folder::{CONTEXT, Folder, TODO, explain, visible_names};
use crate::tentacles::{Change, Shared};
use crate::watches::{Subject, Watches};

/// How long a file that is being written, or has just gone, gets to be closed or replaced.
/// A finished save is read at once.
const SETTLE: Duration = Duration::from_millis(150);
const POLL: Duration = Duration::from_secs(1);
/// Storing waits for a quiet moment, so that it never delays an event.
const SAVE_DELAY: Duration = Duration::from_millis(50);
const SAVE_RETRY: Duration = Duration::from_secs(2);
/// A flood of events is taken in batches, so that it cannot keep the files from being read.
const MAX_BATCH: usize = 4_096;

type Waiter = Box<dyn FnOnce() + Send>;

pub(crate) enum Signal {
    Files(notify::Result<Event>),
    Changed(Change),
    Unsaved,
    CatchUp(Waiter),
    /// Follows the events that the system had when a `CatchUp` was taken.
    Drained(Waiter),
    Stop,
}

struct Watcher {
    shared: Arc<Shared>,
    signals: mpsc::Sender<Signal>,
    watches: Watches,
    due: BTreeMap<Subject, Instant>,
    save_at: Option<Instant>,
    /// Each with the time by which all that it waits for is due.
    waiters: Vec<(Instant, Waiter)>,
    /// Why the folder of tentacles cannot be listed.
    outage: Option<String>,
}

/// Reads every tentacle, then goes on watching in the background.
pub(crate) fn start(
    shared: Arc<Shared>,
    signals: mpsc::Sender<Signal>,
    inbox: mpsc::Receiver<Signal>,
    on_change: Box<dyn Fn(Change) + Send>,
) -> Result<()> {
    let dir = shared.options.dir.clone();
    let watches = Watches::new(shared.options.root.clone());
    let mut watcher = Watcher {
        shared,
        signals,
        watches,
        due: BTreeMap::new(),
        save_at: None,
        waiters: Vec::new(),
        outage: None,
    };
    watcher.read_all();
    // The first reading is not a change.
    let early: Vec<_> = inbox.try_iter().filter(|signal| !matches!(signal, Signal::Changed(_))).collect();
    early.into_iter().for_each(|signal| _ = watcher.signals.send(signal));
    watcher.report_faults();
    let thread = std::thread::Builder::new().name("tentacles".to_owned());
    thread.spawn(move || watcher.run(&inbox, &on_change)).map(drop).map_err(Error::io("watch", &dir))
}

impl Watcher {
    fn run(&mut self, inbox: &mpsc::Receiver<Signal>, on_change: &dyn Fn(Change)) {
        loop {
            let times = self.due.values().chain(&self.save_at).chain(self.waiters.iter().map(|(at, _)| at));
            let first = match times.min() {
                Some(next) => inbox.recv_timeout(next.saturating_duration_since(Instant::now())).ok(),
                None => inbox.recv().ok(),
            };
            for signal in first.into_iter().chain(inbox.try_iter().take(MAX_BATCH)) {
                match signal {
                    Signal::Files(Ok(event)) if !event.need_rescan() => self.note(&event),
                    Signal::Files(lost) => {
                        tracing::warn!(error = ?lost.err(), "file events were lost; reading every tentacle again");
                        self.watches.invalidate(Path::new("/"));
                        self.schedule(Subject::All, Duration::ZERO);
                    }
                    Signal::Changed(change) => on_change(change),
                    Signal::Unsaved => _ = self.save_at.get_or_insert(Instant::now() + SAVE_DELAY),
                    Signal::CatchUp(waiter) => {
                        if !self.watches.drain() {
                            self.schedule(Subject::All, Duration::ZERO);
                        }
                        _ = self.signals.send(Signal::Drained(waiter));
                    }
                    Signal::Drained(waiter) => {
                        let now = Instant::now();
                        let settling = self.due.values().copied().filter(|&at| at <= now + SETTLE);
                        self.waiters.push((settling.max().unwrap_or(now), waiter));
                    }
                    Signal::Stop => return,
                }
            }
            self.do_what_is_due();
        }
    }

    fn note(&mut self, event: &Event) {
        let delay = match event.kind {
            EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return,
            EventKind::Access(_)
            | EventKind::Create(CreateKind::Folder)
            | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => Duration::ZERO,
            _ => SETTLE,
        };
        let replaces = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        for path in &event.paths {
            let mut subjects = self.watches.concerned_by(path);
            if replaces {
                subjects.extend(self.watches.invalidate(path));
            }
            subjects.into_iter().for_each(|subject| self.schedule(subject, delay));
        }
    }

    fn schedule(&mut self, subject: Subject, delay: Duration) {
        let at = Instant::now() + delay;
        self.due.entry(subject).and_modify(|due| *due = at.min(*due)).or_insert(at);
    }

    fn do_what_is_due(&mut self) {
        let now = Instant::now();
        let due: Vec<_> = self.due.extract_if(.., |_, at| *at <= now).map(|(subject, _)| subject).collect();
        if due.contains(&Subject::All) {
            self.read_all();
        } else {
            for subject in &due {
                if let Subject::Tentacle(id) = subject {
                    self.read(id);
                }
            }
        }
        self.waiters.extract_if(.., |(at, _)| *at <= now).for_each(|(_, waiter)| waiter());
        if !due.is_empty() {
            self.report_faults();
        } else if self.save_at.is_some_and(|at| at <= now) {
            let next = self.shared.unsaved.lock().first().cloned();
            self.save_at = next.map(|id| if self.shared.save(&id) { now } else { now + SAVE_RETRY });
        }
    }

    fn read_all(&mut self) {
        let signals = self.signals.clone();
        self.watches.retry(move |event| _ = signals.send(Signal::Files(event)));
        let shared = self.shared.clone();
        let (root, dir) = (&shared.options.root, &shared.options.dir);
        // A folder may be made between looking for it and watching its parent, so look until nothing is new.
        while root.is_dir() && self.watches.follow(&Subject::All, dir, &[]) {}
        let names = shared.ensure_project().and_then(|()| visible_names(dir));
        self.outage = names.as_ref().err().map(explain);
        let known = shared.ids().into_iter().chain(self.watches.tentacle_ids());
        for id in names.unwrap_or_default().into_iter().chain(known).collect::<BTreeSet<_>>() {
            self.read(&id);
        }
    }

    /// Watches first and reads then, so that no change falls in between.
    fn read(&mut self, id: &str) {
        let (subject, dir) = (Subject::Tentacle(id.to_owned()), self.shared.options.dir.join(id));
        if dir.symlink_metadata().is_err() {
            self.watches.forget(&subject);
        } else {
            while self.watches.follow(&subject, &dir, &links_in(&dir)) {}
        }
        self.shared.refresh(id);
    }

    /// While events cannot be relied on, says so and polls.
    fn report_faults(&mut self) {
        let polling =
            self.watches.fault.as_ref().map(|fault| format!("{fault}, so checklists are read every second."));
        let warnings: Vec<_> = self.outage.iter().cloned().chain(polling).collect();
        if !warnings.is_empty() {
            self.schedule(Subject::All, POLL);
        }
        let mut shown = self.shared.warnings.lock();
        warnings
            .iter()
            .filter(|warning| !shown.contains(warning))
            .for_each(|warning| tracing::warn!("{warning}"));
        *shown = warnings;
    }
}

fn links_in(dir: &Path) -> Vec<std::path::PathBuf> {
    let Ok(folder) = Folder::list(dir.to_owned()) else { return Vec::new() };
    [TODO, CONTEXT].iter().map(|name| folder.path_of(name)).filter(|path| path.is_symlink()).collect()
}
