//! Routes, sockets, access checks and the embedded deck. Each route parses, calls the engine and renders.

mod access;
mod deck;
mod error;
mod event_socket;
mod extract;
mod octogent;
mod openapi;
mod roles;
mod routes;
mod socket;
mod terminal_socket;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use octodeck_engine::{Caller, Edge, Engine, Report};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::set_header::SetResponseHeaderLayer;

pub use access::Access;
use error::{ApiError, ApiResult};

#[derive(Clone)]
pub(crate) struct App {
    pub(crate) engine: Arc<Engine>,
    pub(crate) shutdown: Arc<Notify>,
    pub(crate) has_token: bool,
}

impl App {
    /// Runs an engine operation, which may block, off the async threads.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Engine) -> octodeck_engine::Result<T> + Send + 'static,
    ) -> ApiResult<T> {
        let engine = self.engine.clone();
        Ok(tokio::task::spawn_blocking(move || operation(&engine))
            .await
            .map_err(|_| ApiError::crashed())??)
    }
}

/// Serves what comes from inside terminals.
struct Relay {
    runtime: Handle,
    routes: Router,
}

impl Edge for Relay {
    fn answer(&self, caller: Caller, request: &[u8]) -> Vec<u8> {
        self.runtime.block_on(roles::answer(self.routes.clone(), caller, request))
    }

    fn report_in(&self, message: &str) -> Option<Report> {
        octogent::report_in(message)
    }
}

/// Starts the engine's work and serves it, until a client asks for a shutdown.
pub async fn serve(listener: TcpListener, engine: Arc<Engine>, access: Access) -> std::io::Result<()> {
    let app = App { engine: engine.clone(), shutdown: Arc::default(), has_token: access.token.is_some() };
    let shutdown = app.shutdown.clone();
    let routes = Router::from(routes::all())
        .route_layer(middleware::from_fn(roles::check_role))
        .fallback(unrouted)
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(extract::MAX_BODY_BYTES))
        .layer(CatchPanicLayer::custom(|_| ApiError::crashed().into_response()))
        .with_state(app);

    let edge = Relay { runtime: Handle::current(), routes: routes.clone() };
    engine.start(Arc::new(edge)).map_err(std::io::Error::other)?;

    // A router of its own runs the checks once for all routes, and before any routing.
    let guarded = Router::new()
        .fallback_service(routes)
        .layer(middleware::from_fn_with_state(Arc::new(access), access::admit))
        .layer(SetResponseHeaderLayer::overriding(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        ));
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let asked_to_stop = async move { shutdown.notified().await };
    axum::serve(listener, guarded.into_make_service()).with_graceful_shutdown(asked_to_stop).await
}

/// The OpenAPI 3.1 document, as served at `/api/openapi.json`.
pub fn openapi_json() -> String {
    let document = openapi::finish(routes::all().into_openapi());
    document.to_pretty_json().expect("the document always serializes") + "\n"
}

async fn unrouted(request: Request) -> Response {
    let path = request.uri().path();
    if path == "/api" || path.starts_with("/api/") {
        let hint = "/api/openapi.json lists the routes.";
        return ApiError::new(StatusCode::NOT_FOUND, "unknown_route", "There is no such route.", hint)
            .into_response();
    }
    deck::serve(request).await
}

async fn wrong_method(request: Request) -> ApiError {
    let message = format!("This route does not take {}.", request.method());
    ApiError::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "wrong_method",
        message,
        "/api/openapi.json lists the routes.",
    )
}
