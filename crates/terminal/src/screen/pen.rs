//! Writes text and the escape sequences that style it.

use std::fmt::{self, Write};

use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::{Color, NamedColor, Rgb};

const ATTRIBUTES: [(Flags, &str); 11] = [
    (Flags::BOLD, "1"),
    (Flags::DIM, "2"),
    (Flags::ITALIC, "3"),
    (Flags::UNDERLINE, "4"),
    (Flags::DOUBLE_UNDERLINE, "4:2"),
    (Flags::UNDERCURL, "4:3"),
    (Flags::DOTTED_UNDERLINE, "4:4"),
    (Flags::DASHED_UNDERLINE, "4:5"),
    (Flags::INVERSE, "7"),
    (Flags::HIDDEN, "8"),
    (Flags::STRIKEOUT, "9"),
];

/// Flags that say where a cell stands, not how it looks.
const LAYOUT: Flags = Flags::WRAPLINE
    .union(Flags::WIDE_CHAR)
    .union(Flags::WIDE_CHAR_SPACER)
    .union(Flags::LEADING_WIDE_CHAR_SPACER);

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Style {
    foreground: Color,
    background: Color,
    flags: Flags,
    underline: Option<Color>,
    link: Option<Hyperlink>,
}

impl Style {
    pub(super) const PLAIN: Self = Self {
        foreground: Color::Named(NamedColor::Foreground),
        background: Color::Named(NamedColor::Background),
        flags: Flags::empty(),
        underline: None,
        link: None,
    };

    pub(super) fn of(cell: &Cell) -> Self {
        let (underline, link) = (cell.underline_color(), cell.hyperlink());
        Self { foreground: cell.fg, background: cell.bg, flags: cell.flags - LAYOUT, underline, link }
    }

    /// What erasing with this style leaves.
    pub(super) fn erased(&self) -> Self {
        Self { background: self.background, ..Self::PLAIN }
    }
}

/// The bytes so far, and the style that a terminal has after them.
pub(super) struct Pen {
    pub(super) out: String,
    style: Style,
}

impl Pen {
    pub(super) fn new() -> Self {
        Self { out: String::new(), style: Style::PLAIN }
    }

    pub(super) fn put(&mut self, text: impl fmt::Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.out, "{text}");
    }

    pub(super) fn set(&mut self, style: Style) {
        if style.link != self.style.link {
            match &style.link {
                Some(link) => self.open_link(link),
                None => self.put("\x1b]8;;\x1b\\"),
            }
            self.style.link.clone_from(&style.link);
        }
        if style == self.style {
            return;
        }
        self.put("\x1b[0");
        for (_, code) in ATTRIBUTES.iter().filter(|(flag, _)| style.flags.contains(*flag)) {
            self.put(format_args!(";{code}"));
        }
        self.color(30, style.foreground);
        self.color(40, style.background);
        if let Some(color) = style.underline {
            // Terminals take at most 32 parameters, and some know this one only by itself.
            self.put("m\x1b[59");
            self.color(50, color);
        }
        self.out.push('m');
        self.style = style;
    }

    fn open_link(&mut self, link: &Hyperlink) {
        let printable = |text: &str| text.replace(char::is_control, "");
        // Alacritty makes up an id for a link that has none.
        let id = if link.id().ends_with("_alacritty") { String::new() } else { format!("id={}", link.id()) };
        self.put(format_args!("\x1b]8;{};{}\x1b\\", printable(&id), printable(link.uri())));
    }

    fn color(&mut self, base: usize, color: Color) {
        match color {
            Color::Named(name) => match name as usize {
                index @ 0..8 => self.put(format_args!(";{}", base + index)),
                index @ 8..16 => self.put(format_args!(";{}", base + 52 + index)),
                _ => {}
            },
            Color::Indexed(index) => self.put(format_args!(";{};5;{index}", base + 8)),
            Color::Spec(Rgb { r, g, b }) => self.put(format_args!(";{};2;{r};{g};{b}", base + 8)),
        }
    }
}
