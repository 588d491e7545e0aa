//! What a holder and its clients say to each other, over any byte stream. No I/O happens here.
//!
//! A frame is one byte of kind, four of payload length (big-endian), and the payload. Each side starts
//! with `Hello`. Old holders meet new daemons, so kinds are only ever added, and a reader skips those it
//! does not know. [`VERSION`] changes only if that rule has to be broken.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Activity, Error, Exit, Result, ScreenText, Size};

pub const VERSION: u16 = 1;
/// The most that one message can carry.
pub const MAX_BODY: usize = 16 << 20;

const MAGIC: &[u8] = b"octodeck";
const HEADER: usize = 5;
const MAX_PAYLOAD: usize = MAX_BODY + size_of::<u64>();

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ToHolder<'a> {
    Hello,
    /// Makes this link a viewer: it gets `Size`, `Snapshot`, then `Output` until `Exited`.
    Watch {
        view_only: bool,
    },
    /// Makes this link the daemon's: it gets `Poked`, `Title` and `Request` until `Exited`.
    Control,
    /// Answered with `Done` or `InputFull`, unless it comes from a viewer.
    Input(&'a [u8]),
    /// The size that this viewer would like. The viewer that typed last gets its way.
    Resize(Size),
    ReadScreen {
        with_scrollback: bool,
    },
    ReadActivity,
    /// Answered with `Exited`. `force` skips the grace period.
    Stop {
        force: bool,
    },
    Poke,
    /// A question for the daemon; answered with `Reply` or `NoDaemon`.
    Request(&'a [u8]),
    Reply {
        id: u64,
        body: &'a [u8],
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FromHolder<'a> {
    Hello,
    Size(Size),
    /// Redraws the terminal from nothing. A viewer that fell behind gets another.
    Snapshot(&'a [u8]),
    /// Never ends inside a character or an escape sequence, and holds no terminal query.
    Output(&'a [u8]),
    Exited(Exit),
    Screen(ScreenText),
    Activity(Activity),
    Poked,
    Title(&'a str),
    Request {
        id: u64,
        body: &'a [u8],
    },
    Reply(&'a [u8]),
    Done,
    NoDaemon,
    InputFull,
}

/// A message in either direction.
pub trait Message<'a>: Sized {
    /// Appends this message's frame.
    fn encode(&self, out: &mut Vec<u8>);

    /// `None` for a kind that a later version added.
    fn decode(kind: u8, payload: &'a [u8]) -> Result<Option<Self>>;

    fn to_frame(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.encode(&mut out);
        out
    }
}

impl<'a> Message<'a> for ToHolder<'a> {
    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Hello => put(out, 0, MAGIC, &VERSION.to_be_bytes()),
            Self::Watch { view_only } => put(out, 1, &[view_only.into()], &[]),
            Self::Control => put(out, 2, &[], &[]),
            Self::Input(bytes) => put(out, 3, bytes, &[]),
            Self::Resize(size) => put_size(out, 4, size),
            Self::ReadScreen { with_scrollback } => put(out, 5, &[with_scrollback.into()], &[]),
            Self::ReadActivity => put(out, 6, &[], &[]),
            Self::Stop { force } => put(out, 7, &[force.into()], &[]),
            Self::Poke => put(out, 8, &[], &[]),
            Self::Request(body) => put(out, 9, body, &[]),
            Self::Reply { id, body } => put(out, 10, &id.to_be_bytes(), body),
        }
    }

    fn decode(kind: u8, payload: &'a [u8]) -> Result<Option<Self>> {
        Ok(Some(match kind {
            0 => Self::Hello,
            1 => Self::Watch { view_only: flag(payload)? },
            2 => Self::Control,
            3 => Self::Input(payload),
            4 => Self::Resize(size(payload)?),
            5 => Self::ReadScreen { with_scrollback: flag(payload)? },
            6 => Self::ReadActivity,
            7 => Self::Stop { force: flag(payload)? },
            8 => Self::Poke,
            9 => Self::Request(payload),
            10 => split(payload).map(|(id, body)| Self::Reply { id: u64::from_be_bytes(id), body })?,
            _ => return Ok(None),
        }))
    }
}

impl<'a> Message<'a> for FromHolder<'a> {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Hello => ToHolder::Hello.encode(out),
            Self::Size(size) => put_size(out, 1, *size),
            Self::Snapshot(bytes) => put(out, 2, bytes, &[]),
            Self::Output(bytes) => put(out, 3, bytes, &[]),
            Self::Exited(exit) => put_json(out, 4, exit),
            Self::Screen(screen) => put_json(out, 5, screen),
            Self::Activity(activity) => put_json(out, 6, activity),
            Self::Poked => put(out, 7, &[], &[]),
            Self::Title(title) => put(out, 8, title.as_bytes(), &[]),
            Self::Request { id, body } => put(out, 9, &id.to_be_bytes(), body),
            Self::Reply(body) => put(out, 10, body, &[]),
            Self::Done => put(out, 11, &[], &[]),
            Self::NoDaemon => put(out, 12, &[], &[]),
            Self::InputFull => put(out, 13, &[], &[]),
        }
    }

    fn decode(kind: u8, payload: &'a [u8]) -> Result<Option<Self>> {
        Ok(Some(match kind {
            0 => Self::Hello,
            1 => Self::Size(size(payload)?),
            2 => Self::Snapshot(payload),
            3 => Self::Output(payload),
            4 => Self::Exited(json(payload)?),
            5 => Self::Screen(json(payload)?),
            6 => Self::Activity(json(payload)?),
            7 => Self::Poked,
            8 => Self::Title(str::from_utf8(payload).map_err(|_| Error::Protocol("the title is not UTF-8"))?),
            9 => split(payload).map(|(id, body)| Self::Request { id: u64::from_be_bytes(id), body })?,
            10 => Self::Reply(payload),
            11 => Self::Done,
            12 => Self::NoDaemon,
            13 => Self::InputFull,
            _ => return Ok(None),
        }))
    }
}

