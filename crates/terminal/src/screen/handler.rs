//! Passes parsed sequences to Alacritty's terminal. Where that and xterm.js disagree, it follows xterm.js,
//! so that a viewer who attaches late sees what one who stayed sees.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorStyle, Handler, Hyperlink, LineClearMode, Mode, NamedPrivateMode,
    PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};

use super::emulator::{Emulator, default_tab_stops};

// Bounds on what a program can make the holder remember.
const MAX_TITLE_CHARS: usize = 512;
const MAX_SAVED_TITLES: usize = 10;
const MAX_LINK_BYTES: usize = 2048;
const MAX_COMBINING_MARKS: usize = 16;

const ALTERNATE_SCREEN: PrivateMode = PrivateMode::Named(NamedPrivateMode::SwapScreenAndSetRestoreCursor);

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(fn $name(&mut self, $($argument: $type),*) {
            self.term.$name($($argument),*);
        })*
    };
}

impl Handler for Emulator {
    pass_on! {
        goto(line: i32, column: usize);
        goto_line(line: i32);
        identify_terminal(intermediate: Option<char>);
        move_forward(columns: usize);
        move_backward(columns: usize);
        backspace();
        carriage_return();
        scroll_down(lines: usize);
        save_cursor_position();
        terminal_attribute(attribute: Attr);
        set_mode(mode: Mode);
        unset_mode(mode: Mode);
        report_mode(mode: Mode);
        report_private_mode(mode: PrivateMode);
        set_keypad_application_mode();
        unset_keypad_application_mode();
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        set_color(index: usize, color: Rgb);
        reset_color(index: usize);
        decaln();
        text_area_size_chars();
    }

    fn input(&mut self, character: char) {
        if character < '\u{300}' || !self.is_overloaded_by(character) {
            self.term.input(character);
        }
    }

    fn linefeed(&mut self) {
        let scrolls = self.row() + 1 == self.region.end;
        self.term.newline();
        self.cancel_wrap();
        if !scrolls {
            self.unwrap_row(self.row() - 1);
        }
    }

    fn reverse_index(&mut self) {
        self.cancel_wrap();
        self.term.reverse_index();
    }

    fn restore_cursor_position(&mut self) {
        self.term.restore_cursor_position();
        self.cancel_wrap();
    }

    fn goto_col(&mut self, column: usize) {
        self.place(self.row(), column);
    }

    fn move_up(&mut self, lines: usize) {
        let top = if self.row() >= self.region.start { self.region.start } else { 0 };
        self.place((self.row() - lines as i32).max(top), self.column());
    }

    fn move_down(&mut self, lines: usize) {
        let end = if self.row() < self.region.end { self.region.end } else { self.size().rows.into() };
        self.place((self.row() + lines as i32).min(end - 1), self.column());
    }

    fn move_up_and_cr(&mut self, lines: usize) {
        self.move_up(lines);
        self.carriage_return();
    }

    fn move_down_and_cr(&mut self, lines: usize) {
        self.move_down(lines);
        self.carriage_return();
    }

    fn put_tab(&mut self, count: u16) {
        self.move_forward_tabs(count);
    }

    fn move_forward_tabs(&mut self, count: u16) {
        self.term.move_forward_tabs(count);
    }

    fn move_backward_tabs(&mut self, count: u16) {
        if !self.wrap_is_pending() {
            let mut stops = (0..self.column()).rev().filter(|&column| self.tab_stops[column]);
            let column = stops.nth(usize::from(count).saturating_sub(1)).unwrap_or(0);
            self.goto_col(column);
        }
    }

    fn set_horizontal_tabstop(&mut self) {
        let column = self.column();
        self.tab_stops[column] = true;
        self.term.set_horizontal_tabstop();
    }

    fn clear_tabs(&mut self, mode: TabulationClearMode) {
        let column = self.column();
        match mode {
            TabulationClearMode::Current => self.tab_stops[column] = false,
            TabulationClearMode::All => self.tab_stops.fill(false),
        }
        self.term.clear_tabs(mode);
    }

    fn scroll_up(&mut self, lines: usize) {
        self.remove_rows(self.region.start, lines);
    }

    fn insert_blank_lines(&mut self, lines: usize) {
        self.cancel_wrap();
        if self.region.contains(&self.row()) {
            self.term.insert_blank_lines(lines);
            self.carriage_return();
        }
    }

