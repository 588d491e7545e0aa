//! What the daemon and its holders cost to start and to keep.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::daemon::Project;
use crate::net::{self, Http};
use crate::peers::ttyd_on;
use crate::process::{Background, cpu_ms, pss_mib, rss_mib};
use crate::report::{Report, Target, median, medians, milliseconds};
use crate::streams::{ECHO, Flood};

/// Ten times the size may cost ten times as much, and half as much again for caches and noise.
pub(crate) const LINEAR: Target = Target::AtMost(15.0);

pub(crate) fn start_and_idle(report: &mut Report) -> Result<()> {
    let project = Project::new(&[("echo", ECHO)])?;
    project.tentacle("area", "- [ ] An item\n")?;
    let [ours, ttyd] = medians(21, |contender| match contender {
        0 => milliseconds(|| project.serve()),
        _ => milliseconds(|| {
            let port = net::free_port()?;
            let server = Background::start(ttyd_on(port).arg("sh"))?;
            Http::open(port)?.send("GET", "/token", "")?;
            Ok(server)
        }),
    })?;
    report.ratio("Start to first answer", "ms", ours, ("ttyd", ttyd), Target::AtMost(3.0));

    let mut daemon = project.serve()?;
    let _watchers = (daemon.socket("/api/events/ws")?, daemon.terminal("echo")?);
    let pid = daemon.process.pid();
    // Spare threads have gone by then.
    sleep(Duration::from_secs(12));
    let before = cpu_ms(pid)?;
    sleep(Duration::from_secs(10));
    report.value(
        "Idle daemon with one terminal and a viewer: RSS",
        "MiB",
        rss_mib(pid)?,
        Target::AtMost(18.0),
    );
    report.value("Its CPU time in 10 s", "ms", cpu_ms(pid)? - before, Target::AtMost(0.0));
    Ok(())
}

pub(crate) fn holder(report: &mut Report) -> Result<()> {
    let mut flood = Flood::of_lines(4_000_000)?;
    let project = Project::new(&[("flood", &flood.script)])?;
    let mut daemon = project.serve()?;
    let (id, mut viewer) = daemon.terminal("flood")?;
    let holder = daemon.holders()?[0];
    report.value("A lone holder, idle: PSS", "MiB", pss_mib(holder)?, Target::AtMost(3.0));
    flood.watch(&mut viewer)?;
    // Reading the screen makes the holder parse what it had put off.
    daemon.call("GET", &format!("/api/terminals/{id}/screen"), Value::Null)?;
    report.value(
        "With 5,000 lines of scrollback at 120 columns",
        "MiB",
        pss_mib(holder)?,
        Target::AtMost(25.0),
    );
    let path = format!("/api/terminals/{id}/ws?format=binary");
    let [attach] = medians(11, |_| {
        milliseconds(|| {
            let mut socket = daemon.socket(&path)?;
            while !socket.read()?.is_binary() {}
            Ok(socket)
        })
    })?;
    report.value("Attaching to it, until the history has come", "ms", attach, Target::None);
    Ok(())
}

pub(crate) fn many_terminals(report: &mut Report) -> Result<()> {
    let counts = [200, 20];
    let (mut memory, mut adoption) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    let [many, few] = medians(3, |scale| {
        let project = Project::new(&[("echo", ECHO)])?;
        let mut daemon = project.serve()?;
        let pid = daemon.process.pid();
        let before = pss_mib(pid)?;
        let elapsed =
            milliseconds(|| (0..counts[scale]).try_for_each(|_| daemon.terminal("echo").map(drop)))?;
        let holders: f64 = daemon.holders()?.into_iter().map(pss_mib).sum::<Result<_>>()?;
        memory[scale].push(holders + pss_mib(pid)? - before);

        daemon.process.kill();
        adoption[scale].push(milliseconds(|| {
            let mut next = project.serve()?;
            ensure!(next.holders()?.len() == counts[scale], "a terminal was not adopted");
            Ok(next)
        })?);
        Ok(elapsed)
    })?;
    report.ratio("200 terminals: start them", "ms", many, ("a tenth", few), LINEAR);
    for (figure, unit, [many, few]) in
        [("added memory, PSS", "MiB", memory), ("adopt them after a crash", "ms", adoption)]
    {
        report.ratio(
            &format!("200 terminals: {figure}"),
            unit,
            median(&many),
            ("a tenth", median(&few)),
            LINEAR,
        );
    }
    Ok(())
}
