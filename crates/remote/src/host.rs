//! Where a workspace lives, and how to get a byte stream to it.

mod kubernetes;
mod pod;
mod ssh;

use std::process::Command;

use octodeck_project::Runner;

use crate::{Error, Result};

pub(crate) trait Host {
    /// The place as a message names it.
    fn name(&self) -> String;

    /// The name of the far folder that holds a project's repository and workspaces.
    fn project_folder<'a>(&self, project_key: &'a str) -> &'a str {
        project_key
    }

    fn find(&self, id: &str) -> Result<Presence>;

    /// Makes a place for the workspace `id`, where there is none.
    fn create(&self, id: &str) -> Result<()>;

    /// Gives up that place, if there is one.
    fn remove(&self, id: &str) -> Result<()>;

    /// What it means that a [`Presence::Ready`] command ended like this, without a greeting.
    fn explain(&self, code: Option<i32>, stderr: &str) -> Error;

    fn diagnose(&self) -> Result<String>;
}

pub(crate) enum Presence {
    /// The command that starts an outpost there, on its standard streams.
    Ready(Command),
    Pending(String),
    Ended(String),
    Missing,
}

pub(crate) fn of(runner: &Runner) -> &dyn Host {
    match runner {
        Runner::Kubernetes(cluster) => cluster,
        Runner::Ssh(machine) => machine,
    }
}

/// Tries a runner without starting work on it, and describes what it found.
pub fn diagnose(runner: &Runner) -> Result<String> {
    of(runner).diagnose()
}

/// What a failed program said last, which is where ssh and kubectl put the cause.
fn last_line(stderr: &str) -> &str {
    stderr.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or("no answer")
}
