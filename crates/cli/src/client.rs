//! Talks to the project's daemon: over HTTP, or from inside one of its terminals through the holder.

use std::net::TcpStream;
use std::path::PathBuf;

use anyhow::{Context as _, bail};
use octodeck_api::{ErrorBody, RelayedRequest, RelayedResponse};
use octodeck_project::{DaemonRecord, Project};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tungstenite::WebSocket;
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::WebSocketConfig;

use crate::context::Context;
use crate::failure::Failure;

/// These name a daemon to use in place of the project's.
const ORIGIN_VARIABLES: [&str; 3] = ["OCTODECK_API_ORIGIN", "OCTOGENT_API_ORIGIN", "OCTOGENT_API_BASE"];

/// The code of a request that a holder had no daemon for.
pub(crate) const NO_DAEMON: &str = "no_daemon";

pub(crate) enum Client {
    Http {
        authority: String,
        token: String,
    },
    /// The daemon knows which terminal is asking, and holds it to its role.
    Holder(PathBuf),
}

/// An id as one segment of a path or a query.
pub(crate) fn segment(id: &str) -> String {
    utf8_percent_encode(id, NON_ALPHANUMERIC).to_string()
}

impl Client {
    pub(crate) fn new(context: &Context) -> anyhow::Result<Self> {
        match context.own_terminal() {
            Some(folder) => Ok(Self::Holder(folder.dir().to_owned())),
            None => Self::as_owner(context),
        }
    }

    pub(crate) fn as_owner(context: &Context) -> anyhow::Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        // The project's own token goes only to its own daemon.
        if let Some(origin) = ORIGIN_VARIABLES.into_iter().find_map(variable) {
            let authority = origin.trim_start_matches("http://").trim_end_matches('/').to_owned();
            let own = context.project().ok().and_then(Project::running_daemon);
            let own_token = own
                .filter(|daemon| daemon.local_address().to_string() == authority)
                .and_then(|daemon| daemon.token);
            return Ok(Self::Http {
                authority,
                token: variable("OCTODECK_TOKEN").or(own_token).unwrap_or_default(),
            });
        }
        Ok(Self::of(&context.project()?.running_daemon().ok_or_else(no_daemon)?))
    }

    pub(crate) fn of(daemon: &DaemonRecord) -> Self {
        Self::Http {
            authority: daemon.local_address().to_string(),
            token: daemon.token.clone().unwrap_or_default(),
        }
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.send("GET", path, String::new())
    }

    pub(crate) fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> anyhow::Result<T> {
        self.send("POST", path, serde_json::to_string(body)?)
    }

    pub(crate) fn patch<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> anyhow::Result<T> {
        self.send("PATCH", path, serde_json::to_string(body)?)
    }

    pub(crate) fn delete<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.send("DELETE", path, String::new())
    }

    fn send<T: DeserializeOwned>(&self, method: &str, path: &str, body: String) -> anyhow::Result<T> {
        let request = RelayedRequest { method: method.to_owned(), path: path.to_owned(), body };
        let response = match self {
            Self::Http { authority, token } => over_http(authority, token, request)?,
            Self::Holder(dir) => {
                let reply =
                    octodeck_terminal::request(dir, &serde_json::to_vec(&request)?).map_err(|error| {
                        let is_down = matches!(error, octodeck_terminal::Error::NoDaemon);
                        let mut failure = Failure::new(error, "Try again once the daemon is running.");
                        failure.code.extend(is_down.then_some(NO_DAEMON));
                        failure
                    })?;
                serde_json::from_slice(&reply)?
            }
        };
        if response.status >= 400 {
            return Err(refusal(response.status, response.body.as_bytes()));
        }
        let json = if response.body.is_empty() { "null" } else { &response.body };
        serde_json::from_str(json).context("Cannot read the daemon's answer; it may be of another version")
    }

    pub(crate) fn socket(&self, path: &str) -> anyhow::Result<WebSocket<TcpStream>> {
        let Self::Http { authority, token } = self else { bail!("Sockets do not pass through a terminal.") };
        let mut request = format!("ws://{authority}{path}").into_client_request()?;
        request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
        let stream = TcpStream::connect(authority).map_err(|_| no_daemon())?;
        stream.set_nodelay(true)?;
        // A snapshot of a large project has no limit.
        let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        match tungstenite::client::client_with_config(request, stream, Some(config)) {
            Ok((socket, _)) => Ok(socket),
            Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(response))) => {
                Err(refusal(response.status().as_u16(), response.body().as_deref().unwrap_or_default()))
            }
            Err(error) => bail!("Cannot open a socket to the daemon: {error}"),
        }
    }
}

fn over_http(authority: &str, token: &str, request: RelayedRequest) -> anyhow::Result<RelayedResponse> {
    // A proxy from the environment must never see the token.
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let request = ureq::http::Request::builder()
        .method(request.method.as_str())
        .uri(format!("http://{authority}{}", request.path))
        .header("authorization", format!("Bearer {token}"))
        .body(request.body)?;
    let unreachable =
        |error| Failure::new(format!("Cannot reach the daemon at {authority}: {error}"), START_IT);
    let mut response = agent.run(request).map_err(unreachable)?;
    let body = response.body_mut().with_config().read_to_string().map_err(unreachable)?;
    Ok(RelayedResponse { status: response.status().as_u16(), body })
}

const START_IT: &str = "Start it with `octodeck` in the project's folder.";

pub(crate) fn no_daemon() -> Failure {
    Failure::new("No daemon is running for this project.", START_IT)
}

fn refusal(status: u16, body: &[u8]) -> anyhow::Error {
    match serde_json::from_slice::<ErrorBody>(body) {
        Ok(body) => Failure::from(body).into(),
        Err(_) => anyhow::anyhow!("The daemon answered with status {status}."),
    }
}
