//! Finds the changes to what judges the work: our settings, the hooks, and what `check` and `setup` name.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Gate, recipes, shell};
use crate::command::{fields, path_of};
use crate::hooks::HooksFolder;
use crate::trees::{Difference, within_top};
use crate::{Repo, Result};

/// How the names of the folders and settings of hook tools begin.
const HOOK_TOOLS: &[&str] = &[
    ".husky",
    ".githooks",
    ".pre-commit-config.",
    "lefthook.",
    "lefthook-local.",
    ".lefthook",
    ".overcommit.",
    ".simple-git-hooks.",
    ".lintstagedrc",
    "lint-staged.config.",
    ".commitlintrc",
    "commitlint.config.",
    ".gitlint",
];
const HOOK_KEYS: &[&str] = &["husky", "simple-git-hooks", "lint-staged", "commitlint", "pre-commit"];

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", ".", "source"];
const INTERPRETERS: &[&str] =
    &["python", "node", "tsx", "ts-node", "deno", "ruby", "perl", "php", "lua", "pwsh"];
/// With one of these, an interpreter's arguments are data.
const NO_SCRIPT: &[&str] =
    &["-m", "-c", "-e", "-p", "-n", "-l", "--eval", "--test", "--check", "test", "lint", "fmt", "check"];
const PACKAGE_MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
/// With one of these, a package manager runs the script of other packages than the one that it is in.
const ALL_PACKAGES: &[&str] = &["--workspaces", "-ws", "-r", "--recursive", "--filter", "-F"];
/// The scripts that an install runs, each with its `pre` and `post`.
const INSTALL_SCRIPTS: &[&str] = &["install", "prepare"];

/// Follows commands to the files and entries that they name.
struct Survey<'a> {
    repo: &'a Repo,
    from: &'a str,
    to: &'a str,
    /// Files and folders in which any change counts.
    whole: BTreeSet<PathBuf>,
    /// Files in which a part that counts has changed.
    changed: BTreeSet<PathBuf>,
    followed: HashSet<(PathBuf, String)>,
}

impl Repo {
    pub(super) fn gate_changes(
        &self,
        from: &str,
        to: &str,
        gate: &Gate,
        changes: &[Difference],
    ) -> Result<Vec<PathBuf>> {
        let whole = self.tracked_names(gate.own_paths).into_iter().collect();
        let mut survey =
            Survey { repo: self, from, to, whole, changed: BTreeSet::new(), followed: HashSet::new() };
        for command in gate.commands {
            survey.follow(&self.prefix, command)?;
        }
        survey.follow_hooks()?;
        let is_of_hook_tool = |path: &Path| {
            let below = [Some(path), path.strip_prefix(&self.prefix).ok()].into_iter().flatten();
            let mut names = below.filter_map(|path| path.iter().next()).map(|name| name.to_string_lossy());
            names.any(|name| HOOK_TOOLS.iter().any(|tool| name.starts_with(tool)))
        };
        let counts = |path: &&PathBuf| {
            survey.changed.contains(*path)
                || is_of_hook_tool(path)
                || survey.whole.iter().any(|it| path.starts_with(it))
        };
        Ok(changes.iter().map(|change| &change.path).filter(counts).cloned().collect())
    }
}

