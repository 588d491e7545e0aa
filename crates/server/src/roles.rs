//! Requests from inside terminals. They come through the holder, so the caller is known without a token.

use axum::Router;
use axum::body::Body;
use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{MatchedPath, RawPathParams, Request};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, body};
use octodeck_api::{RelayedRequest, RelayedResponse, Role};
use octodeck_engine::Caller;
use tower::ServiceExt;

use crate::error::{ApiError, ApiResult};

/// Anyone may read. A route that is in neither list is the owner's alone.
const WORKER_POSTS: &[&str] = &["/api/channels/{id}/messages", "/api/deck/tentacles/{id}/todo"];
/// The engine narrows these to the coordinator's own swarm.
const COORDINATOR_POSTS: &[&str] = &["/api/terminals", "/api/runs/{id}/accept", "/api/runs/{id}/reject"];

/// All that may be read from a sandbox, which is to see no other terminal.
const SANDBOX_GETS: &[&str] = &[
    "/api/project",
    "/api/deck/tentacles",
    "/api/deck/tentacles/{id}",
    "/api/deck/tentacles/{id}/run",
    "/api/plans/{id}",
    "/api/runs",
    "/api/runs/{id}",
    "/api/runs/{id}/diff",
];
/// These too, for its own terminal.
const OWN_GETS: &[&str] = &["/api/channels/{id}/messages", "/api/terminals/{id}/todos"];

fn may_read(caller: &Caller, route: &str, parameters: Option<RawPathParams>) -> bool {
    let Caller::Terminal { id, is_sandboxed: true, .. } = caller else { return true };
    SANDBOX_GETS.contains(&route)
        || OWN_GETS.contains(&route) && parameters.is_some_and(|all| all.iter().all(|(_, named)| named == id))
}

pub(crate) async fn check_role(
    Extension(caller): Extension<Caller>,
    route: MatchedPath,
    parameters: Result<RawPathParams, RawPathParamsRejection>,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    let method = request.method().clone();
    let posts_to = |routes: &[&str]| method == Method::POST && routes.contains(&route.as_str());
    let anyone_may = method == Method::GET || posts_to(WORKER_POSTS);
    let hint = match caller.role() {
        _ if method == Method::GET && !may_read(&caller, route.as_str(), parameters.ok()) => {
            "From a sandbox, only the lists, the runs and its own messages can be read."
        }
        Role::Worker if !anyone_may => "A worker may report, send messages, keep its plan and add items.",
        Role::Coordinator if !anyone_may && !posts_to(COORDINATOR_POSTS) => {
            "A coordinator may start, reject and accept its own swarm's runs, send messages and add items."
        }
        Role::Planner if method != Method::GET && !posts_to(&["/api/plans/{id}/draft"]) => {
            "A planner may read, and hand in its draft."
        }
        Role::Reviewer | Role::Dev if method != Method::GET => "It may only read.",
        _ => return Ok(next.run(request).await),
    };
    Err(ApiError::new(
        StatusCode::FORBIDDEN,
        "beyond_role",
        "This terminal's role does not allow that.",
        hint,
    ))
}

/// Answers one relayed request with the same routes that serve HTTP.
pub(crate) async fn answer(routes: Router, caller: Caller, relayed: &[u8]) -> Vec<u8> {
    let request = serde_json::from_slice::<RelayedRequest>(relayed).ok().and_then(|relayed| {
        let request = Request::builder().method(relayed.method.as_str()).uri(relayed.path).extension(caller);
        request.body(Body::from(relayed.body)).ok()
    });
    let response = match request {
        Some(request) => routes.oneshot(request).await.into_response(),
        None => {
            let hint = "The `octodeck` in this terminal may be of another version than the daemon.";
            ApiError::new(StatusCode::BAD_REQUEST, "bad_request", "The request cannot be read.", hint)
                .into_response()
        }
    };
    let status = response.status().as_u16();
    let body = body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let relayed = RelayedResponse { status, body: String::from_utf8_lossy(&body).into_owned() };
    serde_json::to_vec(&relayed).expect("a number and a string always serialize")
}
