//! The two ends of a link to a runner. Only Octodeck itself runs these.

use std::path::Path;

#[derive(clap::Subcommand)]
pub(crate) enum Outpost {
    /// Serve a daemon's machine on standard input and output
    Link,
    /// Be the main process of a worker's pod
    Keep,
}

pub(crate) fn relay(terminal_dir: &Path) -> anyhow::Result<()> {
    std::process::exit(octodeck_remote::relay(terminal_dir)?)
}

pub(crate) fn outpost(command: Outpost) -> anyhow::Result<()> {
    Ok(match command {
        Outpost::Link => octodeck_remote::serve_link(),
        Outpost::Keep => octodeck_remote::keep_pod(),
    }?)
}
