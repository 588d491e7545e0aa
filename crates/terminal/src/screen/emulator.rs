//! Alacritty's terminal, with the state that it keeps private tracked beside it.

use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::cell::Cell;
use alacritty_terminal::term::{Config, Osc52};
use alacritty_terminal::vte::ansi::{CharsetIndex, CursorStyle, NamedColor, Rgb};
use alacritty_terminal::{Grid, Term};

use super::{Fed, SCROLLBACK_LINES};
use crate::Size;

const TAB_WIDTH: usize = 8;

/// Collects what the terminal wants to type into its program.
#[derive(Clone, Default)]
pub(super) struct Replies(Arc<Mutex<Vec<u8>>>);

impl Replies {
    pub(super) fn push(&self, reply: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(reply.as_bytes());
    }
}

impl EventListener for Replies {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(reply) = event {
            self.push(&reply);
        }
    }
}

/// What each of the two screens has for itself, besides its grid.
#[derive(Clone, Default)]
pub(super) struct Layout {
    /// The rows that scroll.
    pub(super) region: Range<i32>,
    pub(super) tab_stops: Vec<bool>,
}

impl Layout {
    pub(super) fn new(size: Size) -> Self {
        let mut layout = Self::default();
        layout.resize(size);
        layout
    }

    fn resize(&mut self, size: Size) {
        self.region = 0..size.rows.into();
        self.tab_stops.truncate(size.columns());
        self.tab_stops.extend((self.tab_stops.len()..size.columns()).map(|column| column % TAB_WIDTH == 0));
    }
}

pub(super) struct Emulator {
    pub(super) term: Term<Replies>,
    pub(super) replies: Replies,
    pub(super) title: String,
    pub(super) saved_titles: Vec<String>,
    pub(super) retitled: bool,
    /// Set by each character, which shows that the parser is outside any sequence.
    pub(super) has_printed: bool,
    pub(super) layout: Layout,
    /// The primary screen's, while the alternate one is shown.
    pub(super) primary_layout: Option<Layout>,
    pub(super) charset: CharsetIndex,
    /// `None` leaves it to the viewer.
    pub(super) cursor_style: Option<CursorStyle>,
}

impl Emulator {
    pub(super) fn new(size: Size) -> Self {
        let config =
            Config { scrolling_history: SCROLLBACK_LINES, osc52: Osc52::Disabled, ..Config::default() };
        let replies = Replies::default();
        Self {
            term: Term::new(config, &size, replies.clone()),
            replies,
            title: String::new(),
            saved_titles: Vec::new(),
            retitled: false,
            has_printed: false,
            layout: Layout::new(size),
            primary_layout: None,
            charset: CharsetIndex::G0,
            cursor_style: None,
        }
    }

    pub(super) fn size(&self) -> Size {
        Size { cols: self.term.columns() as u16, rows: self.term.screen_lines() as u16 }
    }

    pub(super) fn resize(&mut self, size: Size) {
        if size != self.size() {
            self.term.resize(size);
            // Growing by one row makes each grid allocate a thousand spare ones.
            self.term.grid_mut().truncate();
            self.with_other_grid(Grid::truncate);
            self.layout.resize(size);
            self.primary_layout.iter_mut().for_each(|layout| layout.resize(size));
        }
    }

    /// Lends the screen that is not shown. Alacritty erases the alternate one on every switch to it.
    pub(super) fn with_other_grid(&mut self, visit: impl FnOnce(&mut Grid<Cell>)) {
        let term = &mut self.term;
        let alternate = self.primary_layout.is_some().then(|| term.grid().clone());
        let saved_cursor = term.grid().saved_cursor.clone();
        term.swap_alt();
        visit(term.grid_mut());
        term.swap_alt();
        match alternate {
            Some(alternate) => *term.grid_mut() = alternate,
            None => term.grid_mut().saved_cursor = saved_cursor,
        }
    }

    pub(super) fn enter_alternate_screen(&mut self) {
        if self.primary_layout.is_none() {
            let fresh = Layout::new(self.size());
            self.primary_layout = Some(mem::replace(&mut self.layout, fresh));
            self.term.swap_alt();
        }
    }

    pub(super) fn leave_alternate_screen(&mut self) {
        if let Some(layout) = self.primary_layout.take() {
            self.layout = layout;
            self.term.swap_alt();
        }
    }

    pub(super) fn scrolls_whole_screen(&self) -> bool {
        self.layout.region == (0..self.size().rows.into())
    }

    pub(super) fn take_news(&mut self) -> Fed {
        let replies = mem::take(&mut *self.replies.0.lock().unwrap_or_else(PoisonError::into_inner));
        Fed { replies, retitled: mem::take(&mut self.retitled) }
    }

    /// A palette entry as the program set it, or else as in xterm on a dark background.
    pub(super) fn color(&self, index: usize) -> Rgb {
        const BASIC: [u32; 16] = [
            0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
            0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
        ];
        let level = |step: usize| if step == 0 { 0 } else { 55 + 40 * step as u32 };
        let [_, r, g, b] = u32::to_be_bytes(match index {
            0..16 => BASIC[index],
            16..232 => {
                level((index - 16) / 36) << 16 | level((index - 16) / 6 % 6) << 8 | level((index - 16) % 6)
            }
            232..256 => (8 + 10 * (index as u32 - 232)) * 0x010101,
            _ if index == NamedColor::Background as usize => BASIC[0],
            _ => BASIC[7],
        });
        self.term.colors()[index].unwrap_or(Rgb { r, g, b })
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.cols.into()
    }
}
