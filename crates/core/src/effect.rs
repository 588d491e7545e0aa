//! What the core wants done in the world, and what can come of it.
//!
//! An effect only names its subject: whoever does it reads the rest from the state that wanted it. Each is
//! safe to repeat, since a crash may come between doing it and saving its outcome.

use std::sync::Arc;

use crate::records::ids::*;
use crate::records::list::Survey;
use crate::records::pull::{News, Opened, Sponsor};
use crate::records::reasons::{Fault, Obstacle, UsageLimit};
use crate::records::work::{Candidate, Concern, Exit, Verdict, Work};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Effect {
    /// Ask git which of a list's open items the base has already.
    Survey(TentacleId, Branch, Serial),
    Run(RunId, RunEffect),
    Terminal(TerminalKey, TerminalEffect),
    /// Find out, by trial merges, which runs would conflict.
    Compare(Serial),
    /// Ask the forge about all open pull requests.
    Poll(Serial),
    /// Ask the forge to merge a pull request, if this is still its head.
    Merge(Sponsor, ObjectId),
    /// Open or update the pull request with a list's ticks.
    PushTicks(TentacleId, Serial),
    /// Tell the user's other projects of our workers, and ask for seats.
    Claim(Serial),
    /// Remove the snapshots and spare checkouts, which no run needs now.
    Tidy,
    /// Keep the machine from sleeping, until this is no longer wanted.
    StayAwake,
    /// Start the user's `notify` command for this alert.
    Notify(Serial),
}

/// In the order of a run's life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RunEffect {
    /// Make or renew the worktree and run `setup`; in shared mode, take a snapshot.
    Prepare(Serial),
    /// Turn the worker's files into a commit, through the repository's hooks.
    Pin(Serial),
    Check(Serial, Option<Slot>),
    /// See that the worktree still matches the commit in review.
    Verify(Serial),
    /// Make a candidate on the base's tip, or on the candidate ahead of it.
    Stage(Serial),
    /// Move the base to the candidate; or push that, and open its pull request unless it has one.
    Move(Serial),
    /// Tick the working file, unless the base has the tick.
    Tick,
    /// Save what was not merged, remove the worktree, and close a pull request that is left open.
    CleanUp,
}

/// A number is that of the terminal's program, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TerminalEffect {
    /// Make its own worktree, and run `setup`.
    SetUp,
    Launch(u32),
    /// Pass on the agent's events, up to the program's end.
    Follow(u32),
    /// Bring its live list and its inbox up to date.
    Brief(Serial),
    /// See when it last printed, and what is on its screen.
    Look(Serial),
    /// Copy what its worker was told, said and printed into its run's record.
    Record(Serial),
    Stop {
        launch: u32,
        force: bool,
    },
    StopFarProgram,
    Remove,
}

