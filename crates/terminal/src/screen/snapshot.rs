//! Writes an emulator's whole state as escape sequences.

use alacritty_terminal::Grid;
use alacritty_terminal::grid::{Cursor, Dimensions};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Cell;
use alacritty_terminal::vte::ansi::{CharsetIndex, CursorShape, NamedColor, Rgb, StandardCharset};

use super::emulator::{Emulator, Layout};
use super::pen::{Pen, Style};
use super::rows;
use crate::Size;

/// How every snapshot starts: a full reset, which also clears the scrollback. xterm.js keeps the cursor
/// hidden across one, so it is shown again.
pub const RESET: &str = "\x1bc\x1b[3J\x1b[?25h";

/// Modes that are off after a reset, and what turns each on.
const MODES: [(TermMode, &str); 11] = [
    (TermMode::APP_CURSOR, "\x1b[?1h"),
    (TermMode::APP_KEYPAD, "\x1b="),
    (TermMode::MOUSE_REPORT_CLICK, "\x1b[?1000h"),
    (TermMode::MOUSE_DRAG, "\x1b[?1002h"),
    (TermMode::MOUSE_MOTION, "\x1b[?1003h"),
    (TermMode::FOCUS_IN_OUT, "\x1b[?1004h"),
    (TermMode::UTF8_MOUSE, "\x1b[?1005h"),
    (TermMode::SGR_MOUSE, "\x1b[?1006h"),
    (TermMode::BRACKETED_PASTE, "\x1b[?2004h"),
    (TermMode::INSERT, "\x1b[4h"),
    (TermMode::LINE_FEED_NEW_LINE, "\x1b[20h"),
];

const CHARSETS: [(CharsetIndex, char); 4] =
    [(CharsetIndex::G0, '('), (CharsetIndex::G1, ')'), (CharsetIndex::G2, '*'), (CharsetIndex::G3, '+')];

pub(super) fn write(emulator: &mut Emulator) -> Vec<u8> {
    let mut pen = Pen::new();
    pen.put(RESET);
    if let Some(primary_layout) = emulator.primary_layout.clone() {
        with_primary(emulator, |primary| {
            draw(&mut pen, primary, &primary_layout);
            // Switching screens saves the cursor, as it did for the program.
            save_cursor(&mut pen, &primary.cursor, "\x1b[?1049h");
        });
        pen.put("\x1b[2J\x1b[H");
    }
    let grid = emulator.term.grid();
    draw(&mut pen, grid, &emulator.layout);
    if grid.saved_cursor != Cursor::default() {
        save_cursor(&mut pen, &grid.saved_cursor, "\x1b7");
    }
    cursor(&mut pen, emulator);
    modes(&mut pen, emulator);
    palette(&mut pen, emulator);
    for title in &emulator.saved_titles {
        pen.put(format_args!("\x1b]2;{title}\x07\x1b[22t"));
    }
    if !(emulator.title.is_empty() && emulator.saved_titles.is_empty()) {
        pen.put(format_args!("\x1b]2;{}\x07", emulator.title));
    }
    pen.out.into_bytes()
}

/// Only the lines of the primary screen and its scrollback, with no cursor and no modes.
pub(super) fn primary_lines(emulator: &mut Emulator) -> Vec<u8> {
    let mut pen = Pen::new();
    with_primary(emulator, |grid| {
        if let Some(last) = rows::last_used(grid) {
            rows::draw(&mut pen, grid, last);
        }
    });
    pen.out.into_bytes()
}

fn with_primary(emulator: &mut Emulator, read: impl FnOnce(&Grid<Cell>)) {
    match emulator.primary_layout {
        Some(_) => emulator.with_other_grid(|grid| read(grid)),
        None => read(emulator.term.grid()),
    }
}

fn draw(pen: &mut Pen, grid: &Grid<Cell>, layout: &Layout) {
    rows::draw(pen, grid, grid.bottommost_line().0);
    let usual = Layout::new(Size { cols: grid.columns() as u16, rows: grid.screen_lines() as u16 });
    if layout.tab_stops != usual.tab_stops {
        pen.put("\x1b[3g");
        for (column, _) in layout.tab_stops.iter().enumerate().filter(|(_, is_stop)| **is_stop) {
            pen.put(format_args!("\x1b[{}G\x1bH", column + 1));
        }
    }
    if layout.region != usual.region {
        pen.put(format_args!("\x1b[{};{}r", layout.region.start + 1, layout.region.end));
    }
}

/// Takes on a cursor's place and pen, sends `save`, and goes back to a plain pen.
fn save_cursor(pen: &mut Pen, saved: &Cursor<Cell>, save: &str) {
    move_to(pen, saved, 0);
    pen.set(Style::of(&saved.template));
    line_drawing(pen, saved, '0');
    pen.put(save);
    line_drawing(pen, saved, 'B');
    pen.set(Style::PLAIN);
}

fn cursor(pen: &mut Pen, emulator: &Emulator) {
    // This moves the cursor, so it comes first.
    if emulator.term.mode().contains(TermMode::ORIGIN) {
        pen.put("\x1b[?6h");
    }
    let grid = emulator.term.grid();
    move_to(pen, &grid.cursor, emulator.addressable_rows().start);
    if grid.cursor.input_needs_wrap {
        rows::redraw_end(pen, grid, grid.cursor.point.line.0);
    }
    pen.set(Style::of(&grid.cursor.template));
    line_drawing(pen, &grid.cursor, '0');
    if emulator.charset == CharsetIndex::G1 {
        pen.put('\x0e');
    }
    if let Some(style) = emulator.cursor_style {
        let steady = match style.shape {
            CursorShape::Underline => 4,
            CursorShape::Beam => 6,
            _ => 2,
        };
        pen.put(format_args!("\x1b[{} q", steady - u8::from(style.blinking)));
    }
}

fn move_to(pen: &mut Pen, cursor: &Cursor<Cell>, origin: i32) {
    let row = (cursor.point.line.0 - origin).max(0);
    pen.put(format_args!("\x1b[{};{}H", row + 1, cursor.point.column.0 + 1));
}

/// Gives `charset` to each slot in which the cursor has line drawing.
fn line_drawing(pen: &mut Pen, cursor: &Cursor<Cell>, charset: char) {
    for (index, slot) in CHARSETS {
        if cursor.charsets[index] != StandardCharset::Ascii {
            pen.put(format_args!("\x1b{slot}{charset}"));
        }
    }
}

fn modes(pen: &mut Pen, emulator: &Emulator) {
    let mode = emulator.term.mode();
    for (_, sequence) in MODES.iter().filter(|(flag, _)| mode.contains(*flag)) {
        pen.put(sequence);
    }
    if !mode.contains(TermMode::LINE_WRAP) {
        pen.put("\x1b[?7l");
    }
    if !mode.contains(TermMode::SHOW_CURSOR) {
        pen.put("\x1b[?25l");
    }
}

fn palette(pen: &mut Pen, emulator: &Emulator) {
    let special = NamedColor::Foreground as usize;
    for index in 0..=NamedColor::Cursor as usize {
        if let Some(Rgb { r, g, b }) = emulator.term.colors()[index] {
            let slot =
                if index < special { format!("4;{index}") } else { (10 + index - special).to_string() };
            pen.put(format_args!("\x1b]{slot};rgb:{r:02x}/{g:02x}/{b:02x}\x07"));
        }
    }
}
