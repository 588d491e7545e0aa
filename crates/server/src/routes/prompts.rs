//! The library of prompt templates.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::http::StatusCode;
use octodeck_api::{
    CreatePromptRequest, Prompt, PromptEntry, PromptList, PromptReading, ReplacePromptRequest,
};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{self, Json, Path};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_prompts, create_prompt)).routes(routes!(
        get_prompt,
        replace_prompt,
        delete_prompt
    ))
}

/// Under a name of its own, so that OpenAPI generation does not look for a fixed list of parameters.
type Variables = extract::Query<BTreeMap<String, String>>;

/// List the prompts
#[utoipa::path(get, path = "/api/prompts", tag = "prompts", responses((status = 200, body = PromptList)))]
async fn list_prompts(State(app): State<App>) -> ApiResult<Json<PromptList>> {
    app.call(|engine| Ok(PromptList { prompts: engine.prompts().list() })).await.map(Json)
}

/// Save a prompt, in place of any of that name
#[utoipa::path(post, path = "/api/prompts", tag = "prompts", request_body = CreatePromptRequest,
    responses((status = 201, body = PromptEntry)))]
async fn create_prompt(
    State(app): State<App>,
    Json(request): Json<CreatePromptRequest>,
) -> ApiResult<(StatusCode, Json<PromptEntry>)> {
    let saved =
        app.call(move |engine| Ok(engine.prompts().put(request.name.trim(), &request.content)?)).await?;
    Ok((StatusCode::CREATED, Json(PromptEntry { name: saved.name, source: saved.source })))
}

/// Read a prompt
///
/// Any query parameters are taken as variables, and the filled prompt is returned instead.
#[utoipa::path(get, path = "/api/prompts/{name}", tag = "prompts", params(("name" = String, Path)),
    responses((status = 200, body = PromptReading)))]
async fn get_prompt(
    State(app): State<App>,
    Path(name): Path<String>,
    variables: Variables,
) -> ApiResult<Json<PromptReading>> {
    let reading = app.call(move |engine| {
        if variables.0.is_empty() {
            return Ok(PromptReading::Template(engine.prompts().get(&name)?));
        }
        Ok(PromptReading::Filled { prompt: engine.prompts().render(&name, &variables.0)?, name })
    });
    reading.await.map(Json)
}

/// Replace a prompt, or override a built-in one
#[utoipa::path(put, path = "/api/prompts/{name}", tag = "prompts", params(("name" = String, Path)),
    request_body = ReplacePromptRequest, responses((status = 200, body = Prompt)))]
async fn replace_prompt(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(request): Json<ReplacePromptRequest>,
) -> ApiResult<Json<Prompt>> {
    app.call(move |engine| Ok(engine.prompts().put(&name, &request.content)?)).await.map(Json)
}

/// Delete one of your own prompts
#[utoipa::path(delete, path = "/api/prompts/{name}", tag = "prompts", params(("name" = String, Path)),
    responses((status = 204)))]
async fn delete_prompt(State(app): State<App>, Path(name): Path<String>) -> ApiResult<StatusCode> {
    app.call(move |engine| Ok(engine.prompts().delete(&name)?)).await?;
    Ok(StatusCode::NO_CONTENT)
}
