//! Runs and their review. `id` is a run's, or its terminal's.

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use octodeck_api::{AcceptRequest, Blob, Diff, Preview, RejectRequest, ResumeRequest, RevertRequest, Run};
use octodeck_engine::{Caller, RunQuery};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path, Query};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_runs))
        .routes(routes!(get_run))
        .routes(routes!(get_diff))
        .routes(routes!(accept_run))
        .routes(routes!(reject_run))
        .routes(routes!(recheck_run))
        .routes(routes!(discard_run))
        .routes(routes!(resume_run))
        .routes(routes!(dismiss_finding))
        .routes(routes!(try_run))
        .routes(routes!(revert_run))
        .routes(routes!(get_blob))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct RunFilter {
    /// Only this tentacle's runs.
    tentacle_id: Option<String>,
    /// Only the open runs, or only the accepted and discarded ones.
    open: Option<bool>,
    /// Only runs created before the one with this id.
    before: Option<String>,
    /// Only the latest so many.
    limit: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DiffRange {
    /// A `commit` of the run's `feedback`: only what the worker has changed since.
    since: Option<String>,
}

/// List runs, oldest first
#[utoipa::path(get, path = "/api/runs", tag = "runs", params(RunFilter), responses((status = 200, body = Vec<Run>)))]
async fn list_runs(State(app): State<App>, Query(filter): Query<RunFilter>) -> ApiResult<Json<Vec<Run>>> {
    let RunFilter { tentacle_id, open, before, limit } = filter;
    let query = RunQuery { tentacle_id, open, before, limit: limit.map(|limit| limit as usize) };
    app.call(move |engine| engine.runs(&query)).await.map(Json)
}

/// Get a run
///
/// Here and below, `id` is a run's or its terminal's.
#[utoipa::path(get, path = "/api/runs/{id}", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Run)))]
async fn get_run(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.run(&id)).await.map(Json)
}

/// Get a run's changes
#[utoipa::path(get, path = "/api/runs/{id}/diff", tag = "runs", params(("id" = String, Path), DiffRange),
    responses((status = 200, body = Diff)))]
async fn get_diff(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(range): Query<DiffRange>,
) -> ApiResult<Json<Diff>> {
    app.call(move |engine| engine.diff(&id, range.since.as_deref())).await.map(Json)
}

/// Accept a run in review
///
/// The merge and the tick follow as events. If the worktree no longer matches the commit in review, the
/// answer is 409 `worktree_changed`.
#[utoipa::path(post, path = "/api/runs/{id}/accept", tag = "runs", params(("id" = String, Path)),
    request_body = AcceptRequest, responses((status = 200, body = Run)))]
async fn accept_run(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(request): Json<AcceptRequest>,
) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.accept(&caller, &id, request.commit)).await.map(Json)
}

/// Send a run in review back to its worker
#[utoipa::path(post, path = "/api/runs/{id}/reject", tag = "runs", params(("id" = String, Path)),
    request_body = RejectRequest, responses((status = 200, body = Run)))]
async fn reject_run(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(request): Json<RejectRequest>,
) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.reject(&caller, &id, &request.feedback)).await.map(Json)
}

/// Take in a run's files as they are now, and check them
///
/// For a fix of your own in the worktree of a run that is in review, blocked or failed.
#[utoipa::path(post, path = "/api/runs/{id}/recheck", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Run)))]
async fn recheck_run(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.recheck(&id)).await.map(Json)
}

/// Discard a run
///
/// Stops its worker. Unmerged work is saved under the ref that `savedRef` then names.
#[utoipa::path(post, path = "/api/runs/{id}/discard", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Run)))]
async fn discard_run(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.discard(&id)).await.map(Json)
}

/// Resume a blocked or failed run
///
/// The worker gets the item as it reads now.
#[utoipa::path(post, path = "/api/runs/{id}/resume", tag = "runs", params(("id" = String, Path)),
    request_body = Option<ResumeRequest>, responses((status = 200, body = Run)))]
async fn resume_run(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<ResumeRequest>,
) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.resume(&id, &request)).await.map(Json)
}

/// Dismiss a reviewer's finding
///
/// Later reviewers of the run are told, and a repeat of it is dropped.
#[utoipa::path(post, path = "/api/runs/{id}/findings/{number}/dismiss", tag = "runs",
    params(("id" = String, Path), ("number" = u32, Path)), responses((status = 200, body = Run)))]
async fn dismiss_finding(
    State(app): State<App>,
    Path((id, number)): Path<(String, u32)>,
) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.dismiss_finding(&id, number)).await.map(Json)
}

/// Start the `dev` command in a run's worktree
///
/// Waits up to five seconds for it to answer. Repeat the request until there is a `url`.
#[utoipa::path(post, path = "/api/runs/{id}/try", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Preview)))]
async fn try_run(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Preview>> {
    app.call(move |engine| engine.preview(&id)).await.map(Json)
}

/// Take an accepted run's work back
///
/// Answers with a new run, in the merge queue. On a conflict or a failed check that one is discarded.
#[utoipa::path(post, path = "/api/runs/{id}/revert", tag = "runs", params(("id" = String, Path)),
    request_body = Option<RevertRequest>, responses((status = 201, body = Run)))]
async fn revert_run(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<RevertRequest>,
) -> ApiResult<(StatusCode, Json<Run>)> {
    Ok((StatusCode::CREATED, Json(app.call(move |engine| engine.revert(&id, request.why.as_deref())).await?)))
}

/// Get the whole of a file that a diff shows
///
/// `id` is one of the two on a patch's `index` line.
#[utoipa::path(get, path = "/api/blobs/{id}", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Blob)))]
async fn get_blob(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Blob>> {
    app.call(move |engine| engine.blob(&id)).await.map(Json)
}
