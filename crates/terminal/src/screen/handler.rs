//! Passes parsed sequences to Alacritty's terminal. Where that and xterm.js disagree, it follows xterm.js,
//! so that a viewer who attaches late sees what one who stayed sees.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorStyle, Handler, Hyperlink, LineClearMode, Mode, NamedPrivateMode,
    PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};

use super::emulator::{Emulator, Layout};

// Bounds on what a program can make the holder remember.
const MAX_TITLE_CHARS: usize = 512;
const MAX_SAVED_TITLES: usize = 10;
const MAX_LINK_BYTES: usize = 2048;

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
        identify_terminal(intermediate: Option<char>);
        move_forward(columns: usize);
        move_backward(columns: usize);
        backspace();
        carriage_return();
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
        self.has_printed = true;
        self.print(character);
    }

    fn linefeed(&mut self) {
        if self.term.mode().contains(TermMode::LINE_FEED_NEW_LINE) {
            self.carriage_return();
        }
        self.next_row(false);
    }

    fn reverse_index(&mut self) {
        self.cancel_wrap();
        if self.row() == self.layout.region.start {
            self.insert_rows(self.row(), 1);
        } else {
            self.place((self.row() - 1).max(0), self.column());
        }
    }

    fn restore_cursor_position(&mut self) {
        self.term.restore_cursor_position();
        self.confine_cursor();
    }

    fn goto(&mut self, line: i32, column: usize) {
        let rows = self.addressable_rows();
        self.place((rows.start + line).min(rows.end - 1), column);
    }

    fn goto_line(&mut self, line: i32) {
        self.goto(line, self.column());
    }

    fn goto_col(&mut self, column: usize) {
        self.place(self.row(), column);
    }

    fn move_up(&mut self, lines: usize) {
        let top = if self.row() >= self.layout.region.start { self.layout.region.start } else { 0 };
        self.place((self.row() - lines as i32).max(top), self.column());
    }

    fn move_down(&mut self, lines: usize) {
        let end = if self.row() < self.layout.region.end {
            self.layout.region.end
        } else {
            self.size().rows.into()
        };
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
        if !self.wrap_is_pending() {
            let last = self.term.columns() - 1;
            let mut stops = (self.column() + 1..last).filter(|&column| self.layout.tab_stops[column]);
            let column = stops.nth(usize::from(count).saturating_sub(1)).unwrap_or(last);
            self.goto_col(column);
        }
    }

    fn move_backward_tabs(&mut self, count: u16) {
        if !self.wrap_is_pending() {
            let mut stops = (0..self.column()).rev().filter(|&column| self.layout.tab_stops[column]);
            let column = stops.nth(usize::from(count).saturating_sub(1)).unwrap_or(0);
            self.goto_col(column);
        }
    }

    fn set_horizontal_tabstop(&mut self) {
        let column = self.column();
        self.layout.tab_stops[column] = true;
    }

    fn clear_tabs(&mut self, mode: TabulationClearMode) {
        let column = self.column();
        match mode {
            TabulationClearMode::Current => self.layout.tab_stops[column] = false,
            TabulationClearMode::All => self.layout.tab_stops.fill(false),
        }
    }

    fn scroll_up(&mut self, lines: usize) {
        self.remove_rows(self.layout.region.start, lines);
    }

    fn scroll_down(&mut self, lines: usize) {
        let pen = std::mem::take(&mut self.term.grid_mut().cursor.template);
        self.insert_rows(self.layout.region.start, lines);
        self.term.grid_mut().cursor.template = pen;
    }

    fn insert_blank_lines(&mut self, lines: usize) {
        self.cancel_wrap();
        if self.layout.region.contains(&self.row()) {
            self.insert_rows(self.row(), lines);
            self.carriage_return();
        }
    }

    fn delete_lines(&mut self, lines: usize) {
        self.cancel_wrap();
        if self.layout.region.contains(&self.row()) {
            self.remove_rows(self.row(), lines);
            self.carriage_return();
        }
    }

    fn insert_blank(&mut self, count: usize) {
        self.cancel_wrap();
        self.split_wide(
            [self.column(), self.term.columns().saturating_sub(count).max(self.column())],
            self.erased_cell(),
        );
        self.edit_row(|term| term.insert_blank(count));
    }

    fn erase_chars(&mut self, count: usize) {
        self.cancel_wrap();
        self.split_wide([self.column(), self.column() + count], self.erased_cell());
        self.edit_row(|term| term.erase_chars(count));
    }

    fn delete_chars(&mut self, count: usize) {
        let count = count.min(self.term.columns() - self.column());
        self.cancel_wrap();
        self.split_wide([self.column(), self.column() + count], self.erased_cell());
        self.edit_row(|term| term.delete_chars(count));
    }

    fn clear_line(&mut self, mode: LineClearMode) {
        let is_whole = match mode {
            LineClearMode::Right => self.column() == 0,
            LineClearMode::Left => false,
            LineClearMode::All => true,
        };
        if is_whole {
            self.set_wraps(self.row() - 1, false);
        }
        let edge = self.column() + usize::from(self.wrap_is_pending() || matches!(mode, LineClearMode::Left));
        self.split_wide([edge], self.erased_cell());
        self.edit_row(|term| term.clear_line(mode));
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        let row = Line(self.row());
        match mode {
            // Alacritty would push the screen into the scrollback, once for every redraw.
            ClearMode::All => {
                self.term.grid_mut().reset_region(..);
                self.set_wraps(-1, false);
            }
            ClearMode::Above => {
                if row > 0 {
                    self.term.grid_mut().reset_region(..row);
                }
                self.clear_line(LineClearMode::Left);
                if self.column() + 1 == self.term.columns() {
                    self.set_wraps(row.0, false);
                }
                self.set_wraps(-1, false);
            }
            ClearMode::Below => {
                self.clear_line(LineClearMode::Right);
                self.set_wraps(row.0, false);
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
            self.layout.region = top as i32 - 1..bottom as i32;
            self.goto(0, 0);
        }
    }

    fn set_active_charset(&mut self, index: CharsetIndex) {
        self.charset = index;
        self.term.set_active_charset(index);
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        match mode {
            PrivateMode::Unknown(47 | 1047) => self.enter_alternate_screen(),
            ALTERNATE_SCREEN => {
                self.save_cursor_position();
                self.enter_alternate_screen();
            }
            PrivateMode::Named(NamedPrivateMode::Origin) => {
                self.term.set_private_mode(mode);
                self.goto(0, 0);
            }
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
                self.leave_alternate_screen();
                self.term.grid_mut().cursor = cursor;
                if !self.addressable_rows().contains(&self.row()) {
                    self.confine_cursor();
                }
            }
            // The primary screen has kept its cursor, which unlike the saved one follows a reflow.
            ALTERNATE_SCREEN if self.primary_layout.is_some() => {
                self.leave_alternate_screen();
                self.confine_cursor();
            }
            ALTERNATE_SCREEN | PrivateMode::Unknown(1048) => self.restore_cursor_position(),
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
        self.layout = Layout::new(self.size());
        self.primary_layout = None;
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
            6 => self.replies.push(&format!(
                "\x1b[{};{}R",
                self.row() - self.addressable_rows().start + 1,
                self.column() + 1
            )),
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
