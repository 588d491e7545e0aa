//! The user's own folders, by the XDG convention.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Where Octodeck keeps things for one user, across projects.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Homes {
    pub(crate) config: PathBuf,
    pub(crate) data: PathBuf,
    pub(crate) state: PathBuf,
    pub(crate) octogent: Option<PathBuf>,
}

impl Homes {
    /// From `HOME` and the `XDG_*_HOME` variables.
    pub fn from_env() -> Result<Self> {
        Self::resolve(std::env::home_dir(), |name| std::env::var_os(name).map(PathBuf::from))
    }

    /// As for a user with this home folder and no XDG variables.
    pub fn under(home: &Path) -> Self {
        Self {
            config: home.join(".config/octodeck"),
            data: home.join(".local/share/octodeck"),
            state: home.join(".local/state/octodeck"),
            octogent: Some(home.join(".octogent")),
        }
    }

    /// The settings file that applies to all of the user's projects.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Holds each project's state folder, and what they share.
    pub fn state_dir(&self) -> &Path {
        &self.state
    }

    /// The folders of our settings, worktrees and state.
    pub fn all(&self) -> [&Path; 3] {
        [&self.config, &self.data, &self.state]
    }

    fn resolve(home: Option<PathBuf>, variable: impl Fn(&str) -> Option<PathBuf>) -> Result<Self> {
        let defaults = home.filter(|home| home.is_absolute()).map(|home| Self::under(&home));
        // The XDG specification says to ignore empty and relative values.
        let choose = |name, default: fn(&Self) -> &PathBuf| {
            let named = variable(name).filter(|path| path.is_absolute()).map(|path| path.join("octodeck"));
            named.or_else(|| defaults.as_ref().map(default).cloned()).ok_or(Error::NoHome)
        };
        Ok(Self {
            config: choose("XDG_CONFIG_HOME", |homes| &homes.config)?,
            data: choose("XDG_DATA_HOME", |homes| &homes.data)?,
            state: choose("XDG_STATE_HOME", |homes| &homes.state)?,
            octogent: defaults.and_then(|homes| homes.octogent),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_absolute_xdg_variables_count() {
        let homes = Homes::resolve(Some("/home/a".into()), |name| match name {
            "XDG_STATE_HOME" => Some("/var/a".into()),
            "XDG_DATA_HOME" => Some("relative".into()),
            _ => Some("".into()),
        })
        .unwrap();
        assert_eq!(homes.state, Path::new("/var/a/octodeck"));
        assert_eq!(homes.data, Path::new("/home/a/.local/share/octodeck"));
        assert_eq!(homes.config_file(), Path::new("/home/a/.config/octodeck/config.toml"));
    }

    #[test]
    fn a_home_is_needed_only_for_the_defaults() {
        assert!(matches!(Homes::resolve(None, |_| None), Err(Error::NoHome)));
        assert!(Homes::resolve(None, |_| Some("/xdg".into())).is_ok());
    }
}
