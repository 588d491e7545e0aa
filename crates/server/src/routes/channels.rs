//! Messages to terminals.

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use octodeck_api::{Channel, Message, SendMessageRequest};
use octodeck_engine::Caller;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::ApiResult;
use crate::extract::{Json, Path};
use crate::{App, octogent};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_messages, send_message))
}

/// List a terminal's messages
#[utoipa::path(get, path = "/api/channels/{id}/messages", tag = "messages", params(("id" = String, Path)),
    responses((status = 200, body = Channel)))]
async fn list_messages(State(app): State<App>, Path(id): Path<String>) -> Json<Channel> {
    Json(app.engine.channel(id))
}

/// Send a message to a terminal
///
/// From a worker, one that starts `DONE:` or `BLOCKED:` is also its report.
#[utoipa::path(post, path = "/api/channels/{id}/messages", tag = "messages", params(("id" = String, Path)),
    request_body = SendMessageRequest, responses((status = 201, body = Message)))]
async fn send_message(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(request): Json<SendMessageRequest>,
) -> ApiResult<(StatusCode, Json<Message>)> {
    let report = octogent::report_in(&request.content);
    let message = app.call(move |engine| engine.send_message(&caller, &id, request, report)).await?;
    Ok((StatusCode::CREATED, Json(message)))
}