    fn delete_lines(&mut self, lines: usize) {
        self.cancel_wrap();
        if self.region.contains(&self.row()) {
            self.remove_rows(self.row(), lines);
            self.carriage_return();
        }
    }

    fn insert_blank(&mut self, count: usize) {
        self.edit_row(|this| this.term.insert_blank(count));
    }

    fn erase_chars(&mut self, count: usize) {
        self.edit_row(|this| this.term.erase_chars(count));
    }

    fn delete_chars(&mut self, count: usize) {
        let count = count.min(self.term.columns() - self.column());
        self.edit_row(|this| this.term.delete_chars(count));
    }

    fn clear_line(&mut self, mode: LineClearMode) {
        let is_whole = match mode {
            LineClearMode::Right => self.column() == 0,
            LineClearMode::Left => false,
            LineClearMode::All => true,
        };
        if is_whole {
            self.unwrap_row(self.row() - 1);
        }
        self.term.clear_line(mode);
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        let row = Line(self.row());
        match mode {
            // Alacritty would push the screen into the scrollback, once for every redraw.
            ClearMode::All => {
                self.term.grid_mut().reset_region(..);
                self.unwrap_row(-1);
            }
            ClearMode::Above => {
                if row > 0 {
                    self.term.grid_mut().reset_region(..row);
                }
                self.term.clear_line(LineClearMode::Left);
                self.unwrap_row(-1);
            }
            ClearMode::Below => {
                self.clear_line(LineClearMode::Right);
                self.unwrap_row(row.0);
                if row < self.term.bottommost_line() {
                    self.term.grid_mut().reset_region(row + 1..);
                }
            }
            ClearMode::Saved => self.term.clear_screen(mode),
        }
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        let rows = self.term.screen_lines();
        let bottom = bottom.map_or(rows, |bottom| bottom.min(rows));
        if top < bottom {
            self.region = top as i32 - 1..bottom as i32;
            self.term.set_scrolling_region(top, Some(bottom));
        }
    }

    fn set_active_charset(&mut self, index: CharsetIndex) {
        self.charset = index;
        self.term.set_active_charset(index);
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        match mode {
            PrivateMode::Unknown(47 | 1047) => self.term.set_private_mode(ALTERNATE_SCREEN),
            PrivateMode::Unknown(1048) => self.save_cursor_position(),
            PrivateMode::Unknown(66) => self.set_keypad_application_mode(),
            PrivateMode::Named(NamedPrivateMode::ColumnMode) => {}
            _ => self.term.set_private_mode(mode),
        }
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        use NamedPrivateMode::{
            ColumnMode, Origin, ReportAllMouseMotion, ReportCellMouseMotion, ReportMouseClicks,
        };
        match mode {
            PrivateMode::Unknown(47 | 1047) => {
                let cursor = self.term.grid().cursor.clone();
                self.term.unset_private_mode(ALTERNATE_SCREEN);
                self.term.grid_mut().cursor = cursor;
            }
            ALTERNATE_SCREEN => {
                self.term.unset_private_mode(mode);
                self.restore_cursor_position();
            }
            PrivateMode::Unknown(1048) => self.restore_cursor_position(),
            PrivateMode::Unknown(66) => self.unset_keypad_application_mode(),
            PrivateMode::Named(ColumnMode) => {}
            PrivateMode::Named(Origin) => {
                self.term.unset_private_mode(mode);
                self.goto(0, 0);
            }
            PrivateMode::Named(ReportMouseClicks | ReportCellMouseMotion | ReportAllMouseMotion) => {
                for mode in [ReportMouseClicks, ReportCellMouseMotion, ReportAllMouseMotion] {
                    self.term.unset_private_mode(mode.into());
                }
            }
            _ => self.term.unset_private_mode(mode),
        }
    }

    fn reset_state(&mut self) {
        self.term.reset_state();
        self.region = 0..self.size().rows.into();
        self.tab_stops = default_tab_stops(0..self.term.columns()).collect();
        self.charset = CharsetIndex::G0;
        self.cursor_style = None;
    }

    fn set_cursor_style(&mut self, style: Option<CursorStyle>) {
        self.cursor_style = style;
    }

