use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use super::{DEADLINE, Sandbox, until};

/// Killed when dropped, which leaves its terminals running.
pub(crate) struct Daemon {
    pub(crate) child: Child,
    /// Such as `127.0.0.1:40123`.
    pub(crate) authority: String,
    pub(crate) token: String,
}

#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) headers: ureq::http::HeaderMap,
    /// A string if the body is not JSON.
    pub(crate) body: Value,
}

impl Response {
    /// The body, given this status.
    #[track_caller]
    pub(crate) fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// The message and the hint, given this status and code.
    #[track_caller]
    pub(crate) fn refused(self, status: u16, code: &str) -> String {
        let body = self.expect(status);
        assert_eq!(body["code"], code, "{body}");
        format!("{} {}", body["error"].as_str().unwrap(), body["hint"].as_str().unwrap_or_default())
    }
}

impl Sandbox {
    pub(crate) fn serve(&self) -> Daemon {
        self.serve_with(&mut self.octodeck_command(&["serve", "--no-open"]))
    }

    pub(crate) fn serve_with(&self, command: &mut Command) -> Daemon {
        let child = command.stdout(Stdio::null()).spawn().unwrap();
        let mut daemon = Daemon { child, authority: String::new(), token: String::new() };
        let project = self.project();
        let record = until("the daemon to listen", || {
            assert_eq!(daemon.child.try_wait().unwrap(), None, "the daemon did not start");
            project.running_daemon().filter(|record| record.pid == daemon.child.id())
        });
        (daemon.authority, daemon.token) =
            (record.local_address().to_string(), record.token.unwrap_or_default());
        daemon
    }
}

impl Daemon {
    /// With exactly these headers, so without the token unless they have it.
    pub(crate) fn raw(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> Response {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(DEADLINE)).build().new_agent();
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.authority));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (parts, mut body) = agent.run(request.body(body.into()).unwrap()).unwrap().into_parts();
        let text = String::from_utf8_lossy(&body.with_config().read_to_vec().unwrap()).into_owned();
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Response { status: parts.status.as_u16(), headers: parts.headers, body }
    }

    pub(crate) fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }

    /// `Value::Null` sends no body.
    pub(crate) fn send(&self, method: &str, path: &str, body: Value) -> Response {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.raw(method, path, &[("authorization", &self.bearer())], body)
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.send("GET", path, Value::Null).expect(200)
    }

    pub(crate) fn post(&self, path: &str, body: Value) -> Response {
        self.send("POST", path, body)
    }

    #[track_caller]
    pub(crate) fn socket(&self, path: &str) -> Socket {
        self.try_socket(path).expect("the socket did not open")
    }

    pub(crate) fn try_socket(&self, path: &str) -> Option<Socket> {
        let mut request = format!("ws://{}{path}", self.authority).into_client_request().unwrap();
        request.headers_mut().insert("authorization", self.bearer().parse().unwrap());
        let stream = TcpStream::connect(&self.authority).ok()?;
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        let config =
            tungstenite::protocol::WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        Some(Socket(tungstenite::client::client_with_config(request, stream, Some(config)).ok()?.0))
    }

    /// Its first message is the snapshot.
    pub(crate) fn events(&self) -> Socket {
        self.socket("/api/events/ws")
    }

    /// Starts an item in a worktree, and gives the run's id.
    #[track_caller]
    pub(crate) fn solve(&self, tentacle: &str, index: usize) -> String {
        let request = json!({"itemIndex": index, "workspaceMode": "worktree"});
        let started = self.post(&format!("/api/deck/tentacles/{tentacle}/todo/solve"), request).expect(201);
        started["runId"].as_str().unwrap().to_owned()
    }

    /// `accept`, `discard` or `resume`.
    pub(crate) fn decide(&self, id: &str, verb: &str) -> Response {
        self.post(&format!("/api/runs/{id}/{verb}"), Value::Null)
    }

    /// Waits until the run, named by its id or its terminal's, is as wanted.
    #[track_caller]
    pub(crate) fn run_where(&self, id: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        self.when(|| Some(self.send("GET", &format!("/api/runs/{id}"), Value::Null).body), is_wanted)
    }

    #[track_caller]
    pub(crate) fn run_in(&self, id: &str, state: &str) -> Value {
        self.run_where(id, |run| run["state"] == state)
    }

    #[track_caller]
    pub(crate) fn terminal_where(&self, id: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        self.when(|| self.terminal(id), is_wanted)
    }

    pub(crate) fn terminal(&self, id: &str) -> Option<Value> {
        self.get("/api/terminal-snapshots")
            .as_array()
            .unwrap()
            .iter()
            .find(|terminal| terminal["terminalId"] == id)
            .cloned()
    }

    /// Looks again after each event.
    #[track_caller]
    pub(crate) fn when(&self, look: impl Fn() -> Option<Value>, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut events = self.events();
        let mut seen = None;
        while events.read().is_ok() {
            seen = look();
            if let Some(value) = seen.as_ref().filter(|value| is_wanted(value)) {
                return value.clone();
            }
        }
        panic!("gave up waiting; last saw {seen:#?}");
    }

    /// Waits until the terminal shows `text`, and gives its whole screen.
    #[track_caller]
    pub(crate) fn screen_with(&self, id: &str, text: &str) -> String {
        until(&format!("{text:?} on the screen of {id}"), || {
            let screen = self.send("GET", &format!("/api/terminals/{id}/screen"), Value::Null).body;
            screen["text"].as_str().filter(|screen| screen.contains(text)).map(str::to_owned)
        })
    }

    #[track_caller]
    pub(crate) fn type_into(&self, id: &str, data: &str) {
        self.post(&format!("/api/terminals/{id}/input"), json!({"data": data})).expect(204);
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(crate) struct Socket(pub(crate) WebSocket<TcpStream>);

impl Socket {
    /// A socket with a timeout is interrupted by the end of any other test's child process.
    pub(crate) fn read(&mut self) -> tungstenite::Result<Message> {
        loop {
            match self.0.read() {
                Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }

    /// Skips messages up to the first JSON one that is as wanted.
    #[track_caller]
    pub(crate) fn next_where(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Message::Text(text) = self.read().expect("the socket ended or went quiet") {
                let message = serde_json::from_str(&text).unwrap();
                if is_wanted(&message) {
                    return message;
                }
            }
        }
    }
}
