//! Terminals that outlive the daemon.
//!
//! Each terminal is one detached *holder* process ([`hold`]) and one private folder. The holder owns the
//! PTY, keeps the [`Screen`], answers the program's terminal queries, reaps its whole process tree and
//! records how it ended. Everyone else is a client: the functions here take the folder, and either talk
//! to the holder in the framed [`protocol`] or read what it left behind.

mod client;
mod error;
mod folder;
mod holder;
pub mod protocol;
mod screen;
mod system;
mod types;

pub use client::{
    Control, Event, Link, activity, clean_up_lost, connect, input, kill, poke, request, screen_text, spawn,
    stop,
};
pub use error::{Error, Result};
pub use folder::{last_screen, status};
pub use holder::hold;
pub use screen::{Fed, RESET, SCROLLBACK_LINES, Screen};
pub use system::share_heaps;
pub use types::{Activity, Exit, LastScreen, ScreenText, Size, Spec, Started, Status};
