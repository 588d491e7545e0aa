//! Every decision that the daemon makes, with no I/O, clock or randomness.
//!
//! One [`Input`] goes into [`State::apply`]. Out come a new state, a [`Reply`] and, from
//! [`State::wanted`], the [`Effect`]s that should be under way. Their outcomes are inputs again.
//!
//! Each layer uses only those before it: `records`, then `effect` and `input`, `state`, `policies`,
//! `wanted` and `outcomes`, and last `machine`, `awaited` and `dispatch`.

mod awaited;
mod dispatch;
mod effect;
mod input;
mod machine;
mod outcomes;
mod policies;
mod records;
mod state;
mod table;
mod wanted;

pub use dispatch::{Dispatcher, Orders};
pub use effect::*;
pub use input::*;
pub use policies::polling::Watched;
pub use records::alert::*;
pub use records::appraisal::*;
pub use records::ids::*;
pub use records::job::*;
pub use records::landing::*;
pub use records::list::*;
pub use records::message::*;
pub use records::planning::*;
pub use records::pull::*;
pub use records::reasons::*;
pub use records::run::*;
pub use records::schedule;
pub use records::terminal::*;
pub use records::terms::*;
pub use records::work::*;
pub use state::{Claim, State, Stored};
pub use table::Table;
