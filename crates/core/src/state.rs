//! Everything that the core knows, and the look-ups that its policies share. It decides nothing.

use std::sync::Arc;
use std::time::Duration;

use crate::effect::{Effect, Sighting};
use crate::records::alert::{Alert, Cause};
use crate::records::ids::*;
use crate::records::job::Job;
use crate::records::list::{List, Reading, Survey};
use crate::records::message::Message;
use crate::records::pull::Ticks;
use crate::records::reasons::{Fault, Refusal};
use crate::records::run::Run;
use crate::records::terminal::Terminal;
use crate::table::Table;

/// What outlives the daemon. A run leaves it once it is closed and cleaned up.
#[derive(Debug, Clone, Default)]
pub struct Stored {
    pub runs: Table<RunId, Run>,
    pub terminals: Table<TerminalKey, Terminal>,
    /// The latest of each tentacle.
    pub jobs: Table<TentacleId, Job>,
    pub messages: Table<MessageId, Message>,
    /// The branch that has ticks which the tentacle's working file lacks.
    pub side_branches: Table<TentacleId, Branch>,
    pub ticks: Table<TentacleId, Ticks>,
    pub alerts: Table<Cause, Alert>,
}

impl Stored {
    /// Whether nothing has been edited since the one was copied from the other.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.runs.is_same_as(&other.runs)
            && self.terminals.is_same_as(&other.terminals)
            && self.jobs.is_same_as(&other.jobs)
            && self.messages.is_same_as(&other.messages)
            && self.side_branches.is_same_as(&other.side_branches)
            && self.ticks.is_same_as(&other.ticks)
            && self.alerts.is_same_as(&other.alerts)
    }
}

/// A copy shares its records with the original, so it costs next to nothing.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub stored: Stored,
    pub(crate) now: Timestamp,
    last_serial: u64,
    id_seed: u64,
    pub(crate) lists: Table<TentacleId, Followed>,
    pub(crate) watches: Table<TerminalKey, Watch>,
    pub(crate) retries: Table<Effect, Retry>,
    pub(crate) comparison: Comparison,
    pub(crate) polling: Polling,
    pub(crate) seats: Seats,
    /// By check command.
    pub(crate) paces: Table<Option<String>, Pace>,
    pub(crate) storage_fault: Option<Fault>,
    pub(crate) needs_tidying: bool,
    /// Everything is being stopped, so no program may start.
    pub(crate) is_stopping: bool,
}

/// A list that has runs, a job, a running terminal or a side branch.
#[derive(Debug, Clone)]
pub(crate) struct Followed {
    pub(crate) reading: Reading,
    pub(crate) survey: Option<(Branch, Arc<Survey>)>,
    /// The survey is out of date until this one has come in.
    pub(crate) awaited_survey: Option<Serial>,
    pub(crate) last_look: LastLook,
}

/// An editor may empty the file for a moment as it saves, so a job looks twice before it ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum LastLook {
    NotYet,
    At(Timestamp),
    Taken,
}

/// What is known of a running terminal and need not be stored.
#[derive(Debug, Clone, Default)]
pub(crate) struct Watch {
    /// When its agent's activity last changed.
    pub(crate) since: Timestamp,
    pub(crate) look: Option<Serial>,
    pub(crate) looked_at: Timestamp,
    pub(crate) seen: Sighting,
    pub(crate) brief: Option<Serial>,
    pub(crate) briefed_at: Timestamp,
}

/// What a check's runs so far say about running many at once. It is forgotten when a job starts, and when work ends.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pace {
    /// How many runs fewer than it could the merge queue stages ahead.
    pub(crate) narrowing: usize,
    /// How often it has failed beside others and then passed alone.
    pub(crate) halvings: u32,
    /// Since that was last so. Enough of them undo a halving, since the check may only be flaky.
    pub(crate) passes: u32,
    pub(crate) has_fixed_port: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Polling {
    /// The look at the forge that is under way.
    pub(crate) look: Option<Serial>,
    pub(crate) due: Timestamp,
    pub(crate) pause: Duration,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Seats {
    /// `None` at start-up, when the last daemon's may still stand.
    pub(crate) claim: Option<Claim>,
    pub(crate) asking: Option<Serial>,
    pub(crate) answered_at: Timestamp,
    pub(crate) granted: Vec<RunId>,
}

/// The runs that have one of the seats which all projects share, and those that wait for one.
#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    pub held: Vec<RunId>,
    pub waiting: Vec<RunId>,
}

#[derive(Debug, Clone)]
pub(crate) struct Retry {
    pub(crate) tries: u32,
    pub(crate) not_before: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Comparison {
    #[default]
    Current,
    DueAt(Timestamp),
    /// With when it began.
    Wanted(Serial, Timestamp),
}

impl State {
    /// New ids follow from `id_seed`, which should differ from one start to the next.
    pub(crate) fn holding(stored: Stored, id_seed: u64, now: Timestamp) -> Self {
        // Counting on from the clock keeps serials rising across restarts.
        Self { stored, now, last_serial: now.0 * 1000, id_seed, ..Self::default() }
    }

    pub(crate) fn serial(&mut self) -> Serial {
        self.last_serial += 1;
        Serial(self.last_serial)
    }

