//! The open requests for permission, and the answers to them.
//!
//! A hook opens a request and waits. The daemon closes it and leaves the answer under its id, in one
//! step under the notes' lock, so only one answer is ever taken and only that hook can find it.

use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use octodeck_api::{PermissionAnswer, PermissionRequest};
use octodeck_terminal::Status;
use serde::{Deserialize, Serialize};

use crate::block::clip;
use crate::folder::agents_file;
use crate::notes::{MAX_SHOWN_CHARS, Recorder};
use crate::{Event, Result, TerminalFolder};

/// It is not under `agent/`, where a sandboxed agent could write its own answers.
pub(crate) const ANSWERS: &str = "answers.json";
/// Enough for a runner that was out of reach while they were given.
const KEPT_ANSWERS: usize = 100;
/// A longer text is cut, and nobody may allow what they cannot see.
const MAX_TEXT_CHARS: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answered {
    Taken,
    NotOpen,
    TerminalOnly,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) shown: PermissionRequest,
    /// The command or the file alone.
    pub(crate) subject: Option<String>,
    /// Nothing for a request whose end no hook will name. Any news of the agent closes such a one.
    pub(crate) call: Option<Call>,
    /// Whether the agent keeps its own dialog back for as long as the hook waits.
    pub(crate) hides_dialog: bool,
    /// Whether a hook on this machine waits for the answer. It holds a lock while it lives.
    pub(crate) has_hook: bool,
}

/// What tells the end of one tool call from another's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub(crate) subagent: Option<String>,
    pub(crate) fingerprint: u64,
}

impl Request {
    /// One that only the terminal can answer, and that has an id which no other ever had.
    pub(crate) fn new(tool: Option<&str>, subject: Option<&str>, text: &str) -> Self {
        let shown = PermissionRequest {
            request_id: format!("{:012x}", RandomState::new().hash_one(()) >> 16),
            tool_name: tool.unwrap_or_default().to_owned(),
            text: visible(&clip(text, MAX_TEXT_CHARS)),
            terminal_only: true,
        };
        let subject = subject.map(|subject| clip(subject, MAX_SHOWN_CHARS));
        Self { shown, subject, call: None, hides_dialog: false, has_hook: false }
    }

    /// One that takes an answer from outside the terminal, if its text can be shown whole.
    pub(crate) fn answerable(tool: Option<&str>, subject: Option<&str>, text: &str, call: Call) -> Self {
        let mut request = Self::new(tool, subject, text);
        request.shown.terminal_only = text.chars().count() > MAX_TEXT_CHARS;
        Self { call: Some(call), ..request }
    }

    pub(crate) fn id(&self) -> &str {
        &self.shown.request_id
    }

    pub(crate) fn leave_to_terminal(&mut self) {
        (self.shown.terminal_only, self.hides_dialog, self.has_hook) = (true, false, false);
    }
}

/// Spells out the characters that would hide or reorder what is around them.
pub(crate) fn visible(text: &str) -> String {
    let spell = |character: char| match character {
        '\n' | '\t' => character.to_string(),
        '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            character.escape_default().to_string()
        }
        _ => character.to_string(),
    };
    text.chars().map(spell).collect()
}

impl TerminalFolder {
    /// Answers one open request. Of several answers to it, only one is taken.
    pub fn answer_request(&self, request_id: &str, answer: &PermissionAnswer) -> Result<Answered> {
        let has_ended = matches!(octodeck_terminal::status(self.dir()), Status::Exited(_) | Status::Lost);
        if has_ended || self.notes().life.requests.is_empty() {
            return Ok(Answered::NotOpen);
        }
        self.record(|recorder| {
            recorder.close_abandoned_requests();
            match recorder.notes.life.requests.iter().find(|request| request.id() == request_id) {
                None => return Ok(Answered::NotOpen),
                Some(request) if request.shown.terminal_only => return Ok(Answered::TerminalOnly),
                Some(_) => {}
            }
            let mut answers = self.answers();
            answers.drain(..answers.len().saturating_sub(KEPT_ANSWERS));
            answers.push((request_id.to_owned(), answer.clone()));
            self.write_json(ANSWERS, &answers)?;
            recorder.close_requests(|request| request.id() == request_id);
            Ok(Answered::Taken)
        })
    }

