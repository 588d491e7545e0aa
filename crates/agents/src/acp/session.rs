//! One process of the agent: the handshake, and then one turn after another.

mod opening;
mod turns;

use std::collections::{HashSet, VecDeque};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use agent_client_protocol_schema::v1::{self as acp, CLIENT_METHOD_NAMES as OURS};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::asking::Questions;
use super::console::{Console, Style};
use super::dialogue::Dialogue;
use super::link::{Link, Message};
use super::{Input, Order};
use crate::{Error, Result, TerminalFolder};

/// The daemon's files send no events.
const LOOK_EVERY: Duration = Duration::from_millis(150);
/// For each step of the start. Qwen Code needs a quarter of a minute on a busy machine.
const START_TIME: Duration = Duration::from_secs(180);
/// The same, for a program that has printed something else in place of its first answer.
const START_TIME_AFTER_NOISE: Duration = Duration::from_secs(30);
/// A banner or a stray log line is let pass.
const MAX_NOISY_LINES: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Initialize,
    /// The agent may replay the conversation meanwhile.
    Reopen,
    Open,
    Turn,
}

pub(super) struct Session<'a> {
    folder: &'a TerminalFolder,
    order: &'a Order,
    link: Link,
    dialogue: Dialogue<'a>,
    questions: Questions<'a>,
    /// Our one open request: its id, what it is, and when it was sent.
    awaited: Option<(u64, Step, Instant)>,
    agent: Option<acp::InitializeResponse>,
    id: Option<acp::SessionId>,
    /// The prompts that wait for their turn, with whether each was typed.
    prompts: VecDeque<(String, bool)>,
    /// Whether its history has our instructions.
    is_instructed: bool,
    /// Whether messages have gone with the prompt, and the agent has yet to show that it has them.
    awaits_receipt: bool,
    /// How many tokens its history last had.
    context_tokens: u64,
    /// What it has printed since its last message.
    noise: Vec<String>,
    refused_methods: HashSet<String>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        folder: &'a TerminalFolder,
        order: &'a Order,
        link: Link,
        console: &'a mut Console,
    ) -> Self {
        Self {
            folder,
            order,
            link,
            dialogue: Dialogue::new(folder, console),
            questions: Questions::new(folder),
            awaited: None,
            agent: None,
            id: None,
            prompts: VecDeque::new(),
            is_instructed: false,
            awaits_receipt: false,
            context_tokens: 0,
            noise: Vec::new(),
            refused_methods: HashSet::new(),
        }
    }

    pub(super) fn run(mut self, inputs: &Receiver<Input>) -> Result<()> {
        self.initialize();
        let mut outcome = Ok(true);
        while let Ok(true) = outcome {
            outcome = self.take(inputs.recv_timeout(LOOK_EVERY));
        }
        self.dialogue.end_speech();
        outcome.map(drop)
    }

    /// Returns whether to go on.
    fn take(&mut self, input: Result<Input, RecvTimeoutError>) -> Result<bool> {
        match input {
            Ok(Input::Message(message)) => self.take_message(*message)?,
            Ok(Input::Noise(line)) => self.take_noise(line)?,
            Ok(Input::Garbled(why)) => {
                return Err(self.breakdown(format!("The agent sent a message that cannot be read: {why}")));
            }
            Ok(Input::Typed(line)) => self.take_typed(line)?,
            Ok(Input::Interrupt) => self.interrupt()?,
            Ok(Input::Quit) => return Ok(false),
            // A child of its own may keep its output open.
            Err(_) if self.link.exit().is_none() => {}
            Ok(Input::OutputEnded) | Err(_) => return Err(self.ended()),
        }
        self.questions.take_answers(&self.link, self.dialogue.console)?;
        let limit =
            if self.agent.is_none() && !self.noise.is_empty() { START_TIME_AFTER_NOISE } else { START_TIME };
        match self.awaited {
            None => self.begin_turn()?,
            Some((_, step, since)) if step != Step::Turn && since.elapsed() > limit => {
                return Err(
                    self.breakdown(format!("The agent gave no answer in {} seconds.", limit.as_secs()))
                );
            }
            Some(_) => {}
        }
        Ok(true)
    }

    fn take_message(&mut self, message: Message) -> Result<()> {
        self.noise.clear();
        let Message { id, method, params, result, error, .. } = message;
        match (method, id) {
            (Some(method), Some(id)) if method == OURS.session_request_permission => {
                self.take_request(id, params)
            }
            (Some(method), Some(id)) => {
                self.link.refuse(&id, acp::Error::method_not_found());
                if self.refused_methods.insert(method.clone()) {
                    let note = format!("The agent asked for {method}, which Octodeck does not offer.");
                    self.dialogue.console.show(Style::Faint, &note);
                }
                Ok(())
            }
            // An update of a kind that a later version of the protocol has is no fault.
            (Some(method), None) if method == OURS.session_update => {
                serde_json::from_value(params).map_or(Ok(()), |notification| self.take_update(notification))
            }
            (Some(method), None) if method == "$/cancel_request" => {
                self.questions.cancel(&self.link, Some(&params["requestId"]))
            }
            (Some(_), None) => Ok(()),
            // An error with no id is about a request that the agent could not read.
            (None, id) => match self.awaited.take_if(|(own, ..)| id.map_or(error.is_some(), |id| id == *own))
            {
                Some((_, Step::Turn, _)) => self.end_turn(error.map_or(Ok(result), Err)),
                Some((_, step, _)) => self.take_opening(step, error.map_or(Ok(result), Err)),
                None => Ok(()),
            },
        }
    }

    fn take_request(&mut self, id: Value, params: Value) -> Result<()> {
        match serde_json::from_value::<acp::RequestPermissionRequest>(params) {
            Ok(request) => {
                self.take_receipt()?;
                let call = self.dialogue.note_call(request.tool_call);
                self.questions.ask(
                    (&self.link, self.dialogue.console, self.order),
                    id,
                    &call,
                    request.options,
                )
            }
            Err(fault) => {
                let note = format!("A request for permission was refused, since it cannot be read: {fault}");
                self.dialogue.console.show(Style::Alert, &note);
                self.link.refuse(&id, acp::Error::invalid_params().data(fault.to_string()));
                Ok(())
            }
        }
    }

    fn take_noise(&mut self, line: String) -> Result<()> {
        self.dialogue.console.show(Style::Faint, &line);
        // Once it has answered, it is known to speak the protocol.
        self.noise.extend(self.agent.is_none().then_some(line));
        match self.noise.len() > MAX_NOISY_LINES {
            true => Err(self.breakdown("The agent goes on printing other things than messages.")),
            false => Ok(()),
        }
    }

    fn take_typed(&mut self, line: String) -> Result<()> {
        if !self.questions.take_typed(&self.link, self.dialogue.console, &line)? {
            if self.awaited.is_some() {
                self.dialogue
                    .console
                    .show(Style::Faint, "This goes once the turn has ended. Ctrl-C ends it now.");
            }
            self.prompts.push_back((line, true));
        }
        Ok(())
    }

    fn request(&mut self, step: Step, method: &str, params: impl serde::Serialize) {
        self.awaited = Some((self.link.request(method, params), step, Instant::now()));
    }

    fn read<T: DeserializeOwned>(&self, result: Value) -> Result<T> {
        serde_json::from_value(result).map_err(|fault| {
            self.breakdown(format!("The agent's answer is not one of ACP version 1: {fault}."))
        })
    }

    fn ended(&mut self) -> Error {
        let how = self.link.wait_for_exit().map(|exit| format!("ended ({exit})"));
        self.breakdown(format!("The agent {}.", how.as_deref().unwrap_or("closed its output")))
    }

    /// With whatever else the agent has said that may explain it.
    fn breakdown(&self, cause: impl Into<String>) -> Error {
        let mut lines = vec![cause.into()];
        lines.extend(self.noise.first().map(|line| format!("In place of a message it printed: {line}")));
        lines.extend(
            self.agent.is_none().then(|| {
                format!("See that `{}` speaks the Agent Client Protocol.", self.order.argv.join(" "))
            }),
        );
        lines.extend(self.link.last_errors());
        Error::Breakdown(lines.join("\n"))
    }
}

/// The message is often only "Internal error", with the cause in the data.
fn in_words(error: &acp::Error) -> String {
    let details = error.data.as_ref().map(|data| data.get("details").or(data.get("message")).unwrap_or(data));
    match details {
        Some(Value::String(details)) => format!("{}: {details}", error.message),
        Some(details) => format!("{}: {details}", error.message),
        None => error.message.clone(),
    }
}
