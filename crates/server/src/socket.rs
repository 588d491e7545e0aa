//! What every WebSocket of ours has in common.

use axum::body::Body;
use axum::extract::Request;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::http::header::SEC_WEBSOCKET_PROTOCOL;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::access::SOCKET_PROTOCOL;
use crate::error::{ApiError, ApiResult};
use crate::extract::MAX_BODY_BYTES;

/// The buffer is zeroed on every read, and clients send little but keystrokes.
const READ_BUFFER_BYTES: usize = 4096;

pub(crate) fn accept(
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> ApiResult<WebSocketUpgrade> {
    let upgrade = upgrade.map_err(|rejection| not_a_socket(rejection.body_text()))?;
    Ok(upgrade
        .protocols([SOCKET_PROTOCOL])
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MAX_BODY_BYTES)
        .max_frame_size(MAX_BODY_BYTES))
}

/// Unlike axum's, it can send a message in several frames.
pub(crate) type FrameSocket = WebSocketStream<TokioIo<Upgraded>>;

pub(crate) fn accept_frames<Served: Future<Output = ()> + Send>(
    request: Request,
    serve: impl FnOnce(FrameSocket) -> Served + Send + 'static,
) -> ApiResult<Response> {
    let mut response =
        create_response_with_body(&request, Body::empty).map_err(|why| not_a_socket(why.to_string()))?;
    let offered = request.headers().get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|it| it.to_str().ok());
    if offered.flat_map(|list| list.split(',')).any(|name| name.trim() == SOCKET_PROTOCOL) {
        response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(SOCKET_PROTOCOL));
    }
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(Some(MAX_BODY_BYTES))
        .max_frame_size(Some(MAX_BODY_BYTES));
    let upgraded = hyper::upgrade::on(request);
    tokio::spawn(async move {
        if let Ok(connection) = upgraded.await {
            serve(
                WebSocketStream::from_raw_socket(TokioIo::new(connection), Role::Server, Some(config)).await,
            )
            .await;
        }
    });
    Ok(response)
}

fn not_a_socket(why: String) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, "not_a_socket", why, "Open this path as a WebSocket.")
}
