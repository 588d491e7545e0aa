//! What callers give to a terminal and learn about it.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// The program to run. It inherits the caller's environment, less `env_remove`, plus `env`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: Vec<(String, String)>,
    pub env_remove: Vec<String>,
    pub cols: u16,
    pub rows: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Started {
    /// The program's, not the holder's.
    pub pid: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Status {
    Live {
        pid: u32,
    },
    Exited(Exit),
    /// The holder went without recording an exit: it was killed, or the machine restarted.
    Lost,
    NeverStarted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    pub code: Option<i32>,
    /// A name such as `SIGKILL`.
    pub signal: Option<String>,
    /// Whether it was asked to stop before it ended.
    pub stopped: bool,
    pub at_ms: u64,
}

/// Times are milliseconds since 1970.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// The start, until there is output.
    pub last_output_ms: u64,
    /// 0 until a viewer types.
    pub last_viewer_input_ms: u64,
    pub title: String,
    pub bracketed_paste: bool,
    /// 0 until something is typed other than by a viewer.
    #[serde(default)]
    pub last_input_ms: u64,
    /// Whether a viewer that can type is there.
    #[serde(default)]
    pub has_viewer: bool,
}

/// The screen without colours. Wrapped rows are joined, and blanks at the ends are trimmed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScreenText {
    pub text: String,
    pub cols: u16,
    pub rows: u16,
}

/// Bytes that redraw an ended terminal in an emulator of this size.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LastScreen {
    pub size: Size,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    pub const DEFAULT: Self = Self { cols: 120, rows: 35 };
    pub const MAX: Self = Self { cols: 1000, rows: 500 };

    /// The nearest size that a terminal can have.
    pub fn clamped(self) -> Self {
        Self { cols: self.cols.clamp(2, Self::MAX.cols), rows: self.rows.clamp(1, Self::MAX.rows) }
    }
}

impl Spec {
    pub(crate) fn size(&self) -> Size {
        if self.cols == 0 || self.rows == 0 {
            Size::DEFAULT
        } else {
            Size { cols: self.cols, rows: self.rows }.clamped()
        }
    }
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}