/// Cuts a byte stream into messages. It checks the opening `Hello` and does not pass it on.
#[derive(Debug, Default)]
pub struct Decoder {
    buffer: Vec<u8>,
    start: usize,
    greeted: bool,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer().extend_from_slice(bytes);
    }

    /// The bytes not yet decoded, for a reader to append to without a copy.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..self.start);
        self.start = 0;
        if self.buffer.is_empty() {
            // One large message must not cost an idle link its memory for good.
            self.buffer.shrink_to(256 << 10);
        }
        &mut self.buffer
    }

    /// Whether a whole frame has arrived.
    pub fn has_frame(&self) -> bool {
        !matches!(frame_at(&self.buffer[self.start..], self.greeted), Ok(None))
    }

    /// The next message, or `None` until more bytes come.
    pub fn next_message<'a, M: Message<'a>>(&'a mut self) -> Result<Option<M>> {
        while let Some((kind, payload)) = frame_at(&self.buffer[self.start..], self.greeted)? {
            self.start += HEADER + payload.len();
            if !self.greeted {
                check_hello(payload)?;
                self.greeted = true;
            } else if let Some(message) = M::decode(kind, payload)? {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}

fn frame_at(bytes: &[u8], greeted: bool) -> Result<Option<(u8, &[u8])>> {
    let Some((&[kind, length @ ..], rest)) = bytes.split_first_chunk::<HEADER>() else { return Ok(None) };
    let length = u32::from_be_bytes(length) as usize;
    if !greeted && kind != 0 {
        return Err(NO_HELLO);
    }
    if length > MAX_PAYLOAD {
        return Err(Error::TooLarge(length));
    }
    Ok(rest.get(..length).map(|payload| (kind, payload)))
}

const NO_HELLO: Error = Error::Protocol("the stream does not start with a greeting");

fn check_hello(payload: &[u8]) -> Result<()> {
    let (version, _) = split(payload.strip_prefix(MAGIC).ok_or(NO_HELLO)?)?;
    match u16::from_be_bytes(version) {
        VERSION => Ok(()),
        other => Err(Error::Version(other)),
    }
}

fn put(out: &mut Vec<u8>, kind: u8, head: &[u8], tail: &[u8]) {
    let length = head.len() + tail.len();
    out.reserve(HEADER + length);
    out.push(kind);
    out.extend_from_slice(&(length as u32).to_be_bytes());
    out.extend_from_slice(head);
    out.extend_from_slice(tail);
}

fn put_size(out: &mut Vec<u8>, kind: u8, size: Size) {
    put(out, kind, &size.cols.to_be_bytes(), &size.rows.to_be_bytes());
}

fn put_json(out: &mut Vec<u8>, kind: u8, value: &impl Serialize) {
    put(out, kind, &serde_json::to_vec(value).expect("plain structs serialize"), &[]);
}

fn split<const N: usize>(payload: &[u8]) -> Result<([u8; N], &[u8])> {
    let (head, rest) = payload.split_first_chunk().ok_or(Error::Protocol("a payload is too short"))?;
    Ok((*head, rest))
}

fn flag(payload: &[u8]) -> Result<bool> {
    split(payload).map(|([byte], _)| byte != 0)
}

fn size(payload: &[u8]) -> Result<Size> {
    let (cols, rest) = split(payload)?;
    let (rows, _) = split(rest)?;
    Ok(Size { cols: u16::from_be_bytes(cols), rows: u16::from_be_bytes(rows) })
}

fn json<T: DeserializeOwned>(payload: &[u8]) -> Result<T> {
    serde_json::from_slice(payload).map_err(|_| Error::Protocol("a payload is not the expected JSON"))
}
