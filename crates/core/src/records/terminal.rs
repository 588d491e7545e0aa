//! A terminal: one program at a time, in one PTY.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::*;
use super::planning::{Course, Planning};
use super::reasons::{Fault, Refusal};
use super::terms::{AgentKind, Terms};
use super::work::{Exit, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terminal {
    pub key: TerminalKey,
    pub id: TerminalId,
    pub name: String,
    pub naming: Naming,
    /// For a terminal outside any tentacle, its own id.
    pub tentacle: TentacleId,
    pub purpose: Purpose,
    pub terms: Arc<Terms>,
    pub parent: Option<Parent>,
    pub created_at: Timestamp,
    pub life: Life,
    pub launch: Option<Launch>,
    /// It is being ended, for this reason.
    pub stop: Option<EndReason>,
    pub removal: Option<Removal>,
    /// Why the last try to start or remove it failed.
    pub trouble: Option<Refusal>,
    pub session: Session,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Naming {
    Chosen,
    /// At its first prompt it takes this name, or else the prompt's first words.
    Provisional(Option<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    Worker(RunId),
    Coordinator(SwarmId),
    Free {
        prompt: Option<String>,
        worktree: Option<OwnWorktree>,
    },
    /// Its worktree is thrown away, as a planner's is.
    Reviewer {
        run: RunId,
        worktree: OwnWorktree,
    },
    Planner {
        planning: Arc<Planning>,
        worktree: OwnWorktree,
    },
    Preview {
        run: RunId,
        command: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OwnWorktree {
    pub branch: Branch,
    pub start: ObjectId,
    pub is_set_up: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub id: TerminalId,
    /// `None` if no terminal had that id, which Octogent allows.
    pub key: Option<TerminalKey>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Life {
    Registered,
    Running(Program),
    Ended(End),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Launch {
    /// Waits for its worktree, or for a place under the limit.
    Due,
    /// Its holder may exist already, so this cannot be called off.
    Begun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Removal {
    Due,
    /// It leaves the state once that has been seen.
    Done,
}

/// What lasts from one of a terminal's programs to the next.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    /// Counts the programs, so that news of an earlier one is not taken for the latest's.
    pub launches: u32,
    pub started_at: Option<Timestamp>,
    /// How much of the spool has been applied.
    pub spool_offset: u64,
    pub has_prompt: bool,
    pub conversation: Option<Conversation>,
    pub usage: Option<Usage>,
    pub plan_step: Option<String>,
    pub plan_changes: u32,
    pub undelivered: Vec<MessageId>,
    /// Where the work of its own worktree went when it was removed.
    pub saved_ref: Option<String>,
    /// The attempt, from 1, that its program last worked on.
    pub attempt: u32,
    /// Its folder holds something that its run's record lacks.
    pub unrecorded: Option<Serial>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    /// The agent's own id for it.
    pub id: String,
    /// Where the agent keeps it, on its own machine.
    pub transcript: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub pid: Option<u32>,
    /// Whether it began with something to do.
    pub was_prompted: bool,
    /// Nothing until its first hook.
    pub activity: Option<Activity>,
    pub dialog: Option<Dialog>,
    pub requests: Vec<PermissionRequest>,
    pub has_draft: bool,
    /// Its hooks can carry no message back, so messages are typed.
    pub has_one_way_hooks: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    Idle,
    Processing,
    AsksPermission { tool: Option<String>, subject: Option<String> },
    AsksQuestion(Option<String>),
}

/// What is on a starting agent's screen, of which its hooks say nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Dialog {
    Known(String),
    Suspected,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PermissionRequest {
    pub id: String,
    pub tool: String,
    pub text: String,
    pub is_terminal_only: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub at: Timestamp,
    pub reason: EndReason,
    pub exit: Option<Exit>,
    /// Its relay is over, but the program on the runner could not be reached to stop it.
    pub leaves_far_program: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum EndReason {
    Stopped,
    Killed,
    /// We closed a program that had nothing left to do.
    Closed,
    Exited,
    /// Its holder is gone, as after a reboot.
    Lost,
}

impl Program {
    pub fn is_idle(&self) -> bool {
        self.dialog.is_none()
            && self.activity.as_ref().map_or(!self.was_prompted, |now| *now == Activity::Idle)
    }

    pub fn waits_for_person(&self) -> bool {
        self.dialog.is_some()
            || !self.requests.is_empty()
            || matches!(self.activity, Some(Activity::AsksPermission { .. } | Activity::AsksQuestion(_)))
    }
}

impl Terminal {
    pub fn program(&self) -> Option<&Program> {
        match &self.life {
            Life::Running(program) => Some(program),
            _ => None,
        }
    }

    pub(crate) fn program_mut(&mut self) -> Option<&mut Program> {
        match &mut self.life {
            Life::Running(program) => Some(program),
            _ => None,
        }
    }

    pub fn is_running(&self) -> bool {
        self.program().is_some()
    }

    /// It has a program, or may have one by now.
    pub fn is_live(&self) -> bool {
        self.is_running() || self.launch == Some(Launch::Begun)
    }

    pub fn is_removed(&self) -> bool {
        self.removal == Some(Removal::Done)
    }

    pub fn run(&self) -> Option<&RunId> {
        match &self.purpose {
            Purpose::Worker(run) => Some(run),
            _ => None,
        }
    }

    /// The swarm that it coordinates.
    pub fn swarm(&self) -> Option<&SwarmId> {
        match &self.purpose {
            Purpose::Coordinator(swarm) => Some(swarm),
            _ => None,
        }
    }

    pub fn own_worktree(&self) -> Option<&OwnWorktree> {
        match &self.purpose {
            Purpose::Free { worktree, .. } => worktree.as_ref(),
            Purpose::Reviewer { worktree, .. } | Purpose::Planner { worktree, .. } => Some(worktree),
            _ => None,
        }
    }

    pub fn reviewed_run(&self) -> Option<&RunId> {
        match &self.purpose {
            Purpose::Reviewer { run, .. } => Some(run),
            _ => None,
        }
    }

    pub fn previewed_run(&self) -> Option<&RunId> {
        match &self.purpose {
            Purpose::Preview { run, .. } => Some(run),
            _ => None,
        }
    }

    pub fn planning(&self) -> Option<&Planning> {
        match &self.purpose {
            Purpose::Planner { planning, .. } => Some(planning),
            _ => None,
        }
    }

    /// A reviewer or a planner.
    pub fn is_adviser(&self) -> bool {
        matches!(self.purpose, Purpose::Reviewer { .. } | Purpose::Planner { .. })
    }

    /// A planner has ended its turn with no draft, as it does to ask something.
    pub fn has_question_on_plan(&self) -> bool {
        self.planning().is_some_and(|it| it.course == Course::Drafting && !it.is_unattended)
            && self.terms.converses()
            && self.session.undelivered.is_empty()
            && self.program().is_some_and(|program| program.is_idle() && !program.waits_for_person())
    }

    /// Whether messages wait that can reach the program only by being typed, and it is ready for that.
    pub fn awaits_typing(&self) -> bool {
        let Some(program) = self.program() else { return false };
        let has_no_route = match self.terms.agent.kind {
            AgentKind::Conversing => program.has_one_way_hooks,
            AgentKind::Program | AgentKind::Builtin => true,
            AgentKind::Command => false,
        };
        has_no_route && program.activity == Some(Activity::Idle) && !self.session.undelivered.is_empty()
    }

    pub(crate) fn awaits_set_up(&self) -> bool {
        self.own_worktree().is_some_and(|worktree| !worktree.is_set_up)
    }

    pub(crate) fn note_fault(&mut self, fault: Fault) {
        self.trouble = Some(Refusal::Fault(fault));
    }
}
