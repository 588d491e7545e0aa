//! Runs the simulator over many seeds. `docs/simulation.md` lists the variables that choose them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use crate::simulator::Sim;
use crate::simulator::coverage::Coverage;

const DEFAULT_SEEDS: u64 = 40;
/// This many reach all of [`MUST_REACH`].
const THOROUGH_SEEDS: u64 = 5000;
const SHORT_TRACE: usize = 60;

/// A simulator that no longer gets this far would pass without proving much.
const MUST_REACH: [&str; 31] = [
    "Submitted",
    "Closed.PullClosed",
    "Failed.CiFailed",
    "Merge.Done",
    "ticks are merged",
    "Claim.Seated",
    "Review.Disapproved",
    "Review.NoVerdict",
    "Closed.CannotRevert",
    "a revert lands",
    "ApprovePlan",
    "Preview",
    "check on another run",
    "Landing.Clashed",
    "Landing.Failed",
    "Landing.Parked",
    "Diagnosing",
    "Blocked.RedBase",
    "Blocked.UsageLimit",
    "Blocked.FailsAlike",
    "Blocked.OutOfBounds",
    "orphan lands",
    "Move.BaseMoved",
    "Move.Obstructed",
    "Stage.Conflict",
    "Landing.Checking",
    "Preparing.Room",
    "Preparing.Turn",
    "Blocked.Overspent",
    "Queued.Overlooked",
    "Review.CannotLand",
];

fn variable(name: &str) -> Option<u64> {
    let value = std::env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {value:?}")))
}

/// With the message of the promise that it broke, if any.
fn simulate(seed: u64, keeps_trace: bool) -> (Sim, Option<String>) {
    let mut sim = Sim::random(seed);
    sim.trace = keeps_trace.then(Vec::new);
    let failure = catch_unwind(AssertUnwindSafe(|| sim.live())).err();
    (
        sim,
        failure.map(|panic| panic.downcast_ref::<String>().cloned().unwrap_or_else(|| "a panic".to_owned())),
    )
}

fn replay(seed: u64, lines: usize) {
    let (sim, failure) = simulate(seed, true);
    let trace = sim.trace.unwrap_or_default();
    println!("{}", trace[trace.len().saturating_sub(lines)..].join("\n"));
    if let Some(failure) = failure {
        panic!("seed {seed}: {failure}\nFor the whole trace, run: scripts/simulate --seed {seed}");
    }
}

#[test]
fn every_seed_keeps_the_promises() {
    if let Some(seed) = variable("SIMULATE_SEED") {
        return replay(seed, usize::MAX);
    }
    let (first, wanted_crashes) = (variable("SIMULATE_FROM").unwrap_or(0), variable("SIMULATE_CRASHES"));
    let count = variable("SIMULATE_SEEDS").unwrap_or(DEFAULT_SEEDS);
    let (taken, crashes, has_failed) = (AtomicU64::new(0), AtomicU64::new(0), AtomicBool::new(false));
    let work = || {
        let (mut coverage, mut seeds) = (Coverage::default(), 0);
        loop {
            let number = taken.fetch_add(1, Relaxed);
            if has_failed.load(Relaxed)
                || wanted_crashes.map_or(number >= count, |it| crashes.load(Relaxed) >= it)
            {
                return Ok((coverage, seeds));
            }
            let (sim, failure) = simulate(first + number, false);
            if failure.is_some() {
                has_failed.store(true, Relaxed);
                return Err(first + number);
            }
            crashes.fetch_add(sim.coverage.crashes, Relaxed);
            coverage.add(sim.coverage);
            seeds += 1;
        }
    };
    let started = Instant::now();
    let results: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> =
            (0..thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    if let Some(seed) = results.iter().filter_map(|result| result.as_ref().err()).min() {
        replay(*seed, SHORT_TRACE);
        panic!("seed {seed} failed only the first time, so something is not deterministic");
    }
    let (mut coverage, mut seeds) = (Coverage::default(), 0);
    for (part, count) in results.into_iter().flatten() {
        coverage.add(part);
        seeds += count;
    }
    for what in MUST_REACH {
        assert!(seeds < THOROUGH_SEEDS || coverage.has_reached(what), "no seed reached {what}");
    }
    println!(
        "{coverage}{seeds} seeds and {} crashes in {:.0?}: no promise was broken",
        coverage.crashes,
        started.elapsed()
    );
}

#[test]
fn a_seed_always_takes_the_same_course() {
    for seed in 0..5 {
        assert!(simulate(seed, true).0.trace == simulate(seed, true).0.trace, "seed {seed}");
    }
}
