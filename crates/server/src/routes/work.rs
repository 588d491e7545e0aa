//! Starting work: one item, a swarm, or a whole list.

use axum::extract::State;
use axum::http::StatusCode;
use octodeck_api::{
    BranchPullRequest, Job, OpenBranchPullRequest, Run, SolveRequest, SolveResult, StartJobRequest,
    SwarmRequest, SwarmResult,
};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(open_branch_pull_request))
        .routes(routes!(solve_item))
        .routes(routes!(start_swarm, stop_swarm))
        .routes(routes!(get_job, start_job, stop_job))
}

/// Give one item to a worker
#[utoipa::path(post, path = "/api/deck/tentacles/{id}/todo/solve", tag = "work", params(("id" = String, Path)),
    request_body = SolveRequest,
    responses((status = 201, body = SolveResult), (status = 200, description = "A dry run", body = SolveResult)))]
async fn solve_item(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<SolveRequest>,
) -> ApiResult<(StatusCode, Json<SolveResult>)> {
    let status = if request.dry_run { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(app.call(move |engine| engine.solve(&id, request)).await?)))
}

/// Start a swarm on the open items
///
/// One item starts its worker directly. Several start only the coordinator, which starts the workers.
#[utoipa::path(post, path = "/api/deck/tentacles/{id}/swarm", tag = "work", params(("id" = String, Path)),
    request_body = SwarmRequest,
    responses((status = 201, body = SwarmResult), (status = 200, description = "A dry run", body = SwarmResult)))]
async fn start_swarm(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<SwarmRequest>,
) -> ApiResult<(StatusCode, Json<SwarmResult>)> {
    let status = if request.dry_run { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(app.call(move |engine| engine.start_swarm(&id, request)).await?)))
}

/// Stop a swarm
///
/// Stops the coordinator and discards the runs that are not being merged, saving their work. Returns those runs.
#[utoipa::path(delete, path = "/api/deck/tentacles/{id}/swarm", tag = "work", params(("id" = String, Path)),
    responses((status = 200, body = Vec<Run>)))]
async fn stop_swarm(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Vec<Run>>> {
    app.call(move |engine| engine.stop_swarm(&id)).await.map(Json)
}

/// Get the latest job on a list
#[utoipa::path(get, path = "/api/deck/tentacles/{id}/run", tag = "work", params(("id" = String, Path)),
    responses((status = 200, body = Job)))]
async fn get_job(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Job>> {
    Ok(Json(app.engine.job(&id)?))
}

/// Work through the whole list
#[utoipa::path(post, path = "/api/deck/tentacles/{id}/run", tag = "work", params(("id" = String, Path)),
    request_body = StartJobRequest,
    responses((status = 201, body = Job), (status = 200, description = "A dry run", body = Job)))]
async fn start_job(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<StartJobRequest>,
) -> ApiResult<(StatusCode, Json<Job>)> {
    let status = if request.dry_run { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(app.call(move |engine| engine.start_job(&id, request)).await?)))
}

/// Stop working through the list
///
/// No more items start or are accepted. Runs that have started go on, and wait for review.
#[utoipa::path(delete, path = "/api/deck/tentacles/{id}/run", tag = "work", params(("id" = String, Path)),
    responses((status = 200, body = Job)))]
async fn stop_job(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Job>> {
    app.call(move |engine| engine.stop_job(&id)).await.map(Json)
}

/// Push a side branch, and open its pull request
///
/// Its body is the digest of the branch's work. If one is open already, the branch is only pushed.
#[utoipa::path(post, path = "/api/pull-requests", tag = "work", request_body = OpenBranchPullRequest,
    responses((status = 200, body = BranchPullRequest)))]
async fn open_branch_pull_request(
    State(app): State<App>,
    Json(request): Json<OpenBranchPullRequest>,
) -> ApiResult<Json<BranchPullRequest>> {
    app.call(move |engine| engine.open_branch_pull_request(&request)).await.map(Json)
}
