//! Tests against the real git program, in repositories with no identity and no user settings.

mod advancing;
mod diffing;
mod fixture;
mod merging;
mod mirroring;
mod nested;
mod publishing;
mod removing;
mod worktrees;