impl Survey<'_> {
    fn follow_hooks(&mut self) -> Result<()> {
        let (repo, top) = (self.repo, Path::new(""));
        let folder = match repo.hooks_folder()? {
            HooksFolder::InCheckout(folder) => repo.top().join(folder),
            HooksFolder::Shared(folder) => folder,
        };
        self.whole.extend(repo.tracked_name(&folder));
        for hook in ["pre-commit", "commit-msg"] {
            let file = folder.join(hook);
            // A hook may be a link to a tracked script.
            self.whole.extend(repo.tracked_names(std::slice::from_ref(&file)));
            self.follow(top, &fs::read_to_string(&file).unwrap_or_default())?;
            self.follow(top, &self.text(self.from, &Path::new(".husky").join(hook))?)?;
        }
        for file in [top, &repo.prefix].map(|dir| dir.join("package.json")) {
            let [before, after] = self.json(&file)?;
            if HOOK_KEYS.iter().any(|key| before[key] != after[key]) {
                self.changed.insert(file);
            }
        }
        Ok(())
    }

    fn follow(&mut self, dir: &Path, text: &str) -> Result<()> {
        if !self.followed.insert((dir.to_owned(), text.to_owned())) {
            return Ok(());
        }
        // Where a subshell's `cd` ends is not known, so a command may be in any folder named so far.
        let mut dirs = vec![dir.to_owned()];
        for words in shell::commands(text) {
            for dir in dirs.clone() {
                match &words[..] {
                    [cd, place] if cd == "cd" && dirs.len() < 16 => dirs.extend(within_top(&dir.join(place))),
                    [program, arguments @ ..] => self.follow_program(&dir, program, arguments)?,
                    [] => {}
                }
            }
        }
        Ok(())
    }

    fn follow_program(&mut self, dir: &Path, program: &str, arguments: &[String]) -> Result<()> {
        let name = program.rsplit('/').next().unwrap_or(program);
        let name = if name.starts_with("python") { "python" } else { name };
        if program.contains('/') {
            self.add_script(dir, program)?;
        }
        let is_inline =
            |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
        let script = operands(arguments, &["-o", "-euo", "-eo", "-r", "--require", "--import", "-W", "-X"])
            .into_iter()
            .find(|it| *it != "run");
        match script {
            Some(text) if SHELLS.contains(&name) && arguments.iter().any(is_inline) => self.follow(dir, text),
            Some(script) if SHELLS.contains(&name) || INTERPRETERS.contains(&name) => {
                let mut up_to_script =
                    arguments.iter().take_while(|word| *word != script).map(String::as_str).chain([script]);
                if up_to_script
                    .any(|word| NO_SCRIPT.contains(&word) && (word == "-n" || !SHELLS.contains(&name)))
                {
                    return Ok(());
                }
                self.add_script(dir, script)
            }
            _ if PACKAGE_MANAGERS.contains(&name) => self.follow_package_manager(dir, arguments),
            _ if ["run-s", "run-p", "npm-run-all"].contains(&name) => {
                operands(arguments, &[]).into_iter().try_for_each(|entry| self.follow_entry(dir, entry))
            }
            _ if name == "make" => {
                self.follow_recipes(dir, &["GNUmakefile", "makefile", "Makefile"], arguments)
            }
            _ if name == "just" => {
                self.follow_recipes(dir, &["justfile", "Justfile", ".justfile"], arguments)
            }
            _ => Ok(()),
        }
    }

    /// Of a path such as `$ROOT/test.sh`, the known end is looked for here and at the top.
    fn add_script(&mut self, dir: &Path, script: &str) -> Result<()> {
        let after_variable =
            script.rfind(['$', ')', '}']).and_then(|at| Some(script[at..].split_once('/')?.1));
        let places = [Some(dir), after_variable.map(|_| Path::new(""))];
        let script = after_variable.unwrap_or(script);
        for path in places.into_iter().flatten().filter_map(|place| within_top(&place.join(script))) {
            if self.repo.entry(self.from, &path)?.or(self.repo.entry(self.to, &path)?).is_none() {
                continue;
            }
            let real = self.repo.file_behind(self.from, &self.repo.top().join(&path))?.map(|(real, _)| real);
            self.whole.insert(path);
            let Some(real) = real else { continue };
            self.whole.insert(real.clone());
            let text = self.text(self.from, &real)?;
            let interpreter = text.lines().next().filter(|line| line.starts_with("#!"));
            if interpreter.map_or(real.extension().is_none_or(|it| it == "sh"), |line| line.contains("sh")) {
                // It may well begin by going to its own folder.
                self.follow(dir, &text)?;
                self.follow(real.parent().unwrap_or(dir), &text)?;
            }
        }
        Ok(())
    }

    fn follow_package_manager(&mut self, dir: &Path, arguments: &[String]) -> Result<()> {
        let places = ["--prefix", "-C", "--dir", "--cwd", "-w", "--workspace"];
        let Some(dir) = within_top(&dir.join(value_of(arguments, &places).unwrap_or_default())) else {
            return Ok(());
        };
        let entries = match &operands(arguments, &[&places[..], &["--filter", "-F"]].concat())[..] {
            [] | ["ci" | "install" | "i", ..] => INSTALL_SCRIPTS.to_vec(),
            ["t", ..] => vec!["test"],
            ["run" | "run-script", entry, ..] | [entry, ..] => {
                self.add_script(&dir, entry)?;
                vec![*entry]
            }
        };
        let is_for_packages = |word: &String| ALL_PACKAGES.contains(&word.split('=').next().unwrap_or(word));
        let packages =
            if arguments.iter().any(is_for_packages) { self.packages_in(&dir)? } else { vec![dir] };
        packages.iter().try_for_each(|dir| entries.iter().try_for_each(|entry| self.follow_entry(dir, entry)))
    }

    /// The folders that have a `package.json`.
    fn packages_in(&self, dir: &Path) -> Result<Vec<PathBuf>> {
        let listed = self.repo.view.git("ls-tree -r -z --name-only").arg(self.from).run()?;
        let files = fields(&listed)
            .map(path_of)
            .filter(|file| file.starts_with(dir) && file.ends_with("package.json"));
        Ok(files.filter_map(|file| file.parent().map(Path::to_owned)).collect())
    }

    fn follow_entry(&mut self, dir: &Path, entry: &str) -> Result<()> {
        let file = dir.join("package.json");
        let [before, after] = self.json(&file)?;
        for name in ["pre", "", "post"].map(|when| format!("{when}{entry}")) {
            let script = &before["scripts"][&name];
            if *script != after["scripts"][&name] {
                self.changed.insert(file.clone());
            }
            self.follow(dir, script.as_str().unwrap_or_default())?;
        }
        Ok(())
    }

    fn follow_recipes(&mut self, dir: &Path, usual_names: &[&str], arguments: &[String]) -> Result<()> {
        let (places, files) = (["-C", "--directory"], ["-f", "--file", "--justfile"]);
        let Some(dir) = within_top(&dir.join(value_of(arguments, &places).unwrap_or_default())) else {
            return Ok(());
        };
        let targets = operands(arguments, &[&places[..], &files].concat()).into_iter();
        let targets: Vec<_> = targets
            .filter(|it| !it.contains(['=', '$']) && it.parse::<u32>().is_err())
            .map(Into::into)
            .collect();
        let names = value_of(arguments, &files).map_or(usual_names.to_vec(), |name| vec![name]);
        for file in names.iter().filter_map(|name| within_top(&dir.join(name))) {
            let included = recipes::included(&self.text(self.from, &file)?);
            let mut files = vec![file];
            files.extend(included.iter().filter_map(|name| within_top(&dir.join(name))));
            let read = |tree| -> Result<_> {
                let texts = files.iter().map(|file| self.text(tree, file)).collect::<Result<Vec<_>>>()?;
                Ok(recipes::behind(&texts.join("\n"), &targets))
            };
            let before = read(self.from)?;
            if before != read(self.to)? {
                self.changed.extend(files);
            }
            before.iter().try_for_each(|line| self.follow(&dir, line.trim_start_matches('-')))?;
        }
        Ok(())
    }

    fn text(&self, tree: &str, file: &Path) -> Result<String> {
        let entry = self.repo.entry(tree, file)?;
        let bytes = entry.map(|entry| self.repo.objects.contents(entry.id)).transpose()?.flatten();
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).trim_start_matches('\u{feff}').to_owned())
    }

    /// Before and after the change.
    fn json(&self, file: &Path) -> Result<[Value; 2]> {
        let texts = [self.text(self.from, file)?, self.text(self.to, file)?];
        Ok(texts.map(|text| serde_json::from_str(&text).unwrap_or_default()))
    }
}

/// The words that are neither options nor the values of the options `with_value`.
fn operands<'a>(arguments: &'a [String], with_value: &[&str]) -> Vec<&'a str> {
    let is_value = |at: usize| at > 0 && with_value.contains(&arguments[at - 1].as_str());
    let words =
        arguments.iter().enumerate().filter(|(at, word)| !word.starts_with(['-', '<']) && !is_value(*at));
    words
        .map(|(_, word)| word.as_str())
        .take_while(|word| !word.trim_start_matches('2').starts_with('>'))
        .collect()
}

fn value_of<'a>(arguments: &'a [String], options: &[&str]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
        Some((option, value)) => options.contains(&option).then_some(value),
        None => arguments.get(at + 1).filter(|_| options.contains(&word.as_str())).map(String::as_str),
    })
}
