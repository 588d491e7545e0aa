//! The two sockets that push changes.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use axum::extract::{Request, State};
use axum::response::Response;
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use octodeck_api::Event;
use octodeck_engine::Scope;
use serde::Deserialize;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::{self, Message};
use utoipa::IntoParams;

use crate::App;
use crate::error::ApiResult;
use crate::extract::Query;
use crate::octogent::Events;
use crate::socket::{self, FrameSocket};

/// A socket copies the frame that it is sending, so this is what a reader that has stalled costs.
const FRAME_BYTES: usize = 64 << 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Options {
    /// With `1`, `items-changed` takes the place of `tentacle-updated` wherever it can tell the change.
    #[serde(default)]
    #[param(maximum = 1, required = false)]
    changes: u8,
}

/// Follow everything
///
/// A WebSocket of JSON events: a snapshot, then each change. A client that lags gets a new snapshot.
#[utoipa::path(get, path = "/api/events/ws", tag = "events", params(Options), responses((status = 101, body = Event)))]
pub(crate) async fn follow_events(
    State(app): State<App>,
    Query(options): Query<Options>,
    request: Request,
) -> ApiResult<Response> {
    let events =
        Events::new(&app.engine, if options.changes == 0 { Scope::Everything } else { Scope::Changes });
    socket::accept_frames(request, |socket| push(socket, events))
}

/// Follow terminals
///
/// Octogent's WebSocket: only the `terminal-` events, and no snapshot.
#[utoipa::path(get, path = "/api/terminal-events/ws", tag = "events", responses((status = 101, body = Event)))]
pub(crate) async fn follow_terminal_events(State(app): State<App>, request: Request) -> ApiResult<Response> {
    let events = Events::new(&app.engine, Scope::Terminals);
    socket::accept_frames(request, |socket| push(socket, events))
}

async fn push(mut socket: FrameSocket, mut events: Events) {
    loop {
        let json = tokio::select! {
            event = events.next() => serde_json::to_vec(&event).expect("events always serialize"),
            received = socket.next() => match received {
                Some(Ok(_)) => continue,
                _ => return,
            },
        };
        if send(&mut socket, &shared(json)).await.is_err() {
            return;
        }
    }
}

async fn send(socket: &mut FrameSocket, json: &[u8]) -> tungstenite::Result<()> {
    let last = json.len().div_ceil(FRAME_BYTES) - 1;
    for (number, part) in json.chunks(FRAME_BYTES).enumerate() {
        let kind = OpCode::Data(if number == 0 { Data::Text } else { Data::Continue });
        socket
            .send(Message::Frame(Frame::message(Bytes::copy_from_slice(part), kind, number == last)))
            .await?;
    }
    Ok(())
}

/// Readers that stall on the same large event hold one copy of it.
fn shared(mut json: Vec<u8>) -> Arc<Vec<u8>> {
    static BEING_SENT: Mutex<Vec<Weak<Vec<u8>>>> = Mutex::new(Vec::new());
    if json.len() <= FRAME_BYTES {
        return Arc::new(json);
    }
    let mut being_sent = BEING_SENT.lock().unwrap_or_else(PoisonError::into_inner);
    being_sent.retain(|other| other.strong_count() > 0);
    let same = being_sent.iter().filter_map(Weak::upgrade).find(|other| **other == json);
    same.unwrap_or_else(|| {
        json.shrink_to_fit();
        let json = Arc::new(json);
        being_sent.push(Arc::downgrade(&json));
        json
    })
}
