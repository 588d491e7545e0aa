//! The one error that leaves the engine: a kind, a stable code, a sentence and what to do.

use std::path::Path;

use octodeck_api::ErrorBody;
use octodeck_core::Fault;
use octodeck_git::PublishError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    BadInput,
    Forbidden,
    NotFound,
    Conflict,
    /// What was to be replaced has changed since it was read.
    Stale,
    TooLarge,
    /// The machine is in the way: a full disk, a read-only file.
    Unavailable,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", body.error)]
pub struct Error {
    pub kind: Kind,
    pub body: Box<ErrorBody>,
}

impl Error {
    pub fn new(kind: Kind, code: &str, message: impl ToString) -> Self {
        let body = ErrorBody {
            error: sentence(&message.to_string()),
            code: code.to_owned(),
            hint: None,
            terminal_id: None,
            existing_swarm_ids: Vec::new(),
        };
        Self { kind, body: Box::new(body) }
    }

    pub fn hint(self, hint: impl ToString) -> Self {
        self.maybe_hint(Some(hint))
    }

    pub fn maybe_hint(mut self, hint: Option<impl ToString>) -> Self {
        self.body.hint = hint.map(|hint| sentence(&hint.to_string()));
        self
    }

    pub(crate) fn io(action: &str, path: &Path, error: &dyn std::error::Error) -> Self {
        Self::new(Kind::Unavailable, "io", format!("Cannot {action} {}: {error}", path.display()))
    }

    /// The message and its hint as one text, for a run's `reason`.
    pub fn in_full(&self) -> String {
        match &self.body.hint {
            Some(hint) => format!("{} {hint}", self.body.error),
            None => self.body.error.clone(),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let ErrorBody { code, error: message, hint, .. } = *error.body;
        Self { code, message, hint, is_refusal: error.kind == Kind::BadInput }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let kind = if fault.is_refusal { Kind::BadInput } else { Kind::Unavailable };
        Self::new(kind, &fault.code, fault.message).maybe_hint(fault.hint)
    }
}

/// The libraries word their errors as clauses.
fn sentence(text: &str) -> String {
    let mut text = text.trim().to_owned();
    let first_word = text.split(' ').next().unwrap_or_default();
    if first_word.bytes().all(|byte| byte.is_ascii_lowercase()) && !matches!(first_word, "git" | "gh" | "") {
        text[..1].make_ascii_uppercase();
    }
    if !text.ends_with(['.', '?', '!']) {
        text.push('.');
    }
    text
}

impl From<octodeck_tentacles::Error> for Error {
    fn from(error: octodeck_tentacles::Error) -> Self {
        use octodeck_tentacles::ErrorKind;
        let kind = match error.kind() {
            ErrorKind::BadInput => Kind::BadInput,
            ErrorKind::NotFound => Kind::NotFound,
            ErrorKind::Conflict => Kind::Conflict,
            ErrorKind::Precondition => Kind::Stale,
            ErrorKind::TooLarge => Kind::TooLarge,
            ErrorKind::Io => Kind::Unavailable,
        };
        Self::new(kind, error.code(), &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_git::Error> for Error {
    fn from(error: octodeck_git::Error) -> Self {
        let (kind, code) =
            if error.is_refusal() { (Kind::BadInput, "git_refused") } else { (Kind::Conflict, "git_failed") };
        Self::new(kind, code, &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_sandbox::Error> for Error {
    fn from(error: octodeck_sandbox::Error) -> Self {
        Self::new(Kind::BadInput, "no_sandbox", &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_terminal::Error> for Error {
    fn from(error: octodeck_terminal::Error) -> Self {
        use octodeck_terminal::Error::*;
        let (kind, code) = match error {
            CannotStart(_) => (Kind::BadInput, "cannot_start"),
            NotRunning | Lost => (Kind::Conflict, "terminal_ended"),
            InputFull => (Kind::Conflict, "input_full"),
            _ => (Kind::Unavailable, "holder_failed"),
        };
        Self::new(kind, code, &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_agents::Error> for Error {
    fn from(error: octodeck_agents::Error) -> Self {
        let kind = if matches!(error, octodeck_agents::Error::Io { .. }) {
            Kind::Unavailable
        } else {
            Kind::BadInput
        };
        Self::new(kind, error.code(), &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_prompts::Error> for Error {
    fn from(error: octodeck_prompts::Error) -> Self {
        use octodeck_prompts::Error::*;
        let kind = match error {
            BadName(_) => Kind::BadInput,
            NotFound(_) | NotOwn(_) => Kind::NotFound,
            Inherited { .. } | NotText { .. } => Kind::Conflict,
            Io { .. } => Kind::Unavailable,
        };
        Self::new(kind, error.code(), &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_project::Error> for Error {
    fn from(error: octodeck_project::Error) -> Self {
        use octodeck_project::Error::*;
        let (kind, code) = match error {
            SettingsFile { .. } | NotText { .. } | Variable { .. } => (Kind::BadInput, "bad_settings"),
            _ => (Kind::Unavailable, "project_unusable"),
        };
        Self::new(kind, code, &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_remote::Error> for Error {
    fn from(error: octodeck_remote::Error) -> Self {
        Self::new(Kind::Unavailable, "runner_failed", &error).maybe_hint(error.hint())
    }
}

impl From<PublishError> for Error {
    fn from(error: PublishError) -> Self {
        let is_bad_name = matches!(error, PublishError::Git(octodeck_git::Error::BadBranchName(_)));
        let kind = if is_bad_name { Kind::BadInput } else { Kind::Conflict };
        Self::new(kind, error.code(), &error).maybe_hint(error.hint())
    }
}

impl From<octodeck_forge::Error> for Error {
    fn from(error: octodeck_forge::Error) -> Self {
        let (kind, code) = if error.passes() {
            (Kind::Unavailable, "forge_down")
        } else {
            (Kind::BadInput, "forge_refused")
        };
        Self::new(kind, code, &error).maybe_hint(error.hint())
    }
}
