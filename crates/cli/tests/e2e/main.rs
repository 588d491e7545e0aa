//! Tests of the real binary, with real PTYs, git and SQLite. One binary, since each costs a link.

mod harness;

mod solve;