#[derive(Debug, Clone)]
pub enum Outcome {
    Done,
    /// An error, a panic, or a thread that could not be started.
    Failed(Fault),
    Surveyed(Arc<Survey>),
    Prepared {
        start: Option<ObjectId>,
    },
    /// Prepared, with the pull request's `head` merged into the files.
    Rejoined {
        start: ObjectId,
        head: Option<ObjectId>,
        conflicts: Vec<String>,
    },
    /// With the work on its own start, for a check in a clean checkout.
    Pinned(Work, Option<Candidate>),
    WorktreeGone,
    Checked {
        verdict: Verdict,
        ignored: Vec<String>,
    },
    /// `changed` names the files that differ from the commit.
    Verified {
        changed: Vec<String>,
        concerns: Vec<Concern>,
    },
    Staged {
        candidate: Option<Candidate>,
        has_work: bool,
    },
    Conflict(Vec<String>),
    /// The base contains the run's work, as this commit.
    Landed(ObjectId),
    BaseMoved,
    Obstructed(Obstacle),
    Pushed(Opened),
    /// The repository's `pre-push` hook has refused the work.
    Unpushable(Fault),
    Polled(Vec<(Sponsor, Result<News, Fault>)>),
    /// The forge will not merge it, in these words.
    Objected(String),
    /// `done` are ticked on the base already. There is no pull request if that left nothing to change.
    TicksPushed {
        opened: Option<Opened>,
        done: Vec<ItemId>,
    },
    Seated(Vec<RunId>),
    Ticked(Ticked),
    Removed {
        saved_ref: Option<String>,
    },
    /// `heard` names the messages that went into its prompt.
    Launched {
        pid: Option<u32>,
        heard: Vec<MessageId>,
    },
    Ended(Departure),
    Seen(Sighting),
    /// The pairs of runs that conflict.
    Compared(Vec<(RunId, RunId)>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ticked {
    InList,
    /// The base has the tick, and the user's checkout is elsewhere.
    OnBase,
    ItemGone,
}

/// How a terminal's program ended.
#[derive(Debug, Clone)]
pub struct Departure {
    /// `None` if its holder was lost.
    pub exit: Option<(Exit, Timestamp)>,
    pub was_asked_to_stop: bool,
    pub runner_failure: Option<RunnerFailure>,
    pub leaves_far_program: bool,
    /// What its last screen says of one.
    pub usage_limit: Option<UsageLimit>,
    pub is_worktree_gone: bool,
    /// Its last screen, after a bad exit.
    pub output: Option<String>,
}

#[derive(Debug, Clone)]
pub enum RunnerFailure {
    Lost(String),
    CannotGoOn(Fault),
}

#[derive(Debug, Clone, Default)]
pub struct Sighting {
    pub last_output: Timestamp,
    pub last_viewer_input: Timestamp,
    /// The line of a start-up dialog that we know.
    pub dialog: Option<String>,
    pub has_drafted: bool,
}

impl Effect {
    /// Whether the two would get in each other's way, so that one starts only after the other has ended.
    pub(crate) fn excludes(&self, other: &Self) -> bool {
        use Effect::*;
        use RunEffect::{Check, Pin};
        match (self, other) {
            (Survey(one, ..), Survey(another, ..)) => one == another,
            (Compare(_), Compare(_)) | (Claim(_), Claim(_)) => true,
            // Forges ask that a client sends one request at a time.
            (Poll(_) | Merge(..) | PushTicks(..), Poll(_) | Merge(..) | PushTicks(..)) => true,
            (Merge(Sponsor::Run(one), _), Run(another, _))
            | (Run(another, _), Merge(Sponsor::Run(one), _)) => one == another,
            (Tidy, effect) | (effect, Tidy) => matches!(effect, Tidy | Compare(_) | Run(..)),
            (Run(_, Check(_, Some(one))), Run(_, Check(_, Some(another)))) if one == another => true,
            // A repeated report should not cost the check that is under way.
            (Run(_, Check(..)), Run(_, Pin(_))) | (Run(_, Pin(_)), Run(_, Check(..))) => false,
            (Run(one, _), Run(another, _)) => one == another,
            (Terminal(one, effect), Terminal(another, other)) => one == another && effect.excludes(*other),
            _ => false,
        }
    }

    pub(crate) fn is_check(&self) -> bool {
        matches!(self, Self::Run(_, RunEffect::Check(..)))
    }

    /// Whether a daemon that did not know of it would go wrong.
    pub(crate) fn must_be_saved_first(&self) -> bool {
        use {RunEffect::*, TerminalEffect::*};
        matches!(
            self,
            Self::Run(_, Prepare(_) | Move(_))
                | Self::PushTicks(..)
                | Self::Terminal(_, SetUp | Launch(_) | Remove)
        )
    }
}

impl TerminalEffect {
    fn excludes(self, other: Self) -> bool {
        match (self, other) {
            // A kill does not wait out the grace period of a stop, and no stop may reach the next program.
            (Self::Stop { .. }, Self::Stop { .. }) => false,
            (Self::Remove | Self::Launch(_), _) | (_, Self::Remove | Self::Launch(_)) => true,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }
}
