//! What the agent's side remembers between one short-lived hook and the next.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use octodeck_api::AgentRuntimeState;
use serde::{Deserialize, Serialize};

use crate::block::{self, clip};
use crate::limits::Limit;
use crate::mail::Ledger;
use crate::meter::Meter;
use crate::requests::Request;
use crate::{Event, Mark, Result, TerminalFolder};

const NOTES: &str = "agent/notes.json";
/// Prompts, commands and errors go to the daemon only to be shown.
pub(crate) const MAX_SHOWN_CHARS: usize = 1_000;
const EMPTIED: &str = "(The list is now empty.)\n";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    pub(crate) life: Life,
    pub(crate) mail: Ledger,
    pub(crate) meter: Meter,
    shown: Shown,
}

/// What holds for one process of the agent; a launch forgets it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Life {
    pub(crate) state: Option<AgentRuntimeState>,
    pub(crate) state_at_ms: u64,
    pub(crate) prompted_at_ms: u64,
    /// Whether a first prompt is still on its way, so that being ready is not being idle.
    pub(crate) expects_prompt: bool,
    pub(crate) session: Option<String>,
    /// Where the agent itself publishes its state.
    pub(crate) status_file: Option<PathBuf>,
    /// Whether a turn has begun whose end is not yet in the transcript.
    pub(crate) turn_open: bool,
    pub(crate) limit: Limit,
    /// Tells the running total of this process from that of the one before.
    pub(crate) counted_since_ms: Option<u64>,
    /// Oldest first. While there is one, the state is that it waits for permission.
    pub(crate) requests: Vec<Request>,
    /// What the agent was said to do while requests were open, which holds once they are closed.
    state_after_requests: Option<AgentRuntimeState>,
    /// The tool and the subject of the last tool call or question.
    asked: (Option<String>, Option<String>),
}

/// The newest block in the history of an agent that keeps old ones.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Shown {
    block: String,
    /// It went with a prompt that the model has not answered. Esc takes such a prompt back.
    in_doubt: bool,
}

/// When a block is offered to an agent that keeps old ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    /// The history holds no block: a new conversation, or one just compacted.
    FreshHistory,
    Resumed,
    Prompt,
    AfterTools,
}

/// The notes under their lock, and the events to spool when the change is done.
pub(crate) struct Recorder<'a> {
    pub(crate) folder: &'a TerminalFolder,
    pub(crate) notes: Notes,
    events: Vec<Event>,
}

impl Life {
    pub(crate) fn new(expects_prompt: bool, session: Option<&str>) -> Self {
        Self { expects_prompt, session: session.map(str::to_owned), ..Self::default() }
    }
}

impl TerminalFolder {
    pub(crate) fn notes(&self) -> Notes {
        self.read_json(NOTES).unwrap_or_default()
    }

    /// For a new process of an agent that may never have run a hook, and then has no notes to change.
    pub(crate) fn forget_life(&self) -> Result<()> {
        if self.notes() == Notes::default() {
            return Ok(());
        }
        self.record(|recorder| {
            (recorder.notes.life, recorder.notes.mail.offer) = (Life::default(), None);
            Ok(())
        })
    }

    pub(crate) fn record<T>(&self, change: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
        let _lock = self.lock("notes")?;
        let before = self.notes();
        let mut recorder = Recorder { folder: self, notes: before.clone(), events: Vec::new() };
        let value = change(&mut recorder)?;
        if recorder.notes.meter.total != before.meter.total {
            recorder.events.push(Event::Usage { usage: recorder.notes.meter.total.clone() });
        }
        // Events first: each is safe to repeat, and none is safe to lose.
        if !recorder.events.is_empty() {
            self.append_all(&recorder.events)?;
        }
        if recorder.notes != before {
            self.write_json(NOTES, &recorder.notes)?;
        }
        Ok(value)
    }
}

