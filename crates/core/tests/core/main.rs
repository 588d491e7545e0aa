//! The core's tests. `docs/simulation.md` describes the simulator, on which the scenarios run too.

mod scenarios;
mod scheduling;
mod seeds;
mod simulator;
