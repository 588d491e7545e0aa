//! The user's other projects, each with a daemon of its own. This one passes requests on, so that a browser needs one
//! origin and one token.

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::any;
use hyper_util::rt::TokioIo;
use octodeck_api::ProjectListing;
use octodeck_engine::Caller;
use tokio::net::TcpStream;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::access::SOCKET_PROTOCOL;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Json, Path};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_projects))
        .routes(routes!(start_project))
        .route("/api/projects/{id}/api/{*rest}", any(pass_on))
}

/// Without a token, any user of the machine would get into all of the projects.
fn may_reach_others(app: &App, caller: &Caller) -> bool {
    app.has_token && matches!(caller, Caller::Owner)
}

fn ensure_may_reach_others(app: &App, caller: &Caller) -> ApiResult<()> {
    let (message, hint) =
        ("Other projects are out of reach from here.", "Use a daemon's token, from outside its terminals.");
    may_reach_others(app, caller)
        .then_some(())
        .ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, "beyond_role", message, hint))
}

/// Your projects
///
/// `/api/projects/{id}/api/…` is that project's `/api/…`, sockets included. A daemon with `--no-auth` lists only its own.
#[utoipa::path(get, path = "/api/projects", tag = "daemon", responses((status = 200, body = Vec<ProjectListing>)))]
async fn list_projects(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> ApiResult<Json<Vec<ProjectListing>>> {
    let mut all = app.call(|engine| Ok(engine.projects())).await?;
    all.retain(|project| project.current || may_reach_others(&app, &caller));
    Ok(Json(all))
}

/// Start a project's daemon
#[utoipa::path(post, path = "/api/projects/{id}/start", tag = "daemon", params(("id" = String, Path)),
    responses((status = 204)))]
async fn start_project(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> ApiResult<StatusCode> {
    ensure_may_reach_others(&app, &caller)?;
    app.call(move |engine| engine.start_project(&id)).await.map(|()| StatusCode::NO_CONTENT)
}

async fn pass_on(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path((id, _)): Path<(String, String)>,
    mut request: Request,
) -> ApiResult<Response> {
    ensure_may_reach_others(&app, &caller)?;
    let daemon = app.call(move |engine| engine.daemon_of(&id)).await?;
    let unreachable = |error: &dyn std::error::Error| {
        let message = format!("That project's daemon does not answer: {error}.");
        ApiError::new(StatusCode::BAD_GATEWAY, "project_unreachable", message, "Try again.")
    };
    let whole = request.uri().path_and_query().map_or("", |it| it.as_str());
    *request.uri_mut() = format!("/{}", whole.splitn(5, '/').nth(4).unwrap_or_default())
        .parse()
        .map_err(|it| unreachable(&it))?;

    // This daemon has checked the origin, and its token is not the other's to see.
    let (address, headers) = (daemon.local_address(), request.headers_mut());
    let value = |text: String| HeaderValue::try_from(text).map_err(|error| unreachable(&error));
    headers.remove(header::ORIGIN);
    headers.insert(header::HOST, value(address.to_string())?);
    headers.insert(header::AUTHORIZATION, value(format!("Bearer {}", daemon.token.unwrap_or_default()))?);
    if headers.remove(header::SEC_WEBSOCKET_PROTOCOL).is_some() {
        headers.insert(header::SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(SOCKET_PROTOCOL));
    }

    let stream = TcpStream::connect(address).await.map_err(|error| unreachable(&error))?;
    drop(stream.set_nodelay(true));
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream))
        .await
        .map_err(|error| unreachable(&error))?;
    tokio::spawn(connection.with_upgrades());
    let near = hyper::upgrade::on(&mut request);
    let mut response = sender.send_request(request).await.map_err(|error| unreachable(&error))?;
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let far = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            if let (Ok(near), Ok(far)) = (near.await, far.await) {
                drop(tokio::io::copy_bidirectional(&mut TokioIo::new(near), &mut TokioIo::new(far)).await);
            }
        });
    }
    Ok(response.map(Body::new))
}
