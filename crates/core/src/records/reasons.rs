//! Why something waits, failed or was refused. The engine's `words` says each in a sentence.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::appraisal::Finding;
use super::ids::{Branch, RunId, TentacleId, TerminalId, Timestamp};
use super::pull::{CiFailure, Comment, PullWait};
use super::schedule::Wait;
use super::work::{Change, Concern, Exit};

/// An error from outside the core, in the words of where it arose.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub code: String,
    pub message: String,
    pub hint: Option<String>,
    /// What was asked is at fault, so another try would fare no better.
    pub is_refusal: bool,
}

/// A run's phase as people know it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Status {
    Queued,
    Working,
    Blocked,
    Checking,
    Review,
    Merging,
    Submitted,
    Accepted,
    Failed,
    Discarded,
}

/// Why a worker gets its item again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Feedback {
    BadExit(Exit),
    CheckFailed {
        command: String,
        exit: Option<Exit>,
        is_on_latest_base: bool,
        /// Files that the worker made and git ignores, which the check therefore lacked.
        ignored: Vec<String>,
    },
    Conflict(Vec<String>),
    Uncommittable(Fault),
    RunnerLost(String),
    Rejected(String),
    Advice(String),
    ItemChanged,
    /// The check that failed fails on the base too.
    BaseFailsToo,
    /// A reviewing agent asks for changes.
    Reviewed {
        text: String,
        findings: Vec<Finding>,
    },
    /// The forge's CI, on its pull request.
    CiFailed(Vec<CiFailure>),
    /// In reviews of its pull request.
    Commented(Vec<Comment>),
    /// Another agent had the run, and left it like this.
    HandedOver {
        from: String,
        reason: Option<Box<Reason>>,
        summary: Option<String>,
    },
}

impl Feedback {
    pub fn is_failure(&self) -> bool {
        use Feedback::*;
        matches!(self, BadExit(_) | CheckFailed { .. } | Conflict(_) | Uncommittable(_) | RunnerLost(_))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub at: Timestamp,
    pub feedback: Feedback,
    pub output: Option<String>,
    /// The work that it is about.
    pub change: Option<Change>,
    pub standing: Standing,
}

impl Remark {
    /// No work can have answered it.
    pub(crate) fn is_unheard_comment(&self) -> bool {
        use Feedback::*;
        let is_persons = matches!(self.feedback, Rejected(_) | Advice(_) | Commented(_) | ItemChanged);
        self.standing == Standing::Untold && is_persons
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    Untold,
    /// Told, and told again to each new program.
    Told,
    Answered,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Blocker {
    /// In the worker's own words, if it gave any.
    Reported(Option<String>),
    Silent(Duration),
    Idle,
    ProviderError(String),
    UsageLimit(UsageLimit),
    Overspent {
        tokens: u64,
        limit: u64,
    },
    Stopped,
    TerminalLost,
    EndedUnreported(Exit),
    /// The agent died or broke its protocol, in these words.
    AgentBrokeDown(String),
    WorktreeDeleted,
    CannotCommit(Fault),
    /// Its check fails, and so does the base's.
    RedBase,
    /// Other runs of its job have failed in the same way.
    FailsAlike {
        likeness: String,
        cause: Box<Reason>,
    },
    OutOfBounds(Bound),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UsageLimit {
    pub message: String,
    pub resets_at: Option<Timestamp>,
}

/// One of a job's bounds, reached.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    Items(usize),
    Cost(f64),
    Time(Timestamp),
}

impl Blocker {
    /// The worker is only quiet, so how its program ends still decides the attempt.
    pub(crate) fn is_lull(&self) -> bool {
        matches!(self, Self::Silent(_) | Self::Idle | Self::ProviderError(_))
    }

    /// The work itself raised no question, so running the list again resumes it.
    pub(crate) fn is_interruption(&self) -> bool {
        use Blocker::*;
        let was_jobs = matches!(self, UsageLimit(_) | RedBase | FailsAlike { .. } | OutOfBounds(_));
        was_jobs
            || matches!(
                self,
                ProviderError(_)
                    | Stopped
                    | TerminalLost
                    | EndedUnreported(_)
                    | AgentBrokeDown(_)
                    | WorktreeDeleted
            )
    }
}

/// Why only a person may accept a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Hold {
    ItemGone,
    ItemTicked,
    ItemReworded,
    ListUnreadable,
    Empty,
    Concerns(Vec<Concern>),
    /// These files of the worktree differ from the commit in review.
    WorktreeChanged(Vec<String>),
    AlreadyInBase,
    /// The work is from before the worker was told what a reviewer has asked for.
    CommentsUnheard,
    CannotLand(Fault),
    /// The one hold that ends by itself. With when the reviewer's usage limit does, if it waits for that.
    UnderReview(Option<Timestamp>),
    Disapproved(Dissent),
    NoVerdict(Absence),
}

/// Why the changes that a reviewer asks for do not go to the worker.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Dissent {
    /// They went, and the tree is the same.
    Unchanged,
    /// With how often the work has gone back.
    NotSent(u32),
}

/// Why a reviewer gave no verdict, or a planner no draft.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Absence {
    CannotStart(Fault),
    /// With its last screen, after a bad exit.
    Ended(Exit, Option<String>),
    Stopped,
    Quiet,
    ProviderError(String),
}

