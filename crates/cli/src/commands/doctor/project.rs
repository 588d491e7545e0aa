//! Checks of the project itself: its repository, settings and checklists.

use octodeck_api::Tentacle;
use octodeck_git::Repo;
use octodeck_project::{Project, Settings};
use octodeck_tentacles::Tentacles;

use super::{Finding, Level};
use crate::output::count;

/// Of one checklist; `todo list` shows them all.
const MAX_WARNINGS: usize = 3;

pub(super) fn git(project: &Project) -> Vec<Finding> {
    let version = match octodeck_git::check_version() {
        Ok(version) => Finding::ok("git", format!("version {version}")),
        Err(error) => return vec![Finding::from_error("git", error)],
    };
    let base =
        Repo::open(project.root()).and_then(|repo| repo.map(|repo| repo.resolve_base(None)).transpose());
    let repository = match base {
        Ok(Some(branch)) => Finding::ok("git", format!("the base of new work is {branch}")),
        Ok(None) => Finding::warning("git", "The project is not in a repository, so only shared mode works.")
            .fix("Run `git init`, and make a first commit."),
        Err(error) if error.is_refusal() => {
            Finding { level: Level::Warning, ..Finding::from_error("git", error) }
        }
        Err(error) => Finding::from_error("git", error),
    };
    vec![version, repository]
}

pub(super) fn settings(project: &Project, settings: &Settings) -> Vec<Finding> {
    let files = [project.config_file(), project.homes().config_file()];
    let read: Vec<_> =
        files.iter().filter(|file| file.exists()).map(|file| file.display().to_string()).collect();
    let sources = if read.is_empty() { "no file; the defaults apply".to_owned() } else { read.join("\n") };
    let mut findings = vec![Finding::ok("settings", sources)];
    findings.extend(settings.warnings.iter().map(|warning| Finding::warning("settings", warning)));
    findings.push(match &settings.check {
        Some(check) => Finding::ok("check", check),
        None => Finding::warning("check", "None is set, so nothing tests work before it is merged.")
            .fix("Set one in .octodeck/config.toml, such as: check = \"npm test\""),
    });
    findings
}

pub(super) fn tentacles(project: &Project, settings: &Settings) -> Vec<Finding> {
    let tentacles = match Tentacles::read_once(octodeck_engine::tentacle_options(project, settings)) {
        Ok(tentacles) => tentacles.list(),
        Err(error) => return vec![Finding::from_error("tentacles", error)],
    };
    let dir = project.tentacles_dir(settings);
    if tentacles.is_empty() {
        let none = Finding::warning("tentacles", format!("There are none in {}.", dir.display()));
        return vec![
            none.fix("Run `octodeck tentacle create NAME`, with `--todo FILE` if you have a checklist."),
        ];
    }
    let items = count(tentacles.iter().map(|tentacle| tentacle.todo_total).sum(), "item");
    let summary =
        Finding::ok("tentacles", format!("{}, with {items}, in {}", tentacles.len(), dir.display()));
    let unused =
        settings.areas.iter().filter(|area| tentacles.iter().all(|tentacle| tentacle.tentacle_id != **area));
    let unused = unused.map(|area| {
        Finding::warning("settings", format!("[tentacles.{area}] names no tentacle.")).fix("Mend its name.")
    });
    [summary]
        .into_iter()
        .chain(unused)
        .chain(tentacles.iter().filter_map(|tentacle| checklist_fault(tentacle)))
        .collect()
}

fn checklist_fault(tentacle: &Tentacle) -> Option<Finding> {
    let id = &tentacle.tentacle_id;
    if let Some(error) = tentacle.error.as_ref().or(tentacle.context_error.as_ref()) {
        let fix = "Make that file a readable text file of at most 8 MiB.";
        return Some(Finding::problem("tentacles", format!("{id}: {error}")).fix(fix));
    }
    let warnings = tentacle.warnings.iter().take(MAX_WARNINGS);
    let lines: Vec<_> =
        warnings.map(|warning| format!("{id}, line {}: {}", warning.line, warning.message)).collect();
    let fix = format!(
        "Edit its todo.md. `octodeck todo list` shows all {}.",
        count(tentacle.warnings.len(), "warning")
    );
    (!lines.is_empty()).then(|| Finding::warning("tentacles", lines.join("\n")).fix(fix))
}
