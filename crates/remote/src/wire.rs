//! Frames on a link, and noticing that it has gone quiet.
//!
//! The outpost first sends one line with its version. After that a frame is one byte of kind, the
//! lengths of its two parts (four bytes each, big-endian), a JSON message, and raw bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::error::At;
use crate::{Error, Result, VERSION};

const GREETING: &str = "octodeck-outpost ";
/// How much a login script may print before the greeting.
const MAX_PREAMBLE: u64 = 1 << 20;
const MAX_PART: usize = 32 << 20;
const CHUNK: u64 = 256 << 10;

const HEARTBEAT_EVERY: Duration = Duration::from_secs(3);
/// A cut cable or a sleeping laptop closes nothing, so silence must end a link.
const SILENCE: Duration = Duration::from_secs(20);

const MESSAGE: u8 = 0;
const HEARTBEAT: u8 = 1;
/// A piece of the file that a later message is about.
const FILE_CHUNK: u8 = 2;

#[derive(Clone)]
pub(crate) struct Sender(Arc<Mutex<File>>);

impl Sender {
    /// Sends heartbeats for as long as any clone lives.
    pub(crate) fn new(stream: OwnedFd) -> Self {
        let sender = Self(Arc::new(Mutex::new(stream.into())));
        let stream = Arc::downgrade(&sender.0);
        thread::spawn(move || {
            thread::sleep(HEARTBEAT_EVERY);
            while stream.upgrade().is_some_and(|stream| Self(stream).frame(HEARTBEAT, &[], &[]).is_ok()) {
                thread::sleep(HEARTBEAT_EVERY);
            }
        });
        sender
    }

    pub(crate) fn greet(&self) -> Result<()> {
        self.write(format!("\n{GREETING}{VERSION}\n").as_bytes())
    }

    pub(crate) fn send(&self, message: &impl Serialize, bytes: &[u8]) -> Result<()> {
        self.frame(MESSAGE, &serde_json::to_vec(message).at("a message")?, bytes)
    }

    /// In pieces, so that it is never all in memory and keystrokes can pass between them.
    pub(crate) fn send_file(&self, path: &Path) -> Result<()> {
        let (file, mut chunk) = (File::open(path).at(path)?, Vec::new());
        while (&file).take(CHUNK).read_to_end(&mut chunk).at(path)? > 0 {
            self.frame(FILE_CHUNK, &[], &chunk)?;
            chunk.clear();
        }
        Ok(())
    }

    fn frame(&self, kind: u8, json: &[u8], bytes: &[u8]) -> Result<()> {
        if json.len().max(bytes.len()) > MAX_PART {
            return Err(Error::Far("a message is too large for the link".to_owned()));
        }
        let length = |part: &[u8]| (part.len() as u32).to_be_bytes();
        self.write(&[&[kind], &length(json)[..], &length(bytes), json, bytes].concat())
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        self.0.lock().write_all(bytes).map_err(|_| Error::link_broke())
    }
}

pub(crate) struct Receiver {
    stream: BufReader<Impatient>,
    file: Option<NamedTempFile>,
}

impl Receiver {
    pub(crate) fn new(stream: OwnedFd) -> Self {
        Self { stream: BufReader::with_capacity(64 << 10, Impatient(stream.into())), file: None }
    }

    /// The far side's version, or `None` if the stream ends without one.
    pub(crate) fn greeting(&mut self) -> Option<String> {
        (&mut self.stream).take(MAX_PREAMBLE).split(b'\n').map_while(io::Result::ok).find_map(|line| {
            Some(String::from_utf8_lossy(line.strip_prefix(GREETING.as_bytes())?).into_owned())
        })
    }

    pub(crate) fn next<M: DeserializeOwned>(&mut self) -> io::Result<(M, Vec<u8>)> {
        loop {
            let mut header = [0; 9];
            self.stream.read_exact(&mut header)?;
            let [kind, a, b, c, d, bytes_length @ ..] = header;
            let (json, bytes) = (self.part([a, b, c, d])?, self.part(bytes_length)?);
            match kind {
                MESSAGE => return Ok((serde_json::from_slice(&json)?, bytes)),
                HEARTBEAT => {}
                FILE_CHUNK => {
                    let file = self.file.take().map_or_else(NamedTempFile::new, Ok)?;
                    self.file.insert(file).write_all(&bytes)?;
                }
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
    }

    /// What has come by [`Sender::send_file`] since the last call.
    pub(crate) fn take_file(&mut self) -> Option<NamedTempFile> {
        self.file.take()
    }

    fn part(&mut self, length: [u8; 4]) -> io::Result<Vec<u8>> {
        let length = u32::from_be_bytes(length) as usize;
        if length > MAX_PART {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut part = vec![0; length];
        self.stream.read_exact(&mut part)?;
        Ok(part)
    }
}

/// A stream whose reads fail after [`SILENCE`].
struct Impatient(File);

impl Read for Impatient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let patience = Timespec::try_from(SILENCE).ok();
        match poll(&mut [PollFd::new(&self.0, PollFlags::IN)], patience.as_ref())? {
            0 => Err(io::ErrorKind::TimedOut.into()),
            _ => self.0.read(buffer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link() -> (Sender, Receiver) {
        let (reader, writer) = io::pipe().unwrap();
        (Sender::new(writer.into()), Receiver::new(reader.into()))
    }

    #[test]
    fn a_file_arrives_whole_after_the_noise_of_a_login_script() {
        let (sender, mut receiver) = link();
        let content: Vec<u8> = (0..700_000_u32).map(|index| (index % 251) as u8).collect();
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, &content).unwrap();
        thread::spawn(move || {
            sender.write(b"Welcome!\n\xff no final newline")?;
            sender.greet()?;
            sender.send_file(file.path())?;
            sender.send(&"done", b"\0raw")
        });
        assert_eq!(receiver.greeting().as_deref(), Some(VERSION));
        assert_eq!(receiver.next::<String>().unwrap(), ("done".to_owned(), b"\0raw".to_vec()));
        assert!(std::fs::read(receiver.take_file().unwrap()).unwrap() == content);
    }

    #[test]
    fn a_damaged_frame_ends_the_link() {
        for frame in [b"\0\xff\xff\xff\xff\0\0\0\0", b"\x09\0\0\0\0\0\0\0\0"] {
            let (sender, mut receiver) = link();
            sender.write(frame).unwrap();
            assert_eq!(receiver.next::<String>().unwrap_err().kind(), io::ErrorKind::InvalidData);
        }
    }
}
