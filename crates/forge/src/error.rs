//! What can go wrong, and whether it passes by itself.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0} is not installed")]
    Missing(&'static str),
    #[error("the forge cannot be reached: {0}")]
    Down(String),
    #[error("the forge's rate limit is reached")]
    Limited,
    #[error("the forge does not know who you are: {said}")]
    NoLogin { said: String, hint: String },
    #[error("the forge answered {status}: {said}")]
    Refused { status: u16, said: String },
    #[error("the forge's answer cannot be read: {0}")]
    Unreadable(String),
}

impl Error {
    pub fn passes(&self) -> bool {
        matches!(self, Self::Down(_) | Self::Limited)
    }

    pub(crate) fn has_status(&self, wanted: u16) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }

    pub fn hint(&self) -> Option<&str> {
        Some(match self {
            Self::Missing("gh") => "Install the GitHub CLI, and run `gh auth login`.",
            Self::Missing(_) => "Install it.",
            Self::NoLogin { hint, .. } => hint,
            Self::Refused { status: 300..400 | 404, .. } | Self::Unreadable(_) => {
                "Check the remote's address. A forge that is neither github.com nor a Gitea at that address needs a \
                 [forges.\"HOST\"] table in your own settings."
            }
            Self::Down(_) | Self::Limited | Self::Refused { .. } => return None,
        })
    }
}
