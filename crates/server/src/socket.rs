//! What every WebSocket of ours has in common.

use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::http::StatusCode;

use crate::access::SOCKET_PROTOCOL;
use crate::error::{ApiError, ApiResult};
use crate::extract::MAX_BODY_BYTES;

/// The buffer is zeroed on every read, and clients send little but keystrokes.
const READ_BUFFER_BYTES: usize = 4096;

pub(crate) fn accept(
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> ApiResult<WebSocketUpgrade> {
    let upgrade = upgrade.map_err(|rejection| {
        ApiError::new(
            StatusCode::BAD_REQUEST,
            "not_a_socket",
            rejection.body_text(),
            "Open this path as a WebSocket.",
        )
    })?;
    Ok(upgrade
        .protocols([SOCKET_PROTOCOL])
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MAX_BODY_BYTES)
        .max_frame_size(MAX_BODY_BYTES))
}