    /// Takes on the open requests of an agent on a runner, so that they can be answered here.
    pub fn copy_requests(&self, far: Vec<PermissionRequest>) -> Result<()> {
        if far.is_empty() && self.notes().life.requests.is_empty() {
            return Ok(());
        }
        self.record(|recorder| {
            let answers = self.answers();
            let is_unanswered = |far: &PermissionRequest| answers.iter().all(|(id, _)| *id != far.request_id);
            let copy = |shown| Request { shown, ..Request::new(None, None, "") };
            recorder.notes.life.requests = far.into_iter().filter(is_unanswered).map(copy).collect();
            recorder.list_requests();
            Ok(())
        })
    }

    pub(crate) fn answer_to(&self, request_id: &str) -> Option<PermissionAnswer> {
        self.answers().into_iter().find_map(|(id, answer)| (id == request_id).then_some(answer))
    }

    fn answers(&self) -> Vec<(String, PermissionAnswer)> {
        self.read_json(ANSWERS).unwrap_or_default()
    }

    /// The sign that a request's hook lives, which even SIGKILL takes away.
    pub(crate) fn hold_request(&self, request: &Request) -> Result<File> {
        self.lock(&lock_name(request))
    }

    fn request_lock(&self, request: &Request) -> PathBuf {
        self.lock_path(&lock_name(request))
    }

    fn is_held(&self, request: &Request) -> bool {
        let lock = agents_file().read(true).open(self.request_lock(request));
        lock.is_ok_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)))
    }
}

fn lock_name(request: &Request) -> String {
    format!("request-{}", request.id())
}

impl Recorder<'_> {
    pub(crate) fn open_request(&mut self, request: Request) {
        self.change_requests(|open| open.push(request));
    }

    pub(crate) fn close_requests(&mut self, is_over: impl Fn(&Request) -> bool) {
        self.change_requests(|open| open.retain(|request| !is_over(request)));
    }

    /// An agent ends the hook of a request that it withdraws.
    pub(crate) fn close_abandoned_requests(&mut self) {
        let folder = self.folder;
        self.close_requests(|request| request.has_hook && !folder.is_held(request));
    }

    /// A call that has run was allowed in the terminal, if its request is still open.
    pub(crate) fn call_ended(&mut self, call: &Call) {
        self.change_requests(|open| {
            let is_its = |request: &Request| !request.hides_dialog && request.call.as_ref() == Some(call);
            if let Some(index) = open.iter().position(is_its) {
                open.remove(index);
            }
        });
    }

    pub(crate) fn change_requests(&mut self, change: impl FnOnce(&mut Vec<Request>)) {
        let before = self.notes.life.requests.clone();
        change(&mut self.notes.life.requests);
        let open = &self.notes.life.requests;
        if *open == before {
            return;
        }
        let is_awaited = |old: &Request| open.iter().any(|new| new.has_hook && new.id() == old.id());
        for request in before.iter().filter(|old| old.has_hook && !is_awaited(old)) {
            // One that is left goes with the terminal's folder.
            let _ = std::fs::remove_file(self.folder.request_lock(request));
        }
        // In this order the daemon never sees the agent wait for permission with no request.
        if self.notes.life.requests.is_empty() {
            self.announce_requests();
            self.list_requests();
        } else {
            self.list_requests();
            self.announce_requests();
        }
    }

    fn list_requests(&mut self) {
        let requests = self.notes.life.requests.iter().map(|request| request.shown.clone()).collect();
        self.emit(Event::Requests { requests });
    }
}
