//! What closed runs cost a daemon that is not asked about them.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::daemon::Project;
use crate::process::{self, rss_mib};
use crate::report::{Report, Target, medians, milliseconds};

const RUNS: usize = 10_000;

/// Copies the one closed run, each copy with an id and an item of its own, and names them all in its job.
const MULTIPLY: &str = "
    WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?1)
    INSERT INTO closed_runs
    SELECT printf('%012x', n), position - n, tentacle, printf('%016x', n), terminal, created_ms, merged_on,
        json_set(record, '$.id', printf('%012x', n), '$.position', position - n), closed_ms
    FROM copies, (SELECT * FROM closed_runs LIMIT 1)";
const NAME_IN_JOB: &str = "UPDATE jobs SET record = json_set(record, '$.runs', json((SELECT json_group_array(key) FROM closed_runs)))";

fn project_with(runs: usize) -> Result<Project> {
    let project = Project::new(&[])?;
    project.tentacle("area", "- [ ] An item `$ touch file`\n")?;
    if runs == 0 {
        return Ok(project);
    }
    let daemon = project.serve()?;
    process::run(
        project.octodeck()?.args(["run", "area", "--agent", "shell", "--accept", "--check", "true"]),
    )?;
    drop(daemon);
    let state = project
        .home()
        .join(".local/state/octodeck")
        .read_dir()?
        .flatten()
        .find(|entry| entry.path().is_dir());
    let database = rusqlite::Connection::open(state.context("no state folder")?.path().join("octodeck.db"))?;
    database.execute(MULTIPLY, [runs as i64 - 1])?;
    database.execute(NAME_IN_JOB, [])?;
    Ok(project)
}

pub(crate) fn closed_runs(report: &mut Report) -> Result<()> {
    let projects = [project_with(RUNS)?, project_with(0)?];
    let [full, empty] = medians(21, |contender| milliseconds(|| projects[contender].serve()))?;
    report.ratio("Start with 10,000 closed runs", "ms", full, ("with none", empty), Target::AtMost(1.2));

    let mut daemons = [projects[0].serve()?, projects[1].serve()?];
    sleep(Duration::from_secs(3));
    let (full, empty) = (rss_mib(daemons[0].process.pid())?, rss_mib(daemons[1].process.pid())?);
    report.ratio("Its idle RSS", "MiB", full, ("with none", empty), Target::AtMost(1.2));

    let [page] =
        medians(21, |_| milliseconds(|| daemons[0].http.send("GET", "/api/runs?limit=50", "").map(drop)))?;
    report.value("The latest 50 of them", "ms", page, Target::None);
    let all = daemons[0].call("GET", "/api/runs", Value::Null)?;
    ensure!(all.as_array().is_some_and(|runs| runs.len() == RUNS), "the daemon does not know all the runs");
    Ok(())
}
