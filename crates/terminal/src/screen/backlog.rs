//! Plain output that nobody has needed parsed yet.
//!
//! Plain output is text, pen changes and erasing within a row. It asks nothing and cannot move up, so it
//! can wait; and once enough lines follow it, all that remains of it is the pen. A flood is thus parsed
//! only for its last few thousand lines.

use memchr::{memchr, memchr_iter, memmem, memrchr_iter};

/// Four times a scrollback of 100-byte lines, so that thinning drops most of it.
const LIMIT: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Backlog {
    bytes: Vec<u8>,
}

impl Backlog {
    pub(super) fn push(&mut self, plain: &[u8]) {
        self.bytes.extend_from_slice(plain);
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes.len() > LIMIT
    }

    pub(super) fn is_half_full(&self) -> bool {
        self.bytes.len() > LIMIT / 2
    }

    pub(super) fn drain(&mut self, parse: impl FnOnce(&[u8])) {
        if !self.bytes.is_empty() {
            parse(&self.bytes);
            self.bytes.clear();
            self.bytes.shrink_to(64 << 10);
        }
    }

    /// Replaces all before the last `lines` lines by its pen changes.
    pub(super) fn keep_last_lines(&mut self, lines: usize) {
        let Some(line_feed) = memrchr_iter(b'\n', &self.bytes).nth(lines) else { return };
        // After a carriage return, the column no longer depends on what was dropped.
        let Some(cut) = memchr::memrchr(b'\r', &self.bytes[..line_feed]) else { return };
        let pen = pen_changes(&self.bytes[..cut]);
        self.bytes.splice(..cut, pen);
    }
}

/// The pen changes in `plain` since the last reset.
fn pen_changes(plain: &[u8]) -> Vec<u8> {
    let is_reset =
        |at: &usize| [&b"m"[..], b"0m", b"00m", b"0;"].iter().any(|end| plain[at + 2..].starts_with(end));
    let since = &plain[memmem::rfind_iter(plain, b"\x1b[").find(is_reset).unwrap_or(0)..];
    let mut changes = Vec::new();
    for start in memchr_iter(0x1b, since) {
        let rest = &since[start..];
        let end = memchr::memchr2(b'm', b'K', rest).map_or(0, |last| last + 1);
        if memchr(b'K', &rest[..end]).is_none() {
            changes.extend_from_slice(&rest[..end]);
        }
    }
    changes
}
