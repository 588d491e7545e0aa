//! Cuts output between escape sequences and sorts them, many times faster than parsing them.

use std::ops::Range;

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;

/// A sequence that grows past this is dropped, or a stray `ESC ]` would hold back output without bound.
const MAX_SEQUENCE: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Changes nothing but the pen and the cursor's row, as text does.
    Plain,
    /// Moves the cursor, hides it, erases, or brackets a frame.
    Drawing,
    Control,
    /// The holder answers it or nobody does: if viewers saw it, each would answer too.
    Query,
}

pub(super) struct Scanned<'a> {
    /// All that is complete, with what was held back from before.
    pub(super) whole: &'a [u8],
    /// The same, less the queries.
    pub(super) shown: &'a [u8],
    /// From here on, `whole` is plain.
    pub(super) plain_from: usize,
    /// Whether `whole` changes nothing but the cells and the cursor.
    pub(super) only_draws: bool,
}

#[derive(Default)]
pub(super) struct Scanner {
    buffer: Vec<u8>,
    /// How much of `buffer` the last scan gave out.
    given: usize,
    without_queries: Vec<u8>,
}

impl Scanner {
    pub(super) fn scan(&mut self, output: &[u8]) -> Scanned<'_> {
        self.buffer.drain(..self.given);
        if self.buffer.len() > MAX_SEQUENCE {
            // The start of a sequence that ends in the same way and means nothing.
            self.buffer = match self.buffer[1] {
                b']' => b"\x1b]9999;".to_vec(),
                b'[' => b"\x1b[0?".to_vec(),
                _ => b"\x1bX".to_vec(),
            };
        }
        self.buffer.extend_from_slice(output);
        self.without_queries.clear();

        let bytes = &self.buffer[..];
        let (mut at, mut plain_from, mut after_query, mut only_draws) = (0, 0, 0, true);
        let end = loop {
            let Some(offset) = memchr::memchr3(ESC, SHIFT_OUT, SHIFT_IN, &bytes[at..]) else {
                break bytes.len() - unfinished_character(&bytes[at..]);
            };
            let start = at + offset;
            let Some((length, kind)) = sequence(&bytes[start..]) else { break start };
            at = start + length;
            only_draws &= matches!(kind, Kind::Plain | Kind::Drawing);
            if kind != Kind::Plain {
                plain_from = at;
            }
            if kind == Kind::Query {
                self.without_queries.extend_from_slice(&bytes[after_query..start]);
                after_query = at;
            }
        };
        self.given = end;
        let whole = &bytes[..end];
        if after_query == 0 {
            return Scanned { whole, shown: whole, plain_from, only_draws };
        }
        self.without_queries.extend_from_slice(&whole[after_query..]);
        Scanned { whole, shown: &self.without_queries, plain_from, only_draws }
    }
}

/// The stretches of printable ASCII that are worth printing in one go. Some may be part of a sequence.
pub(super) fn long_texts(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const MIN_LENGTH: usize = 6;
    let is_printable = |byte: &u8| matches!(byte, b' '..=b'~');
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < bytes.len() {
            if bytes[at..].starts_with(b"\x1b[") {
                at += 3 + bytes[at + 2..].iter().position(|&byte| byte >= b'@')?;
                continue;
            }
            let stretch = at..at + bytes[at..].iter().take_while(|byte| is_printable(byte)).count();
            at = stretch.end.max(at + 1);
            if stretch.len() >= MIN_LENGTH {
                return Some(stretch);
            }
        }
        None
    })
}

/// How many bytes at the end are the start of a UTF-8 character that needs more.
fn unfinished_character(text: &[u8]) -> usize {
    for (have, &byte) in (1..=3).zip(text.iter().rev()) {
        match byte.leading_ones() as usize {
            1 => {}
            needed @ 2..=4 if needed > have => return have,
            _ => break,
        }
    }
    0
}

/// The length and kind of the sequence at the start of `bytes`, or `None` if it is not over yet.
fn sequence(bytes: &[u8]) -> Option<(usize, Kind)> {
    if bytes[0] != ESC {
        return Some((1, Kind::Control));
    }
    // Control characters take effect in the middle of a sequence without ending it.
    let second = 1 + bytes[1..].iter().position(|&byte| matches!(byte, 0x20..=0x7e) || aborts(byte))?;
    let body = &bytes[second + 1..];
    let (length, kind) = match bytes[second] {
        b'[' => control_sequence(body)?,
        introducer @ (b']' | b'P' | b'X' | b'^' | b'_') => string(introducer, body)?,
        b'Z' => (0, Kind::Query),
        0x20..=0x2f => {
            let last = body.iter().position(|&byte| matches!(byte, 0x30..=0x7e) || aborts(byte))?;
            (last + usize::from(body[last] != ESC), Kind::Control)
        }
        ESC => return Some((second, Kind::Control)),
        _ => (0, Kind::Control),
    };
    Some((second + 1 + length, if second > 1 && kind == Kind::Plain { Kind::Control } else { kind }))
}

fn aborts(byte: u8) -> bool {
    matches!(byte, ESC | CANCEL | SUBSTITUTE)
}

fn control_sequence(body: &[u8]) -> Option<(usize, Kind)> {
    let digits = body.iter().position(|byte| !matches!(byte, b'0'..=b';'))?;
    if matches!(body[digits], b'm' | b'K') {
        return Some((digits + 1, Kind::Plain));
    }
    if matches!(body[digits], b'A'..=b'H' | b'J') {
        return Some((digits + 1, Kind::Drawing));
    }
    let last =
        digits + body[digits..].iter().position(|&byte| matches!(byte, 0x40..=0x7e) || aborts(byte))?;
    let is_query = match (&body[..last], body[last]) {
        (_, ESC) => return Some((last, Kind::Control)),
        (b"?25" | b"?2026", b'h' | b'l') => return Some((last + 1, Kind::Drawing)),
        // Device attributes, status, modes, version, keyboard protocols and graphics limits.
        (_, b'c' | b'n') | ([.., b'$'], b'p') | ([b'>', ..], b'q') | ([b'?', ..], b'u' | b'm' | b'S') => {
            !matches!((body[0], body[last]), (b'>', b'n'))
        }
        // Window reports; 22 and 23 save and restore the title.
        (parameters, b't') => matches!(
            parameters.split(|&byte| byte == b';').next(),
            Some(b"11" | b"13" | b"14" | b"15" | b"16" | b"18" | b"19" | b"20" | b"21")
        ),
        _ => false,
    };
    Some((last + 1, if is_query { Kind::Query } else { Kind::Control }))
}

fn string(introducer: u8, body: &[u8]) -> Option<(usize, Kind)> {
    let end = body.iter().position(|&byte| aborts(byte) || (byte == BEL && introducer == b']'))?;
    let length = match body[end] {
        ESC if *body.get(end + 1)? == b'\\' => end + 2,
        ESC => end,
        _ => end + 1,
    };
    let content = &body[..end];
    let is_query = match introducer {
        // Colours and the clipboard. A title or a link may end in `;?` and ask nothing.
        b']' => {
            let mut fields = content.split(|&byte| byte == b';');
            !matches!(fields.next(), Some(b"0" | b"1" | b"2" | b"8")) && fields.any(|field| field == b"?")
        }
        // Settings and terminfo capabilities.
        b'P' => content.starts_with(b"$q") || content.starts_with(b"+q"),
        _ => false,
    };
    Some((length, if is_query { Kind::Query } else { Kind::Control }))
}
