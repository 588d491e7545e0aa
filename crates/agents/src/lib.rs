//! Launching and following coding agents.
