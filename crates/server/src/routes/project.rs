//! The daemon and its project.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use octodeck_api::{Health, ProjectInfo, ShutdownRequest, ShutdownResult};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::Json;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_health))
        .routes(routes!(get_project))
        .routes(routes!(get_openapi))
        .routes(routes!(shut_down))
}

/// Liveness
///
/// The only route that needs no token.
#[utoipa::path(get, path = "/api/health", tag = "daemon", security(()), responses((status = 200, body = Health)))]
async fn get_health() -> Json<Health> {
    Json(Health { ok: true, version: env!("CARGO_PKG_VERSION").to_owned() })
}

/// The project, its agents and its settings
#[utoipa::path(get, path = "/api/project", tag = "daemon", responses((status = 200, body = ProjectInfo)))]
async fn get_project(State(app): State<App>) -> ApiResult<Json<ProjectInfo>> {
    app.call(|engine| engine.project_info()).await.map(Json)
}

/// This document
#[utoipa::path(get, path = "/api/openapi.json", tag = "daemon", responses((status = 200, body = Object)))]
async fn get_openapi() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], crate::openapi_json())
}

/// Stop the daemon
///
/// Agents keep running, unless `all` is set.
#[utoipa::path(post, path = "/api/shutdown", tag = "daemon", request_body = ShutdownRequest,
    responses((status = 200, body = ShutdownResult)))]
async fn shut_down(
    State(app): State<App>,
    Json(request): Json<ShutdownRequest>,
) -> ApiResult<Json<ShutdownResult>> {
    let result = app.call(move |engine| engine.shut_down(request.all)).await?;
    app.shutdown.notify_one();
    Ok(Json(result))
}
