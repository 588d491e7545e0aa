//! Terminals.

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use octodeck_api::{
    CreateTerminalRequest, InputRequest, PermissionAnswer, PrunedTerminals, RenameTerminalRequest, Screen,
    TerminalSnapshot, TerminalTodos,
};
use octodeck_engine::{Caller, Engine};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::ApiResult;
use crate::extract::{Json, Path};
use crate::{App, octogent};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_terminals))
        .routes(routes!(create_terminal))
        .routes(routes!(prune_terminals))
        .routes(routes!(rename_terminal, delete_terminal))
        .routes(routes!(stop_terminal))
        .routes(routes!(kill_terminal))
        .routes(routes!(get_screen))
        .routes(routes!(send_input))
        .routes(routes!(answer_request))
        .routes(routes!(get_terminal_todos))
}

/// List terminals, oldest first
#[utoipa::path(get, path = "/api/terminal-snapshots", tag = "terminals",
    responses((status = 200, body = Vec<TerminalSnapshot>)))]
async fn list_terminals(State(app): State<App>) -> Json<Vec<TerminalSnapshot>> {
    Json(app.engine.terminals())
}

/// Create a terminal
///
/// With a prompt or a `run` it starts at once; otherwise when something attaches.
#[utoipa::path(post, path = "/api/terminals", tag = "terminals", request_body = CreateTerminalRequest,
    responses((status = 201, body = TerminalSnapshot)))]
async fn create_terminal(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Json(request): Json<CreateTerminalRequest>,
) -> ApiResult<(StatusCode, Json<TerminalSnapshot>)> {
    let request = octogent::as_start_of_run(&app.engine, request);
    Ok((StatusCode::CREATED, Json(app.call(move |engine| engine.create_terminal(&caller, request)).await?)))
}

/// Remove the terminals that have ended
///
/// Their runs stay, and can still be reviewed or resumed. A terminal whose conversation or undelivered
/// messages an open run needs is kept.
#[utoipa::path(post, path = "/api/terminals/prune", tag = "terminals",
    responses((status = 200, body = PrunedTerminals)))]
async fn prune_terminals(State(app): State<App>) -> ApiResult<Json<PrunedTerminals>> {
    app.call(Engine::prune_terminals).await.map(Json)
}

/// Rename a terminal
#[utoipa::path(patch, path = "/api/terminals/{id}", tag = "terminals", params(("id" = String, Path)),
    request_body = RenameTerminalRequest, responses((status = 200, body = TerminalSnapshot)))]
async fn rename_terminal(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<RenameTerminalRequest>,
) -> ApiResult<Json<TerminalSnapshot>> {
    app.call(move |engine| engine.rename_terminal(&id, &request.name)).await.map(Json)
}

/// Delete a terminal and its descendants
///
/// Their runs are discarded, and unmerged work is saved under `refs/octodeck/saved/`. An unknown id is no error.
#[utoipa::path(delete, path = "/api/terminals/{id}", tag = "terminals", params(("id" = String, Path)),
    responses((status = 204, headers(("Octodeck-Saved-Refs" = String, description = "Refs of saved work")))))]
async fn delete_terminal(State(app): State<App>, Path(id): Path<String>) -> ApiResult<impl IntoResponse> {
    let saved_refs = app.call(move |engine| engine.delete_terminal(&id)).await?;
    let header = (!saved_refs.is_empty()).then(|| [("octodeck-saved-refs", saved_refs.join(", "))]);
    Ok((StatusCode::NO_CONTENT, header, ()))
}

/// Stop a terminal
///
/// Signals its whole process tree, waits a moment, then kills what is left.
#[utoipa::path(post, path = "/api/terminals/{id}/stop", tag = "terminals", params(("id" = String, Path)),
    responses((status = 200, body = TerminalSnapshot)))]
async fn stop_terminal(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<TerminalSnapshot>> {
    app.call(move |engine| engine.stop_terminal(&id, false)).await.map(Json)
}

/// Kill a terminal's process tree
#[utoipa::path(post, path = "/api/terminals/{id}/kill", tag = "terminals", params(("id" = String, Path)),
    responses((status = 200, body = TerminalSnapshot)))]
async fn kill_terminal(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<TerminalSnapshot>> {
    app.call(move |engine| engine.stop_terminal(&id, true)).await.map(Json)
}

/// Read a terminal's screen, also after it has ended
#[utoipa::path(get, path = "/api/terminals/{id}/screen", tag = "terminals", params(("id" = String, Path)),
    responses((status = 200, body = Screen)))]
async fn get_screen(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Screen>> {
    app.call(move |engine| engine.screen(&id)).await.map(Json)
}

/// Type into a terminal
#[utoipa::path(post, path = "/api/terminals/{id}/input", tag = "terminals", params(("id" = String, Path)),
    request_body = InputRequest, responses((status = 204)))]
async fn send_input(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<InputRequest>,
) -> ApiResult<StatusCode> {
    app.call(move |engine| engine.type_into(&id, &request.data)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Answer a request for permission
///
/// It answers that one of the terminal's `requests`, once. A request that is no longer open, or is
/// `terminalOnly`, gives 409. Workers and coordinators may not answer.
#[utoipa::path(post, path = "/api/terminals/{id}/requests/{requestId}", tag = "terminals",
    params(("id" = String, Path), ("requestId" = String, Path)),
    request_body = PermissionAnswer, responses((status = 204)))]
async fn answer_request(
    State(app): State<App>,
    Path((id, request_id)): Path<(String, String)>,
    Json(answer): Json<PermissionAnswer>,
) -> ApiResult<StatusCode> {
    app.call(move |engine| engine.answer_request(&id, &request_id, &answer)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read an agent's plan, and the block that it is shown
#[utoipa::path(get, path = "/api/terminals/{id}/todos", tag = "terminals", params(("id" = String, Path)),
    responses((status = 200, body = TerminalTodos)))]
async fn get_terminal_todos(
    State(app): State<App>,
    Path(id): Path<String>,
) -> ApiResult<Json<TerminalTodos>> {
    app.call(move |engine| engine.terminal_todos(&id)).await.map(Json)
}
