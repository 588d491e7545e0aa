//! A run's checks, and its way through the merge queue.

use serde::{Deserialize, Serialize};

use super::ids::{ObjectId, Serial, Slot, Timestamp};
use super::reasons::{Dismissal, Obstacle};
use super::work::{Candidate, Verdict};

/// After the base has moved on under a run this often, a person is told.
const OVERTAKINGS_TO_TELL: u32 = 3;

/// One run of the check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub serial: Serial,
    /// `None` for a check where the worker is: in shared mode, or on a runner.
    pub candidate: Option<Candidate>,
    /// `None` while it waits for one. A check on a runner needs none.
    pub slot: Option<Slot>,
    pub company: Company,
}

/// Checks that run at once may fail over a port or a database that they share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Company {
    NoneSoFar,
    Had,
    /// Its verdict beside others was in doubt, and it is now tried alone.
    Barred,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    pub serial: Serial,
    pub by_person: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    pub acceptance: Acceptance,
    /// Its job will accept it if it passes here, which then serves as its check for review too.
    pub is_provisional: bool,
    /// Orders the queue.
    pub position: Serial,
    /// The candidate of another run that it is staged on. `None` for the base itself.
    pub onto: Option<ObjectId>,
    pub step: Step,
    pub obstacle: Option<Obstacle>,
    /// How often it was ready to land, and found that someone else had moved the base.
    pub times_overtaken: u32,
    /// A discard came while the base might move. It applies if the base did not.
    pub dismissal: Option<Dismissal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Waits for the run ahead of it to be staged, or for the window to reach it.
    Queued,
    Staging(Serial),
    /// It does not go on top of `onto`. That counts once `onto` has landed, and others pass it meanwhile.
    Clashed(Clash),
    Checking(Trial),
    /// That is its own fault only once all that is ahead of it has landed.
    Failed {
        trial: Trial,
        verdict: Verdict,
        ignored: Vec<String>,
    },
    Passed(Candidate),
    Moving(Serial, Candidate),
    /// Out of the line until its obstacle is gone, with its candidate if it has one.
    Parked {
        until: Timestamp,
        ready: Option<Candidate>,
    },
    Ticking {
        merged: Option<ObjectId>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Clash {
    Conflict(Vec<String>),
    /// All of its work is there already.
    Redundant,
}

impl Trial {
    pub(crate) fn new(serial: Serial, candidate: Option<Candidate>) -> Self {
        Self { serial, candidate, slot: None, company: Company::NoneSoFar }
    }
}

impl Landing {
    pub fn new(acceptance: Acceptance, position: Serial, step: Step) -> Self {
        let (onto, obstacle, dismissal) = (None, None, None);
        Self {
            acceptance,
            is_provisional: false,
            position,
            onto,
            step,
            obstacle,
            times_overtaken: 0,
            dismissal,
        }
    }

    /// The commit that it would put on the base.
    pub fn candidate(&self) -> Option<&Candidate> {
        match &self.step {
            Step::Checking(trial) | Step::Failed { trial, .. } => trial.candidate.as_ref(),
            Step::Passed(candidate) | Step::Moving(_, candidate) => Some(candidate),
            _ => None,
        }
    }

    pub fn is_starved(&self) -> bool {
        self.times_overtaken >= OVERTAKINGS_TO_TELL && !matches!(self.step, Step::Ticking { .. })
    }
}
