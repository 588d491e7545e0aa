//! Octogent's hook routes, for agents that post their events instead of running `octodeck hook`.

use axum::extract::State;
use axum::http::HeaderMap;
use octodeck_api::Acknowledged;
use octodeck_engine::{Error, Kind};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path, Query, RawBody};

/// Each route's name, and the Claude Code event that it stands for.
const HOOKS: [(&str, &str); 7] = [
    ("session-start", "SessionStart"),
    ("user-prompt-submit", "UserPromptSubmit"),
    ("pre-tool-use", "PreToolUse"),
    ("permission-request", "PermissionRequest"),
    ("post-tool-use", "PostToolUse"),
    ("notification", "Notification"),
    ("stop", "Stop"),
];

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(post_hook))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Sender {
    /// The terminal's id, unless the header gives it.
    octogent_session: Option<String>,
}

/// Tell of an agent's event
///
/// The body is the input of the Claude Code hook of that name. An unknown terminal or a body that cannot be
/// read is no error, since a hook must not fail its agent.
#[utoipa::path(post, path = "/api/hooks/{name}", tag = "terminals",
    params(
        ("name" = String, Path, description = "`session-start`, `user-prompt-submit`, `pre-tool-use`, \
            `permission-request`, `post-tool-use`, `notification` or `stop`"),
        ("X-Octogent-Session" = Option<String>, Header, nullable = false, description = "The terminal's id"),
        Sender),
    request_body = Option<Object>, responses((status = 200, body = Acknowledged)))]
async fn post_hook(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(sender): Query<Sender>,
    headers: HeaderMap,
    RawBody(body): RawBody,
) -> ApiResult<Json<Acknowledged>> {
    let Some((_, event)) = HOOKS.into_iter().find(|(known, _)| *known == name) else {
        let error = Error::new(Kind::NotFound, "hook_not_found", format!("There is no hook {name:?}"));
        return Err(error.hint(format!("Use one of {}", HOOKS.map(|(name, _)| name).join(", "))).into());
    };
    let header =
        headers.get("x-octogent-session").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let terminal_id = header.filter(|id| !id.is_empty()).or(sender.octogent_session).unwrap_or_default();
    let input = serde_json::from_slice(&body).unwrap_or_default();
    app.call(move |engine| engine.take_posted_hook(&terminal_id, event, &input)).await?;
    Ok(Json(Acknowledged { ok: true }))
}
