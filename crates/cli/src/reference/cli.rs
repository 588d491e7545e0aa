//! `docs/cli.md`, from the definitions that also give `--help`.

use clap::{Arg, Command};

use super::{GENERATED, commands, own_arguments, table_cell};

const INTRODUCTION: &str = "\
# Commands

`octodeck` alone is `octodeck serve`. A command finds its project from any folder inside it or its worktrees,
or from `-C DIR`. It exits with 0 on success, 1 on failure and 2 on misuse, and takes `--help`.
Where the usage shows `--json`, that prints the result for programs.";

pub(super) fn page() -> String {
    let leaves = commands().into_iter().filter(|(_, command)| !command.has_subcommands());
    let sections: Vec<String> = leaves.map(|(words, command)| section(&words, &command)).collect();
    format!("{GENERATED}\n{INTRODUCTION}\n\n{}\n", sections.join("\n\n"))
}

fn section(words: &str, command: &Command) -> String {
    let (positionals, flags): (Vec<&Arg>, Vec<&Arg>) =
        own_arguments(command).partition(|argument| argument.is_positional());
    let (json, flags): (Vec<&Arg>, Vec<&Arg>) = flags.into_iter().partition(|flag| flag.get_id() == "json");
    let mut usage = vec![words.to_owned()];
    usage.extend(positionals.iter().map(ToString::to_string));
    usage.extend((!flags.is_empty()).then(|| "[OPTIONS]".to_owned()));
    usage.extend(json.iter().map(|flag| format!("[{flag}]")));

    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let title = words.trim_start_matches("octodeck ");
    let mut text = format!("## {title}\n`{}`\n\n{}.", usage.join(" "), about.trim_end_matches('.'));
    let rows: Vec<String> = positionals.into_iter().chain(flags).filter_map(row).collect();
    if !rows.is_empty() {
        text += &format!("\n\n| Argument | Meaning |\n|---|---|\n{}", rows.join("\n"));
    }
    text
}

fn row(argument: &Arg) -> Option<String> {
    let mut meaning = argument.get_help()?.to_string();
    let values = argument.get_possible_values();
    if argument.get_action().takes_values() && !values.is_empty() {
        let values: Vec<String> = values.iter().map(|value| format!("`{}`", value.get_name())).collect();
        meaning += &format!(". One of {}", values.join(", "));
    }
    let short = argument.get_short().filter(|_| argument.get_long().is_some());
    let short = short.map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    Some(format!("| {short}`{argument}` | {} |", table_cell(&meaning)))
}
