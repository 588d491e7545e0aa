//! Child processes, and what the kernel says that a process costs.

use std::fs;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Killed when dropped.
pub(crate) struct Background(Child);

impl Background {
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Ok(Self(child.with_context(|| format!("cannot run {command:?}"))?))
    }

    pub(crate) fn kill(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }

    pub(crate) fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) fn run(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {command:?}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "{command:?} failed: {stdout}{stderr}");
    Ok(stdout.into_owned())
}

fn field(pid: u32, file: &str, name: &str) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}"))?;
    let line = text.lines().find_map(|line| line.strip_prefix(name)).with_context(|| format!("no {name}"))?;
    Ok(line.trim().trim_end_matches(" kB").parse()?)
}

pub(crate) fn rss_mib(pid: u32) -> Result<f64> {
    Ok(field(pid, "status", "VmRSS:")? / 1024.0)
}

pub(crate) fn peak_rss_mib(pid: u32) -> Result<f64> {
    Ok(field(pid, "status", "VmHWM:")? / 1024.0)
}

/// Counts pages that processes share in equal parts.
pub(crate) fn pss_mib(pid: u32) -> Result<f64> {
    Ok(field(pid, "smaps_rollup", "Pss:")? / 1024.0)
}

pub(crate) fn parent_of(pid: u32) -> Result<u32> {
    Ok(field(pid, "status", "PPid:")? as u32)
}

/// The time that the present threads have run for.
pub(crate) fn cpu_ms(pid: u32) -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
        let statistics = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += statistics.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(nanoseconds / 1e6)
}

/// The time of all its threads, ended ones too, and that of the children that it has waited for. In steps of 10 ms.
pub(crate) fn total_cpu_ms(pid: u32) -> Result<[f64; 2]> {
    let statistics = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = statistics.rsplit_once(") ").context("no process name")?.1.split(' ');
    let ticks = fields.skip(11).take(4).map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    Ok([(ticks[0] + ticks[1]) * 10.0, (ticks[2] + ticks[3]) * 10.0])
}