    /// Twelve hex digits, by SplitMix64.
    pub(crate) fn fresh_id(&mut self) -> String {
        self.id_seed = self.id_seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.id_seed ^ self.id_seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        format!("{:012x}", (mixed ^ mixed >> 31) >> 16)
    }

    pub fn storage_fault(&self) -> Option<&Fault> {
        self.storage_fault.as_ref()
    }

    pub fn run(&self, id: &RunId) -> Result<&Run, Refusal> {
        self.stored.runs.get(id).ok_or_else(|| Refusal::NoRun(id.clone()))
    }

    pub(crate) fn run_mut(&mut self, id: &RunId) -> Result<&mut Run, Refusal> {
        self.stored.runs.edit(id).ok_or_else(|| Refusal::NoRun(id.clone()))
    }

    /// By a run's id or its terminal's. Of the runs that had one terminal id, the one that matters now.
    pub fn find_run(&self, name: &str) -> Option<&Run> {
        self.stored.runs.get(&RunId::new(name)).or_else(|| {
            let named = self.stored.runs.values().filter(|run| *run.terminal_id == *name);
            named.max_by_key(|run| (run.is_unfinished(), run.is_open()))
        })
    }

    pub fn open_runs<'a>(&'a self, tentacle: &'a TentacleId) -> impl Iterator<Item = &'a Run> + Clone {
        self.stored.runs.values().filter(move |run| run.is_open() && run.tentacle == *tentacle)
    }

    pub fn swarm_runs<'a>(&'a self, swarm: &'a SwarmId) -> impl Iterator<Item = &'a Run> {
        self.stored.runs.values().filter(move |run| run.swarm.as_ref().is_some_and(|own| own.id == *swarm))
    }

    pub fn terminals(&self) -> impl Iterator<Item = &Terminal> + Clone {
        self.stored.terminals.values().filter(|terminal| !terminal.is_removed())
    }

    pub fn terminal(&self, key: &TerminalKey) -> Result<&Terminal, Refusal> {
        self.stored.terminals.get(key).ok_or(Refusal::NoTerminal)
    }

    pub(crate) fn terminal_mut(&mut self, key: &TerminalKey) -> Result<&mut Terminal, Refusal> {
        self.stored.terminals.edit(key).ok_or(Refusal::NoTerminal)
    }

    pub fn terminal_named(&self, id: &str) -> Option<&Terminal> {
        self.terminals().find(|terminal| *terminal.id == *id)
    }

    pub fn terminal_of(&self, run: &Run) -> Option<&Terminal> {
        self.stored.terminals.get(run.terminal.as_ref()?).filter(|terminal| !terminal.is_removed())
    }

    pub fn run_of(&self, terminal: &Terminal) -> Option<&Run> {
        self.stored.runs.get(terminal.run()?)
    }

    pub fn running_job(&self, tentacle: &TentacleId) -> Option<&Job> {
        self.stored.jobs.get(tentacle).filter(|job| job.is_running())
    }

    /// The running job that the run is part of.
    pub fn job_of(&self, run: &Run) -> Option<&Job> {
        self.running_job(&run.tentacle).filter(|job| run.job.as_ref() == Some(&job.id))
    }

    /// The tentacles whose lists must be given as inputs, at start-up and whenever they change.
    pub fn followed_lists(&self) -> Vec<TentacleId> {
        let Stored { runs, jobs, side_branches, ticks, .. } = &self.stored;
        let mut tentacles: Vec<_> = (runs.values().map(|run| &run.tentacle))
            .chain(jobs.values().filter(|job| job.is_running()).map(|job| &job.tentacle))
            .chain(
                self.terminals().filter(|terminal| terminal.is_running()).map(|terminal| &terminal.tentacle),
            )
            .chain(side_branches.iter().map(|(tentacle, _)| tentacle))
            .chain(ticks.iter().map(|(tentacle, _)| tentacle))
            .cloned()
            .collect();
        tentacles.sort();
        tentacles.dedup();
        tentacles
    }

    pub fn reading(&self, tentacle: &TentacleId) -> Option<&Reading> {
        self.lists.get(tentacle).map(|followed| &followed.reading)
    }

    pub fn list(&self, tentacle: &TentacleId) -> Option<&Arc<List>> {
        match self.reading(tentacle)? {
            Reading::Items(list) => Some(list),
            Reading::Unreadable | Reading::Gone => None,
        }
    }

    /// The branch that the list is compared with: its job's base, or else its side branch.
    pub(crate) fn surveyed_branch(&self, tentacle: &TentacleId) -> Option<&Branch> {
        let of_job = self.running_job(tentacle).and_then(|job| job.terms.base_branch());
        of_job.or(self.stored.side_branches.get(tentacle))
    }

    /// The latest survey of the list, and the branch that it is of.
    pub fn survey(&self, tentacle: &TentacleId) -> Option<&(Branch, Arc<Survey>)> {
        let survey = self.lists.get(tentacle)?.survey.as_ref();
        survey.filter(|(branch, _)| Some(branch) == self.surveyed_branch(tentacle))
    }

    /// New work is refused while it could not be remembered, or would be stopped at once.
    pub(crate) fn ensure_can_take_work(&self) -> Result<(), Refusal> {
        match &self.storage_fault {
            Some(fault) => Err(Refusal::CannotSave(fault.clone())),
            None if self.is_stopping => Err(Refusal::ShuttingDown),
            None => Ok(()),
        }
    }
}