    fn set_hyperlink(&mut self, link: Option<Hyperlink>) {
        let fits =
            |link: &Hyperlink| link.uri.len() + link.id.as_ref().map_or(0, String::len) <= MAX_LINK_BYTES;
        self.term.set_hyperlink(link.filter(fits));
    }

    fn set_title(&mut self, title: Option<String>) {
        let title = title.unwrap_or_default();
        let title: String = title.chars().filter(|c| !c.is_control()).take(MAX_TITLE_CHARS).collect();
        self.retitled |= title != self.title;
        self.title = title;
    }

    fn push_title(&mut self) {
        if self.saved_titles.len() == MAX_SAVED_TITLES {
            self.saved_titles.remove(0);
        }
        self.saved_titles.push(self.title.clone());
    }

    fn pop_title(&mut self) {
        if let Some(title) = self.saved_titles.pop() {
            self.set_title(Some(title));
        }
    }

    fn device_status(&mut self, request: usize) {
        match request {
            6 => {
                self.replies.push(&format!("\x1b[{};{}R", self.row() - self.origin() + 1, self.column() + 1))
            }
            _ => self.term.device_status(request),
        }
    }

    fn dynamic_color_sequence(&mut self, prefix: String, index: usize, terminator: &str) {
        let Rgb { r, g, b } = self.color(index);
        self.replies
            .push(&format!("\x1b]{prefix};rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}{terminator}"));
    }

    fn text_area_size_pixels(&mut self) {
        // Viewers differ, so this is a common cell size.
        let size = self.size();
        self.replies.push(&format!("\x1b[4;{};{}t", size.rows * 16, size.cols * 8));
    }
}

impl Emulator {
    fn row(&self) -> i32 {
        self.term.grid().cursor.point.line.0
    }

    fn column(&self) -> usize {
        self.term.grid().cursor.point.column.0
    }

    /// The row that cursor addresses count from.
    pub(super) fn origin(&self) -> i32 {
        if self.term.mode().contains(TermMode::ORIGIN) { self.region.start } else { 0 }
    }

    fn place(&mut self, row: i32, column: usize) {
        self.term.goto(row - self.origin(), column);
    }

    fn wrap_is_pending(&self) -> bool {
        self.term.grid().cursor.input_needs_wrap
    }

    fn cancel_wrap(&mut self) {
        self.term.grid_mut().cursor.input_needs_wrap = false;
    }

    /// Marks a row as not running on into the next.
    fn unwrap_row(&mut self, row: i32) {
        if row >= self.term.topmost_line().0 {
            let last = self.term.last_column();
            self.term.grid_mut()[Line(row)][last].flags.remove(Flags::WRAPLINE);
        }
    }

    /// Shifts or erases cells of the cursor's row. Whether it wraps is a flag of its last cell, and stays there.
    fn edit_row(&mut self, edit: impl FnOnce(&mut Self)) {
        self.cancel_wrap();
        let (row, last) = (Line(self.row()), self.term.last_column());
        let wraps = self.term.grid()[row][last].flags.contains(Flags::WRAPLINE);
        self.unwrap_row(row.0);
        edit(self);
        self.term.grid_mut()[row][last].flags.set(Flags::WRAPLINE, wraps);
    }

    /// Scrolls the region up from `top`. Unlike a line feed, it adds nothing to the scrollback.
    fn remove_rows(&mut self, top: i32, count: usize) {
        let end = self.region.end;
        let count = count.min((end - top) as usize) as i32;
        let grid = self.term.grid_mut();
        for row in top..end - count {
            // Rows cannot be borrowed two at a time, so each travels through a spare.
            let mut spare = alacritty_terminal::grid::Row::default();
            std::mem::swap(&mut spare, &mut grid[Line(row + count)]);
            std::mem::swap(&mut spare, &mut grid[Line(row)]);
            grid[Line(row + count)] = spare;
        }
        grid.reset_region(Line(end - count)..Line(end));
    }

    /// Whether `character` is one more combining mark on a cell that has too many.
    fn is_overloaded_by(&self, character: char) -> bool {
        let row = &self.term.grid()[Line(self.row())];
        let near = Column(self.column().saturating_sub(2))..Column(self.column() + 1);
        row[near].iter().filter_map(|cell| cell.zerowidth()).any(|marks| marks.len() >= MAX_COMBINING_MARKS)
            && unicode_width::UnicodeWidthChar::width(character) == Some(0)
    }
}
