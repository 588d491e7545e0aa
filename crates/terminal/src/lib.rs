//! The holder process that owns a PTY, its protocol and its client.
