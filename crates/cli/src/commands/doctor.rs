//! `doctor`: checks what Octodeck depends on, and gives the fix for each fault. It needs no daemon.

mod agents;
mod machine;
mod project;
mod runners;
mod trial;

use octodeck_project::Settings;
use serde::Serialize;

use crate::context::Context;
use crate::output::{Format, count, word};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also run `setup` and `check` in a clean checkout of your branch; if none is set, those that `init` proposes
    #[arg(long = "try")]
    tries: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Octodeck works, but less well than it could.
    Warning,
    /// Something will fail.
    Problem,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    topic: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

impl Finding {
    fn ok(topic: &'static str, message: impl ToString) -> Self {
        Self { level: Level::Ok, topic, message: message.to_string(), fix: None }
    }

    fn warning(topic: &'static str, message: impl ToString) -> Self {
        Self { level: Level::Warning, ..Self::ok(topic, message) }
    }

    fn problem(topic: &'static str, message: impl ToString) -> Self {
        Self { level: Level::Problem, ..Self::ok(topic, message) }
    }

    fn fix(self, fix: impl ToString) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }

    /// A problem in the words of a library's error, with its hint as the fix.
    fn from_error(topic: &'static str, error: impl Into<octodeck_engine::Error>) -> Self {
        let body = error.into().body;
        Self { fix: body.hint, ..Self::problem(topic, body.error) }
    }

    fn print(&self) {
        let indented = |text: &str| text.replace('\n', &format!("\n{:20}", ""));
        say!("{:<8} {:<10} {}", word(&self.level), self.topic, indented(&self.message));
        if let Some(fix) = &self.fix {
            say!("{:<8} {:>10} {}", "", "fix:", indented(fix));
        }
    }
}

pub(crate) fn run(context: &Context, Args { tries, format }: Args) -> anyhow::Result<()> {
    let project = context.project()?;
    let mut findings = project::git(project);
    // With broken settings, checks that depend on them would only mislead.
    match Settings::load(project) {
        Ok(settings) => {
            findings.extend(project::settings(project, &settings));
            findings.extend(project::tentacles(project, &settings));
            findings.extend(agents::findings(project, &settings));
            findings.push(machine::sandbox(project, &settings));
            findings.extend(runners::findings(&settings));
            if tries {
                findings.extend(trial::findings(project, &settings));
            }
        }
        Err(error) => findings.push(Finding::from_error("settings", error)),
    }
    findings.extend(machine::findings(project));

    format.print(&findings, |findings| findings.iter().for_each(Finding::print))?;
    match findings.iter().filter(|finding| finding.level == Level::Problem).count() {
        0 => Ok(()),
        problems => anyhow::bail!("Found {}.", count(problems, "problem")),
    }
}
