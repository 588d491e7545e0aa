//! A terminal's WebSocket: one viewer link to its holder, plus the news that only the engine has.
//!
//! Nothing is queued here. A client that does not read holds up its link, and the holder skips it ahead.

use std::path::Path as FilePath;

use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use octodeck_api::{
    AgentRuntimeState, Event, LifecycleState, TerminalClientMessage, TerminalServerMessage, TerminalSnapshot,
};
use octodeck_engine::{Scope, Subscription};
use octodeck_terminal::protocol::{Decoder, FromHolder, Message as _, ToHolder};
use octodeck_terminal::{Size, Status};
use serde::Deserialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use utoipa::{IntoParams, ToSchema};

use crate::error::ApiResult;
use crate::extract::{Path, Query};
use crate::{App, socket};

/// Room for one of the holder's batches.
const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Json,
    Binary,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Options {
    /// With `binary`, history and output come as binary frames of raw bytes.
    #[serde(default)]
    #[param(inline, required = false)]
    format: Format,
    /// With 1, the client neither types nor resizes.
    #[serde(default)]
    #[param(required = false, maximum = 255)]
    view: u8,
}

/// Attach to a terminal
///
/// A WebSocket: the size and the history, then output until the program ends. The client sends
/// `TerminalClientMessage`s. A registered terminal is started; an ended one shows its last screen.
#[utoipa::path(
    get, path = "/api/terminals/{id}/ws", tag = "terminals", params(("id" = String, Path), Options),
    responses((status = 101, body = TerminalServerMessage))
)]
pub(crate) async fn attach_terminal(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(options): Query<Options>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> ApiResult<Response> {
    let upgrade = socket::accept(upgrade)?;
    let subscription = Subscription::new(app.engine.clone(), Scope::Terminals);
    let terminal = app
        .call(move |engine| {
            // Starting it before the upgrade lets a failure be an ordinary error response.
            if !is_preparing(&engine.terminal(&id)?) {
                engine.attach(&id)?;
            }
            engine.terminal(&id)
        })
        .await?;
    Ok(upgrade.on_upgrade(move |socket| async move {
        let (sink, input) = socket.split();
        let mut client = Client { sink, format: options.format, terminal, subscription };
        client.serve(&app, input, options.view != 0).await;
        let _ = client.sink.close().await;
    }))
}

/// A worker's terminal exists before its worktree does.
fn is_preparing(terminal: &TerminalSnapshot) -> bool {
    terminal.lifecycle_state == LifecycleState::Registered && terminal.run_id.is_some()
}

/// Methods that return `None` have found the client or the terminal gone.
struct Client {
    sink: SplitSink<WebSocket, Message>,
    format: Format,
    /// As the client knows it.
    terminal: TerminalSnapshot,
    subscription: Subscription,
}

impl Client {
    async fn serve(&mut self, app: &App, input: SplitStream<WebSocket>, view_only: bool) -> Option<()> {
        while is_preparing(&self.terminal) {
            match &*self.subscription.next().await {
                Event::TerminalUpdated { snapshot } if self.is_ours(snapshot) => {
                    self.terminal = (**snapshot).clone()
                }
                Event::TerminalDeleted { terminal_id } if *terminal_id == self.terminal.terminal_id => {
                    return self.send(&TerminalServerMessage::Exit).await;
                }
                _ => {}
            }
        }
        let id = self.terminal.terminal_id.clone();
        let (link, dir) = app
            .call(move |engine| engine.attach(&id).map(|dir| (octodeck_terminal::connect(&dir), dir)))
            .await
            .ok()?;
        let link = link.ok().filter(|link| link.set_nonblocking(true).is_ok());
        let mut saw_exit = false;
        if let Some(link) = link.and_then(|link| UnixStream::from_std(link).ok()) {
            let (from_holder, to_holder) = link.into_split();
            // Side by side, so that Ctrl-C gets through while a flood is waiting to be sent.
            saw_exit = tokio::select! {
                biased;
                () = pass_input(input, to_holder, view_only) => return None,
                saw_exit = self.pass_output(from_holder) => saw_exit?,
            };
        }
        if !saw_exit {
            self.send_last_screen(app, &dir).await?;
        }
        self.send(&TerminalServerMessage::Exit).await
    }

    /// Says whether the link lasted until the program's exit.
    async fn pass_output(&mut self, mut from_holder: OwnedReadHalf) -> Option<bool> {
        let (mut decoder, mut has_history) = (Decoder::default(), false);
        loop {
            let buffer = decoder.buffer();
            buffer.reserve(READ_BYTES);
            tokio::select! {
                read = from_holder.read_buf(buffer) => if !matches!(read, Ok(1..)) {
                    return Some(false);
                },
                // Octogent's clients expect the history before any state.
                event = self.subscription.next(), if has_history => self.pass_event(&event).await?,
            }
            while let Some(message) = decoder.next_message().ok()? {
                match message {
                    FromHolder::Output(bytes) => {
                        self.send_bytes(bytes, |data| TerminalServerMessage::Output { data }).await?;
                    }
                    FromHolder::Size(Size { cols, rows }) => {
                        self.send(&TerminalServerMessage::Size { cols, rows }).await?;
                    }
                    FromHolder::Snapshot(bytes) => {
                        self.send_bytes(bytes, |data| TerminalServerMessage::History { data }).await?;
                        if !std::mem::replace(&mut has_history, true) {
                            self.send_state().await?;
                        }
                    }
                    // A program that ends just as we come has drawn nothing for us.
                    FromHolder::Exited(_) => return Some(has_history),
                    _ => {}
                }
            }
        }
    }

    fn is_ours(&self, snapshot: &TerminalSnapshot) -> bool {
        snapshot.terminal_id == self.terminal.terminal_id
    }

    async fn pass_event(&mut self, event: &Event) -> Option<()> {
        let now = match event {
            Event::TerminalUpdated { snapshot } if self.is_ours(snapshot) => snapshot,
            _ => return Some(()),
        };
        let before = std::mem::replace(&mut self.terminal, (**now).clone());
        let states = (before.agent_runtime_state, now.agent_runtime_state);
        let took_a_turn = states == (Some(AgentRuntimeState::Idle), Some(AgentRuntimeState::Processing));
        if took_a_turn || (now.has_user_prompt && !before.has_user_prompt) {
            self.send(&TerminalServerMessage::Activity).await?;
        }
        if before.tentacle_name != now.tentacle_name {
            self.send(&TerminalServerMessage::Rename { tentacle_name: now.tentacle_name.clone() }).await?;
        }
        if states.0 != states.1 || before.tool_name != now.tool_name {
            self.send_state().await?;
        }
        Some(())
    }

    async fn send_state(&mut self) -> Option<()> {
        let Some(state) = self.terminal.agent_runtime_state else { return Some(()) };
        self.send(&TerminalServerMessage::State { state, tool_name: self.terminal.tool_name.clone() }).await
    }

    async fn send_last_screen(&mut self, app: &App, dir: &FilePath) -> Option<()> {
        let dir = dir.to_owned();
        let read = move |_: &_| Ok((octodeck_terminal::status(&dir), octodeck_terminal::last_screen(&dir)));
        match app.call(read).await.ok()? {
            // It has been resumed. Closing with no `exit` tells the client to attach again.
            (Status::Live { .. }, _) => None,
            (_, None) => Some(()),
            (_, Some(last)) => {
                self.send(&TerminalServerMessage::Size { cols: last.size.cols, rows: last.size.rows })
                    .await?;
                self.send_bytes(&last.bytes, |data| TerminalServerMessage::History { data }).await
            }
        }
    }

    async fn send_bytes(&mut self, bytes: &[u8], as_json: fn(String) -> TerminalServerMessage) -> Option<()> {
        match self.format {
            Format::Binary => self.sink.send(Message::binary(bytes.to_vec())).await.ok(),
            Format::Json => self.send(&as_json(String::from_utf8_lossy(bytes).into_owned())).await,
        }
    }

    async fn send(&mut self, message: &TerminalServerMessage) -> Option<()> {
        self.sink.send(Message::text(serde_json::to_string(message).ok()?)).await.ok()
    }
}

/// Returns when the client has gone. That the holder has is for the other direction to find.
async fn pass_input(mut input: SplitStream<WebSocket>, mut to_holder: OwnedWriteHalf, view_only: bool) {
    let mut frames = ToHolder::Hello.to_frame();
    ToHolder::Watch { view_only }.encode(&mut frames);
    loop {
        let _ = to_holder.write_all(&frames).await;
        frames.clear();
        match input.next().await {
            Some(Ok(Message::Text(text))) => encode_text(&text, &mut frames),
            Some(Ok(Message::Binary(bytes))) => ToHolder::Input(&bytes).encode(&mut frames),
            Some(Ok(_)) => {}
            Some(Err(_)) | None => return,
        }
    }
}

fn encode_text(text: &str, frames: &mut Vec<u8>) {
    #[derive(Deserialize)]
    struct Tagged {
        #[serde(rename = "type")]
        _kind: String,
    }
    let is_object = text.trim_start().starts_with('{');
    match serde_json::from_str(text) {
        Ok(TerminalClientMessage::Input { data }) if is_object => {
            ToHolder::Input(data.as_bytes()).encode(frames)
        }
        // A pane that is not laid out yet measures nothing.
        Ok(TerminalClientMessage::Resize { cols: cols @ 1.., rows: rows @ 1.. }) if is_object => {
            ToHolder::Resize(Size { cols, rows }).encode(frames);
        }
        // A message that is malformed, or of a later version, must not be typed into a shell.
        _ if is_object && serde_json::from_str::<Tagged>(text).is_ok() => {}
        _ => ToHolder::Input(text.as_bytes()).encode(frames),
    }
}
