//! Tentacles, their files and their skills.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use octodeck_api::{CreateTentacleRequest, FoundChecklist, SetSkillsRequest, Skill, Tentacle};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path, RawBody};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_tentacles, create_tentacle))
        .routes(routes!(get_tentacle, delete_tentacle))
        .routes(routes!(read_file, write_file))
        .routes(routes!(list_skills))
        .routes(routes!(set_skills))
        .routes(routes!(find_checklists))
}

/// List tentacles
#[utoipa::path(get, path = "/api/deck/tentacles", tag = "tentacles", responses((status = 200, body = Vec<Tentacle>)))]
async fn list_tentacles(State(app): State<App>) -> ApiResult<impl IntoResponse> {
    // A script that has just written a list expects to read it here.
    let (caught_up, is_current) = tokio::sync::oneshot::channel();
    app.engine.folders().when_current(move || _ = caught_up.send(()));
    _ = is_current.await;
    let json = match app.engine.cached_tentacles_json() {
        Some(json) => json,
        None => app.call(|engine| Ok(engine.tentacles_json())).await?,
    };
    Ok(([(header::CONTENT_TYPE, "application/json")], json))
}

/// Create a tentacle
#[utoipa::path(post, path = "/api/deck/tentacles", tag = "tentacles", request_body = CreateTentacleRequest,
    responses((status = 201, body = Tentacle)))]
async fn create_tentacle(
    State(app): State<App>,
    Json(request): Json<CreateTentacleRequest>,
) -> ApiResult<(StatusCode, Json<Tentacle>)> {
    Ok((StatusCode::CREATED, Json(app.call(move |engine| engine.create_tentacle(&request)).await?)))
}

/// Get a tentacle, as it is on disk now
#[utoipa::path(get, path = "/api/deck/tentacles/{id}", tag = "tentacles", params(("id" = String, Path)),
    responses((status = 200, body = Tentacle)))]
async fn get_tentacle(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<Tentacle>> {
    app.call(move |engine| engine.tentacle(&id)).await.map(Json)
}

/// Move a tentacle to the trash
///
/// Refused while it has unfinished runs.
#[utoipa::path(delete, path = "/api/deck/tentacles/{id}", tag = "tentacles", params(("id" = String, Path)),
    responses((status = 204)))]
async fn delete_tentacle(State(app): State<App>, Path(id): Path<String>) -> ApiResult<StatusCode> {
    app.call(move |engine| engine.delete_tentacle(&id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read one of a tentacle's files
#[utoipa::path(get, path = "/api/deck/tentacles/{id}/files/{name}", tag = "tentacles",
    params(("id" = String, Path), ("name" = String, Path)),
    responses((status = 200, body = String, content_type = "text/markdown", headers(("ETag" = String)))))]
async fn read_file(
    State(app): State<App>,
    Path((id, name)): Path<(String, String)>,
) -> ApiResult<impl IntoResponse> {
    let file = app.call(move |engine| Ok(engine.folders().read_file(&id, &name)?)).await?;
    Ok((
        [(header::CONTENT_TYPE, "text/markdown; charset=utf-8".to_owned()), (header::ETAG, file.etag)],
        file.bytes,
    ))
}

/// Write one of a tentacle's files
///
/// To replace a file, send the `ETag` that it was read with as `If-Match`. If it has changed since, the answer is 412.
#[utoipa::path(put, path = "/api/deck/tentacles/{id}/files/{name}", tag = "tentacles",
    params(("id" = String, Path), ("name" = String, Path), ("If-Match" = Option<String>, Header)),
    request_body(content = String, content_type = "text/markdown"),
    responses((status = 204, headers(("ETag" = String)))))]
async fn write_file(
    State(app): State<App>,
    Path((id, name)): Path<(String, String)>,
    headers: HeaderMap,
    RawBody(content): RawBody,
) -> ApiResult<impl IntoResponse> {
    let if_match =
        headers.get(header::IF_MATCH).map(|etag| String::from_utf8_lossy(etag.as_bytes()).into_owned());
    let etag = app
        .call(move |engine| Ok(engine.folders().write_file(&id, &name, &content, if_match.as_deref())?))
        .await?;
    Ok((StatusCode::NO_CONTENT, [(header::ETAG, etag)]))
}

/// List the project's skills
#[utoipa::path(get, path = "/api/deck/skills", tag = "tentacles", responses((status = 200, body = Vec<Skill>)))]
async fn list_skills(State(app): State<App>) -> ApiResult<Json<Vec<Skill>>> {
    app.call(|engine| Ok(engine.folders().skills())).await.map(Json)
}

/// Set the skills that a tentacle suggests
#[utoipa::path(patch, path = "/api/deck/tentacles/{id}/skills", tag = "tentacles", params(("id" = String, Path)),
    request_body = SetSkillsRequest, responses((status = 200, body = Tentacle)))]
async fn set_skills(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<SetSkillsRequest>,
) -> ApiResult<Json<Tentacle>> {
    app.call(move |engine| engine.set_skills(&id, &request.suggested_skills)).await.map(Json)
}

/// Find checklists in the project that a tentacle could link
#[utoipa::path(get, path = "/api/deck/checklists", tag = "tentacles",
    responses((status = 200, body = Vec<FoundChecklist>)))]
async fn find_checklists(State(app): State<App>) -> ApiResult<Json<Vec<FoundChecklist>>> {
    app.call(|engine| Ok(engine.folders().find_checklists())).await.map(Json)
}
