//! The `octodeck` binary.

#[macro_use]
mod output;

mod client;
mod commands;
mod context;
mod failure;
mod feed;
mod logging;
#[cfg(test)]
mod reference;
mod run_table;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match commands::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            failure::print(&error);
            ExitCode::FAILURE
        }
    }
}
