//! What an effect has to work with, and how it is told to end.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use octodeck_core::{Report, State};
use parking_lot::Mutex;

use crate::error::{Error, Kind, Result};
use crate::host::Host;
use crate::mailbox::{Caller, Mailbox};

/// What only the server knows.
pub trait Edge: Send + Sync {
    /// Answers a request that a command inside a terminal sent through its holder.
    fn answer(&self, caller: Caller, request: &[u8]) -> Vec<u8>;
    /// The report that a worker's message also stands for, if any.
    fn report_in(&self, message: &str) -> Option<Report>;
}

pub(crate) struct Surroundings {
    pub(crate) host: Arc<Host>,
    pub(crate) mailbox: Mailbox,
    pub(crate) edge: Arc<dyn Edge>,
    /// Whether two changes conflict, by their starts and trees.
    pub(crate) trial_merges: Mutex<HashMap<[String; 4], bool>>,
}

pub(super) struct Context {
    pub(super) state: Arc<State>,
    pub(super) halt: Arc<Halt>,
    pub(super) surroundings: Arc<Surroundings>,
}

impl Deref for Context {
    type Target = Surroundings;

    fn deref(&self) -> &Surroundings {
        &self.surroundings
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Why {
    /// What it has started is to be ended too.
    Unwanted,
    /// What it has started is left for the next daemon.
    Closing,
}

type Waker = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(crate) struct Halt(Mutex<(Option<Why>, Option<Waker>)>);

impl Halt {
    pub(crate) fn raise(&self, why: Why) {
        let mut inner = self.0.lock();
        inner.0.get_or_insert(why);
        inner.1.take().into_iter().for_each(|wake| wake());
    }

    pub(super) fn why(&self) -> Option<Why> {
        self.0.lock().0
    }

    pub(super) fn ensure_wanted(&self) -> Result<()> {
        self.why().map_or(Ok(()), |_| Err(interrupted()))
    }

    /// `wake` must end the effect's wait, and not block. It is called at once if the halt has been raised.
    pub(super) fn on_raise(&self, wake: impl FnOnce() + Send + 'static) {
        let mut inner = self.0.lock();
        if inner.0.is_some() { wake() } else { inner.1 = Some(Box::new(wake)) }
    }
}

pub(super) fn interrupted() -> Error {
    Error::new(Kind::Unavailable, "interrupted", "It was interrupted")
}
