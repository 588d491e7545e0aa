//! What goes into the core, and what it answers.

use std::sync::Arc;

use crate::effect::{Effect, Outcome};
use crate::records::appraisal::Opinion;
use crate::records::ids::*;
use crate::records::job::Bounds;
use crate::records::list::{Reading, Survey, Task};
use crate::records::message::Sender;
use crate::records::planning::{Draft, Planning};
use crate::records::reasons::{Fault, Unfit, UsageLimit};
use crate::records::schedule::Wait;
use crate::records::terminal::{Activity, Conversation, Naming, PermissionRequest, Terminal};
use crate::records::terms::{Agent, Terms};
use crate::records::work::{Usage, Work};

#[derive(Debug, Clone)]
pub enum Input {
    Request(Request),
    /// A list as it reads now. One that a request names is given just before it.
    List(TentacleId, Reading),
    /// Events from a terminal's spool, each with the offset that follows it. One that comes again is skipped.
    Agent(TerminalKey, Vec<(AgentEvent, u64)>),
    /// What the relay of a remote worker waits for.
    RunnerWait(TerminalKey, Option<String>),
    Finished(Effect, Outcome),
    /// Why the state cannot be saved, or that it can again.
    Storage(Option<Fault>),
    Timer,
}

/// Who asks. The server lets a worker ask for none of what this decides.
#[derive(Debug, Clone, PartialEq)]
pub enum Authority {
    Person,
    Coordinator(SwarmId),
}

#[derive(Debug, Clone)]
pub enum Request {
    Solve {
        tentacle: TentacleId,
        item: ItemId,
        terms: Arc<Terms>,
    },
    StartSwarm(SwarmOrder),
    StopSwarm(TentacleId),
    StartJob(JobOrder),
    StopJob(TentacleId),
    /// A worker or a coordinator has added items with these texts.
    Propose(TentacleId, Vec<String>),
    /// Refused while the tentacle has unfinished runs.
    ReleaseTentacle(TentacleId),

    StartRun(RunId, Authority),
    /// `commit` is the start of the id of the commit that was reviewed.
    Accept {
        run: RunId,
        by: Authority,
        commit: Option<String>,
    },
    Reject {
        run: RunId,
        by: Authority,
        comments: String,
    },
    /// `current` has the settings as they are now, of which only the agent and a mended `setup` are taken.
    Resume {
        run: RunId,
        advice: Option<String>,
        current: Option<Arc<Terms>>,
    },
    Recheck(RunId),
    Discard(RunId),
    DismissFinding(RunId, u32),
    Revert(RevertOrder),
    /// Runs this command in the run's worktree.
    Preview(RunId, String),

    StartPlan(PlanOrder),
    /// With the version that it is an edit of, if it is a person's.
    HandInDraft(TerminalKey, Draft, Option<u32>),
    RevisePlan(TerminalKey, String),
    ApprovePlan(TerminalKey),

    CreateTerminal(TerminalOrder),
    /// Starts a registered terminal, on terms as they are now.
    StartTerminal(TerminalKey, Result<Arc<Terms>, Fault>),
    RenameTerminal(TerminalKey, String),
    StopTerminal {
        terminal: TerminalKey,
        force: bool,
    },
    DeleteTerminal(TerminalKey),
    PruneTerminals,
    NoteOneWayHooks(TerminalKey),
    /// With the report of its sender that it also stands for.
    Send {
        from: Sender,
        to: TerminalKey,
        text: String,
        idempotency_key: Option<String>,
        report: Option<Report>,
    },
    StopEverything,
}

