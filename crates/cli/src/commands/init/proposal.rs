//! The commands that a project's own files suggest for `setup`, `check` and `dev`.

use std::fs;
use std::path::Path;

#[derive(Default)]
pub(crate) struct Proposal {
    pub(crate) setup: Option<String>,
    pub(crate) check: Option<String>,
    dev: Option<String>,
}

impl Proposal {
    /// A project of several languages gets the commands of each. A Makefile that tests stands for all their checks.
    pub(crate) fn for_project(root: &Path) -> Self {
        let read = |name: &str| Some(octodeck_text::decode(&fs::read(root.join(name)).ok()?).ok()?.0);
        let has = |name: &str| root.join(name).exists();
        let plain = |setup: &str, check: &str| Self {
            setup: Some(setup.into()),
            check: Some(check.into()),
            dev: None,
        };
        let is_uv = has("uv.lock") || read("pyproject.toml").is_some_and(|text| text.contains("[tool.uv"));
        let uses_pytest = has("pytest.ini")
            || ["uv.lock", "pyproject.toml"].into_iter().filter_map(read).any(|it| it.contains("pytest"));
        let languages = [
            read("package.json").and_then(|package| node(&package, &has)),
            has("Cargo.toml").then(|| plain("cargo fetch", "cargo test")),
            is_uv.then(|| {
                plain("uv sync", if uses_pytest { "uv run pytest" } else { "uv run python -m unittest" })
            }),
            has("go.mod").then(|| plain("go mod download", "go test ./...")),
        ];
        let all = |part: fn(&Self) -> &Option<String>| {
            joined(languages.iter().flatten().filter_map(|it| part(it).clone()))
        };
        let makefile = ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(read).unwrap_or_default();
        let make = |targets: &[&str]| {
            targets.iter().find(|it| has_target(&makefile, it)).map(|it| format!("make {it}"))
        };
        Self {
            setup: all(|it| &it.setup).or_else(|| make(&["setup", "deps"])),
            check: make(&["test", "check"]).or_else(|| all(|it| &it.check)),
            dev: all(|it| &it.dev).or_else(|| make(&["dev", "serve"])),
        }
    }

    pub(super) fn by_key(&self) -> [(&'static str, Option<&str>); 3] {
        [("setup", self.setup.as_deref()), ("check", self.check.as_deref()), ("dev", self.dev.as_deref())]
    }
}

fn joined(commands: impl Iterator<Item = String>) -> Option<String> {
    commands.reduce(|all, next| format!("{all} && {next}"))
}

fn has_target(makefile: &str, target: &str) -> bool {
    let rules = makefile
        .lines()
        .filter(|line| !line.starts_with(['\t', '#']))
        .filter_map(|line| line.split_once(':'));
    rules
        .filter(|(_, rest)| !rest.starts_with('='))
        .any(|(names, _)| names.split_whitespace().any(|name| name == target))
}

fn node(package: &str, has: &dyn Fn(&str) -> bool) -> Option<Proposal> {
    const INSTALLERS: [(&str, &str, &str); 4] = [
        ("pnpm-lock.yaml", "pnpm", "install --frozen-lockfile"),
        ("yarn.lock", "yarn", "install"),
        ("bun.lock", "bun", "install --frozen-lockfile"),
        ("package-lock.json", "npm", "ci"),
    ];
    let (_, tool, install) = INSTALLERS.into_iter().find(|(lock, ..)| has(lock)).unwrap_or((
        "",
        "npm",
        "install --no-package-lock",
    ));
    let package: serde_json::Value = serde_json::from_str(package).ok()?;
    // What `npm init` writes always fails.
    let has_script =
        |name: &&str| package["scripts"][name].as_str().is_some_and(|it| !it.contains("no test specified"));
    let run = |name: &str| {
        if name == "test" && tool != "bun" { format!("{tool} test") } else { format!("{tool} run {name}") }
    };
    let checks = ["lint", "typecheck", "test"].into_iter().filter(has_script).map(run);
    Some(Proposal {
        setup: Some(format!("{tool} {install}")),
        check: joined(checks).or_else(|| Some("build").filter(has_script).map(run)),
        dev: ["dev", "start"].into_iter().find(has_script).map(run),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposed(files: &[(&str, &str)]) -> [String; 3] {
        let root = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(root.path().join(name), text).unwrap());
        Proposal::for_project(root.path()).by_key().map(|(_, command)| command.unwrap_or_default().to_owned())
    }

    #[test]
    fn commands_come_from_what_the_project_has() {
        let package = r#"{"scripts": {"test": "vitest", "lint": "eslint .", "dev": "vite"}}"#;
        assert_eq!(
            proposed(&[("package.json", package), ("package-lock.json", "")]),
            ["npm ci", "npm run lint && npm test", "npm run dev"]
        );
        let fresh = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert_eq!(proposed(&[("package.json", fresh)]), ["npm install --no-package-lock", "", ""]);
        assert_eq!(
            proposed(&[("Cargo.toml", ""), ("uv.lock", "name = \"pytest\"")]),
            ["cargo fetch && uv sync", "cargo test && uv run pytest", ""]
        );
        assert_eq!(
            proposed(&[("go.mod", ""), ("Makefile", "check := x\nbuild test: a\n\tgo test")]),
            ["go mod download", "make test", ""]
        );
        assert_eq!(proposed(&[("Makefile", ".PHONY: test\nall:\n")]), ["", "", ""]);
    }
}
