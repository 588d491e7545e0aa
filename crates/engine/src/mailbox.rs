//! What is sent to the loop, and what it sends back.

use std::sync::{Arc, mpsc};

use octodeck_api::Role;
use octodeck_core::{
    Answer, Authority, Awaited, Effect, Input, Outcome, Refusal, Run, RunId, State, SwarmId, Terminal,
    TerminalKey,
};

use crate::error::{Error, Kind, Result};
use crate::view;
use crate::words::refusals;

/// Who is asking. Outside a sandbox, roles stop mistakes, and not a hostile agent, which runs as the user.
#[derive(Debug, Clone)]
pub enum Caller {
    /// Whoever has the token.
    Owner,
    Terminal {
        id: String,
        role: Role,
        swarm: Option<SwarmId>,
        is_sandboxed: bool,
    },
}

impl Caller {
    pub(crate) fn inside(terminal: &Terminal) -> Self {
        Self::Terminal {
            id: terminal.id.to_string(),
            role: view::role(terminal),
            swarm: terminal.swarm().cloned(),
            is_sandboxed: terminal.terms.sandbox.is_some(),
        }
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Owner => Role::Free,
            Self::Terminal { role, .. } => *role,
        }
    }

    pub(crate) fn authority(&self) -> Result<Authority> {
        match self {
            _ if self.role() == Role::Free => Ok(Authority::Person),
            Self::Terminal { swarm: Some(swarm), .. } => Ok(Authority::Coordinator(swarm.clone())),
            _ => Err(refusals::beyond_role("A worker does not direct runs")),
        }
    }
}

pub(crate) type Responder = mpsc::Sender<Result<Response, Refusal>>;

pub(crate) enum Mail {
    /// Answered once it has been saved and published, and what it set going has settled.
    Ask(Input, Responder),
    Finished(Effect, Outcome),
    ListChanged,
    Close,
}

pub(crate) struct Response {
    pub(crate) answer: Answer,
    pub(crate) awaited: Vec<Awaited>,
    /// The state just after the input, and then as each awaited thing settled. A record that is over may
    /// have left the later ones.
    pub(crate) states: Vec<Arc<State>>,
}

impl Response {
    pub(crate) fn run(&self, id: &RunId) -> Result<(&State, &Run)> {
        let found = self.states.iter().rev().find_map(|state| Some((&**state, state.run(id).ok()?)));
        found.ok_or_else(|| refusals::no_run(id))
    }

    pub(crate) fn terminal(&self, key: &TerminalKey) -> Result<&Terminal> {
        let found = self.states.iter().rev().find_map(|state| state.terminal(key).ok());
        Ok(found.ok_or(Refusal::NoTerminal)?)
    }
}

#[derive(Clone)]
pub(crate) struct Mailbox(mpsc::Sender<Mail>);

impl Mailbox {
    pub(crate) fn new() -> (Self, mpsc::Receiver<Mail>) {
        let (sender, receiver) = mpsc::channel();
        (Self(sender), receiver)
    }

    /// Mail to a closed engine is dropped: the next one finds out for itself.
    pub(crate) fn send(&self, mail: Mail) {
        let _ = self.0.send(mail);
    }

    /// Blocks.
    pub(crate) fn ask(&self, input: Input) -> Result<Response> {
        let (responder, response) = mpsc::channel();
        self.0.send(Mail::Ask(input, responder)).map_err(|_| refusals::shutting_down())?;
        let unanswered = |_| {
            Error::new(
                Kind::Unavailable,
                "unanswered",
                "The daemon stopped, or met a bug, before it could answer",
            )
            .hint("`octodeck status` shows how things stand")
        };
        Ok(response.recv().map_err(unanswered)??)
    }
}
