//! An error as a person sees it: what went wrong, then what to do.

use octodeck_api::ErrorBody;

use crate::output::inert;

#[derive(Debug)]
pub(crate) struct Failure {
    /// The daemon's stable name for it; empty for the CLI's own.
    pub(crate) code: String,
    message: String,
    hint: Option<String>,
}

impl Failure {
    pub(crate) fn new(message: impl ToString, hint: impl ToString) -> Self {
        Self { code: String::new(), message: message.to_string(), hint: Some(hint.to_string()) }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<ErrorBody> for Failure {
    fn from(body: ErrorBody) -> Self {
        Self { code: body.code, message: body.error, hint: body.hint }
    }
}

/// Keeps the hint of a library's error, which `?` alone would drop.
pub(crate) fn explained(error: impl Into<octodeck_engine::Error>) -> Failure {
    Failure::from(*error.into().body)
}

pub(crate) fn has_code(error: &anyhow::Error, code: &str) -> bool {
    error.downcast_ref::<Failure>().is_some_and(|failure| failure.code == code)
}

/// The message and the hint on one line, for a model.
pub(crate) fn with_hint(error: &anyhow::Error) -> String {
    match error.downcast_ref::<Failure>().and_then(|failure| failure.hint.as_ref()) {
        Some(hint) => format!("{error:#} {hint}"),
        None => format!("{error:#}"),
    }
}

pub(crate) fn print(error: &anyhow::Error) {
    eprintln!("error: {}", inert(&format!("{error:#}")));
    if let Some(hint) = error.downcast_ref::<Failure>().and_then(|failure| failure.hint.as_ref()) {
        eprintln!("hint: {}", inert(hint));
    }
}
