//! A repository of 50,000 files.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::daemon::Project;
use crate::process;
use crate::report::{Report, Target, median, medians, milliseconds};

const FILES: usize = 50_000;
const ITEMS: usize = 9;
/// The first worktrees have no merged one to take their files from.
const FIRST_ITEMS: usize = 2;
const IDLE_SECONDS: u64 = 90;

pub(crate) fn repository(report: &mut Report) -> Result<()> {
    // A real worker takes longer than the clean-up of the one before it.
    let worker = "date +%s%3N >> ~/started; sleep 2; date +%N > \"$OCTODECK_TERMINAL_ID\"";
    let project = Project::new(&[("worker", worker), ("idler", "date +%N > draft-$$; exec cat")])?;
    for number in 0..FILES {
        let folder = project.root.join(format!("src/{}", number / 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{number}.txt")), format!("line {number}\n").repeat(50))?;
    }
    let list: String = (0..ITEMS).map(|number| format!("- [ ] Item {number}\n")).collect();
    project.tentacle("area", &list)?;
    project.tentacle("idle", &list)?;
    project.shell("git add . && git -c gc.auto=0 commit -qm Files && git gc -q")?;

    let [checkout] = medians(3, |_| {
        let elapsed = milliseconds(|| project.shell("git worktree add -q --detach ../peer"))?;
        project.shell("git worktree remove ../peer").map(|_| elapsed)
    })?;
    let mut daemon = project.serve()?;
    process::run(project.octodeck()?.args(["run", "area", "--agent", "worker", "--accept"]))?;
    let (runs, started) = (daemon.call("GET", "/api/runs", Value::Null)?, project.shell("cat ~/started")?);
    let mut delays = Vec::new();
    for (run, started) in runs.as_array().into_iter().flatten().zip(started.lines()).skip(FIRST_ITEMS) {
        let created: jiff::Timestamp = run["createdAt"].as_str().context("no createdAt")?.parse()?;
        delays.push((started.parse::<i64>()? - created.as_millisecond()) as f64);
    }
    let peer = ("git worktree add", checkout);
    report.ratio(
        "A later item's start, with 50,000 files",
        "ms",
        median(&delays),
        peer,
        Target::AtMost(0.25),
    );

    for index in 0..ITEMS {
        let request = json!({"itemIndex": index, "agentProvider": "idler", "workspaceMode": "worktree"});
        daemon.call("POST", "/api/deck/tentacles/idle/todo/solve", request)?;
    }
    ensure!(daemon.holders()?.len() == ITEMS, "the workers are not all live");
    // Their start sets off a comparison of its own.
    sleep(Duration::from_secs(10));
    let before = process::total_cpu_ms(daemon.process.pid())?.iter().sum::<f64>();
    sleep(Duration::from_secs(IDLE_SECONDS));
    let share = (process::total_cpu_ms(daemon.process.pid())?.iter().sum::<f64>() - before)
        / (IDLE_SECONDS * 10) as f64;
    report.value("Daemon and its gits, with 9 live workers there", "% of a core", share, Target::AtMost(1.0));
    Ok(())
}
