//! Plans. `id` is that of the planner's terminal.

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use octodeck_api::{ApprovePlanRequest, DraftRequest, Plan, RevisePlanRequest, StartPlanRequest, Tentacle};
use octodeck_engine::Caller;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(start_plan))
        .routes(routes!(get_plan))
        .routes(routes!(hand_in_draft))
        .routes(routes!(revise_plan))
        .routes(routes!(approve_plan))
}

/// Have an agent plan a goal
///
/// Its terminal's `planning` tells how far it is, and deleting that terminal discards the plan.
#[utoipa::path(post, path = "/api/plans", tag = "plans", request_body = StartPlanRequest,
    responses((status = 201, body = Plan)))]
async fn start_plan(
    State(app): State<App>,
    Json(request): Json<StartPlanRequest>,
) -> ApiResult<(StatusCode, Json<Plan>)> {
    Ok((StatusCode::CREATED, Json(app.call(move |engine| engine.start_plan(request)).await?)))
}

/// Get a plan, with its draft and the draft's order
#[utoipa::path(get, path = "/api/plans/{id}", tag = "plans", params(("id" = String, Path)),
    responses((status = 200, body = Plan)))]
async fn get_plan(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Plan>> {
    app.call(move |engine| engine.plan(&id)).await.map(Json)
}

/// Replace a plan's draft
///
/// One with no items, a cycle, or an unknown label or agent is refused as `bad_draft`.
#[utoipa::path(post, path = "/api/plans/{id}/draft", tag = "plans", params(("id" = String, Path)),
    request_body = DraftRequest, responses((status = 200, body = Plan)))]
async fn hand_in_draft(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(request): Json<DraftRequest>,
) -> ApiResult<Json<Plan>> {
    app.call(move |engine| engine.hand_in_draft(&caller, &id, request)).await.map(Json)
}

/// Ask the planner for changes, or answer its question
#[utoipa::path(post, path = "/api/plans/{id}/revise", tag = "plans", params(("id" = String, Path)),
    request_body = RevisePlanRequest, responses((status = 200, body = Plan)))]
async fn revise_plan(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<RevisePlanRequest>,
) -> ApiResult<Json<Plan>> {
    app.call(move |engine| engine.revise_plan(&id, &request.text)).await.map(Json)
}

/// Approve a plan's draft
///
/// Appends it to its checklist and to `CONTEXT.md`, and ends the planner.
#[utoipa::path(post, path = "/api/plans/{id}/approve", tag = "plans", params(("id" = String, Path)),
    request_body = ApprovePlanRequest, responses((status = 200, body = Tentacle)))]
async fn approve_plan(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<ApprovePlanRequest>,
) -> ApiResult<Json<Tentacle>> {
    app.call(move |engine| engine.approve_plan(&id, request.version)).await.map(Json)
}
