//! Wakes a background loop. Many raises while it is busy make one more pass.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct Signal {
    raised: Mutex<bool>,
    changed: Condvar,
}

impl Signal {
    pub(crate) fn raise(&self) {
        *self.raised.lock() = true;
        self.changed.notify_one();
    }

    /// Returns once raised, or after `at_most`.
    pub(crate) fn wait(&self, at_most: Option<Duration>) {
        let mut raised = self.raised.lock();
        match at_most {
            Some(limit) => drop(self.changed.wait_while_for(&mut raised, |raised| !*raised, limit)),
            None => self.changed.wait_while(&mut raised, |raised| !*raised),
        }
        *raised = false;
    }
}

/// One for each background loop.
#[derive(Default)]
pub(crate) struct Signals {
    pub(crate) assignments: Signal,
    pub(crate) conflicts: Signal,
    pub(crate) delivery: Signal,
    pub(crate) merges: Signal,
    pub(crate) scheduler: Signal,
    pub(crate) starts: Signal,
    pub(crate) supervisor: Signal,
}

impl Signals {
    /// A pass that finds nothing to do is cheap, and none can then be forgotten.
    pub(crate) fn raise_all(&self) {
        let Self { assignments, conflicts, delivery, merges, scheduler, starts, supervisor } = self;
        [assignments, conflicts, delivery, merges, scheduler, starts, supervisor]
            .into_iter()
            .for_each(Signal::raise);
    }
}
