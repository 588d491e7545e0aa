//! Where a project's files live, and its settings.
//!
//! A project is a folder. What people write lives inside it, under `.octodeck/`. What the daemon
//! writes lives outside, under the user's XDG folders, where `git clean` and dev servers do not reach.

mod daemon;
mod error;
mod homes;
mod known;
mod locate;
mod octogent;
mod ports;
mod private_files;
mod project;
mod settings;

pub use daemon::{DaemonLock, DaemonRecord};
pub use error::{Error, Result};
pub use homes::Homes;
pub use known::KnownProject;
pub use ports::port_variables;
pub use project::Project;
pub use settings::{
    AgentSettings, ForgeKind, ForgeSettings, KubernetesRunner, Land, Permissions, Runner, Sandbox, Settings,
    SshRunner, TodoSyntax,
};