/// Why an accepted run has not landed yet. It is tried again by itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    InTheWay(Fault),
    CannotSign(Fault),
    ForgeDown(Fault),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dismissal {
    Asked,
    TerminalDeleted,
    SwarmStopped,
    CoordinatorEnded,
    Superseded,
    PullClosed,
    /// It was a revert. Its last remark says what it met.
    CannotRevert,
}

/// What a run shows beside its status.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    Overlooked,
    AwaitsTurn,
    AwaitsSeat {
        limit: usize,
    },
    ChecksBase,
    AwaitsTerminal {
        limit: usize,
    },
    /// What the relay to its runner says that it waits for.
    AwaitsRunner(String),
    Feedback(Feedback),
    Blocked(Blocker),
    Held(Hold),
    Obstructed(Obstacle),
    /// With the number of its pull request.
    Submitted(u64, PullWait),
    /// So often has the base moved on while it was being checked.
    Overtaken(u32),
    Fault(Fault),
    Dismissed(Dismissal),
    CannotRevert(Feedback),
    /// A sentence that version 0.1 stored.
    Recorded(String),
}

/// Why an item does not start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Unfit {
    NoSuchItem,
    Done,
    Taken {
        by: TerminalId,
        is_same_item: bool,
    },
    TooLong,
    NoCommand,
    UnknownAgent(String),
    ForPerson,
    /// Its work was accepted without these sub-items.
    LeftUndone(Vec<String>),
    AlreadyMerged(Branch),
    Waits(Wait),
    PartOf(usize),
    SwarmFull(usize),
    Discarded,
    /// This job merged it, and it has been opened or taken out of the base since.
    Reopened,
    InProgress,
    /// With what is wrong with its line.
    NoItem(String),
    /// A sentence that version 0.1 stored.
    Recorded(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Start,
    Accept,
    Reject,
    Recheck,
    Resume,
    Discard,
    Revert,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Refusal {
    NoRun(RunId),
    NoTerminal,
    NoJob(TentacleId),
    NoSwarm(TentacleId),
    ListUnreadable,
    NoItems(TentacleId),
    ItemGone,
    Unfit { index: usize, why: Unfit },
    NothingToStart(Option<(usize, Unfit)>),
    WrongState { run: TerminalId, status: Status, action: Action },
    CommitChanged(TerminalId),
    Held(Hold),
    CannotRerunInPlace,
    NoFinding(u32),
    NoWorktree(TerminalId),
    NoPlan,
    OutsideSandbox(TerminalId),
    DraftChanged,
    NotOfSwarm(TerminalId),
    JobRunning(TentacleId),
    BadParallel { limit: usize },
    SwarmRunning { tentacle: TentacleId, terminals: Vec<TerminalId> },
    TentacleBusy(TentacleId),
    TerminalIdTaken(TerminalId),
    TerminalPreparing(TerminalId),
    TerminalLimit(usize),
    ChildLimit { parent: TerminalId, limit: usize },
    CannotSave(Fault),
    ShuttingDown,
    CannotStartRun(RunId, Fault),
    CannotCleanUp(Fault),
    Fault(Fault),
}
