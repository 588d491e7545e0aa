//! Printing and moving rows the way xterm.js does.
//!
//! Reflow needs to know which rows run on into the next. xterm.js marks the second row of such a pair, and
//! Alacritty the last cell of the first, where an edit would move or erase the mark. These edits keep it.

use std::mem;
use std::ops::Range;

use alacritty_terminal::Term;
use alacritty_terminal::grid::{Dimensions, Row};
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{Handler, StandardCharset};
use unicode_width::UnicodeWidthChar;

use super::emulator::{Emulator, Replies};

const MAX_COMBINING_MARKS: usize = 16;

impl Emulator {
    pub(super) fn row(&self) -> i32 {
        self.term.grid().cursor.point.line.0
    }

    pub(super) fn column(&self) -> usize {
        self.term.grid().cursor.point.column.0
    }

    pub(super) fn addressable_rows(&self) -> Range<i32> {
        match self.term.mode().contains(TermMode::ORIGIN) {
            true => self.layout.region.clone(),
            false => 0..self.size().rows.into(),
        }
    }

    pub(super) fn place(&mut self, row: i32, column: usize) {
        self.term.goto(row, column);
    }

    /// In origin mode, a cursor that was kept from before must come back inside the region.
    pub(super) fn confine_cursor(&mut self) {
        let rows = self.addressable_rows();
        self.place(self.row().clamp(rows.start, rows.end - 1), self.column());
    }

    pub(super) fn wrap_is_pending(&self) -> bool {
        self.term.grid().cursor.input_needs_wrap
    }

    pub(super) fn cancel_wrap(&mut self) {
        self.term.grid_mut().cursor.input_needs_wrap = false;
    }

