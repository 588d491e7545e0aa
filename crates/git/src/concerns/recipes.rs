//! Reads what a Makefile or justfile does for a target.

use std::collections::BTreeSet;

/// Settings that change how every recipe runs.
const GLOBAL: &[&str] = &["SHELL", ".SHELLFLAGS", "MAKEFLAGS", ".IGNORE", ".DEFAULT_GOAL", "set "];

const SCRIPT_RUNNERS: &[&str] = &["sh", "bash", "python", "python3", "node", "&&", "||"];

struct Rule<'a> {
    targets: Vec<&'a str>,
    needs: Vec<&'a str>,
    recipe: Vec<&'a str>,
}

/// The commands behind `targets`, or behind the first target if there are none, with the settings that
/// choose their programs. Rules that build files are left out, since ordinary work changes those.
pub(super) fn behind(file: &str, targets: &[String]) -> Vec<String> {
    let file = file.replace("\\\n", " ");
    let (rules, settings) = parse(&file);
    let first = rules.iter().flat_map(|rule| &rule.targets).find(|name| !name.starts_with('.')).copied();
    let mut pending: Vec<&str> = targets.iter().map(String::as_str).collect();
    pending.extend(first.filter(|_| targets.is_empty()));
    let is_task = |name: &str| {
        let mut own = rules.iter().filter(|rule| rule.targets.contains(&name)).peekable();
        let is_file = |name: &&str| name.contains(['.', '/', '$', '%']);
        rules.iter().any(|rule| rule.targets == [".PHONY"] && rule.needs.contains(&name))
            || own.peek().is_some() && !is_file(&name) && own.all(|rule| !rule.needs.iter().any(is_file))
    };
    let (mut seen, mut lines) = (BTreeSet::new(), Vec::new());
    while let Some(target) = pending.pop() {
        for rule in rules.iter().filter(|rule| rule.targets.contains(&target)) {
            lines.extend(rule.recipe.iter().map(|line| line.trim_start_matches(['@', '+']).to_owned()));
            pending.extend(rule.needs.iter().filter(|need| is_task(need) && seen.insert(**need)));
        }
    }
    let lines = lines.iter().map(|line| with_programs(&line.replace("$(MAKE)", "make"), &settings));
    let global = settings.iter().filter(|line| GLOBAL.iter().any(|name| line.starts_with(name)));
    lines.chain(global.map(|line| format!("# {line}"))).collect()
}

/// Fills in the variables that name a line's program, or the script that a shell or interpreter runs.
fn with_programs(line: &str, settings: &[&str]) -> String {
    let value = |word: &str| {
        let name = word.strip_prefix('$')?.strip_prefix(['(', '{'])?.strip_suffix([')', '}'])?;
        let own = settings.iter().filter_map(|it| it.split_once('='));
        let own = own.filter(|(left, _)| left.trim_end_matches([' ', '\t', ':', '?', '+']) == name);
        Some(own.map(|(_, value)| value.trim()).collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty())
    };
    let mut words: Vec<String> = Vec::new();
    for word in line.split(' ') {
        let is_run = words.last().is_none_or(|last| SCRIPT_RUNNERS.contains(&last.as_str()));
        words.push(value(word).filter(|_| is_run).unwrap_or_else(|| word.to_owned()));
    }
    words.join(" ")
}

/// The files that a Makefile or justfile takes in.
pub(super) fn included(file: &str) -> Vec<String> {
    let lists = file.lines().filter_map(|line| {
        let (word, names) = line.split_once(' ')?;
        ["include", "-include", "sinclude", "import", "import?"].contains(&word).then_some(names)
    });
    lists.flat_map(str::split_whitespace).map(|name| name.trim_matches(['\'', '"']).to_owned()).collect()
}

fn parse(file: &str) -> (Vec<Rule<'_>>, Vec<&str>) {
    let (mut rules, mut settings) = (Vec::<Rule>::new(), Vec::new());
    for line in file.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        if let Some(rule) = rules.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            rule.recipe.push(line.trim());
            continue;
        }
        let line = line.split(" #").next().unwrap_or(line);
        match line
            .split_once(':')
            .filter(|(left, right)| !left.contains('=') && !right.trim_start_matches(':').starts_with('='))
        {
            Some((targets, rest)) if targets != ".IGNORE" => {
                let (needs, recipe) =
                    rest.split_once(';').map_or((rest, None), |(needs, it)| (needs, Some(it.trim())));
                rules.push(Rule {
                    targets: targets.trim_start_matches('@').split_whitespace().collect(),
                    needs: needs.split_whitespace().collect(),
                    recipe: recipe.into_iter().collect(),
                });
            }
            _ => settings.push(line),
        }
    }
    (rules, settings)
}
