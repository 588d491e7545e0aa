//! The relay's own terminal, made into a plain pipe to the far one.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::thread;

use octodeck_terminal::Size;
use parking_lot::Mutex;
use rustix::termios::{OptionalActions, tcgetattr, tcgetwinsize, tcsetattr};
use signal_hook::consts::SIGWINCH;
use signal_hook::iterator::Signals;

use crate::Result;
use crate::error::At;
use crate::protocol::ToOutpost;
use crate::wire::Sender;

#[derive(Clone, Default)]
pub(super) struct Console {
    link: Arc<Mutex<Option<Sender>>>,
}

impl Console {
    pub(super) fn take_over() -> Result<Self> {
        let mut modes = tcgetattr(io::stdin()).at("the terminal")?;
        modes.make_raw();
        tcsetattr(io::stdin(), OptionalActions::Now, &modes).at("the terminal")?;
        let mut resizes = Signals::new([SIGWINCH]).at("the terminal")?;

        let console = Self::default();
        let (keys, window) = (console.clone(), console.clone());
        thread::spawn(move || {
            let mut typed = [0; 16 << 10];
            while let Ok(count @ 1..) = io::stdin().read(&mut typed) {
                keys.send(&ToOutpost::Input, &typed[..count]);
            }
        });
        thread::spawn(move || resizes.forever().for_each(|_| window.send_size()));
        Ok(console)
    }

    pub(super) fn size(&self) -> Size {
        tcgetwinsize(io::stdin()).map_or(Size::DEFAULT, |size| Size { cols: size.ws_col, rows: size.ws_row })
    }

    pub(super) fn connect(&self, link: Option<Sender>) {
        *self.link.lock() = link;
    }

    /// Says something of our own, until the far screen is drawn again. It may quote the far side.
    pub(super) fn note(&self, text: &str) {
        let text = text.replace(|letter: char| letter.is_control() && letter != '\n', " ");
        let _ = write!(io::stdout(), "\r\n\x1b[0m[octodeck] {}\r\n", text.replace('\n', "\r\n"));
    }

    pub(super) fn send_size(&self) {
        self.send(&ToOutpost::Resize(self.size()), &[]);
    }

    /// With no link, keys are dropped: later they could answer a question that nobody has seen.
    fn send(&self, message: &ToOutpost, bytes: &[u8]) {
        let link = self.link.lock().clone();
        if let Some(link) = link {
            let _ = link.send(message, bytes);
        }
    }
}
