//! A run: one item given to one worker, from launch to accepted or discarded.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::appraisal::{Appraisal, Appraisals, Stage};
use super::ids::*;
use super::landing::{Acceptance, Landing, Step, Trial};
use super::list::{Item, Task};
use super::pull::{Pull, Submission};
use super::reasons::*;
use super::terms::{AgentKind, Terms};
use super::work::{Candidate, Change, Usage, Verdict, Work};

/// A run that flaps between working and blocked all night keeps its first entry and the latest ones.
const MAX_TIMELINE: usize = 200;
const MAX_ANSWERED_REMARKS: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub position: Serial,
    pub tentacle: TentacleId,
    pub task: Arc<Task>,
    pub terms: Arc<Terms>,
    pub job: Option<JobId>,
    pub swarm: Option<Membership>,
    pub terminal_id: TerminalId,
    pub terminal: Option<TerminalKey>,
    pub workspace: Workspace,
    pub phase: Phase,
    pub attempts: Attempts,
    /// A report that has yet to be pinned.
    pub report: Option<Serial>,
    pub summary: Option<String>,
    pub work: Option<Work>,
    /// The latest check of `work`.
    pub verdict: Option<Verdict>,
    pub appraisals: Appraisals,
    /// Set if it has no worker, and takes another run's work back.
    pub reverts: Option<Arc<Reversal>>,
    pub submission: Option<Submission>,
    pub conflicts_with: Vec<RunId>,
    /// Its item is gone from the list.
    pub is_detached: bool,
    pub started_at: Option<Timestamp>,
    /// Never empty: the first entry is its creation.
    pub timeline: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reversal {
    pub of: RunId,
    pub why: Option<String>,
    /// The items that needed the one that is taken back.
    pub dependents: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    pub id: SwarmId,
    pub coordinator: Option<TerminalId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    /// The run's own branch. `None` in shared mode.
    pub branch: Option<Branch>,
    /// The commit that the worker builds on; in shared mode, the tree at launch.
    pub start: Option<ObjectId>,
    pub is_set_up: bool,
    /// What is to be done to the files before the worker gets them again.
    pub renewal: Option<Renewal>,
    /// The last candidate that passed the check in a clean checkout.
    pub passed: Option<Candidate>,
    /// Stays set, since a git process can outlive the daemon that started it and move the base later.
    pub may_have_landed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Renewal {
    /// Put the work on top of the latest base.
    CatchUp,
    /// Save the work, and begin again at the latest base.
    Afresh,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempts {
    /// How many came before this one.
    pub spent: u32,
    /// How many of those do not count toward its limit.
    pub forgiven: u32,
    /// It has had its one more try on a base that fails the check.
    pub has_met_red_base: bool,
    /// It failed as others did, but the cause turned out not to be common to all.
    pub is_own_fault: bool,
    /// Another run has landed on its base since its last conflict.
    pub was_passed: bool,
    /// The files of its last conflict.
    pub contested: Vec<String>,
    pub remarks: Vec<Remark>,
    pub usage: Option<Usage>,
    /// What it had used when a person last let it go on past its limit.
    pub tokens_forgiven: u64,
    /// When each attempt after the first began, and what had been used by then.
    pub boundaries: Vec<(Timestamp, Option<Usage>)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    /// Waits for its coordinator to start it.
    Queued {
        is_overlooked: bool,
    },
    Preparing(Preparation),
    Working {
        quiet_since: Timestamp,
        was_nudged: bool,
        runner_wait: Option<String>,
    },
    Blocked(Blocker),
    Checking(Trial),
    Diagnosing(Diagnosis),
    Review(Review),
    Landing(Landing),
    /// Its work is in an open pull request.
    Submitted,
    Failed(Failure),
    Closed {
        ending: Ending,
        clean_up: CleanUp,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Preparation {
    /// Its job or swarm has as many workers as it may.
    Turn,
    Workspace(Serial),
    /// The project has as many terminals as it may.
    Room,
    Program,
}

/// Its job is finding out whether a commit of the base fails the check too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub base: ObjectId,
    /// With the check's output. `None` if the run has waited for the base to be mended.
    pub failure: Option<(Feedback, String)>,
    /// `None` while another run checks that commit.
    pub trial: Option<Trial>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// What came of the last try to accept it.
    pub setback: Option<Hold>,
    /// The setback, or else whatever the work and the list give cause for now.
    pub hold: Option<Hold>,
    /// Accepted, if its worktree turns out to match the commit.
    pub acceptance: Option<Acceptance>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Failure {
    OutOfAttempts(Feedback),
    /// Its workspace, program or check could not be started.
    CannotGoOn(Fault),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// With its commit on the base, unless there was nothing to merge.
    Accepted(Option<ObjectId>),
    Discarded(Dismissal),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum CleanUp {
    /// With what the last try met.
    Due(Option<Fault>),
    Done {
        saved_ref: Option<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub status: Status,
    pub reason: Option<Reason>,
}

impl Renewal {
    /// How this kind of agent gets onto the latest base.
    pub fn for_agent(kind: AgentKind) -> Self {
        if kind == AgentKind::Command { Self::Afresh } else { Self::CatchUp }
    }
}

impl Attempts {
    /// The number, from 1, of the attempt that was under way.
    pub fn number_at(&self, at: Timestamp) -> u32 {
        1 + self.boundaries.partition_point(|(began, _)| *began <= at) as u32
    }
}

impl Phase {
    pub fn status(&self) -> Status {
        match self {
            Self::Queued { .. } => Status::Queued,
            Self::Preparing(_) | Self::Working { .. } => Status::Working,
            Self::Blocked(_) => Status::Blocked,
            Self::Checking(_) | Self::Diagnosing(_) => Status::Checking,
            Self::Review(_) => Status::Review,
            Self::Landing(Landing { is_provisional: true, obstacle: None, .. }) => Status::Checking,
            Self::Landing(_) => Status::Merging,
            Self::Submitted => Status::Submitted,
            Self::Failed(_) => Status::Failed,
            Self::Closed { ending: Ending::Accepted(_), .. } => Status::Accepted,
            Self::Closed { ending: Ending::Discarded(_), .. } => Status::Discarded,
        }
    }
}

impl Run {
    pub fn status(&self) -> Status {
        self.phase.status()
    }

    pub fn item_id(&self) -> &ItemId {
        &self.task.item.id
    }

    /// Neither accepted nor discarded: it may still hold work.
    pub fn is_open(&self) -> bool {
        !matches!(self.phase, Phase::Closed { .. })
    }

    /// Open and not failed: it has a claim on its item.
    pub fn is_unfinished(&self) -> bool {
        !matches!(self.phase, Phase::Closed { .. } | Phase::Failed(_))
    }

    pub fn is_shared(&self) -> bool {
        self.workspace.branch.is_none()
    }

    pub fn change(&self) -> Option<&Change> {
        self.work.as_ref()?.change.as_ref()
    }

    /// It has a folder of its own that is ready to be used.
    pub fn has_worktree(&self) -> bool {
        self.is_open() && !self.is_shared() && self.workspace.is_set_up
    }

    /// What an appraisal of its work would be about.
    pub(crate) fn subject(&self) -> Option<(ObjectId, ObjectId)> {
        let (Change { start, commit }, tree) = (self.change()?, self.work.as_ref()?.tree.as_ref());
        Some((start.clone(), tree.unwrap_or(commit).clone()))
    }

    /// That of its present work.
    pub fn appraisal(&self) -> Option<&Appraisal> {
        self.appraisals
            .latest
            .as_ref()
            .filter(|appraisal| Some(&appraisal.subject) == self.subject().as_ref())
    }

    /// The name of the reviewer that has approved its present work.
    pub fn approver(&self) -> Option<&str> {
        self.appraisal().filter(|it| matches!(it.stage, Stage::Approved(_))).map(|it| it.reviewer.as_str())
    }

    pub fn reviewer_terminal(&self) -> Option<&TerminalKey> {
        match &self.appraisals.latest.as_ref()?.stage {
            Stage::Reading { terminal, .. } => Some(terminal),
            _ => None,
        }
    }

    /// A reviewing agent has it, or is about to.
    pub fn is_under_review(&self) -> bool {
        matches!(self.phase, Phase::Review(Review { hold: Some(Hold::UnderReview(_)), .. }))
    }

    /// A person asks for another reading where there was no verdict, or one that they do not share.
    pub(crate) fn forget_disapproval(&mut self) {
        self.appraisals
            .latest
            .take_if(|it| matches!(it.stage, Stage::NoVerdict(_) | Stage::Disapproved { .. }));
    }

    pub fn merged_commit(&self) -> Option<&ObjectId> {
        match &self.phase {
            Phase::Closed { ending: Ending::Accepted(merged), .. } => merged.as_ref(),
            _ => None,
        }
    }

    pub fn saved_ref(&self) -> Option<&str> {
        match &self.phase {
            Phase::Closed { clean_up: CleanUp::Done { saved_ref }, .. } => saved_ref.as_deref(),
            _ => None,
        }
    }

    pub fn pull(&self) -> Option<&Pull> {
        self.submission.as_ref()?.pull.as_ref()
    }

    /// Its pull request gets no further without a person.
    pub(crate) fn is_stuck_at_forge(&self) -> bool {
        self.phase == Phase::Submitted && self.pull().is_some_and(|pull| pull.wait().needs_person())
    }

    pub fn landing(&self) -> Option<&Landing> {
        match &self.phase {
            Phase::Landing(landing) => Some(landing),
            _ => None,
        }
    }

    /// The check that is under way, or waits for its slot.
    pub fn trial(&self) -> Option<&Trial> {
        match &self.phase {
            Phase::Diagnosing(diagnosis) => diagnosis.trial.as_ref(),
            Phase::Checking(trial) | Phase::Landing(Landing { step: Step::Checking(trial), .. }) => {
                Some(trial)
            }
            _ => None,
        }
    }

    pub(crate) fn trial_mut(&mut self) -> Option<&mut Trial> {
        match &mut self.phase {
            Phase::Diagnosing(diagnosis) => diagnosis.trial.as_mut(),
            Phase::Checking(trial) | Phase::Landing(Landing { step: Step::Checking(trial), .. }) => {
                Some(trial)
            }
            _ => None,
        }
    }

    /// Whether its check is of a tree that has more than the worker has seen.
    pub fn is_checked_on_newer_base(&self) -> bool {
        let candidate = self.landing().and_then(Landing::candidate);
        candidate.zip(self.change()).is_some_and(|(candidate, change)| candidate.parent != change.start)
    }

    pub fn awaits_slot(&self) -> bool {
        self.trial()
            .is_some_and(|trial| trial.slot.is_none() && (trial.candidate.is_some() || self.is_shared()))
    }

    /// The feedback that the worker has yet to answer, oldest first.
    pub fn standing_remarks(&self) -> impl DoubleEndedIterator<Item = &Remark> {
        self.attempts.remarks.iter().filter(|remark| remark.standing != Standing::Answered)
    }

    pub fn reason(&self) -> Option<Reason> {
        match &self.phase {
            Phase::Queued { is_overlooked } => is_overlooked.then_some(Reason::Overlooked),
            Phase::Preparing(Preparation::Turn) => Some(Reason::AwaitsTurn),
            Phase::Preparing(Preparation::Room) => {
                Some(Reason::AwaitsTerminal { limit: self.terms.limits.terminals })
            }
            Phase::Working { runner_wait: Some(wait), .. } => Some(Reason::AwaitsRunner(wait.clone())),
            Phase::Preparing(_) | Phase::Working { .. } => self.timeline.last()?.reason.clone(),
            Phase::Blocked(blocker) => Some(Reason::Blocked(blocker.clone())),
            Phase::Checking(_) => None,
            Phase::Diagnosing(_) => Some(Reason::ChecksBase),
            Phase::Review(review) => review.hold.clone().map(Reason::Held),
            Phase::Landing(landing) => (landing.obstacle.clone().map(Reason::Obstructed))
                .or(landing.is_starved().then_some(Reason::Overtaken(landing.times_overtaken))),
            Phase::Submitted => self.pull().map(|pull| Reason::Submitted(pull.number, pull.wait())),
            Phase::Failed(Failure::OutOfAttempts(feedback)) => Some(Reason::Feedback(feedback.clone())),
            Phase::Failed(Failure::CannotGoOn(fault))
            | Phase::Closed { clean_up: CleanUp::Due(Some(fault)), .. } => Some(Reason::Fault(fault.clone())),
            Phase::Closed { ending: Ending::Discarded(Dismissal::Asked) | Ending::Accepted(_), .. } => None,
            Phase::Closed { ending: Ending::Discarded(Dismissal::CannotRevert), .. }
                if let Some(remark) = self.attempts.remarks.last() =>
            {
                Some(Reason::CannotRevert(remark.feedback.clone()))
            }
            Phase::Closed { ending: Ending::Discarded(dismissal), .. } => Some(Reason::Dismissed(*dismissal)),
        }
    }

    /// What a person can do with it now.
    pub fn actions(&self) -> Vec<Action> {
        let mut actions = match &self.phase {
            Phase::Queued { .. } => vec![Action::Start],
            Phase::Review(_) if self.reverts.is_some() => vec![Action::Accept],
            Phase::Closed { ending: Ending::Accepted(Some(_)), .. }
                if self.reverts.is_none() && self.terms.forge.is_none() =>
            {
                return vec![Action::Revert];
            }
            Phase::Review(_) if self.cannot_rerun() => vec![Action::Accept, Action::Recheck],
            Phase::Review(_) => vec![Action::Accept, Action::Reject, Action::Recheck],
            Phase::Submitted => vec![Action::Reject, Action::Recheck],
            Phase::Blocked(_) | Phase::Failed(_) if self.workspace.is_set_up => {
                vec![Action::Resume, Action::Recheck]
            }
            Phase::Blocked(_) | Phase::Failed(_) => vec![Action::Resume],
            Phase::Landing(Landing { step: Step::Ticking { .. }, .. }) | Phase::Closed { .. } => {
                return Vec::new();
            }
            _ => Vec::new(),
        };
        actions.push(Action::Discard);
        actions
    }

    /// A command that has run in the user's checkout could only be run again on top of its own output.
    pub(crate) fn cannot_rerun(&self) -> bool {
        self.is_shared() && self.terms.agent.kind == AgentKind::Command
    }

    pub(crate) fn ensure_allows(&self, action: Action) -> Result<(), Refusal> {
        if self.actions().contains(&action) { Ok(()) } else { Err(self.wrong_state(action)) }
    }

    pub fn wrong_state(&self, action: Action) -> Refusal {
        Refusal::WrongState { run: self.terminal_id.clone(), status: self.status(), action }
    }

    /// Whether it takes one of its job's places. A merge that waits for the user does not.
    pub fn is_busy(&self) -> bool {
        match &self.phase {
            Phase::Preparing(step) => *step != Preparation::Turn,
            Phase::Working { .. } | Phase::Checking(_) | Phase::Diagnosing(_) => true,
            Phase::Review(review) => review.acceptance.is_some() || self.is_under_review(),
            Phase::Landing(landing) => landing.obstacle.is_none(),
            _ => false,
        }
    }

    /// Its workers' and its reviewers'.
    pub fn usage(&self) -> Option<Usage> {
        self.attempts.usage.iter().chain(&self.appraisals.usage).cloned().reduce(Usage::plus)
    }

    /// Input and output; what is read from a cache costs little, and is not counted.
    pub(crate) fn tokens(&self) -> u64 {
        self.usage().map_or(0, |usage| usage.input_tokens.saturating_add(usage.output_tokens))
    }

    pub(crate) fn cost(&self) -> f64 {
        self.usage().and_then(|usage| usage.cost_usd).unwrap_or_default()
    }

    /// A change of phase that shows in the timeline, with the phase's own reason.
    pub(crate) fn enter(&mut self, phase: Phase, at: Timestamp) {
        self.enter_because(phase, None, at);
    }

    pub(crate) fn enter_because(&mut self, phase: Phase, cause: Option<Reason>, at: Timestamp) {
        self.phase = phase;
        let status = self.status();
        let reason = if status == Status::Working { cause } else { self.reason() };
        if !self.is_unfinished() {
            self.conflicts_with.clear();
        }
        if self.timeline.len() >= MAX_TIMELINE {
            self.timeline.remove(1);
        }
        self.timeline.push(Entry { at, status, reason });
    }

    pub(crate) fn remark(&mut self, feedback: Feedback, output: Option<String>, at: Timestamp) {
        // A failure is out of date once there is another. What a person wrote stands until the next review.
        if feedback.is_failure() {
            self.answer_remarks(|remark| remark.feedback.is_failure());
        }
        let is_about_work = !matches!(feedback, Feedback::BadExit(_) | Feedback::Uncommittable(_));
        let change = self.change().filter(|_| is_about_work && !self.is_shared()).cloned();
        let remarks = &mut self.attempts.remarks;
        if remarks.len() >= MAX_ANSWERED_REMARKS
            && let Some(oldest) = remarks.iter().position(|remark| remark.standing == Standing::Answered)
        {
            remarks.remove(oldest);
        }
        remarks.push(Remark { at, feedback, output, change, standing: Standing::Untold });
    }

    pub(crate) fn answer_remarks(&mut self, is_answered: impl Fn(&Remark) -> bool) {
        let remarks = self.attempts.remarks.iter_mut().filter(|remark| is_answered(remark));
        remarks.for_each(|remark| remark.standing = Standing::Answered);
    }
}