    #[inline]
    pub(super) fn print(&mut self, character: char) {
        let is_simple = character.is_ascii()
            && self.column() + 1 < self.term.columns()
            && !self.term.mode().contains(TermMode::INSERT)
            && !self
                .term
                .grid_mut()
                .cursor_cell()
                .flags
                .intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER);
        if is_simple {
            self.term.input(character);
        } else {
            self.print_with_care(character);
        }
    }

    /// Prints as much of some printable ASCII as needs no care, all at once, and says how much that was.
    pub(super) fn print_plain(&mut self, text: &[u8]) -> usize {
        let (row, start, last) = (Line(self.row()), self.column(), self.term.columns() - 1);
        let cursor = &self.term.grid().cursor;
        if self.term.mode().contains(TermMode::INSERT)
            || cursor.charsets[self.charset] != StandardCharset::Ascii
            || cursor.input_needs_wrap
        {
            return 0;
        }
        let (pen, grid, mut count) = (cursor.template.clone(), self.term.grid_mut(), 0);
        for (cell, &byte) in
            grid[row][Column(start)..Column(last.min(start + text.len()))].iter_mut().zip(text)
        {
            if cell.flags.intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER) {
                break;
            }
            *cell = Cell { c: byte.into(), ..pen.clone() };
            count += 1;
        }
        grid.cursor.point.column += count;
        count
    }

    fn print_with_care(&mut self, character: char) {
        let width = match character.width() {
            Some(0) if self.has_room_for_mark() => return self.term.input(character),
            Some(0) | None => return,
            Some(width) => width.min(2),
        };
        let fits = !self.wrap_is_pending() && self.column() + width <= self.term.columns();
        if !fits && self.term.mode().contains(TermMode::LINE_WRAP) {
            if !self.wrap_is_pending() {
                self.edit_row(|term| term.input(' '));
                self.term.grid_mut().cursor_cell().flags.insert(Flags::LEADING_WIDE_CHAR_SPACER);
            }
            self.next_row(true);
            self.term.carriage_return();
        }
        let is_inserted = self.term.mode().contains(TermMode::INSERT);
        let far_edge = if is_inserted { self.term.columns() - width } else { self.column() + width };
        self.split_wide([self.column(), far_edge], self.term.grid().cursor.template.clone());
        self.edit_row(|term| term.input(character));
    }

    /// Blanks each wide character in the cursor's row that an edit would cut in two at one of `edges`.
    pub(super) fn split_wide<const N: usize>(&mut self, edges: [usize; N], blank: Cell) {
        let (row, columns) = (Line(self.row()), self.term.columns());
        for edge in edges.into_iter().filter(|edge| (1..columns).contains(edge)) {
            if self.term.grid()[row][Column(edge)].flags.contains(Flags::WIDE_CHAR_SPACER) {
                self.edit_row(|term| {
                    term.grid_mut()[row][Column(edge - 1)..Column(edge + 1)].fill(blank.clone())
                });
            }
        }
    }

    pub(super) fn erased_cell(&self) -> Cell {
        self.term.grid().cursor.template.bg.into()
    }

    fn has_room_for_mark(&self) -> bool {
        let row = &self.term.grid()[Line(self.row())];
        let near = Column(self.column().saturating_sub(2))..Column(self.column() + 1);
        row[near].iter().filter_map(|cell| cell.zerowidth()).all(|marks| marks.len() < MAX_COMBINING_MARKS)
    }

    /// Goes down a row, scrolling at the end of the region. `continues` is whether text wraps into it.
    pub(super) fn next_row(&mut self, continues: bool) {
        self.cancel_wrap();
        let (row, top) = (self.row(), self.layout.region.start);
        if row + 1 == self.layout.region.end {
            if top == 0 {
                self.scroll_into_history();
            } else {
                self.remove_rows(top, 1);
            }
        } else if row < self.term.bottommost_line().0 {
            self.term.grid_mut().cursor.point.line += 1;
        } else if !continues {
            return;
        }
        self.set_wraps(self.row() - 1, continues);
    }

    fn scroll_into_history(&mut self) {
        let end = self.layout.region.end;
        let (last_wraps, history) = (self.wraps(end - 1), self.term.history_size());
        let grid = self.term.grid_mut();
        grid.scroll_up(&(Line(0)..Line(end)), 1);
        // The saved cursor stays with its text for as long as the scrollback grows.
        if grid.history_size() > history && grid.saved_cursor.point.line > 0 {
            grid.saved_cursor.point.line -= 1;
        }
        self.set_wraps(end - 1, last_wraps);
    }

    /// Changes cells of the cursor's row.
    pub(super) fn edit_row(&mut self, edit: impl FnOnce(&mut Term<Replies>)) {
        let row = self.row();
        let wraps = self.wraps(row);
        self.set_wraps(row, false);
        edit(&mut self.term);
        self.set_wraps(row, wraps);
    }

    /// Scrolls the region up from `top`. Unlike a line feed, it adds nothing to the scrollback.
    pub(super) fn remove_rows(&mut self, top: i32, count: usize) {
        let end = self.layout.region.end;
        let count = count.min((end - top) as usize) as i32;
        let (first_continues, last_wraps) = (self.wraps(top + count - 1), self.wraps(end - 1));
        (top..end - count).for_each(|row| self.swap_rows(row, row + count));
        self.term.grid_mut().reset_region(Line(end - count)..Line(end));
        self.set_wraps(top - 1, first_continues);
        self.set_wraps(end - count - 1, false);
        self.set_wraps(end - 1, last_wraps);
    }

    /// Scrolls the region down from `top`.
    pub(super) fn insert_rows(&mut self, top: i32, count: usize) {
        let end = self.layout.region.end;
        let count = count.min((end - top) as usize) as i32;
        let (first_continues, last_wraps) = (self.wraps(top - 1), self.wraps(end - 1));
        (top + count..end).rev().for_each(|row| self.swap_rows(row, row - count));
        self.term.grid_mut().reset_region(Line(top)..Line(top + count));
        self.set_wraps(top - 1, false);
        self.set_wraps(top + count - 1, first_continues);
        self.set_wraps(end - 1, last_wraps);
    }

    fn swap_rows(&mut self, first: i32, second: i32) {
        let grid = self.term.grid_mut();
        let mut spare: Row<_> = mem::take(&mut grid[Line(first)]);
        mem::swap(&mut spare, &mut grid[Line(second)]);
        grid[Line(first)] = spare;
    }

    fn wraps(&self, row: i32) -> bool {
        row >= self.term.topmost_line().0
            && self.term.grid()[Line(row)][self.term.last_column()].flags.contains(Flags::WRAPLINE)
    }

    pub(super) fn set_wraps(&mut self, row: i32, wraps: bool) {
        // Writing to a row's last cell makes all of it costly to clear, so only a change is written.
        if row >= self.term.topmost_line().0 && self.wraps(row) != wraps {
            let last = self.term.last_column();
            self.term.grid_mut()[Line(row)][last].flags.set(Flags::WRAPLINE, wraps);
        }
    }
}
