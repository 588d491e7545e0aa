//! Runs and their review. `id` is a run's, or its terminal's.

use axum::Extension;
use axum::extract::State;
use octodeck_api::{AcceptRequest, Diff, RejectRequest, Run};
use octodeck_engine::Caller;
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
        .routes(routes!(discard_run))
        .routes(routes!(resume_run))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct RunFilter {
    /// Only this tentacle's runs.
    tentacle_id: Option<String>,
}

/// List runs, oldest first
#[utoipa::path(get, path = "/api/runs", tag = "runs", params(RunFilter), responses((status = 200, body = Vec<Run>)))]
async fn list_runs(State(app): State<App>, Query(filter): Query<RunFilter>) -> Json<Vec<Run>> {
    Json(app.engine.runs(filter.tentacle_id.as_deref()))
}

/// Get a run
///
/// Here and below, `id` is a run's or its terminal's.
#[utoipa::path(get, path = "/api/runs/{id}", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Run)))]
async fn get_run(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Run>> {
    Ok(Json(app.engine.run(&id)?))
}

/// Get a run's changes
#[utoipa::path(get, path = "/api/runs/{id}/diff", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Diff)))]
async fn get_diff(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Diff>> {
    app.call(move |engine| engine.diff(&id)).await.map(Json)
}

/// Accept a run in review
///
/// Returns at once; the merge and the tick follow as events.
#[utoipa::path(post, path = "/api/runs/{id}/accept", tag = "runs", params(("id" = String, Path)),
    request_body = AcceptRequest, responses((status = 200, body = Run)))]
async fn accept_run(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(request): Json<AcceptRequest>,
) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.accept(&caller, &id, request.commit.as_deref())).await.map(Json)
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

/// Discard a run
///
/// Stops its worker. Unmerged work is saved under the ref that `savedRef` then names.
#[utoipa::path(post, path = "/api/runs/{id}/discard", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Run)))]
async fn discard_run(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.discard(&id)).await.map(Json)
}

/// Resume a blocked or failed run
#[utoipa::path(post, path = "/api/runs/{id}/resume", tag = "runs", params(("id" = String, Path)),
    responses((status = 200, body = Run)))]
async fn resume_run(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Run>> {
    app.call(move |engine| engine.resume(&id)).await.map(Json)
}