impl Recorder<'_> {
    pub(crate) fn emit(&mut self, event: Event) {
        self.events.push(event);
    }

    pub(crate) fn drop_events(&mut self) {
        self.events.clear();
    }

    pub(crate) fn set_state(&mut self, state: AgentRuntimeState) {
        if self.notes.life.state != Some(state) {
            self.announce(state);
        }
    }

    fn announce(&mut self, state: AgentRuntimeState) {
        if !self.notes.life.requests.is_empty() {
            self.notes.life.state_after_requests = Some(state);
            // Closing the last request announces the state.
            return self.close_requests(|request| request.call.is_none());
        }
        let life = &mut self.notes.life;
        (life.state, life.state_at_ms) = (Some(state), now_ms());
        let (tool, waiting_on) = match state {
            AgentRuntimeState::Idle => {
                life.asked = (None, None);
                (None, None)
            }
            // The last tool call need not be what a dialog that no hook has told of is about.
            AgentRuntimeState::Processing | AgentRuntimeState::WaitingForPermission => (None, None),
            AgentRuntimeState::WaitingForUser => life.asked.clone(),
        };
        self.emit(Event::State { state, tool, waiting_on });
    }

    /// Brings the state in line with the open requests, which have changed.
    pub(crate) fn announce_requests(&mut self) {
        let life = &mut self.notes.life;
        let Some(oldest) = life.requests.first() else {
            let state = life.state_after_requests.take().unwrap_or(AgentRuntimeState::Processing);
            return self.announce(state);
        };
        let state = AgentRuntimeState::WaitingForPermission;
        let tool = Some(oldest.shown.tool_name.clone()).filter(|name| !name.is_empty());
        let waiting_on = oldest.subject.clone();
        if life.state == Some(AgentRuntimeState::WaitingForUser) {
            life.state_after_requests = life.state;
        }
        (life.state, life.state_at_ms) = (Some(state), now_ms());
        self.emit(Event::State { state, tool, waiting_on });
    }

    pub(crate) fn is_waiting(&self) -> bool {
        use AgentRuntimeState::{WaitingForPermission, WaitingForUser};
        matches!(self.notes.life.state, Some(WaitingForPermission | WaitingForUser))
    }

    /// The agent has started, and its input box is empty.
    pub(crate) fn ready(&mut self) {
        let is_busy = self.notes.life.expects_prompt;
        self.set_state(if is_busy { AgentRuntimeState::Processing } else { AgentRuntimeState::Idle });
    }

    /// Remembers a tool, for a later notice that does not name it.
    pub(crate) fn about_to_use(&mut self, tool: Option<&str>, subject: Option<&str>) {
        self.notes.life.asked = (tool.map(str::to_owned), subject.map(|text| clip(text, MAX_SHOWN_CHARS)));
    }

    /// For a notice that does not say what is asked.
    pub(crate) fn asks_about_last_tool(&mut self) {
        let (tool, subject) = std::mem::take(&mut self.notes.life.asked);
        let text = subject.as_deref().unwrap_or_default();
        self.open_request(Request::new(tool.as_deref(), subject.as_deref(), text));
    }

    pub(crate) fn asks_user(&mut self, question: Option<&str>) {
        self.about_to_use(None, question);
        self.announce(AgentRuntimeState::WaitingForUser);
    }

    pub(crate) fn prompted(&mut self, prompt: &str) {
        (self.notes.life.prompted_at_ms, self.notes.life.limit) = (now_ms(), Limit::default());
        (self.notes.life.expects_prompt, self.notes.life.turn_open) = (false, true);
        if !self.take_receipts(prompt) {
            self.emit(Event::Prompt { text: clip(prompt, MAX_SHOWN_CHARS) });
        }
        self.announce(AgentRuntimeState::Processing);
    }

    /// Call it only once the conversation has a prompt: before that there is nothing to resume.
    pub(crate) fn in_session(&mut self, id: Option<&str>, transcript: Option<&str>) {
        if let Some(path) = transcript {
            self.notes.meter.follow_from_now(path);
        }
        if let Some(id) = id.filter(|id| self.notes.life.session.as_deref() != Some(id)) {
            self.notes.life.session = Some(id.to_owned());
            self.emit(Event::Session { id: id.to_owned(), transcript: transcript.map(PathBuf::from) });
        }
    }

    pub(crate) fn turn_ended(&mut self) {
        self.notes.shown.in_doubt = false;
        self.set_state(AgentRuntimeState::Idle);
    }

    /// The agent's history no longer has the block.
    pub(crate) fn forget_block(&mut self) {
        self.notes.shown = Shown::default();
    }

    /// The block, if the newest one in the agent's history is not the live list.
    pub(crate) fn block_to_append(&mut self, moment: Moment) -> Result<Option<String>> {
        if self.folder.assignment().is_some_and(|assignment| !assignment.inject) {
            return Ok(None);
        }
        let shown = &mut self.notes.shown;
        if moment == Moment::FreshHistory {
            *shown = Shown::default();
        }
        let mut live = self.folder.block()?;
        if live.is_empty() && !shown.block.is_empty() {
            live = block::wrap(EMPTIED);
        }
        let may_be_gone = moment == Moment::Resumed || moment == Moment::Prompt && shown.in_doubt;
        let is_due = !live.is_empty() && (live != shown.block || may_be_gone);
        *shown = Shown { block: live, in_doubt: is_due && moment == Moment::Prompt };
        Ok(is_due.then(|| shown.block.clone()))
    }

    /// Copies the agent's built-in todo list into the plan. Each step is a status and a text.
    pub(crate) fn mirror<'a>(&mut self, steps: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let steps = steps.into_iter().filter_map(|(status, text)| match status {
            "pending" | "blocked" => Some((Mark::Open, text)),
            "in_progress" => Some((Mark::InProgress, text)),
            "completed" => Some((Mark::Done, text)),
            _ => None,
        });
        // A list over the limit is not mirrored; the agent still has its own.
        let _ = self.folder.change_plan(|plan| Ok(plan.mirroring(steps)));
    }
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}
