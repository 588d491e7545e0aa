//! A grid's rows, as text or as the bytes that draw them.

use alacritty_terminal::Grid;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::cell::{Cell, Flags};

use super::pen::{Pen, Style};

pub(super) fn text(grid: &Grid<Cell>, with_scrollback: bool) -> String {
    let first = if with_scrollback { grid.topmost_line().0 } else { 0 };
    let mut text = String::new();
    for line in first..=grid.bottommost_line().0 {
        let cells = cells(grid, line);
        for column in 0..printed_width(grid, line) {
            push_glyph(&mut text, cells, column);
        }
        if !wraps(grid, line) {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
    }
    text.truncate(text.trim_end().len());
    text
}

/// Draws the scrollback and the rows up to `last`, starting on an empty screen. Wrapped rows are written
/// through the margin, so that the viewer can reflow them.
pub(super) fn draw(pen: &mut Pen, grid: &Grid<Cell>, last: i32) {
    let mut continues = false;
    for line in grid.topmost_line().0..=last {
        let cells = cells(grid, line);
        let runs_on = wraps(grid, line) && line < last;
        let printed = match runs_on {
            true => printed_width(grid, line),
            // A row is only wrapped into by printing on it.
            false => {
                cells.iter().rposition(|cell| !is_erased(cell)).map_or(continues.into(), |last| last + 1)
            }
        };
        (0..printed).for_each(|column| draw_cell(pen, cells, column));
        if !runs_on {
            // Wrapping into a new row fills it with the pen's background.
            draw_erased(pen, cells, printed, continues);
            if line < last {
                pen.set(Style::PLAIN);
                pen.put("\r\n");
            }
        }
        continues = runs_on;
    }
    pen.set(Style::PLAIN);
}

/// The last row that has anything on it.
pub(super) fn last_used(grid: &Grid<Cell>) -> Option<i32> {
    (grid.topmost_line().0..=grid.bottommost_line().0).rfind(|&line| !cells(grid, line).iter().all(is_erased))
}

/// Prints the last character of a row again, which leaves the cursor waiting to wrap.
pub(super) fn redraw_end(pen: &mut Pen, grid: &Grid<Cell>, line: i32) {
    let cells = cells(grid, line);
    let column = cells.len() - if is_wide(cells, cells.len() - 2) { 2 } else { 1 };
    pen.put(format_args!("\x1b[{}G", column + 1));
    draw_cell(pen, cells, column);
}

fn draw_cell(pen: &mut Pen, cells: &[Cell], column: usize) {
    if !is_covered(cells, column) {
        pen.set(Style::of(&cells[column]));
        push_glyph(&mut pen.out, cells, column);
    }
}

/// Colours the blank end of a row by erasing, since spaces would count as text in a reflow.
fn draw_erased(pen: &mut Pen, cells: &[Cell], from: usize, even_plain: bool) {
    let mut column = from;
    for run in cells[from..].chunk_by(|left, right| left.bg == right.bg) {
        let style = Style::of(&run[0]).erased();
        if even_plain || style != Style::PLAIN {
            pen.set(style);
            pen.put(format_args!("\x1b[{}G\x1b[{}X", column + 1, run.len()));
        }
        column += run.len();
    }
}

fn push_glyph(out: &mut String, cells: &[Cell], column: usize) {
    let cell = &cells[column];
    if is_covered(cells, column) {
        return;
    }
    // Erasing or shifting can leave half of a wide character, which shows as a blank.
    if cell.flags.contains(Flags::WIDE_CHAR) && !is_wide(cells, column) {
        return out.push(' ');
    }
    out.push(cell.c);
    out.extend(cell.zerowidth().unwrap_or_default());
}

fn cells(grid: &Grid<Cell>, line: i32) -> &[Cell] {
    &grid[Line(line)][..]
}

fn wraps(grid: &Grid<Cell>, line: i32) -> bool {
    grid[Line(line)][grid.last_column()].flags.contains(Flags::WRAPLINE)
}

/// The width of a row, less the gap that a wide character left when it did not fit.
fn printed_width(grid: &Grid<Cell>, line: i32) -> usize {
    let has_gap = grid[Line(line)][grid.last_column()].flags.contains(Flags::LEADING_WIDE_CHAR_SPACER)
        && line < grid.bottommost_line().0
        && is_wide(cells(grid, line + 1), 0);
    grid.columns() - usize::from(has_gap)
}

fn is_wide(cells: &[Cell], column: usize) -> bool {
    cells[column].flags.contains(Flags::WIDE_CHAR)
        && cells.get(column + 1).is_some_and(|next| next.flags.contains(Flags::WIDE_CHAR_SPACER))
}

fn is_covered(cells: &[Cell], column: usize) -> bool {
    column > 0 && is_wide(cells, column - 1)
}

fn is_erased(cell: &Cell) -> bool {
    let style = Style::of(cell);
    cell.c == ' '
        && !cell.flags.contains(Flags::WIDE_CHAR_SPACER)
        && cell.zerowidth().is_none_or(<[char]>::is_empty)
        && style == style.erased()
}
