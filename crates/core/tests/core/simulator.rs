//! The real core in a fake world. All that happens follows from one seed.

pub(crate) mod advisers;
pub(crate) mod agents;
mod chaos;
mod checking;
pub(crate) mod coverage;
mod daemon;
mod disk;
mod effects;
mod landing;
mod ledger;
mod owner;
mod person;
mod promises;
mod rest;
pub(crate) mod settings;
mod team;
mod telling;
pub(crate) mod world;

use fastrand::Rng;
use octodeck_core::{Fault, State, Timestamp};

use coverage::Coverage;
use daemon::Daemon;
use disk::Disk;
use settings::Settings;
use world::World;

pub(crate) struct Sim {
    rng: Rng,
    pub(crate) now: Timestamp,
    pub(crate) settings: Settings,
    pub(crate) world: World,
    pub(crate) disk: Disk,
    pub(crate) daemon: Daemon,
    /// Faults are so many times rarer than their odds say. With `None` there are none, and agents do as asked.
    mildness: Option<u32>,
    pub(crate) coverage: Coverage,
    /// Kept only on request, since it is slow.
    pub(crate) trace: Option<Vec<String>>,
}

impl Sim {
    pub(crate) fn new(seed: u64, settings: Settings, world: World) -> Self {
        let mut sim = Self {
            rng: Rng::with_seed(seed),
            now: Timestamp(1_800_000_000_000),
            settings,
            world,
            disk: Disk::default(),
            daemon: Daemon::default(),
            mildness: None,
            coverage: Coverage::default(),
            trace: None,
        };
        sim.start_daemon();
        sim
    }

    pub(crate) fn state(&self) -> &State {
        &self.daemon.state
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn goes_wrong(&mut self, one_in: u32) -> bool {
        self.mildness.is_some_and(|mildness| self.one_in(one_in * mildness))
    }

    fn note(&mut self, line: impl FnOnce() -> String) {
        if let Some(trace) = &mut self.trace {
            trace.push(line());
        }
    }
}

pub(crate) fn fault(code: &str, is_refusal: bool) -> Fault {
    Fault { code: code.to_owned(), message: String::new(), hint: None, is_refusal }
}

/// Names the promise that a failure breaks.
macro_rules! promise {
    ($name:literal, $holds:expr, $($detail:tt)+) => {
        assert!($holds, "broken promise \"{}\": {}", $name, format_args!($($detail)+))
    };
}
use promise;
