//! Edits of a tentacle's checklist. Each answers with the list as it then is.

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use octodeck_api::{
    AddItemRequest, EditItemRequest, ItemSelector, MoveItemRequest, RestoreItemRequest, Todos,
    ToggleItemRequest,
};
use octodeck_engine::Caller;
use octodeck_tentacles::Edit;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(add_item))
        .routes(routes!(toggle_item))
        .routes(routes!(edit_item))
        .routes(routes!(move_item))
        .routes(routes!(delete_item))
        .routes(routes!(restore_item))
}

/// Add an item after the last one
#[utoipa::path(post, path = "/api/deck/tentacles/{id}/todo", tag = "todos", params(("id" = String, Path)),
    request_body = AddItemRequest, responses((status = 201, body = Todos)))]
async fn add_item(
    State(app): State<App>,
    Path(id): Path<String>,
    Extension(caller): Extension<Caller>,
    Json(request): Json<AddItemRequest>,
) -> ApiResult<(StatusCode, Json<Todos>)> {
    Ok((
        StatusCode::CREATED,
        Json(app.call(move |engine| engine.add_todo(&caller, &id, request.text)).await?),
    ))
}

/// Tick or untick an item
#[utoipa::path(patch, path = "/api/deck/tentacles/{id}/todo/toggle", tag = "todos", params(("id" = String, Path)),
    request_body = ToggleItemRequest, responses((status = 200, body = Todos)))]
async fn toggle_item(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<ToggleItemRequest>,
) -> ApiResult<Json<Todos>> {
    app.call(move |engine| engine.edit_todos(&id, Edit::Toggle { item: request.item, done: request.done }))
        .await
        .map(Json)
}

/// Reword an item
#[utoipa::path(patch, path = "/api/deck/tentacles/{id}/todo/edit", tag = "todos", params(("id" = String, Path)),
    request_body = EditItemRequest, responses((status = 200, body = Todos)))]
async fn edit_item(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<EditItemRequest>,
) -> ApiResult<Json<Todos>> {
    let EditItemRequest { item, text, replaces } = request;
    app.call(move |engine| engine.edit_todos(&id, Edit::Reword { item, text, replaces })).await.map(Json)
}

/// Move an item, with its notes and sub-items
#[utoipa::path(post, path = "/api/deck/tentacles/{id}/todo/move", tag = "todos", params(("id" = String, Path)),
    request_body = MoveItemRequest, responses((status = 200, body = Todos)))]
async fn move_item(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<MoveItemRequest>,
) -> ApiResult<Json<Todos>> {
    app.call(move |engine| {
        engine.edit_todos(&id, Edit::Move { item: request.item, before_id: request.before_item_id })
    })
    .await
    .map(Json)
}

/// Delete an item, with its notes and sub-items
#[utoipa::path(post, path = "/api/deck/tentacles/{id}/todo/delete", tag = "todos", params(("id" = String, Path)),
    request_body = ItemSelector, responses((status = 200, body = Todos)))]
async fn delete_item(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<ItemSelector>,
) -> ApiResult<Json<Todos>> {
    app.call(move |engine| engine.edit_todos(&id, Edit::Delete { item: request })).await.map(Json)
}

/// Put a deleted item back
#[utoipa::path(post, path = "/api/deck/tentacles/{id}/todo/restore", tag = "todos", params(("id" = String, Path)),
    request_body = RestoreItemRequest, responses((status = 200, body = Todos)))]
async fn restore_item(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<RestoreItemRequest>,
) -> ApiResult<Json<Todos>> {
    app.call(move |engine| engine.edit_todos(&id, Edit::Restore { undo_id: request.undo_id })).await.map(Json)
}
