//! What a terminal shows, kept so that a viewer who comes later sees the same.
//!
//! Output passes three stages. The [`scanner`] cuts it between escape sequences and takes out queries,
//! and what remains goes to the viewers at once. Plain lines then wait in a [`backlog`], where those that
//! would scroll out of history anyway are dropped unparsed. The rest reaches the [`emulator`], from which
//! [`snapshot`] writes the screen back out.

mod backlog;
mod editing;
mod emulator;
mod handler;
mod helper;
mod pen;
mod rows;
mod scanner;
mod snapshot;

use std::panic::{AssertUnwindSafe, catch_unwind};

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{Processor, Timeout};

use crate::{LastScreen, ScreenText, Size};
use backlog::Backlog;
use emulator::Emulator;
use helper::Lendable;
use scanner::Scanner;
pub use snapshot::RESET;

pub const SCROLLBACK_LINES: usize = 5000;
/// So much in one read is a flood, and worth handing to another thread.
const FLOOD_BYTES: usize = 16 << 10;

/// What some output asks of the holder.
#[derive(Debug, Default)]
pub struct Fed {
    /// Answers to queries, to be typed into the program.
    pub replies: Vec<u8>,
    pub retitled: bool,
}

pub struct Screen {
    scanner: Scanner,
    backlog: Backlog,
    parsed: Lendable,
    // These are known without waiting for the parse of a flood, which cannot change them.
    size: Size,
    title: String,
    bracketed_paste: bool,
}

impl Screen {
    pub fn new(size: Size) -> Self {
        Self {
            scanner: Scanner::default(),
            backlog: Backlog::default(),
            parsed: Lendable::new(Parsed::new(size.clamped())),
            size: size.clamped(),
            title: String::new(),
            bracketed_paste: false,
        }
    }

    /// An empty screen with the lines of an earlier one as its scrollback.
    pub fn after(earlier: &LastScreen, size: Size) -> Self {
        let mut old = Parsed::new(earlier.size.clamped());
        old.parse(&earlier.bytes);
        let mut lines = snapshot::primary_lines(&mut old.emulator);
        drop(old);
        let mut screen = Self::new(size);
        if !lines.is_empty() {
            lines.extend(b"\r\n".repeat(screen.size().rows.into()));
            lines.extend(b"\x1b[H");
            screen.parsed.get().parse(&lines);
        }
        screen
    }

    /// Takes the program's output. `show` gets the part for viewers before any time goes into parsing.
    pub fn feed(&mut self, output: &[u8], show: impl FnOnce(&[u8])) -> Fed {
        let scanned = self.scanner.scan(output);
        if !scanned.shown.is_empty() {
            show(scanned.shown);
        }
        let (urgent, plain) = scanned.whole.split_at(scanned.plain_from);
        let parsed = self.parsed.get();
        if !urgent.is_empty() {
            parsed.catch_up(&mut self.backlog);
            if scanned.only_draws && urgent.len() >= FLOOD_BYTES {
                self.parsed.parse_meanwhile(scanned.whole);
                return Fed::default();
            }
            parsed.parse(urgent);
        }
        self.backlog.push(plain);
        if self.backlog.is_full() {
            parsed.thin(&mut self.backlog);
            if self.backlog.is_half_full() {
                parsed.catch_up(&mut self.backlog);
            }
        }
        self.title.clone_from(&parsed.emulator.title);
        self.bracketed_paste = parsed.emulator.term.mode().contains(TermMode::BRACKETED_PASTE);
        parsed.emulator.take_news()
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn resize(&mut self, size: Size) {
        let parsed = self.parsed.get();
        parsed.catch_up(&mut self.backlog);
        parsed.guarded(|parsed| parsed.emulator.resize(size.clamped()));
        self.size = parsed.emulator.size();
    }

    /// Bytes that bring any terminal of this size to this state. They start with [`RESET`].
    pub fn snapshot(&mut self) -> Vec<u8> {
        snapshot::write(self.settled())
    }

    pub fn text(&mut self, with_scrollback: bool) -> ScreenText {
        let Size { cols, rows } = self.size();
        ScreenText { text: rows::text(self.settled().term.grid(), with_scrollback), cols, rows }
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn bracketed_paste(&self) -> bool {
        self.bracketed_paste
    }

    fn settled(&mut self) -> &mut Emulator {
        let parsed = self.parsed.get();
        parsed.catch_up(&mut self.backlog);
        &mut parsed.emulator
    }
}

/// The state after everything but the backlog.
struct Parsed {
    parser: Processor<Unsynchronized>,
    emulator: Emulator,
}

impl Parsed {
    fn new(size: Size) -> Self {
        Self { parser: Processor::new(), emulator: Emulator::new(size) }
    }

    fn parse(&mut self, bytes: &[u8]) {
        self.guarded(|Self { parser, emulator }| {
            let mut at = 0;
            // Text is most of a redraw, and the parser hands it on one character at a time. It gets only the
            // first of a stretch, to show that this is text, and the last, which a sequence may repeat.
            for stretch in scanner::long_texts(bytes) {
                parser.advance(emulator, &bytes[at..stretch.start]);
                emulator.has_printed = false;
                at = stretch.start + 1;
                parser.advance(emulator, &bytes[stretch.start..at]);
                if emulator.has_printed {
                    at += emulator.print_plain(&bytes[at..stretch.end - 1]);
                }
            }
            parser.advance(emulator, &bytes[at..]);
        });
    }

    /// A bug in the emulator may cost the screen, but never the agent.
    fn guarded(&mut self, change: impl FnOnce(&mut Self)) {
        let size = self.emulator.size();
        let outcome = catch_unwind(AssertUnwindSafe(|| change(self)));
        debug_assert!(outcome.is_ok(), "the emulator panicked");
        if outcome.is_err() {
            *self = Self::new(size);
        }
    }

    fn thin(&self, backlog: &mut Backlog) {
        if self.emulator.scrolls_whole_screen() {
            // A screenful to reach the bottom row, and then enough to push out all that came before.
            backlog.keep_last_lines(SCROLLBACK_LINES + 2 * usize::from(self.emulator.size().rows));
        }
    }

    fn catch_up(&mut self, backlog: &mut Backlog) {
        self.thin(backlog);
        backlog.drain(|bytes| self.parse(bytes));
    }
}

/// Nobody looks at this screen while it is drawn, so synchronized updates are applied as they come.
#[derive(Default)]
struct Unsynchronized;

impl Timeout for Unsynchronized {
    fn set_timeout(&mut self, _: std::time::Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}
