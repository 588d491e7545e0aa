//! What an item costs in a long list, in events and in the daemon.

use std::thread::{self, sleep};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::daemon::Project;
use crate::process::{self, peak_rss_mib, rss_mib};
use crate::report::{Report, Target, medians};

const FINISHED: usize = 20;
const STALLED_READERS: usize = 50;

fn project(items: usize) -> Result<Project> {
    let project = Project::new(&[])?;
    let line =
        |number| format!("- [ ] Item {number}: handle the last review's case `$ echo > file-{number}`\n");
    project.tentacle("area", &(0..items).map(line).collect::<String>())?;
    project.shell("git add . && git commit -qm List")?;
    Ok(project)
}

/// For each finished item: the bytes of its events, and the daemon's CPU time in milliseconds.
fn cost_in(items: usize) -> Result<(f64, f64)> {
    let project = project(items)?;
    let mut daemon = project.serve()?;
    let mut events = daemon.socket("/api/events/ws?changes=1")?;
    events.read()?;
    let before = process::total_cpu_ms(daemon.process.pid())?[0];
    let request = json!({"agentProvider": "shell", "accept": true, "maxItems": FINISHED});
    daemon.call("POST", "/api/deck/tentacles/area/run", request)?;
    let mut bytes = 0;
    loop {
        let event = events.read()?.into_text()?;
        bytes += event.len();
        if event.contains("job-updated") && event.contains(r#""state":"stopped""#) {
            let cpu = process::total_cpu_ms(daemon.process.pid())?[0] - before;
            return Ok((bytes as f64 / FINISHED as f64, cpu / FINISHED as f64));
        }
    }
}

pub(crate) fn long_lists(report: &mut Report) -> Result<()> {
    let mut bytes = 0.0_f64;
    let [long, short] = medians(3, |contender| {
        let (sent, cpu) = cost_in([10_000, 1000][contender])?;
        bytes = if contender == 0 { bytes.max(sent) } else { bytes };
        Ok(cpu)
    })?;
    report.value(
        "Events for one finished item, in a list of 10,000",
        "kB",
        bytes / 1000.0,
        Target::AtMost(20.0),
    );
    report.ratio("Daemon CPU for that item", "ms", long, ("in a list of 1,000", short), Target::AtMost(2.0));

    let project = project(5000)?;
    let mut daemon = project.serve()?;
    let mut reader = daemon.socket("/api/events/ws")?;
    thread::spawn(move || while reader.read().is_ok() {});
    let before = rss_mib(daemon.process.pid())?;
    let stalled =
        (0..STALLED_READERS).map(|_| daemon.socket("/api/events/ws")).collect::<Result<Vec<_>>>()?;
    for index in 0..40 {
        daemon.call(
            "PATCH",
            "/api/deck/tentacles/area/todo/toggle",
            json!({"itemIndex": index, "done": true}),
        )?;
        sleep(Duration::from_millis(100));
    }
    let growth = peak_rss_mib(daemon.process.pid())? - before;
    report.value(
        "Peak growth with 50 stalled event readers, 5,000 items",
        "MiB",
        growth,
        Target::AtMost(32.0),
    );
    drop(stalled);
    Ok(())
}
