//! The wire types of the HTTP and WebSocket API.
//!
//! Their doc comments become the OpenAPI document, and from it the deck's TypeScript types.
//! Times are ISO 8601 in UTC, with milliseconds.

mod digest;
mod error;
mod events;
mod git;
mod messages;
mod plans;
mod project;
mod prompts;
mod record;
mod relay;
mod reviews;
mod runs;
mod tentacles;
mod terminals;
mod work;

pub use digest::*;
pub use error::*;
pub use events::*;
pub use git::*;
pub use messages::*;
pub use plans::*;
pub use project::*;
pub use prompts::*;
pub use record::*;
pub use relay::*;
pub use reviews::*;
pub use runs::*;
pub use tentacles::*;
pub use terminals::*;
pub use work::*;

fn is_false(value: &bool) -> bool {
    !value
}
