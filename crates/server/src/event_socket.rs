//! The two sockets that push changes.

use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use octodeck_api::Event;
use octodeck_engine::Scope;

use crate::App;
use crate::error::ApiResult;
use crate::octogent::Events;
use crate::socket;

/// Follow everything
///
/// A WebSocket of JSON events: a snapshot, then each change. A client that lags gets a new snapshot.
#[utoipa::path(get, path = "/api/events/ws", tag = "events", responses((status = 101, body = Event)))]
pub(crate) async fn follow_events(
    State(app): State<App>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> ApiResult<Response> {
    let subscription = Events::new(&app.engine, Scope::Everything);
    Ok(socket::accept(upgrade)?.on_upgrade(|socket| push(socket, subscription)))
}

/// Follow terminals
///
/// Octogent's WebSocket: only the `terminal-` events, and no snapshot.
#[utoipa::path(get, path = "/api/terminal-events/ws", tag = "events", responses((status = 101, body = Event)))]
pub(crate) async fn follow_terminal_events(
    State(app): State<App>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> ApiResult<Response> {
    let subscription = Events::new(&app.engine, Scope::Terminals);
    Ok(socket::accept(upgrade)?.on_upgrade(|socket| push(socket, subscription)))
}

async fn push(mut socket: WebSocket, mut subscription: Events) {
    loop {
        tokio::select! {
            event = subscription.next() => {
                let json = serde_json::to_string(&event).expect("events always serialize");
                if socket.send(Message::text(json)).await.is_err() {
                    return;
                }
            }
            received = socket.recv() => if !matches!(received, Some(Ok(_))) {
                return;
            },
        }
    }
}