impl Request {
    /// The list that it starts work from.
    pub fn tentacle(&self) -> Option<&TentacleId> {
        match self {
            Self::Solve { tentacle, .. }
            | Self::StartSwarm(SwarmOrder { tentacle, .. })
            | Self::Revert(RevertOrder { tentacle, .. })
            | Self::StartJob(JobOrder { tentacle, .. }) => Some(tentacle),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct SwarmOrder {
    pub tentacle: TentacleId,
    pub tentacle_name: String,
    /// `None` means every outermost open item.
    pub items: Option<Vec<ItemId>>,
    pub terms: Arc<Terms>,
    pub coordinator: Agent,
    pub survey: Arc<Survey>,
    /// The branch that the survey is of: the base, or in shared mode the checked-out one.
    pub surveyed: Option<Branch>,
    pub is_dry_run: bool,
}

#[derive(Debug, Clone)]
pub struct JobOrder {
    pub tentacle: TentacleId,
    pub terms: Arc<Terms>,
    pub home: Option<Branch>,
    pub parallel: Option<usize>,
    pub accepts: bool,
    pub retries_failed: bool,
    pub bounds: Bounds,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct RevertOrder {
    pub tentacle: TentacleId,
    pub of: RunId,
    pub task: Arc<Task>,
    pub terms: Arc<Terms>,
    /// The opposite of the change that was merged.
    pub work: Work,
    pub why: Option<String>,
}

#[derive(Debug, Clone)]
pub struct PlanOrder {
    /// It need not exist yet.
    pub tentacle: TentacleId,
    pub planning: Planning,
    pub terms: Arc<Terms>,
    /// The commit that the planner reads.
    pub start: ObjectId,
}

#[derive(Debug, Clone)]
pub struct TerminalOrder {
    pub id: Option<TerminalId>,
    pub name: Option<String>,
    pub naming: Naming,
    pub tentacle: Option<TentacleId>,
    pub parent: Option<TerminalId>,
    pub prompt: Option<String>,
    pub terms: Arc<Terms>,
    /// For a worktree of its own: the commit to start at, and what to name it after.
    pub worktree: Option<(ObjectId, Option<String>)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub is_done: bool,
    pub summary: String,
    /// The texts of the sub-items that the worker has left undone.
    pub undone: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum AgentEvent {
    Report(Report),
    Verdict(Opinion),
    Activity(Activity),
    Requests(Vec<PermissionRequest>),
    Conversation(Conversation),
    Prompt(String),
    /// `None` for a message that is not one of the stored ones.
    Receipt(Option<MessageId>),
    /// A message that the agent sent while no daemon was there to take it.
    Message {
        to: TerminalId,
        text: String,
        idempotency_key: Option<String>,
        report: Option<Report>,
    },
    Usage(Usage),
    PlanStep(Option<String>),
    UsageLimit(UsageLimit),
    /// The agent has got past its limit by itself.
    PastLimit,
    /// It added these items while no daemon was there to know.
    Proposed(TentacleId, Vec<String>),
    ProviderError(String),
    /// Its program is about to end, for this reason.
    BrokeDown(String),
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub answer: Answer,
    /// The request is over once each of these has settled.
    pub awaited: Vec<Awaited>,
}

#[derive(Debug, Clone, Default)]
pub enum Answer {
    #[default]
    Done,
    Run {
        id: RunId,
        unmet: Option<Wait>,
    },
    Swarm(SwarmPlan),
    Terminal(TerminalKey),
    Message(MessageId),
    Pruned {
        kept: Vec<TerminalId>,
    },
}

#[derive(Debug, Clone, Default)]
pub struct SwarmPlan {
    pub coordinator: Option<TerminalId>,
    pub workers: Vec<PlannedWorker>,
    /// By index.
    pub deferred: Vec<(usize, Unfit)>,
}

#[derive(Debug, Clone)]
pub struct PlannedWorker {
    pub terminal_id: TerminalId,
    pub index: usize,
    pub text: String,
    /// `None` in a dry run.
    pub run: Option<RunId>,
}

/// Something that a request has set going. [`State::settled`](crate::State::settled) says how it went.
#[derive(Debug, Clone, PartialEq)]
pub enum Awaited {
    RunStarted(RunId),
    Pinned(RunId),
    Accepted(RunId, Serial),
    CleanedUp(RunId),
    TerminalReady(TerminalKey),
    /// With the number of the program that is to end.
    Ended(TerminalKey, u32),
    Removed(TerminalKey),
}

impl Awaited {
    pub(crate) fn ended(terminal: &Terminal) -> Self {
        Self::Ended(terminal.key.clone(), terminal.session.launches + u32::from(!terminal.is_running()))
    }
}

impl Reply {
    pub(crate) fn now(answer: Answer) -> Self {
        Self { answer, awaited: Vec::new() }
    }

    pub(crate) fn after(awaited: impl IntoIterator<Item = Awaited>) -> Self {
        Self { answer: Answer::Done, awaited: awaited.into_iter().collect() }
    }
}
