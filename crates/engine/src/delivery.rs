//! Getting stored messages to the agents that they are for.

use std::time::Duration;

use crate::Engine;

impl Engine {
    /// One pass, made whenever a message, a terminal or a run changes. Gives the time until it wants another.
    pub(crate) fn deliver(&self) -> Option<Duration> {
        None
    }
}
