//! Confining a program. A [`Policy`] says what it may reach; bubblewrap, or the user's own wrapper, enforces that.

mod bubblewrap;
mod secrets;
mod wrapper;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// It looks empty, and cannot be written.
    Hidden,
    /// An empty folder of the sandbox's own, which goes when the program ends.
    Private,
    ReadOnly,
    Writable,
}

/// Whatever it does not name is read-only. The network is open.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Policy {
    /// The rule for the nearest folder above a file applies. Of two for one path, the later does.
    pub paths: Vec<(PathBuf, Access)>,
    /// A file to show in the place of another. Only bubblewrap can.
    pub stand_in: Option<(PathBuf, PathBuf)>,
    /// Folders whose Unix sockets stay in reach.
    pub socket_dirs: Vec<PathBuf>,
    /// Variables to keep although their names are those of secrets.
    pub kept_variables: Vec<String>,
    /// Variables to remove although their names are not.
    pub hidden_variables: Vec<String>,
    /// Whether it keeps the keys to language models.
    pub is_agent: bool,
    /// A writable folder for caches, which the programs of one workspace share.
    pub cache: PathBuf,
    /// In place of bubblewrap.
    pub wrapper: Option<Vec<String>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the sandbox cannot start, since {program} cannot be run: {cause}")]
    CannotRun { program: String, cause: io::Error },
    #[error("the sandbox cannot start: {said}")]
    Refused { program: String, said: String },
    #[error("the sandbox's policy at {} cannot be used: {cause}", path.display())]
    Policy { path: PathBuf, cause: io::Error },
}

impl Error {
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::CannotRun { program, .. } | Self::Refused { program, .. }
                if program != bubblewrap::PROGRAM =>
            {
                "Correct `sandbox_command` in your own settings."
            }
            Self::CannotRun { .. } if cfg!(target_os = "linux") => {
                "Install bubblewrap, as with `sudo apt install bubblewrap`."
            }
            Self::CannotRun { .. } => "bubblewrap is for Linux. Name another wrapper as `sandbox_command`.",
            Self::Refused { .. } => {
                "bubblewrap needs user namespaces. On Ubuntu 24.04, allow them to /usr/bin/bwrap in an AppArmor \
                 profile; in a container, in its seccomp profile."
            }
            Self::Policy { .. } => return None,
        })
    }
}

impl Policy {
    /// It hides the user's secrets, and has temporary folders of its own.
    pub fn new(cache: PathBuf, wrapper: Option<Vec<String>>) -> Self {
        let shared = ["/tmp", "/var/tmp", "/run", "/var/run"].map(PathBuf::from).into_iter();
        let own = ["TMPDIR", "XDG_RUNTIME_DIR"].iter().filter_map(std::env::var_os).map(PathBuf::from);
        let mut paths: Vec<_> = shared.chain(own).map(|dir| (dir, Access::Private)).collect();
        // These may be among those. The last is how names are resolved.
        let programs = std::env::var_os("PATH").unwrap_or_default();
        let needed = std::env::home_dir().into_iter().chain(std::env::split_paths(&programs));
        let needed = needed.chain(["/etc/resolv.conf".into()]).filter_map(|path| path.canonicalize().ok());
        let is_covered = |path: &PathBuf| paths.iter().any(|(dir, _)| path.starts_with(dir) && path != dir);
        let needed: Vec<_> = needed.filter(is_covered).collect();
        paths.extend(needed.into_iter().map(|path| (path, Access::ReadOnly)));
        paths.extend(secrets::paths().map(|path| (path, Access::Hidden)));
        paths.push((cache.clone(), Access::Writable));
        let (socket_dirs, kept_variables, hidden_variables) = Default::default();
        Self {
            paths,
            stand_in: None,
            socket_dirs,
            kept_variables,
            hidden_variables,
            is_agent: false,
            cache,
            wrapper,
        }
    }

    pub fn allow(&mut self, access: Access, paths: impl IntoIterator<Item: Into<PathBuf>>) {
        self.paths.extend(paths.into_iter().map(|path| (path.into(), access)));
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = || Ok(serde_json::from_slice(&std::fs::read(path)?)?);
        read().map_err(|cause| Error::Policy { path: path.to_owned(), cause })
    }

    /// A program that is starting meanwhile gets all of the old policy or all of the new.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let draft = path.with_extension(format!("{:?}", std::thread::current().id()));
        let write = || {
            std::fs::create_dir_all(&self.cache)?;
            std::fs::write(&draft, serde_json::to_vec(self)?)?;
            std::fs::rename(&draft, path)
        };
        write().map_err(|cause| Error::Policy { path: path.to_owned(), cause })
    }

    /// `has_terminal` is false for a program that is to stay off the terminal of whoever starts it.
    pub fn command(&self, argv: impl IntoIterator<Item: AsRef<OsStr>>, has_terminal: bool) -> Command {
        let mut command = match self.wrapper.as_deref() {
            Some([program, arguments @ ..]) => wrapper::command(self, program, arguments),
            _ => bubblewrap::command(self, has_terminal),
        };
        for (name, _) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if secrets::is_secret(&name, self.is_agent)
                && !self.kept_variables.iter().any(|kept| *kept == name)
            {
                command.env_remove(&*name);
            }
        }
        self.hidden_variables.iter().for_each(|name| _ = command.env_remove(name));
        let home = std::env::home_dir().unwrap_or_default();
        for (variable, usual, own) in [("XDG_CACHE_HOME", ".cache", ""), ("npm_config_cache", ".npm", "npm")]
        {
            if !self.paths.contains(&(home.join(usual), Access::Writable)) {
                command.env(variable, self.cache.join(own));
            }
        }
        command.args(argv);
        command
    }

    /// Starts a sandbox that does nothing.
    pub fn try_out(&self) -> Result<(), Error> {
        let mut command = self.command(["true"], false);
        let program = command.get_program().to_string_lossy().into_owned();
        match command.current_dir(&self.cache).stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => Ok(()),
            Ok(output) => {
                let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
                let said =
                    if said.is_empty() { format!("{program} ended with {}", output.status) } else { said };
                Err(Error::Refused { program, said })
            }
            Err(cause) => Err(Error::CannotRun { program, cause }),
        }
    }

    /// For the paths that exist, by their real names, each folder before what it holds.
    fn rules(&self) -> BTreeMap<PathBuf, Access> {
        let mut rules = BTreeMap::new();
        for (path, access) in &self.paths {
            rules.extend(path.canonicalize().ok().map(|path| (path, *access)));
        }
        rules
    }
}
