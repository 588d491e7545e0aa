//! Shell completions and man pages, made from the command line's own definition.

use std::path::Path;

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::output::write_line;

pub(crate) fn completions(shell: Shell) -> anyhow::Result<()> {
    // The generators would offer hidden commands too.
    let full = Cli::command();
    let mut visible = clap::Command::new("octodeck")
        .version(env!("CARGO_PKG_VERSION"))
        .args(full.get_arguments().filter(|argument| !argument.is_hide_set()))
        .subcommands(full.get_subcommands().filter(|command| !command.is_hide_set()));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut visible, "octodeck", &mut script);
    write_line(String::from_utf8(script)?.trim_end());
    Ok(())
}

pub(crate) fn man_pages(out_dir: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(out_dir)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), out_dir))
        .with_context(|| format!("Cannot write to {}", out_dir.display()))
}
