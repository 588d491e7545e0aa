use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    CannotStart(String),
    #[error("the terminal is already running")]
    AlreadyRunning,
    #[error("the terminal is not running")]
    NotRunning,
    #[error("the terminal's holder process has gone")]
    Lost,
    #[error("the terminal's holder process does not answer")]
    Unresponsive,
    #[error("no daemon is connected to this terminal")]
    NoDaemon,
    #[error("the terminal's program is not reading its input")]
    InputFull,
    #[error("{0} bytes are too many for one message (the limit is 16 MiB)")]
    TooLarge(usize),
    #[error("the other side speaks version {0} of the holder protocol, which this build does not")]
    Version(u16),
    #[error("bad holder message: {0}")]
    Protocol(&'static str),
    #[error("cannot {action}: {source}")]
    Io { action: &'static str, source: io::Error },
}

impl Error {
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::NoDaemon => Some("Start it with `octodeck serve`, then try again."),
            Self::InputFull => Some("Wait for the program to catch up, or stop the terminal."),
            Self::Version(_) => Some("Stop the terminal with the version of Octodeck that started it."),
            _ => None,
        }
    }
}

/// Says what was being done when an I/O call failed.
pub(crate) trait During<T> {
    fn during(self, action: &'static str) -> Result<T>;
}

impl<T, E: Into<io::Error>> During<T> for Result<T, E> {
    fn during(self, action: &'static str) -> Result<T> {
        self.map_err(|source| Error::Io { action, source: source.into() })
    }
}
