//! How fast bytes get through a terminal.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::daemon::{Daemon, Project};
use crate::peers::{Tmux, Tty};
use crate::process::{peak_rss_mib, rss_mib};
use crate::report::{Report, Target, interleave, median, medians, milliseconds, percentile};

const FLOOD_BYTES: usize = 32_000_000;
pub(crate) const ECHO: &str = "stty raw -echo; printf READY; exec cat";

/// Output in a file, and a script that prints it and an end mark for each line of input.
pub(crate) struct Flood {
    pub(crate) script: String,
    file: NamedTempFile,
    rounds: usize,
}

impl Flood {
    pub(crate) fn of_lines(bytes: usize) -> Result<Self> {
        Self::new(bytes, |n| {
            format!("\x1b[3{}m{n:08}\x1b[0m {}\n", n % 7 + 1, "a line of build output, ".repeat(3))
        })
    }

    /// Addresses the cursor on every line, so that nothing can be skipped unparsed.
    fn of_redraws(bytes: usize) -> Result<Self> {
        Self::new(bytes, |n| {
            format!(
                "\x1b[{};1H\x1b[3{}m{n:08}\x1b[0m {}\x1b[K",
                n % 38 + 1,
                n % 7 + 1,
                "a row of a dashboard, ".repeat(3)
            )
        })
    }

    fn new(bytes: usize, line: impl Fn(usize) -> String) -> Result<Self> {
        let text: String = (0..bytes.div_ceil(line(0).len())).map(line).collect();
        let mut file = NamedTempFile::new()?;
        file.write_all(text.as_bytes())?;
        let path = file.path().display();
        let script =
            format!("stty -echo; printf READY; while read n; do cat {path}; printf '\\nEND%s.\\n' $n; done");
        Ok(Self { script, file, rounds: 0 })
    }

    /// Returns how many bytes the viewer got.
    pub(crate) fn watch(&mut self, viewer: &mut Tty) -> Result<usize> {
        self.rounds += 1;
        viewer.type_in(&format!("{}\r", self.rounds))?;
        viewer.read_until(format!("END{}.", self.rounds).as_bytes())
    }

    fn bytes(&self) -> Result<f64> {
        Ok(self.file.as_file().metadata()?.len() as f64)
    }
}

fn contenders(daemon: &mut Daemon, agent: &str, script: &str) -> Result<[Tty; 4]> {
    Ok([
        daemon.terminal(agent)?.1,
        Tty::ttyd(script, None)?,
        Tty::ttyd(script, Some(Tmux::new()?))?,
        Tty::bare(script)?,
    ])
}

fn compare(report: &mut Report, figure: &str, unit: &str, values: [f64; 4], targets: [Target; 2]) {
    let [ours, ttyd, tmux, bare] = values;
    report.ratio(figure, unit, ours, ("ttyd", ttyd), targets[0]);
    report.ratio("", unit, ours, ("ttyd over tmux", tmux), targets[1]);
    report.ratio("", unit, ours, ("bare PTY", bare), Target::None);
}

pub(crate) fn flood(report: &mut Report) -> Result<()> {
    let kinds = [
        (
            "Flood of coloured lines",
            Flood::of_lines(FLOOD_BYTES)?,
            [Target::AtLeast(0.9), Target::AtLeast(1.8)],
        ),
        (
            "Flood of full-screen redraws",
            Flood::of_redraws(FLOOD_BYTES)?,
            [Target::AtLeast(0.9), Target::None],
        ),
    ];
    for (figure, mut flood, targets) in kinds {
        let project = Project::new(&[("flood", &flood.script)])?;
        let mut daemon = project.serve()?;
        let mut viewers = contenders(&mut daemon, "flood", &flood.script)?;
        let (bytes, mut received) = (flood.bytes()?, Vec::new());
        let speeds = medians(7, |contender| {
            let elapsed = milliseconds(|| {
                let count = flood.watch(&mut viewers[contender])?;
                received.extend((contender == 0).then_some(count as f64));
                Ok(())
            })?;
            Ok(bytes / 1000.0 / elapsed)
        })?;
        compare(report, figure, "MB/s", speeds, targets);
        // Skipping a viewer ahead would make it look fast, so this shows whether that happened.
        let least = percentile(&received, 0.0) / bytes * 100.0;
        report.value("Share of it that our viewer got, worst round", "%", least.min(100.0), Target::None);
    }
    Ok(())
}

fn keystroke_microseconds(viewer: &mut Tty) -> Result<f64> {
    // Long enough for every process to fall asleep, as between real keys.
    sleep(Duration::from_millis(2));
    Ok(1000.0 * milliseconds(|| viewer.type_in("~").and_then(|()| viewer.read_until(b"~")))?)
}

pub(crate) fn echo(report: &mut Report) -> Result<()> {
    let mut flood = Flood::of_lines(FLOOD_BYTES / 8)?;
    let project = Project::new(&[("echo", ECHO), ("flood", &flood.script)])?;
    let mut daemon = project.serve()?;
    let mut viewers = contenders(&mut daemon, "echo", ECHO)?;
    let times = medians(1000, |contender| keystroke_microseconds(&mut viewers[contender]))?;
    compare(report, "Keystroke echo, median", "µs", times, [Target::AtMost(1.25), Target::AtMost(0.9)]);

    let mut floods = [daemon.terminal("flood")?.1, Tty::ttyd(&flood.script, None)?];
    let mut times = [Vec::new(), Vec::new()];
    for contender in [0, 1].repeat(5) {
        let typed = AtomicBool::new(false);
        thread::scope(|scope| {
            let typist = scope.spawn(|| {
                let sampled = interleave(200, |_| keystroke_microseconds(&mut viewers[contender]));
                typed.store(true, Ordering::Relaxed);
                sampled.map(|[samples]| times[contender].extend(samples))
            });
            while !typed.load(Ordering::Relaxed) {
                flood.watch(&mut floods[contender])?;
            }
            typist.join().expect("the typist does not panic")
        })?;
    }
    let [ours, ttyd] = times.map(|samples| percentile(&samples, 0.99));
    report.ratio("Echo while another terminal floods, p99", "µs", ours, ("ttyd", ttyd), Target::None);
    Ok(())
}

pub(crate) fn stalled_viewer(report: &mut Report) -> Result<()> {
    let mut flood = Flood::of_lines(200 << 20)?;
    let project = Project::new(&[("flood", &flood.script)])?;
    let mut daemon = project.serve()?;
    let (id, mut reader) = daemon.terminal("flood")?;
    let processes = [daemon.process.pid(), daemon.holders()?[0]];
    let before: f64 = processes.map(rss_mib).into_iter().sum::<Result<_>>()?;
    let [stalled, alone] = interleave(3, |contender| {
        let path = format!("/api/terminals/{id}/ws?format=binary&view=1");
        let _never_read = (contender == 0).then(|| daemon.socket(&path)).transpose()?;
        Ok(milliseconds(|| flood.watch(&mut reader))? / 1000.0)
    })?;
    daemon.call("GET", &format!("/api/terminals/{id}/screen"), json!(null))?;
    let peak: f64 = processes.map(peak_rss_mib).into_iter().sum::<Result<_>>()?;
    let figure = "200 MiB of output with a viewer that has stopped reading";
    report.ratio(figure, "s", median(&stalled), ("without it", median(&alone)), Target::AtMost(1.1));
    report.value(
        "Peak growth of daemon and holder, scrollback included",
        "MiB",
        peak - before,
        Target::AtMost(32.0),
    );
    Ok(())
}
