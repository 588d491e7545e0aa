//! Tests that hold the generated pages of `docs/` to the code, and the code to earlier releases.

mod api;
mod cli;
mod surface;

use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use serde_json::Value;

const GENERATED: &str = "<!-- Made by scripts/generate; edit the doc comments in the code instead. -->";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn openapi() -> Value {
    serde_json::from_str(&octodeck_server::openapi_json()).unwrap()
}

/// The visible commands, each with the words that start it, parents before their children.
fn commands() -> Vec<(String, clap::Command)> {
    fn collect(words: String, command: &clap::Command, all: &mut Vec<(String, clap::Command)>) {
        all.push((words.clone(), command.clone()));
        for child in command.get_subcommands().filter(|child| !child.is_hide_set()) {
            collect(format!("{words} {}", child.get_name()), child, all);
        }
    }
    let mut root = crate::commands::Cli::command().disable_help_subcommand(true);
    root.build();
    let mut all = Vec::new();
    collect("octodeck".to_owned(), &root, &mut all);
    all
}

/// A command's own arguments: not hidden, and not those that every command has.
fn own_arguments(command: &clap::Command) -> impl Iterator<Item = &clap::Arg> {
    let is_common = |argument: &clap::Arg| argument.is_global_set() || argument.get_id() == "help";
    command.get_arguments().filter(move |argument| !argument.is_hide_set() && !is_common(argument))
}

fn table_cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}

#[track_caller]
fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("OCTODECK_GENERATE").is_some() {
        fs::write(in_repository(path), expected).unwrap();
    }
    let stored = fs::read_to_string(in_repository(path)).unwrap();
    assert!(stored == expected, "{path} is out of date; run scripts/generate");
}

#[test]
fn the_openapi_document_is_current() {
    assert_current("docs/openapi.json", &octodeck_server::openapi_json());
}

#[test]
fn the_api_reference_is_current() {
    assert_current("docs/api.md", &api::page(&openapi()));
}

#[test]
fn the_cli_reference_is_current() {
    assert_current("docs/cli.md", &cli::page());
}
