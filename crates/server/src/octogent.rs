//! Octogent's spellings of things that the engine has its own words for.

mod events;
mod git;
mod hooks;

pub(crate) use events::Events;
use octodeck_api::CreateTerminalRequest;
use octodeck_engine::{Engine, Report};
use utoipa_axum::router::OpenApiRouter;

use crate::App;

pub(crate) fn routes() -> OpenApiRouter<App> {
    git::routes().merge(hooks::routes())
}

/// Its workers report with a message that starts `DONE:` or `BLOCKED:`.
pub(crate) fn report_in(message: &str) -> Option<Report> {
    let (word, summary) = message.trim_start().split_once(':')?;
    matches!(word, "DONE" | "BLOCKED").then(|| Report {
        is_done: word == "DONE",
        summary: summary.to_owned(),
        undone: Vec::new(),
    })
}

/// Its coordinators and scripts start a swarm's worker by creating the terminal that was planned for it.
pub(crate) fn as_start_of_run(engine: &Engine, request: CreateTerminalRequest) -> CreateTerminalRequest {
    let planned = request.terminal_id.clone().filter(|id| engine.is_queued(id));
    CreateTerminalRequest { run: request.run.clone().or(planned), ..request }
}
