//! The least HTTP and WebSocket client, so that its own cost hides no difference between servers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::WebSocketConfig;

pub(crate) const TOKEN: &str = "a-token-for-the-benchmark-only";
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) type Socket = tungstenite::WebSocket<TcpStream>;

pub(crate) fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// Waits for the server to listen.
fn connect(port: u16) -> Result<TcpStream> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Ok(stream) = TcpStream::connect(("127.0.0.1", port)) {
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(PATIENCE))?;
            return Ok(stream);
        }
        ensure!(Instant::now() < deadline, "nothing listens on port {port}");
        sleep(Duration::from_micros(200));
    }
}

/// Loopback only, and kept alive between requests.
pub(crate) struct Http {
    port: u16,
    stream: BufReader<TcpStream>,
    body: Vec<u8>,
}

impl Http {
    pub(crate) fn open(port: u16) -> Result<Self> {
        Ok(Self { port, stream: BufReader::new(connect(port)?), body: Vec::new() })
    }

    pub(crate) fn send(&mut self, method: &str, path: &str, body: &str) -> Result<&[u8]> {
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nAuthorization: Bearer {TOKEN}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.port,
            body.len()
        );
        self.stream.get_mut().write_all(request.as_bytes())?;
        let head = read_head(&mut self.stream)?.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length:")).unwrap_or("0");
        self.body.resize(length.trim().parse()?, 0);
        self.stream.read_exact(&mut self.body)?;
        ensure!(
            head.starts_with("http/1.1 2"),
            "{method} {path}: {head}{}",
            String::from_utf8_lossy(&self.body)
        );
        Ok(&self.body)
    }
}

pub(crate) fn read_head(stream: &mut impl BufRead) -> Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        ensure!(stream.read_line(&mut head)? > 0, "the connection closed");
    }
    Ok(head)
}

pub(crate) fn socket(port: u16, path: &str, header: (&'static str, &str)) -> Result<Socket> {
    let mut request = format!("ws://127.0.0.1:{port}{path}").into_client_request()?;
    request.headers_mut().insert(header.0, header.1.parse()?);
    let config =
        WebSocketConfig::default().read_buffer_size(32 << 10).max_frame_size(None).max_message_size(None);
    let opened = tungstenite::client::client_with_config(request, connect(port)?, Some(config));
    Ok(opened.map_err(|error| anyhow!("cannot open {path}: {error}"))?.0)
}
