//! Rounds, medians, and the Markdown table that they end in.

use std::time::Instant;

use anyhow::Result;

#[derive(Clone, Copy)]
pub(crate) enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

pub(crate) struct Report {
    met: usize,
    missed: usize,
}

impl Report {
    pub(crate) fn begin() -> Self {
        let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let cores = std::thread::available_parallelism().map_or(0, usize::from);
        println!("{cores} cores, load {} at the start\n", load.split(' ').next().unwrap_or_default());
        println!("| Figure | Octodeck | Beside | Result | Target |\n|---|---|---|---|---|");
        Self { met: 0, missed: 0 }
    }

    pub(crate) fn ratio(&mut self, figure: &str, unit: &str, ours: f64, peer: (&str, f64), target: Target) {
        let ratio = ours / peer.1;
        let cells =
            [shown(ours, unit), format!("{} {}", peer.0, shown(peer.1, unit)), format!("{ratio:.2} x")];
        self.row(figure, cells, ratio, "x", target);
    }

    pub(crate) fn excess(&mut self, figure: &str, unit: &str, ours: f64, peer: (&str, f64), target: Target) {
        let excess = ours - peer.1;
        let cells = [
            shown(ours, unit),
            format!("{} {}", peer.0, shown(peer.1, unit)),
            format!("{excess:+.2} {unit}"),
        ];
        self.row(figure, cells, excess, unit, target);
    }

    pub(crate) fn value(&mut self, figure: &str, unit: &str, ours: f64, target: Target) {
        self.row(figure, [shown(ours, unit), String::new(), String::new()], ours, unit, target);
    }

    fn row(&mut self, figure: &str, cells: [String; 3], result: f64, unit: &str, target: Target) {
        let (wanted, is_met) = match target {
            Target::AtMost(most) => (format!("at most {most}"), result <= most),
            Target::AtLeast(least) => (format!("at least {least}"), result >= least),
            Target::None => return println!("| {figure} | {} | |", cells.join(" | ")),
        };
        *(if is_met { &mut self.met } else { &mut self.missed }) += 1;
        let verdict = if is_met { "met" } else { "**missed**" };
        println!("| {figure} | {} | {wanted} {unit}: {verdict} |", cells.join(" | "));
    }

    pub(crate) fn end(self) {
        println!("\n{} targets met, {} missed", self.met, self.missed);
    }
}

fn shown(value: f64, unit: &str) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$} {unit}")
}

pub(crate) fn percentile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

pub(crate) fn median(samples: &[f64]) -> f64 {
    percentile(samples, 0.5)
}

/// Samples each of `N` contenders in turn, so that a busy moment hits them all. Each round starts with
/// the next one, and the first round only warms up.
pub(crate) fn interleave<const N: usize>(
    rounds: usize,
    mut sample: impl FnMut(usize) -> Result<f64>,
) -> Result<[Vec<f64>; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..=rounds {
        for contender in (0..N).map(|turn| (round + turn) % N) {
            let value = sample(contender)?;
            if round > 0 {
                samples[contender].push(value);
            }
        }
    }
    Ok(samples)
}

pub(crate) fn medians<const N: usize>(
    rounds: usize,
    sample: impl FnMut(usize) -> Result<f64>,
) -> Result<[f64; N]> {
    Ok(interleave::<N>(rounds, sample)?.map(|samples| median(&samples)))
}

pub(crate) fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let outcome = work()?;
    let elapsed = start.elapsed();
    drop(outcome);
    Ok(elapsed.as_secs_f64() * 1000.0)
}
