//! What is kept of runs, and the digest.

use axum::extract::State;
use octodeck_api::{Attempt, Digest, Garbage, GcRequest, SearchHit};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path, Query};

const DEFAULT_HITS: u32 = 20;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_attempts))
        .routes(routes!(search_records))
        .routes(routes!(get_digest))
        .routes(routes!(collect_garbage))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AttemptFilter {
    /// Only the attempt with this number, from 1.
    number: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    /// Words, each of which must begin a word of one entry. No character is an operator.
    text: String,
    /// Default: 20.
    limit: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Span {
    /// A span back from now, such as `90m` or `3d`, or a time. Default: `12h`.
    since: Option<String>,
}

/// Read the record of a run's attempts
#[utoipa::path(get, path = "/api/runs/{id}/attempts", tag = "runs", params(("id" = String, Path), AttemptFilter),
    responses((status = 200, body = Vec<Attempt>)))]
async fn list_attempts(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(filter): Query<AttemptFilter>,
) -> ApiResult<Json<Vec<Attempt>>> {
    app.call(move |engine| engine.attempts(&id, filter.number)).await.map(Json)
}

/// Search the records, newest first
#[utoipa::path(get, path = "/api/search", tag = "runs", params(Search), responses((status = 200, body = Vec<SearchHit>)))]
async fn search_records(
    State(app): State<App>,
    Query(search): Query<Search>,
) -> ApiResult<Json<Vec<SearchHit>>> {
    let limit = search.limit.unwrap_or(DEFAULT_HITS) as usize;
    app.call(move |engine| engine.search(&search.text, limit)).await.map(Json)
}

/// What has happened lately, and what waits
#[utoipa::path(get, path = "/api/digest", tag = "runs", params(Span), responses((status = 200, body = Digest)))]
async fn get_digest(State(app): State<App>, Query(span): Query<Span>) -> ApiResult<Json<Digest>> {
    app.call(move |engine| engine.digest(span.since.as_deref())).await.map(Json)
}

/// Free old records and leftovers
///
/// Worktrees, branches and saved work are never touched.
#[utoipa::path(post, path = "/api/gc", tag = "daemon", request_body = GcRequest,
    responses((status = 200, body = Vec<Garbage>)))]
async fn collect_garbage(
    State(app): State<App>,
    Json(request): Json<GcRequest>,
) -> ApiResult<Json<Vec<Garbage>>> {
    app.call(move |engine| engine.collect_garbage(request.dry_run)).await.map(Json)
}
